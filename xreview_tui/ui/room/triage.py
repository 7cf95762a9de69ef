"""The keys that select, mark, add and change findings."""

from functools import partial

from textual.content import Content

from xreview_tui.api import XreviewError
from xreview_tui.core.marks import MARKS
from xreview_tui.core.views import FindingView
from xreview_tui.core.wording import counted, short_list
from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.room.filtering import HELP
from xreview_tui.ui.text import dotted, line
from xreview_tui.workflow.findings import bulk, triage

_ASKS = {"note": "the evidence, or the reason", "ref": "the identifier under which it is tracked"}


def named(room: RoomApp, findings: list[FindingView]) -> str:
    if len(findings) != 1:
        return counted(len(findings), "finding")
    return f"{room.state.board.label(findings[0].review_id)}/{findings[0].id}"


def say_skipped(room: RoomApp, findings: list[FindingView], why: str) -> None:
    if findings:
        each = [f"{named(room, [finding])} ({finding.mark_text})" for finding in findings[:4]]
        more = f" and {len(findings) - 4:,} more" if len(findings) > 4 else ""
        room.say(f"Skipped {', '.join(each)}{more}: {why}.", "warning")


def say_what_lingers(room: RoomApp) -> None:
    """Tells the user if a selected finding is skipped because it has left the list."""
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
    """Closes the menu of marks, and gives the findings the chosen mark, if any."""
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


def _targets(findings: list[FindingView]) -> list[tuple[str, str]]:
    return [(finding.review_id, finding.id) for finding in findings]


def _mark(
    room: RoomApp, findings: list[FindingView], mark: str, note: str = "", ref: str = ""
) -> None:
    state, groups, keys = room.state, room.by_project(findings), {f.key for f in findings}
    is_bulk = bool(state.selected)
    say_what_lingers(room)

    def write() -> list[FindingView]:
        """Stores the marks, and returns the findings that were skipped."""
        marked, skipped = [], []
        try:
            for project, own in groups.items():
                if is_bulk:
                    done, left = bulk.mark_several(project.context, own, mark, note, ref)
                else:
                    done, left = triage.mark(project.context, _targets(own), mark, note, ref), []
                marked += done
                skipped += left
            return skipped
        finally:
            state.marked += [marked] * bool(marked)
            state.unwritten -= keys

    def refused(refusal: XreviewError) -> None:
        kept = f" Your note was: {note or ref}" if note or ref else ""
        room.say(f"{named(room, findings)} is not marked. {refusal}{kept}", "error")

    state.unwritten |= keys
    told = partial(say_skipped, room, why="settled already; mark it by itself to change that")
    room.work("marking", write, told, refused, in_order=True)
    state.move_past(findings)


def undo(room: RoomApp) -> None:
    state, finding = room.state, room.state.finding

    def take_back() -> tuple[list[FindingView], list[FindingView]]:
        # Looked up here, after any mark that is still being written.
        as_marked = state.marked.pop() if state.marked else [finding] if finding else []
        groups = room.by_project(as_marked).items()
        return as_marked, [
            f for project, own in groups for f in triage.undo_own(project.context, own)
        ]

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
    say_skipped(room, [f for f in chosen if not f.awaits_person], "no transfer or dispute")
    if findings := [finding for finding in chosen if finding.awaits_person]:
        for project, own in room.by_project(findings).items():
            seen = partial(triage.mark, project.context, _targets(own), "seen")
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


def add(room: RoomApp) -> None:
    from xreview_tui.ui.dialogs.add_finding import AddFinding

    state = room.state
    form = AddFinding(state.review_id, state.reader.selection if state.reading else None)
    room.ask(form, lambda finding: state.return_to(finding.key))


def split(room: RoomApp) -> None:
    def parted(parts: list[FindingView]) -> None:
        room.say(f"Split into {short_list([part.id for part in parts])}.")

    if finding := room.state.finding:
        job = partial(room.project_of(finding.review_id).split, finding.review_id, finding.id)
        room.work(f"splitting {finding.id}", job, parted, in_order=True)


def reword(room: RoomApp) -> None:
    from xreview_tui.ui.dialogs.add_finding import AddFinding

    state = room.state
    form = AddFinding(state.review_id, editing=state.finding)
    room.ask(form, lambda finding: state.return_to(finding.key))
