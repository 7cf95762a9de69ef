"""Whether two findings describe one defect, by their words and their place.

benchmarks/README.md has the measurements, and `python -m benchmarks.grouping` repeats them.
"""

import re
from collections.abc import Sequence
from functools import cache, reduce
from itertools import combinations
from math import fsum, sqrt
from operator import or_
from typing import NamedTuple

_ALIKE = 0.28
_NEAR_LINES = 30
_ALIKE_IF_FAR = 0.35
_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\x00-\x7f]+")
_FILLER = re.compile(
    "the|and|for|not|with|that|this|are|can|when|but|from|its|has|have|was|were|will|would|should"
    "|could|may|might|which|while|than|then|there|their|they|been|being|into|also|does|any|all"
    "|only|because|instead|such|use|used|using"
)


class Claim(NamedTuple):
    """What grouping compares of a finding: who raised it, its words and its place."""

    by: str
    words: frozenset[str]
    file: str | None = None
    line: int | None = None
    end_line: int | None = None


def words_of(*texts: str) -> frozenset[str]:
    """Return the rough stems of the texts' words. An identifier counts whole, and by its parts."""
    return frozenset().union(*map(_stems, _pieces(texts)))


def _pieces(texts: Sequence[str]) -> list[str]:
    return " ".join(texts)[:4000].split()


class Vocabulary:
    """Gives each word a bit, since thousands of numbers are quicker to compare than sets."""

    def __init__(self) -> None:
        self._bits: dict[str, int] = {}
        self._of_piece = cache(self._bits_of)

    def _bits_of(self, piece: str) -> int:
        bits = self._bits
        return sum(1 << bits.setdefault(word, len(bits)) for word in set(_stems(piece)))

    def bits(self, *texts: str) -> int:
        """Return what `words_of` does, as one number."""
        return reduce(or_, map(self._of_piece, _pieces(texts)), 0)


def _stems(text: str) -> tuple[str, ...]:
    parts = (part.lower() for part in _PARTS.findall(text) if len(part) > 2)
    stems = (re.sub(r"(ing|ed|es|s|e)$", "", p)[:6] for p in parts if not _FILLER.fullmatch(p))
    names = (w.lower() for w in re.findall(r"\w+", text) if re.search(r"[a-z][A-Z]|\w_\w", w))
    return (*stems, *names)


def likeness(shared: int, one: int, other: int) -> float:
    """Return the cosine similarity of two sets of words, from 0 to 1, given their sizes."""
    return shared / sqrt(max(1, one * other))


def _margin(one: Claim, other: Claim) -> float | None:
    """Return how far two claims are above the threshold of likeness. None if they cannot be one."""
    if one.by == other.by or one.file != other.file:
        return None
    gap = 0
    if one.line and other.line:
        gap = max(one.line, other.line) - min(
            one.end_line or one.line, other.end_line or other.line
        )
    alike = likeness(len(one.words & other.words), len(one.words), len(other.words))
    return alike - (_ALIKE if gap <= _NEAR_LINES else _ALIKE_IF_FAR)


def group(claims: Sequence[Claim]) -> list[list[int]]:
    """Group the claims that describe one defect, and return each group's indexes.

    The best matches go first, and no member is twice in a group.
    """
    margins = {
        (a, b): margin
        for a, b in combinations(range(len(claims)), 2)
        if (margin := _margin(claims[a], claims[b])) is not None
    }
    groups = {index: [index] for index in range(len(claims))}
    for a, b in sorted(
        (p for p in margins if margins[p] >= 0), key=margins.__getitem__, reverse=True
    ):
        across = [(min(x, y), max(x, y)) for x in groups[a] for y in groups[b]]
        # On average, so that a chain of near misses joins nothing.
        if all(pair in margins for pair in across) and fsum(margins[p] for p in across) >= 0:
            joined = sorted(groups[a] + groups[b])
            groups |= dict.fromkeys(joined, joined)
    return [members for index, members in groups.items() if members[0] == index]
