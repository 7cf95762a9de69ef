"""Choosing a theme, with the control room behind it as the preview."""

import json

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import Static

from xreview_tui.core.results import Saved
from xreview_tui.ui.dialogs.basic import Dialog, Scroller, literal
from xreview_tui.ui.screens.paned import path_line
from xreview_tui.ui.text import MUTED, WARN, line
from xreview_tui.ui.theming import ThemeFile, load_themes, register_themes, user_themes_folder
from xreview_tui.ui.widgets.listing import Column, Listing

_COLUMNS: list[Column[ThemeFile]] = [
    Column("", lambda file: line(file.theme.name, "bold"), 14),
    Column("", lambda file: line(file.description)),
]


class ThemePicker(Dialog[None]):
    AUTO_FOCUS = "Listing"
    BINDINGS = [
        Binding("down,j", "move(1)", show=False),
        Binding("up,k", "move(-1)", show=False),
        Binding("enter", "save", show=False),
    ]
    HINT = "↑↓ preview · enter save · esc cancel"

    def __init__(self) -> None:
        super().__init__("Themes")
        self._catalogue = load_themes()
        self._list = Listing("Themes", _COLUMNS, lambda file: file.theme.name)

    def body(self) -> ComposeResult:
        self._before, files = self.room.theme, list(self._catalogue.themes.values())
        register_themes(self.room, self._catalogue)
        self._list.styles.height = min(len(files), 10)
        self._list.fill(files)
        self._list.go_to(self._before)
        own = Content.assemble(("Your own go in ", MUTED), path_line(user_themes_folder(), MUTED))
        warnings = (line(warning, WARN, 600) for warning in self._catalogue.warnings)
        yield self._list
        yield Scroller(Static(literal([*warnings, own])), classes="gap")

    def on_listing_moved(self) -> None:
        if self._list.current and self.app.screen is self:
            self.room.theme = self._list.current.theme.name

    def on_listing_chosen(self) -> None:
        self.action_save()

    def action_move(self, rows: int) -> None:
        self._list.move(rows)

    def action_leave(self) -> None:
        self.room.theme = self._before
        self.answer(None)

    def action_save(self) -> None:
        room, chosen = self.room, self._list.current
        if chosen is None:
            return

        def report(saved: Saved) -> None:
            room.say(" ".join([f"The theme is now {saved.value}.", *saved.notices]))

        room.theme = chosen.theme.name
        quoted = json.dumps(chosen.theme.name, ensure_ascii=False)
        room.work("saving the theme", lambda: room.project.config.set("ui.theme", quoted), report)
        self.answer(None)
