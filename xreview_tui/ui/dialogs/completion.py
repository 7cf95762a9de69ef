"""The checklist of what completion needs, with the button that completes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from xreview_tui.core.completion import Condition
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.results import Readiness
from xreview_tui.ui.dialogs import decisions
from xreview_tui.ui.dialogs.basic import Dialog, button
from xreview_tui.ui.dialogs.report import Report
from xreview_tui.ui.render.blocks import Block
from xreview_tui.ui.render.past import report_blocks
from xreview_tui.ui.render.steps import way_forward
from xreview_tui.ui.text import BAD, GOOD, MUTED, WARN, line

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
        sign, style = ("✓", WARN if exception else GOOD) if condition.holds else ("✗", BAD)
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


class Completion(Dialog[Condition]):
    """The checklist. It dismisses with a failing condition that the user wants to fix."""

    AUTO_FOCUS = ""
    BINDINGS = [Binding("down,j", "app.focus_next"), Binding("up,k", "app.focus_previous")]
    HINT = "↑↓ choose · esc dismiss"

    def __init__(self, close_sandboxes: Callable[[Callable[[], object]], object]) -> None:
        """Builds the checklist. `close_sandboxes` is given what to do once they are closed."""
        super().__init__("Complete the task")
        self._lines = [ConditionLine(id=name) for name in _TITLES]
        self._outcome = Static(id="outcome")
        self._caveats = Static(id="caveats")
        self._leave, self._override = (
            button("Dismiss", "leave"),
            button("Override gate", "override"),
        )
        self._close, self._close_sandboxes = button("Close sandboxes", "close"), close_sandboxes
        self._complete = button("Complete", "complete")

    def body(self) -> ComposeResult:
        yield from self._lines
        yield self._outcome
        yield self._caveats
        yield HorizontalGroup(
            self._leave, self._close, self._override, self._complete, classes="buttons"
        )

    def on_mount(self) -> None:
        self._override.display = self._close.display = False
        self._check()

    def _check(self) -> None:
        self._run("", self.room.project.check, "Checking…")

    def _run(self, doing: str, job: Callable[[], Readiness], note: str) -> None:
        self._complete.disabled = True
        self._outcome.update(line(note, MUTED))
        self._show_caveats([])
        self.room.work(doing, job, self._show, self._refused)

    def _refused(self, refusal: XreviewError) -> None:
        self.room.say(str(refusal), "error", toast=not self.is_attached)
        if self.is_attached:
            for entry in self._lines:
                entry.show(None)
            self._outcome.update(line(str(refusal), BAD, 400))
            self.set_focus(self._leave)

    def _show(self, readiness: Readiness) -> None:
        if readiness.report:
            self.room.say(f"Completed: {readiness.report}", toast=not self.is_attached)
        if not self.is_attached:
            return
        for entry, condition in zip(self._lines, readiness.conditions, strict=True):
            entry.show(condition)
        failing = [entry for entry in self._lines if entry.can_focus]
        self._complete.disabled = not readiness.ok or readiness.completed
        self._override.display = self._lines[-1] in failing
        self._close.display = self._lines[0] in failing
        style = WARN if readiness.caveats else GOOD
        if failing:
            outcome = line(f"Blocked: {len(failing)} of the 3 conditions not met.", f"bold {BAD}")
        elif readiness.completed:
            outcome = line("Completed. The report is in final-report.md.", f"bold {style}")
        else:
            outcome = line("All three are met. Completing writes final-report.md.", style)
        self._outcome.update(outcome)
        self._show_caveats([] if failing else readiness.caveats)  # Failures need the room.
        ready = self._leave if self._complete.disabled else self._complete
        self.set_focus(failing[0] if failing else ready)
        if readiness.completed:
            project, title = self.room.project, outcome.plain
            read = partial(self._show_report, title)
            self.room.work("", lambda: report_blocks(project.task.report(readiness.task_id)), read)

    def _show_caveats(self, caveats: list[str]) -> None:
        self._caveats.update(
            Content("\n").join(line(text, WARN, _CAVEAT_CHARS) for text in caveats)
        )
        self._caveats.display = bool(caveats)

    def _show_report(self, title: str, blocks: list[Block]) -> None:
        if self.app.screen is self:
            self.answer(None)
            self.room.push_screen(Report(title, blocks))

    def action_close(self) -> None:
        self._close_sandboxes(self._check)

    def on_condition_line_followed(self, message: ConditionLine.Followed) -> None:
        self.answer(message.condition)

    def action_complete(self) -> None:
        self._run("completing the task", self.room.project.complete, "Checking again…")

    def action_override(self) -> None:
        decisions.override(self.room, self._check)
