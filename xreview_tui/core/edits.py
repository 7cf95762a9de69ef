"""The lines that a piece of work adds and removes, as hashes.

A commit's id changes with every rebase, amend, squash or cherry-pick, and uncommitted work has
none. The lines stay, so they tell which of a task's edits have passed, and which are on the trunk.
"""

from collections import Counter
from collections.abc import Iterable
from zlib import crc32

Edits = dict[str, frozenset[int]]  # by path


def _hashes(sign: bytes, lines: Iterable[bytes]) -> frozenset[int]:
    return frozenset(crc32(sign + line) for line in lines if line)


def line_edits(old: bytes, new: bytes) -> frozenset[int]:
    """Return a hash of each line that is added or removed between two versions of a file."""
    before, after = (Counter(map(bytes.strip, side.split(b"\n"))) for side in (old, new))
    return _hashes(b"+", after - before) | _hashes(b"-", before - after)


def whole_file_edit(version: object) -> frozenset[int]:
    """Return one hash for a whole change, where it has no lines or they must stay unknown."""
    return _hashes(b"=", [str(version).encode()])


def signed_lines(diff: str) -> list[str]:
    """Return the lines that one file's unified diff adds or removes, each with its + or -."""
    hunks = diff.partition("\n@@")[2]
    return [line for line in hunks.split("\n")[1:] if line[:1] in ("+", "-")]


def edits_in_diff(diff: dict[str, str]) -> Edits:
    """Return the hashes of the added and removed lines in each file's unified diff."""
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
    """Return the edits that are not among `others`."""
    left = {path: hashes - others.get(path, frozenset()) for path, hashes in edits.items()}
    return {path: hashes for path, hashes in left.items() if hashes}


def shared(one: Edits, other: Edits) -> Edits:
    """Return the edits that both have."""
    return {path: both for path in one.keys() & other.keys() if (both := one[path] & other[path])}
