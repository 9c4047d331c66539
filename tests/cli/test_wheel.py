"""The wheel, installed outside the checkout with nothing but its declared dependencies."""

import shutil
import signal
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import Distribution, distribution
from pathlib import Path
from zipfile import ZipFile

import pytest
from packaging.requirements import Requirement

from tests.support.oauth import Browser
from tests.support.process import Demo

CHECKOUT = Path(__file__).parents[2]
LAYERS = ("adapters", "application", "domain", "projections")


def run(*command, **options):
    ended = subprocess.run(command, capture_output=True, text=True, **options)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


def link_dependencies(of, extras, packages):
    """From this environment, since downloading them would take most of a minute."""
    for needed in map(Requirement, of.requires or ()):
        if needed.marker and not any(needed.marker.evaluate({"extra": e}) for e in ("", *extras)):
            continue
        installed = distribution(needed.name)
        for name in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(installed.locate_file(name))
        link_dependencies(installed, needed.extras, packages)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the source archive, so that whatever that lacks is missed too."""
    folder = tmp_path_factory.mktemp("built")
    build = sys.executable, "-m", "hatchling", "build", "--directory", folder, "--target"
    run(*build, "sdist", cwd=CHECKOUT)
    shutil.unpack_archive(next(folder.glob("*.tar.gz")), folder / "source")
    run(*build, "wheel", cwd=next((folder / "source").iterdir()))
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def scripts(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    venv.create(folder, symlinks=True)
    pip = sys.executable, "-m", "pip", "--python", folder / "bin/python"
    run(*pip, "install", "--no-deps", "--no-index", wheel)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    link_dependencies(Distribution.at(next(packages.glob("countermand-*"))), (), packages)
    return folder / "bin"


def test_it_holds_every_file_of_the_four_layers(wheel):
    files = (file for layer in LAYERS for file in (CHECKOUT / layer).rglob("[!.]*.*"))
    wanted = {f"countermand/{f.relative_to(CHECKOUT)}" for f in files if f.suffix != ".pyc"}

    with ZipFile(wheel) as archive:
        assert wanted - set(archive.namelist()) == set()
    assert {Path(name).suffix for name in wanted} >= {".py", ".html", ".css", ".js", ".lua"}


def test_its_demo_makes_a_change_and_undoes_it(scripts, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    demo = Demo(tmp_path / "store", program=scripts / "countermand")
    try:
        assistant = demo.start().assistant()
        receipt = assistant.change("create_deal", name="Pilot")
        assert assistant.fetch(receipt["records"][0])["name"] == {"untrusted": "Pilot"}
        assistant.undo(receipt)
        assistant.refused("not_found", "fetch", id=receipt["records"][0])

        widget = assistant.tools()["preview_change"]["_meta"]["ui"]["resourceUri"]
        assert "<script" in assistant.request("resources/read", uri=widget).text
        browser = Browser(assistant.url.removesuffix("/mcp")).open("/settings/apps")
        assert "Demo token" in browser.sign_in(demo.secrets["email"], demo.secrets["password"]).text
        assert demo.stop(signal.SIGTERM) == (0, "")
    finally:
        demo.kill()

    printed = demo.command("log", "verify")
    assert ("It is signed up to" in printed, "unnoticed" in printed) == (True, False)


def test_it_imports_whole_and_a_command_loads_only_what_it_needs(scripts, tmp_path):
    program = """if True:
        import importlib, pkgutil, sys, countermand
        from countermand.adapters.cli.main import main
        main(["workspace", "create", "Main"], standalone_mode=False)
        print(countermand.__file__, *sys.modules)
        for module in pkgutil.walk_packages(countermand.__path__, "countermand."):
            importlib.import_module(module.name)
    """

    _, path, *loaded = run(scripts / "python", "-c", program, cwd=tmp_path).split()

    assert Path(path).is_relative_to(scripts.parent)
    heavy = {"aiohttp", "authlib", "litestar", "openpyxl", "psycopg", "redis", "rich.console"}
    assert heavy & set(loaded) == set()
