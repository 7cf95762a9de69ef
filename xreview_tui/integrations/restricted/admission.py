"""Letting in a command that an agent runs unasked: in its own project, outside its sandbox."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path

from xreview_tui.config.roots import find_root
from xreview_tui.core.errors import XreviewError
from xreview_tui.integrations.codex_marker import MARKER, is_really_offline
from xreview_tui.integrations.install import codex_rule
from xreview_tui.integrations.restricted.allowed import (
    refusal,
    require_allowed,
    require_safe_values,
)
from xreview_tui.integrations.restricted.check_shell import confine_checks
from xreview_tui.runtime.caller import is_state_out_of_reach


def _session_root() -> Path:
    """The project of Codex's session, read from a record that the agent cannot edit."""
    thread = os.environ.get("CODEX_THREAD_ID", "")
    pattern = f"*/*/*/rollout-*-{thread}.jsonl"
    sessions = codex_rule.codex_home() / "sessions"
    for record in sessions.glob(pattern) if re.fullmatch(r"[\w-]+", thread) else ():
        with record.open("rb") as file:
            try:
                return Path(find_root(json.loads(file.readline())["payload"]["cwd"]))
            except (ValueError, LookupError, TypeError):
                break
    raise refusal("Codex has no readable record of this session, so its project is unknown.")


def admit(
    command: str, given: Mapping[str, object], by_codex: bool, folder: str | None = None
) -> None:
    """Refuse the command, or prepare this process to run it.

    `given` has the options that differ from their defaults.
    `folder` is in the agent's project. Without one, that is the project of Codex's session.
    """
    require_allowed(command, given)
    if (os.environ.get(MARKER) and is_really_offline()) or is_state_out_of_reach():
        raise XreviewError(
            "inside_sandbox",
            "Codex kept this command inside its sandbox.",
            "Give the launcher's whole path, with no variable, pipe, redirection, $(...) or other "
            "command beside it. Codex reads a new rule when it starts.",
        )
    root = Path(find_root(folder)) if folder else _session_root()
    directory = str(given.get("directory", folder or "."))
    if Path(find_root(directory)) != root:
        raise refusal(f"This session's project is {root}, and no other may be named.")
    if part := codex_rule.editable_part(root):
        raise refusal(f"{part} is inside this project, where an agent can rewrite it.")
    require_safe_values(command, given, root, directory)
    os.environ.pop(MARKER, None)
    confine_checks(root, by_codex)
