"""Claude Code as reviewer."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from xreview_tui.core.errors import Refusal
from xreview_tui.core.ladder import Reviewer
from xreview_tui.core.outcomes import Fault, Outcome
from xreview_tui.core.receipts import Usage
from xreview_tui.core.text import decode
from xreview_tui.reviewers import events
from xreview_tui.reviewers.base import (
    Cli,
    Environment,
    Invocation,
    JsonLinesParser,
    Launch,
    Record,
    amount,
    ask,
    count,
)
from xreview_tui.reviewers.environment import filtered
from xreview_tui.reviewers.events import Event

# Claude Code remembers none of these, so a resume repeats them all.
_ARGUMENTS = (
    *("-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages"),
    *("--restricted", "--safe-mode", "--strict-mcp-config", "--disable-slash-commands"),
    *("--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk"),
)
_LOGIN_SETTINGS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "forceLoginMethod")
_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": "AWS_",
    "CLAUDE_CODE_USE_VERTEX": "GOOGLE_",
    "CLAUDE_CODE_USE_FOUNDRY": "AZURE_",
}
_ANSWER_TOOL = "StructuredOutput"
_WRITING_TOOL = re.compile(r"Write|Edit|MultiEdit|NotebookEdit|Bash|PowerShell|mcp__.*")
_REFUSED = re.compile(r"No such tool available|Permission to use|--restricted confines")


class ClaudeParser(JsonLinesParser):
    def __init__(self) -> None:
        self._silent = True
        self._error: object = None
        self._resets_at: float | None = None

    def name(self, record: Record) -> str:
        match record:
            case {"type": "stream_event", "event": {"type": str(inner)}}:
                return f"stream_event:{inner}"
        return str(record.get("type"))

    def record(self, record: Record) -> Iterable[Event]:
        self._silent = False
        kind = record.get("type")
        if kind == "assistant":
            return self._assistant(record)
        if kind == "user":
            return _tool_results(record)
        if kind == "system":
            return _system(record)
        if kind == "result":
            return self._result(record)
        match record:
            case {"type": "rate_limit_event", "rate_limit_info": {"resetsAt": when}}:
                self._resets_at = amount(when)
        return ()

    def _assistant(self, record: Record) -> Iterator[Event]:
        self._error = record.get("error")
        message = record.get("message")
        if not isinstance(message, dict):
            return
        if isinstance(model := message.get("model"), str) and model != "<synthetic>":
            yield events.Model(model)
        for block in _blocks(message):
            kind, name = block.get("type"), block.get("name")
            if kind == "tool_use" and name != _ANSWER_TOOL:
                target = _target(block.get("input"))
                yield events.ToolCall(
                    str(block.get("id")), str(name), target, name in ("Read", "Grep")
                )
            elif kind in ("text", "thinking"):
                yield events.Said(len(str(block.get(kind, ""))))

    def _result(self, record: Record) -> Iterator[Event]:
        if isinstance(session := record.get("session_id"), str):
            yield events.Session(session)
        if isinstance(models := record.get("modelUsage"), dict):
            yield from map(events.Model, models)
        denials = record.get("permission_denials")
        for denial in denials if isinstance(denials, list) else ():
            if isinstance(denial, dict):
                yield _denial(denial)
        yield _spent(record)
        failed = record.get("is_error") is not False or record.get("subtype") != "success"
        if failed:
            yield self._fault(record)
        answer = record.get("structured_output")
        text = record.get("result")
        if answer is not None:
            yield events.Finished(json.dumps(answer))
        else:
            yield events.Finished(text if isinstance(text, str) and not failed else "")

    def _fault(self, record: Record) -> Fault:
        """`subtype` says "success" on API failures, so the other fields decide."""
        errors = record.get("errors")
        text = str(
            record.get("result") or "; ".join(map(str, errors if isinstance(errors, list) else []))
        )
        api_error, status = record.get("api_error"), record.get("api_error_status")
        reason = record.get("terminal_reason")

        def says(pattern: str) -> bool:
            return re.search(pattern, text, re.IGNORECASE) is not None

        spent = says(
            r"hit your [\w -]*limit|(?<!not your )usage limit|limit reached|credit balance"
        )
        signs: list[tuple[Outcome, bool]] = [
            ("cancelled", reason in ("aborted_streaming", "aborted_tools")),
            ("resume_failed", says("No conversation found")),
            ("invalid_output", reason == "structured_output_retry_exhausted"),
            ("context_overflow", reason == "prompt_too_long" or says("prompt is too long")),
            (
                "quota",
                api_error == "usage_limit_reached" or self._error == "billing_error" or spent,
            ),
            ("not_logged_in", status in (401, 403) or says("not logged in|/login|invalid api key")),
            ("rate_limited", status == 429),
            ("bad_invocation", status in (400, 404) or self._error == "model_not_found"),
        ]
        outcome: Outcome = next((outcome for outcome, shown in signs if shown), "provider_error")
        resets_at = self._resets_at if outcome == "quota" else None
        return Fault(outcome, text or str(record.get("subtype")), resets_at)

    def finish(self, exit_code: int, stderr_tail: str) -> Iterator[Event]:
        if self._silent and "No conversation found" in stderr_tail:
            yield Fault("resume_failed", stderr_tail)
        elif self._silent and re.search(r"(?im)^error: (unknown option|option '|--)", stderr_tail):
            yield Fault("bad_invocation", stderr_tail)


def _blocks(message: object) -> list[Record]:
    content = message.get("content") if isinstance(message, dict) else None
    return [b for b in content if isinstance(b, dict)] if isinstance(content, list) else []


def _target(arguments: object) -> str:
    if not isinstance(arguments, dict):
        return ""
    keys = ("file_path", "command", "pattern", "path", "url")
    return " ".join([value for key in keys if isinstance(value := arguments.get(key), str)])


def _denial(record: Record) -> events.Denial:
    call = record.get("tool_use_id")
    tool, target = str(record.get("tool_name", "")), _target(record.get("tool_input"))
    return events.Denial(call if isinstance(call, str) else None, tool, target)


def _tool_results(record: Record) -> Iterator[Event]:
    for block in _blocks(record.get("message")):
        if block.get("type") == "tool_result":
            call, failed = str(block.get("tool_use_id")), bool(block.get("is_error"))
            # A call to a tool that was never granted is missing from `permission_denials`.
            if failed and _REFUSED.search(str(block.get("content"))[:2000]):
                yield events.Denial(call)
            yield events.ToolResult(call, "failed" if failed else "ok")


def _system(record: Record) -> Iterator[Event]:
    match record.get("subtype"):
        case "init":
            if isinstance(session := record.get("session_id"), str):
                yield events.Session(session)
            if isinstance(model := record.get("model"), str):
                yield events.Model(model)
            tools = record.get("tools")
            granted = map(str, tools if isinstance(tools, list) else [])
            if writing := [tool for tool in granted if _WRITING_TOOL.fullmatch(tool)]:
                yield Fault("sandbox_unavailable", f"the reviewer was given {', '.join(writing)}")
        case "permission_denied":
            yield _denial(record)
        case "api_retry":
            delay = amount(record.get("retry_delay_ms"))
            reason = "rate limited" if record.get("error_status") == 429 else "provider error"
            yield events.Retry(reason, count(record.get("attempt")), delay and delay / 1000)


def _spent(record: Record) -> events.Spent:
    usage = record.get("usage")
    usage = usage if isinstance(usage, dict) else {}
    fresh, cached = count(usage.get("input_tokens")), count(usage.get("cache_read_input_tokens"))
    stored = count(usage.get("cache_creation_input_tokens"))
    total = None if fresh is None else fresh + (cached or 0) + (stored or 0)
    tools = usage.get("server_tool_use")
    used = {name: n for name, n in tools.items() if count(n)} if isinstance(tools, dict) else None
    return events.Spent(
        Usage(total, count(usage.get("output_tokens")), cached_input_tokens=cached),
        Usage(cost_usd=amount(record.get("total_cost_usd"))),
        used,
    )


def _user_settings(environment: Environment) -> Record:
    home = environment.get("CLAUDE_CONFIG_DIR") or Path(environment.get("HOME", "/")) / ".claude"
    path = Path(home) / "settings.json"
    try:
        settings: Any = json.loads(decode(path.read_bytes()).strip() or "{}")
        if not isinstance(settings, dict) or not isinstance(settings.get("env", {}), dict):
            raise ValueError("it does not hold settings")
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise Refusal(
            "bad_cli_config", f"Cannot read {path}: {error}.", "Repair that file."
        ) from error
    return settings


def _environment(reviewer: Reviewer, inherited: Environment) -> Environment:
    configured = {
        key: str(value) for key, value in _user_settings(inherited).get("env", {}).items()
    }
    environment = {"CLAUDE_CODE_MAX_RETRIES": "2"} | inherited | configured | reviewer.env
    clouds = [prefix for switch, prefix in _CLOUDS.items() if environment.get(switch)]
    if "ANTHROPIC_BASE_URL" in reviewer.env:  # Another provider must not get Anthropic's key.
        for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"):
            environment.pop(name, None)
    # Without this, `@path` anywhere in a diff pulls that file into the prompt.
    fixed = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}
    return filtered(environment, ("ANTHROPIC_", "CLAUDE", *clouds), reviewer.env) | fixed


class Claude(Cli):
    name = "claude"
    family = "anthropic"
    tested_version = "2.1.358"
    install_hint = "npm install -g @anthropic-ai/claude-code"
    login_hint = "claude auth login"
    enforced = "Only Read, Grep and Glob are granted, and the CLI confines them to the workspace."

    def configured_model(self, environment: Environment) -> str | None:
        settings = _user_settings(environment)
        variables = environment | settings.get("env", {})
        model = variables.get("ANTHROPIC_MODEL") or settings.get("model")
        # Gateways to other providers work by redefining the aliases.
        alias = f"ANTHROPIC_DEFAULT_{str(model or 'opus').upper()}_MODEL"
        return str(variables.get(alias) or model or "") or None

    def invocation(self, launch: Launch) -> Invocation:
        reviewer = launch.reviewer
        argv = [*reviewer.command, *_ARGUMENTS, "--json-schema", json.dumps(launch.schema)]
        settings = _user_settings(launch.environment)
        login = {key: settings[key] for key in _LOGIN_SETTINGS if key in settings}
        if login and "ANTHROPIC_BASE_URL" not in reviewer.env:
            (launch.scratch / "settings.json").write_text(json.dumps(login))
            argv += ["--settings", str(launch.scratch / "settings.json")]
        options = {
            "--model": reviewer.model,
            "--effort": reviewer.effort,
            "--resume": launch.session,
        }
        argv += [word for flag, value in options.items() if value for word in (flag, value)]
        environment = _environment(reviewer, launch.environment)
        return Invocation(argv=argv, environment=environment, stdin=launch.prompt.encode())

    def parser(self, launch: Launch) -> ClaudeParser:
        return ClaudeParser()

    def logged_in(self, reviewer: Reviewer, environment: Environment) -> bool | None:
        result = ask([*reviewer.command, "auth", "status"], _environment(reviewer, environment))
        found = result and re.search(r'"loggedIn":\s*(true|false)', result.stdout)
        return found[1] == "true" if found else None


CLI = Claude()
