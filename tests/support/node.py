"""Node 22 and the official MCP tools, as `npm install` leaves them in tests/node."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.programs import missing

NODE_PROJECT = Path(__file__).parents[1] / "node"
"""A script in this folder can import the TypeScript clients."""


def tool_path(name):
    """Of `node`, or of a tool such as `conformance`."""
    path = NODE_PROJECT / "node_modules" / ".bin" / name
    if not path.exists():
        missing(f"{name} is not installed: run `npm install` in tests/node.")
    return path


def _on_pinned_node(script, arguments, home):
    """The system's may be too old. The tools keep tokens in the home folder, so they get one."""
    node = tool_path("node")
    return {
        "args": [str(part) for part in (node, script, *arguments)],
        "cwd": home,
        "env": {"HOME": str(home), "PATH": str(node.parent), "NO_COLOR": "1"},
        "text": True,
    }


def run_node(script, *arguments, home):
    command = _on_pinned_node(script, arguments, home)
    return subprocess.run(**command, stdin=subprocess.DEVNULL, capture_output=True, timeout=120)


@contextmanager
def running_node(script, *arguments, home):
    """Yields the process, to be talked to line by line."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 1}
    with subprocess.Popen(**_on_pinned_node(script, arguments, home), **pipes) as process:
        try:
            yield process
        finally:
            process.kill()
