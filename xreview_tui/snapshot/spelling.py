"""Names for a copy on a disk that ignores letter case, where git has two that would clash."""

import os
import unicodedata
from collections.abc import Iterable


def _folded(path: bytes) -> str:
    return unicodedata.normalize("NFD", os.fsdecode(path)).casefold()


def respelled(names: Iterable[bytes]) -> dict[bytes, bytes]:
    """Returns a path for each name such that none clash when letter case is ignored.

    A folder keeps its first spelling, and a second file gets a number.
    """
    places: dict[bytes, bytes] = {}
    folders = {b"": b""}
    taken: dict[str, bytes | None] = {}  # a folder's spelling, or None for a file

    def place(name: bytes, is_folder: bool) -> bytes:
        above, _, last = name.rpartition(b"/")
        if above not in folders:
            folders[above] = place(above, is_folder=True) + b"/"
        spelled = wanted = folders[above] + last
        number = 1
        while (key := _folded(spelled)) in taken:
            if is_folder and (earlier := taken[key]):
                return earlier
            spelled = b"%b.case-%d" % (wanted, number := number + 1)
        taken[key] = spelled if is_folder else None
        return spelled

    for name in sorted(names):
        places[name] = place(name, is_folder=False)
    return places
