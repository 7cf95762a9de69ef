"""What the keys do to findings."""

import subprocess
from contextlib import nullcontext
from functools import partial

from textual.content import Content

from xreview_tui.api import XreviewError
from xreview_tui.api.control_room import fix_prompt
from xreview_tui.core.marks import MARKS
from xreview_tui.core.text import counted, short_list
from xreview_tui.core.views import FindingView
from xreview_tui.ui import desktop
from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.reader import actions as reader_actions
from xreview_tui.ui.render.findings import texts_of
from xreview_tui.ui.render.markdown import places_in
from xreview_tui.ui.room.filtering import HELP
from xreview_tui.ui.text import dotted, line

_ASKS = {"note": "the evidence, or the reason", "ref": "the identifier under which it is tracked"}


def named(room: RoomApp, findings: list[FindingView]) -> str:
    if len(findings) != 1:
        return counted(len(findings), "finding")
    return f"{room.state.board.handle(findings[0].review_id)}/{findings[0].id}"


def say_skipped(room: RoomApp, findings: list[FindingView], why: str) -> None:
    if findings:
        each = [f"{named(room, [finding])} ({finding.mark_text})" for finding in findings[:4]]
        more = f" and {len(findings) - 4:,} more" if len(findings) > 4 else ""
        room.say(f"Skipped {', '.join(each)}{more}: {why}.", "warning")


def say_what_lingers(room: RoomApp) -> None:
    """A selection takes only what the list is about."""
    state = room.state
    if state.lingering in state.selected and (row := state.findings.current):
        say_skipped(room, [row], "it has left this list")


def described(findings: list[FindingView]) -> Content:
    more = len(findings) - 1
    return dotted(line(findings[0].title, limit=100), f"{more} more" if more else None)


def open_marks(room: RoomApp) -> None:
    room.clear_notifications()  # They lie where the menu does.
    room.state.marking = room.state.chosen
    if not room.state.marking:
        say_what_lingers(room)
    room.state.changed()


def choose_mark(room: RoomApp, mark: str | None) -> None:
    """None closes the menu."""
    findings, room.state.marking = room.state.marking, []
    room.state.changed()
    if not (findings and mark):
        return
    if needs := MARKS[mark].needs:
        from xreview_tui.ui.dialogs import Prompt

        prompt = Prompt(
            f"{named(room, findings)}: {mark}", described(findings), placeholder=_ASKS[needs]
        )
        room.ask(prompt, lambda text: _mark(room, findings, mark, **{needs: text}))
    else:
        _mark(room, findings, mark)


def _mark(
    room: RoomApp, findings: list[FindingView], mark: str, note: str = "", ref: str = ""
) -> None:
    state, calls, keys = room.state, room.project.control_room, {f.key for f in findings}
    is_bulk = bool(state.selected)
    say_what_lingers(room)

    def write() -> list[FindingView]:
        """Gives what was skipped."""
        try:
            if is_bulk:
                marked, skipped = calls.mark_several(findings, mark, note, ref)
            else:
                marked, skipped = calls.mark(findings, mark, note, ref), []
            state.marked += [marked] * bool(marked)
            return skipped
        finally:
            state.unwritten -= keys

    def refused(refusal: XreviewError) -> None:
        kept = f" Your note was: {note or ref}" if note or ref else ""
        room.say(f"{named(room, findings)} is not marked. {refusal}{kept}", "error")

    state.unwritten |= keys
    told = partial(say_skipped, room, why="settled already; mark it by itself to change that")
    room.work("marking", write, told, refused, in_order=True)
    state.move_past(findings)


def undo(room: RoomApp) -> None:
    state, calls, finding = room.state, room.project.control_room, room.state.finding

    def take_back() -> tuple[list[FindingView], list[FindingView]]:
        # Looked up here, after any mark that is still being written.
        as_marked = state.marked.pop() if state.marked else [finding] if finding else []
        return as_marked, calls.undo(as_marked)

    def undone(versions: tuple[list[FindingView], list[FindingView]]) -> None:
        as_marked, findings = versions
        if findings:
            now = short_list([finding.id for finding in findings])
            if len(findings) == 1:
                now = f"it is {findings[0].mark_text} again"
            room.say(f"Undid {as_marked[0].mark} on {named(room, findings)}: {now}.")
            state.return_to(findings[0].key)

    room.work("undoing a mark", take_back, undone, in_order=True)


