"""list_records and list_deals: filters, totals, formats and cursors."""

import csv
import io
import itertools
from decimal import Decimal

import pytest

from tests.support.assistant import text


def ids(all_pages):
    return [record["id"] for page in all_pages for record in page]


def names(assistant, **filters):
    listed = assistant.call("list_deals", sort_by="name", **filters)
    assert listed["total_matching"] == len(listed["deals"])
    return "".join(text(deal["name"]) for deal in listed["deals"])


@pytest.fixture
def create(world, assistant):
    """Creates a deal a moment after the last one."""

    def create(**fields):
        world.clock.advance(seconds=1)
        return assistant.create("deal", **fields)

    return create


def test_filters_combine_and_their_limits_are_inclusive(world, assistant, create):
    world.new_member("Blair")
    assistant.create("account", name="Alder")
    assistant.change("create_pipeline", name="Renewals", stages=["Proposal"])
    create(name="a", amount=10, stage="Proposal", account="Alder", close_date="2027-01-31")
    create(name="b", amount=20, stage="Won", owner="Blair", close_date="2027-02-01")
    create(name="c", amount=20, currency="eur", stage="Lost", account="Alder")
    create(name="d", pipeline="Renewals")

    for filters, expected in [
        ({}, "abcd"),
        ({"status": "open"}, "ad"),
        ({"status": "won"}, "b"),
        ({"status": "lost", "account": "alder"}, "c"),
        ({"status": "won", "stage": "Lost"}, ""),
        ({"stage": "proposal"}, "ad"),
        ({"stage": "proposal", "pipeline": "Renewals"}, "d"),
        ({"owner": "me"}, "acd"),
        ({"owner": "blair@example.com"}, "b"),
        ({"min_amount": 20}, "b"),
        ({"min_amount": 0, "max_amount": 10}, "a"),
        ({"min_amount": 20, "currency": "EUR"}, "c"),
        ({"close_from": "2027-02-01"}, "b"),
        ({"close_to": "2027-01-31"}, "a"),
    ]:
        assert names(assistant, **filters) == expected, filters


def test_a_filter_that_could_match_nothing_is_refused_and_not_answered_as_empty(assistant):
    for name in ["stage", "pipeline", "account", "owner"]:
        assistant.refused("not_found", "list_deals", **{name: "Nothing"})
    assistant.refused("invalid_input", "list_deals", min_amount=2, max_amount=1)
    assistant.refused("invalid_input", "list_deals", close_from="2027-02-01", close_to="2027-01-01")
    assistant.refused("invalid_input", "list_records", kind="pipeline", owner="me")


def test_totals_are_exact_cover_all_pages_and_never_mix_currencies(assistant, create):
    dollars = ["0.1", "0.2", "0.0001", *["999999999999.9999"] * 3]
    for amount in dollars:
        create(name="Dollars", amount=amount)
    create(name="Euros", amount=0.1, currency="EUR")
    create(name="Euros", amount=0.2, currency="EUR")
    create(name="Unpriced")

    listed = assistant.call("list_deals", limit=1)

    assert (listed["total_matching"], listed["currency"]) == (9, "USD")
    assert listed["total_amount"] == str(sum(map(Decimal, dollars)))
    assert listed["other_currency_totals"] == {"EUR": "0.30"}
    assert assistant.call("list_deals", currency="EUR")["total_amount"] == "0.00"
    create(name="Between pages", amount=1, currency="EUR")
    later = assistant.call("list_deals", limit=1, cursor=listed["next_cursor"])
    assert (later["total_matching"], later["other_currency_totals"]) == (10, {"EUR": "1.30"})


def test_every_sort_pages_in_both_directions_through_ties_and_missing_values(
    world, assistant, create
):
    amounts, days = [None, 0, 9, 10], [None, "2026-12-31", "2027-01-01"]
    deals = [
        create(name=name, amount=amount, close_date=day)
        for name, (amount, day) in zip(itertools.cycle("bAaCc"), itertools.product(amounts, days))
    ]
    world.clock.advance(seconds=1)
    for deal in deals[1:5]:
        assistant.change("update_deal", deal=deal, description="Edited at the same moment")
    shown = {deal: assistant.fetch(deal) for deal in deals}
    comparable = {"name": lambda name: text(name).lower(), "amount": Decimal}
    sorts = ["created_at", "updated_at", "name", "amount", "close_date"]

    for field, order in itertools.product(sorts, ["asc", "desc"]):
        key = comparable.get(field, str)
        valued = [(key(deal[field]), id_) for id_, deal in shown.items() if field in deal]
        missing = [(None, id_) for id_, deal in shown.items() if field not in deal]
        expected = [
            id_ for part in (valued, missing) for _, id_ in sorted(part, reverse=order == "desc")
        ]
        for limit in [1, 5]:
            options = {"sort_by": field, "order": order, "limit": limit}
            assert ids(assistant.pages("list_deals", "deals", **options)) == expected, options


