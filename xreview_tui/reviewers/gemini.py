"""Gemini CLI as reviewer. No flag drops the user's settings, so it runs in a home of its own."""

import json
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import tomli_w

from xreview_tui.core.family_rule import Reviewer
from xreview_tui.core.logins import Login
from xreview_tui.core.outcomes import Fault, Outcome
from xreview_tui.core.receipts import Usage
from xreview_tui.reviewers import events, user_files
from xreview_tui.reviewers.base import (
    RUN_SERVER,
    RUN_TOOL,
    RUN_TOOL_MS,
    Environment,
    Invocation,
    JsonLinesParser,
    Launch,
    ReviewerAdapter,
    options,
)
from xreview_tui.reviewers.environment import filtered
from xreview_tui.reviewers.events import Event
from xreview_tui.reviewers.failures import PROVIDER_SIGNS, Signs, classified
from xreview_tui.reviewers.json_values import Record, count, table, target_of

# Gemini remembers none of these, so a resume repeats them all.
_ARGUMENTS = (
    *("--output-format", "stream-json", "--skip-trust", "--approval-mode", "default"),
    *("--extensions", "none"),
)
_READING_TOOLS = ["read_file", "grep_search", "glob", "list_directory"]
# Its own plan mode approves its own exit, and then writes.
_RULES = [
    {"toolName": "*", "decision": "deny", "priority": 900},
    {"toolName": _READING_TOOLS, "decision": "allow", "priority": 950},
]
_RUN_RULE = {"mcpName": RUN_SERVER, "toolName": RUN_TOOL, "decision": "allow", "priority": 950}
_SETTINGS: Record = {
    "general": {
        "enableAutoUpdate": False,
        "enableAutoUpdateNotification": False,
        "maxAttempts": 3,
        # Its tidying deletes the conversation of a run that is starting beside it.
        "sessionRetention": {"enabled": False},
    },
    "context": {"fileFiltering": {"respectGitIgnore": False, "enableRecursiveFileSearch": False}},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "experimental": {"enableAgents": False},
}
_HANDED_BACK = ("privacy", "billing", "modelConfigs")
_LOGIN_FILES = ("oauth_creds.json", "gemini-credentials.json", "google_accounts.json")
_GOOGLE_LOGIN, _PERSONAL = "oauth-personal", "a personal account, which Google refuses"
_AUTH_VARIABLES = {
    "GOOGLE_GENAI_USE_GCA": _GOOGLE_LOGIN,
    "GOOGLE_GENAI_USE_VERTEXAI": "vertex-ai",
    "GEMINI_API_KEY": "gemini-api-key",
}
_PROJECT_VARIABLES = ("GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT_ID")
_OWN = ("GEMINI_API_", "GEMINI_FORCE_", "GEMINI_CLI_CUSTOM_HEADERS", "GOOGLE_")
_ESCAPED = "\nIn this message a backslash was put before some @ signs. The files do not have it.\n"
_EXITS: dict[int, Outcome] = {41: "not_logged_in", 52: "bad_invocation", 55: "bad_invocation"}
_REFUSED_LOGIN = r"(Error authenticating|IneligibleTierError|ProjectIdRequiredError).*"
_SIGNS: Signs = (
    ("not_logged_in", r"IneligibleTier|no longer supported for Gemini Code Assist"),
    ("quota", r"TerminalQuotaError|exhausted your"),
    ("rate_limited", r"RetryableQuotaError|Resource has been exhausted"),
    ("context_overflow", r"input token count|exceeds the maximum number of tokens"),
    ("stream_truncated", r"without a finish reason"),
    ("bad_invocation", r"ModelNotFound|entity was not found"),
)


