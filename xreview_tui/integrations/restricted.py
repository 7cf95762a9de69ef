"""The entries that an agent may use unasked: Codex's launcher, `--from-agent` and the MCP server.

A rule sees only how a command begins, so what follows is judged here, after parsing. Both lists
name what is allowed: a command or an option that is added later is refused until it is listed.
Even a trusted check runs code that the agent wrote, so it runs confined.
"""

import json
import os
import re
import shlex
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from tempfile import gettempdir

from xreview_tui.config.home import state_dir
from xreview_tui.config.load import load_settings
from xreview_tui.config.roots import find_root
from xreview_tui.core.errors import XreviewError
from xreview_tui.integrations.codex_marker import MARKER, is_really_offline
from xreview_tui.integrations.install import codex_rule
from xreview_tui.runtime.access import check_access
from xreview_tui.runtime.caller import is_state_out_of_reach
from xreview_tui.runtime.confinement import find_confinement
from xreview_tui.workflow.tasks.checks import SHELL


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_COMMANDS = _words(
    "start gate recheck debate ask sync suggest list status show log stats wait cancel verify "
    "findings mark add close checkpoint check complete task doctor prove fix challenge"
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
    "reuse committed prove number verbose end_line exit_if_running"
)
_NAME = re.compile(r"\w[\w.,:/@\[\]-]*")

_LOADERS = ("PATH", "PYTHONPATH", "NODE_PATH", "LD_LIBRARY_PATH")

_ASK = (
    "Run plain `xreview` instead (in Codex, with escalated permissions), so that the user can "
    "approve it."
)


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


def admit(
    command: str, given: Mapping[str, object], by_codex: bool, folder: str | None = None
) -> None:
    """`given` has the options that differ from their defaults. Refuses, or prepares the process.

    `folder` is in the agent's project. Without one, that is the project of Codex's session.
    """
    unlisted = sorted(given.keys() - _PLAIN - _TEXTS - _NAMES - _READ)
    if command not in _COMMANDS or unlisted:
        what = f"`{f'xreview {command}'.strip()}`"
        what = f"--{unlisted[0].replace('_', '-')}" if command in _COMMANDS else what
        raise _refused(f"{what} is not for an agent to run unasked.")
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
        raise _refused(f"This session's project is {root}, and no other may be named.")
    if part := codex_rule.editable_part(root):
        raise _refused(f"{part} is inside this project, where an agent can rewrite it.")
    for option, value in given.items():
        for word in map(str, value if isinstance(value, list) else [value]):
            if option in _NAMES and not _NAME.fullmatch(word):
                raise _refused(f"{word!r} is no plain name for --{option}.", "Check its spelling.")
            if option in _READ:
                _require_readable(root, os.path.join(directory, os.path.expanduser(word)))
    os.environ.pop(MARKER, None)
    SHELL.set(partial(_in_codex_sandbox if by_codex else _confined, root, _drop_loaders(root)))


def _require_readable(root: Path, path: str) -> None:
    """What is read here goes to another provider."""
    real = Path(os.path.realpath(path))
    if not (real.is_relative_to(root) or real.is_relative_to(Path(gettempdir()).resolve())):
        raise _refused(f"{real} is neither in the project nor in the temporary folder.")


@cache
def _drop_loaders(root: Path) -> dict[str, str]:
    """The user's environment may point into the project, as an activated .venv does.

    Returns those variables as they were, for the checks.
    """

    def is_safe(folder: str) -> bool:
        places = (os.path.normpath(folder), os.path.realpath(folder))
        return os.path.isabs(folder) and not any(Path(p).is_relative_to(root) for p in places)

    original = {name: os.environ[name] for name in _LOADERS if name in os.environ}
    for name, value in original.items():
        if kept := list(filter(is_safe, value.split(os.pathsep))):
            os.environ[name] = os.pathsep.join(kept)
        else:
            del os.environ[name]
    return original


def _shell(variables: dict[str, str], command: str) -> list[str]:
    return ["env", *map("=".join, variables.items()), "/bin/sh", "-c", command]


def _in_codex_sandbox(_: Path, variables: dict[str, str], command: str, __: Path) -> list[str]:
    sandbox = ("codex", "sandbox", "-c", 'sandbox_mode="workspace-write"', "--")
    return [*sandbox, *_shell(variables, command)]


def _confined(root: Path, variables: dict[str, str], command: str, folder: Path) -> list[str]:
    """As a proof's test is, but in the project itself, whose git folder it cannot write."""
    try:
        confinement = find_confinement(root)
    except XreviewError as refusal:
        raise _refused(f"The project's checks have to run confined. {refusal.message}") from refusal
    settings, search_path = load_settings(root), variables.get("PATH", "")
    policy = check_access(root, state_dir(), settings, folder=folder, search_path=search_path)
    return confinement.argv(policy, shlex.join(_shell(variables, command)))
