"""Adding a finding of the user's own, or editing one."""

from textual.app import ComposeResult
from textual.suggester import Suggester
from textual.widgets import Static

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import SEVERITIES, parse_place, place_text
from xreview_tui.core.views import FindingView
from xreview_tui.ui.dialogs.form import Form, field, text_box, typed
from xreview_tui.ui.reader.state import Selection
from xreview_tui.ui.text import BAD, line
from xreview_tui.ui.widgets.choice import Choice
from xreview_tui.workflow.findings.triage import reword
from xreview_tui.workflow.watch.comparisons import CHANGE, LIVE, Comparison, compare


class _Paths(Suggester):
    def __init__(self) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self.known: list[str] = []  # the changed files first

    async def get_suggestion(self, value: str) -> str | None:
        # The box draws a suggestion as it is, and a disarmed name would be no file's.
        return next((p for p in self.known if p.startswith(value) and p.isprintable()), None)


class AddFinding(Form[FindingView]):
    """The form for a user's own finding. It stays open until the finding is in the ledger."""

    AUTO_FOCUS = "Input"
    HINT = "↑↓ field · → complete the path · enter save · esc cancel"

    def __init__(
        self, review_id: str, lines: Selection | None = None, editing: FindingView | None = None
    ) -> None:
        super().__init__(f"Edit {editing.id}" if editing else "Add a finding")
        self._review_id, self._lines, self._editing = review_id, lines, editing
        self._is_saving, self._paths = False, _Paths()
        self._first_words = (editing.title, editing.explanation) if editing else ("", "")
        self._title = text_box("what is wrong", self._first_words[0])
        self._severity = Choice(*SEVERITIES, value=editing.severity if editing else "WARN")
        self._first_place = editing.place if editing else str(lines or "")
        self._place = text_box("path:line or path:line-line (optional)", self._first_place)
        self._place.suggester = self._paths
        self._why = text_box("(optional)", self._first_words[1])
        self._problem = Static()

    def body(self) -> ComposeResult:
        yield field("Title", self._title)
        yield field("Severity", self._severity)
        yield field("Place", self._place)
        yield field("Why", self._why)
        yield self._problem

    def _snapshot(self) -> Comparison:
        return compare(self._project.context, self._review_id, CHANGE)

    def on_mount(self) -> None:
        reader, self._project = self.room.state.reader, self.room.project_of(self._review_id)
        # Lines chosen in the live tree have other numbers in the snapshot.
        self._live = reader.sheet.file.text if reader.sheet and reader.kind == LIVE else None
        self._is_of_the_change = reader.kind == CHANGE

        def read() -> None:
            snapshot = self._snapshot()
            self._paths.known = [*snapshot.files, *snapshot.paths()]

        self.room.work("", read, refused=self._refused)

    def _refused(self, refusal: XreviewError) -> None:
        self._is_saving = False
        self._problem.update(line(str(refusal), BAD))

    def action_submit(self) -> None:
        if not self._title.value.strip():
            self._problem.update(line("Give it a title.", BAD))
        elif not self._is_saving:
            self._is_saving = True
            title, why = map(typed, (self._title, self._why), self._first_words)
            words = title, self._severity.value, typed(self._place, self._first_place), why
            self.room.work(
                "saving a finding", lambda: self._save(*words), self.answer, self._refused
            )

    def _save(self, title: str, severity: str, place: str, why: str) -> FindingView:
        is_as_given = place == self._first_place
        chosen = self._lines if is_as_given else None
        quote = chosen.deleted if chosen and self._is_of_the_change else None
        path, first, last = parse_place(place)
        if path and not (quote or (self._editing and is_as_given)):
            live = self._live if chosen else None
            path, first, last = self._snapshot().check_place(path, first, last, live)
        if self._editing:
            place = place_text(path, first, last)
            return reword(self._project.context, self._editing, title, severity, place, why)
        return self._project.add(
            self._review_id,
            title,
            severity,
            file=path or None,
            line=first,
            end_line=last,
            quote=quote,
            explanation=why,
        )
