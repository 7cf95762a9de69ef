"""Finding where a CLI is installed, also behind a wrapper, since its sandbox must read that."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from string import Template

from msgspec import Struct

from xreview_tui.diagnostics import log_command
from xreview_tui.reviewers.environment import Environment

_MAX_WRAPPER_BYTES = 65_536
_WORD = re.compile(r"""[^\s"'`;|&<>()=!]+""")
_QUOTED = re.compile(r""""([^"\n]+)"|'([^'\n]+)'""")
_JAVASCRIPT = (".js", ".mjs", ".cjs")
_WATCH_SEC = 60


class Watched(Struct, frozen=True):
    processes: set[tuple[str, ...]]  # each one's executable, then its arguments
    output: str


def node_modules_of(program: Path) -> Path | None:
    """The outermost node_modules around it, which also contains what it depends on."""
    return next((p for p in reversed(program.parents) if p.name == "node_modules"), None)


def programs_named(words: Sequence[str], environment: Environment) -> list[Path]:
    """The programs that these words name, and in turn those that each script among them names."""
    found: list[Path] = []
    pending = list(words)
    while pending:
        program = _program(pending.pop(0), environment)
        if program and program not in found:
            found.append(program)
            pending += _script_words(program.resolve())
    return found


def _program(word: str, environment: Environment) -> Path | None:
    word = Template(re.sub(r"^~/", "$HOME/", word)).safe_substitute(environment)
    if os.path.isabs(word) and word.endswith(_JAVASCRIPT) and os.path.isfile(word):
        return Path(os.path.normpath(word))
    found = shutil.which(word, path=environment.get("PATH"))
    if found and os.path.isabs(found):
        return Path(os.path.normpath(found))
    return None


def _script_words(program: Path) -> list[str]:
    """Return a wrapper's words, or of any other script those that name its interpreter."""
    if not os.access(program, os.R_OK):
        return []
    with program.open("rb") as file:
        head = file.read(_MAX_WRAPPER_BYTES)
    if not head.startswith(b"#!"):
        return []
    text = os.fsdecode(head.partition(b"\0")[0])
    if len(head) == _MAX_WRAPPER_BYTES or program.suffix in _JAVASCRIPT:
        text = text.partition("\n")[0]
    return [*_WORD.findall(text), *map("".join, _QUOTED.findall(text))]


def watch(argv: list[str], environment: Environment, until: str | None = None) -> Watched:
    """Run a quick local command, and return its output and the processes that it starts.

    Its stdin stays open until it has printed `until`, so it can wait there to be seen.
    """
    import psutil

    log_command(argv, "/", environment)
    seen: set[tuple[str, ...]] = set()
    output, deadline = "", time.monotonic() + _WATCH_SEC
    with tempfile.TemporaryFile() as log:
        try:
            top = subprocess.Popen(
                argv, env=environment, cwd="/", stdin=subprocess.PIPE, stdout=log, stderr=log
            )
        except OSError as error:
            return Watched(seen, str(error))
        is_over = False
        while not is_over:
            time.sleep(0.005)
            has_exited = top.poll() is not None
            output = os.pread(log.fileno(), _MAX_WRAPPER_BYTES, 0).decode(errors="replace")
            family = []
            with suppress(psutil.NoSuchProcess):
                root = psutil.Process(top.pid)  # Anew, since psutil remembers the executable.
                family = [root, *root.children(recursive=True)]
            for process in family:
                with suppress(psutil.Error):  # It has ended, or is not ours to look at.
                    seen.add((process.exe(), *process.cmdline()[1:]))
            is_over = has_exited or bool(until and until in output) or time.monotonic() > deadline
        try:
            top.communicate(timeout=5)
        except subprocess.TimeoutExpired:
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            top.wait()
    return Watched(seen, output)
