"""A finding and its history."""

import re
from collections.abc import Callable, Iterable
from typing import Literal, Protocol, TypeVar

from msgspec import Struct

from xreview_tui.core.actors import Actor
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.proofs import Applied, Fix, Proof

Severity = Literal["BLOCK", "WARN", "INFO"]
Status = Literal["new", "stands", "fixed", "withdrawn"]
Anchor = Literal[
    "exact", "moved", "removed", "quote_missing", "file_missing", "file_ambiguous", "unquoted"
]
OpinionOutcome = Literal["confirmed", "refuted", "undecided"]
Confidence = Literal["high", "medium", "low"]
HandleOf = Callable[[str], str]  # from a review's id to its handle

SEVERITIES: tuple[Severity, ...] = ("BLOCK", "WARN", "INFO")
_SEVERITY_WORDS: dict[Severity, tuple[str, ...]] = {
    "BLOCK": ("block", "blocker", "blocking", "critical", "high", "error", "major", "p0", "p1"),
    "WARN": ("warn", "warning", "medium", "moderate", "p2"),
    "INFO": ("info", "low", "minor", "note", "nit", "p3"),
}
GROUNDED: dict[Anchor, bool | None] = {
    "exact": True,
    "moved": True,
    "removed": True,
    "quote_missing": False,
    "file_missing": False,
    "file_ambiguous": False,
    "unquoted": None,
}


class Citation(Struct, frozen=True):
    """Where a finding points, as checked against the snapshot."""

    file: str | None = None
    line: int | None = None
    quote: str | None = None
    anchor: Anchor = "unquoted"
    claimed_line: int | None = None  # what the reviewer said, where `line` corrects it
    excerpt: str = ""
    excerpt_start: int = 1
    end_line: int | None = None  # of a range
    source_sha256: str | None = None  # names the whole cited file among the ledger's blobs
    deleted: str = ""  # where the quote is a removed line: a hunk of the diff around it
    candidates: tuple[str, ...] = ()  # the files that an ambiguous name could mean


class MarkEntry(Struct, frozen=True):
    """One mark in a finding's history: who gave it, when and why."""

    mark: str | None  # None reopens the finding
    by: Actor
    at: str
    note: str | None = None
    ref: str | None = None
    undone: bool = False
    carried_from: str | None = None  # the key of the finding from which it is inherited


class Exchange(Struct, frozen=True):
    """One round of debate about a finding."""

    at: str
    by: Actor
    stance: str | None
    position: str
    reviewer: str
    reply: str
    status: Status
    reviewer_moved: bool


class Source(Struct, frozen=True):
    """One reviewer's account of a finding. A panel can give a finding several."""

    member: str
    reviewer: str
    severity: Severity
    title: str
    explanation: str
    withdrawn: bool = False
    citation: Citation | None = None  # These are kept in a group, so that it can be split.
    suggestion: str | None = None
    related: tuple[str, ...] = ()
    confidence: Confidence | None = None
    preexisting: bool = False


class Opinion(Struct, frozen=True):
    """What a challenger made of a finding. It settles nothing."""

    at: str
    turn: int
    reviewer: str
    outcome: OpinionOutcome
    explanation: str
    severity: Severity | None = None  # that it would give one which it confirms
    same_family: bool = False  # as the reviewer that raised it
    authors_family: bool = False

    @property
    def heading(self) -> str:
        """Who gave it and what they concluded, in one line."""
        kin = ", of the family that raised it" * self.same_family
        kin += ", of the author's family" * self.authors_family
        level = f" as {self.severity}" if self.severity else ""
        return f"Second opinion ({self.reviewer}{kin}), {self.outcome}{level}"


class Statement(Struct, frozen=True):
    """What was said of a finding in one round, and where it pointed then."""

    at: str
    by: str
    title: str
    explanation: str
    suggestion: str | None
    file: str | None
    line: int | None

    @property
    def place(self) -> str:
        return place_text(self.file, self.line)


