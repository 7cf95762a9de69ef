"""The edits that a model returns instead of writing files, and which of them are allowed.

A test may touch only tests, or it could plant the failure that it then shows. A fix may not touch
the test that judges it, nor what decides how that test runs.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress

from xreview_tui.core.answers import Edit
from xreview_tui.core.file_kinds import is_runner_config, is_test
from xreview_tui.core.secrets import MARKER

_PROGRAM = re.compile(r"\s*(?:\w+=\S*\s+)*(?:(?:ba)?sh\s+(?:-\w+\s+)*)?(\S+)")


class RefusedEdit(ValueError):
    """An edit that is not allowed. Its text goes back to the model, and says what to do instead."""


def checked_path(path: str) -> str:
    """Return the path normalised. Refuses one that leaves the project, or names no file."""
    if path.startswith(("/", "~")) or ".." in path.split("/"):
        raise RefusedEdit(f"{path!r} leaves the project; give a path from its root")
    normal = posixpath.normpath(path)
    if normal == "." or not path.isprintable() or len(path) > 1000:
        raise RefusedEdit(f"{path[:200]!r} is not the name of a file")
    return normal


def named_files(command: str) -> list[str]:
    """Return each word of a command that could be a file of the project."""
    names = []
    for word in re.findall(r"[^\s;&|<>()'\"=:]+", command):
        with suppress(RefusedEdit):
            names.append(checked_path(word))
    return list(dict.fromkeys(names))


def scripts_of(command: str) -> set[str]:
    """Return the files that a command runs as programs, or hands to a shell."""
    programs = filter(None, map(_PROGRAM.match, re.split(r"[;&|(\n]", command)))
    return {name for program in programs for name in named_files(program[1])[:1]}


def is_plain_test(path: str) -> bool:
    """Whether the file is a test, and does not configure the test runner."""
    return is_test(path) and not is_runner_config(path)


def require_tests(paths: Iterable[str]) -> None:
    for path in paths:
        if not is_plain_test(path):
            raise RefusedEdit(
                f"the test edits {path}, which is not a test; put it in a file of its own, "
                "named as tests are or under tests/"
            )


def fix_flags(paths: Iterable[str], test_paths: Collection[str], command: str) -> tuple[str, ...]:
    """Return warnings about the other tests that a fix changes. Refuses a fix of its own test."""
    own = {path.lower() for path in test_paths}
    flags = []
    for path in paths:
        if path.lower() in own or (is_plain_test(path) and path in command):
            raise RefusedEdit(f"the fix edits {path}, the proof's own test")
        if is_runner_config(path):
            raise RefusedEdit(f"the fix edits {path}, which configures the test runner")
        if is_test(path):
            flags.append(f"It changes another test: {path}.")
    return tuple(flags)


def adds_a_mask(before: bytes | None, after: bytes | None) -> bool:
    """Whether an edit adds or changes a line with a masked secret, and so would write the mask."""

    def masked(data: bytes | None) -> Counter[bytes]:
        return Counter(line for line in (data or b"").splitlines() if MARKER.encode() in line)

    return bool(masked(after) - masked(before))


def is_crlf(data: bytes | None) -> bool:
    """Whether the text has line endings, and all are CRLF."""
    return data is not None and 0 < data.count(b"\r\n") == data.count(b"\n")


def edited(data: bytes | None, edit: Edit) -> bytes:
    """Return a file's bytes after an edit, with its line endings kept. None is a missing file."""

    def as_saved(text: str) -> bytes:
        return (re.sub(r"\r?\n", "\r\n", text) if is_crlf(data) else text).encode()

    if edit.old is None:
        return as_saved(edit.new)
    if data is None:
        raise RefusedEdit(f"{edit.path} does not exist; a new file has a null `old`")
    old = as_saved(edit.old)
    start = data.find(old)
    if start < 0:
        raise RefusedEdit(f"`old` does not occur in {edit.path}; copy it exactly")
    if data.find(old, start + 1) >= 0:
        raise RefusedEdit(f"`old` occurs more than once in {edit.path}; give more of it")
    return data.replace(old, as_saved(edit.new))
