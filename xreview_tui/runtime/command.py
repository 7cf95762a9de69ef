"""Running a command to its end or its deadline, with its output kept and no process left."""

import os
import subprocess
import tempfile
from pathlib import Path

from msgspec import Struct

from xreview_tui.core.redaction import redact_with
from xreview_tui.diagnostics import log_command
from xreview_tui.runtime.processes import ATTEMPT_MARKER, ProcessTree

_KEPT_HEAD, _KEPT_TAIL = 10_000, 30_000


class CommandResult(Struct, frozen=True):
    exit_code: int | None  # None if it did not start or did not finish, and `problem` says which
    output: str  # stdout and stderr together, bounded and redacted
    problem: str


def run_command(
    argv: list[str], cwd: Path, environment: dict[str, str], timeout_sec: float
) -> CommandResult:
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
            code, problem = process.wait(timeout_sec), ""
        except subprocess.TimeoutExpired:
            code, problem = None, f"it did not finish within {timeout_sec:g} s"
        except (OSError, ValueError) as error:
            code, problem = None, str(error)
        finally:
            tree.end(1)
            if process:
                process.wait()
        return CommandResult(code, _excerpt(log.fileno()), problem)


def _excerpt(file: int) -> str:
    """Both ends of a long output, cut at line breaks so that no secret is split past knowing."""
    size = os.fstat(file).st_size
    if size <= _KEPT_HEAD + _KEPT_TAIL:
        data = os.pread(file, size, 0)
    else:
        head = os.pread(file, _KEPT_HEAD, 0).rpartition(b"\n")[0]
        tail = os.pread(file, _KEPT_TAIL, size - _KEPT_TAIL).partition(b"\n")[2]
        data = b"%b\n[%d bytes left out]\n%b" % (head, size - len(head) - len(tail), tail)
    return redact_with(data.decode(errors="replace"), os.environ)
