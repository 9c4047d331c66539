"""Reaching into a store and into evidence, as someone without the key could."""

import base64
import hashlib
import json

from click.testing import CliRunner

from countermand.adapters.cli.main import main
from countermand.adapters.store import codec
from tests.store.notes import sql
from tests.support.postgres import query


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()


def renumbered(rows):
    return [(number, *row[1:]) for number, row in enumerate(rows, 1)]


def relinked(rows):
    link, made = b"", []
    for row in renumbered(rows):
        link = hashlib.sha256(link + codec.proof_of(row).leaf).digest()
        state = json.loads(row[4]) | {"link": base64.b64encode(link).decode()}
        made.append((*row[:4], compact(state)))
    return made


def edited(rows, at):
    row = rows[at]
    assert b"Pilot" in row[4]
    return [*rows[:at], (*row[:4], row[4].replace(b"Pilot", b"Forged")), *rows[at + 1 :]]


def removed(rows, at):
    return [*rows[:at], *rows[at + 1 :]]


def inserted(rows, at):
    return [*rows[:at], (0, "deal:forged", *rows[at][2:]), *rows[at:]]


def reordered(rows, at):
    return [*rows[:at], rows[at + 1], rows[at], *rows[at + 2 :]]


def cut(rows, at):
    return rows[:at]


TAMPERINGS = [edited, removed, inserted, reordered, cut]


def index_of_the_deal(rows):
    return next(index for index, row in enumerate(rows) if row[1].startswith("deal:"))


def run_sql(world, statement):
    if world.database_url:
        return query(world.database_url, statement)
    return sql(world.folder / "log.sqlite", statement)


def stored_rows(world):
    return world.run(world.system.store.read_log(lambda log: list(log.stored())))


def put_rows(world, rows):
    def replace_all(database):
        database.execute("DELETE FROM stored_events")
        world.system.store.log.insert(rows)

    world.run(world.system.store.write_beside_log(replace_all))


def evidence_rows(file):
    entries = map(json.loads, file.read_bytes().splitlines()[:-1])
    return [
        (e["number"], e["stream"], e["version"], e["topic"], compact(e["state"])) for e in entries
    ]


def with_rows(file, rows):
    """The evidence with other events, and its own checkpoint."""
    names = "number", "stream", "version", "topic", "state"
    entries = (dict(zip(names, (*row[:4], json.loads(row[4])), strict=True)) for row in rows)
    return b"\n".join([*map(compact, entries), file.read_bytes().splitlines()[-1], b""])


def export(world, file, *options):
    world.command("evidence", "export", file, *options)
    return file


def verify_evidence(content, key, *options, exit_code=0):
    """With no store and no data folder."""
    arguments = ["evidence", "verify", "-", "--key", key, *map(str, options)]
    result = CliRunner().invoke(main, arguments, input=content, catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


def public_key(world):
    return world.command("key", "show").strip()
