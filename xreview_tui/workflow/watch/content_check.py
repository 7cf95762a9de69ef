"""The working tree's digest, for a screen that stays open and shows a PASS.

Reading a large project every few seconds would keep a core busy, so reads are spaced by what they
cost. A digest that is too old is no digest: the PASS then shows as "not checked", until the next
read or until the user comes back and presses a key.
"""

import time
from collections.abc import Iterable

from xreview_tui.core.views import Judged
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.staleness import NOT_READ, Digests, PresentDigests, can_go_stale

_SHORTEST_GAP_SEC = 3.0
_GAP_PER_SECOND_SPENT = 200
_BELIEVED_FOR_SEC = 10.0


class ContentCheck:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._digests = NOT_READ
        self._passes: set[tuple[str | None, bool]] = set()
        self._read_at = self._due_at = 0.0

    def digests(self, shown: Iterable[Judged]) -> Digests:
        passes = {(one.judged_digest, one.committed) for one in shown if can_go_stale(one)}
        began = time.monotonic()
        if passes - self._passes or (passes and began >= self._due_at):
            now, needs_head = PresentDigests(self._ctx), any(of_head for _, of_head in passes)
            self._digests = Digests(now.of(False), now.of(True) if needs_head else None)
            self._read_at = time.monotonic()
            gap = max(_SHORTEST_GAP_SEC, (self._read_at - began) * _GAP_PER_SECOND_SPENT)
            self._due_at = self._read_at + gap
        self._passes = passes
        return self._digests if time.monotonic() - self._read_at < _BELIEVED_FOR_SEC else NOT_READ

    def hurry(self) -> None:
        """Brings the next read forward, since the user may just have edited. For any thread."""
        self._due_at = min(self._due_at, self._read_at + _SHORTEST_GAP_SEC)
