"""What the keys do to findings."""

import subprocess
from contextlib import nullcontext
from functools import partial

from textual.content import Content

from xreview_tui.api import XreviewError
from xreview_tui.api.control_room import fix_prompt
from xreview_tui.core.marks import MARKS
from xreview_tui.core.text import counted
from xreview_tui.core.views import FindingView
from xreview_tui.ui import desktop
from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.room.filtering import HELP
from xreview_tui.ui.text import dotted, line

_ASKS = {"note": "the evidence, or the reason", "ref": "the identifier under which it is tracked"}


def named(findings: list[FindingView]) -> str:
    return findings[0].key if len(findings) == 1 else counted(len(findings), "finding")


def described(findings: list[FindingView]) -> Content:
    more = len(findings) - 1
    return dotted(line(findings[0].title, limit=100), f"{more} more" if more else None)


def open_marks(room: RoomApp) -> None:
    room.clear_notifications()  # They lie where the menu does.
    room.state.marking = room.state.chosen
    room.state.changed()


def choose_mark(room: RoomApp, mark: str | None) -> None:
    """None closes the menu."""
    findings, room.state.marking = room.state.marking, []
    room.state.changed()
    if not (findings and mark):
        return
    if needs := MARKS[mark].needs:
        from xreview_tui.ui.dialogs import Prompt

        prompt = Prompt(f"{named(findings)}: {mark}", described(findings), placeholder=_ASKS[needs])
        room.ask(prompt, lambda text: _mark(room, findings, mark, **{needs: text}))
    else:
        _mark(room, findings, mark)


def _mark(
    room: RoomApp, findings: list[FindingView], mark: str, note: str = "", ref: str = ""
) -> None:
    state, calls, keys = room.state, room.project.control_room, {f.key for f in findings}

    def write() -> None:
        try:
            state.marked.append(calls.mark(findings, mark, note, ref))
        finally:
            state.unwritten -= keys

    def refused(refusal: XreviewError) -> None:
        kept = f" Your note was: {note or ref}" if note or ref else ""
        room.say(f"{named(findings)} is not marked. {refusal}{kept}", "error")

    state.unwritten |= keys
    room.work("marking", write, None, refused, in_order=True)
    state.move_past(findings)


def undo(room: RoomApp) -> None:
    state, calls, finding = room.state, room.project.control_room, room.state.finding

    def take_back() -> list[FindingView]:
        # Looked up here, after any mark that is still being written.
        if state.marked:
            return calls.undo(state.marked.pop())
        return calls.undo([finding] if finding else [])

    def undone(findings: list[FindingView]) -> None:
        if findings:
            now = f": it is {findings[0].mark_text}" if len(findings) == 1 else ""
            room.say(f"Undid the mark on {named(findings)}{now}.")
            state.return_to(findings[0].key)

    room.work("undoing a mark", take_back, undone, in_order=True)


def acknowledge(room: RoomApp) -> None:
    if findings := [finding for finding in room.state.chosen if finding.awaits_person]:
        seen = partial(room.project.control_room.mark, findings, "seen")
        room.work("acknowledging", seen, in_order=True)
        room.state.move_past(findings)


def select(room: RoomApp) -> None:
    state = room.state
    state.selected ^= {state.findings.key or ""}
    state.go_to_finding(state.findings.moved(1).key)


def select_all(room: RoomApp) -> None:
    state, everything = room.state, frozenset(room.state.findings.keys)
    state.selected = frozenset() if state.selected == everything else everything
    state.go_to_finding(None)


def ask_for_filter(room: RoomApp) -> None:
    from xreview_tui.ui.dialogs import Prompt

    prompt = Prompt("Filter the findings", HELP, room.state.query, required=False)
    room.ask(prompt, partial(room.state.list_findings, room.state.scope))


def copy(room: RoomApp) -> None:
    findings = room.state.chosen
    prompt = fix_prompt(findings)

    def report(is_sure: bool) -> None:
        unsure = "" if is_sure else " Your terminal must allow programs to set the clipboard."
        room.say(f"Copied a fix prompt for {named(findings)}.{unsure}")

    room.copy_to_clipboard(prompt)
    room.work("", partial(desktop.copy, prompt), report)


def edit(room: RoomApp) -> None:
    if finding := room.state.finding:
        command = partial(room.project.control_room.editor_command, finding)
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
    room.ask(AddFinding(state.review_id), lambda finding: state.return_to(finding.key))
