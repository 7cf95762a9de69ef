"""What attempts have used lately, in all projects."""

from xreview_tui.ledger.store import Ledger

_BATCH = 200
_LATEST = f"""
    SELECT rowid, kind,
        coalesce(json_extract(body, '$.started_at'), json_extract(body, '$.ended_at')),
        json_extract(body, '$.usage.cost_usd')
    FROM receipts WHERE rowid < ? AND json_valid(body) ORDER BY rowid DESC LIMIT {_BATCH}"""


def use_since(ledger: Ledger, since: str) -> tuple[int, float | None]:
    """The attempts begun, and the cost reported. It reads back only as far as it must."""
    attempts, costs, before = 0, [], 2**62
    while rows := ledger.select(_LATEST, (before,)):
        recent = [row for row in rows if (row[2] or "") >= since]
        attempts += sum(kind == "started" for _, kind, _, _ in recent)
        costs += [cost for *_, cost in recent if cost is not None]
        if not recent:
            break
        before = rows[-1][0]
    return attempts, round(sum(costs), 6) if costs else None
