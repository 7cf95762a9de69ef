"""`?`: the keys of the screen beneath, from the same table that binds them."""

from itertools import groupby
from typing import Any

from textual.binding import Binding
from textual.content import Content
from textual.screen import Screen

from xreview_tui.ui.dialogs.basic import Reader
from xreview_tui.ui.keys import Keymap, actions_of, key_text, keys_of
from xreview_tui.ui.text import ACCENT, MUTED, fit, line


class Help(Reader):
    BINDINGS = [Binding("question_mark", "leave", show=False)]

    def __init__(self, screen: Screen[Any], chosen: Keymap) -> None:
        super().__init__("Keys", _lines(screen, chosen))


def _lines(screen: Screen[Any], chosen: Keymap) -> list[Content]:
    lines: list[Content] = []
    for group, actions in groupby(actions_of(screen), lambda action: action.group):
        lines.append(line(group, "bold"))
        for action in actions:
            keys = " ".join(map(key_text, keys_of(action.name, chosen)))
            shown = fit(line(keys or "no key", f"bold {ACCENT}"), 15)
            lines.append(Content.assemble(" ", shown, action.about, (f"  {action.name}", MUTED)))
        lines.append(Content())
    return [*lines, line('To rebind one, put its name under [keys] in config.toml: mark = ["m"]')]
