"""What Codex CLI prints, as events."""

import re
import shlex
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import Literal

from xreview_tui.core.outcomes import Fault
from xreview_tui.core.receipts import Usage
from xreview_tui.reviewers import events
from xreview_tui.reviewers.base import JsonLinesParser
from xreview_tui.reviewers.events import Event
from xreview_tui.reviewers.failures import LOGIN_FAILURE, Signs, classified
from xreview_tui.reviewers.json_values import Record, count, table

_FAILURES: Signs = (
    ("quota", r"hit your usage limit|quota exceeded|insufficient_quota|out of credits"),
    ("not_logged_in", rf"status 40[13]|could not be refreshed|{LOGIN_FAILURE}"),
    ("rate_limited", r"status:? 429|rate limit"),
    ("context_overflow", r"context window|input_too_large|context_length_exceeded"),
    ("resume_failed", r"no rollout found"),
    ("bad_invocation", r"invalid_request_error|model .* does not exist|model .* not supported"),
)
_USAGE_ERROR = r"(?im)^error: (unexpected argument|invalid value|unknown|error loading)|^usage: "
_REFUSED = re.compile(r"Read-only file system|Operation not permitted|Permission denied")
# A program's own complaint, which counts even where a later command hides the exit status.
_WRITE_REFUSED = re.compile(r"(?m)^[\w./-]+: .{1,500}: Read-only file system$")
PATCH_REJECTED = "patch rejected"
_SHELL = re.compile(r"\S*sh -l?c (.*)", re.DOTALL)
_PLAINLY_QUOTED = re.compile(r"'[^']*'|\"[^\"\\]*\"")
# The stream has a command's whole output, but the model gets only this much of it: its two ends.
OUTPUT_TOKENS = 10_000
_SHOWN_BYTES = 4 * OUTPUT_TOKENS - 200


class CodexParser(JsonLinesParser):
    def __init__(self, resumed: str | None = None, now: datetime | None = None) -> None:
        self._resumed, self._now = resumed, now
        self._silent = True
        self._message = ""
        self._last_error: str | None = None
        self._started: set[str] = set()
        self._sandbox_error: str | None = None
        self._ran_a_command = False
        self._rejected_patches = 0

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
                yield events.Spent(session=turn_usage(table(record, "usage")))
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
            yield events.Said(text)
        if kind == "error" and done:
            yield events.Complaint(str(item.get("message", "")))
        if kind not in ("command_execution", "file_change", "mcp_tool_call", "web_search"):
            return
        if call not in self._started:
            self._started.add(call)
            self._message = ""  # What it said before it went on working was a draft.
            command = _unwrapped(str(item.get("command", "")))
            yield events.command_call(call, str(kind), command)
        if done:
            self._started.discard(call)
            yield from self._result(call, item)

    def _result(self, call: str, item: Record) -> Iterator[Event]:
        output, code = str(item.get("aggregated_output") or ""), item.get("exit_code")
        if code is None and item.get("status") == "completed":
            code = 0
        if not isinstance(code, int) or item.get("status") == "declined":
            yield events.Denial(call)
            is_write = "Read-only" in output or item.get("type") == "file_change"
            yield events.ToolResult(call, "nothing" if is_write else "failed")
            return
        if code == 0:
            self._ran_a_command = True
        elif is_sandbox_error(code, output):
            self._sandbox_error = output
        yield from command_result(call, code, output)

    def stderr(self, text: str) -> Iterable[Event]:
        before = self._rejected_patches
        self._rejected_patches += text.count(PATCH_REJECTED)
        return map(rejected_patch, range(before, self._rejected_patches))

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
        outcome = classified(message, _FAILURES).outcome
        resets_at = reset_time(message, self._now) if outcome == "quota" and self._now else None
        return Fault(outcome, message, resets_at)


def is_sandbox_error(code: int, output: str) -> bool:
    """Whether the sandbox failed, before the command could start."""
    return code != 0 and output.startswith(("bwrap:", "sandbox-exec:"))


def command_result(call: str, code: int, output: str) -> Iterator[Event]:
    """Yield a command's result, and a denial if the sandbox refused it something."""
    status: Literal["ok", "failed", "nothing"] = "failed"
    if code == 0:
        if "Read-only file system" in output and _WRITE_REFUSED.search(output):
            yield events.Denial(call)
        status = "ok" if output else "nothing"
    elif _REFUSED.search(output[-2000:]) and not is_sandbox_error(code, output):
        yield events.Denial(call)
        status = "nothing" if "Read-only" in output else "failed"
    elif code == 1 and not output:
        status = "nothing"
    yield events.ToolResult(call, status, shown(output), is_provisional=True)


def rejected_patch(number: int) -> events.Denial:
    """Return the denial of the nth patch, with one id for its traces in stderr and the record."""
    return events.Denial(f"rejected-patch-{number}", "apply_patch")


def shown(output: str) -> str:
    """Return the most that the model is given of a command's output."""
    data, half = output.encode(errors="replace"), _SHOWN_BYTES // 2
    if len(data) <= _SHOWN_BYTES:
        return output
    return (data[:half] + b"\n...\n" + data[-half:]).decode(errors="replace")


def _unwrapped(command: str) -> str:
    """What the model wrote, without the shell and the quoting that Codex puts around it."""
    if not (wrapped := _SHELL.fullmatch(command)):
        return command
    script = wrapped[1]
    if _PLAINLY_QUOTED.fullmatch(script):  # Most are, and shlex is slow.
        return script[1:-1]
    try:
        return " ".join(shlex.split(script)) if len(script) < 10_000 else script
    except ValueError:
        return script


def turn_usage(usage: Record) -> Usage:
    """Return the tokens in a completed turn's `usage`."""
    return Usage(
        count(usage.get("input_tokens")),
        count(usage.get("output_tokens")),
        cached_input_tokens=count(usage.get("cached_input_tokens")),
        cache_write_tokens=count(usage.get("cache_write_input_tokens")),
        reasoning_tokens=count(usage.get("reasoning_output_tokens")),
    )


def reset_time(message: str, now: datetime) -> float | None:
    """Read when the quota resets from "at 10:02 AM", "at Jan 1st, 2030 12:00 AM" or "in 4 days"."""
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
