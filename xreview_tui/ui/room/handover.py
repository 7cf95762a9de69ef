"""The keys that take a finding out of the control room: to the clipboard, or to the editor."""

import subprocess
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from xreview_tui.core.views import FindingView
from xreview_tui.ui import desktop
from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.room.triage import named, say_what_lingers
from xreview_tui.workflow.findings.fixes import editor_command, editor_command_at, fix_prompt


def _copy(room: RoomApp, findings: list[FindingView]) -> None:
    board = room.state.board
    prompt = fix_prompt(findings, board.handle, [*filter(board.is_background, board.places)])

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

    # One prompt is for one agent, and so for one worktree.
    worktree, agreed = (
        room.worktree_of(room.state.review_id),
        filter(is_agreed, room.state.board.inbox),
    )
    if findings := [f for f in agreed if room.worktree_of(f.review_id) is worktree]:
        _copy(room, findings)
    else:
        room.say("You have not agreed with an open finding, or added one.", "warning")


def edit(room: RoomApp) -> None:
    state, ctx = room.state, room.worktree_of(room.state.review_id).context
    sheet, lines = state.reader.sheet, state.reader.selection if state.reading else None
    if sheet and lines and lines.line:
        command = partial(editor_command_at, ctx, lines.path, lines.line, sheet.file.text)
    elif finding := state.finding:
        command = partial(editor_command, ctx, finding)
    elif lines:
        command = partial(editor_command_at, ctx, lines.path, 1, None)
    else:
        return
    room.work("", command, partial(_run_editor, room, ctx.root))


def _run_editor(room: RoomApp, root: Path, argv: list[str]) -> None:
    with nullcontext() if room.is_headless else room.suspend():
        try:
            status = subprocess.run(argv, cwd=root, check=False).returncode
            problem = f"it ended with status {status}" if status else None
        except OSError as error:
            problem = f"{error.strerror}. Set $EDITOR to your editor"
    if problem:
        room.say(f"{argv[0]}: {problem}.", "error")
    room.monitor.refresh()
