"""The working tree's digest, for a screen that stays open and shows a PASS.

Reading a large project every few seconds would keep a core busy, so reads are spaced by what they
cost. A digest that is too old is no digest: the PASS then shows as "not checked", until the next
read or until the operator comes back and presses a key.
"""

import time
from collections.abc import Iterable

from xreview_tui.core.views import Judged
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.staleness import can_go_stale, digest_if_readable

_SHORTEST_GAP_SEC = 3.0
_GAP_PER_SECOND_SPENT = 200
_BELIEVED_FOR_SEC = 10.0


class ContentCheck:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._digest: str | None = None
        self._passes: set[str | None] = set()
        self._read_at = self._due_at = 0.0

    def digest(self, shown: Iterable[Judged]) -> str | None:
        passes = {judged.judged_digest for judged in shown if can_go_stale(judged)}
        began = time.monotonic()
        if passes - self._passes or (passes and began >= self._due_at):
            self._digest, self._read_at = digest_if_readable(self._ctx), time.monotonic()
            gap = max(_SHORTEST_GAP_SEC, (self._read_at - began) * _GAP_PER_SECOND_SPENT)
            self._due_at = self._read_at + gap
        self._passes = passes
        return self._digest if time.monotonic() - self._read_at < _BELIEVED_FOR_SEC else None

    def hurry(self) -> None:
        """The operator is here, and may just have edited something. Any thread may call it."""
        self._due_at = min(self._due_at, self._read_at + _SHORTEST_GAP_SEC)
