"""Adding up a reviewer's events."""

import re
import time
from collections.abc import Callable, Iterable
from hashlib import sha256
from pathlib import Path
from typing import Any

from xreview_tui.core.activity import Activity
from xreview_tui.core.outcomes import Fault
from xreview_tui.core.reading import ReadTracker, Window
from xreview_tui.core.receipts import Usage
from xreview_tui.core.redaction import redact
from xreview_tui.core.text import decode, one_line
from xreview_tui.reviewers import events
from xreview_tui.reviewers.events import Event
from xreview_tui.runtime.live import LiveState
from xreview_tui.snapshot.policy import AS_TEXT

_MAX_NAMES = 64
_MAX_ANSWERS = 4
_MAX_KEPT = 1000
_MAX_TARGET = 200
_MAX_NARRATION = 300
_ANSWER = re.compile(r'(?:```\w*\s*)?\{\s*"')
_WORD = re.compile(r"[^\s'\";|&<>()]+")
_NAME = re.compile(r"[\w.:/-]{1,60}", re.ASCII)


def _bump(counts: dict[str, int], name: str, by: int = 1) -> str:
    """Count a name from the reviewer, or "other" if it is odd or one too many. Return which."""
    if name not in counts and (
        len(counts) >= _MAX_NAMES or not _NAME.fullmatch(name) or redact(name) != name
    ):
        name = "other"
    counts[name] = counts.get(name, 0) + by
    return name


