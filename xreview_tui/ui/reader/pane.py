"""The reader as one widget. It reads what its state asks for, and draws it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from textual import getters
from textual.containers import Horizontal
from textual.content import Content
from textual.message import Message

from xreview_tui.core.drafts import About, Draft
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.standing import no_findings_text
from xreview_tui.core.views import FindingView, ReviewView
from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.reader.drawing import Code, note_lines
from xreview_tui.ui.reader.sheet import Note, Row, Sheet
from xreview_tui.ui.reader.state import ReaderState
from xreview_tui.ui.reader.views import CodeView, FileTree, size_tag
from xreview_tui.ui.reads import Reads
from xreview_tui.ui.render import syntax
from xreview_tui.ui.render.blocks import BLANK, paragraph
from xreview_tui.ui.render.findings import account_blocks, draft_block, kinds_of
from xreview_tui.ui.text import ACCENT, BAD, GOOD, MUTED, WARN, dotted, fit, line, tab_title
from xreview_tui.workflow.watch.comparisons import CHANGE, KINDS, LIVE, Comparison, compare

_TREE_FROM, _TREE_BESIDE_TWO_SIDES_FROM = 110, 180  # columns of the whole reader
_SIDE_BY_SIDE_FROM = 84  # columns of the code
_LIVE_EVERY_SEC = 3
_REST_SEC = 0.3
_MAX_DRAWN = 2000


def _read_sheet(comparison: Comparison, path: str, findings: list[FindingView]) -> Sheet:
    syntax.learn({syntax.kind_of(path), *(kind for f in findings for kind in kinds_of(f))})
    remarks = [comparison.note] if comparison.note else []
    return Sheet(comparison.open(path, findings), [finding.key for finding in findings], remarks)


class ReaderPane(Horizontal):
    class Outdated(Message):
        """Asks for a redraw: the size changed, a click moved the cursor, or a read has ended."""

    _room = getters.app(RoomApp)

    def __init__(self, own_worktree_only: bool = False) -> None:
        self._own_worktree_only = own_worktree_only
        self.files, self.code = FileTree(), CodeView()
        super().__init__(self.files, self.code, id="reader")
        self._reads = Reads(self, self._outdated)
        self._state = ReaderState()
        self._side_by_side = False
        self._ahead: object = None
        self._resting_on: tuple[ReviewView, FindingView | None] | None = None
        self._looks = 0  # at the live tree
        self._taken: Comparison | None = None
        self._code: tuple[Sheet, Code] | None = None
        self._laid_out_for: object = None
        self._drawn_for: object = None
        self._drawn: dict[Row, list[Content]] = {}
        self._notes: dict[str, list[Content]] = {}
        self._note: Callable[[str], list[Content]] = lambda _: []

    def on_mount(self) -> None:
        self.set_interval(_LIVE_EVERY_SEC, self.look_again)

    def look_again(self) -> None:
        if self.display and self._state.kind == LIVE:
            self._looks += 1
            self._outdated()

    def _outdated(self) -> None:
        self.post_message(self.Outdated())

    def expect_width(self, width: int) -> None:
        """Shows or hides the file tree for a coming width, which saves a second layout."""
        needed = _TREE_BESIDE_TWO_SIDES_FROM if self._state.side_by_side else _TREE_FROM
        self.files.display = width >= needed

    def on_resize(self) -> None:
        self.expect_width(self.size.width)
        self.call_after_refresh(self._outdated)

    def on_file_tree_clicked(self, message: FileTree.Clicked) -> None:
        self._state.go_to(message.path)
        self._outdated()

    def on_code_view_clicked(self, message: CodeView.Clicked) -> None:
        if sheet := self._state.sheet:
            sheet.move(message.row - sheet.cursor)
            if message.twice or isinstance(sheet.row, range):
                self._state.enter()
            self._outdated()

    def show(
        self,
        state: ReaderState,
        review: ReviewView,
        drafts: Mapping[About, Draft],
        selected: frozenset[str] = frozenset(),
    ) -> None:
        self._state, width = state, self.code.text_size.width
        state.turn_to(review.review_id, review.findings)
        state.no_findings_text = no_findings_text(review)
        if self._side_by_side != state.side_by_side:
            self._side_by_side = state.side_by_side
            self.on_resize()
        is_refused = False
        try:
            self._read(state, review)
            comparison = state.comparison
            has_nothing = comparison is not None and (state.path is None or state.sheet)
            words = (
                ((comparison and comparison.note) or "It is empty.") if has_nothing else "Reading…"
            )
            placeholder = paragraph(words, MUTED)
            sheet = state.sheet
        except XreviewError as refusal:
            look = (
                MUTED if refusal.code == "pruned" else BAD
            )  # That was asked for, and is no fault.
            placeholder, sheet, is_refused = paragraph(str(refusal), look), None, True
        if not self.code.size:
            return  # It has just been shown, and draws once it knows its size.
        if state.comparison and state.path is not None and not (sheet or is_refused) and self._code:
            return  # The next file is a moment away, and a blank page between them would flicker.
        if sheet:
            self._lay_out(sheet, review, drafts, selected)
        else:
            self._code = None
        self.code.heading = self._heading(state, width)
        self.code.show(sheet, self._draw, placeholder.lines(width))
        if self.files.display:
            self.files.show(state)

    def read_ahead(self, review: ReviewView, finding: FindingView | None) -> None:
        """Loads what the reader would open on, once the cursor has rested on a finding."""
        about = review.review_id, review.turn, finding and finding.file
        if about != self._ahead:
            self._ahead, self._resting_on = about, (review, finding)
            self.set_timer(_REST_SEC, partial(self._preload, about))

    def _preload(self, about: object) -> None:
        """Preload the hidden reader's file, if the cursor has stayed where it was."""
        if self._ahead != about or not self._resting_on:
            return
        (review, finding), self._resting_on = self._resting_on, None
        if self.display:
            return
        with suppress(XreviewError):  # It is raised again if the reader is opened.
            if (comparison := self._comparison(review, CHANGE)) is None:
                self._ahead = None  # The draw that follows its arrival asks for the file.
                return
            path = finding.file if finding else next(iter(comparison.files), None)
            own = [f for f in review.findings if f.file == path]
            self._sheet(comparison, path or "", sorted(own, key=lambda f: f.line or 0))

    def _comparison(self, review: ReviewView, kind: str) -> Comparison | None:
        room, name = self._room, review.review_id
        project = room.project if self._own_worktree_only else room.project_of(name)
        version = review.turn, review.status, review.touched_at, self._looks * (kind == LIVE)
        job = partial(compare, project.context, name, kind)
        return self._reads.get("comparison", (project, name, kind), version, job)

    def _sheet(
        self, comparison: Comparison, path: str, findings: list[FindingView]
    ) -> Sheet | None:
        about = comparison, path, [(f.key, f.place, f.source_sha256) for f in findings]
        return self._reads.get(
            "file", about, None, partial(_read_sheet, comparison, path, findings)
        )

    def _read(self, state: ReaderState, review: ReviewView) -> None:
        """Load the comparison and the current file's sheet into the state, if ready."""
        if (comparison := self._comparison(review, state.kind)) is None:
            return
        if comparison is not self._taken or state.comparison is None:
            self._taken, old = comparison, state.comparison
            if old is None or (old.files, old.note) != (comparison.files, comparison.note):
                state.take_comparison(comparison)
        while state.comparison and (path := state.path) is not None:
            findings = [state.findings[key] for key in state.by_path.get(path, ())]
            if (sheet := self._sheet(state.comparison, path, findings)) is None:
                return
            if sheet is not state.sheet:
                state.take_sheet(sheet)
            if not state.arrive() or state.path == path:
                return

    def _lay_out(
        self,
        sheet: Sheet,
        review: ReviewView,
        drafts: Mapping[About, Draft],
        selected: frozenset[str],
    ) -> None:
        state, width = self._state, self.code.text_size.width
        is_new_or_gone = sheet.hunks == [range(len(sheet.file.lines))] and not sheet.file.partners
        has_two_sides = bool(sheet.hunks) and not is_new_or_gone
        split = state.side_by_side and width >= _SIDE_BY_SIDE_FROM and has_two_sides
        findings, opened, key = state.findings, state.opened, self._room.key_for("debate")

        def note(name: str) -> list[Content]:
            if name not in self._notes:
                finding, words = findings.get(name), None
                if finding is None:
                    return [Content()]
                draft = drafts.get((finding.review_id, finding.id))
                if name in opened:
                    unsent = draft_block(draft, key) if draft else None
                    ran = review.commands_behind(finding)
                    words = account_blocks(finding, review.name, ran, unsent, [BLANK])
                self._notes[name] = note_lines(
                    finding, sheet.file, width, draft, name in selected, words
                )
            return self._notes[name]

        if not self._code or self._code[0] is not sheet:
            self._code = sheet, Code(sheet.file)
        if (
            inputs := (sheet, split, width, findings, opened, dict(drafts), selected)
        ) != self._laid_out_for:
            self._laid_out_for, self._notes, self._note = inputs, {}, note
            sheet.lay_out(lambda name: len(note(name)) if name in opened else 1, split)
        look = sheet, split, width, state.needle
        if look != self._drawn_for or len(self._drawn) > _MAX_DRAWN:
            self._drawn_for, self._drawn = look, {}

    def _draw(self, row: Row) -> list[Content]:
        if isinstance(row, Note):
            return self._note(row.key)[row.part : row.part + 1]
        if row not in self._drawn:
            assert self._code
            (sheet, code), width = self._code, self.code.text_size.width
            if isinstance(row, int):
                self._drawn[row] = code.lines(row, width, sheet.split, self._state.needle)
            elif isinstance(row, range):
                self._drawn[row] = [code.fold(row)]
            else:
                self._drawn[row] = paragraph(row, WARN).lines(width)
        return self._drawn[row]

    def _heading(self, state: ReaderState, width: int) -> Content:
        """Returns the open file's name and facts. A name that is too long keeps its end."""
        comparison, path = state.comparison, state.path
        facts: list[Content | None] = []
        if comparison and path in state.paths:
            file = comparison.files.get(path or "")
            number = f"{state.paths.index(path or '') + 1}/{len(state.paths)}"
            is_unchanged = not file and state.sheet and state.sheet.file.text is not None
            facts = [
                size_tag(file.added, file.removed)[1:] if file else None,
                line("unchanged", MUTED) if is_unchanged else None,
                line("viewed", GOOD) if path in comparison.viewed else None,
                None if self.files.display else line(number, MUTED),
            ]
        if state.side_by_side and width < _SIDE_BY_SIDE_FROM:
            facts.append(line("too narrow for two sides", WARN))
        about = dotted(*facts, line(f"/{state.needle}", WARN, 20) if state.needle else None)
        name = line("(no file)" if path == "" else path or "", f"bold {ACCENT}", 1000)
        kinds = tab_title("", KINDS, state.kind.split()[0], "compare")
        if name.cell_length + about.cell_length + kinds.cell_length + 4 > width:
            kinds = line(state.kind, ACCENT)
        room = max(width // 2, width - about.cell_length - kinds.cell_length - 3)
        if name.cell_length > room:
            name = Content.styled("…", ACCENT) + name[len(name) - room + 1 :]
        return fit(name + about.pad_left(2), width - kinds.cell_length) + kinds
