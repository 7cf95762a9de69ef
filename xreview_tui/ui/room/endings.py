"""The keys that end things: an attempt, a review, an escalation, the task."""

from collections.abc import Callable
from functools import partial

from textual.content import Content

from xreview_tui.api import Project
from xreview_tui.core.completion import Condition
from xreview_tui.core.results import Closing, TaskView
from xreview_tui.core.views import ReviewView
from xreview_tui.core.wording import counted
from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.render.steps import way_forward
from xreview_tui.ui.room import turns
from xreview_tui.ui.room.availability import finished
from xreview_tui.ui.room.footprints import touched
from xreview_tui.ui.room.runner import begin
from xreview_tui.workflow.findings import triage
from xreview_tui.workflow.tasks import listing


def cancel(room: RoomApp) -> None:
    from xreview_tui.ui.dialogs import Confirm

    name = room.state.review_id
    project, handle = room.project_of(name), room.state.board.label(name)

    def confirm(lines: list[Content]) -> None:
        body: list[str | Content] = [*lines, "", "It gives no verdict. The sandbox stays."]
        room.ask(
            Confirm(f"Cancel {handle}?", body, "Stop it"),
            lambda _: begin(room, project, f"Cancelling {handle}", lambda _: project.cancel(name)),
        )

    if review := room.state.review:
        room.work("", partial(touched, project, [review], False), confirm)


def close(room: RoomApp) -> None:
    if review := room.state.review:
        _offer_to_close(room, [review])


def close_finished(room: RoomApp) -> None:
    _offer_to_close(room, finished(room.state.board.reviews_beside(room.state.review_id)))


def _offer_to_close(
    room: RoomApp, views: list[ReviewView], then: Callable[[], object] | None = None
) -> None:
    from xreview_tui.ui.dialogs import Confirm

    names, board = [view.review_id for view in views], room.state.board
    project, what = room.project_of(names[0]), board.label(names[0])
    if len(names) > 1:
        what = counted(len(names), "review")
        what += f" of {board.places[names[0]].name}" if names[0] in board.places else ""
    # One that has started to run since the user looked is refused, not killed.
    force = any(view.running for view in views)

    def closed(closing: Closing) -> None:
        room.say(f"Closed {what}. Checkpoint {closing.checkpoint}.")
        if then:
            then()

    def agreed(_: bool) -> None:
        room.state.let_go(names)
        room.work(f"closing {what}", partial(project.close, *names, force=force), closed)

    def confirm(lines: list[Content]) -> None:
        kept = "Its record and its findings stay." if len(views) == 1 else "The records stay."
        if any(view.foreign for view in views):
            kept = "Of one that this ledger did not make, no record stays."
        body: list[str | Content] = [*lines, "", f"This deletes the sandbox. {kept}"]
        verb = "Stop and close" if force else "Close"
        room.ask(Confirm(f"{verb} {what}?", body, verb), agreed)

    if views[0].state == "proposed":
        room.ask(Confirm(f"Decline {what}?", "Nothing has been spent on it.", "Decline"), agreed)
    else:
        room.work("", partial(touched, project, views, True), confirm)


def take_over(room: RoomApp) -> None:
    name = room.state.review_id
    handle = room.state.board.label(name)
    room.work(
        f"taking over {handle}",
        partial(triage.take_over, room.project_of(name).context, name),
        lambda _: room.say(f"{handle} is yours. Its agent need no longer close it."),
    )


def complete(room: RoomApp) -> None:
    """Opens the checklist, from which the task is finished."""
    from xreview_tui.ui.dialogs.completion import Completion

    def close_all(project: Project, then: Callable[[], object]) -> None:
        own = room.by_project(room.state.board.reviews).get(project, [])
        if views := [view for view in finished(own) if view.state != "proposed"]:
            _offer_to_close(room, views, then)
        else:
            room.say("They are still running: wait for them, or cancel them.", "warning")

    room.ask(Completion(close_all), lambda chosen: _go_and_fix(room, *chosen))


def _go_and_fix(room: RoomApp, project: Project, condition: Condition) -> None:
    state, first = room.state, next(iter(condition.items), "")
    match way_forward(condition):
        case "go to the review":
            state.go_to_review(first)
        case "go to the finding":
            state.list_findings("Inbox", "")
            own = room.by_project(state.board.inbox).get(project, [])
            standing = (finding.key for finding in (*own, *state.board.inbox) if finding.stands)
            state.go_to_finding(first if condition.name == "findings" else next(standing, None))
        case "decide":
            decide(room, project)
        case "recheck":
            state.go_to_review(first)
            turns.recheck(room, first)
        case _ if project is not room.project:
            key = room.key_for("projects")
            room.say(f"The form is for this worktree. {key} switches to another.", "warning")
        case "review the plan":
            turns.new(room, "plan")
        case "start the gate":
            turns.new(room, "task gate")


def decide(room: RoomApp, project: Project | None = None) -> None:
    """Opens the dialog for an escalated gate: by default that under the cursor, or the first."""
    from xreview_tui.ui.dialogs.escalation import Escalation

    review = room.state.review
    if not (review and review.escalate_to_user):
        review = room.state.board.escalated
    where = project or room.project_of(review.review_id if review else "")

    def show(task: TaskView | None) -> None:
        if task:
            room.push_screen(Escalation(where, task))
        else:
            room.say("The gate has not escalated. Nothing waits for you.", "error")

    room.work("", partial(listing.escalation, where.context), show)
