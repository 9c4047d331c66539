from datetime import UTC, datetime
from pathlib import Path

import pytest
from click.testing import CliRunner

from countermand.adapters import bootstrap
from countermand.adapters.cli.main import main
from tests.contract.shop import shop


class Project:
    """A connector's repository, on 1 January 2030."""

    def __init__(self):
        self.connectors = [shop()]
        self.now = datetime(2030, 1, 1, tzinfo=UTC)

    def release(self, *entries, **changes):
        self.connectors = [shop(**changes)]
        self.log(*entries)

    def log(self, *entries):
        with Path("CHANGELOG.md").open("a") as changelog:
            changelog.writelines(f"- {entry}\n" for entry in entries)

    def run(self, *arguments, fails=False):
        result = CliRunner().invoke(main, ["contract", *arguments], catch_exceptions=False)
        assert result.exit_code == int(fails), result.output
        return result.output

    def refuses(self):
        """What `check` prints. `update` must refuse too, and leave the snapshots alone."""
        before = [path.read_text() for path in Path("contracts").iterdir()]
        printed = self.run("check", fails=True)
        assert self.run("update", fails=True) == printed
        assert [path.read_text() for path in Path("contracts").iterdir()] == before
        return printed

    def ships(self):
        assert "Out of date: contracts/" in self.run("check", fails=True)
        printed = self.run("update")
        self.run("check")
        return printed


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Project()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(bootstrap, "installed_connectors", lambda: project.connectors)
    monkeypatch.setattr(bootstrap, "wall_clock", lambda: project.now)
    project.run("init", "shop")
    return project
