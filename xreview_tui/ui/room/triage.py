"""What the keys do to findings."""

import subprocess
from contextlib import nullcontext

from textual.content import Content

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.marks import MARKS
from xreview_tui.core.text import counted
from xreview_tui.ui.room.panes import SCOPES, Panes
from xreview_tui.ui.text import ACCENT, dotted, line
from xreview_tui.workflow.findings import fixes
from xreview_tui.workflow.views import FindingView

Targets = list[tuple[str, str]]

_ASKS = {"note": "the evidence, or the reason", "ref": "the identifier under which it is tracked"}


def _targets(findings: list[FindingView]) -> Targets:
    return [(finding.review_id, finding.id) for finding in findings]


def _marks_given(finding: FindingView) -> int:
    return len(finding.history)


def _named(findings: list[FindingView]) -> str:
    return findings[0].key if len(findings) == 1 else counted(len(findings), "finding")


class TriageActions(Panes):
    def _chosen(self, action: str) -> list[FindingView]:
        """The selected findings, or else the one under the cursor."""
        if not self.allows(action):
            return []
        items = self.findings.items.values()
        selected = [finding for finding in items if finding.key in self.selected]
        return selected or [finding for finding in [self.finding] if finding]

    def _move_past(self, done: list[FindingView]) -> None:
        rows, keys = self.findings, {finding.key for finding in done}
        self.selected.clear()
        rows.redraw()
        following = (*rows.row_keys[rows.index :], *reversed(rows.row_keys[: rows.index]))
        # The list may not have caught up with the latest marks.
        written = {finding.key: finding for batch in self.marked[-20:] for finding in batch}
        for key in following:
            finding = max(rows.items[key], written.get(key, rows.items[key]), key=_marks_given)
            waits = finding.open or finding.stands or finding.awaits_person
            if key not in keys and key not in self.unwritten and waits:
                return self.go_to_finding(key)
        return self.sync()

    def action_mark(self) -> None:
        if not (findings := self._chosen("mark")):
            return
        focused, more = self.focused, len(findings) - 1
        about = dotted(line(findings[0].title, limit=100), f"{more} more" if more else None)

        def chosen(mark: str | None) -> None:
            self.set_focus(focused)
            self.show_keys()
            if mark and (needs := MARKS[mark].needs):
                self._ask_for(needs, mark, findings, about)
            elif mark:
                self._mark(findings, mark, None, None)

        title = dotted(line(f"Mark {_named(findings)}", f"bold {ACCENT}"), about)
        self.room.clear_notifications()  # They lie where the menu does.
        self.mark_menu.open(title, chosen)
        self.show_keys()

    def _ask_for(self, needs: str, mark: str, findings: list[FindingView], about: Content) -> None:
        from xreview_tui.ui.dialogs import Prompt

        def given(text: str) -> None:
            note, ref = (text, None) if needs == "note" else (None, text)
            self._mark(findings, mark, note, ref)

        self.ask(Prompt(f"{_named(findings)}: {mark}", about, placeholder=_ASKS[needs]), given)

    def _mark(
        self, findings: list[FindingView], mark: str, note: str | None, ref: str | None
    ) -> None:
        from xreview_tui.workflow.findings import triage

        ctx, keys, marked = self.room.ctx, {finding.key for finding in findings}, self.marked

        def write() -> None:
            try:
                marked.append(triage.mark(ctx, _targets(findings), mark, note, ref))
            finally:
                self.unwritten -= keys

        def refused(refusal: XreviewError) -> None:
            kept = f" Your note was: {note or ref}" if note or ref else ""
            self.room.say(f"{_named(findings)} is not marked. {refusal}{kept}", "error")

        self.unwritten |= keys
        self.room.work("marking", write, None, refused, in_order=True)
        self._move_past(findings)

    def action_undo(self) -> None:
        from xreview_tui.workflow.findings.undoing import undo_own

        ctx, finding, marked = self.room.ctx, self.finding, self.marked

        def undo() -> list[FindingView]:
            # Taken here, after any mark that is still being written.
            return undo_own(ctx, marked.pop() if marked else [finding] if finding else [])

        def undone(findings: list[FindingView]) -> None:
            if findings:
                now = f": it is {findings[0].mark_text}" if len(findings) == 1 else ""
                self.room.say(f"Undid the mark on {_named(findings)}{now}.")
                self.return_to(findings[0].key)

        if self.unwritten or self.allows("undo"):
            self.room.work("undoing a mark", undo, undone, in_order=True)

    def action_acknowledge(self) -> None:
        from xreview_tui.workflow.findings import triage

        ctx = self.room.ctx
        if findings := [
            finding for finding in self._chosen("acknowledge") if finding.awaits_person
        ]:
            targets = _targets(findings)
            self.room.work("acknowledging", lambda: triage.acknowledge(ctx, targets), in_order=True)
            self._move_past(findings)

    def action_select(self) -> None:
        if self.allows("select") and (finding := self.finding):
            self.selected ^= {finding.key}
            self.findings.redraw()
            self.set_focus(self.findings)
            self.findings.move(1)

    def action_select_all(self) -> None:
        everything = set(self.findings.row_keys)
        self.selected = set() if self.selected == everything else everything
        self.findings.redraw()
        self.relist()

    def action_scope(self) -> None:
        scopes = list(SCOPES)
        self.action_show_scope(scopes[(scopes.index(self.scope) + 1) % len(scopes)])

    def action_show_scope(self, scope: str) -> None:
        self.scope = scope
        self.relist()

    def action_filter(self) -> None:
        from xreview_tui.ui.dialogs import Prompt
        from xreview_tui.ui.filtering import HELP

        def apply(query: str) -> None:
            self.query_text = query
            self.relist()

        self.ask(Prompt("Filter the findings", HELP, self.query_text, required=False), apply)

    def action_copy(self) -> None:
        from xreview_tui.ui import desktop

        def report(is_sure: bool) -> None:
            unsure = "" if is_sure else " Your terminal must allow programs to set the clipboard."
            self.room.say(f"Copied a fix prompt for {_named(findings)}.{unsure}")

        if findings := self._chosen("copy"):
            prompt = fixes.fix_prompt(findings)
            self.room.copy_to_clipboard(prompt)
            self.room.work("", lambda: desktop.copy(prompt), report)

    def action_edit(self) -> None:
        ctx = self.room.ctx
        if self.allows("edit") and (finding := self.finding):
            self.room.work("", lambda: fixes.editor_command(ctx, finding), self._run_editor)

    def _run_editor(self, argv: list[str]) -> None:
        room, problem = self.room, None
        with nullcontext() if room.is_headless else room.suspend():
            try:
                status = subprocess.run(argv, cwd=room.ctx.root, check=False).returncode
                problem = f"it ended with status {status}" if status else None
            except OSError as error:
                problem = f"{error.strerror}. Set $EDITOR to your editor"
        if problem:
            room.say(f"{argv[0]}: {problem}.", "error")
        room.monitor.refresh()

    def action_add(self) -> None:
        from xreview_tui.ui.dialogs.add_finding import AddFinding

        if review := self.review_for("add"):
            self.ask(AddFinding(review), lambda finding: self.return_to(finding.key))
