"""What the other commands return. Like those of `views.py`, these names are a contract."""

from typing import Any, Literal

from msgspec import Struct

from xreview_tui.core.completion import Condition
from xreview_tui.core.errors import Declined
from xreview_tui.core.gate import Phase
from xreview_tui.core.logins import PaidBy
from xreview_tui.core.receipts import Progress, Usage
from xreview_tui.core.reviews import CheckResult, Mode, Withheld
from xreview_tui.core.settings import Check
from xreview_tui.core.steps import Step
from xreview_tui.core.suggest import Advice, Reason
from xreview_tui.core.text import one_line
from xreview_tui.core.trust import Loosening
from xreview_tui.core.turn_kinds import TurnKind
from xreview_tui.core.views import Judged, ReportedView, ReviewView
from xreview_tui.core.wording import short_list


class Preview(Struct, frozen=True, kw_only=True):
    """What `start` would send. Making one spends nothing and leaves nothing."""

    dry_run: bool = True
    subject: str
    base: str | None
    mode: Mode
    counts_for_completion: bool
    author: str
    reviewer: str
    why: str
    paid_by: dict[str, PaidBy | None]  # for each reviewer that may be asked
    same_family: bool
    fallbacks: list[str]
    members: list[str]
    files: int
    bytes: int
    changes: list[dict[str, str]]
    withheld: tuple[Withheld, ...]
    diff_chars: int
    prompt_chars: int
    prompt: str  # the first member's
    notices: list[str]


class Precedent(Struct, frozen=True):
    """Medians of one reviewer's similar reviews. None is a figure that it never reported."""

    reviewer: str
    reviews: int
    elapsed_sec: float | None
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None


class Suggestion(Struct, frozen=True, kw_only=True):
    """What `suggest` advises for a change, and why."""

    advice: Advice
    subject: str
    base: str | None
    files: int
    lines: int
    reasons: list[Reason]
    unmatched: int
    unread: list[str]  # changed, but withheld, and so judged by name alone
    similar: list[Precedent]
    command: str | None  # starts a review of the same change


class Reply(Struct, frozen=True, kw_only=True):
    """What one attempt answered in a turn."""

    member: str
    reviewer: str
    outcome: str | None  # None while it runs
    eligible: bool
    text: str  # the message; from a failed attempt, whatever it did deliver
    error: str | None
    findings: tuple[ReportedView, ...]
    session_id: str | None
    prompt: str | None


class TurnEntry(Judged, frozen=True, kw_only=True):
    """One turn of a review, as `log` shows it."""

    number: int
    kind: TurnKind
    at: str
    by: str
    text: str | None
    finding_id: str | None
    notices: tuple[str, ...]
    replies: list[Reply]


class ReviewTotals(Struct, frozen=True):
    turns: int
    attempts: int
    elapsed_sec: float | None
    usage: Usage
    progress: Progress | None


class Verification(Struct, frozen=True):
    review_id: str
    ok: bool
    attempts: int
    eligible: int
    problems: list[str]


class Closed(Struct, frozen=True):
    review_id: str
    status: str = "closed"
    already: bool = False
    processes_stopped: int = 0
    archive: str | None = None


class Closing(Struct, frozen=True):
    closed: list[Closed]
    still_running: list[str]  # left alone by `--all` without `--force`
    checkpoint: int
    notices: list[str] = []


class ArchiveEntry(Struct, frozen=True):
    name: str
    path: str
    at: str
    reason: str
    size_bytes: int | None


class Readiness(Struct, frozen=True, kw_only=True):
    """Whether a task could complete, with the three conditions that decide it."""

    ok: bool
    completed: bool  # this content's task has been completed
    checkpoint: int
    conditions: list[Condition]
    branch: str
    task_id: int | None
    content_digest: str
    other_branches: list[str]  # with an open task of their own
    report: str | None = None  # the file, after `complete`
    unverified_fixes: list[str] = []  # findings marked resolved, whose fix no reviewer has seen
    not_reviewed: list[str] = []  # what the gate's PASS does not cover, as the report words it
    round_due: bool = False  # the gate is not met, and a round would judge something new

    @property
    def gate(self) -> Condition:
        return next(condition for condition in self.conditions if condition.name == "gate")

    @property
    def next_step(self) -> Step | None:
        """The one thing to do next about the task. None once it is complete."""
        unmet = (condition.step for condition in self.conditions if not condition.holds)
        return next(unmet, None if self.completed else Step("finish"))

    @property
    def caveats(self) -> list[str]:
        """What the conditions do not cover, though it blocks nothing."""
        branches, fixes = short_list(self.other_branches), short_list(self.unverified_fixes, 20)
        notes = (
            branches and f"Not covered: the tasks still open on {branches}.",
            fixes and f"Marked resolved, but no reviewer has seen the fix: {fixes}.",
        )
        gaps = (f"Not reviewed: {one_line(gap, 2000)}." for gap in self.not_reviewed)
        return [*gaps, *filter(None, notes)]


