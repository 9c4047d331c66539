"""Searching everything that a store holds, as someone who had its disk or its dump would."""

import json
import re
import subprocess
import sys

from tests.proof.helpers import stored_rows
from tests.support.postgres import binaries

# In another process, since reading a file that this one has locked would unlock it.
_CONCATENATE = (
    "import pathlib, sys; files = filter(pathlib.Path.is_file, pathlib.Path().rglob('*'));"
    " sys.stdout.buffer.writelines(file.read_bytes() for file in files)"
)
_BYTEA = re.compile(rb"\\\\x([0-9a-f]+)")


def everything(world):
    """While its server runs."""
    if world.database_url is None:
        command = [sys.executable, "-IS", "-c", _CONCATENATE]
        return subprocess.check_output(command, cwd=world.folder).lower()
    schema = world.database_url.rpartition("%3D")[2]
    dump = subprocess.check_output([binaries() / "pg_dump", "-n", schema, world.database_url])
    return _BYTEA.sub(lambda digits: bytes.fromhex(digits[1].decode()), dump).lower()


def found(world, *texts):
    stored = everything(world)
    return [text for text in texts if text.lower().encode() in stored]


def logged(world, topic=""):
    """The stream and the data of each event whose topic starts so."""
    rows = stored_rows(world)
    return [(row[1], json.loads(row[4])["data"]) for row in rows if row[3].startswith(topic)]


def erase(world, *arguments):
    return world.command("erase", *arguments, "--yes")


def assert_sound(world):
    world.command("log", "verify")
    world.command("projections", "verify")
