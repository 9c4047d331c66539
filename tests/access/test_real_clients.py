"""The official clients, from the bare URL through consent to a change, and then a refresh."""

import asyncio
import json
from urllib.parse import urlsplit

import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth

from tests.support.assistant import send
from tests.support.node import NODE_PROJECT, running_node, tool_path
from tests.support.oauth import App, Browser
from tests.support.process import free_ports


def approve(world, authorization_url):
    """Does the person's part, and returns where their browser is sent."""
    assert authorization_url.startswith(f"{world.site().origin}/oauth/authorize?")
    browser = Browser(world.site().origin).open(authorization_url)
    return browser.sign_in().submit("Approve", access="write").left_for


def visit(url):
    assert urlsplit(url).hostname in ("127.0.0.1", "localhost")
    return send("GET", url)


def rotations(world):
    lines = world.command("activity", "--format", "jsonl").splitlines()
    return [json.loads(line)["type"] for line in lines].count("refresh_token.rotated")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_python_client_connects_by_the_bare_url_and_refreshes(world, mode):
    people = []

    def act_as_the_person(url):
        visit(approve(world, visit(url).headers["location"]))

    async def open_url(url):
        people.append(asyncio.create_task(asyncio.to_thread(act_as_the_person, url)))

    async def use():
        auth = BrowserAuth("Python client", open_url=open_url)
        async with Client(world.site().mcp_url, auth=auth, mode=mode) as client:
            change = {"action": "create_deal", "fields": {"name": "Pilot"}}
            token = (await client.call_tool("preview_change", change)).structured_content["token"]
            await client.call_tool("apply_change", {"token": token})
            world.clock.advance(hours=2)
            return (await client.call_tool("list_deals", {})).structured_content

    assert asyncio.run(asyncio.wait_for(use(), 60))["total_matching"] == 1
    assert (len(people), rotations(world)) == (1, 1)


@pytest.mark.parametrize("library", ["sdk", "client"])
def test_a_typescript_client_connects_by_the_bare_url_and_refreshes(world, library, tmp_path):
    with running_node(
        NODE_PROJECT / "connect.mjs", library, world.site().mcp_url, home=tmp_path
    ) as client:
        print(approve(world, client.stdout.readline().strip()), file=client.stdin)
        assert client.stdout.readline() == "applied\n"
        world.clock.advance(hours=2)
        print("go on", file=client.stdin)

        assert client.stdout.readline() == "undone 2\n"
    assert rotations(world) == 1


def test_the_conformance_suites_authorization_scenarios_pass(world, tmp_path):
    port = free_ports(1)
    site, app = world.site(), App(world, f"http://127.0.0.1:{port}/callback")
    options = ["--url", site.origin, "--client-id", app.client_id]
    options += ["--resource", site.mcp_url, "--port", port]

    with running_node(tool_path("conformance"), "authorization", *options, home=tmp_path) as suite:
        url = next(
            line for line in suite.stdout if line.startswith(f"{site.origin}/oauth/authorize")
        )
        visit(approve(world, url.strip()))
        report = suite.stdout.read()

        assert suite.wait() == 0, report
    assert "3 passed, 0 failed" in report
