"""When a debate about one finding is over."""

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import Finding
from xreview_tui.core.steps import Step

MAX_ROUNDS = 5
MAX_STILL_ROUNDS = 2


def stalemate(finding: Finding) -> str | None:
    """Return why the debate has ended without agreement, if it has."""
    still = 0
    stance = finding.debate[0].stance if finding.debate else None
    for exchange in finding.debate:
        still = 0 if exchange.reviewer_moved or exchange.stance != stance else still + 1
        stance = exchange.stance
    if finding.debate and finding.debate[-1].status in ("withdrawn", "fixed"):
        return None
    if len(finding.debate) >= MAX_ROUNDS:
        return f"it has had its {MAX_ROUNDS} rounds"
    if still >= MAX_STILL_ROUNDS:
        return f"neither side moved in {MAX_STILL_ROUNDS} rounds"
    return None


def require_debatable(finding: Finding, handle: str) -> None:
    """Refuse another round of a debate that is over. `handle` is that of the finding's review."""
    if reason := stalemate(finding):
        mark = Step("mark", finding.review_id, handle, (finding.id,))
        raise XreviewError(
            "debate_over",
            f"The debate on {finding.id} is over: {reason}.",
            f"Give it a disposition: {mark.command()}",
        )
