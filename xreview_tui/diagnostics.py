"""Saying where things broke: the commands that xreview runs, and the log of a crash."""

import logging
import os
import shlex
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from xreview_tui import __version__
from xreview_tui.config.files import write_atomically
from xreview_tui.config.home import make_private_folder, state_dir
from xreview_tui.core.redaction import redact_with
from xreview_tui.core.text import one_line, printable

logger = logging.getLogger("xreview")


def is_verbose() -> bool:
    return logger.isEnabledFor(logging.DEBUG)


@contextmanager
def verbose(file: Path | None = None) -> Iterator[None]:
    """Logs each command to the file, or else to stderr."""
    if file:
        make_private_folder(file.parent)
        file.touch(0o600)
    handler = logging.FileHandler(file, "w", "utf-8") if file else logging.StreamHandler()
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        logger.setLevel(logging.NOTSET)
        logger.removeHandler(handler)
        handler.close()


def log_command(
    argv: Sequence[str], cwd: str | Path, environment: dict[str, str] | None = None
) -> None:
    """Logs a command under `--verbose`. Words are cut short, since a prompt may be one."""
    if is_verbose():
        words = [one_line(redact_with(word, os.environ | (environment or {}))) for word in argv]
        logger.debug("$ %s  # in %s", shlex.join(words), one_line(str(cwd)))


def report_crash(error: BaseException) -> str:
    """Writes a redacted traceback, and returns the one line that the user sees."""
    cause = one_line(redact_with(f"{type(error).__name__}: {error}", os.environ))
    trace = printable(redact_with("".join(traceback.format_exception(error)), os.environ))
    log = f"xreview {__version__}, Python {sys.version.split()[0]}, {sys.platform}\n\n{trace}"
    # Named for its content, so that an error that repeats every second leaves one file.
    path = state_dir() / "crashes" / f"{sha256(log.encode()).hexdigest()[:12]}.log"
    try:
        for folder in (path.parent.parent, path.parent):
            make_private_folder(folder)
        write_atomically(path, log.encode())
    except OSError as problem:
        return f"Internal error: {cause}. Its log could not be written: {problem.strerror}."
    return f"Internal error: {cause}. Crash log: {path} (redacted)."
