"""Node 22 and the official MCP tools, as `npm install` leaves them in tests/node."""

import os
import subprocess
from pathlib import Path

import pytest

NODE_PROJECT = Path(__file__).parents[1] / "node"
"""A script in this folder can import the TypeScript clients."""


def tool_path(name):
    """Of `node`, `conformance` or `mcp-inspector`. Without it a test skips, but never in CI."""
    path = NODE_PROJECT / "node_modules" / ".bin" / name
    if not path.exists():
        missing = f"{name} is not installed: run `npm install` in tests/node."
        if os.environ.get("CI") == "true":
            pytest.fail(missing)
        pytest.skip(missing)
    return path


def node_command(script, *arguments):
    """Runs a script or a tool on the pinned Node, since the system's may be too old for it."""
    return [str(part) for part in (tool_path("node"), script, *arguments)]


def run_node(script, *arguments, home):
    """The tools keep settings and tokens in the home folder, so they get one of their own."""
    return subprocess.run(
        node_command(script, *arguments),
        cwd=home,
        env={"HOME": str(home), "PATH": str(tool_path("node").parent), "NO_COLOR": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
