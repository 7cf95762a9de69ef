"""Kimi Code as reviewer. It reads no stdin, and its stream leaves much to its session record."""

import json
import re
from collections.abc import Iterable, Iterator

from xreview_tui.core.family_rule import Reviewer
from xreview_tui.core.logins import Login
from xreview_tui.core.outcomes import Fault
from xreview_tui.core.receipts import Usage, total_usage
from xreview_tui.reviewers import events, kimi_home
from xreview_tui.reviewers.base import (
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
from xreview_tui.reviewers.json_values import (
    Record,
    amount,
    count,
    decoded,
    summed,
    table,
    tables,
    target_of,
)
from xreview_tui.reviewers.kimi_home import alias_of, provider_of, users_config

_RUN_TOOL_NAME = "mcp__scratch__run"  # It exists only in a run that has the server.
_TOOLS = ("Read", "Grep", "Glob", _RUN_TOOL_NAME)
# The one way to take the writing tools away. A resumed session keeps the list.
_AGENT = f"""\
---
name: xreview-reviewer
description: Read-only reviewer
tools: [{", ".join(_TOOLS)}]
---
"""
_BEGIN = "Carry out the review that your instructions describe, and answer as they say."
_GO_ON = "My next message comes with this one, as a hook's result. Answer that message."
_HOOK_ECHO = "UserPromptSubmit hook\n"
_SIGNS: Signs = (
    ("resume_failed", r'Session "[^"]*" (not found|was created under)'),
    ("not_logged_in", r"No model configured|no credential configured|API_KEY is missing"),
    ("invalid_output", r"returned an empty response"),
    ("stream_truncated", r"max_steps_exceeded"),
)
_REFUSED = re.compile(r'Tool "[^"]*" not found|".*" (matches a sensitive-file|is not an absolute)')
# A tool's result has no error flag, so only what looks like a file's lines counts as read.
_CONTENT = {"Read": re.compile(r"\s*\d+\t"), "Grep": re.compile(r"[^\n]*?[:-]\d+[:-]")}
_SEARCH_FAILED = re.compile(r"ripgrep \(rg\) is not|Failed to|Invalid |Error|rg: |\".*\" does not")


class KimiParser(JsonLinesParser):
    def __init__(self) -> None:
        self._message = ""
        self._calls: dict[str, str] = {}

    def name(self, record: Record) -> str:
        return str(record.get("type") or record.get("role"))

    def record(self, record: Record) -> Iterator[Event]:
        match record:
            case {"role": "assistant"}:
                yield from self._assistant(record)
            case {"role": "tool"}:
                yield from self._result(str(record.get("tool_call_id")), str(record.get("content")))
            case {"type": "turn.step.retrying"}:
                delay = amount(record.get("delay_ms"))
                reason = "rate limited" if record.get("status_code") == 429 else "provider error"
                number = count(record.get("failed_attempt"))
                yield events.Retry(reason, number, delay and delay / 1000)
            case {"type": "session.resume_hint", "session_id": str(session)}:
                yield events.Session(session)
                yield events.Finished(self._message)

    def _assistant(self, record: Record) -> Iterator[Event]:
        text, calls = record.get("content"), tables(record.get("tool_calls"))
        if isinstance(text, str) and text.startswith(_HOOK_ECHO) and not calls:
            return
        self._message = text if isinstance(text, str) and not calls else ""
        if isinstance(text, str):
            yield events.Said(text)
        for call in calls:
            function = table(call, "function")
            name = self._calls[str(call.get("id"))] = str(function.get("name"))
            arguments = decoded(str(function.get("arguments")).encode(errors="replace"))
            target = target_of(arguments)
            yield events.ToolCall(str(call.get("id")), name, target, name in _CONTENT)

    def _result(self, call: str, output: str) -> Iterator[Event]:
        name, start = self._calls.pop(call, ""), output[:1000]
        if _REFUSED.match(start):
            yield events.Denial(call)
            yield events.ToolResult(call, "failed")
        elif name != "Read" and _SEARCH_FAILED.match(start):
            yield events.ToolResult(call, "failed")
        elif name not in _CONTENT or _CONTENT[name].match(start):
            yield events.ToolResult(call, "ok", output)
        else:
            yield events.ToolResult(call, "failed" if name == "Read" and output else "nothing")

    def finish(self, exit_code: int, stderr_tail: str) -> Iterator[Event]:
        if failure := re.search(r"(?m)^error: failed to run prompt: (.*)", stderr_tail):
            yield classified(failure[1], _SIGNS, PROVIDER_SIGNS)
        elif exit_code and (usage := re.search(r"(?m)^error: (unknown|Cannot).*", stderr_tail)):
            yield Fault("bad_invocation", usage[0])


def from_record(lines: Iterable[bytes], prompt: str, resumed: bool) -> Iterator[Event]:
    """What a session's wire.jsonl proves about its last turn."""
    bound: Record = {}
    asked = from_hook = ""
    models: dict[str, bytes] = {}
    steps: list[Record] = []
    for line in lines:
        match record := decoded(line):
            case {"type": "profile.bind"}:
                bound = table(record)
            case {"type": "turn.prompt", "input": parts}:
                asked, from_hook = _text(parts) + from_hook, ""
                models, steps = {}, []
            case {"message": {"origin": {"kind": "hook_result"}, "role": "user", "content": parts}}:
                from_hook = _text(parts)  # It is recorded ahead of its turn.
            case {"type": "llm.request", "model": str(model)}:
                models.setdefault(model, line)
            case {"event": {"type": "step.end"}}:
                steps.append(table(record, "event"))
    yield from (events.Model(model, line) for model, line in models.items())
    if prompt.strip() in (asked if resumed else str(bound.get("systemPrompt"))):
        yield events.PromptReceived()
    tools = bound.get("activeToolNames")
    if not isinstance(tools, list) or any(tool not in _TOOLS for tool in tools):
        yield Fault(
            "sandbox_unavailable", "Kimi's record does not show it limited to reading tools"
        )
    yield events.Spent(total_usage([_usage(table(step, "usage")) for step in steps]))
    # Kimi exits 0 on an answer that hit the output limit, or that simply stopped coming.
    if (reason := steps and steps[-1].get("providerFinishReason")) != "completed":
        yield Fault("stream_truncated", f"the answer did not finish ({reason or 'no reason'})")


def _text(parts: object) -> str:
    return "".join(str(part.get("text")) for part in tables(parts))


def _usage(usage: Record) -> Usage:
    cached, stored = count(usage.get("inputCacheRead")), count(usage.get("inputCacheCreation"))
    if not (total := summed(usage.get("inputOther"), cached, stored)):
        return Usage()  # Zeros stand for "not reported".
    return Usage(total, count(usage.get("output")), None, cached, stored)


def _literal(text: str) -> str:
    """Escape `${` and CRs for an agent file, which is a template, with an empty variable."""
    return re.sub(r"\$(?=\{)|\r", r"\g<0>${role_additional}", text)


class Kimi(ReviewerAdapter):
    name = "kimi"
    family = "moonshot"
    tested_version = "2.1.0"
    install_hint = "npm install -g @moonshot-ai/kimi-code (it needs Node 22.19 or newer)"
    login_hint = "kimi login"
    enforced = (
        "Only Read, Grep and Glob are granted, and it runs in xreview's sandbox: it reads the "
        "workspace, its install and a private home with the login in use."
    )
    aliases = (*ReviewerAdapter.aliases, "k3")
    domains = ("kimi.com", "kimi.ai", "moonshot.ai", "moonshot.cn")
    needs_confinement = True
    run_tool = _RUN_TOOL_NAME
    safety_flags = ("--agent-file",)

    def configured_model(self, environment: Environment) -> str | None:
        return environment.get("KIMI_MODEL_NAME") or alias_of(users_config(environment), None)

    def model_id(self, model: str, environment: Environment) -> str:
        if environment.get("KIMI_MODEL_NAME"):
            return model
        return str(table(users_config(environment), "models", model).get("model") or model)

    def invocation(self, launch: Launch) -> Invocation:
        reviewer = launch.reviewer
        defaults = {"KIMI_LOOP_MAX_ATTEMPTS_PER_STEP": "3", "KIMI_CODE_NO_AUTO_UPDATE": "1"}
        environment = defaults | filtered(launch.environment, ("KIMI_", "MOONSHOT_"), reviewer.env)
        if reviewer.effort:
            environment["KIMI_MODEL_THINKING_EFFORT"] = reviewer.effort
        argv = [*reviewer.command, "--output-format", "stream-json"]
        if reviewer.model and environment.get("KIMI_MODEL_NAME"):
            environment["KIMI_MODEL_NAME"] = reviewer.model
        else:
            argv += options(model=alias_of(users_config(environment), reviewer.model))
        follow_up = None
        if launch.session:
            follow_up = launch.prompt
            argv += ["--session", launch.session, "-p", _GO_ON]
        else:
            agent = launch.scratch / "reviewer.md"
            agent.write_bytes((_AGENT + _literal(launch.prompt)).encode())
            argv += ["--agent-file", str(agent), "-p", _BEGIN]
        home = launch.kept / self.name
        shared = kimi_home.fill(home, launch.scratch, environment, reviewer.model, follow_up)
        servers = launch.mcp_servers(toolTimeoutMs=RUN_TOOL_MS)
        (home / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
        return Invocation(
            argv=argv,
            environment=environment | {"KIMI_CODE_HOME": str(home)},
            stdin=None,
            readable=tuple(shared.readable),
            writable=tuple(shared.writable),
            hidden=tuple(shared.hidden),
        )

    def parser(self, launch: Launch) -> KimiParser:
        return KimiParser()

    def login(self, reviewer: Reviewer, environment: Environment) -> Login:
        """Return how Kimi would authenticate, and at which endpoint. Logs nobody in."""
        if environment.get("KIMI_MODEL_NAME"):
            return Login("key", environment.get("KIMI_MODEL_BASE_URL") or None)
        provider = provider_of(users_config(environment), reviewer.model)
        kind = provider.get("type", "kimi")
        url = str(provider.get("base_url") or ("" if kind == "kimi" else kind)) or None
        if provider.get("oauth") and not provider.get("api_key"):
            return Login("subscription", environment.get("KIMI_CODE_BASE_URL") or url)
        return Login("key" if provider.get("api_key") else None, url)

    def logged_in(self, reviewer: Reviewer, environment: Environment) -> bool | None:
        """Whether its settings have a login. Its own command for that would print the keys."""
        if environment.get("KIMI_MODEL_NAME"):
            return bool(environment.get("KIMI_MODEL_API_KEY"))
        config = users_config(environment)
        if alias_of(config, reviewer.model) is None:
            return False
        return True if provider_of(config, reviewer.model).get("api_key") else None

    def aftermath(self, launch: Launch, session: str | None) -> Iterator[Event]:
        """Yield the models, usage and faults in Kimi's session file. No file is a fault."""
        if not session or not re.fullmatch(r"[\w-]+", session):
            return
        record = next(
            launch.kept.glob(f"{self.name}/sessions/*/{session}/agents/main/wire.jsonl"), None
        )
        try:
            if record is None:
                raise FileNotFoundError("there is none")
            with record.open("rb") as lines:
                yield from from_record(lines, launch.prompt, resumed=launch.session is not None)
        except OSError as error:
            yield Fault("input_incomplete", f"Kimi's record of the session is unreadable: {error}")


CLI = Kimi()
