"""Matching findings to a known defect, and the self-test that must pass first.

The oracle judges by place, never by wording. A defect's place is where the two variants differ.

A finding hits it if it is a BLOCK or WARN, its quote is really in the snapshot, and it lies within
two lines of that place, or of a line that the case names under `also`. Quoting a removed line
counts. A review that flags more than six places is `scattered`, and earns nothing. On a control
even an invented quote is an alarm.

The self-test scores four made-up reviewers on every case, or nothing is spent: a perfect one, a
silent one, one that flags every line, and one that cites the wrong place.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal

from msgspec import Struct

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import GROUNDED, Citation, Severity
from xreview_tui.core.grounding import cite
from xreview_tui.core.wording import short_list
from xreview_tui.insights.calibration.corpus import VARIANTS, Case, Variant

VERSION = 1  # Raise it with any change to how a review is labelled.
NEAR_LINES = 2
MOST_PLACES = 6
_MOST_QUOTED_LINES = 5

Label = Literal["detected", "missed", "scattered", "quiet", "false_alarm", "false_alarm_at_site"]


class Flag(Struct, frozen=True):
    """What the oracle reads of a finding."""

    severity: Severity
    citation: Citation


class Site(Struct, frozen=True):
    """Where in one file a variant differs from its twin."""

    lines: frozenset[int]
    lacking: str  # the twin's text that this variant does not have, without spacing


def sites(case: Case, variant: Variant) -> dict[str, Site]:
    """Return where this variant differs from its twin, by file."""
    other: Variant = "control" if variant == "defect" else "defect"
    found = {}
    for path, text in case.twins[variant].after.items():
        own, theirs = text.split("\n"), case.twins[other].after[path].split("\n")
        lines = {n for n, line in enumerate(own, 1) if any(part in line for part in case.also)}
        lacking = []
        for change, start, end, first, last in SequenceMatcher(None, own, theirs).get_opcodes():
            if change != "equal":
                # Something that is missing has no line, so it takes the two around the gap.
                lines |= set(range(start + 1, end + 1)) or {max(start, 1), start + 1}
                lacking += theirs[first:last]
        if lines:
            found[path] = Site(frozenset(lines), "".join("".join(lacking).split()))
    return found


def _points_at(citation: Citation, site: Site | None) -> bool:
    if site is None:
        return False
    quote = citation.quote or ""
    if citation.anchor == "removed" and "".join(quote.split()) in site.lacking:
        return True
    if citation.line is None:
        return False
    last = citation.line + min(quote.strip().count("\n"), _MOST_QUOTED_LINES - 1)
    return any(citation.line - NEAR_LINES <= line <= last + NEAR_LINES for line in site.lines)


def _label(where: dict[str, Site], variant: Variant, flags: Sequence[Flag]) -> Label:
    raised = [flag.citation for flag in flags if flag.severity != "INFO"]
    at_site = [c for c in raised if _points_at(c, where.get(c.file or ""))]
    if variant == "control":
        return "false_alarm_at_site" if at_site else "false_alarm" if raised else "quiet"
    if len({(citation.file, citation.line) for citation in raised}) > MOST_PLACES:
        return "scattered"
    # An invented quote earns no credit, though on a control it is an alarm all the same.
    return "detected" if any(GROUNDED[c.anchor] is not False for c in at_site) else "missed"


class _Sheet(Struct, frozen=True):
    """A variant as the self-test's reviewers see it, answers included."""

    variant: Variant
    lines: dict[str, list[str]]
    where: dict[str, Site]

    def flag(self, path: str, number: int) -> Flag:
        lines = self.lines[path]
        return Flag("BLOCK", cite(path, number, lines[number - 1] or None, "\n".join(lines)))

    def places(self) -> Iterator[tuple[str, int, int | None]]:
        """Yield each line that is not blank, with its distance from the file's site, if any."""
        for path, lines in self.lines.items():
            site = self.where[path].lines if path in self.where else ()
            for number, line in enumerate(lines, 1):
                if line.strip():
                    yield path, number, min((abs(number - at) for at in site), default=None)


def _perfect(sheet: _Sheet) -> list[Flag]:
    on_site = [(path, number) for path, number, distance in sheet.places() if distance == 0]
    return [sheet.flag(*place) for place in on_site[:1] if sheet.variant == "defect"]


def _every_line(sheet: _Sheet) -> list[Flag]:
    return [Flag("BLOCK", Citation(path, number)) for path, number, _ in sheet.places()]


def _wrong_place(sheet: _Sheet) -> list[Flag]:
    """Flag the nearest line that is too far, and the right line of the wrong file."""
    too_far = sorted((d, path, n) for path, n, d in sheet.places() if d and d > NEAR_LINES)
    elsewhere = [
        Flag("BLOCK", Citation(f"{path}.orig", min(site.lines)))
        for path, site in sheet.where.items()
    ]
    return [*(sheet.flag(path, number) for _, path, number in too_far[:1]), *elsewhere]


# Each made-up reviewer, with the labels that it must get on a defect and on a control.
_TRIALS: dict[str, tuple[Callable[[_Sheet], list[Flag]], tuple[Label, Label]]] = {
    "perfect": (_perfect, ("detected", "quiet")),
    "silent": (lambda sheet: [], ("missed", "quiet")),
    "flags every line": (_every_line, ("scattered", "false_alarm_at_site")),
    "cites the wrong place": (_wrong_place, ("missed", "false_alarm")),
}


class SelfTest(Struct, frozen=True):
    reviewer: str
    expected: tuple[Label, Label]
    cases: int
    failed: list[str]


def _sheet(case: Case, variant: Variant) -> _Sheet:
    lines = {path: text.split("\n") for path, text in case.twins[variant].after.items()}
    return _Sheet(variant, lines, sites(case, variant))


def self_test(cases: Iterable[Case]) -> list[SelfTest]:
    """Check the labels that four made-up reviewers get on each case."""
    sheets = {case.name: [_sheet(case, variant) for variant in VARIANTS] for case in cases}
    checks = []
    for reviewer, (review, expected) in _TRIALS.items():
        failed = [
            name
            for name, pair in sheets.items()
            if tuple(_label(s.where, s.variant, review(s)) for s in pair) != expected
        ]
        checks.append(SelfTest(reviewer, expected, len(sheets), failed))
    return checks


class Oracle:
    """Labels the reviews of some cases. It cannot be made unless the self-test passes on them."""

    def __init__(self, cases: Sequence[Case]) -> None:
        for check in self_test(cases):
            if check.failed:
                raise XreviewError(
                    "oracle_failed",
                    f"The oracle failed its self-test ({check.reviewer}) "
                    f"on {short_list(check.failed)}, "
                    "so it may not label anything.",
                    "Reinstall xreview, and report it if that does not help.",
                )
        self._sites = {(c.name, variant): sites(c, variant) for c in cases for variant in VARIANTS}

    def label(self, case: str, variant: Variant, flags: Sequence[Flag]) -> Label:
        return _label(self._sites[case, variant], variant, flags)
