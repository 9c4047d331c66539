from decimal import Decimal

import pytest

from countermand import kit
from countermand.testing import Sandbox


def release(*fields, migrations=()):
    item = kit.Kind(
        "item", [kit.Text("name", required=True), *fields], plural="items", migrations=migrations
    )

    def receive(inputs, records):
        return kit.Plan([kit.Edit(records.get(item, "Flour"), adds={fields[0].name: Decimal(2)})])

    actions = [
        kit.creates(item, ""),
        kit.updates(item, ""),
        kit.Action("receive", "", kit.Inputs, receive),
    ]
    return kit.standard_connector("stock", "Stock", kinds=[item], actions=actions)


FIRST = release(kit.Number("kilos"), kit.Text("place"))
SECOND = release(
    kit.Number("grams"),
    kit.Text("shelf"),
    kit.Text("supplier", required=True),
    migrations=[
        kit.Renamed("place", to="shelf"),
        kit.Renamed("kilos", to="grams"),
        kit.Converted("grams", lambda kilos: kilos and str(Decimal(kilos) * 1000)),
        kit.Converted("supplier", lambda old: old or "Unknown"),
    ],
)


def flour(box):
    (found,) = box.call("list_records", kind="item")["records"]
    return found["grams"], found["shelf"]["untrusted"], found["supplier"]["untrusted"]


def test_old_events_replay_in_the_new_shape_and_can_still_be_undone(tmp_path):
    with Sandbox(FIRST, tmp_path) as box:
        box.change("create_item", name="Flour", kilos=5, place="Cellar")
        move = box.change("update_item", item="Flour", place="Attic")
        delivery = box.change("receive")

    with Sandbox(SECOND, tmp_path) as box:
        assert flour(box) == (7000, "Attic", "Unknown")
        box.change("receive")
        box.undo(move)
        box.undo(delivery)

        assert flour(box) == (5002, "Cellar", "Unknown")
        assert len(box.call("search", query="cellar")["results"]) == 1
        box.check_laws("update_item", item="Flour", supplier="Mill")


def test_an_older_release_does_not_misread_a_newer_record(tmp_path):
    with Sandbox(SECOND, tmp_path) as box:
        box.change("create_item", name="Flour", supplier="Mill")

    with Sandbox(FIRST, tmp_path) as box, pytest.raises(kit.Refusal, match="not up to date"):
        box.call("list_records", kind="item")
