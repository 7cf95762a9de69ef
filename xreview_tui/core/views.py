"""Reviews and findings as every front shows them.

These names are the contract of the JSON output and of the Python interface, and so are those of the
records that the views contain. `workflow/views.py` makes them, and `standing.py` says what follows
from them.
"""

from msgspec import Struct, field

from xreview_tui.core.actors import Owner
from xreview_tui.core.answers import Verdict
from xreview_tui.core.coverage import Coverage
from xreview_tui.core.findings import (
    Anchor,
    Confidence,
    Exchange,
    MarkEntry,
    Opinion,
    Severity,
    Statement,
    Status,
    place_text,
)
from xreview_tui.core.logins import PaidBy
from xreview_tui.core.outcomes import Fault, Outcome
from xreview_tui.core.proof_views import AppliedView, FixView, ProofView, RefinementView
from xreview_tui.core.receipts import Progress, RanCommand, Sequel, Usage
from xreview_tui.core.reviews import NO_EVIDENCE, CheckResult, Closure, Mode, Withheld
from xreview_tui.core.states import RUNNING, State
from xreview_tui.core.turn_kinds import TurnKind, kind_of


class Judged(Struct, frozen=True, kw_only=True):
    """A verdict, and whether it is for the present content."""

    verdict: Verdict | None = None
    judged_digest: str | None = None  # of the working tree; None for a review of less
    stale: bool | None = None  # of a PASS; None where nobody looked
    committed: bool = False  # it judged HEAD, whatever else lay in the working tree

    @property
    def doubt(self) -> str:
        """Why its PASS does not vouch for the present content, in a word or two, or else ""."""
        if self.verdict != "PASS" or self.stale is False:
            return ""
        if self.stale:
            return "stale"
        return "not checked" if self.judged_digest else "advice"

    @property
    def verdict_text(self) -> str:
        """The verdict as every front words it. A PASS is bare only if it is known to be current."""
        return f"PASS ({self.doubt})" if self.doubt else self.verdict or ""


class SourceView(Struct, frozen=True):
    """One member's account of a finding."""

    member: str
    reviewer: str
    severity: Severity
    title: str
    explanation: str
    withdrawn: bool


class ReportedView(Struct, frozen=True):
    """A finding in the reviewer's own words, before xreview has recorded it."""

    id: str | None
    status: Status
    severity: Severity
    title: str
    file: str | None
    line: int | None
    quote: str | None
    explanation: str
    suggestion: str | None


class FindingView(Struct, frozen=True, kw_only=True):
    review_id: str
    id: str
    severity: Severity
    title: str
    file: str | None
    line: int | None
    grounded: bool | None
    mark: str | None
    note: str | None
    ref: str | None
    marked_by: str | None
    mark_text: str
    open: bool
    unverified: bool
    stands: bool  # a gate's BLOCK that neither the reviewer nor a person has settled
    awaits_person: bool
    in_inbox: bool  # it waits for a decision
    raised_by: str
    quote: str | None
    anchor: Anchor
    anchor_text: str
    explanation: str
    suggestion: str | None
    excerpt: str
    excerpt_start: int
    sources: tuple[SourceView, ...]
    history: tuple[MarkEntry, ...]
    debate: tuple[Exchange, ...]
    stalemate: str | None
    end_line: int | None = None
    deleted: str = ""  # a hunk of the diff around the removed lines that it quotes
    source_sha256: str | None = None  # of the cited file's text
    rounds: tuple[Statement, ...] = ()  # the latest first
    related: tuple[str, ...] = ()
    confidence: Confidence | None = None
    preexisting: bool = False
    repeats: str | None = None
    opinions: tuple[Opinion, ...] = ()
    remarks: tuple[str, ...] = ()  # those details in words, a line each
    proof: ProofView | None = None
    fix: FixView | None = None
    applied: AppliedView | None = None  # the latest patch for it that is in the working tree

    @property
    def is_proved(self) -> bool:
        return self.proof is not None and self.proof.outcome == "proved"

    @property
    def test_fails(self) -> bool:
        return self.proof is not None and self.proof.failing

    @property
    def outstanding(self) -> bool:
        """Whether it has no disposition, or one that does not lift its BLOCK."""
        return self.open or self.stands

    @property
    def marked_by_hand(self) -> bool:
        """Whether a person or an agent gave its mark, which can then be undone."""
        return self.marked_by in ("person", "agent")

    @property
    def earlier_rounds(self) -> list[Statement]:
        """The rounds whose words `explanation` and `suggestion` no longer give."""
        return [said for said in self.rounds[1:] if said.at != self.rounds[0].at]

    @property
    def key(self) -> str:
        return f"{self.review_id}/{self.id}"

    @property
    def place(self) -> str:
        return place_text(self.file, self.line, self.end_line)


