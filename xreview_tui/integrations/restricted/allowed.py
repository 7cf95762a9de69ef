"""Which commands, options and values an agent may use unasked.

Only what is named is allowed, so a command or an option that is added later is refused at first.
"""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import gettempdir

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.options import ValueKind, options_of

# Each command with its own arguments. Those in core/options.py are allowed by their rows.
COMMANDS = {
    "add": (
        "id severity file line end_line "
        "title title_file quote quote_file explanation explanation_file"
    ),
    "ask": "id question question_file",
    "cancel": "id",
    "challenge": "id findings reviewer",
    "check": "base",
    "checkpoint": "",
    "close": "ids orphans all force keep_sandbox reason reason_file",
    "complete": "",
    "debate": "id issue position position_file",
    "doctor": "reviewer",
    "findings": "id open register",
    "finish": "dry_run",
    "fix": "id findings",
    "gate": "dry_run",
    "list": "open all closed",
    "log": "id prompts",
    "mark": "id findings mark note note_file ref",
    "prove": "id findings",
    "recheck": "id",
    "show": "id",
    "start": "mode dry_run",
    "stats": "id",
    "status": "id line",
    "suggest": "base staged commit",
    "sync": "id",
    "task": "action number all reason reason_file",
    "verify": "id",
    "wait": "id timeout_sec exit_if_running",
}
_OF_EVERY_COMMAND = ("json", "directory", "verbose")

_PLAIN_NAME = re.compile(r"\w[\w.,:/@\[\]-]*")
_ASK = (
    "Run plain `xreview` instead (in Codex, with escalated permissions), so that the user can "
    "approve it."
)


def refusal(cause: str, hint: str = _ASK) -> XreviewError:
    return XreviewError("not_from_sandbox", cause, hint)


def allowed_options(command: str) -> dict[str, ValueKind]:
    """What an agent may pass to one of `COMMANDS`, each with the kind of its value."""
    kinds: dict[str, ValueKind] = {}
    for name in (*_OF_EVERY_COMMAND, *COMMANDS[command].split()):
        if name.endswith("_file"):
            kinds[name] = "path"
        elif name == "reviewer":
            kinds[name] = "name"
        else:
            kinds[name] = "string"
    for name, option in options_of(command).items():
        if option.agent_may_pass:
            kinds[name] = option.kind
            if option.has_file_flag:
                kinds[f"{name}_file"] = "path"
    return kinds


def require_allowed(command: str, options: Iterable[str]) -> None:
    """Refuse a command, or an option of it, that is not for an agent to use unasked."""
    if command not in COMMANDS:
        typed = f"xreview {command}".strip()
        raise refusal(f"`{typed}` is not for an agent to run unasked.")
    if others := sorted(set(options) - allowed_options(command).keys()):
        raise refusal(f"--{others[0].replace('_', '-')} is not for an agent to run unasked.")


def require_safe_values(command: str, given: Mapping[str, object], root: Path, cwd: str) -> None:
    """Refuse a name that could act as a flag, and a path that leads out of the project."""
    kinds = allowed_options(command)
    for option, value in given.items():
        for word in map(str, value if isinstance(value, list) else [value]):
            if kinds[option] == "name" and not _PLAIN_NAME.fullmatch(word):
                raise refusal(f"{word!r} is no plain name for --{option}.", "Check its spelling.")
            if kinds[option] == "path":
                _require_readable(root, os.path.join(cwd, os.path.expanduser(word)))


def _require_readable(root: Path, path: str) -> None:
    """Refuse a file outside the project and the temporary folder: it would go to a provider."""
    real = Path(os.path.realpath(path))
    if not (real.is_relative_to(root) or real.is_relative_to(Path(gettempdir()).resolve())):
        raise refusal(f"{real} is neither in the project nor in the temporary folder.")