class GeminiParser(JsonLinesParser):
    def __init__(self) -> None:
        self._silent = True
        self._pieces: list[str] = []
        self._error = ""
        self._failure: str | None = None

    def record(self, record: Record) -> Iterator[Event]:
        self._silent = False
        match record:
            case {"type": "init", "session_id": str(session)}:
                yield events.Session(session)
            case {"type": "message", "role": "assistant", "content": str(text)}:
                self._pieces.append(text)
            case {"type": "tool_use"}:
                if self._pieces:  # Text comes in small deltas, and a secret may lie across two.
                    yield events.Said("".join(self._pieces))
                self._pieces.clear()
                name, target = str(record.get("tool_name")), target_of(record.get("parameters"))
                reads = name == "read_file"  # The stream does not say whether a search found any.
                yield events.ToolCall(str(record.get("tool_id")), name, target, reads)
            case {"type": "tool_result"}:
                yield from _tool_result(record)
            case {"type": "error", "message": str(message)}:
                self._error = message
            case {"type": "result"}:
                yield from self._result(record)

    def _result(self, record: Record) -> Iterator[Event]:
        stats = table(record, "stats")
        yield from map(events.Model, filter("auto".__ne__, table(stats, "models")))
        tokens = [count(stats.get(key)) for key in ("input_tokens", "output_tokens", "cached")]
        if tokens[0]:  # Zeros stand for "not reported".
            yield events.Spent(Usage(tokens[0], tokens[1], cached_input_tokens=tokens[2]))
        if record.get("status") != "success":
            error = table(record, "error")
            self._failure = str(error.get("message") or self._error or "the run failed")
            if error.get("type") == "FatalCancellationError":
                yield Fault("cancelled", self._failure)
        yield events.Finished("".join(self._pieces))

    def stderr(self, text: str) -> Iterable[Event]:
        found = re.findall(r"(?m)^Attempt (\d{1,4}) failed(.{0,200})", text)
        return [
            events.Retry("rate limited" if "429" in why else "provider error", int(number))
            for number, why in found
        ]

    def finish(self, exit_code: int, stderr_tail: str) -> Iterator[Event]:
        if self._failure is not None:
            # Only stderr names the kind of a 429, and only the exit status the HTTP status.
            kinds = re.findall(r"\b(?:Terminal|Retryable)QuotaError\b", stderr_tail)[-1:]
            status = [f"HTTP {exit_code + 256}"] if exit_code in (144, 145, 147, 148, 173) else []
            yield classified(" ".join([*kinds, *status, self._failure]), _SIGNS, PROVIDER_SIGNS)
        elif self._silent and "Error resuming session" in stderr_tail:
            yield Fault("resume_failed", stderr_tail)
        elif self._silent and (refusal := re.search(_REFUSED_LOGIN, stderr_tail)):
            yield Fault("not_logged_in", refusal[0])
        elif self._silent and exit_code in _EXITS:
            yield Fault(_EXITS[exit_code], stderr_tail[-1000:])
        elif self._silent and (usage := re.search(r"Unknown argument.*", stderr_tail)):
            yield Fault("bad_invocation", usage[0])


def _tool_result(record: Record) -> Iterator[Event]:
    call, error = str(record.get("tool_id")), table(record, "error")
    outside = "Path not in workspace" in str(error.get("message"))
    if outside or error.get("type") in ("tool_not_registered", "policy_violation"):
        yield events.Denial(call)
    if record.get("status") != "success":
        yield events.ToolResult(call, "failed")
        return
    # It says which lines it read unless that was all, and cuts a long result later.
    part = re.match(r"Read lines (\d{1,9})-(\d{1,9})", str(record.get("output")))
    first, last = (int(part[1]), int(part[2])) if part else (1, None)
    yield events.ToolResult(call, "ok", excerpt=events.Excerpt(first, last, 60_000))


def as_text(prompt: str, top_level: Iterable[str]) -> str:
    """Escape each `@` that Gemini could replace with a file.

    Only those: the model sees the escape.
    """
    names = {name.lower() for name in top_level}

    def guard(found: re.Match[str]) -> str:
        word = found[1].lower()
        first = re.split(r"""[/:#,;!?()[\]{}"'`]""", word)[0].rstrip(".")
        is_plain = re.match(r"[\w@]", word) and not re.search(r"\.\.|\\|%", word)
        return "@" if is_plain and first not in names else r"\@"

    escaped = re.sub(r"(?<!\\)@(?=(\S{1,300}))", guard, prompt)
    return prompt if escaped == prompt else escaped + _ESCAPED


def _home(environment: Environment) -> Path:
    return user_files.folder(environment, "GEMINI_CLI_HOME", "") / ".gemini"


def _settings(environment: Environment) -> Record:
    return user_files.json_settings(_home(environment) / "settings.json")


def _with_env_file(environment: Environment) -> Environment:
    """Add the variables of the user's own .env, where Gemini's manual says to keep the key."""
    home = _home(environment)
    text = user_files.text_of(home / ".env") or user_files.text_of(home.parent / ".env")
    line = r"""(?m)^\s*(?:export\s+)?((?:GEMINI|GOOGLE)_\w+)\s*=[ \t]*["']?([^\s"'#]*)"""
    return dict(re.findall(line, text)) | environment


def _auth_type(environment: Environment) -> str | None:
    """Return the kind of login in use. A Google login without a Cloud project yields to a key."""
    variables = _with_env_file(environment)
    chosen = table(_settings(environment), "security", "auth").get("selectedType")
    by_variable = (kind for name, kind in _AUTH_VARIABLES.items() if variables.get(name))
    has_file = (_home(environment) / "oauth_creds.json").exists()
    kind = str(chosen or next(by_variable, _GOOGLE_LOGIN if has_file else "")) or None
    if kind == _GOOGLE_LOGIN and not any(map(variables.get, _PROJECT_VARIABLES)):
        return "gemini-api-key" if variables.get("GEMINI_API_KEY") else _PERSONAL
    return kind


