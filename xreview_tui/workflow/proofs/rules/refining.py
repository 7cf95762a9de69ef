"""What `refine` fixes in a round, and when it stops.

A loop of reviewing and fixing can go on for ever, since each fix is new code to object to. So every
round must settle something, and a settled finding that comes back ends the loop.
"""

from xreview_tui.core import marks
from xreview_tui.core.findings import SEVERITIES, Finding, Severity, worst_first

_PROOF_ORDER = {"proved": 0, "not_reproduced": 2}


def to_settle(findings: list[Finding], floor: Severity) -> list[Finding]:
    """Return the outstanding findings of `floor` or worse. Proved ones lead, and win conflicts."""
    levels = SEVERITIES[: SEVERITIES.index(floor) + 1]
    wanted = worst_first(f for f in findings if f.severity in levels and marks.is_outstanding(f))
    return sorted(wanted, key=lambda f: _PROOF_ORDER.get(f.proof.outcome if f.proof else "", 1))


def is_doubted(finding: Finding) -> bool:
    """Whether the test that should have shown the finding passed instead."""
    return finding.proof is not None and finding.proof.outcome == "not_reproduced"


def to_fix(before_proofs: list[Finding], after_proofs: list[Finding]) -> list[Finding]:
    """Return the findings to fix in this round.

    One whose test has only just passed waits a round, so that the reviewer hears of that first.
    """
    heard = {finding.id for finding in before_proofs if is_doubted(finding)}
    return [finding for finding in after_proofs if finding.id in heard or not is_doubted(finding)]


def came_back(before: list[Finding], after: list[Finding]) -> list[Finding]:
    """Return the findings that were settled before a round and are open after it, by any id."""

    def identity(finding: Finding) -> tuple[str, str | None]:
        return finding.title.strip().lower(), finding.citation.file

    was_open = {finding.key for finding in before if marks.is_outstanding(finding)}
    settled = {identity(finding) for finding in before if not marks.is_outstanding(finding)}
    return [
        f
        for f in after
        if marks.is_outstanding(f) and f.key not in was_open and identity(f) in settled
    ]


def made_progress(attempted: list[Finding], after: list[Finding]) -> bool:
    """Whether the round settled any of the findings that it attempted."""
    still_open = {finding.key for finding in after if marks.is_outstanding(finding)}
    return any(finding.key not in still_open for finding in attempted)