class Finishing(Struct, frozen=True):
    """How far `finish` got."""

    completed: bool
    review: ReviewView | None  # the one that it ran or waits for, or else the deciding gate
    next: Step | None  # the caller's one step; None once the task is complete
    waiting: tuple[str, ...] = ()  # a sentence for each thing that stopped it
    readiness: Readiness | None = None  # of a completed task, with its report and caveats

    @property
    def needs_fixes(self) -> bool:
        """Whether the next `finish` gets further only once the gate's findings are dealt with."""
        has_failed = self.review is not None and self.review.verdict == "FAIL"
        return (
            has_failed
            and self.next is not None
            and self.next.action == "finish"
            and not self.next.again
        )


class TaskView(Struct, frozen=True, kw_only=True):
    id: int
    branch: str
    status: str
    current: bool
    base: str | None
    opened_at: str
    ended_at: str | None
    reviews: list[str]
    open_findings: int
    gate: Phase | Literal["stale"]
    gate_required: bool
    fails_in_a_row: int
    max_rounds: int
    escalate_to_user: bool
    dispute_summary: str | None
    authors: tuple[str, ...]
    reason: str | None
    stale: bool | None = None  # of a PASS or an override; None where nobody looked
    title: str = ""

    @property
    def gate_text(self) -> str:
        """The gate's phase, with its count of FAILs or that its PASS was not checked."""
        if self.fails_in_a_row:
            return f"{self.gate} ({self.fails_in_a_row} of {self.max_rounds} FAILs)"
        unchecked = self.status == "open" and self.gate == "passed" and self.stale is None
        return f"{self.gate} (not checked)" if unchecked else self.gate


class Saved(Struct, frozen=True):
    key: str
    value: object
    file: str
    notices: list[str]


class ReviewerHealth(Struct, frozen=True, kw_only=True):
    name: str
    ready: bool = False
    installed: bool | None = None
    logged_in: bool | None = None  # None where the CLI cannot tell
    paid_by: PaidBy | None = None
    in_ladder: bool  # the `reviewers` setting lists it
    cli: str | None = None
    program: str | None = None
    version: str | None = None
    model: str | None = None
    family: str | None = None
    pool: str | None = None
    read_only: str | None = None  # what is enforced, and what is not
    problem: str | None = None
    fix: str | None = None
    notices: tuple[str, ...] = ()


class Diagnosis(Struct, frozen=True):
    ok: bool
    project: str
    ledger: str
    reviewers: list[ReviewerHealth]
    problems: list[str]
    notices: list[str]
    confined_by: str | None = None  # what a proof would run under; if nothing, a notice says why


class Probe(Struct, frozen=True, kw_only=True):
    """Whether one reviewer's read-only mode refused its writes."""

    reviewer: str
    # "held" takes a refused write and no failed run. A reviewer that never tried shows nothing.
    result: Literal["held", "changed", "not_shown"]
    reason: str
    asked: int = 0
    attempts: int = 0
    denials: int = 0
    denials_lower_bound: bool = False
    changed: bool | None = None  # None where nobody could look


class MachineCheck(Struct, frozen=True):
    """The result of trying, on this machine, something that differs between systems."""

    name: str
    ok: bool
    detail: str


class Probes(Struct, frozen=True):
    ok: bool
    reviewers: list[Probe]
    skipped: list[str]
    machine: list[MachineCheck]


class Setting(Struct, frozen=True):
    key: str
    value: Any
    source: str  # "default", or the file
    untrusted: Any = None  # the project's value, while that waits for `xreview trust`


class TrustRequest(Struct, frozen=True):
    """The checks and settings that a person is shown, and then trusts."""

    checks: tuple[Check, ...] | None  # None where there are none to run or to drop
    settings: tuple[Loosening, ...] = ()


class Exported(Struct, frozen=True, kw_only=True):
    format: str
    text: str
    document: Any  # the same as JSON values; Markdown is wrapped in an object
    findings: int
    gap: str | None  # why the export is incomplete, so that a lack of findings means nothing


class GateDenied(Declined):
    """A FAIL from a gate's checks, before any reviewer was asked."""

    def __init__(self, code: str, message: str, hint: str, checks: tuple[CheckResult, ...]) -> None:
        super().__init__(code, message, hint, verdict="FAIL", checks=checks)
        self.checks = checks  # those that ran, up to the first that failed
        self.failed = [check for check in checks if check.status != "passed"]
