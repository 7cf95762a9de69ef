"""GitHub's Copilot CLI as reviewer: several families' models on one subscription."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from xreview_tui.core.family_rule import Reviewer
from xreview_tui.core.logins import Login
from xreview_tui.core.receipts import Usage
from xreview_tui.reviewers import events, user_files
from xreview_tui.reviewers.base import (
    RUN_TOOL_MS,
    Environment,
    Invocation,
    JsonLinesParser,
    Launch,
    ReviewerAdapter,
    options,
    run_local,
)
from xreview_tui.reviewers.environment import filtered
from xreview_tui.reviewers.events import Event
from xreview_tui.reviewers.failures import PROVIDER_SIGNS, Signs, classified
from xreview_tui.reviewers.json_values import Record, decoded, summed, table, target_of

_ARGUMENTS = (
    "--disallow-temp-dir",
    "--disable-builtin-mcps",
    "--no-custom-instructions",
    "--no-auto-update",
    "--no-remote-export",
    "--output-format=json",
)
_OWN = ("COPILOT_PROVIDER_", "COPILOT_OFFLINE", "COPILOT_GH_HOST")
_TOKENS = ("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN")
_ENDPOINT = "COPILOT_PROVIDER_BASE_URL"
_LOGIN_KEY = re.compile(r"logged_?in|token", re.IGNORECASE)
_USAGE_FILE = "usage.json"
_SIGNS: Signs = (("quota", r"^quota\b"), ("context_overflow", r"prompt budget"))
_AT_START: Signs = (
    ("not_logged_in", r"No authentication information|Authentication (token|failed)"),
    ("resume_failed", r"No session, task, or name matched"),
    ("bad_invocation", r"unexpected argument|invalid value|is not available"),
)


class CopilotParser(JsonLinesParser):
    def __init__(self) -> None:
        self._answer: str | None = None
        self._began = False

    def record(self, record: Record) -> Iterator[Event]:
        data, self._began = table(record, "data"), True
        call = str(data.get("toolCallId"))
        match record.get("type"):
            case "assistant.turn_start":
                self._answer = None
            case "assistant.message":
                if isinstance(model := data.get("model"), str):
                    yield events.Model(model)
                if text := str(data.get("content") or ""):
                    yield events.Said(text)
                self._answer = None if data.get("toolRequests") else text
            case "tool.execution_start":
                name, target = str(data.get("toolName")), target_of(data.get("arguments"))
                yield events.ToolCall(call, name, target, name in ("view", "grep"))
            case "tool.execution_complete":
                yield from _result(call, data)
            case "assistant.turn_retry":
                yield events.Retry(str(data.get("reason")))
            case "session.error":
                said = filter(None, map(data.get, ("errorType", "statusCode", "message")))
                yield classified(" ".join(map(str, said)), _SIGNS, PROVIDER_SIGNS)
            case "result":
                if isinstance(session := record.get("sessionId"), str):
                    yield events.Session(session)
                if record.get("exitCode") == 0 and self._answer is not None:
                    yield events.Finished(self._answer)

    def finish(self, exit_code: int, stderr_tail: str) -> Iterator[Event]:
        """Yield a failure from before its first event, which only stderr reports."""
        if not self._began and (said := re.search(r"(?im)^error: .*", stderr_tail)):
            yield classified(said[0], _AT_START, PROVIDER_SIGNS)


def _result(call: str, data: Record) -> Iterator[Event]:
    if data.get("success") is True:
        shown = table(data, "toolTelemetry", "properties")
        is_empty = shown.get("viewType") == "directory" or shown.get("matches_found") == "false"
        text = str(table(data, "result").get("content"))
        yield events.ToolResult(call, "nothing" if is_empty else "ok", text)
        return
    error = table(data, "error")
    if error.get("code") == "denied" or str(error.get("message")).startswith("Tool '"):
        yield events.Denial(call)
    yield events.ToolResult(call, "failed")


def _home(environment: Environment) -> Path:
    return user_files.folder(environment, "COPILOT_HOME", ".copilot")


def _stored_login(environment: Environment) -> Record:
    state = user_files.json_settings(_home(environment) / "config.json")
    return {key: value for key, value in state.items() if _LOGIN_KEY.search(key)}


def _private_home(launch: Launch) -> Path:
    """Make a home with the user's login and conversations, and no hooks, servers or trust."""
    private, sessions = launch.scratch / "home", _home(launch.environment) / "session-state"
    private.mkdir()
    (private / "config.json").write_text(json.dumps(_stored_login(launch.environment)))
    sessions.mkdir(parents=True, exist_ok=True)
    (private / sessions.name).symlink_to(sessions)
    return private


