"""Keeping every tool call under the time that agents allow, and ending one that is cancelled."""

import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import ContextVar
from typing import Any

from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.mcpserver.exceptions import ToolError

from xreview_tui.api import Observer
from xreview_tui.cli.mcp.answers import Answer
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.results import GateDenied
from xreview_tui.core.steps import Step
from xreview_tui.core.text import printable
from xreview_tui.core.views import ReviewView
from xreview_tui.diagnostics import report_crash

PATIENCE_SEC = 22.0  # Copilot gives up on a call after 30 s, and is the first to.
_MARGIN = 0.9  # A wait for a reviewer ends in time to say which review it was.
_CHECK_OUTPUT = 4000
_CONFINED = "Checks run confined here. If one needs the network, run `xreview finish` in a shell."


class Call(Observer):
    """One tool call. Once it is cancelled, its work ends at the next step that it reports."""

    def __init__(self) -> None:
        self._deadline = time.monotonic() + PATIENCE_SEC * _MARGIN
        self.is_cancelled = False
        self.begins_a_turn = False  # `finish` may also just wait for one
        self.stop_turn: Callable[[], object] | None = None  # if it has started one

    def seconds_left(self) -> float:
        return max(0, self._deadline - time.monotonic())

    def require_wanted(self) -> None:
        """Raise if the client has cancelled this call."""
        if self.is_cancelled:
            raise XreviewError("cancelled", "The client cancelled this call.", "Call it again.")

    def progress(self, phase: str, done: int, total: int) -> None:
        self.require_wanted()

    def notice(self, text: str) -> None:
        self.require_wanted()

    def step(self, step: Step) -> None:
        self.require_wanted()
        self.begins_a_turn |= step.action in ("gate", "recheck")

    def created(self, review_id: str) -> None:
        self.require_wanted()

    def waiting(self, review: ReviewView) -> None:
        self.require_wanted()


_CALL: ContextVar[Call] = ContextVar("call")


class Calls:
    """Runs tool calls in order on one worker, and keeps for `wait` what outlasts its call."""

    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1)
        self._unclaimed: list[Future[Answer]] = []
        self._unanswered: dict[str, Call] = {}

    async def track(
        self, ctx: ServerRequestContext[Any, Any], call_next: CallNext
    ) -> HandlerResult:
        """Match a client's cancellation to its call, as the server's middleware.

        A client that only goes away has cancelled nothing: a review outlives whoever started it.
        """
        if ctx.method == "notifications/cancelled":
            self._cancel(str((ctx.params or {}).get("requestId")))
        if ctx.method != "tools/call":
            return await call_next(ctx)
        call = self._unanswered[str(ctx.request_id)] = Call()
        _CALL.set(call)
        try:
            return await call_next(ctx)
        finally:
            self._unanswered.pop(str(ctx.request_id), None)

    def _cancel(self, request_id: str) -> None:
        if call := self._unanswered.get(request_id):
            call.is_cancelled = True
            self._worker.submit(_stop, call)  # After its work, which may just be starting a turn.

    def run(self, work: Callable[[Call], Answer]) -> Answer:
        """Run the work, and return its answer, or "still running" if it takes too long.

        The `wait` that follows is for this call, and not for an answer that was ready before it.
        """
        call, passed_by = _CALL.get(), [future for future in self._unclaimed if future.done()]
        future, answer = self._worker.submit(work, call), _STILL_RUNNING
        if wait([future], PATIENCE_SEC).done:
            answer = _answer(future)
        elif not call.is_cancelled:
            self._unclaimed.append(future)
        if answer.running:
            self._unclaimed = [other for other in self._unclaimed if other not in passed_by]
        return answer

    def resume(self) -> Answer | None:
        """Wait again for the oldest call that was left running. None if there is none.

        It stays for the next `wait` if this one is cancelled.
        """
        if not self._unclaimed:
            return None
        future = self._unclaimed[0]
        if not wait([future], PATIENCE_SEC).done or _CALL.get().is_cancelled:
            return _STILL_RUNNING
        self._unclaimed = [other for other in self._unclaimed if other is not future]
        return _answer(future)


_STILL_RUNNING = Answer(running=True, next="Call wait.")


def _stop(call: Call) -> None:
    try:
        if call.stop_turn:
            call.stop_turn()
    except Exception as error:  # noqa: BLE001 - no call is left to answer with it.
        print(f"xreview: a cancelled review goes on: {report_crash(error)}", file=sys.stderr)


def _answer(future: Future[Answer]) -> Answer:
    """Return a finished call's answer, or raise its error as a tool's error."""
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
