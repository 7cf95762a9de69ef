"""A dialog of labelled fields."""

from textual.binding import Binding
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Static

from xreview_tui.core.text import printable
from xreview_tui.ui.dialogs.basic import Dialog, Result


def field(label: str, widget: Widget, id: str | None = None) -> HorizontalGroup:
    return HorizontalGroup(Static(Content(label), classes="label"), widget, id=id, classes="field")


def text_box(placeholder: str, value: str | None = None) -> Input:
    return Input(_on_one_line(value), placeholder, compact=True, select_on_focus=False)


def _on_one_line(text: str | None) -> str:
    return printable(text or "").replace("\n", " ").replace("\t", " ")


def typed(box: Input, given: str | None) -> str:
    """Returns the box's text. A value that was not edited keeps its line breaks."""
    return (given or "") if box.value == _on_one_line(given) else box.value.strip()


class Form(Dialog[Result]):
    """A dialog of fields, in any of which Enter runs `action_submit`."""

    BINDINGS = [
        Binding("down", "app.focus_next"),
        Binding("up", "app.focus_previous"),
        Binding("enter", "submit"),
    ]

    def on_descendant_focus(self) -> None:
        for label in self.query(".label"):
            label.set_class(self.focused in label.siblings, "-current")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.action_submit()

    def action_submit(self) -> None:
        raise NotImplementedError
