"""The keys that end things: an attempt, a review, an escalation, the task."""

from collections.abc import Callable
from functools import partial

from textual.content import Content

from xreview_tui.api import Project
from xreview_tui.core.completion import Condition
from xreview_tui.core.results import Closing, TaskView
from xreview_tui.core.views import ReviewView
from xreview_tui.core.wording import age_text, counted, short_list, size_text
from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.render.steps import way_forward
from xreview_tui.ui.room import turns
from xreview_tui.ui.room.availability import finished
from xreview_tui.ui.room.runner import begin
from xreview_tui.ui.text import MUTED, WARN, dotted, line
from xreview_tui.workflow.findings import triage
from xreview_tui.workflow.reviews.cleanup import footprint
from xreview_tui.workflow.tasks import listing


def _touched(project: Project, views: list[ReviewView], deletes: bool) -> list[Content]:
    """Lists what closing or cancelling would delete or stop. It walks each sandbox."""
    lines = []
    for view in views:
        found = footprint(project.context, view)
        size = "size unknown" if found.size_bytes is None else size_text(found.size_bytes)
        age = None if found.age_sec is None else f"touched {age_text(found.age_sec)} ago"
        waiting = view.open_findings if deletes else 0
        left = line(f"{counted(waiting, 'finding')} open", WARN) if waiting else None
        lines.append(dotted(line(view.name, "bold"), view.state, size * deletes, age, left))
        processes = short_list([f"{name} ({pid})" for pid, name in found.processes])
        stops = line(f"stops {processes}", WARN) if processes else line("no live process", MUTED)
        lines.append(stops.pad_left(2))
    return lines


def cancel(room: RoomApp) -> None:
    from xreview_tui.ui.dialogs import Confirm

    project, name = room.project, room.state.review_id
    handle = room.state.board.handle(name)

    def confirm(lines: list[Content]) -> None:
        body: list[str | Content] = [*lines, "", "It gives no verdict. The sandbox stays."]
        room.ask(
            Confirm(f"Cancel {handle}?", body, "Stop it"),
            lambda _: begin(room, f"Cancelling {handle}", lambda _: project.cancel(name)),
        )

    if review := room.state.review:
        room.work("", partial(_touched, project, [review], False), confirm)


def close(room: RoomApp) -> None:
    if review := room.state.review:
        _offer_to_close(room, [review])


def close_finished(room: RoomApp) -> None:
    _offer_to_close(room, finished(room.state.board))


def _offer_to_close(
    room: RoomApp, views: list[ReviewView], then: Callable[[], object] | None = None
) -> None:
    from xreview_tui.ui.dialogs import Confirm

    names, project = [view.review_id for view in views], room.project
    what = views[0].name if len(names) == 1 else counted(len(names), "review")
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
        room.work("", partial(_touched, project, views, True), confirm)


def take_over(room: RoomApp) -> None:
    name = room.state.review_id
    handle = room.state.board.handle(name)
    room.work(
        f"taking over {handle}",
        partial(triage.take_over, room.project.context, name),
        lambda _: room.say(f"{handle} is yours. Its agent need no longer close it."),
    )


def complete(room: RoomApp) -> None:
    """Open the dialog for completing the task."""
    from xreview_tui.ui.dialogs.completion import Completion

    def close_all(then: Callable[[], object]) -> None:
        if views := [view for view in finished(room.state.board) if view.state != "proposed"]:
            _offer_to_close(room, views, then)
        else:
            room.say("They are still running: wait for them, or cancel them.", "warning")

    room.ask(Completion(close_all), partial(_go_and_fix, room))


def _go_and_fix(room: RoomApp, condition: Condition) -> None:
    state, first = room.state, next(iter(condition.items), "")
    match way_forward(condition):
        case "go to the review":
            state.go_to_review(first)
        case "go to the finding":
            state.list_findings("Inbox", "")
            standing = (finding.key for finding in state.board.inbox if finding.stands)
            state.go_to_finding(first if condition.name == "findings" else next(standing, None))
        case "decide":
            decide(room)
        case "review the plan":
            turns.new(room, "plan")
        case "recheck":
            state.go_to_review(first)
            turns.recheck(room, first)
        case "start the gate":
            turns.new(room, "task gate")


def decide(room: RoomApp) -> None:
    """Open the dialog for the gate's escalation, or say that there is none."""
    from xreview_tui.ui.dialogs.escalation import Escalation

    def show(task: TaskView | None) -> None:
        if task:
            room.push_screen(Escalation(task))
        else:
            room.say("The gate has not escalated. Nothing waits for you.", "error")

    room.work("", partial(listing.escalation, room.project.context), show)
