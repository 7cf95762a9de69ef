"""Searching a snapshot for identifiers, the nearest files first, within a fixed amount of work."""

import os
import re
from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import closing, suppress
from itertools import islice

from xreview_tui.snapshot.content import read_stored
from xreview_tui.snapshot.selection import Selection

Match = tuple[bytes, int, bytes]  # a path, a line's number and its text

_MAX_FILE_BYTES = 500_000
_READING = 5  # Reading a byte costs as much as searching it for this many names.
_OPENING = 4000  # And opening a file, as reading this many bytes.


def _texts(selection: Selection, paths: list[bytes]) -> Generator[bytes, None, None]:
    """Yield each file's bytes, masked where needed, and empty if unreadable."""
    content, top = selection.content, os.fsencode(selection.content.root) + b"/"
    entries = [selection.files[path] for path in paths]
    stored = read_stored(content, [e for e in entries if not e.signature], _MAX_FILE_BYTES)
    for path, entry in zip(paths, entries, strict=True):
        data = b"" if entry.signature else next(stored) or b""
        if entry.signature:
            flags = os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW
            # The copy is what notices and reports a file that changes meanwhile.
            with suppress(OSError), open(os.open(top + path, flags), "rb", 0) as file:
                data = file.read(entry.size) or b""
        yield selection.masking.files.get(path, data)


def _lines_with(name: bytes, data: bytes) -> Iterator[tuple[int, bytes]]:
    number, counted = 1, 0
    for found in re.finditer(rb"%b\b(?<!\w%b).*" % (name, name), data):
        start = data.rfind(b"\n", 0, found.start()) + 1
        number, counted = number + data.count(b"\n", counted, start), start
        yield number, data[start : found.end()][:1000]


def search(
    selection: Selection,
    paths: list[bytes],
    names: Collection[str],
    accept: Callable[[str, bytes], bool],
    enough: int,
    work: int,
    at_least: int = 0,
) -> tuple[dict[str, list[list[Match]]], int]:
    """Searches files for names.

    Returns each name's accepted lines, and the number of files that `work` did not reach.

    A name is dropped once `enough` files have it, but not within the first `at_least` paths.
    """
    paths = [path for path in paths if selection.files[path].size <= _MAX_FILE_BYTES]
    found: dict[str, list[list[Match]]] = {name: [] for name in names}
    sought = {name: name.encode() for name in names}
    with closing(_texts(selection, paths)) as texts:
        for index, (path, data) in enumerate(zip(paths, texts, strict=True)):
            if not sought:
                break
            if work < 0:
                return found, len(paths) - index
            work -= _OPENING * _READING + len(data) * (_READING + len(sought))
            for name in [name for name, word in sought.items() if word in data]:
                lines = (row for row in _lines_with(sought[name], data) if accept(name, row[1]))
                if own := [(path, *row) for row in islice(lines, enough)]:
                    found[name].append(own)
                if len(found[name]) >= enough and index >= at_least:
                    del sought[name]
    return found, 0
