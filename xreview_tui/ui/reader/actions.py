"""What the reader's own keys do, on whichever screen has it."""

from collections.abc import Callable
from functools import partial

from xreview_tui.core.findings import parse_place
from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.cursor import after
from xreview_tui.ui.reader.state import ReaderState
from xreview_tui.workflow.watch import comparisons
from xreview_tui.workflow.watch.comparisons import KINDS

Handler = Callable[[RoomApp, ReaderState], object]


def _step(move: Callable[[ReaderState, int], bool], step: int, nothing: str) -> Handler:
    def handle(room: RoomApp, reader: ReaderState) -> None:
        if not move(reader, step):
            room.say(nothing)

    return handle


def _step_to_finding(room: RoomApp, reader: ReaderState, step: int) -> None:
    if not reader.step_to_finding(step) and reader.no_findings_text:
        room.say(reader.no_findings_text)


def _step_to_match(room: RoomApp, reader: ReaderState, step: int) -> None:
    if not reader.step_to_match(step):
        room.say(f"{reader.needle} is not in this file, or in what the others changed.", "warning")


def _search(room: RoomApp, reader: ReaderState) -> None:
    from xreview_tui.ui.dialogs import Prompt

    def submitted(needle: str) -> None:
        reader.needle = needle
        if needle:
            _step_to_match(room, reader, 1)
        room.redraw()

    hint = "text, or part of a file's name"
    room.ask(Prompt("Search", placeholder=hint, required=False), submitted)


def _toggle_viewed(room: RoomApp, reader: ReaderState) -> None:
    comparison, path = reader.comparison, reader.path or ""
    if not comparison or path not in comparison.files:
        room.say("Only a changed file can be marked as viewed.", "warning")
        return
    comparison.viewed ^= {path}
    is_viewed = path in comparison.viewed
    room.work("saving a mark", partial(comparison.save_viewed, path, is_viewed), in_order=True)
    paths = list(comparison.files)
    onward = paths[paths.index(path) :] + paths
    if is_viewed and (unseen := next((p for p in onward if p not in comparison.viewed), None)):
        reader.go_to(unseen)


def _toggle_side_by_side(_: RoomApp, reader: ReaderState) -> None:
    reader.side_by_side = not reader.side_by_side


def compare(reader: ReaderState, word: str) -> None:
    """Switches the reader to the comparison whose name begins with this word."""
    reader.compare(next(kind for kind in KINDS if kind.startswith(word)))


def follow(
    room: RoomApp,
    reader: ReaderState,
    review_id: str,
    place: str,
    show: Callable[[], bool],
) -> None:
    """Takes the reader to a `path:line`.

    `show` brings the reader into view, and says whether it was in view already.
    """
    name, line, end_line = parse_place(place)
    known = reader.comparison if reader.review_id == review_id else None

    ctx = room.project_of(review_id).context

    def find() -> str:
        return (known or comparisons.compare(ctx, review_id, KINDS[0])).find(name)

    def found(path: str) -> None:
        reader.follow(path, line, end_line, comes_back=show())
        room.redraw()

    room.work("", find, found)


HANDLERS: dict[str, Handler] = {
    "next_finding": partial(_step_to_finding, step=1),
    "previous_finding": partial(_step_to_finding, step=-1),
    "next_file": _step(ReaderState.step_to_file, 1, "This is the last file."),
    "previous_file": _step(ReaderState.step_to_file, -1, "This is the first file."),
    "next_hunk": _step(ReaderState.step_to_hunk, 1, "There is no later change."),
    "previous_hunk": _step(ReaderState.step_to_hunk, -1, "There is no earlier change."),
    "search": _search,
    "next_match": partial(_step_to_match, step=1),
    "previous_match": partial(_step_to_match, step=-1),
    "viewed": _toggle_viewed,
    "range": lambda _, reader: reader.toggle_range(),
    "whole_file": lambda _, reader: reader.toggle_whole(),
    "side_by_side": _toggle_side_by_side,
    "comparison": lambda _, reader: reader.compare(after(KINDS, reader.kind)),
}


def applies(name: str, reader: ReaderState, has_focus: bool) -> bool:
    """Whether one of the reader's actions has its keys now. Elsewhere they mean other things."""
    if name in ("next_match", "previous_match"):
        return has_focus and bool(reader.needle)
    return has_focus
