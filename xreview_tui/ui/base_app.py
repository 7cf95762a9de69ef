"""What every screen and dialog may ask of the app: the project, the state, notices and jobs."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

from textual.message import Message
from textual.notifications import Notify, SeverityLevel
from textual.reactive import var
from textual.screen import Screen

from xreview_tui.api import Project, XreviewError
from xreview_tui.core.text import clip, printable
from xreview_tui.core.views import FindingView, ReviewView
from xreview_tui.diagnostics import report_crash
from xreview_tui.ui import desktop, keys
from xreview_tui.ui.jobs import Jobs
from xreview_tui.ui.render.news import News, news
from xreview_tui.ui.room.state import RoomState
from xreview_tui.ui.textual_internals import QuietlyCrashingApp
from xreview_tui.ui.toasts import Toast
from xreview_tui.ui.widgets.bars import Heading, heading_of
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.watch.monitor import Monitor, Update

T = TypeVar("T")
OfReview = TypeVar("OfReview", ReviewView, FindingView)

_MAX_TOASTS_AT_ONCE = 3


class Redraw(Message, bubble=False):
    pass


class RoomApp(QuietlyCrashingApp):
    heading = var(Heading())

    def __init__(self, project: Project) -> None:
        super().__init__()
        self.jobs = Jobs()
        self.messages: deque[tuple[float, SeverityLevel, str]] = deque(maxlen=200)
        self.chosen_keys, self.warnings = keys.chosen_keys(project.settings.keys)
        self.draw: Callable[[], None] = lambda: None  # the main screen's, once there is one
        self._open(project)

    def _open(self, project: Project) -> None:
        """Switch to a project: create its state, monitor and heading."""
        self.project, self.state = project, RoomState(lambda: self.draw())
        self._projects = {project.context: project}
        waiting: deque[Update] = deque(maxlen=1)  # Only the newest is worth drawing.

        def hear(update: Update) -> None:
            waiting.append(update)
            self.call_later(self._take_update)

        self._waiting, self.monitor = waiting, Monitor(project.context, hear)
        checkpoint = None
        with suppress(XreviewError):  # The first board says why.
            checkpoint = project.checkpoint()
        self.heading = Heading(project.root.name, checkpoint=checkpoint)

    def _project_for(self, ctx: Context) -> Project:
        if ctx not in self._projects:
            self._projects[ctx] = Project.for_context(ctx)
        return self._projects[ctx]

    def project_of(self, review_id: str) -> Project:
        """Returns the project that has this review. Whatever is done to it is done there."""
        place = self.state.board.places.get(review_id)
        return self._project_for(place.ctx) if place else self.project

    def worktree_of(self, review_id: str) -> Project:
        """Returns the project whose files it reviews. Only a background review's is another."""
        place = self.state.board.places.get(review_id)
        return self._project_for(place.tree) if place else self.project

    def by_project(self, items: Iterable[OfReview]) -> dict[Project, list[OfReview]]:
        groups: dict[Project, list[OfReview]] = {}
        for item in items:
            groups.setdefault(self.project_of(item.review_id), []).append(item)
        return groups

    def projects(self, with_background: bool = False) -> list[Project]:
        """Returns the repository's worktrees, this one first."""
        places = (p for p in self.state.board.others if with_background or not p.is_background)
        return [self.project, *(self._project_for(place.ctx) for place in places)]

    def switch_project(self, project: Project) -> None:
        self.monitor.stop()
        self._open(project)
        self.draw()
        self.monitor.start()
        for notice in project.trust_notices():
            self.say(notice, "warning")

    def _take_update(self) -> None:
        if not self._waiting or not self.screen_stack:
            return
        before, update = self.state.update, self._waiting.pop()
        self.heading = heading_of(self.project.root.name, update, self.key_for)
        self.state.show(update)
        if before and not before.board.problem:
            self._announce(list(news(before.board, update.board)))

    def _announce(self, items: list[News]) -> None:
        for number, (text, severity) in enumerate(items):
            self.say(text, severity, toast=number < _MAX_TOASTS_AT_ONCE)
        if items and self.project.settings.ui.bell:
            self.bell()
        if items and self.project.settings.ui.desktop_notifications:
            self.work("", lambda: desktop.notify(" ".join(text for text, _ in items)))

    def redraw(self) -> None:
        """Asks every screen to draw the reader's state again."""
        for screen in self.screen_stack:
            screen.post_message(Redraw())

    def key_for(self, action: str) -> str:
        return keys.key_text(next(iter(keys.keys_of(action, self.chosen_keys)), "no key"))

    def say(self, text: str, severity: SeverityLevel = "information", toast: bool = True) -> None:
        """Shows a notice as plain text, and keeps it in the list of messages."""
        self.messages.append((time.time(), severity, printable(clip(text, 5000))))
        if toast:
            seconds = {"information": 3, "warning": 6, "error": 10}[severity]
            shown = printable(clip(text, 400))
            self.post_message(Notify(Toast(shown, "", severity, seconds, markup=False)))

    def work(
        self,
        doing: str,
        job: Callable[[], T],
        then: Callable[[T], object] | None = None,
        refused: Callable[[XreviewError], object] | None = None,
        in_order: bool = False,
    ) -> None:
        """Runs `job` off the event loop, then `then` on it. A refusal is shown, or handed on.

        `doing` is empty for a job that only reads.
        """
        future = self.jobs.submit(doing, job, in_order)
        future.add_done_callback(lambda _: self.call_later(self._finished, future, then, refused))
        if doing:
            future.add_done_callback(lambda _: self.monitor.refresh())

    def _finished(
        self,
        future: "Future[T]",
        then: Callable[[T], object] | None,
        refused: Callable[[XreviewError], object] | None,
    ) -> None:
        """Pass a finished job's result to `then`, or its error to `refused` or the user."""
        if not self.screen_stack:
            return
        if (error := future.exception()) is None:
            if then:
                then(future.result())
            return
        if isinstance(error, OSError):
            try:
                self.project.checkpoint()
            except XreviewError as gone:  # The project's own going explains it better.
                error = gone
        if not isinstance(error, XreviewError):
            cause = f"{error}." if isinstance(error, OSError) else report_crash(error)
            error = XreviewError("unexpected", f"That failed. {cause}", "Try it again.")
        if refused:
            refused(error)
        else:
            self.say(str(error), "error")

    def ask(self, dialog: Screen[T], then: Callable[[T], object]) -> None:
        """Opens a dialog, and calls `then` with any answer but None and False."""

        def answered(answer: T | None) -> None:
            if answer is not None and answer is not False:
                then(answer)

        self.push_screen(dialog, answered)
