"""Recording a defect that got past a review."""

import asyncio

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Input, OptionList, Static

from xreview_tui.core.errors import XreviewError
from xreview_tui.insights.escapes import CLASSES, record_escape
from xreview_tui.ui.dialogs.basic import Dialog
from xreview_tui.ui.text import BAD, MUTED, fit, line


class EscapeForm(Dialog[None]):
    """The form for a defect that a review missed. It stays open until the record is saved."""

    AUTO_FOCUS = "OptionList"
    HINT = "↑↓ class · enter next, then record · esc cancel"

    def __init__(self) -> None:
        super().__init__("Record an escape in this project")
        options = (fit(line(name), 23) + line(about, MUTED) for name, about in CLASSES.items())
        self._kinds = OptionList(*options, compact=True)
        self._note = Input(placeholder="What went wrong", compact=True, classes="gap")
        missed = "The review that missed it: its id, `last`, or nothing"
        self._review = Input(placeholder=missed, compact=True, classes="gap")
        self._problem = Static(Content())

    def body(self) -> ComposeResult:
        yield from (self._kinds, self._note, self._review, self._problem)

    def on_option_list_option_selected(self) -> None:
        self._note.focus()

    async def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.input is self._note:
            self._review.focus()
        elif self.is_current:
            name, review = list(CLASSES)[self._kinds.highlighted or 0], self._review.value.strip()
            try:
                await asyncio.to_thread(
                    record_escape,
                    self.room.project.context,
                    name,
                    review or None,
                    self._note.value,
                    None,
                )
            except XreviewError as refusal:
                self._problem.update(line(str(refusal), BAD))
            else:
                self.answer(None)
