"""The keys that end things: an attempt, a review, an escalation, the task."""

from functools import partial

from textual.content import Content

from xreview_tui.api import Project
from xreview_tui.core.completion import Condition
from xreview_tui.core.results import Closing, TaskView
from xreview_tui.core.text import age_text, counted, short_list, size_text
from xreview_tui.core.views import ReviewView
from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.room import turns
from xreview_tui.ui.room.availability import finished
from xreview_tui.ui.text import MUTED, WARN, dotted, line


def _touched(project: Project, views: list[ReviewView], deletes: bool) -> list[Content]:
    """What would be deleted or stopped. It walks each sandbox."""
    lines = []
    for view in views:
        found = project.control_room.footprint(view)
        size = "size unknown" if found.size_bytes is None else size_text(found.size_bytes)
        age = None if found.age_sec is None else f"touched {age_text(found.age_sec)} ago"
        waiting = view.open_findings if deletes else 0
        left = line(f"{counted(waiting, 'finding')} open", WARN) if waiting else None
        lines.append(dotted(line(view.review_id, "bold"), view.state, size * deletes, age, left))
        processes = short_list([f"{name} ({pid})" for pid, name in found.processes])
        stops = line(f"stops {processes}", WARN) if processes else line("no live process", MUTED)
        lines.append(stops.pad_left(2))
    return lines


def cancel(room: RoomApp) -> None:
    from xreview_tui.ui.dialogs import Confirm

    project, name = room.project, room.state.review_id

    def confirm(lines: list[Content]) -> None:
        body: list[str | Content] = [*lines, "", "It gives no verdict. The sandbox stays."]
        room.ask(
            Confirm(f"Cancel {name}?", body, "Stop it"),
            lambda _: turns.begin(room, f"Cancelling {name}", lambda _: project.cancel(name)),
        )

    if review := room.state.review:
        room.work("", partial(_touched, project, [review], False), confirm)


def close(room: RoomApp) -> None:
    if review := room.state.review:
        _offer_to_close(room, [review])


def close_finished(room: RoomApp) -> None:
    _offer_to_close(room, finished(room.state.board))


def _offer_to_close(room: RoomApp, views: list[ReviewView]) -> None:
    from xreview_tui.ui.dialogs import Confirm

    names, project = [view.review_id for view in views], room.project
    what = names[0] if len(names) == 1 else counted(len(names), "review")
    # One that has started to run since the operator looked is refused, not killed.
    force = any(view.running for view in views)

    def closed(closing: Closing) -> None:
        room.say(f"Closed {what}. Checkpoint {closing.checkpoint}.")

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
    room.work(
        f"taking over {name}",
        partial(room.project.control_room.take_over, name),
        lambda _: room.say(f"{name} is yours. Its agent need no longer close it."),
    )


def complete(room: RoomApp) -> None:
    from xreview_tui.ui.dialogs.completion import Completion

    room.ask(Completion(), partial(_go_and_fix, room))


def _go_and_fix(room: RoomApp, condition: Condition) -> None:
    state, first = room.state, next(iter(condition.items), "")
    if condition.name == "checkpoint":
        state.go_to_review(first)
    elif condition.name == "findings" or condition.basis == "block_stands":
        state.list_findings("Inbox", "")
        standing = (finding.key for finding in state.board.inbox if finding.stands)
        state.go_to_finding(first if condition.name == "findings" else next(standing, None))
    elif condition.basis == "escalated":
        decide(room)
    elif first:
        state.go_to_review(first)
        turns.recheck(room, first)
    else:
        turns.new(room, gate=True)


def decide(room: RoomApp) -> None:
    from xreview_tui.ui.dialogs.escalation import Escalation

    def show(task: TaskView | None) -> None:
        if task:
            room.push_screen(Escalation(task))
        else:
            room.say("The gate has not escalated. Nothing waits for you.", "error")

    room.work("", room.project.control_room.escalation, show)
