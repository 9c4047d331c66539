"""The pipeline board, and the links that lists give."""

from countermand.application.signal import board
from tests.support.assistant import text
from tests.support.oauth import signed_in


def test_the_board_totals_each_stage_and_holds_only_what_the_person_may_see(world, assistant):
    blake = world.connect(world.new_member("Blake", sees="own"))
    for amount in range(1, 7):
        assistant.create("deal", name=f"Deal {amount}", amount=amount)
    blake.create("deal", name="Blake's", amount=0.5, currency="EUR")

    def first_stage(viewer, **filters):
        result = viewer.result("get_pipeline_board", **filters)
        first, *rest = result["structuredContent"]["stages"]
        assert [stage["count"] for stage in rest] == [0] * 5
        (deals,) = result["_meta"]["widget"]["extras"]["deals"].values()
        totals = first["total_amount"], first["other_currency_totals"]["EUR"]
        return first["count"], totals, [text(deal["name"]) for deal in deals]

    assert first_stage(assistant) == (7, ("21.00", "0.50"), [f"Deal {n}" for n in (6, 5, 4, 3, 2)])
    assert first_stage(blake) == (1, ("0.00", "0.50"), ["Blake's"])
    assert first_stage(assistant, owner="Blake") == first_stage(blake)

    for answer in (blake.call("get_pipeline_board"), blake.call("list_deals")):
        path = answer["url"].removeprefix(world.site().origin)
        assert "0.50" in signed_in(world, "blake@example.com", path).text


def test_a_stage_of_small_deals_still_shows_its_largest(assistant, monkeypatch):
    monkeypatch.setattr(board, "_SHORTLIST", 3)
    stages = [stage["id"] for stage in assistant.call("get_pipeline_board")["stages"]]
    amounts = dict(zip(stages, [[90, 80], [70, 3], [2, 1]], strict=False))
    for stage, in_stage in amounts.items():
        for amount in reversed(in_stage):
            assistant.create("deal", name="Deal", amount=amount, stage=stage)

    tiles = assistant.result("get_pipeline_board")["_meta"]["widget"]["extras"]["deals"]

    assert {stage: [float(deal["amount"]) for deal in tiles[stage]] for stage in tiles} == amounts
