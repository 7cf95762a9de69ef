"""How an attempt can end, and what to do about each ending."""

from collections.abc import Iterable
from typing import Literal, get_args

from msgspec import Struct

# In order of precedence: an attempt's outcome is the first of its faults.
Outcome = Literal[
    "mutation",
    "cancelled",
    "timeout",
    "output_overflow",
    "supervisor_lost",
    "not_installed",
    "bad_invocation",
    "not_logged_in",
    "quota",
    "rate_limited",
    "context_overflow",
    "resume_failed",
    "provider_error",
    "nonzero_exit",
    "input_incomplete",
    "stream_truncated",
    "invalid_output",
    "same_family",
    "model_mismatch",
    "sandbox_unavailable",
    "unread",
    "completed",
]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)

# The reviewer never got to judge, so asking the next one is not shopping for a PASS.
FALLS_THROUGH: frozenset[Outcome] = frozenset(
    {"not_installed", "not_logged_in", "quota", "rate_limited", "provider_error", "timeout"}
)

_FIXES: dict[Outcome, str] = {
    "mutation": "The snapshot changed during the run. `xreview recheck {review}` takes a new one.",
    "cancelled": "Run `xreview recheck {review}` to try again.",
    "timeout": "Recheck with a longer --timeout-sec, or review less at once (--parts auto).",
    "output_overflow": "Look at the raw log in the sandbox; the limits.* settings set the caps.",
    "supervisor_lost": "Run `xreview recheck {review}` to try again, "
    "or `xreview close {review}` to clean up.",
    "not_installed": "Install the reviewer; `xreview doctor` says how.",
    "bad_invocation": "Check the model name and the CLI's version with `xreview doctor`.",
    "not_logged_in": "Log in to the reviewer's CLI; `xreview doctor` says how.",
    "quota": "Wait for the allowance to reset, or use another reviewer.",
    "rate_limited": "Wait a little and recheck, or use another reviewer.",
    "context_overflow": "Review less at once: name paths, or use --parts auto.",
    "resume_failed": "Ask again: the conversation continues from the ledger's transcript.",
    "provider_error": "Check the network and the provider's status, then recheck.",
    "nonzero_exit": "Read stderr.log in the sandbox, then recheck.",
    "input_incomplete": "The reviewer did not read the whole prompt. Recheck.",
    "stream_truncated": "The reviewer stopped before its answer ended. Recheck.",
    "invalid_output": "`xreview log {review}` shows what it said. Recheck.",
    "same_family": "Point the reviewer at a model of another family.",
    "model_mismatch": "Correct the model, or state its family in the reviewer's profile.",
    "sandbox_unavailable": "The CLI's read-only mode does not work here; see `xreview doctor`.",
    "unread": "Recheck, or split a large change with --parts auto. "
    "A person can list generated files in gate.generated_files.",
}


def fix_for(outcome: Outcome, handle: str = "last") -> str:
    """Return what to do about an outcome, with commands for the review of this handle."""
    return _FIXES[outcome].format(review=handle)


class Fault(Struct, frozen=True):
    """One thing that went wrong in an attempt."""

    outcome: Outcome
    message: str
    resets_at: float | None = None  # when a spent allowance comes back, in epoch seconds


def first_fault(faults: Iterable[Fault]) -> Fault | None:
    """Return the fault that decides the attempt's outcome, by the order of `Outcome`."""
    return min(faults, key=lambda fault: OUTCOMES.index(fault.outcome), default=None)
