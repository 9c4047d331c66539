"""Every refusal code in a connector's contract is provoked over HTTP. A new one needs a row."""

from functools import partial

import pytest

from countermand.adapters import internet
from countermand.adapters.contract.describing import items_of
from countermand.domain.refusals import unavailable
from tests.sources.helpers import connect
from tests.sources.services import QUOTA_SPENT, Outside, failure
from tests.support.assistant import code_of
from tests.support.examples import CONNECTORS
from tests.support.world import World


class Scene:
    """A workspace of its own, with an admin and their assistant."""

    def __init__(self, world, outside, connector, patch):
        self.world, self.outside, self.connector, self.patch = world, outside, connector, patch
        self.workspace = world.new_workspace(f"Scene {world.log_length()}")
        self.admin = world.new_member(workspace=self.workspace, role="admin")
        self.assistant = world.connect(self.admin, connector=connector)
        self.ask = self.assistant.attempt

    def preview(self, action, **fields):
        return self.ask("preview_change", action=action, fields=fields)

    def write(self, assistant=None):
        ask = (assistant or self.assistant).attempt
        if self.connector == "gps":
            return ask("create_meeting", title="Review", date="2030-01-01")
        return ask("preview_change", action="create_deal", fields={"name": "Pilot"})

    def configure(self, **settings):
        self.world.configure(self.workspace, **settings)
        return self


def with_settings(**settings):
    return lambda scene: scene.configure(**settings).write()


def with_approval(**approval):
    return lambda s: s.write(s.world.connect(s.admin, connector=s.connector, **approval))


def as_member(**terms):
    def provoke(scene):
        member = scene.world.new_member(workspace=scene.workspace, **terms)
        return scene.write(scene.world.connect(member, connector=scene.connector))

    return provoke


def with_a_store_that_raises(error):
    def provoke(scene):
        async def append(append):
            raise error

        scene.patch.setattr(scene.world.system.store, "append", append)
        return scene.write()

    return provoke


def after_a_flood_past(*codes):
    def provoke(scene):
        scene.configure(plan="launch")
        answers = (scene.ask("fetch", id="nothing") for _ in range(1_000))
        return next(answer for answer in answers if code_of(answer) not in codes)

    return provoke


def when_google_answers(trouble):
    def provoke(scene):
        connect(scene.world, "ga4", scene.workspace)
        scene.patch.setattr(scene.outside, "trouble", trouble)
        return scene.ask("get_website_report")

    return provoke


def two_deals_of_one_name(scene):
    for _ in range(2):
        scene.assistant.create("deal", name="Pilot")
    return scene.preview("update_deal", deal="Pilot", amount=1)


def two_goals_of_one_name(scene):
    for day in ("2030-01-01", "2030-01-02"):
        scene.ask("create_goal", title="Grow", due_date=day)
    return scene.ask("update_goal", goal="Grow", title="Shrink")


def long_deals(scene):
    rows = "".join(f"Deal {n},{'word ' * 2_000}\n" for n in range(10))
    scene.assistant.change("import_records", kind="deal", csv=f"name,description\n{rows}")
    return scene.ask("list_deals", response_format="detailed")


def long_actions(scene):
    for n in range(10):
        scene.ask("create_action", title=f"Action {n}", description="word " * 2_000)
        scene.world.clock.advance(minutes=1)
    return scene.ask("list_actions", response_format="detailed")


def an_overtaken_preview(scene):
    deal = scene.assistant.create("deal", name="Pilot")
    token = scene.preview("update_deal", deal=deal, amount=1)["token"]
    scene.assistant.change("update_deal", deal=deal, amount=2)
    return scene.ask("apply_change", token=token)


def a_late_undo(scene):
    made = scene.write()
    made = scene.ask("apply_change", token=made["token"]) if "token" in made else made
    scene.world.clock.advance(days=8)
    return scene.ask("undo_change", change_id=made["change_id"])


