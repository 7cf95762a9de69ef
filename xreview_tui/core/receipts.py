"""The two records that each attempt leaves, and when they make it count."""

from typing import Literal

from msgspec import Struct, field

from xreview_tui.core.answers import Answer
from xreview_tui.core.coverage import Coverage
from xreview_tui.core.logins import PaidBy
from xreview_tui.core.outcomes import FALLS_THROUGH, Fault, Outcome
from xreview_tui.core.proofs import is_proof_prompt

Termination = Literal["exit", "signal", "deadline", "cancel", "overflow", "not_started", "lost"]
Sequel = Literal["repair", "follow_up"]  # why a reviewer was asked again within one turn


class Usage(Struct, frozen=True):
    """Tokens and cost. Unknown is None, never 0. Input includes what was read from a cache."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    cached_input_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None


class Progress(Struct):
    raw_events: int = 0
    event_types: dict[str, int] = field(default_factory=dict)
    tool_calls_total: int = 0
    tool_calls_by_name: dict[str, int] = field(default_factory=dict)
    unique_tool_call_ids: int = 0
    tool_result_events: int = 0
    permission_denials: int = 0
    server_tool_use: dict[str, int] = field(default_factory=dict)
    denials_lower_bound: bool = False  # this CLI leaves no trace of some denials
    retries: int = 0
    reads_ok: int = 0
    reads_failed: int = 0


class RanCommand(Struct, frozen=True):
    """One call of the `run` tool. Its texts are masked and cut short."""

    command: str
    exit_code: int | None
    output: str = ""  # its end
    problem: str = ""  # why it has no exit code
    seconds: float = 0

    @property
    def result(self) -> str:
        """How it ended, in a few words."""
        if self.exit_code is None:
            return self.problem
        return f"exit {self.exit_code}"


class Started(Struct, frozen=True, kw_only=True):
    """An attempt's first receipt, written before the reviewer is launched."""

    attempt_id: str
    review_id: str
    turn: int
    member: str
    reviewer: str
    cli: str
    family: str | None
    pool: str
    same_family: bool = False
    paid_by: PaidBy | None = None
    started_at: str
    timeout_sec: float
    content_digest: str
    prompt_bytes: int
    prompt_sha256: str
    prompt_version: str
    cli_version: str | None
    model_requested: str | None
    effort: str | None = None  # as asked for; the first release did not record it
    resumed_session: str | None = None
    sequel: Sequel | None = None
    builds_on: tuple[int, int] | None = None  # the review and turn since which it was sent changes
    run_tool: bool = False  # whether it was offered
    xreview_version: str
    runtime_sha256: str

    @property
    def for_proof(self) -> bool:
        """Whether it asked for a proof or a fix, and so is no part of the reviewing."""
        return is_proof_prompt(self.prompt_version)

    @property
    def is_reviewing(self) -> bool:
        """Whether it is part of the reviewing, and no proof, fix or second opinion."""
        return not (self.for_proof or self.prompt_version.startswith("challenge-"))


class Ended(Struct, frozen=True, kw_only=True):
    """An attempt's last receipt, written once all its processes are gone."""

    attempt_id: str
    started_sha256: str
    outcome: Outcome
    faults: tuple[Fault, ...] = ()
    ended_at: str
    elapsed_sec: float | None = None
    exit_code: int | None = None
    termination: Termination
    deadline_hit: bool = False
    cancelled: bool = False
    input_complete: bool = False
    output_valid: bool = False
    workspace_unchanged: bool | None = None  # None where nobody could look
    models_reported: tuple[str, ...] = ()
    model_evidence: tuple[str, ...] = ()  # SHA-256 of the stream line that named each model
    session_id: str | None = None
    usage: Usage = Usage()
    session_usage: Usage = Usage()  # running totals, from CLIs that report those
    progress: Progress = field(default_factory=Progress)
    stdout_bytes: int = 0
    stderr_bytes: int = 0
    answer: Answer | None = None  # also kept where the attempt failed
    answer_text: str = ""  # only where it could not be read as an answer
    coverage: Coverage | None = None  # of an attempt that was asked for a verdict
    run_tool_failed: bool = False  # it answered, and had never connected to the tool
    commands: tuple[RanCommand, ...] = ()

    @property
    def delivered(self) -> Answer:
        """Its answer, or as much as can be made out of one that is not valid."""
        if self.answer:
            return self.answer
        from xreview_tui.core.answer_parsing import salvage

        return salvage(self.answer_text)

    @property
    def falls_through(self) -> bool:
        """Whether the next reviewer may take over, since this one never got to judge."""
        was_refused = self.outcome == "sandbox_unavailable" and self.termination == "not_started"
        return was_refused or self.outcome in FALLS_THROUGH

    @property
    def message(self) -> str | None:
        return next((f.message for f in self.faults if f.outcome == self.outcome), None)


class Attempt(Struct, frozen=True):
    started: Started
    ended: Ended | None = None
    damage: tuple[str, ...] = ()  # what the ledger found wrong with the stored bytes

    @property
    def had_run_tool(self) -> bool:
        return self.started.run_tool and not (self.ended and self.ended.run_tool_failed)


_REQUIRED = (
    "reviewer",
    "pool",
    "started_at",
    "content_digest",
    "prompt_bytes",
    "prompt_sha256",
    "cli_version",
    "xreview_version",
    "runtime_sha256",
)


def discrepancies(attempt: Attempt) -> list[str]:
    """What does not add up in an attempt's receipts. An honest failure has nothing here."""
    started, ended = attempt.started, attempt.ended
    found = list(attempt.damage)
    if ended is None or ended.outcome != "completed":
        return found
    found += [f"{name} is missing" for name in _REQUIRED if not getattr(started, name)]
    checks = {
        "it lists faults": not ended.faults,
        "the exit was not clean": (ended.exit_code, ended.termination) == (0, "exit"),
        "it was cut short": not (ended.deadline_hit or ended.cancelled),
        "the input was incomplete": ended.input_complete,
        "there is no valid answer": ended.output_valid and ended.answer is not None,
        "the workspace is not shown unchanged": ended.workspace_unchanged,
        "a model id has no evidence": len(ended.models_reported) == len(ended.model_evidence),
    }
    return found + [f"completed, but {problem}" for problem, ok in checks.items() if not ok]


def is_eligible(attempt: Attempt) -> bool:
    """Whether the attempt completed and its receipts add up, so that its answer counts."""
    completed = attempt.ended is not None and attempt.ended.outcome == "completed"
    return completed and not discrepancies(attempt)


def total_usage(usages: list[Usage]) -> Usage:
    """Sum what was reported. A figure that nobody reported stays unknown."""

    def total(name: str) -> float | None:
        known = [value for usage in usages if (value := getattr(usage, name)) is not None]
        return round(sum(known), 6) if known else None

    return Usage(*(total(name) for name in Usage.__struct_fields__))  # type: ignore[arg-type]
