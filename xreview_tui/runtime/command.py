"""Running a command to its end or its deadline, with its output kept and no process left."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from xreview_tui.core.redaction import redact_with
from xreview_tui.core.text import without_colours
from xreview_tui.diagnostics import log_command
from xreview_tui.runtime import caps as limits
from xreview_tui.runtime.caps import Caps
from xreview_tui.runtime.processes import ATTEMPT_MARKER, ProcessTree

_TICK_SEC = 0.05


class CommandResult(Struct, frozen=True):
    exit_code: int | None  # None if it did not start or did not finish, and `problem` says which
    output: str  # stdout and stderr together, bounded and redacted
    problem: str


def run_command(
    argv: list[str],
    cwd: Path,
    environment: dict[str, str],
    timeout_sec: float,
    *,
    kept: tuple[int, int] = (10_000, 30_000),
    cancelled: Callable[[], bool] = lambda: False,
    caps: Caps | None = None,
) -> CommandResult:
    """Run a command until it ends or passes a limit, and stop all its processes.

    `kept` is how many bytes stay of the output's beginning, and of its end.
    """

    def reason_to_stop(pid: int) -> str:
        if cancelled():
            return "it was cancelled"
        if time.monotonic() >= deadline:
            return f"it did not finish within {timeout_sec:g} s"
        if caps and os.fstat(log.fileno()).st_size > limits.OUTPUT_BYTES:
            return f"it printed over {limits.OUTPUT_BYTES:,} bytes"
        return caps.exceeded(pid) if caps else ""

    deadline = time.monotonic() + timeout_sec
    log_command(argv, cwd)
    with tempfile.TemporaryFile() as log:
        tree = ProcessTree(os.urandom(12).hex(), lambda process: None, adopting=False, alone=False)
        process = None
        try:
            process = subprocess.Popen(
                argv,
                cwd=cwd,
                env=environment | {ATTEMPT_MARKER: tree.attempt_id},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=tree.group,
            )
            code, problem = None, ""
            while code is None and not (problem := reason_to_stop(process.pid)):
                with suppress(subprocess.TimeoutExpired):
                    code = process.wait(_TICK_SEC)
        except (OSError, ValueError) as error:
            code, problem = None, str(error)
        finally:
            tree.end(1)
            if process:
                process.wait()
        if caps and not problem and (problem := caps.over_disk([])):
            code = None
        return CommandResult(code, _excerpt(log.fileno(), *kept), problem)


def _excerpt(file: int, first: int, last: int) -> str:
    """Both ends of a long output, cut at line breaks so that no secret is split past knowing."""
    size = os.fstat(file).st_size
    if size <= first + last:
        data = os.pread(file, size, 0)
    else:
        head = os.pread(file, first, 0).rpartition(b"\n")[0]
        tail = os.pread(file, last, size - last).partition(b"\n")[2]
        data = b"%b\n[%d bytes left out]\n%b" % (head, size - len(head) - len(tail), tail)
    return redact_with(without_colours(data.decode(errors="replace")), os.environ)