def _private_home(launch: Launch) -> Path:
    """Make a home with the user's login and conversations, and no hooks, policies or memory."""
    real, private = _home(launch.environment), launch.scratch / ".gemini"
    private.mkdir()
    own = _settings(launch.environment)
    settings = {key: own[key] for key in _HANDED_BACK if key in own} | _SETTINGS
    auth = table(own, "security", "auth")
    if _auth_type(launch.environment) == "gemini-api-key":
        auth |= {"selectedType": "gemini-api-key"}
    settings["security"] = {"auth": auth}
    settings["mcpServers"] = launch.mcp_servers(timeout=RUN_TOOL_MS)
    (private / "settings.json").write_text(json.dumps(settings))
    (real / "tmp").mkdir(parents=True, exist_ok=True)
    for name in ("tmp", "installation_id", *_LOGIN_FILES):
        if (real / name).exists():
            (private / name).symlink_to(real / name)
    return launch.scratch


def _path_with_grep(launch: Launch, path: str) -> str:
    """Return a PATH whose grep leaves out the prepared material, as `.rgignore` has ripgrep do.

    Gemini takes ripgrep only from a system folder, and no setting of its own reaches its grep.
    """
    if (grep := shutil.which("grep", path=path)) is None:
        return path
    script = launch.scratch / "bin" / "grep"
    script.parent.mkdir()
    script.write_text(f'#!/bin/sh\nexec {shlex.quote(grep)} --exclude-dir=.xreview "$@"\n')
    script.chmod(0o700)
    return os.pathsep.join([str(script.parent), path])


class Gemini(ReviewerAdapter):
    name = "gemini"
    family = "google"
    tested_version = "0.72.0"
    install_hint = "npm install -g @google/gemini-cli"
    login_hint = (
        "set GEMINI_API_KEY to a key from Google AI Studio. Google refuses personal accounts; "
        "with a Code Assist licence, sign in with `gemini` and set GOOGLE_CLOUD_PROJECT"
    )
    enforced = (
        "A policy allows only reading and searching, and the CLI confines both to the workspace."
    )
    aliases = ("auto", "pro", "flash", "flash-lite")
    domains = ("googleapis.com",)
    run_tool = "mcp_scratch_run"
    safety_flags = ("--admin-policy", "--policy", "--skip-trust")

    def configured_model(self, environment: Environment) -> str | None:
        chosen = table(_settings(environment), "model").get("name")
        return _with_env_file(environment).get("GEMINI_MODEL") or str(chosen or "") or None

    def model_id(self, model: str, environment: Environment) -> str:
        """Map its menu's names, such as auto-gemini-3, to "auto": no answer has such a name."""
        return "auto" if model.startswith("auto-") else model

    def invocation(self, launch: Launch) -> Invocation:
        reviewer, policy = launch.reviewer, launch.scratch / "read-only.toml"
        rules, server = _RULES, "none"
        if launch.run_server:
            rules, server = [*_RULES, _RUN_RULE], RUN_SERVER
        policy.write_text(tomli_w.dumps({"rule": rules}))
        # Gemini obeys the first .env that it finds on the way up. Let that not be the project's.
        (launch.workspace.parent / ".env").touch()
        # --admin-policy is dropped where the machine has policies of its own.
        argv = [*reviewer.command, *_ARGUMENTS, "--admin-policy", str(policy)]
        argv += ["--allowed-mcp-server-names", server]
        argv += options(policy=str(policy), model=reviewer.model, resume=launch.session)
        environment = filtered(_with_env_file(launch.environment), _OWN, reviewer.env)
        environment |= {
            "GEMINI_CLI_HOME": str(_private_home(launch)),
            "GEMINI_CLI_NO_RELAUNCH": "1",
            # Its first choice for a search is `git grep`, which skips what .gitignore names.
            "GIT_DIR": os.devnull,
            "PATH": _path_with_grep(launch, environment.get("PATH", os.defpath)),
        }
        ignored = f"{reviewer.name} has no setting for effort, so {reviewer.effort} was not asked."
        return Invocation(
            argv=argv,
            environment=environment,
            stdin=as_text(launch.prompt, os.listdir(launch.workspace)).encode(),
            stdout_to_file=True,
            notices=(ignored,) if reviewer.effort not in (None, "high") else (),
        )

    def parser(self, launch: Launch) -> GeminiParser:
        return GeminiParser()

    def version(self, reviewer: Reviewer, environment: Environment) -> str | None:
        with tempfile.TemporaryDirectory() as home:  # Even this leaves stray files in its home.
            return super().version(reviewer, environment | {"GEMINI_CLI_HOME": home})

    def login(self, reviewer: Reviewer, environment: Environment) -> Login:
        kind, variables = _auth_type(environment), _with_env_file(environment)
        if kind in (_GOOGLE_LOGIN, _PERSONAL):
            return Login("subscription", variables.get("CODE_ASSIST_ENDPOINT") or None)
        urls = map(variables.get, ("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"))
        return Login("key" if kind else None, next(filter(None, urls), None))

    def logged_in(self, reviewer: Reviewer, environment: Environment) -> bool | None:
        """Whether a login is found. None if it may be in the keychain, where only Gemini looks."""
        has_file = any((_home(environment) / name).exists() for name in _LOGIN_FILES[:2])
        if (kind := _auth_type(environment)) == _PERSONAL:
            return False
        if has_file or any(map(_with_env_file(environment).get, _AUTH_VARIABLES)):
            return True
        return None if kind else False


CLI = Gemini()
