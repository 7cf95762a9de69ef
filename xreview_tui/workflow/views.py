"""A review as every front shows it. These names are the JSON contract."""

from msgspec import Struct, field

from xreview_tui.core import debate, marks
from xreview_tui.core.actors import Owner
from xreview_tui.core.answers import ReportedFinding, Verdict
from xreview_tui.core.errors import EXIT_FAILED, EXIT_NO, EXIT_OK
from xreview_tui.core.findings import Anchor, Exchange, Finding, MarkEntry, Severity, Source
from xreview_tui.core.grounding import anchor_text
from xreview_tui.core.outcomes import Fault, Outcome
from xreview_tui.core.receipts import Attempt, Progress, Usage, discrepancies, is_eligible
from xreview_tui.core.reviews import VERDICT_TURNS, CheckResult, Closure, Mode, TurnKind, Withheld
from xreview_tui.core.states import RUNNING, State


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
    raised_by: str
    quote: str | None
    anchor: Anchor
    anchor_text: str
    explanation: str
    suggestion: str | None
    excerpt: str
    excerpt_start: int
    sources: tuple[Source, ...]
    history: tuple[MarkEntry, ...]
    debate: tuple[Exchange, ...]
    stalemate: str | None

    @property
    def key(self) -> str:
        return f"{self.review_id}/{self.id}"

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.file and self.line else self.file or ""


class RuntimeView(Struct, frozen=True, kw_only=True):
    """Of the latest attempt. A counter that cannot be known is None."""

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
    attempt_id: str
    turn: int
    member: str
    reviewer: str
    cli: str
    family: str | None
    pool: str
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
    usage: Usage = Usage()


class Failure(Struct, frozen=True):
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


class ReviewView(Struct, frozen=True, kw_only=True):
    review_id: str
    status: str = "open"
    state: State
    orphan: bool = False
    orphan_reason: str | None = None
    mode: Mode = "advisory"
    author: str | None = None
    authors: tuple[str, ...] = ()
    reviewer: str | None = None
    verdict: Verdict | None = None
    verdict_reason: str | None = None
    stale: bool | None = None  # of a gate's PASS; None where nobody looked
    iteration: int = 0
    max_rounds: int | None = None
    counts_for_completion: bool = False
    escalate_to_user: bool = False
    dispute_summary: str | None = None
    workspace: str
    on_disk: bool = True
    subject: str = ""
    purpose: str = "task"
    labels: tuple[str, ...] = ()  # "same family", "scripted", "cold", "other tool"
    turn: int = 0  # the number of the latest turn that ran a reviewer
    turn_kind: TurnKind | None = None
    message: str | None = None  # the reviewer's, in that turn
    failure: Failure | None = None
    damage: str | None = None
    notices: tuple[str, ...] = ()
    findings: list[FindingView] = field(default_factory=list)
    unconfirmed_findings: tuple[ReportedFinding, ...] = ()  # delivered by an attempt that failed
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

    @property
    def running(self) -> bool:
        return self.state in RUNNING

    @property
    def exit_status(self) -> int:
        """Of the command that waited for the latest turn."""
        refused = self.mode == "gate" and self.verdict == "FAIL" and self.turn_kind in VERDICT_TURNS
        if self.state == "proposed" or refused:
            return EXIT_NO
        return EXIT_FAILED if self.failure else EXIT_OK


def finding_view(finding: Finding) -> FindingView:
    cited, latest = finding.citation, finding.marks[-1] if finding.mark else None
    return FindingView(
        review_id=finding.review_id,
        id=finding.id,
        severity=finding.severity,
        title=finding.title,
        file=cited.file,
        line=cited.line,
        grounded=finding.grounded,
        mark=finding.mark,
        note=latest.note if latest else None,
        ref=latest.ref if latest else None,
        marked_by=latest.by.kind if latest else None,
        mark_text=marks.mark_text(finding),
        open=marks.is_open(finding),
        unverified=marks.is_unverified(finding),
        stands=marks.stands(finding),
        awaits_person=marks.awaits_person(finding),
        raised_by=finding.raised_by.name or finding.raised_by.kind,
        quote=cited.quote,
        anchor=cited.anchor,
        anchor_text=anchor_text(cited),
        explanation=finding.explanation,
        suggestion=finding.suggestion,
        excerpt=cited.excerpt,
        excerpt_start=cited.excerpt_start,
        sources=finding.sources,
        history=finding.history,
        debate=finding.debate,
        stalemate=debate.stalemate(finding),
    )


def attempt_view(attempt: Attempt, lost: bool = False) -> AttemptView:
    """`lost`: it has no terminal receipt, and nobody is left to write one."""
    fields = {
        name: getattr(receipt, name)
        for receipt in filter(None, (attempt.started, attempt.ended))
        for name in AttemptView.__struct_fields__
        if hasattr(receipt, name)
    }
    if lost and attempt.ended is None:
        fields |= {"outcome": "supervisor_lost", "termination": "lost"}
    return AttemptView(
        eligible=is_eligible(attempt), discrepancies=discrepancies(attempt), **fields
    )
