"""Adding a finding of the operator's own."""

from textual.app import ComposeResult
from textual.widgets import Static

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import SEVERITIES
from xreview_tui.core.views import FindingView
from xreview_tui.ui.dialogs.form import Form, field, text_box
from xreview_tui.ui.text import BAD, line
from xreview_tui.ui.widgets.choice import Choice


class AddFinding(Form[FindingView]):
    """Stays open, with what was typed, until the finding is in the ledger."""

    AUTO_FOCUS = "Input"
    HINT = "↑↓ field · enter add · esc cancel"

    def __init__(self, review_id: str) -> None:
        super().__init__(f"Add a finding to {review_id}")
        self._review_id, self._is_adding = review_id, False
        self._title, self._severity = text_box("what is wrong"), Choice(*SEVERITIES, value="WARN")
        self._place, self._why = text_box("path:line (optional)"), text_box("(optional)")
        self._problem = Static()

    def body(self) -> ComposeResult:
        yield field("Title", self._title)
        yield field("Severity", self._severity)
        yield field("Place", self._place)
        yield field("Why", self._why)
        yield self._problem

    def action_submit(self) -> None:
        if not self._title.value.strip():
            self._problem.update(line("Give it a title.", BAD))
        elif not self._is_adding:
            self._add(self._title.value, self._severity.value, self._place.value.strip())

    def _add(self, title: str, severity: str, place: str) -> None:
        project, name, why = self.room.project, self._review_id, self._why.value.strip()
        path, _, digits = place.rpartition(":")
        has_line = path and digits.isdecimal() and len(digits) < 10
        file, number = (path, int(digits)) if has_line else (place or None, None)

        def refused(refusal: XreviewError) -> None:
            self._is_adding = False
            self._problem.update(line(str(refusal), BAD))

        self._is_adding = True
        self.room.work(
            "adding a finding",
            lambda: project.add(name, title, severity, file=file, line=number, explanation=why),
            self.answer,
            refused,
        )
