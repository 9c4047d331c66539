"""Each way to tamper is found, in the store and in evidence, even if the links are made anew."""

import json
import re

import pytest
from msgspec import Raw
from msgspec.structs import replace

from countermand.adapters.bootstrap import EVENTS, operator
from countermand.adapters.proof import exporting, notary
from countermand.adapters.proof.withholding import Shown
from countermand.adapters.store import codec
from countermand.adapters.store.chain import erasure_in
from countermand.adapters.store.log import Log
from countermand.application.ports import Append, NewEvent
from countermand.domain.erasure.events import Remains
from countermand.domain.refusals import Refusal
from tests.proof.helpers import (
    TAMPERINGS,
    cut,
    edited,
    evidence_rows,
    export,
    index_of_the_deal,
    public_key,
    put_rows,
    relinked,
    renumbered,
    run_sql,
    stored_rows,
    verify_evidence,
    with_rows,
)
from tests.support.oauth import signed_in
from tests.support.process import wait_until


def named_in(printed):
    """The first and the last position that it blames."""
    first, last = re.search(r"Events? (\d+)(?: to (\d+))?", printed).groups()
    return int(first), int(last or first)


def test_verify_blames_the_tampered_events_and_nothing_is_signed_over_them(world, assistant):
    before = json.loads(world.command("log", "checkpoint"))["checkpoint"]["events"]
    assistant.create("deal", name="Pilot")
    assistant.create("account", name="Alder")
    world.command("log", "checkpoint")
    rows = stored_rows(world)
    at = index_of_the_deal(rows)

    for tamper in TAMPERINGS:
        put_rows(world, renumbered(tamper(rows, at)))
        assert named_in(world.command("log", "verify", exit_code=1)) == (at + 1, at + 1), tamper

        put_rows(world, forged := relinked(tamper(rows, at)))
        is_shorter = len(forged) < len(rows)
        blamed = (len(forged) + 1,) * 2 if is_shorter else (before + 1, len(rows))
        assert named_in(world.command("log", "verify", exit_code=1)) == blamed, tamper
        assert re.search(r"Events? \d", world.command("log", "checkpoint", exit_code=1)), tamper

    run_sql(world, "DELETE FROM log_checkpoints")
    for tamper in (cut, edited):
        put_rows(world, relinked(tamper(rows, at)))
        assert "the checkpoint of" in world.command("log", "verify", exit_code=1)
        assert "the checkpoint of" in world.command("evidence", "export", exit_code=1)

    put_rows(world, rows)
    world.command("log", "checkpoint")
    assert f"signed up to event {len(rows)}," in world.command("log", "verify")
    run_sql(world, 'UPDATE log_checkpoints SET signed=replace(signed, \'"at":"2\', \'"at":"1\')')
    assert "is false" in world.command("log", "verify", exit_code=1)


def test_evidence_shows_tampering_by_anyone_even_the_keys_holder(
    world, assistant, tmp_path, monkeypatch
):
    monkeypatch.setattr(exporting, "EVENTS_AT_ONCE", 3)
    monkeypatch.setattr(exporting, "POSITIONS_AT_ONCE", 7)
    assistant.create("deal", name="Pilot")
    earlier, key = export(world, tmp_path / "earlier"), public_key(world)
    assistant.create("account", name="Alder")
    file = export(world, tmp_path / "evidence")
    content, rows = file.read_bytes(), evidence_rows(file)
    at = index_of_the_deal(rows)

    def refused(content, *options, key=key):
        return verify_evidence(content, key, *options, exit_code=1)

    assert f"holds: {len(rows)} events" in verify_evidence(content, key, "--since", earlier)
    for tamper in TAMPERINGS:
        assert named_in(refused(with_rows(file, renumbered(tamper(rows, at)))))[0] == at + 1
        assert "the checkpoint of" in refused(with_rows(file, relinked(tamper(rows, at))))
    assert "without its checkpoint" in refused(b"".join(content.splitlines(True)[:-1]))
    assert "byte for byte" in refused(content + content)
    assert "byte for byte" in refused(content.replace(b'"name":"Avery', b'"name":"Other', 1))
    assert "not signed with that key" in refused(content, key="ed25519:" + "5" * 64)
    assert "is not evidence" in refused(b"\xff")
    assert "is missing" in refused(earlier.read_bytes(), "--since", file)

    # An event that was signed long ago, and then edited in the store, is not signed for again.
    stored = stored_rows(world)
    put_rows(world, edited(stored, index_of_the_deal(stored)))
    assert "not those that were" in world.command("evidence", "export", tmp_path / "x", exit_code=1)
    assert not list(tmp_path.glob("x*"))

    # The operator has the key, and is caught only by what the auditor kept.
    put_rows(world, relinked(edited(stored, index_of_the_deal(stored))))
    world.command("log", "accept", "--why", "No reason", "--yes")
    rewritten = export(world, tmp_path / "rewritten").read_bytes()
    assert "set the earlier checkpoints aside" in verify_evidence(rewritten, key)
    assert "are not as the checkpoint" in refused(rewritten, "--since", earlier)

    # Nor can they keep an event's link by saying that it withholds a secret.
    def withholding(stream, topic, data):
        shown = Raw(bytes(data).replace(b"Pilot", b"Forged"))
        return Shown(stream, shown, ["token_hash"] * (shown != data))

    put_rows(world, stored)
    world.command("log", "accept", "--why", "No reason", "--yes")
    monkeypatch.setattr(exporting, "shown_of", withholding)
    disguised = export(world, tmp_path / "disguised").read_bytes()
    assert named_in(refused(disguised, "--since", earlier))[0] == at + 1