def acknowledge(room: RoomApp) -> None:
    chosen = room.state.chosen
    say_what_lingers(room)
    say_skipped(room, [f for f in chosen if not f.awaits_person], "not a transfer that waits")
    if findings := [finding for finding in chosen if finding.awaits_person]:
        seen = partial(room.project.control_room.mark, findings, "seen")
        room.work("acknowledging", seen, in_order=True)
        room.state.move_past(findings)


def select(room: RoomApp) -> None:
    state = room.state
    state.selected ^= {state.finding.key if state.finding else ""}
    state.changed() if state.reading else state.go_to_finding(state.findings.moved(1).key)


def select_all(room: RoomApp) -> None:
    state, everything = room.state, frozenset(room.state.findings.keys)
    state.selected = frozenset() if state.selected == everything else everything
    state.changed() if state.reading else state.go_to_finding(None)


def ask_for_filter(room: RoomApp) -> None:
    from xreview_tui.ui.dialogs import Prompt

    prompt = Prompt("Filter the findings", HELP, room.state.query, required=False)
    room.ask(prompt, partial(room.state.list_findings, room.state.scope))


def _copy(room: RoomApp, findings: list[FindingView]) -> None:
    prompt = fix_prompt(findings, room.state.board.handle)

    def report(is_sure: bool) -> None:
        unsure = "" if is_sure else " Your terminal must allow programs to set the clipboard."
        room.say(f"Copied a fix prompt for {named(room, findings)}.{unsure}")

    room.copy_to_clipboard(prompt)
    room.work("", partial(desktop.copy, prompt), report)


def copy(room: RoomApp) -> None:
    say_what_lingers(room)
    if findings := room.state.chosen:
        _copy(room, findings)


def copy_agreed(room: RoomApp) -> None:
    def is_agreed(finding: FindingView) -> bool:
        is_own = finding.raised_by == "person" and finding.mark is None
        return is_own or finding.mark in ("agree", "partial")

    if findings := list(filter(is_agreed, room.state.board.inbox)):
        _copy(room, findings)
    else:
        room.say("You have not agreed with an open finding, or added one.", "warning")


def edit(room: RoomApp) -> None:
    state, calls = room.state, room.project.control_room
    sheet, lines = state.reader.sheet, state.reader.selection if state.reading else None
    if sheet and lines and lines.line:
        command = partial(calls.editor_command_at, lines.path, lines.line, sheet.file.text)
    elif finding := state.finding:
        command = partial(calls.editor_command, finding)
    elif lines:
        command = partial(calls.editor_command_at, lines.path, 1, None)
    else:
        return
    room.work("", command, partial(_run_editor, room))


def _run_editor(room: RoomApp, argv: list[str]) -> None:
    with nullcontext() if room.is_headless else room.suspend():
        try:
            status = subprocess.run(argv, cwd=room.project.root, check=False).returncode
            problem = f"it ended with status {status}" if status else None
        except OSError as error:
            problem = f"{error.strerror}. Set $EDITOR to your editor"
    if problem:
        room.say(f"{argv[0]}: {problem}.", "error")
    room.monitor.refresh()


def add(room: RoomApp) -> None:
    from xreview_tui.ui.dialogs.add_finding import AddFinding

    state = room.state
    form = AddFinding(state.review_id, state.reader.selection if state.reading else None)
    room.ask(form, lambda finding: state.return_to(finding.key))


def split(room: RoomApp) -> None:
    def parted(parts: list[FindingView]) -> None:
        room.say(f"Split into {short_list([part.id for part in parts])}.")

    if finding := room.state.finding:
        room.work("", lambda: room.project.split(finding.review_id, finding.id), parted)


def reword(room: RoomApp) -> None:
    from xreview_tui.ui.dialogs.add_finding import AddFinding

    state = room.state
    form = AddFinding(state.review_id, editing=state.finding)
    room.ask(form, lambda finding: state.return_to(finding.key))


def read(room: RoomApp) -> None:
    room.state.open_reader()
    room.state.zoomed = True
    room.state.changed()


def follow(room: RoomApp, place: str) -> None:
    state = room.state
    if state.review and not state.review.foreign and not (state.writing or state.marking):
        reader_actions.follow(room, state.reader, state.review_id, place, state.open_reader)


def choose_place(room: RoomApp) -> None:
    """Among those in the finding's texts, or else in the reviewer's last message."""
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
