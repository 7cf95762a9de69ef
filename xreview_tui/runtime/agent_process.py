"""Running one reviewer process to its end: its input, its output, its deadline and its tree."""

import os
import re
import selectors
import subprocess
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec import Struct

from xreview_tui.core.outcomes import Fault
from xreview_tui.core.receipts import Termination
from xreview_tui.core.settings import Limits
from xreview_tui.diagnostics import log_command
from xreview_tui.reviewers.base import Invocation, Parser
from xreview_tui.reviewers.events import Event, ToolCall
from xreview_tui.runtime import sandbox
from xreview_tui.runtime.processes import ATTEMPT_MARKER, GRACE_SEC, ProcessTree
from xreview_tui.runtime.recorder import Recorder
from xreview_tui.runtime.run_tool import RunServer
from xreview_tui.runtime.streams import CHUNK, Feed, Lines, LineTooLong
from xreview_tui.runtime.tally import Tally

_TICK_SEC = 0.05
_STDERR_TAIL = 16_000
_LEFTOVER_GRACE_SEC = 0.3

deadline_clock = time.monotonic  # It stands still while a laptop sleeps.


class Exit(Struct, frozen=True):
    termination: Termination
    code: int | None = None
    unread_input: int | None = None  # None where the prompt did not go through stdin
    stderr_tail: str = ""


