"""Reading the reviewer's answer: generous about its wrapping, strict about its meaning."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, get_args

from xreview_tui.core.answers import (
    Answer,
    Edit,
    GivenLabel,
    Proposal,
    ReportedFinding,
    Requirement,
    Verdict,
)
from xreview_tui.core.findings import Confidence, Status, severity_of
from xreview_tui.core.text import clip, one_line, well_formed

_VERDICTS: dict[str, Verdict] = {"pass": "PASS", "fail": "FAIL"}
_STATUSES: dict[str, Status] = {
    "new": "new",
    "stands": "stands",
    "fixed": "fixed",
    "withdrawn": "withdrawn",
}
_MAX_EDITS = 200
_MAX_RELATED = 20
_MAX_REQUIREMENTS = 200
_ANSWER_FIELDS = {"verdict", "message", "findings", "dispute_summary", "not_assessed"}
_DETAILS = {"related", "confidence", "preexisting", "proof"}
_MAX_FALSE_STARTS = 1000  # Each costs a scan, so a flood of braces must not be quadratic.


class InvalidAnswer(ValueError):
    pass


def parse_answer(text: str, max_findings: int = 1000) -> Answer:
    """Read the answer to a review."""
    if not text.strip():
        raise InvalidAnswer("the answer is empty")
    return _sole_answer(text, "verdict", lambda fields: _answer(fields, max_findings))


def parse_opinions(text: str, max_findings: int = 1000) -> Answer:
    """Read the answer in a debate or a challenge, which needs no verdict and no titles."""
    return _sole_answer(
        text,
        "findings",
        lambda fields: _answer(fields, max_findings, is_review=False),
        called="list of findings",
    )


def parse_proposal(text: str, with_test: bool) -> Answer:
    """Read the answer to `prove`, or without a test to `fix`."""
    key = "command" if with_test else "fix"
    return _sole_answer(text, key, lambda fields: _proposal(fields, with_test))


def parse_labels(text: str) -> Answer:
    """Read the answer to `adjudicate --reviewer`."""
    return _sole_answer(text, "labels", _labels, called="list of labels")


def _sole_answer(
    text: str, key: str, read: Callable[[dict[str, Any]], Answer], called: str = ""
) -> Answer:
    """Read each JSON object that has this key, and return the answer on which they all agree."""
    answers = set(map(read, _candidates(text, key)))
    if not answers:
        raise InvalidAnswer(f"the answer has no JSON object with a {called or key}")
    if len(answers) > 1:
        raise InvalidAnswer("the reviewer gave two answers that differ")
    return answers.pop()


def _labels(fields: dict[str, Any]) -> Answer:
    given = fields["labels"]
    if not isinstance(given, list) or not all(isinstance(one, dict) for one in given):
        raise InvalidAnswer("labels is not a list of objects")
    rows = ([_text(one, key) or "" for key in GivenLabel.__struct_fields__] for one in given)
    return Answer(None, labels=tuple(GivenLabel(*row) for row in rows))


def _proposal(fields: dict[str, Any], with_test: bool) -> Answer:
    proposal = _proof(fields) if with_test else Proposal(fix=_edits(fields, "fix"))
    return Answer(None, _text(fields, "message") or "", proposal=proposal)


def _proof(fields: dict[str, Any]) -> Proposal:
    return Proposal(_text(fields, "command"), _edits(fields, "test"), _edits(fields, "fix"))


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
    """Yield each JSON object with that key. An answer that is broken or cut voids the others."""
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


def _answer(fields: dict[str, Any], max_findings: int, is_review: bool = True) -> Answer:
    verdict = _VERDICTS.get((_text(fields, "verdict") or "").strip().lower())
    if verdict is None and is_review:
        raise InvalidAnswer("the verdict is neither PASS nor FAIL")
    findings = fields.get("findings")
    if not isinstance(findings, list):
        raise InvalidAnswer("the answer has no list of findings")
    if len(findings) > max_findings:
        raise InvalidAnswer(
            f"{len(findings):,} findings are over limits.findings ({max_findings:,})"
        )
    if not is_review:
        findings = [*map(_with_title, findings)]
    gaps = fields.get("not_assessed") or []
    requirements = _requirements(fields.get("requirements"))
    taken = _ANSWER_FIELDS if requirements is None else {*_ANSWER_FIELDS, "requirements"}
    return Answer(
        verdict,
        _with_rest(_text(fields, "message"), fields, taken),
        tuple(_finding(finding, number) for number, finding in enumerate(findings, 1)),
        _text(fields, "dispute_summary"),
        tuple(well_formed(str(gap)) for gap in (gaps if isinstance(gaps, list) else [gaps])),
        requirements=requirements,
    )


def _with_title(fields: object) -> object:
    """Give an opinion the title that it needs if its id turns out to be no finding's."""
    if isinstance(fields, dict) and not fields.get("title"):
        words = _text(fields, "explanation") or _text(fields, "id") or ""
        return fields | {"title": one_line(words, 120)}
    return fields


