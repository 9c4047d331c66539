"""A listing's totals are remembered between its pages, and must never outlive what they count."""

import pytest

from countermand.application.ports import NOTHING
from tests.support.postgres import query

pytestmark = pytest.mark.only_on("postgres")


def total(assistant):
    return assistant.call("list_deals")["total_amount"]


def lagging_replica(url):
    """Copies the tables as they are. The function that it returns puts the copies back."""
    tables = query(url, "SELECT tablename FROM pg_tables WHERE schemaname=current_schema()")

    def for_each_table(statements):
        query(url, ";".join(statements.format(table) for (table,) in tables))

    for_each_table("CREATE TABLE old_{0} AS TABLE {0}")
    return lambda: for_each_table("DELETE FROM {0}; INSERT INTO {0} TABLE old_{0}")


def test_totals_are_not_those_of_another_workspace_or_of_a_change_that_was_lost(world, assistant):
    stranger = world.connect(world.new_member(workspace=world.new_workspace("Other")))
    stranger.create("deal", name="Theirs", amount=7)
    deal = assistant.create("deal", name="Ours", amount=1)
    assert (total(assistant), total(stranger)) == ("1.00", "7.00")

    fail_over = lagging_replica(world.database_url)
    assistant.change("update_deal", deal=deal, amount=2)
    length = world.log_length()
    assert total(assistant) == "2.00"

    fail_over()
    world.run(world.system.store.append(NOTHING))
    assistant.change("update_deal", deal=deal, amount=3)

    assert (world.log_length(), total(assistant)) == (length, "3.00")
