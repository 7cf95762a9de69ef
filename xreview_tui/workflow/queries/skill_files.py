"""Reading the files that the review skill's original scripts keep in a sandbox."""

import re
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.core.actors import Actor
from xreview_tui.core.findings import Citation, Finding, parse_severity
from xreview_tui.core.receipts import Usage, total_usage
from xreview_tui.core.text import decode, one_line
from xreview_tui.reviewers.claude_stream import run_usage
from xreview_tui.reviewers.codex_stream import turn_usage
from xreview_tui.reviewers.json_values import amount, decoded, table, tables
from xreview_tui.runtime.live import read_small
from xreview_tui.runtime.sandbox import RUNTIME, Sandbox

Json = dict[str, Any]

META, MESSAGES = "review.json", "messages.ndjson"
STDOUT_NAMES = {"codex": "stdout.jsonl", "claude": "stdout.log"}

_MAX_MESSAGES_BYTES = 64_000_000
_MAX_FINDINGS = 1000
# The skill fixes no syntax, so an id and a severity may come in a heading, a list or a table.
_FINDING = re.compile(
    r"(?m)^[^\w\n]{0,8}(?:\d{1,3}[.)][^\w\n]{1,4})?(F-\d{1,4})[\W_]{1,8}(?i:severity\W{1,4})?"
    r"(BLOCK|WARN|INFO)\b[\])*_ :|—–-]{0,8}(.*)"
)
_FINDING_END = re.compile(r"(?mi)^(#{1,2} |\W{0,4}verdict\W{0,4}:)")
_ROUND = re.compile(r"(?mi)^\W{0,4}iteration\W{1,6}\d+ of \d")
_EVIDENCE = re.compile(r"(?i)[\s—–-]{1,3}evidence:.*")
_PLACE = re.compile(r"([\w./-]{1,200}\.\w{1,10}):(\d{1,8})")


class SkillFiles(Struct, frozen=True):
    runtime: Json  # the latest invocation
    meta: Json  # empty until a first turn has succeeded
    messages: list[Json]  # the turns that succeeded, and the syncs
    damage: list[str]


def _object(data: bytes) -> Json:
    if (found := decoded(decode(data).encode())) is None:
        raise ValueError("no object")
    return found


def read_state(sandbox: Sandbox, name: str, damage: list[str]) -> Json:
    """Read a JSON file of the sandbox. Empty if it is missing, or damaged, which `damage` gets."""
    try:
        return _object(read_small(sandbox.path / name))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError):
        damage.append(f"its {name} cannot be read")
        return {}


def read_skill_files(sandbox: Sandbox) -> SkillFiles:
    """Read the three state files of a sandbox. One that is damaged does not hide the others."""
    damage: list[str] = []
    runtime, meta = read_state(sandbox, RUNTIME, damage), read_state(sandbox, META, damage)
    messages: list[Json] = []
    try:
        for line in read_small(sandbox.path / MESSAGES, limit=_MAX_MESSAGES_BYTES).split(b"\n"):
            messages += [_object(line)] if line.strip() else []
    except FileNotFoundError:
        pass  # No turn has succeeded.
    except (OSError, ValueError):
        damage.append(f"its {MESSAGES} cannot be read to the end")
    if not (runtime or meta or damage):
        damage.append("it has no state file")
    return SkillFiles(runtime, meta, messages, damage)


def was_gate(files: SkillFiles) -> bool:
    """Whether the review was a gate.

    The scripts record no mode, but a gate's replies count rounds.
    """
    return any(_ROUND.search(str(message.get("response"))) for message in files.messages)


def usage_of(files: SkillFiles) -> Usage:
    return total_usage([usage for message in files.messages for usage in _usages(message)])


def _usages(message: Json) -> list[Usage]:
    """Return the token counts that Claude Code or Codex reported in one message."""
    match message:
        case {"raw": {"usage": dict(used)} as result}:
            return [replace(run_usage(used), cost_usd=amount(result.get("total_cost_usd")))]
        case {"raw_events": events}:
            return [turn_usage(table(event, "usage")) for event in tables(events)]
    return []


def prose_findings(files: SkillFiles, review_id: str, reviewer: str) -> list[Finding]:
    """Parse findings out of the replies' prose, each as it was last stated.

    Prose cannot tell which were settled, so all are open.
    """
    replies = [*(m.get("response") for m in files.messages), files.meta.get("last_response")]
    findings: dict[str, Finding] = {}
    for reply in (reply for reply in replies if isinstance(reply, str)):
        matches = list(_FINDING.finditer(reply))
        ends = [match.start() for match in matches[1:]] + [len(reply)]
        for match, end in zip(matches[:_MAX_FINDINGS], ends, strict=False):
            text = _FINDING_END.split(reply[match.start(3) : end], maxsplit=1)[0].strip()
            place = _PLACE.search(text[:5000])
            findings[match[1]] = Finding(
                review_id=review_id,
                id=match[1],
                severity=parse_severity(match[2]),
                title=_EVIDENCE.sub("", one_line(text.partition("\n")[0])).strip("*| "),
                explanation=text,
                citation=Citation(place[1], int(place[2])) if place else Citation(),
                raised_by=Actor("reviewer", reviewer),
                raised_at="",
            )
    return list(findings.values())[:_MAX_FINDINGS]