def _requirements(given: object) -> tuple[Requirement, ...] | None:
    """Read a gate's trace. One in another form costs no verdict, and counts as missing."""
    if not isinstance(given, list) or len(given) > _MAX_REQUIREMENTS:
        return None
    trace = []
    for row in given:
        if not isinstance(row, dict):
            return None
        try:
            words, file, quote, test = (
                _text(row, key) for key in ("requirement", "file", "quote", "test")
            )
        except InvalidAnswer:
            return None
        if words is None:
            return None
        trace.append(Requirement(words, file, _lines(row.get("line"))[0], quote, test))
    return tuple(trace)


def _with_rest(text: str | None, fields: dict[str, Any], taken: Collection[str]) -> str:
    """Append to a text the fields that a reviewer invented, which often are the explanation."""
    rest = [
        f"{key}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for key, value in fields.items()
        if key not in taken and value not in (None, "", [], {})
    ]
    return well_formed("\n\n".join(filter(None, (text, *rest))))


def _lines(value: object) -> tuple[int | None, int | None]:
    found = re.match(r"[\s[]*L?([1-9]\d{0,8})(?!\d)(?: ?[-–] ?L?(\d{1,9})(?!\d))?", str(value))
    return (int(found[1]), int(found[2] or 0) or None) if found else (None, None)


def _finding(fields: object, number: int) -> ReportedFinding:
    if not isinstance(fields, dict):
        raise InvalidAnswer(f"finding {number} is not an object")
    word, state = _text(fields, "severity") or "", _text(fields, "status") or "new"
    if (severity := severity_of(word)) is None:
        problem = f"the severity {clip(word, 40)!r}, not BLOCK, WARN or INFO"
        raise InvalidAnswer(f"finding {number} has {problem}")
    if (status := _STATUSES.get(state.strip().lower())) is None:
        problem = f"the status {clip(state, 40)!r}, not new, stands, fixed or withdrawn"
        raise InvalidAnswer(f"finding {number} has {problem}")
    if (title := _text(fields, "title")) is None:
        raise InvalidAnswer(f"finding {number} has no title")
    line, end_line = _lines(fields.get("line"))
    details = _details(fields)
    # A detail in another form is no reason to refuse the answer. It is kept as text.
    taken = {*ReportedFinding.__struct_fields__} - _DETAILS | details.keys()
    return ReportedFinding(
        id=_text(fields, "id"),
        status=status,
        severity=severity,
        title=title,
        file=_text(fields, "file"),
        line=line,
        end_line=_lines(fields.get("end_line"))[0] or end_line,
        quote=_text(fields, "quote"),
        explanation=_with_rest(_text(fields, "explanation"), fields, taken),
        suggestion=_text(fields, "suggestion"),
        **details,
    )


def _details(fields: dict[str, Any]) -> dict[str, Any]:
    details: dict[str, Any] = {}
    related, confidence = fields.get("related"), str(fields.get("confidence")).strip().lower()
    is_short = isinstance(related, list) and len(related) <= _MAX_RELATED
    if related and is_short and all(isinstance(place, str) for place in related):
        details["related"] = tuple(map(well_formed, related))
    if confidence in get_args(Confidence):
        details["confidence"] = confidence
    if isinstance(fields.get("preexisting"), bool):
        details["preexisting"] = fields["preexisting"]
    if isinstance(given := fields.get("proof"), dict) and "command" in given:
        with suppress(InvalidAnswer):
            proof = _proof(given)
            details["proof"] = proof if proof.command else None
    return details


def salvage(text: str) -> Answer:
    """Return what can be made out in an answer that is not valid. In doubt that is a FAIL."""
    decoder = json.JSONDecoder(object_pairs_hook=_fields, strict=False)
    findings: list[ReportedFinding] = []
    position = 0
    for start in islice(re.finditer(r'\{\s*"', text), _MAX_FALSE_STARTS):
        with suppress(ValueError, RecursionError):
            found, end = decoder.raw_decode(text, start.start())
            if start.start() >= position and "severity" in found:
                findings.append(_finding(_made_valid(found), 0))
                position = end
    against = r"\bFAIL|\bBLOCK\b|(?i:verdict\W{1,8}(?!pass\b)\w)"
    return Answer("FAIL" if re.search(against, text) else None, findings=tuple(findings))


def _made_valid(fields: dict[str, Any]) -> dict[str, Any]:
    """Rename each field of a finding that is not valid, so that it is kept as text."""
    texts = ("id", "title", "file", "quote", "explanation", "suggestion")
    fits = {name: isinstance(fields.get(name), str) and fields[name].strip() for name in texts}
    fits["severity"] = severity_of(str(fields["severity"])) is not None
    fits["status"] = str(fields.get("status")).lower() in _STATUSES
    kept = {key if fits.get(key, True) else f"its {key}": value for key, value in fields.items()}
    return {"severity": "WARN", "title": "(no title)"} | kept