class AgentProcess:
    """Runs one reviewer's process, and adds its events and faults to the tally."""

    def __init__(
        self,
        parser: Parser,
        tally: Tally,
        recorder: Recorder,
        limits: Limits,
        cancelled: Callable[[], bool],
        server: RunServer | None = None,
        run_tool: str | None = None,
    ) -> None:
        """`server` reports the calls that the CLI's stream has under the name `run_tool`."""
        self._server, self._run_tool = server, run_tool
        self._parser, self._tally, self._recorder = parser, tally, recorder
        self._live, self._limits = tally.live, limits
        self._cancelled = cancelled
        self._lines = Lines(limits.line_bytes)
        self._stderr_tail = self._stderr_line = b""
        self._overflowed = False

    def run(
        self, invocation: Invocation, workspace: Path, scratch: Path, tree: ProcessTree
    ) -> Exit:
        with ExitStack() as cleanup:
            feed = Feed(invocation.stdin or b"")
            cleanup.callback(feed.close)
            stdout, stderr = _channel(scratch, invocation.stdout_to_file), _channel(scratch, False)
            sinks = {stdout[0]: self._stdout, stderr[0]: self._stderr}
            for file in sinks:
                cleanup.callback(os.close, file)
            marks = {ATTEMPT_MARKER: tree.attempt_id, "PWD": str(workspace)}
            log_command(invocation.argv, workspace, invocation.environment)
            try:
                process = subprocess.Popen(
                    invocation.argv,
                    cwd=workspace,
                    env=invocation.environment | marks,
                    stdin=feed.reader,
                    stdout=stdout[1],
                    stderr=stderr[1],
                    process_group=tree.group,
                )
            except (OSError, ValueError) as error:
                tree.end(0)
                missing = isinstance(error, FileNotFoundError | PermissionError)
                self._tally.fault(
                    Fault("not_installed" if missing else "bad_invocation", str(error))
                )
                return Exit("not_started")
            finally:
                os.close(stdout[1])
                os.close(stderr[1])
            stopped_by: Termination | None = None
            try:
                tree.watch(process.pid)
                self._live.pid, self._live.phase = process.pid, "running"
                tailed = stdout[0] if invocation.stdout_to_file else None
                stopped_by = self._attend(process, feed, dict(sinks), tailed, tree)
            finally:
                self._live.phase = "checking"
                # Before the reaping, so that no leftover child can read the prompt in its stead.
                unread = None if invocation.stdin is None else feed.unread()
                if self._server:
                    self._server.stop()
                tree.end(GRACE_SEC if stopped_by else _LEFTOVER_GRACE_SEC)
                code = process.wait()
            for file, sink in sinks.items():
                while not self._overflowed and (data := _read(file)):
                    sink(data)
            return Exit(
                stopped_by or ("signal" if code < 0 else "exit"), code, unread, self._finish(code)
            )

    def _attend(
        self,
        process: subprocess.Popen[bytes],
        feed: Feed,
        sinks: dict[int, Callable[[bytes], None]],
        tailed: int | None,
        tree: ProcessTree,
    ) -> Termination | None:
        """Feed and read the process. Return why it must be stopped, or None once it exits."""
        began = deadline_clock()
        deadline, next_look, next_scan = began + self._live.timeout_sec, began, began + 0.25
        with selectors.DefaultSelector() as selector:
            assert feed.writer is not None
            selector.register(feed.writer, selectors.EVENT_WRITE)
            for file in sinks.keys() - {tailed}:
                selector.register(file, selectors.EVENT_READ)
            # An exit is looked for first, so one that falls on the deadline still counts.
            while process.poll() is None:
                now = deadline_clock()
                if self._overflowed or self._recorder.fault or self._parser.gave_up:
                    return "overflow"
                if now >= deadline:
                    return "deadline" if process.poll() is None else None
                if now >= next_look:
                    next_look = now + _TICK_SEC
                    if self._cancelled():
                        return "cancel"
                if now >= next_scan:
                    next_scan = now + 1
                    tree.scan()
                self._report_runs()
                data = _read(tailed) if tailed is not None else None
                if data:
                    self._stdout(data)
                patience = 0 if data else _TICK_SEC if tailed is None else _TICK_SEC / 2
                if selector.get_map():
                    self._serve(selector, feed, sinks, patience)
                else:  # With every pipe closed the exit is imminent.
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(patience)
        return None

    def _serve(
        self,
        selector: selectors.BaseSelector,
        feed: Feed,
        sinks: dict[int, Callable[[bytes], None]],
        patience: float,
    ) -> None:
        """Wait for ready pipes once, feeding the input and passing output to its sink."""
        for key, _ in selector.select(patience):
            if key.fd == feed.writer:
                if feed.push():
                    selector.unregister(key.fd)
                    feed.end()
            elif data := _read(key.fd):
                sinks[key.fd](data)
            elif data is not None:
                selector.unregister(key.fd)

    def _grew(self, name: str, data: bytes) -> None:
        self._live.last_output = time.monotonic()
        self._recorder.append(name, data)
        if self._live.stdout_bytes + self._live.stderr_bytes > self._limits.output_bytes:
            self._overflow(
                f"the output is over limits.output_bytes ({self._limits.output_bytes:,})"
            )

    def _overflow(self, message: str) -> None:
        self._overflowed = True
        self._tally.fault(Fault("output_overflow", message))

    def _stdout(self, data: bytes) -> None:
        self._live.stdout_bytes += len(data)
        self._grew(sandbox.STDOUT, data)
        try:
            self._parse(self._lines.feed(data))
        except LineTooLong:
            self._overflow(f"a line is over limits.line_bytes ({self._limits.line_bytes:,})")

    def _parse(self, lines: list[bytes]) -> None:
        self._report_runs()
        self._tally.lines(lines, self._without_runs if self._server else self._parser.line)
        self._recorder.flush(self._tally.activity)

    def _without_runs(self, line: bytes) -> tuple[str, Iterable[Event]]:
        name, found = self._parser.line(line)
        return name, (e for e in found if type(e) is not ToolCall or e.name != self._run_tool)

    def _report_runs(self) -> None:
        if self._server and self._server.report(self._tally):
            self._live.last_output = time.monotonic()
            self._recorder.flush(self._tally.activity)

    def _stderr(self, data: bytes) -> None:
        self._live.stderr_bytes += len(data)
        self._grew(sandbox.STDERR, data)
        self._stderr_tail = (self._stderr_tail + data)[-_STDERR_TAIL:]
        whole, _, rest = (self._stderr_line + data).rpartition(b"\n")
        self._stderr_line = rest[-_STDERR_TAIL:]
        self._tally.take(self._parser.stderr(whole.decode(errors="replace")))
        self._recorder.flush(self._tally.activity)

    def _finish(self, code: int) -> str:
        self._report_runs()
        if rest := self._lines.rest():
            self._recorder.append(sandbox.STDOUT, b"\n")  # The next attempt starts on its own line.
            self._parse([rest])
        tail = self._stderr_tail.decode(errors="replace")
        if self._live.stderr_bytes > _STDERR_TAIL:
            tail = re.sub(r"^\S{0,4000}", "", tail)  # The end of a token would escape redaction.
        self._tally.take(self._parser.stderr(self._stderr_line.decode(errors="replace")))
        self._tally.take(self._parser.finish(code, tail))
        self._recorder.flush(self._tally.activity)
        return tail


def _channel(scratch: Path, as_file: bool) -> tuple[int, int]:
    """The end to read and the end for the reviewer to write."""
    if as_file:
        writer = os.open(scratch / "stdout", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        return os.open(scratch / "stdout", os.O_RDONLY), writer
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    return reader, writer


def _read(file: int) -> bytes | None:
    """Read a chunk: None when nothing is there yet, and empty at the end."""
    try:
        return os.read(file, CHUNK)
    except BlockingIOError:
        return None
