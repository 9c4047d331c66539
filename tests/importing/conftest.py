import csv
import io
import re

import pytest

from tests.support.assistant import text
from tests.support.world import World


class Desk:
    """Someone who imports files at the command line, and reads the result through an assistant."""

    def __init__(self, world, assistant, folder):
        self.world = world
        self.assistant = assistant
        self.file = folder / "import.csv"

    def run(self, content, *options, kind="deal", **how):
        self.file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self.world.command("import", self.file, "--kind", kind, *options, **how)

    def load(self, content, *options, **how):
        return self.run(content, "--yes", *options, **how)

    def refused(self, content, *options, **how):
        before = self.world.log_length()
        output = self.load(content, *options, exit_code=1, **how)
        assert self.world.log_length() == before
        return output

    def undo(self, output):
        return self.world.command("undo", re.search("Applied as (.*)", output)[1])

    def rows(self, kind="deal"):
        """The kind's records, oldest first, with references by name."""
        listed = self.assistant.call(
            "list_records", kind=kind, response_format="csv", sort_by="created_at", order="asc"
        )
        return list(csv.DictReader(io.StringIO(text(listed["csv"]))))

    def values(self, columns, kind="deal"):
        return [",".join(row[name] for name in columns.split()) for row in self.rows(kind)]

    def custom(self, kind="deal"):
        """The custom fields of the kind's first record."""
        fields = self.assistant.fetch(self.rows(kind)[0]["id"]).get("custom_fields", [])
        return {text(field["name"]): text(field["value"]) for field in fields}


@pytest.fixture
def desk(world, assistant, tmp_path):
    return Desk(world, assistant, tmp_path)


@pytest.fixture(scope="module")
def refused(tmp_path_factory):
    """A refusal leaves the log as it was, so the rows of a table can share one server."""
    folder = tmp_path_factory.mktemp("refusing")
    world = World(folder / "store")
    yield Desk(world, None, folder).refused
    world.stop()