class Tally:
    """What an attempt's events add up to: progress, activity, models, faults and answers."""

    def __init__(
        self,
        live: LiveState,
        workspace: str,
        changed: frozenset[str],
        secrets: tuple[str, ...],
        tracker: ReadTracker | None = None,
    ) -> None:
        self.live, self.progress = live, live.progress
        self.activity: list[Activity] = []  # not yet written
        self.session: str | None = None
        self.models: dict[str, str] = {}  # each id, and the hash of the text that showed it
        self.faults: list[Fault] = []
        self.answers: list[str] = []
        self.spent = events.Spent()
        self.prompt_received, self._tracker = False, tracker
        self._prefix, self._unread, self._secrets = workspace + "/", set(changed), secrets
        self._open: dict[str, tuple[int, events.ToolCall, str, str, float]] = {}
        self._recent: dict[str, None] = {}
        self._denied: set[str] = set()
        self._provisional: set[Window] = set()
        self._line = b""
        self._handlers: dict[type, Callable[[Any], None]] = {
            events.Session: self._session,
            events.Model: self._model,
            events.ToolCall: self._record_call,
            events.ToolResult: self._record_result,
            events.Received: self._record_received,
            events.Denial: self._record_denial,
            events.Retry: self._record_retry,
            events.Said: self._said,
            events.Complaint: self._complaint,
            events.Spent: self._spent,
            events.Finished: self._finished,
            events.PromptReceived: self._received,
            events.DenialsCounted: self._denials_counted,
            Fault: self.fault,
        }

    def lines(
        self, lines: list[bytes], parse: Callable[[bytes], tuple[str, Iterable[Event]]]
    ) -> None:
        """Parse lines of stdout and take in their events. This is the hot loop."""
        counts, handlers = self.progress.event_types, self._handlers
        for line in filter(None, lines):
            name, found = parse(line)
            if name in counts:
                counts[name] += 1
            else:
                _bump(counts, name)
            self._line, self.live.waiting = line, None
            for event in found:
                handlers[type(event)](event)
        self.progress.raw_events = sum(counts.values())

    def take(self, found: Iterable[Event]) -> None:
        for event in found:
            self._handlers[type(event)](event)

    def know_secrets(self, values: tuple[str, ...]) -> None:
        self._secrets = tuple({*self._secrets, *values})

    def redacted(self, text: str) -> str:
        return redact(text, self._secrets)

    def clean(self, text: str, limit: int) -> str:
        # Redacted before it is cut, since half a token no longer looks like one.
        return one_line(self.redacted(text[: limit * 20].replace(self._prefix, "")), limit)

    def fault(self, fault: Fault) -> None:
        if len(self.faults) < _MAX_NAMES or all(f.outcome != fault.outcome for f in self.faults):
            kept = Fault(fault.outcome, self.clean(fault.message, 1000), fault.resets_at)
            if kept not in self.faults:
                self.faults.append(kept)

    def _session(self, event: events.Session) -> None:
        # It goes on a command line later.
        if re.fullmatch(r"\w[\w.:-]{0,199}", event.id):
            self.session = event.id

    def _model(self, event: events.Model) -> None:
        if event.id in self.models or (name := one_line(event.id, 120)) in self.models:
            return
        if len(self.models) < _MAX_NAMES:
            self.models[name] = sha256(event.evidence or self._line).hexdigest()
        else:  # The one that is not kept could be of the author's family.
            self.fault(Fault("model_mismatch", f"it reported over {_MAX_NAMES} models"))

    def _record_call(self, call: events.ToolCall) -> None:
        """Count and log a tool call, and keep it open for its result. Skip repeats."""
        if call.id in self._recent:
            return
        progress, now = self.progress, time.time()
        progress.unique_tool_call_ids = progress.tool_calls_total = progress.tool_calls_total + 1
        name, target = (
            _bump(progress.tool_calls_by_name, call.name),
            self.clean(call.target, _MAX_TARGET),
        )
        if len(self._recent) >= _MAX_KEPT:  # Memory stays flat however long the reviewer goes on.
            self._recent.clear()
            self._open = dict(list(self._open.items())[-_MAX_NAMES:])
        self._recent[call.id] = None
        self._open[call.id] = (progress.tool_calls_total, call, name, target, now)
        self.activity.append(Activity(now, "call", progress.tool_calls_total, name, target))

    def _record_result(self, result: events.ToolResult) -> None:
        """Close the matching tool call, count and log its result, and note files read."""
        if (opened := self._open.pop(result.id, None)) is None:
            return
        number, call, _, _, began = opened
        now = time.time()
        self.progress.tool_result_events += 1
        if call.reads and result.status == "ok":
            self.progress.reads_ok += 1
            self._note_files(call.target)
        elif call.reads and result.status == "failed":
            self.progress.reads_failed += 1
        if self._tracker:
            shown = result.shown
            if call.reads and result.excerpt:
                shown = self._excerpt(call.target, result.excerpt)
            seen = self._provisional if result.is_provisional else self._tracker.shown
            seen.update(self._tracker.windows_in(shown))
        self.activity.append(
            Activity(now, "result", number, "", "", result.status, max(0, now - began))
        )

    def _note_files(self, target: str) -> None:
        """Note the changed files that a read names, for the live view."""
        for name in (target, *_WORD.findall(target[:_MAX_KEPT])) if self._unread else ():
            path = name.removeprefix(self._prefix).removeprefix("./").replace(AS_TEXT, "")
            if path in self._unread and len(self.live.files_read) < _MAX_KEPT:
                self._unread.remove(path)
                self.live.files_read.append(path)

    def _record_received(self, received: events.Received) -> None:
        self._provisional.clear()
        if self._tracker:
            for output in received.outputs:
                self._tracker.read(output)

    def settle_reads(self) -> None:
        """Count the provisional results that nothing has replaced. Call it once the run is over."""
        if self._tracker:
            self._tracker.shown |= self._provisional

    def _excerpt(self, name: str, part: events.Excerpt) -> str:
        try:
            file = Path(self._prefix, name).resolve()
            is_own = file.is_relative_to(Path(self._prefix).resolve()) and file.is_file()
            lines = decode(file.read_bytes()).split("\n") if is_own else []
        except (OSError, ValueError):  # Then nothing is known to have been shown.
            return ""
        return "\n".join(lines[max(0, part.first_line - 1) : part.last_line])[: part.max_chars]

    def _record_denial(self, denial: events.Denial) -> None:
        """Count and log a denied tool call, once for each call id."""
        if denial.id in self._denied:
            return
        if denial.id is not None and len(self._denied) < 100 * _MAX_KEPT:
            self._denied.add(denial.id)
        self.progress.permission_denials += 1
        if opened := self._open.get(denial.id or ""):
            self.activity.append(Activity(time.time(), "denial", opened[0], opened[2], opened[3]))
        else:
            tool, target = self.clean(denial.tool, 60), self.clean(denial.target, _MAX_TARGET)
            self.activity.append(Activity(time.time(), "denial", None, tool, target))

    def _denials_counted(self, _: events.DenialsCounted) -> None:
        self.progress.denials_lower_bound = False

    def _record_retry(self, retry: events.Retry) -> None:
        self.progress.retries += 1
        text = f"{self.clean(retry.reason, 60)}, retry {retry.attempt or self.progress.retries}"
        self.live.waiting = text
        self.activity.append(Activity(time.time(), "retry", status=text, seconds=retry.wait_sec))

    def _said(self, said: events.Said) -> None:
        """Log the words before any answer. The answer counts only once it has been checked."""
        narration = _ANSWER.split(said.text[: _MAX_NARRATION * 20], 1)[0]
        words = self.clean(narration, _MAX_NARRATION)
        self.activity.append(Activity(time.time(), "said", target=words, characters=len(said.text)))

    def _complaint(self, complaint: events.Complaint) -> None:
        words = self.clean(complaint.text, _MAX_NARRATION)
        self.activity.append(Activity(time.time(), "error", target=words))

    def _spent(self, spent: events.Spent) -> None:
        self.spent = spent
        self.live.usage = spent.run
        for name, uses in (spent.server_tools or {}).items():
            _bump(self.progress.server_tool_use, name, uses)

    def _finished(self, finished: events.Finished) -> None:
        if finished.answer in self.answers:
            return
        if len(self.answers) < _MAX_ANSWERS:
            self.answers.append(finished.answer)
        else:  # The one that is not kept could contradict the others.
            self.fault(Fault("invalid_output", f"it gave over {_MAX_ANSWERS} answers"))

    def _received(self, _: events.PromptReceived) -> None:
        self.prompt_received = True

    def usage(self, before: Usage) -> Usage:
        """Return this run's use. `before` is the conversation's total when it began."""

        def own(name: str) -> Any:
            run, total = getattr(self.spent.run, name), getattr(self.spent.session, name)
            if run is not None or total is None:
                return run
            earlier = getattr(before, name) or 0
            return round(total - earlier, 6) if total >= earlier else total

        return Usage(*map(own, Usage.__struct_fields__))
