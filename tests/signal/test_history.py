"""A record's timeline, and the list of past changes."""

from tests.support.assistant import text


def test_a_timeline_weaves_changes_with_notes_tasks_and_activities_across_pages(world, assistant):
    deal = assistant.create("deal", name="Pilot")
    for action, fields in [
        ("create_note", {"text": "Met at the fair"}),
        ("update_deal", {"amount": 5}),
        ("create_activity", {"name": "Intro call"}),
        ("create_task", {"name": "Send the quote", "description": "By Friday"}),
        ("move_deal_stage", {"stage": "Won"}),
    ]:
        world.clock.advance(minutes=1)
        receipt = assistant.change(action, deal=deal, **fields)
    assistant.undo(receipt)

    whole = assistant.call("get_timeline", id=deal)["entries"]

    assert [text(e["record"]["name"]) if "record" in e else e["type"] for e in whole] == [
        "undone",
        "edited",
        "Send the quote",
        "Intro call",
        "edited",
        "Met at the fair",
        "created",
    ]
    assert (whole[4]["fields"], text(whole[4]["by"])) == (
        [{"field": "amount", "from": None, "to": "5.00 USD"}],
        "Avery Admin",
    )
    assert [entry["action"] for entry in whole if "record" not in entry] == [
        "move_deal_stage",
        "move_deal_stage",
        "update_deal",
        "create_deal",
    ]
    task = assistant.call("get_timeline", id=deal, response_format="detailed")["entries"][2]
    assert "description" in task["record"].keys() - whole[2]["record"].keys()
    for limit in (1, 2, 3):
        pages = assistant.pages("get_timeline", "entries", id=deal, limit=limit)
        assert [entry for page in pages for entry in page] == whole
    assert len(world.connect(areas=("deals",)).call("get_timeline", id=deal)["entries"]) == 4
    assistant.refused_preview("invalid_input", "create_note", text="About nothing")


def test_a_past_card_gives_no_name_from_an_area_that_was_not_granted(world, assistant):
    assistant.create("account", name="Secret Ltd")
    linked = assistant.change("create_deal", name="Pilot", account="Secret Ltd")
    plain = assistant.change("create_deal", name="Renewal")
    narrow = world.connect(areas=("deals",))

    assert "Secret" not in str(narrow.call("list_changes", response_format="detailed"))
    assert "card" not in narrow.fetch(linked["change_id"])
    assert narrow.fetch(plain["change_id"])["card"] == plain["card"]


def test_a_new_chat_finds_what_to_undo_in_list_changes(world, assistant):
    deal = assistant.create("deal", name="Pilot", amount=100)
    assistant.undo(assistant.change("create_account", name="Alder"))
    assistant.change("update_deal", deal=deal, amount=5)
    assistant.preview("create_account", name="Never applied")
    new_chat = world.connect()

    latest, undone, creation = new_chat.call("list_changes")["changes"]

    assert (latest["can_undo"], latest["record"]["id"], latest["fields"]) == (
        True,
        deal,
        ["amount"],
    )
    assert (undone["can_undo"], undone["status"]) == (False, "undone")
    assert (creation["can_undo"], "(amount)" in text(creation["why_not"])) == (False, True)
    new_chat.undo(latest)
    assert new_chat.call("fetch", id=creation["change_id"])["can_undo"] is True


def test_other_peoples_changes_are_listed_only_to_those_who_oversee(world, assistant):
    receipt = assistant.change("create_account", name="Alder")
    member, auditor = (world.connect(world.new_member(role=role)) for role in ("member", "auditor"))

    assert member.call("list_changes")["changes"] == []
    member.refused("permission_denied", "list_changes", by="everyone")
    member.refused("not_found", "fetch", id=receipt["change_id"])
    (seen,) = auditor.call("list_changes", by="everyone", response_format="detailed")["changes"]
    assert (seen["card"], text(seen["by"]), seen["can_undo"]) == (
        receipt["card"],
        "Avery Admin",
        False,
    )


def test_a_page_of_changes_rehearses_only_so_many_records(assistant, monkeypatch):
    monkeypatch.setattr("countermand.application.changes.history.MAX_RECORDS_REHEARSED", 3)
    monkeypatch.setattr("countermand.application.changes.history.ALWAYS_REHEARSED", 1)
    for name in "ab":
        assistant.create("account", name=name)
    scope = {"kind": "account", "where": [{"field": "name", "values": ["a", "b"]}]}
    older = assistant.change("bulk_update", **scope, set={"phone": "1"})
    assistant.change("bulk_update", **scope, set={"location": "Oslo"})

    changes = assistant.call("list_changes")["changes"]

    assert [change["can_undo"] for change in changes] == [True, None, False, False]
    assert assistant.fetch(older["change_id"])["can_undo"] is True
