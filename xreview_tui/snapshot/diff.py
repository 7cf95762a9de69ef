"""A unified diff of given contents.

It is made in a scratch repository, where no setting, attribute or diff driver of the user's or
the project's can recolour, rewrite or hide a change.
"""

import os
import re
import tempfile
from codecs import BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_BE
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from xreview_tui.core.languages import is_program
from xreview_tui.core.text import decode, path_text
from xreview_tui.snapshot import fast_import
from xreview_tui.snapshot.git import FILE, SUBMODULE, Git
from xreview_tui.snapshot.repository import write_empty_repository

# A path, its mode and its bytes.
Version = tuple[bytes, int, bytes]

ISOLATED = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    # The repository is thrown away, so nothing in it need reach the disk.
    "GIT_CONFIG_PARAMETERS": (
        "'core.attributesFile=/dev/null' 'core.fsync=none' 'fastimport.unpackLimit=0'"
    ),
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_DIFF_OPTS": "",
    "GIT_DIR": ".",
}


def _is_text(path: bytes, data: bytes) -> bool:
    """Whether a file with NULs is text. To git one NUL makes it binary, which would hide code."""
    if is_program(path, data):
        return data[: 188 * 50 : 188] != b"G" * 50  # A video is a .ts file too.
    head = data[:8000]
    controls = len(head) - len(head.translate(None, bytes([*range(9), *range(14, 27)])))
    return controls <= max(1, len(head) // 20)


def _commit(name: bytes, versions: Iterable[Version]) -> Iterable[bytes]:
    """Yield a fast-import commit of these files, recoded so git diffs them as text."""
    yield fast_import.commit(name)
    for path, mode, data in versions:
        if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE, BOM_UTF32_BE)):  # Binary, to git.
            data = decode(data).encode()
        if b"\0" in data[:8000] and _is_text(path, data):
            data = data.replace(b"\0", "\u2400".encode())
        if b"\n" not in data and b"\0" not in data[:8000] and b"\r" in data:
            data = data.replace(b"\r", b"\r\n")  # Else one line, to git.
        yield fast_import.file(path, FILE if mode == SUBMODULE else mode, data)


def _as_text(section: bytes) -> str:
    try:
        return section.decode()
    except UnicodeDecodeError:
        # Line by line, since a change may be the very conversion from one encoding to another.
        return "\n".join(decode(line) for line in section.split(b"\n"))


def unified(old: Iterable[Version], new: Iterable[Version]) -> dict[str, str]:
    """Returns the diff of two sets of files, by file. A renamed one is under its new name."""
    with tempfile.TemporaryDirectory(prefix="xreview-") as folder:
        write_empty_repository(Path(folder))
        git = Git(Path(folder), ISOLATED, switched_off=("quotePath", "ignoreCase"))
        fast_import.run(git, chain(_commit(b"old", old), _commit(b"new", new)))
        out = git.run("diff-tree", "-r", "-z", "--raw", "-p", "-M", "-U5", "old", "new")
    paths, position = [], 0
    while found := re.compile(rb":[^\0]* (R?)[^ \0]*\0([^\0]*)\0").match(out, position):
        position = out.index(b"\0", found.end()) + 1 if found[1] else found.end()
        paths.append(out[found.end() : position - 1] if found[1] else found[2])
    # A file that became a link has two sections under one heading.
    sections: dict[bytes, bytes] = {}
    for section in re.split(rb"(?m)^(?=diff --git )", out[position + 1 :])[1:]:
        heading = section.partition(b"\n")[0]
        sections[heading] = sections.get(heading, b"") + section
    pairs = zip(paths, sections.values(), strict=True)
    return {path_text(path): _as_text(section) for path, section in pairs}
