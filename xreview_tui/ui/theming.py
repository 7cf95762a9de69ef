"""Themes from TOML files: the bundled ones, and the user's own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from textual.app import App
from textual.color import Color, ColorParseError
from textual.theme import Theme

from xreview_tui.config.files import read_toml
from xreview_tui.config.home import bundled, config_dir
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import one_line

DEFAULT_THEME = "dark"
# Textual's own stylesheets use these two, and a theme with `ansi = true` does not define them.
VARIABLE_DEFAULTS = {"ansi-background": "ansi_default", "ansi-foreground": "ansi_default"}

# Left out, a status colour would silently become `primary`, and a FAIL would look like a PASS.
_REQUIRED = ("primary", "success", "warning", "error")
_TEXT_COLOURS = (*_REQUIRED, "secondary", "accent")
_COLOURS = (*_TEXT_COLOURS, "foreground", "background", "surface", "panel")
_KINDS = dict.fromkeys(("description", "extends"), str) | dict.fromkeys(("dark", "ansi"), bool)
_TEXT_STYLE = re.compile(r"none|((bold|dim|italic|reverse|strike|underline)( |$))+")

Table = dict[str, Any]


@dataclass(frozen=True, slots=True)
class ThemeFile:
    theme: Theme
    description: str
    path: Path


@dataclass(frozen=True, slots=True)
class Catalogue:
    themes: dict[str, ThemeFile] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def user_themes_folder() -> Path:
    return config_dir() / "themes"


def theme_name(text: str) -> str:
    """Normalises a theme's name, so that `High Contrast` and `high_contrast` are one."""
    return re.sub(r"[\s_]+", "-", one_line(text, 60).lower())


def _bad(path: Path, key: str, problem: str, hint: str) -> XreviewError:
    return XreviewError("bad_theme", f"{path}: {one_line(key, 60)} {problem}.", hint)


def _entries(path: Path, table: Table, known: list[str], prefix: str = "") -> Iterator[Any]:
    for written, value in table.items():
        if (key := theme_name(written).lstrip("$")) not in known:
            near = get_close_matches(key, known, 1)
            hint = f"Did you mean {near[0]}?" if near else "See docs/themes.md."
            raise _bad(path, prefix + written, "is not a theme key", hint)
        yield key, value


def _colour(path: Path, key: str, value: object) -> str:
    """Checks a theme's colour, and returns it as hex, since it goes into a stylesheet."""
    try:
        return Color.parse(value.strip().lower() if isinstance(value, str) else "").clamped.hex
    except (ColorParseError, ValueError, OverflowError) as error:
        problem = f"is not a colour: {one_line(repr(value), 40)}"
        raise _bad(path, key, problem, 'Write it like "#7aa7f5" or "ansi_blue".') from error


@cache
def _variable_names() -> list[str]:
    return list(Theme("", "red").to_color_system().generate())


def _variables(path: Path, table: object) -> dict[str, str]:
    if not isinstance(table, dict):
        raise _bad(path, "variables", "is not a table", "Put them under [variables].")
    variables = {}
    for name, value in _entries(path, table, _variable_names(), "variables."):
        if "style" not in name:
            variables[name] = _colour(path, f"variables.{name}", value)
        elif _TEXT_STYLE.fullmatch(style := " ".join(str(value).lower().split())):
            variables[name] = style
        else:
            hint = "Use none, or any of bold, dim, italic, reverse, strike and underline."
            raise _bad(path, f"variables.{name}", "is not a text style", hint)
    return variables


def _checked_table(path: Path) -> Table:
    """Read a theme file into a table, refusing bad keys, colours and types."""
    table: Table = {}
    for key, value in _entries(path, read_toml(path), [*_COLOURS, *_KINDS, "variables"]):
        if key == "variables":
            table[key] = _variables(path, value)
        elif key in _COLOURS:
            table[key] = _colour(path, key, value)
        elif isinstance(value, _KINDS[key]):
            table[key] = value
        else:
            wanted = "true or false" if _KINDS[key] is bool else "text in quotes"
            raise _bad(path, key, "has the wrong type", f"Write {wanted}.")
    return table


def _extended(path: Path, table: Table) -> Table:
    if "extends" not in table:
        return table
    parents = {file.stem: file for file in _files(bundled("themes"))}
    if (parent := parents.get(theme_name(table.pop("extends")))) is None:
        raise _bad(path, "extends", "names no bundled theme", f"Use one of: {', '.join(parents)}.")
    under = _checked_table(parent) | {"description": f"Based on {parent.stem}."}
    return under | table | {"variables": under.get("variables", {}) | table.get("variables", {})}


def read_theme(path: Path) -> ThemeFile:
    table = _extended(path, _checked_table(path))
    if missing := [key for key in _REQUIRED if key not in table]:
        raise _bad(path, missing[0], "is missing", 'Add it, or add extends = "dark".')
    if "dark" not in table and "background" in table:
        table["dark"] = Color.parse(table["background"]).brightness < 0.5
    # Textual would wash these toward white or black, and so toward each other.
    exact = {f"text-{key}": table[key] for key in _TEXT_COLOURS if key in table}
    table["variables"] = exact | {"border-blurred": "#808080"} | table.get("variables", {})
    description = one_line(table.pop("description", ""))
    return ThemeFile(Theme(theme_name(path.stem), **table), description, path)


def _files(folder: Path) -> list[Path]:
    files = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted(path for path in files if path.suffix.lower() == ".toml")


def load_themes() -> Catalogue:
    """Reads the bundled themes and the user's.

    A user's file replaces the bundled theme of its name. A broken one is only a warning.
    """
    catalogue, paths = Catalogue(), _files(bundled("themes"))
    paths.sort(key=lambda path: path.stem != DEFAULT_THEME)
    folder = user_themes_folder()
    try:
        paths += _files(folder) if folder.exists() else []
    except OSError as error:
        catalogue.warnings.append(f"Cannot list the themes in {folder}: {error.strerror}.")
    for path in paths:
        try:
            found = read_theme(path)
            catalogue.themes[found.theme.name] = found
        except XreviewError as refusal:
            catalogue.warnings.append(f"Theme skipped. {refusal}")
    return catalogue


def register_themes(app: App[Any], catalogue: Catalogue) -> None:
    for found in catalogue.themes.values():
        app.register_theme(found.theme)


def install_themes(app: App[Any], name: str) -> list[str]:
    """Applies `ui.theme`, or the default if that cannot be used. Returns what to warn of."""
    catalogue, wanted = load_themes(), theme_name(name)
    register_themes(app, catalogue)
    if wanted in catalogue.themes:
        app.theme = wanted
        return catalogue.warnings
    app.theme = DEFAULT_THEME
    fallback = (
        f"ui.theme is {wanted!r}, and no usable theme has that name, so {DEFAULT_THEME} is shown. "
        f"There are: {', '.join(catalogue.themes)}."
    )
    return [*catalogue.warnings, fallback]
