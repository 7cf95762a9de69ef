"""The dialog in which a person decides, once the gate has failed too often."""

from textual.app import ComposeResult
from textual.containers import HorizontalGroup
from textual.widgets import Static

from xreview_tui.api import Project
from xreview_tui.core.results import TaskView
from xreview_tui.ui.dialogs import decisions
from xreview_tui.ui.dialogs.basic import Dialog, Scroller, button
from xreview_tui.ui.text import MUTED, line, prose


class Escalation(Dialog[None]):
    AUTO_FOCUS = "#leave"
    HINT = "←→ choose · ↑↓ scroll · esc later"

    def __init__(self, project: Project, task: TaskView) -> None:
        super().__init__(f"The gate of {task.branch} has escalated", danger=True)
        self._project, self._escalated = project, task

    def body(self) -> ComposeResult:
        fails, summary = self._escalated.fails_in_a_row, self._escalated.dispute_summary
        yield Static(line(f"FAIL {fails} times in a row. The reviewer's own summary:", "bold"))
        words = prose(summary, limit=len(summary)) if summary else line("It gave none.", MUTED)
        yield Scroller(Static(words))
        with HorizontalGroup(classes="buttons"):
            yield button("Later", "leave")
            yield button("Another round", "grant")
            yield button("Override", "override", danger=True)
            yield button("Abandon the task", "abandon", danger=True)

    def action_grant(self) -> None:
        room = self.room
        done = f"One more round is granted. {room.key_for('recheck')} rechecks."
        room.work("granting a round", self._project.task.grant_round, lambda _: room.say(done))
        self.answer(None)

    def action_override(self) -> None:
        decisions.override(self.room, self._project, self.action_leave)

    def action_abandon(self) -> None:
        decisions.abandon(self.room, self._project, self._escalated.branch, self.action_leave)
