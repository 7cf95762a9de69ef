"""What a model answers: a verdict with its findings, a test and a fix, or labels."""

from typing import Literal

from msgspec import Struct

from xreview_tui.core.findings import Confidence, Severity, Status

Verdict = Literal["PASS", "FAIL"]


class Edit(Struct, frozen=True):
    path: str
    old: str | None  # None for the whole of the file
    new: str


class Proposal(Struct, frozen=True):
    """What a model offers for one finding. The answer to `fix` has only a fix."""

    command: str | None = None
    test: tuple[Edit, ...] = ()
    fix: tuple[Edit, ...] = ()


class ReportedFinding(Struct, frozen=True, kw_only=True):
    """A finding as the reviewer gave it."""

    id: str | None = None
    status: Status = "new"
    severity: Severity
    title: str
    file: str | None = None
    line: int | None = None
    quote: str | None = None
    explanation: str = ""
    suggestion: str | None = None
    end_line: int | None = None
    related: tuple[str, ...] = ()
    confidence: Confidence | None = None
    preexisting: bool = False
    proof: Proposal | None = None

    @property
    def blocks(self) -> bool:
        return self.severity == "BLOCK" and self.status in ("new", "stands")


class GivenLabel(Struct, frozen=True):
    """A model's label for one packet of `adjudicate`, as it gave it."""

    packet: str
    label: str
    reason: str


class Requirement(Struct, frozen=True):
    """One requirement of a task, and the evidence that a gate's reviewer found for it."""

    requirement: str
    file: str | None = None
    line: int | None = None
    quote: str | None = None  # the line that meets it
    test: str | None = None  # the test or check that shows it


class Answer(Struct, frozen=True):
    verdict: Verdict | None  # None where none was asked for
    message: str = ""
    findings: tuple[ReportedFinding, ...] = ()
    dispute_summary: str | None = None
    not_assessed: tuple[str, ...] = ()
    proposal: Proposal | None = None
    labels: tuple[GivenLabel, ...] = ()
    requirements: tuple[Requirement, ...] | None = None  # None if it gave no trace

    @property
    def objects(self) -> bool:
        """Whether it says FAIL, or has a finding that blocks."""
        return self.verdict == "FAIL" or any(finding.blocks for finding in self.findings)
