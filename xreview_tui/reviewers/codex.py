"""Codex CLI as reviewer."""

import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path

from xreview_tui.config.files import read_toml
from xreview_tui.core.ladder import Reviewer
from xreview_tui.core.outcomes import Fault, Outcome
from xreview_tui.core.receipts import Usage
from xreview_tui.reviewers import events
from xreview_tui.reviewers.base import (
    Cli,
    Environment,
    Invocation,
    JsonLinesParser,
    Launch,
    Record,
    ask,
    count,
)
from xreview_tui.reviewers.environment import filtered
from xreview_tui.reviewers.events import Event

# Codex remembers only its sandbox mode, so a resume repeats these, all before the word `resume`.
_ARGUMENTS = (
    *("--json", "--skip-git-repo-check", "--ignore-user-config", "--ignore-rules"),
    *("--disable", "hooks", "--disable", "apps", "--disable", "plugins"),
    *("--disable", "unbounded_connection_retries"),
    *("-c", 'approval_policy="never"', "-c", 'web_search="disabled"'),
    *("-c", "project_doc_max_bytes=0", "-c", "skills.include_instructions=false"),
    *("-c", "agents.enabled=false", "-c", "allow_login_shell=false"),
    *("-c", 'shell_environment_policy.inherit="core"'),
)
# The part of the user's config that says where and as whom to connect, and grants nothing.
_HANDED_BACK = (
    "model_provider",
    "model_context_window",
    "service_tier",
    "openai_base_url",
    "chatgpt_base_url",
    "cli_auth_credentials_store",
    "forced_login_method",
    "forced_chatgpt_workspace_id",
    "check_for_update_on_startup",
    "analytics.enabled",
    "features.enable_request_compression",
)
_FAILURES: tuple[tuple[Outcome, str], ...] = (
    ("quota", r"hit your usage limit|quota exceeded|insufficient_quota|out of credits"),
    ("not_logged_in", r"status 40[13]|could not be refreshed|not logged in|sign in again"),
    ("rate_limited", r"status:? 429|rate limit"),
    ("context_overflow", r"context window|input_too_large|context_length_exceeded"),
    ("resume_failed", r"no rollout found"),
    ("bad_invocation", r"invalid_request_error|model .* does not exist|model .* not supported"),
)
_USAGE_ERROR = r"(?im)^error: (unexpected argument|invalid value|unknown|error loading)|^usage: "
_REFUSED = re.compile(r"Read-only file system|Operation not permitted|Permission denied")
_SHELL = re.compile(r"\S*sh -l?c (['\"]?)(.*)\1", re.DOTALL)
_ONLY_LISTS = re.compile(
    r"(ls|pwd|echo|true|tree|sleep|find|rg --files|git status)\b(?!.*(exec|[|;&]))"
)


