"""Pages, cursors, and the limit on an answer's size."""


def test_a_page_says_how_much_there_is_and_how_to_see_the_rest(gps):
    for number in range(26):
        gps.call("create_action", title=f"Call {number}")

    for tool, key, filters in [
        ("list_actions", "actions", {}),
        ("search", "results", {"query": "call"}),
        ("list_changes", "changes", {}),
    ]:
        first = gps.call(tool, **filters)
        last = gps.call(tool, cursor=first["next_cursor"], **filters)
        whole = gps.call(tool, limit=100, **filters)

        assert [
            (len(page[key]), page["total_matching"], page["truncated"], "hint" in page)
            for page in (first, last, whole)
        ] == [(25, 26, True, True), (1, 26, True, True), (26, 26, False, False)], tool
        assert (last["next_cursor"], first[key] + last[key]) == (None, whole[key])
        for limit in (0, 101):
            gps.refused("invalid_input", tool, limit=limit, **filters)


def test_a_cursor_is_bound_to_its_tool_organization_and_filters(gps, other):
    for title in "ab":
        gps.call("create_objective", title=title, target=1)
    cursor = gps.call("list_objectives", limit=1)["next_cursor"]

    assert len(gps.call("list_objectives", cursor=cursor)["objectives"]) == 1
    for differing in ({"organization_id": other.id}, {"status": "on_track"}):
        refusal = gps.refused("invalid_input", "list_objectives", cursor=cursor, **differing)
        assert list(refusal["fields"]) == ["cursor"]

    # Neither has filters, so nothing but the tool tells these apart.
    cursor = gps.call("list_strategy_templates", limit=1)["next_cursor"]
    gps.refused("invalid_input", "list_people", cursor=cursor)


def test_a_read_is_refused_for_size_and_a_write_never_is(gps):
    def items(length):
        return [{"title": "Call", "description": "x" * length}] * 25

    def size(tool, **arguments):
        return len(gps.result(tool, **arguments)["content"][0]["text"])

    longest = 1 + (90_000 - size("preview_actions_batch", items=items(1))) // 25
    gps.refused("too_large", "preview_actions_batch", items=items(longest + 1))
    token = gps.call("preview_actions_batch", items=items(longest))["preview_token"]

    assert size("create_actions_batch", preview_token=token) > 90_000
    gps.call("create_action", title="One more", description="x" * 10_000, due_date="2020-01-01")
    assert "limit" in gps.refused("too_large", "list_actions", response_format="detailed")["hint"]
    assert "description" not in gps.call("list_actions")["actions"][0]