class Copilot(ReviewerAdapter):
    name = "copilot"
    family = None
    tested_version = "1.0.102"
    install_hint = "npm install -g @github/copilot"
    login_hint = "copilot login"
    enforced = "Only view, grep and glob are offered, and the CLI confines them to the workspace."
    run_tool = "scratch-run"
    safety_flags = ("--available-tools", "--disallow-temp-dir", "--no-custom-instructions")

    def configured_model(self, environment: Environment) -> str | None:
        chosen = user_files.json_settings(_home(environment) / "settings.json").get("model")
        return environment.get("COPILOT_MODEL") or str(chosen or "") or None

    def model_id(self, model: str, environment: Environment) -> str:
        """Return the name that another provider is sent, since that says whose model it is."""
        wire_name = environment.get(_ENDPOINT) and environment.get("COPILOT_PROVIDER_WIRE_MODEL")
        return wire_name or model

    def offered_models(self, reviewer: Reviewer, environment: Environment) -> list[str]:
        if environment.get(_ENDPOINT):
            return []
        result = run_local([*reviewer.command, "help", "config"], environment)
        listed = re.search(r'`model`:.*\n((?:\s+- ".*\n)+)', result.stdout if result else "")
        return re.findall(r'- "([\w.-]+)"', listed[1]) if listed else []

    def invocation(self, launch: Launch) -> Invocation:
        reviewer, inherited = launch.reviewer, launch.environment
        argv = [*reviewer.command, *_ARGUMENTS, *options(model=reviewer.model)]
        argv += ["--usage-output-file", str(launch.scratch / _USAGE_FILE)]
        argv += ["--reasoning-effort", reviewer.effort] if reviewer.effort else []
        argv += options(resume=launch.session)
        tools = "view,grep,glob"
        if servers := launch.mcp_servers(type="local", tools=["*"], timeout=RUN_TOOL_MS):
            argv += ["--additional-mcp-config", json.dumps({"mcpServers": servers})]
            argv.append("--allow-tool=scratch(run)")
            tools += f",{self.run_tool}"
        argv.append(f"--available-tools={tools}")
        own = _OWN if inherited.get(_ENDPOINT) else (*_OWN, *_TOKENS)
        home = {"COPILOT_HOME": str(_private_home(launch))}
        environment = filtered(inherited, own, reviewer.env) | home
        return Invocation(argv=argv, environment=environment, stdin=launch.prompt.encode())

    def parser(self, launch: Launch) -> CopilotParser:
        return CopilotParser()

    def login(self, reviewer: Reviewer, environment: Environment) -> Login:
        endpoint = environment.get(_ENDPOINT)
        return Login("key", endpoint) if endpoint else Login("subscription")

    def logged_in(self, reviewer: Reviewer, environment: Environment) -> bool | None:
        """True with a token or a stored login. Else None, since it may borrow that of `gh`."""
        is_given = any(map(environment.get, (_ENDPOINT, *_TOKENS)))
        return True if is_given or any(_stored_login(environment).values()) else None

    def aftermath(self, launch: Launch, session: str | None) -> Iterator[Event]:
        """Yield the conversation's token totals, which are only in a file."""
        totals = decoded(user_files.text_of(launch.scratch / _USAGE_FILE).encode())
        used = [table(model, "usage") for model in table(totals, "modelMetrics").values()]
        names = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
        sent, written, cached, stored = (summed(*(u.get(name) for u in used)) for name in names)
        yield events.Spent(session=Usage(sent, written, None, cached, stored))


CLI = Copilot()