class CodexParser(JsonLinesParser):
    def __init__(self, resumed: str | None = None, now: datetime | None = None) -> None:
        self._resumed, self._now = resumed, now
        self._silent = True
        self._message = ""
        self._last_error: str | None = None
        self._started: set[str] = set()
        self._sandbox_error: str | None = None
        self._ran_a_command = False

    def name(self, record: Record) -> str:
        item = record.get("item")
        kind = record.get("type")
        return f"{kind}:{item.get('type')}" if isinstance(item, dict) else str(kind)

    def record(self, record: Record) -> Iterable[Event]:
        self._silent = False
        kind, item = record.get("type"), record.get("item")
        if kind in ("item.started", "item.completed") and isinstance(item, dict):
            return self._item(item, done=kind == "item.completed")
        return self._turn(record)

    def _turn(self, record: Record) -> Iterator[Event]:
        match record:
            case {"type": "thread.started", "thread_id": str(thread)}:
                yield events.Session(thread)
                if self._resumed and thread != self._resumed:
                    yield Fault("resume_failed", "Codex began a new thread instead of resuming")
            case {"type": "turn.completed"}:
                self._last_error = None
                usage = record.get("usage")
                if isinstance(usage, dict):
                    tokens = (count(usage.get(key)) for key in ("input_tokens", "output_tokens"))
                    cached = count(usage.get("cached_input_tokens"))
                    yield events.Spent(session=Usage(next(tokens), next(tokens), None, cached))
                yield events.Finished(self._message)
            case {"type": "turn.failed"}:
                error = record.get("error")
                self._last_error = None
                yield self._fault(str(error.get("message") if isinstance(error, dict) else error))
            case {"type": "error", "message": str(message)}:
                if retry := re.match(r"Reconnecting\.\.\. (\d{1,4})?", message):
                    limited = self._fault(message).outcome == "rate_limited"
                    number = int(retry[1]) if retry[1] else None
                    yield events.Retry("rate limited" if limited else "reconnecting", number)
                else:
                    self._last_error = message

    def _item(self, item: Record, done: bool) -> Iterator[Event]:
        kind, call = item.get("type"), str(item.get("id"))
        if kind in ("agent_message", "reasoning") and done:
            text = str(item.get("text", ""))
            self._message = text if kind == "agent_message" else self._message
            yield events.Said(len(text))
        if kind not in ("command_execution", "file_change", "mcp_tool_call", "web_search"):
            return
        if call not in self._started:
            self._started.add(call)
            self._message = ""  # What it said before it went on working was a draft.
            command = str(item.get("command", ""))
            command = inner[2] if (inner := _SHELL.fullmatch(command)) else command
            reads = kind == "command_execution" and not _ONLY_LISTS.match(command)
            yield events.ToolCall(call, str(kind), command, reads)
        if done:
            self._started.discard(call)
            yield from self._result(call, item)

    def _result(self, call: str, item: Record) -> Iterator[Event]:
        output, code = str(item.get("aggregated_output") or ""), item.get("exit_code")
        if code == 0 or (code is None and item.get("status") == "completed"):
            self._ran_a_command = True
            yield events.ToolResult(call, "ok" if output else "nothing")
        elif output.startswith(("bwrap:", "sandbox-exec:")):
            self._sandbox_error = output
            yield events.ToolResult(call, "failed")
        elif _REFUSED.search(output[-2000:]) or item.get("status") == "declined" or code is None:
            yield events.Denial(call)
            is_write = "Read-only" in output or item.get("type") == "file_change"
            yield events.ToolResult(call, "nothing" if is_write else "failed")
        else:
            yield events.ToolResult(call, "nothing" if code == 1 and not output else "failed")

    def stderr(self, text: str) -> Iterable[Event]:
        return [events.Denial(None, "apply_patch")] * text.count("patch rejected")

    def finish(self, exit_code: int, stderr_tail: str) -> Iterator[Event]:
        if self._sandbox_error and not self._ran_a_command:
            yield Fault("sandbox_unavailable", self._sandbox_error)
        if self._last_error:
            yield self._fault(self._last_error)
        if re.search(_USAGE_ERROR, stderr_tail) and self._silent:
            yield Fault("bad_invocation", stderr_tail)
        elif exit_code and (fatal := re.search(r"(?m)^Error: .*", stderr_tail)):
            fault = self._fault(fatal[0])
            if fault.outcome != "provider_error":
                yield fault

    def _fault(self, message: str) -> Fault:
        known = (
            outcome for outcome, sign in _FAILURES if re.search(sign, message[:2000], re.IGNORECASE)
        )
        outcome: Outcome = next(known, "provider_error")
        resets_at = reset_time(message, self._now) if outcome == "quota" and self._now else None
        return Fault(outcome, message, resets_at)


def reset_time(message: str, now: datetime) -> float | None:
    """Codex words it in local time: "at 10:02 AM", "at Jan 1st, 2030 12:00 AM" or "in 4 days"."""
    if spans := re.findall(r"(\d{1,4}) (day|hour|minute)", message.partition("try again in")[2]):
        return (now + timedelta(**{f"{unit}s": int(n) for n, unit in spans})).timestamp()
    found = re.search(r"again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)", message)
    if not found:
        return None
    day = f"{found[1]} {found[2]}" if found[1] else now.strftime("%b %d %Y")
    try:
        return datetime.strptime(f"{day} {found[3]}", "%b %d %Y %I:%M %p").timestamp()
    except (ValueError, OverflowError):
        return None


def _home(environment: Environment) -> Path:
    return Path(environment.get("CODEX_HOME") or Path(environment.get("HOME", "/")) / ".codex")


def _table(config: Record, key: str) -> Record:
    value = config.get(key)
    return value if isinstance(value, dict) else {}


def _user_config(environment: Environment) -> Record:
    config = read_toml(_home(environment) / "config.toml")
    return config | _table(_table(config, "profiles"), str(config.get("profile")))


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)


