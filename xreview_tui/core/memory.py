"""Recognising a finding that was raised before, and when it inherits that one's disposition.

An inherited mark hides a finding, so it takes the same defect, on the same unchanged lines, at no
higher severity. In any doubt the finding is new, and only linked.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from heapq import merge
from itertools import chain, takewhile
from math import ceil

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.core import marks
from xreview_tui.core.answers import ReportedFinding
from xreview_tui.core.findings import Citation, Finding, worst
from xreview_tui.core.grounding import CONTEXT_LINES
from xreview_tui.core.grouping import Vocabulary, likeness

_SAME_DEFECT = 0.45  # Stricter than a panel's grouping, whose mistakes stay visible.
_LASTING = ("refuted", *marks.TRANSFERS)

Texts = Callable[[Citation], str | None]  # the file's text when it was cited, if that is kept


class Repeat(Struct, frozen=True):
    """The earlier finding that a report repeats, and whether the report inherits its mark."""

    of: Finding
    inherits: bool


def is_settled_for_good(finding: Finding) -> bool:
    """Whether it was settled with its code left as it is.

    What was resolved is new if it returns.
    """
    return not marks.is_open(finding) and finding.mark != "resolved"


def is_persons_decision(finding: Finding) -> bool:
    """Whether a person settled it, other than as resolved."""
    return is_settled_for_good(finding) and finding.marks[-1].by.kind == "person"


def _shift(old: Citation, new: Citation, texts: Texts) -> int | None:
    """Return how far the cited lines have moved. None if they or their neighbours have changed."""
    if old.file != new.file or old.line is None or (now := texts(new)) is None:
        return None
    if old.source_sha256 == new.source_sha256:
        return 0
    start, lines = old.excerpt_start, old.excerpt.split("\n")
    if (then := texts(old)) is not None:
        lines = then.removesuffix("\n").split("\n")
        lines = lines[start - 1 : (old.end_line or old.line) + CONTEXT_LINES]
    whole, passage = f"\n{now}\n", "\n{}\n".format("\n".join(lines))
    if not passage.strip() or whole.count(passage) != 1 or old.deleted != new.deleted:
        return None
    return whole[: whole.index(passage)].count("\n") + 1 - start


def _is_on_same_lines(old: Finding, new: Citation, digest: str, texts: Texts) -> bool:
    """Whether a new citation overlaps an earlier finding's lines, and those are unchanged."""
    cited = old.citation
    if not ((cited.line and new.line and cited.source_sha256) or (cited.excerpt and new.line)):
        return new.file in (None, cited.file) and old.content_digest == digest
    if (shift := _shift(cited, new, texts)) is None or not (cited.line and new.line):
        return False
    first, last = cited.line + shift, (cited.end_line or cited.line) + shift
    return first <= (new.end_line or new.line) and new.line <= last


def _last_word_at(finding: Finding) -> str:
    return finding.history[-1].at if finding.history else finding.raised_at


class Earlier:
    """The findings that a report may repeat, indexed by their words once for a whole turn."""

    def __init__(self, by_key: Mapping[str, Finding]) -> None:
        self.by_key = by_key
        self._vocabulary = Vocabulary()
        self._wordings: dict[str | None, list[tuple[Finding, int]]] = defaultdict(list)
        for old in sorted(by_key.values(), key=_last_word_at, reverse=True):
            for one in () if _is_copy(old) else old.sources or [old]:
                words = self._vocabulary.bits(one.title, one.explanation)
                self._wordings[old.citation.file].append((old, words))

    def alike(self, reported: ReportedFinding, file: str | None) -> Iterator[Finding]:
        """Yield those about this file that are worded alike, the one with the latest word first."""
        words = self._vocabulary.bits(reported.title, reported.explanation)
        count = words.bit_count()
        least = ceil(_SAME_DEFECT**2 * count)  # With fewer in common, none can be alike.
        for old, its_words in self._wordings[file]:
            shared = (words & its_words).bit_count()
            if shared >= least and likeness(shared, count, its_words.bit_count()) >= _SAME_DEFECT:
                yield old


def recall(
    reported: ReportedFinding,
    citation: Citation,
    named: str | None,
    earlier: Earlier,
    in_task: Collection[str],
    digest: str,
    texts: Texts,
) -> Repeat | None:
    """Return the earlier finding that a reported one repeats, if any.

    `named` is the key that the reviewer gave for it, and `digest` is of the present content.
    """
    if reported.status not in ("new", "stands"):
        return None

    def is_in_place(old: Finding) -> bool:
        is_quoted_alike = citation.quote is not None and old.citation.quote == citation.quote
        return is_quoted_alike or _is_on_same_lines(old, citation, digest, texts)

    same: Iterable[Finding] = filter(is_in_place, earlier.alike(reported, citation.file))
    if old := earlier.by_key.get(named or ""):
        if not is_settled_for_good(old):
            return None  # It is still under way, and this is its next round.
        original = earlier.by_key.get(old.marks[-1].carried_from or "", old)
        same = merge(same, [original], key=_last_word_at, reverse=True)
    if (latest := next(same := iter(same), None)) is None:
        return None
    # The latest word counts, so a repeat that somebody has reopened ends the inheriting.
    before = takewhile(is_persons_decision, same) if is_persons_decision(latest) else ()
    for old in chain([latest], before):
        is_there = _is_on_same_lines(old, citation, digest, texts)
        if is_there and _inherits(old, reported, old.key in in_task):
            return Repeat(old, inherits=True)
    return Repeat(latest, inherits=False)


def _is_copy(finding: Finding) -> bool:
    """Whether its mark is inherited, so that the original speaks for it."""
    return bool(finding.marks and finding.marks[-1].carried_from) and not finding.test_fails


def _inherits(old: Finding, reported: ReportedFinding, is_same_task: bool) -> bool:
    """Whether a repeat of the old finding, on the same lines, inherits its mark."""
    if not is_settled_for_good(old) or worst(old.severity, reported.severity) != old.severity:
        return False
    if old.test_fails and old.mark not in marks.TRANSFERS:
        return False
    by = old.marks[-1].by.kind
    # What is out of one task's scope may be within the next one's.
    lasts = old.mark in _LASTING or is_same_task
    return lasts and (by == "person" or (by == "agent" and reported.severity != "BLOCK"))


def linked(finding: Finding, repeats: list[Repeat | None]) -> Finding:
    """Link a new finding to the one that it repeats.

    It inherits the mark only if all accounts do.
    """
    if (first := next(filter(None, repeats), None)) is None:
        return finding
    finding = replace(finding, repeats=first.of.key)
    if not all(repeat and repeat.inherits for repeat in repeats):
        return finding
    # Only a person's mark can settle a repeated BLOCK, so it is the one to keep.
    old = max((r.of for r in repeats if r), key=is_persons_decision)
    entry = replace(old.marks[-1], at=finding.raised_at, carried_from=old.key)
    return replace(finding, repeats=old.key, history=(entry,), seen=old.seen)