def test_a_server_signs_what_is_new_until_the_log_contradicts_it(make_world, monkeypatch):
    def signed_up_to():
        world.clock.advance(seconds=1)
        kept = world.system.notary.witness.recall()
        return kept and kept.events

    def noting(log, after, *rest, read=Log.stored_between):
        starts.append(after)
        return read(log, after, *rest)

    monkeypatch.setattr(notary, "EVENTS_AT_ONCE", 2)
    world = make_world(checkpoint_seconds=0.02)
    assistant, starts = world.connect(), []
    wait_until(lambda: signed_up_to() == world.log_length())
    before = world.log_length()
    monkeypatch.setattr(Log, "stored_between", noting)
    assistant.create("deal", name="Pilot")
    wait_until(lambda: signed_up_to() == world.log_length())
    assert min(starts) == before

    rows = stored_rows(world)
    put_rows(world, relinked(edited(rows, index_of_the_deal(rows))))
    ready = f"{world.site().origin}/readyz"
    wait_until(lambda: assistant.http.get(ready).json() == {"status": "degraded"})
    assert signed_up_to() == len(rows)

    # It learns of an acceptance from the store, as a node with another data folder would.
    witness = next(world.folder.glob("checkpoint*.json"))
    kept = witness.read_bytes()
    world.command("log", "accept", "--why", "A test", "--yes")
    witness.write_bytes(kept)
    wait_until(lambda: assistant.http.get(ready).json() == {"status": "ready"})
    assert "A test" in world.command("activity")


@pytest.mark.only_on("sqlite")
def test_an_erasure_is_no_tampering_but_cannot_cover_for_any(world, assistant, tmp_path):
    contact = assistant.create("contact", name="Dana Quill", email="dana@example.com")
    assistant.create("deal", name="Pilot for Dana Quill", contact=contact)
    signed_in(world, page="/settings/admin").submit("Make a link", email="dana@example.com")
    earlier, kept, key = export(world, tmp_path / "earlier"), tmp_path / "kept", public_key(world)
    kept.write_text(world.command("log", "checkpoint"))
    overtaken = world.run(exporting.export_evidence(world.system, operator(world.workspace.id)))

    world.command("erase", contact, "--yes")

    with pytest.raises(Refusal, match="was erased while"):
        world.run(read_all(overtaken))
    world.command("log", "verify", "--since", kept)
    content = export(world, tmp_path / "evidence").read_bytes()
    assert "Partly erased" in verify_evidence(content, key, "--since", earlier)
    assert (b"Quill" in earlier.read_bytes(), b"Quill" in content) == (True, False)
    assert re.search(rb"invitation:[0-9a-f]{64}", content) is None

    rows = stored_rows(world)
    at = index_of_the_deal(rows)
    put_rows(world, edited(rows, at))
    assert named_in(world.command("log", "verify", exit_code=1)) == (at + 1, at + 1)
    assert "no erasure vouches" in world.command("evidence", "export", exit_code=1)
    forged = re.sub(rb'("record.created/1".*)Pilot', rb"\1Forged", content)
    assert "no erasure vouches" in verify_evidence(forged, key, exit_code=1)

    # Whoever can write the database edits an event, and adds an erasure that vouches for that.
    rows = [*rows, *stored_rows(world)[len(rows) :]]
    salts, link = codec.new_salts(2), codec.link_in(rows[-1][4])
    deal = codec.Codec(EVENTS).decode(edited(rows, at)[at])
    rewrite = codec.erased(rows[at], deal, next(salts))
    genuine = next(filter(None, map(erasure_in, rows)))
    made = replace(genuine, remains=[Remains(deal.stream, deal.version, rewrite.digest)])
    append = Append(deal.at, deal.actor, [NewEvent("erasure:forged", 1, made)], {})
    rows[at] = (*rows[at][:4], rewrite.state)
    put_rows(world, rows + codec.seal(append, len(rows) + 1, link, salts)[0])
    for command in (("log", "verify"), ("log", "checkpoint"), ("evidence", "export")):
        assert f"from {deal.stream} that was not made" in world.command(*command, exit_code=1)


async def read_all(pieces):
    return [piece async for piece in pieces]
