"""`?`: the keys of the screen beneath, from the same table that binds them."""

from itertools import groupby
from typing import Any

from textual.binding import Binding
from textual.content import Content
from textual.screen import Screen

from xreview_tui.ui.dialogs.basic import TextDialog
from xreview_tui.ui.keys import Keymap, actions_of, key_text, keys_of
from xreview_tui.ui.render.blocks import Block
from xreview_tui.ui.text import ACCENT, MUTED, fit, line

_WIDEST, _FRAME = 100, 7  # as app.tcss has them


class Help(TextDialog):
    BINDINGS = [Binding("question_mark", "leave", show=False)]

    def __init__(self, screen: Screen[Any], chosen: Keymap) -> None:
        width = min(screen.size.width, _WIDEST) - _FRAME
        super().__init__("Keys", _lines(screen, chosen, width))


def _lines(screen: Screen[Any], chosen: Keymap, width: int) -> list[Content]:
    lines: list[Content] = []
    for group, actions in groupby(actions_of(screen), lambda action: action.group):
        lines.append(line(group, "bold"))
        for action in actions:
            keys = " ".join(map(key_text, keys_of(action.name, chosen)))
            shown = fit(line(keys or "no key", f"bold {ACCENT}"), 15)
            about = Content.assemble(action.about, (f"  {action.name}", MUTED))
            lines += Block(about, shown.pad_left(1)).lines(width)
        lines.append(Content())
    return [*lines, line('To rebind one, put its name under [keys] in config.toml: mark = ["m"]')]
