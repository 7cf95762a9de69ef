"""What one review's reviewers are doing: each call, denial and retry, and what it costs."""

import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.core.activity import Activity
from xreview_tui.core.receipts import Usage, total_usage
from xreview_tui.core.reviews import SOLE_MEMBER
from xreview_tui.core.views import ReviewView
from xreview_tui.runtime.live import read_activity
from xreview_tui.runtime.sandbox import ACTIVITY, STDERR, STDOUT
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.signals import live_of

if TYPE_CHECKING:
    import psutil

KEPT_STEPS = 500
_SAMPLE_EVERY_SEC = 3.0


class Load(Struct, frozen=True):
    processes: int
    memory_bytes: int
    cpu_percent: float | None  # None until there are two samples


class Timeline(Struct, frozen=True, kw_only=True):
    review_id: str
    member: str | None
    steps: tuple[tuple[str, Activity], ...]  # with its member; a call has its result
    usage: Usage
    load: Load | None
    problem: str | None


def member_names(view: ReviewView) -> list[str]:
    """Returns the names of the members whose logs the review's latest turn has.

    A debate goes to one member of a panel, whose files are still in its own folder.
    """
    running = [a.member for a in view.attempts if a.turn == view.turn]
    return [member.name for member in view.members] or running[-1:] or [SOLE_MEMBER]


def raw_log(ctx: Context, view: ReviewView, member: str | None) -> Path | None:
    sandbox = ctx.sandbox(view.review_id)
    folder = sandbox.member_folder(member or member_names(view)[0])
    logs = (folder / name for name in (STDOUT, "stdout.log")) if sandbox.is_own_folder() else ()
    return next((log for log in logs if log.is_file() and not log.is_symlink()), None)


def stderr_log(stdout_log: Path) -> Path:
    """The log of the same reviewer's stderr."""
    return stdout_log.with_name(STDERR)


class _Feed:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._offset: int | None = None
        self.steps: deque[Activity] = deque(maxlen=KEPT_STEPS)

    def read(self) -> None:
        new, offset = read_activity(self._path, self._offset)
        if offset < (self._offset or 0):
            self.steps.clear()
        self._offset = offset
        for step in new:
            self._take(step)

    def _take(self, step: Activity) -> None:
        """Append a step, or merge a result or denial into the call that it answers."""
        if step.kind in ("result", "denial") and step.call is not None:
            for back, earlier in enumerate(reversed(self.steps), 1):
                if earlier.kind == "attempt":
                    break
                if earlier.call == step.call:
                    kind = "denial" if step.kind == "denial" else earlier.kind
                    seconds = earlier.seconds if step.seconds is None else step.seconds
                    status = step.status or earlier.status
                    self.steps[-back] = replace(earlier, kind=kind, status=status, seconds=seconds)
                    return
        if step.kind != "result":
            self.steps.append(step)


class _Meter:
    """Measures a reviewer's processes. CPU is the time that they used between two samples."""

    def __init__(self) -> None:
        self._at = 0.0
        self._used: dict[psutil.Process, float] = {}
        self._load: Load | None = None

    def sample(self, pids: list[int]) -> Load | None:
        import psutil

        now = time.monotonic()
        if now - self._at < _SAMPLE_EVERY_SEC:
            return self._load
        tree, used, memory = [], {}, 0
        for pid in pids:
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                tree += [root := psutil.Process(pid), *root.children(recursive=True)]
        for process in tree:
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied), process.oneshot():
                used[process] = sum(process.cpu_times()[:2])
                memory += process.memory_info().rss
        spent = sum(total - self._used.get(process, 0) for process, total in used.items())
        cpu = round(100 * spent / (now - self._at), 1) if self._used else None
        self._at, self._used = now, used
        self._load = Load(len(used), memory, cpu) if used else None
        return self._load


class TimelineReader:
    """Follows one review, or one member of it, reading only what was appended."""

    def __init__(self, ctx: Context, review_id: str, member: str | None) -> None:
        self.about = review_id, member
        self._sandbox = ctx.sandbox(review_id)
        self._feeds: dict[str, _Feed] = {}
        self._meter = _Meter()

    def read(self, view: ReviewView) -> Timeline:
        review_id, member = self.about
        names = [member] if member else member_names(view)
        steps, lives, problem = [], [], None
        for name in names if self._sandbox.is_own_folder() else ():
            feed = self._feeds.setdefault(name, _Feed(self._sandbox.member_folder(name) / ACTIVITY))
            try:
                feed.read()
            except OSError as error:
                problem = f"Its {ACTIVITY} cannot be read: {error.strerror or error}."
            steps += [(name, step) for step in feed.steps]
            live = live_of(self._sandbox, name, view.turn)[0] if view.running else None
            lives += [live] if live and live.phase != "ended" else []
        if len(names) > 1:
            steps.sort(key=lambda step: step[1].at)
        ended = [a.usage for a in view.attempts if a.outcome and member in (None, a.member)]
        pids = [live.pid for live in lives if live.pid and live.pid > 0]
        return Timeline(
            review_id=review_id,
            member=member,
            steps=tuple(steps[-KEPT_STEPS:]),
            usage=total_usage([*ended, *(live.usage for live in lives)]),
            load=self._meter.sample(pids) if pids else None,
            problem=problem,
        )
