"""Deprecation, retired names, the safety exception, and the files that hold them."""

import subprocess
from datetime import timedelta
from pathlib import Path

from countermand.domain.contract.differences import Rule
from tests.contract.shop import tool

SNAPSHOT, REFERENCE = Path("contracts/shop.json"), Path("docs/reference/shop.md")
SUCCESSOR = [tool("list_orders_v2")]


def deprecated(until="2030-04-01", use="list_orders_v2", **changes):
    return {"description": f"Deprecated: use {use} (removed after {until}). Lists.", **changes}


def test_an_item_is_deprecated_kept_for_90_days_retired_and_never_reused(project):
    project.log("`list_orders_v2` replaces `list_orders`.")
    for rule, orders in [
        (Rule.WORDING, {"description": "Deprecated, see list_orders_v2."}),
        (Rule.WORDING, deprecated("2030-02-30")),
        (Rule.OVERLAP, deprecated("2030-03-31")),
        (Rule.OVERLAP, deprecated(use="list_orders_v3")),
        (Rule.FROZEN, deprecated(inputs={"page": (int, 1)})),
    ]:
        project.release(orders=orders, more=SUCCESSOR)
        assert rule in project.refuses()
    project.release(orders=deprecated(), more=SUCCESSOR)
    project.ships()

    project.now += timedelta(days=90)
    project.run("check")
    project.release("Removed `list_orders`.", orders=deprecated("2030-03-01"), more=SUCCESSOR)
    assert Rule.OVERLAP in project.refuses()
    project.release(orders=False, more=SUCCESSOR)
    assert "must stay to 2030-04-01" in project.refuses()

    project.now += timedelta(days=1)
    assert "list_orders: is retired" in project.ships()
    assert "| `list_orders` | tool | 2030-04-02 |" in REFERENCE.read_text()

    project.release("Security: `list_orders` is back.", more=SUCCESSOR)
    assert Rule.RETIRED in project.refuses()


def test_an_entry_accounts_for_one_update_and_may_name_a_field_for_many_items(project):
    def with_field(*names):
        row = dict.fromkeys(names, str)
        return {"orders": {"row": row}, "more": [tool("find", row=row)]}

    project.release("Orders gain `due`. See `find` and `list_orders`.", **with_field("due"))
    project.ships()

    project.release(**with_field("due", "note"))
    assert "needs a changelog entry" in project.refuses()
    project.log("Orders gain `note`.")
    project.ships()


def test_a_declared_safety_fix_excuses_what_it_names_and_only_once(project):
    leakless = {"row": {"total": None}}
    project.release("Security: `list_orders` is safer.", "`list_orders`: `total`", orders=leakless)
    assert "BREAKING tool list_orders: output orders[].total is gone" in project.refuses()

    project.log("Privacy: `list_orders` no longer gives `total`.")
    project.release(orders={"row": {"total": None, "id": None}})
    assert "BREAKING tool list_orders: output orders[].id is gone" in project.refuses()
    project.release(orders=leakless)
    assert "safety fix tool list_orders: output orders[].total is gone" in project.ships()

    project.release("Security: `list_orders` checks access sooner.", orders=leakless)
    project.ships()
    project.release(orders=False)
    assert Rule.REMOVED in project.refuses()


def test_a_reference_that_is_out_of_date_fails(project):
    page = REFERENCE.read_text()
    assert "| `limit` | integer, at least 1, at most 100 | Default: `25`. |" in page
    REFERENCE.write_text(page.replace("at most 100", "at most 10"))

    assert f"Out of date: {REFERENCE}." in project.run("check", fails=True)
    project.run("update")
    assert REFERENCE.read_text() == page


def test_starting_afresh_does_not_get_a_break_past_the_last_release(project):
    author = "-c", "user.name=Test", "-c", "user.email=test@example.com"
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "Release"], ["tag", "v1"]):
        subprocess.run(["git", *command], check=True, capture_output=True)
    project.release("Added `count`.", more=[tool("count")])
    project.run("update")
    project.run("check", "--against", "v1")
    project.release(orders=False, more=[tool("count")])

    assert "not new" in project.run("init", "shop", fails=True)
    SNAPSHOT.write_text("{")
    assert "damaged" in project.run("update", fails=True)
    SNAPSHOT.unlink()
    assert "no snapshot" in project.run("check", fails=True)
    assert "missing" in project.run("update", "shop", fails=True)
    assert "not new" in project.run("init", "shop", fails=True)

    REFERENCE.unlink()
    project.run("init", "shop")
    assert Rule.REMOVED in project.run("check", "--against", "v1", fails=True)
    assert "v2" in project.run("check", "--against", "v2", fails=True)