def test_deals_sort_by_the_status_and_the_pipeline_of_their_stage(assistant, create):
    assistant.change("create_pipeline", name="Zonal", stages=["Asked"])
    assistant.change("create_pipeline", name="annual", stages=["Weighed"])
    won = create(name="Pilot", pipeline="annual", stage="Won")
    open_ = create(name="Pilot", pipeline="Zonal")
    lost = create(name="Pilot", stage="Lost")  # In Sales.

    for field, ascending in [("status", [lost, open_, won]), ("pipeline", [won, lost, open_])]:
        for order, expected in [("asc", ascending), ("desc", ascending[::-1])]:
            listed = assistant.pages("list_deals", "deals", sort_by=field, order=order, limit=1)
            assert ids(listed) == expected, (field, order)


def test_the_default_is_newest_first_and_a_full_last_page_has_no_cursor(assistant, create):
    deals = [create(name="Pilot") for _ in range(26)]

    listed = list(assistant.pages("list_records", "records", kind="deal"))

    assert ([len(page) for page in listed], ids(listed)) == ([25, 1], deals[::-1])
    assert assistant.call("list_deals", limit=26)["next_cursor"] is None


@pytest.mark.parametrize(
    ("tool", "key", "arguments"),
    [
        ("list_deals", "deals", {}),
        ("list_records", "records", {"kind": "deal", "sort_by": "name"}),
        ("search", "results", {"query": "pilot"}),
    ],
)
def test_inserts_between_pages_repeat_and_skip_nothing(assistant, create, tool, key, arguments):
    deals = {create(name=f"Pilot {number}") for number in range(7)}
    seen = []

    for page in assistant.pages(tool, key, limit=2, **arguments):
        seen += ids([page])
        create(name="Pilot")

    assert len(seen) == len(set(seen))
    assert set(seen) >= deals


def test_a_cursor_outlives_the_record_it_stands_on(assistant, create):
    kept = create(name="b")
    receipt = assistant.change("create_deal", name="a")
    cursor = assistant.call("list_deals", sort_by="name", limit=1)["next_cursor"]

    assistant.undo(receipt)

    assert ids([assistant.call("list_deals", sort_by="name", cursor=cursor)["deals"]]) == [kept]


def test_a_cursor_is_bound_to_its_tool_workspace_and_filters(world, assistant, create):
    oldest = create(name="a")
    create(name="b")
    other = world.new_workspace("Other")
    world.new_member("Avery", workspace=other, role="admin")
    cursor = assistant.call("list_deals", limit=1)["next_cursor"]

    for tool, arguments in [
        ("list_records", {"kind": "deal"}),
        ("list_changes", {}),
        ("list_deals", {"workspace_id": other.id}),
        ("list_deals", {"status": "open"}),
        ("list_deals", {"sort_by": "name"}),
        ("list_deals", {"order": "asc"}),
        ("list_deals", {"cursor": cursor[:-4]}),
        ("list_deals", {"cursor": f"{cursor}\0"}),
    ]:
        refusal = assistant.refused("invalid_input", tool, **{"cursor": cursor} | arguments)
        assert refusal["message"].startswith("cursor:")
    free = {"limit": 9, "response_format": "detailed", "workspace_id": world.workspace.id}
    assert ids([assistant.call("list_deals", cursor=cursor, **free)["deals"]]) == [oldest]


def test_the_longest_names_still_give_short_cursors(assistant, create):
    deals = {create(name=letter * 200) for letter in "😀😀ﷺﷺ"}

    assert set(ids(assistant.pages("list_deals", "deals", sort_by="name", limit=1))) == deals


def test_csv_holds_the_concise_fields_with_references_by_name(assistant, create):
    assistant.create("account", name='Alder, "the" firm')
    deal = create(name="Pilot", amount=5, account='Alder, "the" firm', description="Long")

    listed = assistant.call("list_deals", response_format="csv")

    (row,) = csv.DictReader(io.StringIO(text(listed["csv"])))
    assert {column: cell for column, cell in row.items() if cell} == {
        "id": deal,
        "name": "Pilot",
        "amount": "5.00",
        "currency": "USD",
        "stage": "Prospecting",
        "status": "open",
        "account": 'Alder, "the" firm',
        "owner": "Avery Admin",
    }
    assert (listed["total_amount"], "deals" in listed) == ("5.00", False)


def test_no_csv_cell_is_a_formula(assistant):
    formulas = ["=1+1", "+1", "-1+1", "@SUM(A1)"]
    for formula in formulas:
        account = assistant.create("account", name=formula)
        assistant.create("contact", name=formula, phone=formula, account=account)

    listed = assistant.call("list_records", kind="contact", response_format="csv")

    rows = list(csv.DictReader(io.StringIO(text(listed["csv"]))))
    for column in ["name", "phone", "account"]:
        assert {row[column] for row in rows} == {f"'{formula}" for formula in formulas}


def test_an_answer_that_is_too_long_is_refused_and_its_hint_works(assistant, create):
    for _ in range(10):
        create(name="Pilot", description="x" * 10_000)

    for tool, arguments in [("list_deals", {}), ("search", {"query": "pilot"})]:
        assistant.refused("too_large", tool, response_format="detailed", **arguments)
        assert assistant.call(tool, response_format="detailed", limit=5, **arguments)["next_cursor"]
        assert assistant.call(tool, **arguments)["next_cursor"] is None