def an_invoiced_call_off(scene):
    scene.configure(modules={"signal.property": True})
    scene.assistant.create("call_off", name="Plot", deal=scene.assistant.create("deal", name="A"))
    scene.assistant.change("invoice_call_off", call_off="Plot", invoice_number="7")
    return scene.preview("invoice_call_off", call_off="Plot", invoice_number="8")


IN_BOTH = {
    "insufficient_scope": with_approval(may_write=False),
    "not_found": lambda scene: scene.ask("fetch", id=f"person:{'0' * 24}"),
    "invalid_input": lambda scene: scene.ask("fetch"),
    "rate_limited": after_a_flood_past("not_found"),
    "connection_paused": after_a_flood_past("not_found", "rate_limited"),
}
PROVOKED_BY = {
    "signal": {
        **IN_BOTH,
        "workspace_required": with_approval(workspace=None),
        "workspace_not_found": lambda s: s.ask("list_deals", workspace_id=s.world.workspace.id),
        "workspace_locked": with_settings(locked=True),
        "connector_not_included": with_settings(modules={"signal": False}),
        "workspace_assistants_off": with_settings(assistants="off"),
        "workspace_read_only": with_settings(assistants="read"),
        "client_not_allowed": with_settings(allowed_apps=("another",)),
        "toolset_not_granted": with_approval(areas=("contacts",)),
        "permission_denied": as_member(role="auditor"),
        "plan_feature": lambda s: s.configure(plan="launch").preview("create_sales_report"),
        "module_disabled": lambda s: s.preview("create_call_off", name="Plot", deal="A"),
        "subscription_inactive": with_settings(subscription="inactive"),
        "plan_limit": lambda s: s.configure(plan="launch").preview(
            "create_pipeline", name="Second", stages=["Lead"]
        ),
        "ambiguous_reference": two_deals_of_one_name,
        "too_large": long_deals,
        "stale_preview": an_overtaken_preview,
        "change_refused": a_late_undo,
        "already_invoiced": an_invoiced_call_off,
        "ga4_not_connected": lambda scene: scene.ask("get_website_report"),
        "ga4_reconnect_needed": when_google_answers(failure(403, "PERMISSION_DENIED", "No.")),
        "ga4_quota": when_google_answers(QUOTA_SPENT),
        "unavailable": with_a_store_that_raises(unavailable("The store is busy.")),
        "tool_failed": with_a_store_that_raises(RuntimeError()),
    },
    "gps": {
        **IN_BOTH,
        "forbidden": as_member(role="auditor"),
        "no_seat": as_member(has_seat=False),
        "conflict": a_late_undo,
        "ambiguous_reference": two_goals_of_one_name,
        "module_disabled": with_settings(modules={"gps.meetings": False}),
        "org_read_only": with_settings(assistants="read"),
        "org_disabled": with_settings(assistants="off"),
        "too_large": long_actions,
        "internal": with_a_store_that_raises(RuntimeError()),
    },
}


@pytest.fixture(scope="module")
def scene_for(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("store"), limit_scale=0.2)
    with Outside(world.clock) as outside, pytest.MonkeyPatch.context() as patch:
        patch.setattr(internet, "INTERNET", outside.open)
        yield partial(Scene, world, outside)
    world.stop()


@pytest.mark.parametrize("connector", CONNECTORS)
def test_the_rows_are_exactly_the_contracts_codes(connector):
    promised = {key for key in items_of(CONNECTORS[connector]) if key.startswith("code ")}

    assert {f"code {code}" for code in PROVOKED_BY[connector]} == promised


@pytest.mark.parametrize(
    ("connector", "code"), [(name, code) for name, rows in PROVOKED_BY.items() for code in rows]
)
def test_the_code_is_answered(scene_for, monkeypatch, connector, code):
    assert code_of(PROVOKED_BY[connector][code](scene_for(connector, monkeypatch))) == code
