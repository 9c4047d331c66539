"""Values at which the two databases differ, unless the store makes up for it."""

import base64
import random

import msgspec
import pytest

from tests.store.notes import note


def test_a_name_that_normalizes_past_what_an_index_holds_is_stored_and_found(world, assistant):
    squared_words = [chr(code) for code in range(0x3300, 0x3358)]
    start = "".join(random.Random(1).choices([*squared_words, *"ﷺﷻ" * 9], k=199))
    accounts = [assistant.create("account", name=start + end) for end in "ab"]

    deal = assistant.create("deal", name="Pilot", account=start + "b")

    assert assistant.fetch(deal)["account"]["id"] == accounts[1]
    world.command("projections", "status")


def test_nul_in_a_query_finds_nothing(store, run):
    store.add("a")

    def look(view):
        log, stream = view.log, "note:0\0"
        found = log.history(stream), log.latest([stream]), log.at({stream: 1})
        return *found, view.access.user_with_email("a\0@example.com")

    assert run(store.read(look)) == ([], [], [], None)


@pytest.mark.parametrize("stream", ["a\0", "a" * 501], ids=["nul", "long"])
def test_a_stream_that_cannot_be_indexed_fails_alone(store, run, stream):
    failure, neighbour = run(store.append_all(note(stream), note("b", "b")))

    assert (isinstance(failure, Exception), neighbour, store.logged()) == (True, None, ["b"])


def test_contains_ignores_the_case_of_a_value_that_is_stored_as_given(assistant):
    assistant.create("task", name="Call back")
    where = [{"field": "status", "op": "contains", "value": "OPE"}]

    assert assistant.call("list_records", kind="task", where=where)["total_matching"] == 1


@pytest.mark.parametrize(
    ("tool", "inputs", "key"),
    [
        ("list_records", {"kind": "deal", "sort_by": "amount"}, "text"),
        ("list_records", {"kind": "deal", "sort_by": "name"}, 5),
        ("search", {"query": "pilot"}, "text"),
    ],
)
def test_a_cursor_edited_to_another_type_is_refused(assistant, tool, inputs, key):
    for name in ("Pilot one", "Pilot two"):
        assistant.create("deal", name=name, amount=1)
    cursor = assistant.call(tool, limit=1, **inputs)["next_cursor"]
    binding, _, record = msgspec.msgpack.decode(base64.urlsafe_b64decode(cursor + "=="))
    edited = base64.urlsafe_b64encode(msgspec.msgpack.encode((binding, key, record))).decode()

    assistant.refused("invalid_input", tool, cursor=edited, **inputs)
