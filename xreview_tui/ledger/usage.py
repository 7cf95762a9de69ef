"""What attempts have used lately, in all projects, and the receipts of jobs that are no review."""

from xreview_tui.core.receipts import Ended, Started
from xreview_tui.ledger.store import Ledger, encode, seal

_BATCH = 200
_TIME = "coalesce(json_extract(body, '$.started_at'), json_extract(body, '$.ended_at'))"
_COST = "json_extract(body, '$.usage.cost_usd')"
_LATEST = f"""
    SELECT rowid, kind, {_TIME}, {_COST}
    FROM receipts WHERE rowid < ? AND json_valid(body) ORDER BY rowid DESC LIMIT {_BATCH}"""
_OF_JOBS = f"""
    SELECT kind, {_COST} FROM facts WHERE scope = '' AND kind IN ('job_started', 'job_ended')
    AND iif(json_valid(body), {_TIME}, NULL) >= ?"""


def add_job_receipt(ledger: Ledger, receipt: Started | Ended) -> str:
    """Store a receipt that belongs to no review, and return its seal."""
    kind = "job_started" if isinstance(receipt, Started) else "job_ended"
    ledger.save_fact("", kind, receipt.attempt_id, receipt)
    return seal(encode(receipt))


def job_starts(ledger: Ledger) -> list[Started]:
    """Return the first receipt of each job's attempt. Its `review_id` is the job's name."""
    return list(ledger.facts("", "job_started", Started).values())


def use_since(ledger: Ledger, since: str) -> tuple[int, float | None]:
    """Return how many attempts have begun since that time, and the cost that was reported."""
    receipts, before = ledger.select(_OF_JOBS, (since,)), 2**62
    while rows := ledger.select(_LATEST, (before,)):
        recent = [(kind, cost) for _, kind, at, cost in rows if (at or "") >= since]
        if not recent:
            break
        receipts += recent
        before = rows[-1][0]
    attempts = sum(kind in ("started", "job_started") for kind, _ in receipts)
    costs = [cost for _, cost in receipts if cost is not None]
    return attempts, round(sum(costs), 6) if costs else None
