"""The keys that write a patch into the working tree, and take it back."""

from functools import partial

from xreview_tui.core.wording import short_list
from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.render import syntax
from xreview_tui.ui.render.blocks import Block
from xreview_tui.ui.render.proofs import patch_kinds, preview_blocks
from xreview_tui.ui.room import triage
from xreview_tui.ui.room.state import AppliedPatch


def _title(room: RoomApp, name: str, finding_id: str | None) -> str:
    handle = room.state.board.label(name)
    return f"the fix for {handle}/{finding_id}" if finding_id else f"{handle}'s patch"


def apply(room: RoomApp, proof_fix: bool = False) -> None:
    """Previews a patch, and applies it on a yes.

    It is the one that `refine` left, if that waits, and otherwise the finding's fix. One that
    failed takes a second yes.
    """
    from xreview_tui.ui.dialogs import Confirm
    from xreview_tui.ui.dialogs.patch import ApplyPatch, Part

    state, name = room.state, room.state.review_id
    project = room.project_of(name)
    is_whole = state.review and state.review.patch_waits and not proof_fix
    finding = None if is_whole else state.finding
    finding_id = finding.id if finding else None
    force = bool(finding and finding.fix and finding.fix.outcome == "failed" and not proof_fix)
    what = _title(room, name, finding_id)
    title = f"Adopt the reviewer's own fix for {finding_id}?" if proof_fix else f"Apply {what}?"

    def read() -> tuple[list[Block], str]:
        patch = project.preview_patch(name, finding_id, proof_fix=proof_fix, force=force)
        syntax.learn(patch_kinds(patch.diff))
        return preview_blocks(patch), patch.diff

    def show(preview: tuple[list[Block], str]) -> None:
        blocks, diff = preview
        dialog = ApplyPatch(title, blocks, bool(finding and finding.is_proved), proof_fix or force)
        room.ask(dialog, partial(confirm if force else begin, diff))

    def confirm(shown: str, part: Part) -> None:
        about = f"{room.key_for('undo')} takes it back."
        question = Confirm("This fix failed. Apply it all the same?", about, "Apply")
        room.ask(question, lambda _: begin(shown, part))

    def begin(shown: str, part: Part) -> None:
        room.work("applying", partial(write, shown, part), told, None, True)

    def write(shown: str, part: Part) -> list[str]:
        from xreview_tui.workflow.proofs.applying import apply_shown

        with_test = part != "no_test"
        files = apply_shown(project.context, name, finding_id, shown, with_test, proof_fix, force)
        state.applied.append(AppliedPatch(name, finding_id, len(state.marked)))
        return files

    def told(files: list[str]) -> None:
        then = f", and {room.key_for('recheck')} rechecks" if finding else ""
        room.say(f"Changed {short_list(files)}. {room.key_for('undo')} takes it back{then}.")

    room.clear_notifications()  # They lie where the dialog's buttons do.
    room.work("", read, show)


def undo(room: RoomApp) -> None:
    """Takes back the latest mark or patch made here, or else the last one on the finding."""
    from xreview_tui.ui.dialogs import Confirm

    state, finding, name = room.state, room.state.finding, room.state.review_id
    if state.applied and state.applied[-1].marks >= len(state.marked) and not state.unwritten:
        name, finding_id, _ = state.applied.pop()
        return _take_back(room, name, finding_id)
    if state.marked or state.unwritten:
        return triage.undo(room)
    whole = state.review.refinement if state.review else None
    applied = (finding.applied if finding else None) or (whole.applied if whole else None)
    marks = [entry for entry in finding.history if not entry.undone] if finding else []
    is_marked = finding and finding.marked_by_hand
    if applied is None or (is_marked and marks[-1].at > applied.at):
        return triage.undo(room)
    finding_id = finding.id if finding and finding.applied else None
    about = f"That changes {short_list(applied.files)}. Your edits since then stay."
    question = Confirm(f"Take back {_title(room, name, finding_id)}?", about, "Take back")
    return room.ask(question, lambda _: _take_back(room, name, finding_id))


def _take_back(room: RoomApp, name: str, finding_id: str | None) -> None:
    job = partial(room.project_of(name).apply, name, finding_id, undo=True)
    done = f"Took back {_title(room, name, finding_id)}."
    room.work("taking back a patch", job, lambda _: room.say(done), in_order=True)
