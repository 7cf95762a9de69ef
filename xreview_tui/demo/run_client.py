"""The scripted reviewer's end of the `run` tool. It speaks MCP to it, as a real CLI does."""

import json
import subprocess
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

from xreview_tui.reviewers.base import RUN_SERVER, RUN_TOOL

Run = Callable[[str], str]  # takes a command, and returns what a model is told of it


def _server_command(argv: list[str]) -> list[str] | None:
    """Return the command of the server that Claude's or Codex's arguments offer, if any."""
    for flag, value in pairwise(argv):
        if flag == "--mcp-config":
            server = json.loads(value)["mcpServers"][RUN_SERVER]
        elif flag == "-c" and value.startswith("mcp_servers={") and RUN_SERVER in value:
            server = tomllib.loads(value)["mcp_servers"][RUN_SERVER]
        else:
            continue
        return [server["command"], *server["args"]]
    return None


@contextmanager
def run_tool(argv: list[str]) -> Iterator[Run | None]:
    """Connect to the tool, and yield what calls it. None if the arguments offer none."""
    if (command := _server_command(argv)) is None:
        yield None
        return
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def ask(method: str, **params: object) -> Any:
            assert server.stdin and server.stdout
            request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
            server.stdin.write(json.dumps(request).encode() + b"\n")
            server.stdin.flush()
            return json.loads(server.stdout.readline())["result"]

        def run(text: str) -> str:
            result = ask("tools/call", name=RUN_TOOL, arguments={"command": text})
            return str(result["content"][0]["text"])

        ask("initialize")
        ask("tools/list")
        yield run
