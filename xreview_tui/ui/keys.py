"""Every action, named once. The bindings, the footer, `?` and the palette all come from here.

A screen declares its own the same way, and users can then rebind them under `[keys]`:

    BINDINGS = declare("Orphans", Action("close_all", "a", "close all", "Close every orphan"))

That binds `a` to the screen's `handler("close_all")`, by default its `action_close_all`.
"""

import importlib
import os
import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from textual.binding import Binding, BindingType
from textual.keys import Keys, format_key, key_to_character
from textual.screen import Screen

from xreview_tui.core.text import one_line


@dataclass(frozen=True, slots=True)
class Action:
    name: str  # under [keys], and for the screen's `handler`
    keys: str  # separated by spaces
    label: str  # in the footer; empty keeps it out of there
    about: str  # in `?` and in the palette
    group: str = ""
    palette: bool = True
    minor: bool = False  # the first to leave a footer that is short of room

    @property
    def call(self) -> str:
        return f"act({self.name!r})"


ACTIONS: dict[str, Action] = {}


def declare(group: str, *actions: Action, priority: bool = False) -> list[BindingType]:
    """Registers actions under a heading, and returns their key bindings.

    With `priority`, keys act in the order typed and before the focused widget sees them.
    """
    ACTIONS.update({action.name: replace(action, group=group) for action in actions})
    return [
        Binding(
            ",".join(action.keys.split()),
            action.call,
            action.label,
            show=bool(action.label),
            tooltip=action.about,
            priority=priority,
            id=action.name,
        )
        for action in actions
    ]


GENERAL = declare(
    "General",
    Action("back", "escape", "back", "Go back, or clear the selection and the filter"),
    Action("palette", ": ctrl+p", "", "Find any action by its name", palette=False),
    Action("help", "?", "help", "Show the keys"),
    Action("suspend", "ctrl+z", "", "Suspend to the shell; `fg` comes back"),
    Action("quit", "q ctrl+c", "quit", "Quit; reviews go on running"),
)
_FINDING = declare(
    "Finding",
    Action("mark", "m", "mark", "Mark the finding, or the selected ones"),
    Action("acknowledge", "s", "seen", "Acknowledge a transfer or a dispute"),
    Action("debate", "d", "debate", "Debate the finding with its reviewer"),
    Action("challenge", "ctrl+o", "", "Get another family's opinion on the finding"),
    Action("split", "ctrl+x", "", "Part the findings that a panel grouped as this one"),
    Action("prove", "p", "prove", "Have the reviewer show it with a failing test", minor=True),
    Action("fix", "f", "fix", "Have the author's CLI fix it, in a copy"),
    Action("apply", "F", "apply", "Preview the fix, or the patch from refine, and apply it"),
    Action("adopt", "ctrl+f", "", "Preview the reviewer's own fix, and adopt it"),
    Action("read", "O", "read", "Open the reader on the whole screen, at the finding"),
    Action("follow", "L", "", "Follow a path:line in what was said; Escape comes back"),
    Action("edit", "e", "edit", "Open the live file at the cited line in $EDITOR", minor=True),
    Action("copy", "y", "copy fix", "Copy a fix prompt for the authoring agent", minor=True),
    Action("copy_agreed", "Y", "", "Copy one prompt for all that you agreed with or added"),
    Action("reword", "W", "reword", "Edit a finding of your own", minor=True),
    Action("undo", "u", "undo", "Undo the last mark, or take back the last patch"),
    Action("select", "space", "select", "Select or unselect the finding", minor=True),
    Action("select_all", "*", "", "Select every finding in the list"),
    Action("scope", "i", "list", "List the inbox, this review, or the register", minor=True),
    Action("filter", "/", "filter", "Filter by severity, mark, reviewer, file or text", minor=True),
    priority=True,
)
_REVIEW = declare(
    "Review",
    Action("approve", "A", "approve", "Approve the review that an agent proposed"),
    Action("cancel", "x", "cancel", "Cancel the running attempt"),
    Action("recheck", "r", "recheck", "Take a new snapshot and review the fixes"),
    Action("close", "c", "close", "Close the review, or decline a proposal"),
    Action(
        "ask", "a", "ask", "Ask the reviewer a question; in the reader, on its lines", minor=True
    ),
    Action("add", "+", "", "Add a finding of your own; in the reader, on its lines"),
    Action("raw_log", "l", "log", "Follow and search the raw log", minor=True),
    Action("close_finished", "X", "", "Close each review of its worktree that is not running"),
    Action("take_over", "t", "", "Take the review over from the agent that started it"),
    priority=True,
)
_TASK = declare(
    "Task",
    Action("escalation", "E", "decide", "Decide on an escalated gate"),
    Action("complete", "C", "finish", "Check the three conditions, and finish the task"),
    Action("new", "n", "new", "Start a review"),
    Action("gate", "N", "", "Start a gate review of the whole task"),
    Action("refine", "R", "", "Gate, prove, fix and recheck in a copy, for one patch"),
    priority=True,
)
_SCREENS = declare(
    "Open",
    Action("orphans", "o", "orphans", "Orphans and the archive", minor=True),
    Action("history", "H", "", "History: closed reviews and completed tasks"),
    Action("projects", "P", "", "Projects"),
    Action("insights", "I", "", "Insights"),
    Action("themes", "T", "", "Themes"),
    Action("messages", "M", "", "Messages shown since the control room opened"),
    priority=True,
)
_MOVING = declare(
    "Move",
    Action("down", "j down", "", "Down", palette=False),
    Action("up", "k up", "", "Up", palette=False),
    Action("page_down", "pagedown ctrl+d", "", "Page down", palette=False),
    Action("page_up", "pageup ctrl+u", "", "Page up", palette=False),
    Action("top", "g home", "", "To the top", palette=False),
    Action("bottom", "G end", "", "To the end", palette=False),
    Action("detail_down", "J", "", "Scroll the detail pane down", palette=False),
    Action("detail_up", "K", "", "Scroll the detail pane up", palette=False),
    Action("drill", "enter", "", "Into the next pane; in the reader, unfold", palette=False),
    Action("next_pane", "tab", "", "Next pane", palette=False),
    Action("previous_pane", "shift+tab", "", "Previous pane", palette=False),
    Action("reviews_pane", "1", "", "The reviews pane"),
    Action("findings_pane", "2", "", "The findings pane"),
    Action("detail_pane", "3", "", "The detail pane"),
    Action("next_tab", "] right", "tab", "Next tab of the detail pane", minor=True),
    Action("previous_tab", "[ left", "", "Previous tab of the detail pane"),
    Action("zoom", "z", "", "Give the focused pane the whole screen, or give it back"),
    priority=True,
)
MAIN = [*_FINDING, *_REVIEW, *_TASK, *_SCREENS, *_MOVING]
_MAIN_NAMES = tuple(ACTIONS)
# They apply while the reader has the focus, and then come before the others.
READER = declare(
    "Reader",
    Action("next_finding", "full_stop", "finding", "Next finding"),
    Action("previous_finding", "comma", "", "Previous finding"),
    Action("next_file", ">", "file", "Next file"),
    Action("previous_file", "<", "", "Previous file"),
    Action("next_hunk", "}", "hunk", "Next change", minor=True),
    Action("previous_hunk", "{", "", "Previous change"),
    Action("viewed", "v", "viewed", "Mark the file as viewed, and go to the next that is not"),
    Action("search", "/", "search", "Search the file and the rest of the diff", minor=True),
    Action("next_match", "n", "next", "Next match, while a search is on"),
    Action("previous_match", "N", "", "Previous match, while a search is on"),
    Action("comparison", "w", "compare", "The change, since the last round, or live", minor=True),
    Action("range", "V", "range", "Begin or drop a range of lines", minor=True),
    Action("whole_file", "=", "all lines", "Show the whole file, or fold it again", minor=True),
    Action("side_by_side", "b", "beside", "Side by side, or unified", minor=True),
    priority=True,
)

