"""The MCP server `scratch`, whose tool `run` lets a model run a command.

It is a thread of the supervisor. The process that the CLI starts is only a shell with an empty
environment, which passes lines through two named pipes. So it starts at once, also inside a
reviewer's sandbox, and neither it nor a command inherits the reviewer's login.
"""

import json
import os
import selectors
import shutil
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec.structs import replace

from xreview_tui import __version__
from xreview_tui.core.proofs import Run
from xreview_tui.core.receipts import RanCommand
from xreview_tui.core.text import clip
from xreview_tui.reviewers import events
from xreview_tui.reviewers.base import RUN_SERVER, RUN_TOOL
from xreview_tui.reviewers.json_values import Record, decoded, table
from xreview_tui.runtime.streams import CHUNK
from xreview_tui.runtime.tally import Tally

Runner = Callable[[str], Run]  # runs one command confined, and returns its masked result

# Each line gets one line back, perhaps an empty one. Both begin with the shell's pid, since a CLI
# may end one such process in the middle of a call, and start another.
_RELAY = """\
exec 3>"$1" 4<"$2"
while IFS= read -r line; do
  printf '\\n%s %s\\n' $$ "$line" >&3
  pid=
  while [ "$pid" != $$ ]; do read -r pid reply <&4 || exit; done
  [ -z "$reply" ] || printf '%s\\n' "$reply"
done
"""
_TOOL = {
    "name": RUN_TOOL,
    "description": (
        "Run a /bin/sh command from the root of a writable scratch copy of the project, with its "
        "installed dependencies and no network. Use relative paths. Files that you write there "
        "stay until you answer, and your other tools do not see them. Returns the exit status "
        "and both ends of the output."
    ),
    "inputSchema": {
        "type": "object",
        "properties": {"command": {"type": "string"}},
        "required": ["command"],
    },
}
_PROTOCOLS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_MAX_COMMAND = 100_000  # bytes, below what the system allows one argument
_KEPT_COMMAND, _KEPT_OUTPUT, _KEPT_CALLS = 2000, 600, 1000


class RunServer:
    """Serves one attempt's calls, one at a time, and keeps what was run."""

    def __init__(self, folder: Path, runner_for: Callable[[Callable[[], bool]], Runner]) -> None:
        """`runner_for` is called at the first command, with a function that says when to stop."""
        self.connected = False
        self.commands: list[RanCommand] = []
        self._folder, self._runner_for = folder, runner_for
        self._runner: Runner | None = None
        self._news: deque[tuple[events.ToolCall | events.ToolResult, str]] = deque()
        self._calls = 0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def start(self) -> tuple[str, ...]:
        """Begin to serve, and return the command with which a CLI connects."""
        script, pipes = self._folder / "run.sh", [self._folder / "run.in", self._folder / "run.out"]
        script.write_text(_RELAY)
        for pipe in pipes:
            os.mkfifo(pipe, 0o600)
        self._requests, self._replies = (os.open(p, os.O_RDWR | os.O_NONBLOCK) for p in pipes)
        self._thread.start()
        env = shutil.which("env", path=os.defpath) or "/usr/bin/env"
        return (env, "-i", "/bin/sh", *map(str, (script, *pipes)))

    def stop(self) -> None:
        """End a command that is still running, and serve no more."""
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()

    def report(self, tally: Tally) -> bool:
        """Add the calls and results since the last time to the tally. Say if there were any."""
        has_news = bool(self._news)
        while self._news:
            event, ending = self._news.popleft()
            logged = len(tally.activity)
            tally.take([event])
            if ending:
                tally.activity[logged:] = [
                    replace(step, status=ending) for step in tally.activity[logged:]
                ]
        return has_news

    def _serve(self) -> None:
        try:
            for line in self._lines():
                pid, _, message = line.partition(b" ")
                if pid.isdigit():
                    self._send(b"%b %b\n" % (pid, self._reply(decoded(message) or {})))
        finally:
            os.close(self._requests)
            os.close(self._replies)

    def _is_ready(self, file: int, event: int) -> bool:
        """Wait until a pipe is ready. False once the server is to stop."""
        with selectors.DefaultSelector() as selector:
            selector.register(file, event)
            while not self._stopping.is_set():
                if selector.select(0.02):
                    return True
        return False

    def _lines(self) -> Iterable[bytes]:
        rest = b""
        while self._is_ready(self._requests, selectors.EVENT_READ):
            *lines, rest = (rest + os.read(self._requests, CHUNK)).split(b"\n")
            yield from lines

    def _send(self, data: bytes) -> None:
        while data and self._is_ready(self._replies, selectors.EVENT_WRITE):
            data = data[os.write(self._replies, data) :]

    def _reply(self, message: Record) -> bytes:
        """Return the reply to a message, which is empty for a notification."""
        if "id" not in message or "method" not in message:
            return b""
        reply: Record = {"jsonrpc": "2.0", "id": message["id"]}
        params = table(message, "params")
        match message["method"]:
            case "initialize":
                version = params.get("protocolVersion")
                if version not in _PROTOCOLS:
                    version = _PROTOCOLS[-1]
                reply["result"] = {
                    "protocolVersion": version,
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": RUN_SERVER, "version": __version__},
                }
            case "ping":
                reply["result"] = {}
            case "tools/list":
                self.connected = True
                reply["result"] = {"tools": [_TOOL]}
            case "tools/call" if params.get("name") == RUN_TOOL:
                text = self._call(table(params, "arguments").get("command"))
                reply["result"] = {"content": [{"type": "text", "text": text}]}
            case _:
                reply["error"] = {"code": -32601, "message": "There is no such method or tool."}
        return json.dumps(reply).encode()

    def _call(self, command: object) -> str:
        """Run a command, note it, and return what the model is told."""
        if not isinstance(command, str) or not 0 < len(command.encode()) <= _MAX_COMMAND:
            return f"Nothing ran: `command` must be a string of at most {_MAX_COMMAND:,} bytes."
        self._calls += 1
        call, began = f"{RUN_SERVER}-{self._calls}", time.monotonic()
        self._news.append((events.command_call(call, RUN_TOOL, command), ""))
        try:
            self._runner = self._runner or self._runner_for(self._stopping.is_set)
            run = self._runner(command)
        except Exception as error:  # noqa: BLE001  Or the reviewer would wait until its deadline.
            run = Run(RUN_TOOL, "", None, problem=f"xreview failed ({type(error).__name__})")
        ran = RanCommand(
            clip(run.command, _KEPT_COMMAND),
            run.exit_code,
            run.output[-_KEPT_OUTPUT:],
            run.problem,
            round(time.monotonic() - began, 3),
        )
        if len(self.commands) < _KEPT_CALLS:
            self.commands.append(ran)
        result = events.ToolResult(call, "ok" if run.passed else "failed", run.output)
        self._news.append((result, ran.result))
        return f"[{ran.result}]\n{run.output}"
