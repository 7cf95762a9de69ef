"""Running `finish` for the checklist. It does only what the user was shown, or else asks."""

from collections.abc import Callable
from functools import partial

from xreview_tui.api import Observer, Project, XreviewError
from xreview_tui.core.agents import AGENT_FAMILIES
from xreview_tui.core.families import HUMAN
from xreview_tui.core.results import Finishing, Readiness
from xreview_tui.core.steps import Step
from xreview_tui.core.views import ReviewView
from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.dialogs.pick import Pick
from xreview_tui.ui.room.footprints import touched
from xreview_tui.ui.room.runner import begin
from xreview_tui.workflow.reviews.finishing import FinishPlan

_STOPPED = "finish_stopped"

Tick = Callable[[Step, Readiness], object]


def may_ask_model(plan: FinishPlan) -> bool:
    """Whether a `finish` that begins so can come to a round. It may, after a review has ended."""
    return plan.asks_model or plan.step.action in ("wait", "cancel")


class _Supervision(Observer):
    """Hears each step on the job's thread, before it is taken, and stops one that is not agreed."""

    def __init__(
        self, room: RoomApp, project: Project, shown: FinishPlan, tick: Tick, inner: Observer
    ) -> None:
        self._room, self._project, self._shown = room, project, shown
        self._tick, self._inner = tick, inner
        self._agreed: set[str] = set()
        self._unstarted: Step | None = None

    def progress(self, phase: str, done: int, total: int) -> None:
        self._inner.progress(phase, done, total)

    def notice(self, text: str) -> None:
        self._inner.notice(text)

    def confirm(self, question: str, details: str = "") -> bool:
        return self._inner.confirm(question, details)

    def step(self, step: Step) -> None:
        is_round = step.action in ("gate", "recheck") and "--reuse" not in step.arguments
        if is_round and not may_ask_model(self._shown):
            raise XreviewError(_STOPPED, "The work has changed, and now needs a review.", "")
        plan = self._project.preview_finish()
        if step.action in ("cancel", "close"):
            self._ask_about_orphans({step.review_id or "", *plan.to_close})
        self._unstarted = step
        self._room.call_later(self._tick, step, plan.readiness)

    def waiting(self, review: ReviewView) -> None:
        if self._room.jobs.is_finishing:
            raise XreviewError(_STOPPED, f"{review.name} goes on.", "")
        if step := self._unstarted:  # Its review now counts toward the checkpoint.
            self._unstarted = None
            self._inner.notice(f"waiting for {review.name}")
            self._room.call_later(self._tick, step, self._project.check())

    def _ask_about_orphans(self, names: set[str]) -> None:
        views = (self._project.status(name) for name in sorted(names - self._agreed) if name)
        if orphans := [view for view in views if view.orphan]:
            details = "\n".join(text.plain for text in touched(self._project, orphans, True))
            if not self.confirm("Finishing forces these orphans closed.", details):
                raise XreviewError(_STOPPED, "The orphans stay, and so the task is open.", "")
            self._agreed |= {view.review_id for view in orphans}


def finish(
    room: RoomApp,
    project: Project,
    shown: FinishPlan,
    tick: Tick,
    ended: Callable[[Finishing | None], object],
    author: str | tuple[()] = (),
) -> None:
    """Takes the task as far as it can go. `ended` gets None after a refusal."""

    def run(observer: Observer) -> Finishing:
        supervision = _Supervision(room, project, shown, tick, observer)
        return project.finish(observer=supervision, author=author)

    def ask_for_author(_: XreviewError) -> None:
        choice = Pick("Who wrote this work? Another family reviews it", [*AGENT_FAMILIES, HUMAN])
        room.ask(choice, partial(finish, room, project, shown, tick, ended))

    def stopped(refusal: XreviewError) -> None:
        room.say(refusal.message, "warning")

    remedies = {"author_unknown": ask_for_author, _STOPPED: stopped}
    begin(room, project, "Finishing the task", run, ended, partial(ended, None), remedies)
