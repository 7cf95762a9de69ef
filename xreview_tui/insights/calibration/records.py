"""What the ledger keeps of a calibration."""

from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import Finding
from xreview_tui.core.outcomes import Outcome
from xreview_tui.core.receipts import Attempt
from xreview_tui.insights import queries
from xreview_tui.insights.calibration.corpus import Variant
from xreview_tui.insights.calibration.oracle import Label
from xreview_tui.ledger.store import decode, encode
from xreview_tui.runtime.locks import RunFiles
from xreview_tui.workflow.context import Context

CorpusName = Literal["shipped", "history"]
Exclusion = Outcome | Literal["ineligible", "abandoned"]

# These say nothing about the case, and every later run would end the same way.
HALTING: frozenset[Exclusion] = frozenset(
    {
        "not_installed",
        "bad_invocation",
        "not_logged_in",
        "quota",
        "rate_limited",
        "sandbox_unavailable",
    }
)
# The reviewer never got to judge, so running it again is not shopping for a better answer.
REPEATABLE: frozenset[Exclusion] = HALTING | {"cancelled", "supervisor_lost", "provider_error"}


class Setup(Struct, frozen=True, kw_only=True):
    """What `calibrate` is asked for."""

    reviewers: tuple[str, ...]
    corpus: CorpusName = "shipped"
    cases: int | None = None
    language: str | None = None
    repeat: int = 1
    model: str | None = None
    effort: str | None = None
    timeout_sec: float | None = None
    prove: bool = False
    prompt_versions: tuple[str, ...] = ()  # only in stored calibrations that compared prompts


class Slot(Struct, frozen=True):
    """One planned review. Its token is random, and is the only name that the engine hears."""

    token: str
    reviewer: str
    case: str
    variant: Variant
    repetition: int
    prompt_version: str | None = None  # one of `Setup.prompt_versions`

    @property
    def arm(self) -> str:
        """The name of its column in the report."""
        return arm_name(self.reviewer, self.prompt_version)


def arm_name(reviewer: str, prompt_version: str | None) -> str:
    return f"{reviewer} (prompt {prompt_version})" if prompt_version else reviewer


class CaseNote(Struct, frozen=True):
    name: str
    language: str
    kind: str
    about: str
    tested: bool = False  # the fix's own test fails without it, and passes with it


class Calibration(Struct, frozen=True, kw_only=True):
    id: int = 0
    created_at: str
    setup: Setup
    project: str | None  # whose history it is
    cases: tuple[CaseNote, ...]
    cases_sha256: str  # of the cases and the oracle's version
    slots: tuple[Slot, ...]
    abandoned: bool = False


class Trial(Struct, frozen=True, kw_only=True):
    """One attempt at a slot, with its receipts. It has a label or an exclusion, never both."""

    token: str
    attempt: Attempt
    findings: tuple[Finding, ...] = ()
    label: Label | None = None
    exclusion: Exclusion | None = None
    earlier_attempts: tuple[Attempt, ...] = ()  # that `attempt` repairs or follows up
    proof_attempts: tuple[Attempt, ...] = ()
    proof_label: Label | None = None  # of the proved findings alone; None unless all were tried


def pending(calibration: Calibration, trials: list[Trial]) -> list[Slot]:
    """Return the slots that have no trial yet, or only trials that may be run again."""
    settled = {trial.token for trial in trials if trial.exclusion not in REPEATABLE}
    return [slot for slot in calibration.slots if slot.token not in settled]


def lock(ctx: Context, calibration: Calibration) -> RunFiles:
    return RunFiles(ctx.home / "run" / "calibration", calibration.id)


def scratch(ctx: Context, calibration: Calibration) -> Path:
    """Return the folder of its scratch projects, which exists only in a run or after a crash."""
    return ctx.home.resolve() / "scratch" / str(calibration.id)


def save(ctx: Context, calibration: Calibration) -> Calibration:
    number = queries.save_calibration(ctx.ledger, calibration.id, encode(calibration))
    return replace(calibration, id=number)


def calibrations(ctx: Context) -> list[Calibration]:
    """Return every calibration, newest first."""
    rows = queries.calibrations(ctx.ledger)
    return [replace(decode(body, Calibration), id=number) for number, body in rows]


def named(ctx: Context, name: str) -> Calibration:
    """Return the calibration with this number, or the newest for `last`."""
    known = calibrations(ctx)
    for calibration in known:
        if name.strip().lower() in ("last", str(calibration.id)):
            return calibration
    if not known:
        hint = "Run `xreview calibrate --reviewer NAME`."
        raise XreviewError("unknown_calibration", "No calibration has run yet.", hint)
    hint = "See `xreview calibrate --list`."
    raise XreviewError("unknown_calibration", f"Unknown calibration {name[:80]!r}.", hint)


def add_trial(ctx: Context, calibration: Calibration, trial: Trial) -> None:
    """Store a trial. One that is collected again after a crash is kept once."""
    queries.add_trial(ctx.ledger, calibration.id, trial.attempt.started.attempt_id, encode(trial))


def trials(ctx: Context, calibration: Calibration) -> list[Trial]:
    return [decode(body, Trial) for body in queries.trials(ctx.ledger, calibration.id)]
