"""Random check-ins, batches and undos, against a model that keeps only the list of check-ins."""

import random
from decimal import Decimal
from typing import NamedTuple

import pytest

from countermand.application.gps.connector import GPS
from countermand.kit import Refusal
from countermand.testing import Sandbox

STARTS = {"Revenue": 0, "Leads": 5}


class CheckIn(NamedTuple):
    change: str
    objective: str
    sets: bool
    amount: Decimal


class Model:
    def __init__(self):
        self.standing = []
        self.spent = set()

    def record(self, change, item):
        amount = Decimal(item.get("value") or item["add"])
        self.standing.append(CheckIn(change, item["objective"], "value" in item, amount))
        self.spent |= keys_of(item)

    def value(self, objective):
        value = STARTS[objective]
        for check_in in self.standing:
            if check_in.objective == objective:
                value = check_in.amount if check_in.sets else value + check_in.amount
        return value

    def can_undo(self, change):
        """Only two additions can pass each other."""
        return not any(
            later.objective == own.objective and later.change != change and (own.sets or later.sets)
            for index, own in enumerate(self.standing)
            if own.change == change
            for later in self.standing[index:]
        )


def keys_of(item):
    return {(item["objective"], item["external_id"])} if "external_id" in item else set()


def an_item(chance):
    item = {
        "objective": chance.choice(list(STARTS)),
        "value" if chance.random() < 0.2 else "add": chance.choice(["0", "0.1", "-0.1", "5", "7"]),
        "note": str(chance.random()),  # So that none is a replay.
    }
    return item | {"external_id": f"id-{chance.randrange(12)}"} if chance.random() < 0.4 else item


def check_in(box, model, chance):
    item = an_item(chance)
    answer = box.call("record_objective_progress", **item)
    assert answer.get("already_counted", False) == bool(keys_of(item) & model.spent)
    if answer["change_id"]:
        model.record(answer["change_id"], item)
    assert answer["current_value"] == float(model.value(item["objective"]))


def batch(box, model, chance):
    items = [an_item(chance) for _ in range(chance.randint(1, 5))]
    skip = [index for index in range(len(items)) if chance.random() < 0.3]
    token = box.call("preview_progress_batch", items=items)["preview_token"]
    answer = box.call("record_progress_batch", preview_token=token, skip=skip)
    seen = set(model.spent)
    for index, (item, outcome) in enumerate(zip(items, answer["items"], strict=True)):
        expected = "refused" if keys_of(item) & seen else "skipped" if index in skip else "applied"
        assert outcome["status"] == expected
        seen |= keys_of(item)
        if expected == "applied":
            model.record(answer["change_id"], item)


def undo(box, model, chance):
    if not model.standing:
        return
    change = chance.choice(model.standing[-8:]).change
    if model.can_undo(change):
        box.call("undo_change", change_id=change)
        model.standing = [check_in for check_in in model.standing if check_in.change != change]
    else:
        with pytest.raises(Refusal, match="Nothing was undone"):
            box.call("undo_change", change_id=change)


@pytest.mark.parametrize("seed", range(4))
def test_values_follow_the_check_ins_that_stand_and_all_undo_back_to_the_start(tmp_path, seed):
    chance, model = random.Random(seed), Model()
    with Sandbox(GPS, tmp_path) as box:
        for title, start in STARTS.items():
            box.call("create_objective", title=title, start=start, target=100)
        before = box.records()

        for _ in range(150):
            chance.choice([check_in, batch, undo, undo])(box, model, chance)

            listed = box.call("list_objectives")["objectives"]
            assert {found["title"]: found["current_value"] for found in listed} == {
                title: float(model.value(title)) for title in STARTS
            }
            assert box.call("list_check_ins", limit=1)["total_matching"] == len(model.standing)

        while model.standing:
            undo(box, model, chance)
        assert box.records() == before
