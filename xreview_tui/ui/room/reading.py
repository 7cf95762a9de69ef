"""The keys that open the reader, at the finding or at a place that a text names."""

from functools import partial

from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.reader import actions as reader_actions
from xreview_tui.ui.render.findings import texts_of
from xreview_tui.ui.render.markdown import places_in


def read(room: RoomApp) -> None:
    room.state.open_reader()
    room.state.zoomed = True
    room.state.changed()


def follow(room: RoomApp, place: str) -> None:
    state = room.state
    if state.review and not state.review.foreign and not (state.writing or state.marking):
        reader_actions.follow(room, state.reader, state.review_id, place, state.open_reader)


def choose_place(room: RoomApp) -> None:
    """Goes to a `path:line` that the finding or the reviewer's last message names.

    It asks if there are several.
    """
    from xreview_tui.ui.dialogs.pick import Pick

    state, review = room.state, room.state.review
    finding = state.finding if state.tab in ("Finding", "Diff") else None
    places = places_in(*(texts_of(finding) if finding else [review.message if review else None]))
    if len(places) > 1:
        room.ask(Pick("Go to", places), partial(follow, room))
    elif places:
        follow(room, places[0])
    else:
        room.say("What was said here names no path:line.", "warning")
