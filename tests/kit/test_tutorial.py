"""The tutorial's files, taken from the page, installed with pip, tested and served."""

import re
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

import pytest
from click.testing import CliRunner

from countermand.adapters.cli.main import main
from tests.support.oauth import App

PAGE = Path(__file__).parents[2] / "docs" / "writing-a-connector.md"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    project, packages = tmp_path_factory.mktemp("project"), tmp_path_factory.mktemp("packages")
    for text, name in re.findall(r"```\w+\n(# (\S+)\n.*?)```", PAGE.read_text(), re.DOTALL):
        (project / name).write_text(text)
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", *offline, "--target", packages, project],
        check=True,
    )
    return project, packages


def test_it_is_under_a_hundred_lines_and_its_own_test_passes(installed):
    project, _ = installed

    result = subprocess.run(
        [sys.executable, "-m", "pytest"], cwd=project, capture_output=True, text=True, check=False
    )

    assert "1 passed" in result.stdout, result.stdout
    assert (
        sum(len(file.read_text().splitlines()) for file in project.glob("*.*") if file.is_file())
        < 100
    )


def test_once_installed_it_is_served_with_oauth_undo_audit_and_rebuild(
    installed, make_world, monkeypatch
):
    monkeypatch.syspath_prepend(installed[1])
    assert "invoices" in {distribution.name for distribution in distributions()}
    world = make_world()
    app = App(world, connector="invoices")
    assistant = app.assistant(app.connect())
    assistant.create("customer", name="Alder")
    invoice = assistant.create("invoice", name="INV-7", customer="Alder", amount=120)

    assistant.undo(assistant.change("mark_paid", invoice="INV-7"))

    monkeypatch.chdir(world.folder)
    for command in (["init", "invoices"], ["check"]):
        assert "invoices" in CliRunner().invoke(main, ["contract", *command]).stdout
    assert list(world.server.sites) == ["signal", "gps", "invoices"]
    world.command("projections", "rebuild")
    assert (
        assistant.call("list_records", kind="invoice", customer="Alder")["records"][0]["status"]
        == "open"
    )
    assert world.command("activity").count("mark_paid") == 3
    assert "120.00" in app.browser.open(assistant.fetch(invoice)["url"]).text
    world.connect().refused("not_found", "fetch", id=invoice)
