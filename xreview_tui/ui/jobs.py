"""Running use cases off the event loop."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from xreview_tui.api import Observer

_LOOK_SEC = 0.1


class Jobs:
    def __init__(self) -> None:
        self._any_order = ThreadPoolExecutor(16, "job")
        self._in_order = ThreadPoolExecutor(1, "ordered-job")
        self._unfinished: dict[Future[Any], str] = {}
        self._finishing = threading.Event()

    def wait_for(self, answer: "Future[bool]") -> bool:
        """Blocks a job's thread until the user has answered. Quitting counts as no."""
        while not self._finishing.is_set():
            if wait([answer], _LOOK_SEC).done:
                return answer.result()
        return False

    @property
    def is_finishing(self) -> bool:
        """Whether the user has quit, so that no job should go on waiting."""
        return self._finishing.is_set()

    def submit(self, doing: str, job: Callable[[], Any], in_order: bool) -> "Future[Any]":
        future = (self._in_order if in_order else self._any_order).submit(job)
        self._unfinished[future] = doing
        future.add_done_callback(self._unfinished.pop)
        return future

    @property
    def unfinished(self) -> list[str]:
        return [doing for doing in list(self._unfinished.values()) if doing]

    def finish(self) -> None:
        """Waits for all jobs, so that quitting leaves no half snapshot and loses no mark."""
        self._finishing.set()
        self._in_order.shutdown()
        self._any_order.shutdown()


class ProgressObserver(Observer):
    """Turns what a use case reports, on any thread, into one line of text."""

    def __init__(
        self,
        show: Callable[[str], object],
        warn: Callable[[str], object],
        ask: Callable[[str, str], bool] = lambda question, details: False,
    ) -> None:
        self._show, self._warn, self._ask = show, warn, ask
        self._percent = -1

    def progress(self, phase: str, done: int, total: int) -> None:
        percent = 100 * done // max(total, 1)
        if percent != self._percent:
            self._percent = percent
            bar = "█" * (percent // 10) + "▁" * (10 - percent // 10)
            self._show(f"{phase} {bar} {done:,} of {total:,} files")

    def confirm(self, question: str, details: str = "") -> bool:
        return self._ask(question, details)

    def notice(self, text: str) -> None:
        self._show(text)
        self._warn(text)
