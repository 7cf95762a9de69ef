"""Reading a CLI's own settings, to hand back what isolating it would drop."""

import json
from pathlib import Path

from xreview_tui.config.files import read_toml
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.jsonc import plain
from xreview_tui.core.text import decode
from xreview_tui.reviewers.base import Environment
from xreview_tui.reviewers.json_values import Record


def folder(environment: Environment, variable: str, under_home: str) -> Path:
    """Return the folder that the variable names, or else the one under the home folder."""
    return Path(environment.get(variable) or Path(environment.get("HOME", "/")) / under_home)


def _unreadable(path: Path, error: Exception) -> XreviewError:
    """Return the error for a CLI's broken file, whose code rules out that CLI alone."""
    return XreviewError("bad_cli_config", f"Cannot read {path}: {error}.", "Repair that file.")


def text_of(path: Path) -> str:
    """Return a file's text, or "" if it is missing."""
    try:
        return decode(path.read_bytes())
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise _unreadable(path, error) from error


def json_settings(path: Path, text: str | None = None) -> Record:
    """Read JSON settings, with the comments and trailing commas that these CLIs allow."""
    text = plain(text_of(path) if text is None else text)
    try:
        settings = json.loads(text.strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise _unreadable(path, error) from error
    if not isinstance(settings, dict):
        raise _unreadable(path, ValueError("it does not contain settings"))
    return settings


def toml_settings(path: Path) -> Record:
    try:
        return read_toml(path)
    except XreviewError as refusal:
        raise XreviewError("bad_cli_config", refusal.message, refusal.hint) from refusal