class RuntimeView(Struct, frozen=True, kw_only=True):
    """The live signals of the latest attempt. A counter that cannot be known is None."""

    pid: int | None = None  # the reviewer's
    supervisor_pid: int | None = None
    heartbeat_age_sec: float | None = None
    elapsed_sec: float | None = None
    timeout_sec: float | None = None
    silent_sec: float | None = None
    stdout_bytes: int | None = None
    stderr_bytes: int | None = None
    growth: tuple[int, ...] = ()
    progress: Progress | None = None
    files_read: tuple[str, ...] = ()
    waiting: str | None = None


class AttemptView(Struct, frozen=True, kw_only=True):
    """One run of a reviewer's CLI, from its two receipts."""

    attempt_id: str
    turn: int
    member: str
    reviewer: str
    cli: str
    family: str | None
    pool: str
    paid_by: PaidBy | None = None
    same_family: bool
    outcome: Outcome | None = None  # None while it runs
    message: str | None = None
    faults: tuple[Fault, ...] = ()
    eligible: bool
    discrepancies: list[str]
    exit_code: int | None = None
    termination: str | None = None
    started_at: str
    ended_at: str | None = None
    elapsed_sec: float | None = None
    deadline_hit: bool | None = None
    cancelled: bool | None = None
    input_complete: bool | None = None
    output_valid: bool | None = None
    workspace_unchanged: bool | None = None
    model_requested: str | None
    effort: str | None = None
    models_reported: tuple[str, ...] = ()
    model_evidence: tuple[str, ...] = ()
    cli_version: str | None
    content_digest: str
    prompt_bytes: int
    prompt_sha256: str
    prompt_version: str
    xreview_version: str
    runtime_sha256: str
    session_id: str | None = None
    resumed_session: str | None
    sequel: Sequel | None = None
    usage: Usage = Usage()
    run_tool: bool = False  # whether it was offered
    run_tool_failed: bool = False
    commands: tuple[RanCommand, ...] = ()  # those that it ran with that tool


class Failure(Struct, frozen=True):
    """Why a turn gave no answer, and what to do about it."""

    code: str
    message: str
    hint: str


class MemberView(Struct, frozen=True, kw_only=True):
    name: str
    reviewer: str
    part: str | None
    state: State
    verdict: Verdict | None
    outcome: Outcome | None
    runtime: RuntimeView


