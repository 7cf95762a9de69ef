"""Reading the reviewer's answer: generous about its wrapping, strict about its meaning."""

import json
import re
from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct

from xreview_tui.core.findings import Severity, Status, severity_of
from xreview_tui.core.proposals import Edit, Proposal
from xreview_tui.core.text import well_formed

Verdict = Literal["PASS", "FAIL"]

_VERDICTS: dict[str, Verdict] = {"pass": "PASS", "fail": "FAIL"}
_STATUSES: dict[str, Status] = {
    "new": "new",
    "stands": "stands",
    "fixed": "fixed",
    "withdrawn": "withdrawn",
}
_MAX_EDITS = 200
_MAX_FALSE_STARTS = 1000  # Each costs a scan, so a flood of braces must not be quadratic.


class ReportedFinding(Struct, frozen=True, kw_only=True):
    """A finding as the reviewer gave it."""

    id: str | None = None
    status: Status = "new"
    severity: Severity
    title: str
    file: str | None = None
    line: int | None = None
    quote: str | None = None
    explanation: str = ""
    suggestion: str | None = None


class Answer(Struct, frozen=True):
    verdict: Verdict | None  # None with a proposal
    message: str = ""
    findings: tuple[ReportedFinding, ...] = ()
    dispute_summary: str | None = None
    not_assessed: tuple[str, ...] = ()
    proposal: Proposal | None = None


class InvalidAnswer(ValueError):
    pass


def parse_answer(text: str, max_findings: int = 1000) -> Answer:
    if not text.strip():
        raise InvalidAnswer("the answer is empty")
    answers = {_answer(found, max_findings) for found in _candidates(text, "verdict")}
    if not answers:
        raise InvalidAnswer("the answer holds no JSON object with a verdict")
    if len(answers) > 1:
        raise InvalidAnswer("the reviewer gave two answers that differ")
    return answers.pop()


def parse_proposal(text: str, with_test: bool) -> Answer:
    """The answer to `prove`, or without a test to `fix`."""
    key = "command" if with_test else "fix"
    answers = {_proposal(found, with_test) for found in _candidates(text, key)}
    if not answers:
        raise InvalidAnswer(f"the answer holds no JSON object with a {key}")
    if len(answers) > 1:
        raise InvalidAnswer("it gave two answers that differ")
    return answers.pop()


def _proposal(fields: dict[str, Any], with_test: bool) -> Answer:
    proposal = Proposal(fix=_edits(fields, "fix"))
    if with_test:
        proposal = Proposal(_text(fields, "command"), _edits(fields, "test"), proposal.fix)
    return Answer(None, _text(fields, "message") or "", proposal=proposal)


def _edits(fields: dict[str, Any], key: str) -> tuple[Edit, ...]:
    given, edits = fields.get(key) or [], []
    if not isinstance(given, list) or len(given) > _MAX_EDITS:
        raise InvalidAnswer(f"{key} is not a list of at most {_MAX_EDITS} edits")
    for edit in given:
        match edit:
            case {"path": str(path), "new": str(new)} if isinstance(edit.get("old"), str | None):
                old = well_formed(edit["old"]) if edit.get("old") else None
                edits.append(Edit(well_formed(path), old, well_formed(new)))
            case _:
                raise InvalidAnswer(f"an edit in {key} lacks its path, or text for old and new")
    return tuple(edits)


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if fields.setdefault(key.lower(), value) != value:
            raise InvalidAnswer(f"the answer gives {key[:40]!r} twice, with different values")
    return fields


def _candidates(text: str, key: str) -> Iterator[dict[str, Any]]:
    """Each JSON object with that key. An answer that is broken or cut voids the others."""
    decoder = json.JSONDecoder(object_pairs_hook=_fields, strict=False)
    opening = re.compile(r'\{\s*"')
    answer_like = re.compile(r'\{\s*"(?:message|verdict|findings)"\s*:', re.IGNORECASE)
    position = false_starts = 0
    prose: list[str] = []
    verdicts = set()
    while start := opening.search(text, position):
        prose.append(text[position : start.start()])
        try:
            found, position = decoder.raw_decode(text, start.start())
        except InvalidAnswer:
            raise
        except (ValueError, RecursionError):
            false_starts += 1
            if answer_like.match(text, start.start()) or false_starts > _MAX_FALSE_STARTS:
                raise InvalidAnswer("the answer's JSON is broken or cut off") from None
            position = start.end()
            continue
        if key in found:
            if key == "verdict":
                verdicts.add(str(found[key]).strip().lower())
            yield found
    prose.append(text[position:])
    stated = re.findall(r"(?im)^[\W_]{0,8}verdict\W{1,8}(pass|fail)\b", "\n".join(prose))
    if verdicts and {word.lower() for word in stated} - verdicts:
        raise InvalidAnswer("the verdict in the prose contradicts the one in the JSON")


def _text(fields: dict[str, Any], key: str) -> str | None:
    value = fields.get(key)
    if value is not None and not isinstance(value, str):
        raise InvalidAnswer(f"{key} is not text")
    return well_formed(value) if value and value.strip() else None


def _answer(fields: dict[str, Any], max_findings: int) -> Answer:
    verdict = _VERDICTS.get((_text(fields, "verdict") or "").strip().lower())
    if verdict is None:
        raise InvalidAnswer("the verdict is neither PASS nor FAIL")
    findings = fields.get("findings")
    if not isinstance(findings, list):
        raise InvalidAnswer("the answer has no list of findings")
    if len(findings) > max_findings:
        raise InvalidAnswer(
            f"{len(findings):,} findings are over limits.findings ({max_findings:,})"
        )
    gaps = fields.get("not_assessed") or []
    return Answer(
        verdict,
        _text(fields, "message") or "",
        tuple(_finding(finding) for finding in findings),
        _text(fields, "dispute_summary"),
        tuple(well_formed(str(gap)) for gap in (gaps if isinstance(gaps, list) else [gaps])),
    )


def _finding(fields: object) -> ReportedFinding:
    if not isinstance(fields, dict):
        raise InvalidAnswer("a finding is not an object")
    severity = severity_of(_text(fields, "severity") or "")
    status = _STATUSES.get((_text(fields, "status") or "new").strip().lower())
    title = _text(fields, "title")
    if severity is None or status is None or title is None:
        raise InvalidAnswer("a finding lacks a title, or a known severity or status")
    line = re.match(r"\s*L?([1-9]\d{0,8})(?!\d)", str(fields.get("line")))
    return ReportedFinding(
        id=_text(fields, "id"),
        status=status,
        severity=severity,
        title=title,
        file=_text(fields, "file"),
        line=int(line[1]) if line else None,
        quote=_text(fields, "quote"),
        explanation=_text(fields, "explanation") or "",
        suggestion=_text(fields, "suggestion"),
    )
