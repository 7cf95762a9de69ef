"""The keys that end things: an attempt, a review, an escalation, the task."""

from functools import partial
from typing import TYPE_CHECKING

from textual.content import Content

from xreview_tui.core.completion import Condition
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import age_text, counted, short_list, size_text
from xreview_tui.ui.room.availability import finished
from xreview_tui.ui.room.turns import TurnActions
from xreview_tui.ui.text import MUTED, WARN, dotted, line
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.views import ReviewView

if TYPE_CHECKING:
    from xreview_tui.workflow.reviews.closing import Closing


def _touched(ctx: Context, views: list[ReviewView], deletes: bool) -> list[Content]:
    """What would be deleted or stopped. It walks each sandbox."""
    from xreview_tui.workflow.reviews.cleanup import footprint

    lines = []
    for view in views:
        found = footprint(ctx, view)
        size = "size unknown" if found.size_bytes is None else size_text(found.size_bytes)
        age = None if found.age_sec is None else f"touched {age_text(max(0, found.age_sec))} ago"
        waiting = sum(finding.open for finding in view.findings) if deletes else 0
        left = line(f"{counted(waiting, 'finding')} open", WARN) if waiting else None
        lines.append(dotted(line(view.review_id, "bold"), view.state, size * deletes, age, left))
        processes = short_list([f"{name} ({pid})" for pid, name in found.processes])
        lines.append(
            (
                line(f"stops {processes}", WARN) if processes else line("no live process", MUTED)
            ).pad_left(2)
        )
    return lines


class EndingActions(TurnActions):
    def action_cancel(self) -> None:
        from xreview_tui.ui.dialogs import Confirm
        from xreview_tui.workflow.turns.waiting import cancel

        if (review := self.review_for("cancel")) is None:
            return
        ctx, name = self.room.ctx, review.review_id

        def confirm(lines: list[Content]) -> None:
            body: list[str | Content] = [*lines, "", "It gives no verdict. The sandbox stays."]
            self.ask(
                Confirm(f"Cancel {name}?", body, "Stop it"),
                lambda _: self.begin(f"Cancelling {name}", lambda _: cancel(ctx, name)),
            )

        self.room.work("", partial(_touched, ctx, [review], False), confirm)

    def action_close(self) -> None:
        if review := self.review_for("close"):
            self._offer_to_close([review])

    def action_close_finished(self) -> None:
        if self.allows("close_finished"):
            self._offer_to_close(finished(self.board))

    def _offer_to_close(self, views: list[ReviewView]) -> None:
        from xreview_tui.ui.dialogs import Confirm

        what = views[0].review_id if len(views) == 1 else counted(len(views), "review")

        def confirm(lines: list[Content]) -> None:
            kept = "Its record and its findings stay." if len(views) == 1 else "The records stay."
            if any(view.foreign for view in views):
                kept = "Of one that this ledger did not make, no record stays."
            body: list[str | Content] = [*lines, "", f"This deletes the sandbox. {kept}"]
            verb = "Stop and close" if any(view.running for view in views) else "Close"
            self.ask(Confirm(f"{verb} {what}?", body, verb), lambda _: self._close(views, what))

        if views[0].state == "proposed":
            dialog = Confirm(f"Decline {what}?", "Nothing has been spent on it.", "Decline")
            self.ask(dialog, lambda _: self._close(views, what))
        else:
            self.room.work("", partial(_touched, self.room.ctx, views, True), confirm)

    def _close(self, views: list[ReviewView], what: str) -> None:
        from xreview_tui.workflow.reviews.closing import close

        names = [view.review_id for view in views]
        # One that has started to run since the operator looked is refused, not killed.
        force = any(view.running for view in views)

        def closed(closing: "Closing") -> None:
            self.room.say(f"Closed {what}. Checkpoint {closing.checkpoint}.")

        self.let_go(names)
        self.room.work(f"closing {what}", partial(close, self.room.ctx, names, force), closed)

    def action_take_over(self) -> None:
        from xreview_tui.workflow.findings.triage import take_over

        if review := self.review_for("take_over"):
            name = review.review_id
            self.room.work(
                f"taking over {name}",
                partial(take_over, self.room.ctx, name),
                lambda _: self.room.say(f"{name} is yours. Its agent need no longer close it."),
            )

    def action_complete(self) -> None:
        from xreview_tui.ui.dialogs.completion import Completion

        self.ask(Completion(), self._go_and_fix)

    def _go_and_fix(self, condition: Condition) -> None:
        first = condition.items[0] if condition.items else ""
        if condition.name == "checkpoint":
            self.go_to_review(first)
        elif condition.name == "findings" or condition.basis == "block_stands":
            self.scope, self.query_text = "Inbox", ""
            self.relist()
            standing = (finding.key for finding in self.board.inbox if finding.stands)
            self.go_to_finding(first if condition.name == "findings" else next(standing, ""))
        elif condition.basis == "escalated":
            self.action_escalation()
        elif first:
            self.go_to_review(first)
            self.recheck(first)
        else:
            self.action_gate()

    def action_escalation(self) -> None:
        from xreview_tui.ui.dialogs.escalation import Escalation
        from xreview_tui.workflow.tasks import lifecycle

        def read(ctx: Context) -> lifecycle.TaskView:
            view = (task := lifecycle.open_task(ctx)) and lifecycle.task_view(ctx, task)
            if view and view.escalate_to_user:
                return view
            raise XreviewError(
                "not_escalated", "The gate has not escalated.", "Nothing waits for you."
            )

        self.room.work(
            "", partial(read, self.room.ctx), lambda task: self.room.push_screen(Escalation(task))
        )
