"""Telling what has changed in the ledger without decoding it."""

from xreview_tui.ledger.store import Ledger

Stamp = tuple[object, ...]

_STAMPS = """
SELECT r.uid, r.body, (SELECT body FROM tasks WHERE id = r.task_id),
    (SELECT total(length(body)) FROM turns WHERE review_uid = r.uid),
    (SELECT count(*) FROM receipts WHERE review_uid = r.uid),
    (SELECT total(length(body)) || ' ' || total(in_inbox) FROM findings WHERE review_uid = r.uid)
FROM reviews r WHERE r.uid IN (SELECT value FROM json_each(?))
"""


def version(ledger: Ledger) -> int:
    """Differs from this thread's last reading if any other connection has written since."""
    return int(ledger.rows("PRAGMA data_version")[0][0])


def review_stamps(ledger: Ledger, uids: list[int]) -> dict[int, Stamp]:
    """Turns and findings only ever gain history, so their length shows that they changed."""
    return {uid: tuple(rest) for uid, *rest in ledger.rows(_STAMPS, (str(uids),))}
