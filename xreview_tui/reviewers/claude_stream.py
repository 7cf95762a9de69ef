"""What Claude Code prints, as events."""

import json
import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from xreview_tui.core.outcomes import Fault, Outcome
from xreview_tui.core.receipts import Usage, total_usage
from xreview_tui.reviewers import events
from xreview_tui.reviewers.base import JsonLinesParser
from xreview_tui.reviewers.events import Event
from xreview_tui.reviewers.failures import LOGIN_FAILURE
from xreview_tui.reviewers.json_values import (
    Record,
    amount,
    count,
    summed,
    table,
    tables,
    target_of,
)

_ANSWER_TOOL = "StructuredOutput"
RUN_TOOL_NAME = "mcp__scratch__run"
_WRITING_TOOL = re.compile(
    rf"Write|Edit|MultiEdit|NotebookEdit|Bash|PowerShell|(?!{RUN_TOOL_NAME}$)mcp__.*"
)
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
        for block in tables(message.get("content")):
            kind, name = block.get("type"), block.get("name")
            if kind == "tool_use" and name != _ANSWER_TOOL:
                target = target_of(block.get("input"))
                reads = name in ("Read", "Grep")
                yield events.ToolCall(str(block.get("id")), str(name), target, reads)
            elif kind in ("text", "thinking"):
                yield events.Said(str(block.get(kind, "")))

    def _result(self, record: Record) -> Iterator[Event]:
        if isinstance(session := record.get("session_id"), str):
            yield events.Session(session)
        if isinstance(models := record.get("modelUsage"), dict):
            yield from map(events.Model, models)
        yield from map(_denial, tables(record.get("permission_denials")))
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
        """Name a failed result's fault. Its `subtype` says "success" even on API failures."""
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
        refused = "authentication_failed" in (self._error, record.get("error"))
        signs: list[tuple[Outcome, bool]] = [
            ("cancelled", reason in ("aborted_streaming", "aborted_tools")),
            ("resume_failed", says("No conversation found")),
            ("invalid_output", reason == "structured_output_retry_exhausted"),
            ("context_overflow", reason == "prompt_too_long" or says("prompt is too long")),
            (
                "quota",
                api_error == "usage_limit_reached" or self._error == "billing_error" or spent,
            ),
            ("not_logged_in", status in (401, 403) or refused or says(LOGIN_FAILURE)),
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


def _denial(record: Record) -> events.Denial:
    call = record.get("tool_use_id")
    tool, target = str(record.get("tool_name", "")), target_of(record.get("tool_input"))
    return events.Denial(call if isinstance(call, str) else None, tool, target)


def _tool_results(record: Record) -> Iterator[Event]:
    for block in tables(table(record, "message").get("content")):
        if block.get("type") == "tool_result":
            call, failed = str(block.get("tool_use_id")), bool(block.get("is_error"))
            # A call to a tool that was never granted is missing from `permission_denials`.
            if failed and _REFUSED.search(str(block.get("content"))[:2000]):
                yield events.Denial(call)
            if not isinstance(text := block.get("content"), str):
                text = "\n".join(str(part.get("text")) for part in tables(text))
            missed = text.startswith(("No matches found", "No files found"))
            yield events.ToolResult(
                call, "failed" if failed else "nothing" if missed else "ok", text
            )


def _system(record: Record) -> Iterator[Event]:
    """Yield a system record's events, with a fault if a writing tool was granted."""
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


def run_usage(usage: Record) -> Usage:
    """Return the tokens in a result's `usage`."""
    cached = count(usage.get("cache_read_input_tokens"))
    stored = count(usage.get("cache_creation_input_tokens"))
    return Usage(
        summed(usage.get("input_tokens"), cached, stored),
        count(usage.get("output_tokens")),
        cached_input_tokens=cached,
        cache_write_tokens=stored,
    )


def _spent(record: Record) -> events.Spent:
    usage = table(record, "usage")
    used = {name: n for name, n in table(usage, "server_tool_use").items() if count(n)}
    # `usage` leaves out the helper models. `modelUsage` has them, over the whole conversation.
    models = total_usage([*map(_model_usage, tables([*table(record, "modelUsage").values()]))])
    session = replace(models, cost_usd=amount(record.get("total_cost_usd")))
    return events.Spent(Usage() if models.input_tokens else run_usage(usage), session, used)


def _model_usage(usage: Record) -> Usage:
    cached = count(usage.get("cacheReadInputTokens"))
    stored = count(usage.get("cacheCreationInputTokens"))
    return Usage(
        summed(usage.get("inputTokens"), cached, stored),
        count(usage.get("outputTokens")),
        cached_input_tokens=cached,
        cache_write_tokens=stored,
    )
