"""Writing to a reviewer: the text box's draft, and the queue that it joins."""

from functools import partial

from msgspec.structs import replace

from xreview_tui.api import XreviewError
from xreview_tui.clock import now
from xreview_tui.core.drafts import Draft, DraftState
from xreview_tui.core.proof_text import code_block
from xreview_tui.core.text import printable
from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.jobs import ProgressObserver
from xreview_tui.ui.reader.state import Selection
from xreview_tui.ui.room.runner import confirm
from xreview_tui.workflow.reviews import outbox


def write(room: RoomApp, debate: bool) -> None:
    """Opens the text box, for a debate or a question."""
    state, finding = room.state, room.state.finding
    about = state.review_id, finding.id if debate and finding else None
    if (draft := state.drafts.get(about)) and draft.state == "sent":
        room.say("The reviewer has not answered your last message yet.", "warning")
        return
    room.clear_notifications()  # They lie where the text box does.
    state.writing = about
    if not state.reading:
        state.tab = "Finding" if debate else "Conversation"
    elif debate and finding:
        state.reader.go_to_finding(finding.key)
    if draft and draft.state == "queued":  # It must not go while it is being rewritten.
        keep(room, draft.text)


def opening_words(room: RoomApp) -> str:
    """Returns the text box's first content: the draft, or the lines that the reader is on."""
    state = room.state
    assert state.writing
    if draft := state.drafts.get(state.writing):
        return printable(draft.text)
    lines = state.reader.selection if state.reading and state.writing[1] is None else None
    return printable(_about(lines)) if lines else ""


def _about(lines: Selection) -> str:
    if lines.live:  # The reviewer's copy may lack them, or number them otherwise.
        return f"About these lines of the working tree's {lines.path}:\n{code_block(lines.live)}\n"
    return f"About the lines deleted at {lines}: " if lines.deleted else f"About {lines}: "


def keep(room: RoomApp, text: str, send: bool = False) -> None:
    """Saves what is in the text box."""
    state, about = room.state, room.state.writing
    if about is None or not (text or about in state.drafts):
        return
    stage: DraftState = "queued" if send else "drafted"
    draft = Draft(
        review_id=about[0],
        finding_id=about[1],
        text=text,
        at=now(),
        state=stage if text else "done",
    )

    def refused(refusal: XreviewError) -> None:
        state.unsaved[about] = replace(draft, state="drafted")
        room.say(f"Your message is not saved or sent. {refusal}", "error")

    state.unsaved[about] = draft
    save = partial(outbox.save, room.project_of(about[0]).context, draft)
    room.work("saving a draft", save, None, refused, in_order=True)


def put_away(room: RoomApp, text: str, send: bool) -> None:
    """Closes the text box. What was written is kept, whatever becomes of it."""
    state = room.state
    is_untouched = state.writing not in state.drafts and text == opening_words(room).strip()
    keep(room, "" if is_untouched else text, send)
    state.writing = None
    if state.reading:
        state.reader.drop_range()
        room.redraw()
    else:
        state.focus_on("findings" if state.findings_lead else "reviews")


def send_queued(room: RoomApp) -> None:
    """Sends each idle review its queued message, at most once for each board."""
    state, board = room.state, room.state.board
    for draft in board.drafts.values():
        name, review = draft.review_id, board.review(draft.review_id)
        is_free = draft.state == "queued" and not (review and review.running)
        if is_free and name not in state.sending and state.sent_on.get(name) is not board:
            state.sent_on[name] = board
            _send(room, name)


def _send(room: RoomApp, name: str) -> None:
    state, handle = room.state, room.state.board.label(name)

    def ended(refusal: XreviewError | None) -> None:
        state.sending.discard(name)
        if refusal:
            room.say(f"Your message to {handle} is a draft again. {refusal}", "error")
        state.changed()

    say = partial(room.call_later, room.say)
    observer = ProgressObserver(lambda _: None, say, partial(confirm, room))
    state.sending.add(name)
    send = partial(outbox.send_next, room.project_of(name).context, name, observer)
    room.work(f"writing to {handle}", send, ended, ended)