_KEY_NAMES = {key.value for key in Keys}
_MODIFIERS = {"ctrl", "shift", "alt", "meta", "super"}
_SHOWN_AS = {"full_stop": ".", "comma": ",", "escape": "esc", "enter": "enter", "space": "space"}

Keymap = Mapping[str, tuple[str, ...]]


def _spelled(key: str) -> str | None:
    """Returns Textual's name for a key, or None if it is not a key."""
    if len(key) == 1:
        return {",": "comma", " ": "space"}.get(key, key if key.isprintable() else None)
    name = {"esc": "escape", "return": "enter"}.get(key.lower(), key.lower())
    *modifiers, last = name.split("+")
    known = last in _KEY_NAMES or (last and key_to_character(last))
    return name if known and _MODIFIERS.issuperset(modifiers) else None


def load_every_screen() -> None:
    """Imports every screen, so that all actions are declared.

    A screen is otherwise not imported until it opens.
    """
    for module in pkgutil.walk_packages([os.path.dirname(__file__)], f"{__package__}."):
        importlib.import_module(module.name)


def chosen_keys(wanted: Keymap) -> tuple[dict[str, tuple[str, ...]], list[str]]:
    """The rebindings that can be used, and a warning for each that cannot."""
    chosen, warnings = {}, []
    if not wanted.keys() <= ACTIONS.keys():
        load_every_screen()
    for name, keys in wanted.items():
        spelled = tuple(filter(None, map(_spelled, keys)))
        if name not in ACTIONS:
            warnings.append(f"keys.{one_line(name, 40)} is not an action. `?` lists their names.")
        elif not keys or len(spelled) < len(keys):
            warnings.append(f'keys.{name} needs key names such as "m" or "ctrl+k". It is ignored.')
        else:
            chosen[name] = spelled
    return chosen, [*warnings, *_clashes(chosen)]


def _clashes(chosen: Keymap) -> Iterator[str]:
    for name in _MAIN_NAMES:
        if not keys_of(name, chosen):
            yield f"{name} has lost its key to another action. Give it one as keys.{name}."


def keys_of(name: str, chosen: Keymap) -> tuple[str, ...]:
    """The keys that run an action. One that was given to another action no longer does."""
    if name in chosen:
        return chosen[name]
    group = ACTIONS[name].group
    rivals = (
        _MAIN_NAMES if name in _MAIN_NAMES else [n for n in chosen if ACTIONS[n].group == group]
    )
    taken = {key for rival in rivals for key in chosen.get(rival, ())}
    return tuple(key for key in ACTIONS[name].keys.split() if key not in taken)


def key_text(key: str) -> str:
    return _SHOWN_AS.get(key) or (key if len(key) == 1 or "+" in key else format_key(key))


def actions_of(screen: Screen[Any]) -> list[Action]:
    """Returns the actions that a screen and its widgets declare, the general ones last."""
    declared = {
        binding.id
        for node in screen.walk_children(with_self=True)
        for kind in type(node).__mro__
        for binding in vars(kind).get("BINDINGS", ())
        if isinstance(binding, Binding)
    }
    found = [action for name, action in ACTIONS.items() if name in declared]
    return sorted(found, key=lambda action: action.group == "General")


def shared_keys(*names: str) -> list[Binding]:
    """Returns the main screen's bindings of these names, for another screen to share.

    Rebinding one then rebinds it everywhere.
    """
    return [key for key in MAIN if isinstance(key, Binding) and key.id in names]