def _connection(reviewer: Reviewer, inherited: Environment) -> tuple[Record, Environment]:
    """The user's provider and login settings, and the environment that goes with them."""
    config = _user_config(inherited)
    settings: Record = {}
    for key in _HANDED_BACK:
        section, _, name = key.rpartition(".")
        if name in (table := _table(config, section) if section else config):
            settings[key] = table[name]
    chosen = str(config.get("model_provider"))
    provider = dict(_table(_table(config, "model_providers"), chosen))
    # A command line is visible to every process, so literal secrets travel in the environment.
    moved: Environment = {}
    if token := provider.pop("experimental_bearer_token", None):
        provider["env_key"] = "XREVIEW_PROVIDER_TOKEN"
        moved["XREVIEW_PROVIDER_TOKEN"] = str(token)
    headers = dict(_table(provider, "env_http_headers"))
    for number, (header, value) in enumerate(_table(provider, "http_headers").items()):
        headers[header] = f"XREVIEW_PROVIDER_HEADER_{number}"
        moved[headers[header]] = str(value)
    if provider:
        provider.pop("http_headers", None)
        settings["model_providers"] = {
            chosen: provider | ({"env_http_headers": headers} if headers else {})
        }
    named = [str(name) for name in (provider.get("env_key"), *headers.values()) if name]
    return settings, filtered(inherited, ("OPENAI_", "CODEX_", *named), reviewer.env) | moved


def _install_folder(reviewer: Reviewer, environment: Environment) -> Path | None:
    """Codex runs its own binary inside its sandbox. Behind a wrapper script, where is unknown."""
    found = shutil.which(reviewer.command[0], path=environment.get("PATH"))
    if found is None or len(reviewer.command) > 1:
        return None
    program = Path(found).resolve()
    if program.name == "codex.js":
        return next((p for p in reversed(program.parents) if p.name == "node_modules"), None)
    with program.open("rb") as file:
        return None if file.read(2) == b"#!" else program.parent


def _read_only(reviewer: Reviewer, environment: Environment) -> list[str]:
    if (install := _install_folder(reviewer, environment)) is None:
        return ["--sandbox", "read-only"]
    readable = dict.fromkeys((":minimal", ":workspace_roots", str(install)), "read")
    fence = f"permissions.review.filesystem={_toml(readable)}"
    return ["-c", 'default_permissions="review"', "-c", fence]


class Codex(Cli):
    name = "codex"
    family = "openai"
    tested_version = "0.177.3"
    install_hint = "npm install -g @openai/codex"
    login_hint = "codex login"
    enforced = (
        "Commands run in Codex's kernel sandbox: no writes, no network, and reads fenced to the "
        "workspace and system folders, unless `codex` is a wrapper script."
    )
    denials_lower_bound = True  # A command that is refused at once leaves no event.

    def configured_model(self, environment: Environment) -> str | None:
        return str(_user_config(environment).get("model") or "") or None

    def invocation(self, launch: Launch) -> Invocation:
        reviewer = launch.reviewer
        schema = launch.scratch / "schema.json"
        schema.write_text(json.dumps(launch.strict_schema))
        settings, environment = _connection(reviewer, launch.environment)
        if reviewer.effort:
            settings["model_reasoning_effort"] = reviewer.effort
        read_only = _read_only(reviewer, environment)
        argv = [*reviewer.command, "exec", *read_only, "-C", str(launch.workspace), *_ARGUMENTS]
        argv += [
            word for key, value in settings.items() for word in ("-c", f"{key}={_toml(value)}")
        ]
        argv += [
            "--output-schema",
            str(schema),
            *(("-m", reviewer.model) if reviewer.model else ()),
        ]
        argv += [*(("resume", launch.session) if launch.session else ()), "-"]
        unfenced = (
            f"{reviewer.name} is a wrapper script, so its reads are not fenced to the workspace."
        )
        return Invocation(
            argv=argv,
            environment=environment,
            stdin=launch.prompt.encode(),
            notices=(unfenced,) if "--sandbox" in read_only else (),
        )

    def parser(self, launch: Launch) -> CodexParser:
        return CodexParser(launch.session, datetime.now())

    def logged_in(self, reviewer: Reviewer, environment: Environment) -> bool | None:
        settings, environment = _connection(reviewer, environment)
        if environment.get("CODEX_API_KEY"):
            return True
        result = ask([*reviewer.command, "login", "status"], environment)
        if result is None or (result.returncode and "model_providers" in settings):
            return None  # A provider of the user's own may need no login.
        return result.returncode == 0

    def aftermath(self, launch: Launch, session: str | None) -> Iterator[Event]:
        """The model's id is in the transcript, not in the stream."""
        if not session or not re.fullmatch(r"[\w-]+", session):
            return
        sessions = _home(launch.environment) / "sessions"
        latest = None
        for transcript in sessions.glob(f"*/*/*/rollout-*-{session}.jsonl"):
            with transcript.open("rb") as lines:
                for line in lines:
                    latest = line if b'"type":"turn_context"' in line[:200] else latest
        if latest and (model := re.search(rb'"model":"([^"]+)"', latest)):
            yield events.Model(os.fsdecode(model[1]), latest)


CLI = Codex()