class ReviewView(Judged, frozen=True, kw_only=True):
    review_id: str
    status: str = "open"
    state: State
    orphan: bool = False
    orphan_reason: str | None = None
    mode: Mode = "advisory"
    author: str | None = None
    authors: tuple[str, ...] = ()
    reviewer: str | None = None
    verdict_reason: str | None = None
    iteration: int = 0
    max_rounds: int | None = None
    counts_for_completion: bool = False
    escalate_to_user: bool = False
    dispute_summary: str | None = None
    workspace: str
    on_disk: bool = True
    subject: str = ""
    purpose: str = "task"
    # "same family", "scripted", "carried", "cold", "other tool", "other ledger"
    labels: tuple[str, ...] = ()
    turn: int = 0  # the number of the latest turn that ran a reviewer
    turn_kind: TurnKind | None = None
    turn_findings: tuple[str, ...] = ()  # those that it was to prove or to fix
    message: str | None = None  # the reviewer's, in that turn
    failure: Failure | None = None
    damage: str | None = None
    notices: tuple[str, ...] = ()
    findings: list[FindingView] = field(default_factory=list)
    unconfirmed_findings: tuple[ReportedView, ...] = ()  # of attempts that did not count
    coverage: Coverage | None = None  # in the latest round
    not_assessed: tuple[str, ...] = ()
    withheld: tuple[Withheld, ...] = ()
    changed_files: int | None = None
    checks: tuple[CheckResult, ...] = ()
    runtime: RuntimeView = RuntimeView()
    stats: Usage = Usage()
    attempts: list[AttemptView] = field(default_factory=list)
    members: list[MemberView] = field(default_factory=list)  # of a panel or a split review
    task_id: int | None = None
    owner: Owner = Owner()
    taken_over: bool = False
    foreign: bool = False  # on disk, and unknown to the ledger
    created_at: str | None = None
    touched_at: str | None = None
    closure: Closure | None = None
    refinement: RefinementView | None = None
    title: str = ""
    handle: str = ""  # what a person reads and types; `--review-id`, if one was given

    @property
    def name(self) -> str:
        """Its handle, or the folder's name for another tool's sandbox."""
        return self.handle or self.review_id

    @property
    def running(self) -> bool:
        return self.state in RUNNING

    def commands_behind(self, finding: FindingView) -> list[RanCommand]:
        """Return what those who raised, proved or fixed a finding have run, the oldest first."""
        members = {source.member for source in finding.sources} | {finding.id}
        return [ran for a in self.attempts if a.member in members for ran in a.commands]

    @property
    def gaps_in_work(self) -> list[str]:
        """What was not assessed, apart from the evidence that nobody supplied."""
        return [gap for gap in self.not_assessed if not gap.startswith(NO_EVIDENCE)]

    @property
    def withheld_changes(self) -> list[Withheld]:
        """The changed files that the reviewer was not shown."""
        return [item for item in self.withheld if item.changed]

    @property
    def is_judged(self) -> bool:
        """Whether its latest round ended in a verdict, and no member of that round failed."""
        return bool(self.verdict) and not (self.failure and kind_of(self.turn_kind).gives_verdict)

    @property
    def patch_waits(self) -> bool:
        """Whether its verdict is for a patch from `refine` that is not yet applied."""
        patch = self.refinement
        is_of_patch = patch is not None and patch.content_digest == self.judged_digest
        return bool(is_of_patch and patch and patch.diff and not patch.applied)

    @property
    def speaker(self) -> str | None:
        """The CLI that answers the latest turn, which may be a challenger or the author's."""
        if kind_of(self.turn_kind).by_reviewer:
            return self.reviewer
        latest = [attempt.reviewer for attempt in self.attempts if attempt.turn == self.turn]
        return latest[-1] if latest else "Another CLI"

    def member_verdict(self, member: MemberView) -> str:
        """Return a member's verdict, with the doubt that the review's PASS would have."""
        return Judged(
            verdict=member.verdict, judged_digest=self.judged_digest, stale=self.stale
        ).verdict_text

    @property
    def news(self) -> list[FindingView]:
        """The findings that still count, and those that the latest turn raised or settled."""
        began = min((a.started_at for a in self.attempts if a.turn == self.turn), default="")
        return [
            f
            for f in self.findings
            if f.outstanding
            or any(m.at >= began for m in f.history)
            or any(r.at >= began for r in f.rounds)
        ]

    @property
    def open_findings(self) -> int:
        return sum(finding.in_inbox for finding in self.findings)

    @property
    def mode_text(self) -> str:
        """Its mode, and for a gate the round, such as "gate 2/3"."""
        has_rounds = self.max_rounds and self.iteration
        return f"{self.mode} {self.iteration}/{self.max_rounds}" if has_rounds else self.mode


class Summary(Struct, frozen=True, kw_only=True):
    """Counts of what is open in a project. A figure is None if the ledger is out of reach."""

    checkpoint: int
    running: int | None = None
    orphans: int | None = None
    proposed: int | None = None
    open_findings: int | None = None
    failed: int | None = None  # open reviews whose latest attempt failed
