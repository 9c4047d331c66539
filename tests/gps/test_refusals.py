"""GPS's own codes and words for each refusal of access, limits and faults."""

import pytest

from countermand.domain.refusals import unavailable
from tests.gps.helpers import token_for, total
from tests.support.assistant import code_of
from tests.support.oauth import signed_in


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("workspace set --assistants read", "org_read_only"),
        ("workspace set --assistants off", "org_disabled"),
        ("workspace set --lock", "org_disabled"),
        ("workspace set --disable gps.meetings", "module_disabled"),
        ("workspace set --disable gps", "module_disabled"),
        ("workspace set --allow-app claude", "forbidden"),
        ("member set blake@example.com --role viewer", "forbidden"),
        ("member set blake@example.com --no-seat", "no_seat"),
    ],
)
def test_each_access_refusal_has_gpss_code_and_words(world, command, code):
    blake = world.connect(world.new_member("Blake"), connector="gps")
    world.command(*command.split())

    refusal = blake.refused(code, "create_meeting", title="Review", date="2030-01-01")

    assert "workspace" not in str(refusal).lower()
    assert "create_meeting" not in blake.tools()


@pytest.mark.only_on("sqlite")
def test_a_fault_is_answered_with_a_reference_and_never_the_error(world, gps, monkeypatch, caplog):
    async def broken(append):
        raise RuntimeError("the secret cause")

    monkeypatch.setattr(world.system.store, "append", broken)

    refusal = gps.refused("internal", "create_goal", title="Grow")

    reference = refusal["message"].partition("reference ")[2].rstrip(").")
    assert (len(reference), "secret" in str(refusal)) == (12, False)
    assert (reference in caplog.text, "the secret cause" in caplog.text) == (True, True)

    async def busy(append):
        raise unavailable("The store is busy.")

    monkeypatch.setattr(world.system.store, "append", busy)
    words, _, reference = gps.refused("internal", "create_goal", title="Grow")["message"].partition(
        "("
    )
    assert (words, reference[:22] in caplog.text, len(reference)) == (
        "The store is busy ",
        True,
        24,
    )


def test_a_runaway_is_paused_on_one_call_and_forbidden_until_it_is_resumed(make_world):
    world = make_world(limit_scale=1)
    gps = world.connect(connector="gps")

    codes = [code_of(gps.attempt("list_goals")) for _ in range(361)]

    assert codes == [None] * 120 + ["rate_limited"] * 240 + ["connection_paused"]
    refused = gps.request("tools/list")
    assert (refused.status_code, refused.json()["error"]) == (403, "connection_paused")
    call = gps.request("tools/call", name="create_goal", arguments={"title": "Grow"})
    assert (call.status_code, gps.post(content="{").status_code) == (403, 403)
    signed_in(world).submit("Resume")
    world.clock.advance(minutes=1)
    assert total(gps, "list_goals") == 0
    (attempt,) = gps.call("get_activity", action="create_goal")["entries"]
    assert attempt["code"] == "connection_paused"


@pytest.mark.only_on("sqlite")
def test_a_refusal_repeats_a_wrong_input_as_given_and_advises_only_what_gps_can_do(gps, revenue):
    for name in ("workspace_id", "workspace"):
        refusal = gps.refused("invalid_input", "list_goals", **{name: "Main"})
        assert refusal["message"].startswith(f"{name}: not a field")

    first, _ = (gps.call("update_objective", objective=revenue, target=n) for n in (1, 2))
    hint = gps.refused_undo("conflict", first)["hint"]
    assert hint.endswith("or make a new change.")


@pytest.mark.parametrize("module", ["meetings", "org_chart", "timesheets"])
def test_a_disabled_module_is_out_of_every_read_and_undo(world, gps, module):
    item = {"title": "Secret", "date": "2020-01-01"}
    kind, previewing, applying, fields = {
        "meetings": ("meeting", None, "create_meeting", item),
        "org_chart": (
            "position",
            "preview_org_chart_positions",
            "create_org_chart_positions",
            {"items": [{"title": "Secret"}]},
        ),
        "timesheets": (
            "timesheet_entry",
            "preview_timesheet_entries",
            "fill_timesheet",
            {"items": [item | {"hours": 1}]},
        ),
    }[module]
    if previewing:
        fields = {"preview_token": token_for(gps, previewing, **fields)}
    change = gps.call(applying, **fields)["change_id"]
    (found,) = gps.call("search", query="secret")["results"]

    def histories_that_show_it():
        shown = gps.call("list_changes", response_format="detailed"), gps.call("fetch", id=change)
        return sum("Secret" in str(answer) for answer in shown)

    assert histories_that_show_it() == 2

    world.configure(modules={f"gps.{module}": False})

    assert applying not in gps.tools()
    assert total(gps, "search", query="secret") == 0
    gps.refused("module_disabled", "search", query="secret", types=[kind])
    gps.refused("module_disabled", "fetch", id=found["id"])
    gps.refused("module_disabled", applying, **fields)
    gps.refused("module_disabled", "undo_change", change_id=change)
    assert histories_that_show_it() == 0
