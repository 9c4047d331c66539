import pytest

from countermand import kit
from countermand.testing import Sandbox

TEAM = kit.Kind(
    "team", [kit.Text("name", required=True), kit.Reference("parent", to="team")], plural="teams"
)
TEAMS = kit.standard_connector(
    "teams", "Teams", kinds=[TEAM], actions=[kit.creates(TEAM, ""), kit.merges([TEAM])]
)


@pytest.mark.parametrize(("keep", "duplicate"), [("Upper", "Lower"), ("Lower", "Upper")])
def test_merging_two_records_that_are_linked_drops_the_link(tmp_path, keep, duplicate):
    with Sandbox(TEAMS, tmp_path) as box:
        (top,) = box.change("create_team", name="Top").records
        for name, parent in [("Upper", "Top"), ("Lower", "Upper"), ("Bottom", "Lower")]:
            bottom = box.change("create_team", name=name, parent=parent).records[0]
        before = box.records()

        merge = box.change("merge_records", kind="team", keep=keep, duplicate=duplicate)

        after, kept = box.records(), merge.records[0]
        assert (after[kept], after[bottom]["parent"]) == ({"name": keep, "parent": top}, kept)
        box.undo(merge)
        assert box.records() == before
