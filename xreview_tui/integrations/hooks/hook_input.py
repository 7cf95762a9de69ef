"""What an agent tells its hooks. This runs on every turn, so it imports next to nothing."""

import json
import os
import sys

from xreview_tui.config import sessions
from xreview_tui.config.roots import (
    PROJECT_CONFIG,
    find_root,
    has_git,
    sandbox_names,
)
from xreview_tui.core.errors import XreviewError
from xreview_tui.integrations.hooks import transcript

_HOOK_SETTINGS = (b"require_check", b"turn_reviews", b"background")
_MAX_CONFIG_BYTES = 1_000_000


class HookInput:
    """A hook's input. If it is bad, less is known, and the project is judged all the same."""

    def __init__(self, raw: bytes) -> None:
        try:
            given = json.loads(raw)
        except (ValueError, RecursionError):
            given = None
        fields = given if isinstance(given, dict) else {}
        texts = {key: value for key, value in fields.items() if value and isinstance(value, str)}
        self.raw = raw
        self.session = texts.get("session_id") or texts.get("sessionId")
        self.turn = texts.get("turn_id") or texts.get("prompt_id")
        self.model = texts.get("model")
        self.cwd = texts.get("cwd")
        self.transcript = texts.get("transcript_path") or texts.get("transcriptPath")
        self.request = texts.get("prompt")
        self.answer = texts.get("last_assistant_message") or texts.get("prompt_response")
        self.after_block = fields.get("stop_hook_active") is True or bool(fields.get("loop_count"))
        self.was_interrupted = texts.get("status") in ("aborted", "error")
        self._is_cursors = "cursor_version" in fields
        self._folders = [self.cwd]
        if self._is_cursors:
            self.session = texts.get("conversation_id") or self.session
            folders = fields.get("workspace_roots")
            if folders and isinstance(folders, list):
                self._folders = [str(folder) for folder in folders]

    def caller(self, installed_for: str | None) -> str | None:
        """The agent that is calling. Some also run the hooks of Claude Code."""
        from xreview_tui.core.agents import HOOKS

        if self._is_cursors:
            return "cursor"
        if installed_for in ("claude", None):
            for name, hooks in HOOKS.items():
                if os.environ.get(hooks.marker):
                    return name
        return installed_for

    def roots(self, directory: str = ".") -> list[str]:
        """The project that the agent is in, or all that Cursor has open, and where it began."""
        if directory != ".":
            return [find_root(directory)]
        named = (*self._folders, os.environ.get("CLAUDE_PROJECT_DIR"))
        folders = [folder for folder in named if folder and os.path.isdir(folder)]
        return list(dict.fromkeys(map(find_root, folders or ["."])))

    def visited_roots(self) -> list[str]:
        """Return the projects in which this session has left something, or is being watched."""
        visits = sessions.load().of(self.session).visits.items()
        return [
            root
            for root, visit in visits
            if (visit.has_duty or visit.turn_start) and os.path.isdir(root)
        ]

    def edited_roots(self) -> list[str]:
        """Return the git projects in which the transcript shows an edit in this agent turn."""
        files = transcript.edited_files(self.transcript) if self.transcript else ()
        folders = {os.path.dirname(os.path.join(self.cwd or ".", file)) for file in files}
        roots = {find_root(folder) for folder in folders if os.path.isdir(folder)}
        return sorted(filter(has_git, roots))

    def remember_model(self, roots: list[str]) -> None:
        """Record the model that the agent has named, in each of these projects that has git."""
        if self.model:
            for root in filter(has_git, roots):
                sessions.note_model(root, self.session, self.model)


def read_stdin() -> bytes:
    return b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()


def user_config_candidates() -> list[str]:
    """Wherever `config.home` may put the user's settings, without its imports."""
    if moved := os.environ.get("XREVIEW_HOME"):
        return [os.path.join(os.path.expanduser(moved), "config.toml")]
    bases = (os.environ.get("XDG_CONFIG_HOME", ""), "~/.config", "~/Library/Application Support")
    return [os.path.expanduser(f"{base.strip()}/xreview/config.toml") for base in bases if base]


def may_switch_on(path: str, names: tuple[bytes, ...] = _HOOK_SETTINGS) -> bool:
    """Whether a settings file may switch one of these on. A wrong yes only costs a proper look."""
    if not os.path.isfile(path):
        return os.path.lexists(path)
    with open(path, "rb") as file:
        data = file.read(_MAX_CONFIG_BYTES + 1)
    text = data.lower().translate(None, b"\0 \t").replace(b"-", b"_")
    is_named = any(text.count(name) > text.count(name + b"=false") for name in names)
    return is_named or b"\\u" in text or len(data) > _MAX_CONFIG_BYTES


def is_within(root: str, folders: list[str]) -> bool:
    """Whether a project is one of these folders, or lies below one."""
    inside = os.path.join(sessions.key_for(root), "")
    return any(inside.startswith(os.path.join(sessions.key_for(one), "")) for one in folders)


def _may_have_duty(stop: HookInput, roots: list[str]) -> bool:
    """Whether a sandbox or a gate, here or wherever the session has been, needs a look."""
    records = sessions.load(roots)
    if records.were_lost or any(map(sandbox_names, roots)):
        return True
    if any(visit.has_duty for visit in records.of(stop.session).visits.values()):
        return True
    if any(visit.gates for root in roots for visit in records.visits_to(root)):
        return True  # The user is told of an escalation, whoever ran that gate.
    return any(
        visit.has_duty and is_within(root, roots)
        for shared in records.without_session().values()
        for root, visit in shared.visits.items()
    )


def is_plainly_idle(given: HookInput, event: str = "stop") -> bool:
    """Whether the hook has nothing to do: no sandbox, no gate, and no setting that asks more."""
    try:
        roots = given.roots()
        watched = [*roots, *given.visited_roots()]
        if event == "stop":
            watched += given.edited_roots()
        configs = [*user_config_candidates(), *(os.path.join(r, PROJECT_CONFIG) for r in watched)]
        if any(map(may_switch_on, configs)) or (event == "stop" and _may_have_duty(given, roots)):
            return False
        given.remember_model(roots if event == "stop" else [])
        return True
    except (XreviewError, OSError):
        return False  # The full hook reports it.