class Finding(Struct, frozen=True, kw_only=True):
    """A defect that a reviewer or a person raised, with all that was said and done about it."""

    review_id: str
    id: str
    severity: Severity
    title: str
    explanation: str = ""
    suggestion: str | None = None
    citation: Citation = Citation()
    raised_by: Actor
    raised_at: str
    gate: bool = False
    content_digest: str | None = None  # the content in which it was last seen standing
    whole: bool = True  # that content was the whole working tree
    sources: tuple[Source, ...] = ()
    history: tuple[MarkEntry, ...] = ()
    debate: tuple[Exchange, ...] = ()
    seen: bool = False  # a person has seen its transfer, or its dispute
    disputed: bool = False  # a reviewer has upheld it against an agent's argument
    rounds: tuple[Statement, ...] = ()  # the latest first; empty until it is restated
    related: tuple[str, ...] = ()  # other places that it involves
    confidence: Confidence | None = None
    preexisting: bool = False  # the reviewer says that it was there before the change
    repeats: str | None = None  # the key of an earlier finding of the same defect
    opinions: tuple[Opinion, ...] = ()
    proof: Proof | None = None
    fix: Fix | None = None
    applied: tuple[Applied, ...] = ()  # what is in the working tree for it, the latest last

    @property
    def is_proved(self) -> bool:
        return self.proof is not None and self.proof.outcome == "proved"

    @property
    def test_fails(self) -> bool:
        return self.proof is not None and self.proof.failing

    @property
    def statements(self) -> tuple[Statement, ...]:
        """Every round's words, the latest first."""
        by, cited = self.raised_by.name or self.raised_by.kind, self.citation
        words = self.title, self.explanation, self.suggestion
        return self.rounds or (Statement(self.raised_at, by, *words, cited.file, cited.line),)

    @property
    def key(self) -> str:
        """Its name across reviews: the review's id, a slash, and its own."""
        return f"{self.review_id}/{self.id}"

    def name(self, handle_of: HandleOf) -> str:
        """Return its `key` as a person reads it, with the review's handle."""
        return f"{handle_of(self.review_id)}/{self.id}"

    @property
    def marks(self) -> list[MarkEntry]:
        """Its history, without the marks that were undone."""
        return [entry for entry in self.history if not entry.undone]

    @property
    def mark(self) -> str | None:
        """The mark that counts now. None if it has none, or was reopened."""
        marks = self.marks
        return marks[-1].mark if marks else None

    @property
    def grounded(self) -> bool | None:
        """Whether its quote was found in the snapshot. None if it has no quote."""
        return GROUNDED[self.citation.anchor]

    @property
    def place(self) -> str:
        return place_text(self.citation.file, self.citation.line, self.citation.end_line)


def place_text(file: str | None, line: int | None, end_line: int | None = None) -> str:
    """Return `file`, `file:line` or `file:line-line`, as far as those are known."""
    if not (file and line):
        return file or ""
    return f"{file}:{line}-{end_line}" if end_line and end_line > line else f"{file}:{line}"


def parse_place(text: str) -> tuple[str, int | None, int | None]:
    """Split a typed place into its file, first line and last line.

    It takes `path`, `path:line`, `path:line-line`, `path:line:column` and `path#L2-L5`.
    """
    shape = r"(.+?)(?::L?|#L)(\d{1,9})(?::\d{1,4})?(?: ?[-–] ?L?(\d{1,9}))?"
    if found := re.fullmatch(shape, text.strip()):
        return found[1], int(found[2]), int(found[3]) if found[3] else None
    return text.strip(), None, None


def severity_of(word: str) -> Severity | None:
    """Return the severity that a word such as "critical" or "nit" means, if it is known."""
    wanted = word.strip().strip("[]").lower()
    return next((level for level, words in _SEVERITY_WORDS.items() if wanted in words), None)


def parse_severity(word: str) -> Severity:
    if severity := severity_of(word):
        return severity
    raise XreviewError(
        "unknown_severity", f"Unknown severity {word!r}.", "Use BLOCK, WARN or INFO."
    )


def worst(*severities: Severity) -> Severity:
    return min(severities, key=SEVERITIES.index)


class _Ranked(Protocol):
    @property
    def severity(self) -> Severity: ...
    @property
    def test_fails(self) -> bool: ...


F = TypeVar("F", bound=_Ranked)


def worst_first(findings: Iterable[F]) -> list[F]:
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))


def proved_first(findings: Iterable[F]) -> list[F]:
    """Sort findings whose proved test fails to the front, and else the worst first."""
    return sorted(worst_first(findings), key=lambda finding: not finding.test_fails)


def finding_id(text: str) -> str:
    """Return a finding's id in its usual form: `f1` and `F-1` become `F-01`."""
    letter, number = text.strip()[:1].upper(), text.strip()[1:].removeprefix("-")
    is_id = letter in ("F", "C") and number.isdecimal() and len(number) < 10
    return f"{letter}-{int(number):02}" if is_id else text


def next_number(letter: Literal["F", "C"], findings: list[Finding]) -> int:
    """Return the number of a review's next finding: F from a reviewer, C from `add`."""
    return 1 + sum(finding.id[0] == letter for finding in findings)
