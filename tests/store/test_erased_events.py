"""An erased event keeps its leaf, and nobody can edit an event by passing it off as erased."""

import json

import pytest
from msgspec.structs import replace

from countermand.adapters.store import codec
from countermand.adapters.store.chain import ChainBroken, Vouching, check
from countermand.application.ports import Append, NewEvent
from countermand.domain.erasure.events import ErasureMade, Remains
from countermand.domain.events import Actor
from tests.proof.helpers import compact
from tests.store.notes import NOW, Noted

CODEC = codec.Codec([Noted, ErasureMade])


class Rows(list):
    def add(self, stream, event, workspace="here"):
        link = codec.link_in(self[-1][4]) if self else b""
        append = Append(NOW, Actor("test", workspace=workspace), [NewEvent(stream, 1, event)], {})
        self += codec.seal(append, len(self) + 1, link, codec.new_salts(1))[0]

    def rewrite(self, index, **left):
        row = self[index]
        new = codec.erased(row, replace(CODEC.decode(row), **left), next(codec.new_salts(1)))
        self[index] = row[0], new.stream, row[2], row[3], new.state
        return Remains(new.stream, new.version, new.digest)

    def vouch(self, remains, workspace="here"):
        self.add(f"erasure:{len(self)}", ErasureMade("someone", [remains]), workspace)


@pytest.fixture
def rows():
    rows = Rows()
    rows.add("a", Noted("Dana and Fox"))
    rows.add("b", Noted("other"), "elsewhere")
    return rows


def test_an_event_erased_twice_keeps_its_leaf_and_neither_salt(rows):
    forms = [rows[0]]
    for text, stream in (("Fox", "a"), ("", "renamed")):
        rows.vouch(rows.rewrite(0, event=Noted(text), stream=stream))
        forms.append(rows[0])
        check(rows)

    assert len({codec.proof_of(row).leaf for row in forms}) == 1
    assert len({json.loads(row[4])["salt"] for row in forms}) == 3


def unvouched(rows):
    rows.rewrite(0, event=Noted("forged"))


def edited_afterwards(rows):
    rows.vouch(rows.rewrite(0, event=Noted("")))
    rows[0] = *rows[0][:4], rows[0][4].replace(b'"text":""', b'"text":"forged"')


def vouched_for_elsewhere(rows):
    rows.vouch(rows.rewrite(0, event=Noted("")), "elsewhere")


def put_back_to_an_earlier_erasure(rows):
    rows.vouch(rows.rewrite(0, event=Noted("Fox")))
    earlier = rows[0]
    rows.vouch(rows.rewrite(0, event=Noted("")))
    rows[0] = earlier


def vouched_for_by_a_forged_erasure(rows):
    rows.vouch(rows.rewrite(0, event=Noted("")))
    rows.rewrite(2, event=ErasureMade("someone", [rows.rewrite(0, event=Noted("forged"))]))


def given_to_another_user(rows):
    rows.vouch(rows.rewrite(0, actor=Actor("test", "user:other", workspace="here")))


@pytest.mark.parametrize(
    "forge",
    [
        unvouched,
        edited_afterwards,
        vouched_for_elsewhere,
        put_back_to_an_earlier_erasure,
        vouched_for_by_a_forged_erasure,
        given_to_another_user,
    ],
)
def test_an_edit_passed_off_as_an_erasure_is_named(rows, forge):
    forge(rows)

    with pytest.raises(ChainBroken, match=r"Event 1 \(noted/1, version 1 of a\) was edited"):
        check(rows)


def test_what_remains_of_one_event_cannot_take_anothers_place(rows):
    rows.add("c", Noted("Unwelcome"))
    first = rows[0]
    rows.vouch(rows.rewrite(0, event=Noted("")))
    rows.rewrite(2)
    own = {name: json.loads(rows[2][4])[name] for name in ("link", "digest")}
    rows[2] = 3, *rows[0][1:4], compact(json.loads(rows[0][4]) | own)
    rows[0] = first

    with pytest.raises(ChainBroken, match=r"Event 3 .* no erasure vouches"):
        check(rows)


def test_one_workspaces_events_are_checked_by_themselves(rows):
    rows.vouch(rows.rewrite(0, event=Noted("")))
    vouching = Vouching()

    vouching.see(rows[0], codec.proof_of(rows[0]))
    with pytest.raises(ChainBroken):
        vouching.check()
    vouching.see((2, *rows[2][1:]), codec.proof_of(rows[2]))
    vouching.check()
