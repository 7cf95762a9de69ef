"""The checklist of what completion needs, with the button that finishes the task."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from xreview_tui.api import Project
from xreview_tui.core.completion import Condition
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.headline import Headline
from xreview_tui.core.results import Finishing, Readiness
from xreview_tui.core.steps import FINISH_STEPS, Step
from xreview_tui.ui.dialogs import decisions
from xreview_tui.ui.dialogs.basic import Dialog, button
from xreview_tui.ui.dialogs.report import Report
from xreview_tui.ui.render.blocks import Block
from xreview_tui.ui.render.past import report_blocks
from xreview_tui.ui.render.steps import way_forward
from xreview_tui.ui.room.finishing import finish, may_ask_model
from xreview_tui.ui.text import ACCENT, BAD, GOOD, MUTED, WARN, line
from xreview_tui.ui.widgets.bars import Heading
from xreview_tui.workflow.reviews.finishing import FinishPlan

_TITLES = {
    "checkpoint": "The checkpoint reads zero",
    "findings": "Every BLOCK and WARN has a disposition",
    "gate": "The gate passed this content",
}
_CAVEAT_CHARS = 130  # Two lines each: the smallest terminal has room for no more.
_GATE_TITLES = {
    "override": "You overrode the gate",
    "not_required": "No gate is required",
    "skipped": "No review is needed",
}


class ConditionLine(Static):
    """One line of the checklist. If its condition fails, Enter goes to the cause."""

    BINDINGS = [Binding("enter", "follow")]
    ALLOW_SELECT = False
    condition: Condition | None = None

    @dataclass
    class Followed(Message):
        condition: Condition

    def show(self, condition: Condition | None) -> None:
        self.condition, self.can_focus = condition, bool(condition and not condition.holds)
        self.refresh(layout=True)

    def render(self) -> Content:
        title = _TITLES[self.id or ""]
        if (condition := self.condition) is None:
            return Content.assemble(f"? {title}\n  ", line("not checked yet", MUTED))
        exception = _GATE_TITLES.get(condition.basis or "")
        sign, style = ("✓", WARN if exception else GOOD) if condition.holds else ("○", "")
        way = f"   ▸ enter: {way_forward(condition)}" if self.has_focus and self.can_focus else ""
        detail = line(condition.detail, MUTED if condition.holds else "", 140).wrap(
            max(20, self.size.width - 2)
        )
        heading = Content.assemble((f"{sign} {exception or title}", f"bold {style}"), way)
        return Content("\n  ").join([heading, *detail])

    def action_follow(self) -> None:
        if self.condition and not self.condition.holds:
            self.post_message(self.Followed(self.condition))

    def on_click(self) -> None:
        self.action_follow()


def _can_finish(plan: FinishPlan) -> bool:
    readiness = plan.readiness
    is_empty = readiness.gate.basis == "unreviewed" and not readiness.round_due
    is_done = readiness.ok and readiness.completed
    return not (plan.waiting or is_done or (is_empty and plan.asks_model))


def _plan_text(plan: FinishPlan) -> Content:
    """Says what `finish` would do, and whether that asks a model; or else why it would stop."""
    if plan.waiting:
        details = {condition.detail for condition in plan.readiness.conditions}
        reasons = " ".join(reason for reason in plan.waiting if reason not in details)
        why = reasons or "Fix or settle what is open first."
        return line(f"Finish cannot go on yet. {why}", WARN, 220)
    if not _can_finish(plan):
        return line("The task is complete." if plan.readiness.ok else "Nothing to review yet.")
    rest = "" if plan.step.action == "complete" else ", and go on as far as it can"
    if plan.asks_model:
        cost = line("That asks a model.", f"bold {WARN}")
    elif may_ask_model(plan):
        cost = line("That may ask a model.", f"bold {WARN}")
    else:
        cost = line("That asks no model.", f"bold {GOOD}")
    return Content.assemble(f"Finish will {FINISH_STEPS[plan.step.action]}{rest}.\n", cost)


class Completion(Dialog[tuple[Project, Condition]]):
    """The checklist. It dismisses with a failing condition that the user wants to fix."""

    AUTO_FOCUS = ""
    BINDINGS = [
        Binding("down,j", "app.focus_next"),
        Binding("up,k", "app.focus_previous"),
        Binding("w", "next_worktree"),
    ]
    HINT = "↑↓ choose · esc dismiss"

    def __init__(self, close_sandboxes: Callable[[Project, Callable[[], object]], object]) -> None:
        """Builds the checklist. `close_sandboxes` is given what to do once they are closed."""
        super().__init__("Finish the task")
        self._lines = [ConditionLine(id=name) for name in _TITLES]
        self._outcome, self._caveats = Static(id="outcome"), Static(id="caveats")
        self._leave, self._finish = button("Dismiss", "leave"), button("Finish", "finish")
        self._override = button("Override gate", "override")
        self._close, self._close_sandboxes = button("Close sandboxes", "close"), close_sandboxes
        self._project = self.room.project
        self._plan: FinishPlan | None = None
        self._steps: list[Step] = []  # those of a `finish` that is under way
        self._is_finishing = False
        self._looks = 0

    def body(self) -> ComposeResult:
        yield from self._lines
        yield self._outcome
        yield self._caveats
        yield HorizontalGroup(
            self._leave, self._close, self._override, self._finish, classes="buttons"
        )

    def on_mount(self) -> None:
        if self.room.projects()[1:]:
            self.frame.border_subtitle = line(f"w next worktree · {self.HINT}", "dim")
        self._check()
        self.watch(self.room, "heading", self._follow, init=False)

    def _follow(self, heading: Heading) -> None:
        if isinstance(heading.headline, Headline) and not self._is_finishing:
            self._look()

    def _wait(self, note: str) -> None:
        """Takes the buttons away until there is a new plan."""
        self._plan, self._looks = None, self._looks + 1
        self.set_focus(None)
        self._finish.disabled = True
        self._override.display = self._close.display = False
        self._outcome.update(line(note, MUTED))
        self._show_caveats([])

    def _check(self) -> None:
        self._wait("Checking…")
        self._look()

    def _look(self) -> None:
        self._looks += 1
        arrived = partial(self._arrived, self._looks)
        self.room.work("", self._project.preview_finish, arrived, arrived)

    def _arrived(self, look: int, found: FinishPlan | XreviewError) -> None:
        if look != self._looks or not self.is_attached:
            return
        if isinstance(found, FinishPlan):
            self._show(found)
            return
        self._wait("")
        for entry in self._lines:
            entry.show(None)
        self._outcome.update(line(str(found), BAD, 400))
        self.set_focus(self._leave)

    def _show_conditions(self, readiness: Readiness) -> None:
        self.frame.border_title = line(f"Finish the task on {readiness.branch}")
        for entry, condition in zip(self._lines, readiness.conditions, strict=True):
            entry.show(condition)

    def _show(self, plan: FinishPlan) -> None:
        before, self._plan, readiness = self._plan, plan, plan.readiness
        self._show_conditions(readiness)
        checkpoint, findings, gate = self._lines
        self._finish.disabled = not _can_finish(plan)
        self._override.display = gate.can_focus
        self._close.display = checkpoint.can_focus and bool(plan.waiting)
        self._outcome.update(_plan_text(plan))
        self._show_caveats(readiness.caveats if readiness.gate.holds else [])
        if before is None or before.step != plan.step or self.focused is None:
            causes = (gate,) if plan.step.action in ("decide", "start") else (findings, gate)
            stops = (entry for entry in (*causes, checkpoint) if entry.can_focus and plan.waiting)
            self.set_focus(self._finish if _can_finish(plan) else next(stops, self._leave))
        if readiness.ok and readiness.completed:
            self._read_report(readiness)

    def _show_caveats(self, caveats: list[str]) -> None:
        self._caveats.update(
            Content("\n").join(line(text, WARN, _CAVEAT_CHARS) for text in caveats)
        )
        self._caveats.display = bool(caveats)

    def _read_report(self, readiness: Readiness) -> None:
        def show(blocks: list[Block]) -> None:
            if self.app.screen is self:
                self.answer(None)
                self.room.push_screen(
                    Report("Completed. The report is in final-report.md.", blocks)
                )

        report = self._project.task.report
        self.room.work("", lambda: report_blocks(report(readiness.task_id)), show)

    def action_finish(self) -> None:
        if plan := self._plan:
            self._is_finishing = True
            self._wait("Finishing…")
            finish(self.room, self._project, plan, self._tick, self._ended)

    def _tick(self, step: Step, readiness: Readiness) -> None:
        """Ticks off the steps before this one, and the conditions that they have met."""
        if not self.is_attached:
            return
        self._is_finishing = True
        self._wait("")
        self._steps += [step] * (self._steps[-1:] != [step])
        self._show_conditions(readiness)
        *done, present = (FINISH_STEPS[one.action] for one in self._steps[-4:])
        lines = [*(line(f"✓ {words}", GOOD) for words in done), line(f"● {present}…", ACCENT)]
        self._outcome.update(Content("\n").join(lines))

    def _ended(self, result: Finishing | None) -> None:
        self._is_finishing, self._steps = False, []
        if result and result.completed:
            self.room.say("The task is complete.", toast=not self.is_attached)
        elif result:
            is_news = not self.is_attached or bool(result.next and result.next.again)
            self.room.say(" ".join(result.waiting), "warning", toast=is_news)
        if self.is_attached:
            self._check()

    def action_next_worktree(self) -> None:
        projects = self.room.projects()
        if self._project in projects and not self._is_finishing:
            self._project = projects[(projects.index(self._project) + 1) % len(projects)]
            self._check()

    def action_close(self) -> None:
        self._close_sandboxes(self._project, self._check)

    def action_override(self) -> None:
        decisions.override(self.room, self._project, self._check)

    def on_condition_line_followed(self, message: ConditionLine.Followed) -> None:
        self.answer((self._project, message.condition))
