"""Keeping every tool call under the time that agents allow, however long its work takes."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait

from mcp.server.mcpserver.exceptions import ToolError

from xreview_tui.cli.mcp.answers import Answer
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.results import GateDenied
from xreview_tui.core.text import printable
from xreview_tui.diagnostics import report_crash

PATIENCE_SEC = 22.0  # Copilot gives up on a call after 30 s, and is the first to.
_MARGIN = 0.9  # A wait for a reviewer ends in time to say which review it was.
_CHECK_OUTPUT = 4000
_CONFINED = "Checks run confined here. If one needs the network, run `xreview gate` in a shell."

Work = Callable[[Callable[[], float]], Answer]  # It is told how many seconds are left.


class Calls:
    """One worker, so that calls take effect in order. What outlasts its call is kept for `wait`."""

    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1)
        self._unclaimed: list[Future[Answer]] = []

    def run(self, work: Work) -> Answer:
        deadline = time.monotonic() + PATIENCE_SEC * _MARGIN
        return self._result(self._worker.submit(work, lambda: max(0, deadline - time.monotonic())))

    def resume(self) -> Answer | None:
        """The oldest call that was left running."""
        return self._result(self._unclaimed.pop(0), 0) if self._unclaimed else None

    def _result(self, future: Future[Answer], place: int | None = None) -> Answer:
        if not wait([future], PATIENCE_SEC).done:
            self._unclaimed.insert(len(self._unclaimed) if place is None else place, future)
            return Answer(running=True, next="Call wait.")
        try:
            return future.result()
        except GateDenied as denial:
            printed = [check.output[-_CHECK_OUTPUT:] for check in denial.failed]
            text = "\n".join([f"{denial.code}: {denial}", _CONFINED, *printed])
        except XreviewError as refusal:
            text = f"{refusal.code}: {refusal}"
        except Exception as error:  # noqa: BLE001 - the package would hide its cause.
            text = f"internal_error: {report_crash(error)}"
        raise ToolError(printable(text))
