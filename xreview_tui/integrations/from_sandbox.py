"""The restricted entry that Codex's rule lets out of its sandbox.

A rule sees only how a command begins, so what follows is judged here, after parsing. Both lists
name what is allowed: a command or an option that is added later stays inside until it is listed.
"""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from tempfile import gettempdir

from xreview_tui.config.roots import find_root
from xreview_tui.core.errors import XreviewError
from xreview_tui.integrations.codex_marker import MARKER, is_really_offline
from xreview_tui.integrations.install import codex_rule
from xreview_tui.workflow.tasks.checks import SHELL


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_COMMANDS = _words(
    "start gate recheck debate ask sync suggest list status show log stats wait cancel verify "
    "findings mark add close checkpoint check complete task doctor prove fix"
)
_TEXTS = _words(
    "question position claims task goal requirements constraints artifact_type primary_target "
    "open_concerns review_ask note title quote explanation reason"
)
_NAMES = frozenset({"reviewer", "model", "effort"})  # These reach a reviewer's command line.
_READ = frozenset({"paths", "plan", "evidence", *(f"{text}_file" for text in _TEXTS)})
_PLAIN = _words(
    "json directory id ids mode base staged commit full_context allow_same_family parts cold "
    "review_id dry_run author timeout_sec detach close changed_files issue open all closed line "
    "prompts register findings mark ref severity file orphans force keep_sandbox action "
    "reuse committed prove number verbose"
)
_NAME = re.compile(r"\w[\w.,:/@\[\]-]*")

_ASK = "Run plain `xreview` with escalated permissions instead, so that the user can approve it."


def _refused(cause: str, hint: str = _ASK) -> XreviewError:
    return XreviewError("not_from_sandbox", cause, hint)


def _session_root() -> Path:
    """From Codex's own record: the agent chooses each command's folder, and cannot edit this."""
    thread = os.environ.get("CODEX_THREAD_ID", "")
    pattern = f"*/*/*/rollout-*-{thread}.jsonl"
    sessions = codex_rule.codex_home() / "sessions"
    for record in sessions.glob(pattern) if re.fullmatch(r"[\w-]+", thread) else ():
        with record.open("rb") as file:
            try:
                return Path(find_root(json.loads(file.readline())["payload"]["cwd"]))
            except (ValueError, LookupError, TypeError):
                break
    raise _refused("Codex has no readable record of this session, so its project is unknown.")


def require_allowed(command: str) -> None:
    if command not in _COMMANDS:
        raise _refused(f"`{f'xreview {command}'.strip()}` may not leave Codex's sandbox.")


def admit(given: Mapping[str, object]) -> None:
    """`given` has the options that differ from their defaults. Refuses, or prepares the process."""
    if unlisted := sorted(given.keys() - _PLAIN - _TEXTS - _NAMES - _READ):
        raise _refused(f"--{unlisted[0].replace('_', '-')} may not leave Codex's sandbox.")
    if os.environ.get(MARKER) and is_really_offline():
        raise XreviewError(
            "inside_sandbox",
            "Codex kept this command inside its sandbox.",
            "Give the launcher's whole path, with no variable, pipe, redirection, $(...) or other "
            "command beside it. Codex reads a new rule when it starts.",
        )
    root, directory = _session_root(), str(given.get("directory", "."))
    if Path(find_root(directory)) != root:
        raise _refused(f"This session's project is {root}, and no other may be named.")
    if part := codex_rule.editable_part(root):
        raise _refused(f"{part} is inside this project, where an agent can rewrite it.")
    for option, value in given.items():
        for word in map(str, value if isinstance(value, list) else [value]):
            if option in _NAMES and not _NAME.fullmatch(word):
                raise _refused(f"{word!r} is no plain name for --{option}.", "Check its spelling.")
            if option in _READ:
                _require_readable(root, os.path.join(directory, os.path.expanduser(word)))
    _prepare(root)


def _require_readable(root: Path, path: str) -> None:
    """What is read here goes to another provider."""
    real = Path(os.path.realpath(path))
    if not (real.is_relative_to(root) or real.is_relative_to(Path(gettempdir()).resolve())):
        raise _refused(f"{real} is neither in the project nor in the temporary folder.")


def _prepare(root: Path) -> None:
    def is_safe(folder: str) -> bool:
        places = (os.path.normpath(folder), os.path.realpath(folder))
        return os.path.isabs(folder) and not any(Path(p).is_relative_to(root) for p in places)

    # The user's environment may point into the project, as an activated .venv does.
    loaders = ("PATH", "PYTHONPATH", "NODE_PATH", "LD_LIBRARY_PATH")
    original = {name: os.environ[name] for name in loaders if name in os.environ}
    for name, value in original.items():
        if kept := list(filter(is_safe, value.split(os.pathsep))):
            os.environ[name] = os.pathsep.join(kept)
        else:
            del os.environ[name]
    os.environ.pop(MARKER, None)
    # Even a trusted check runs code that the agent wrote, so it goes back into a sandbox.
    sandbox = ("codex", "sandbox", "-c", 'sandbox_mode="workspace-write"', "--")
    SHELL.set((*sandbox, "env", *map("=".join, original.items()), "/bin/sh", "-c"))
