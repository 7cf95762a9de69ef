"""Recognising a piece of work by the lines that it adds and removes.

A commit's id changes with every rebase, amend, squash or cherry-pick, and uncommitted work has
none. The lines stay, so a hash of each is what a task remembers.
"""

from collections import Counter
from collections.abc import Iterable
from zlib import crc32

Edits = dict[str, frozenset[int]]  # by path


def _hashes(sign: bytes, lines: Iterable[bytes]) -> frozenset[int]:
    return frozenset(crc32(sign + line) for line in lines if line)


def line_edits(old: bytes, new: bytes) -> frozenset[int]:
    before, after = (Counter(map(bytes.strip, side.split(b"\n"))) for side in (old, new))
    return _hashes(b"+", after - before) | _hashes(b"-", before - after)


def whole_file_edit(version: object) -> frozenset[int]:
    """For a change that has no lines to show, or must not."""
    return _hashes(b"=", [str(version).encode()])


def signed_lines(diff: str) -> list[str]:
    """The lines that one file's unified diff adds or removes, each with its + or -."""
    hunks = diff.partition("\n@@")[2]
    return [line for line in hunks.split("\n")[1:] if line[:1] in ("+", "-")]


def edits_in_diff(diff: dict[str, str]) -> Edits:
    return {
        path: frozenset().union(
            *(
                _hashes(line[:1].encode(), [line[1:].encode().strip()])
                for line in signed_lines(text)
            )
        )
        for path, text in diff.items()
    }


def union(several: Iterable[Edits]) -> Edits:
    total: Edits = {}
    for edits in several:
        for path, hashes in edits.items():
            total[path] = total.get(path, frozenset()) | hashes
    return total


def without(edits: Edits, others: Edits) -> Edits:
    left = {path: hashes - others.get(path, frozenset()) for path, hashes in edits.items()}
    return {path: hashes for path, hashes in left.items() if hashes}


def shared(one: Edits, other: Edits) -> Edits:
    return {path: both for path in one.keys() & other.keys() if (both := one[path] & other[path])}


def _size(edits: Edits) -> int:
    return sum(map(len, edits.values()))


def is_same_work(known: Edits, found: Edits, by_file: bool = False) -> bool:
    """Half of the smaller is in the larger, so that a stray `import os` joins no two tasks.

    With `by_file`, half of one known file is enough: a part cannot leave its BLOCK behind.
    """
    both = shared(known, found)
    if by_file and any(2 * len(hashes) >= len(known[path]) for path, hashes in both.items()):
        return True
    return bool(both) and 2 * _size(both) >= min(_size(known), _size(found))
