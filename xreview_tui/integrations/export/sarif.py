"""Findings as SARIF 2.1.0, for code scanning and reviewdog."""

import re
from collections import Counter
from hashlib import sha256
from typing import Any
from urllib.parse import quote

from xreview_tui import __version__
from xreview_tui.core.findings import SEVERITIES, Severity
from xreview_tui.core.markdown import inline, quoted
from xreview_tui.core.redaction import redact
from xreview_tui.core.standing import caveat
from xreview_tui.core.text import printable
from xreview_tui.core.views import FindingView, ReviewView
from xreview_tui.integrations.export.exports import Export, finding_facts, finding_paragraphs, gap
from xreview_tui.ledger.errors import Pruned
from xreview_tui.snapshot.policy import MATERIAL
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.history import reviewed_diff

Json = dict[str, Any]

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_RULES: dict[Severity, tuple[str, str]] = {
    "BLOCK": ("error", "The reviewer says that this must not ship."),
    "WARN": ("warning", "The reviewer sees a real risk that needs a decision."),
    "INFO": ("note", "The reviewer has a remark."),
}
_HELP = "Check it against the code. Then fix it, or give it a disposition with `xreview mark`."
_OWN_FINGERPRINT = "xreviewFinding/v1"


def _without_placeholders(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _plain(text: str) -> str:
    """Redact text, and escape what a plain SARIF message reads as a `{0}` or a `[link](uri)`."""
    text = printable(redact(text))
    if "](" in text:  # Other brackets are left readable.
        text = re.sub(r"[\\\[\]]", r"\\\g<0>", text).replace("](", "] (")
    return _without_placeholders(text)


def as_sarif(ctx: Context, export: Export) -> Json:
    results = []
    for review in export.reviews:
        # What the reviewer or a test saw fixed, or the reviewer took back, is no longer a result.
        shown = [f for f in review.findings if f.open or f.marked_by not in ("reviewer", "test")]
        fallback = _stand_in(ctx, review) if any(not _is_placed(f) for f in shown) else ""
        results += [_result(finding, review, fallback) for finding in shown]
    _tell_apart(results)
    level = "warning" if export.complete else "error"
    invocation = {
        "executionSuccessful": export.complete,
        "toolExecutionNotifications": [
            {"level": level, "message": {"text": _plain(problem)}}
            for problem in filter(None, map(_notification, export.reviews))
        ],
    }
    rules = [
        {
            "id": severity,
            "name": f"{severity.capitalize()}Finding",
            "shortDescription": {"text": about},
            "fullDescription": {"text": about},
            "help": {"text": _HELP},
            "properties": {"problem.severity": "recommendation" if level == "note" else level},
            "defaultConfiguration": {"level": level},
        }
        for severity, (level, about) in _RULES.items()
    ]
    summaries = [
        {
            "reviewId": r.review_id,
            "mode": r.mode,
            "verdict": r.verdict,
            "stale": r.stale,
            "labels": list(r.labels),
        }
        for r in export.reviews
    ]
    run = {
        "tool": {"driver": {"name": "xreview", "version": __version__, "rules": rules}},
        "invocations": [invocation],
        "results": sorted(results, key=lambda result: result["ruleIndex"]),
        "properties": {"reviews": summaries},
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _notification(review: ReviewView) -> str | None:
    """Return the review's caveat. It names the review, since a run may cover several."""
    if (found := caveat(review)) is None:
        return None
    if found.kind in ("no_verdict", "bare_fail"):
        return gap(review) or str(found)
    return f"{review.name}: {found}"


def _tell_apart(results: list[Json]) -> None:
    """Give each result its own `primaryLocationLineHash`, by which GitHub knows an alert.

    Left to compute that, it hashes the line, and two findings on one line become one alert.
    """
    seen: Counter[str] = Counter()
    for prints in (result["partialFingerprints"] for result in results):
        seen[identity := prints[_OWN_FINGERPRINT][:16]] += 1
        prints["primaryLocationLineHash"] = f"{identity}:{seen[identity]}"


def _is_placed(finding: FindingView) -> bool:
    """Whether it names a file of the project. The reviewer may have named anything."""
    parts = (finding.file or "").split("/")
    is_inside = parts[0] not in ("", MATERIAL) and ".." not in parts
    return is_inside and finding.anchor != "file_missing"


def _stand_in(ctx: Context, review: ReviewView) -> str:
    """Return the first changed file, as the place of a finding that has none.

    Code scanning rejects a result without a place.
    """
    try:
        changed = {} if review.foreign else reviewed_diff(ctx, review.review_id)
    except Pruned:
        return "."
    return next((path for path in changed if not path.startswith(f"{MATERIAL}/")), ".")


def _result(finding: FindingView, review: ReviewView, fallback: str) -> Json:
    """Return one finding as a SARIF result, suppressed if it is settled."""
    placed = _is_placed(finding)
    path, line = (finding.file or "", finding.line) if placed else (fallback, None)
    labels = f" ({', '.join(review.labels)})" if review.labels else ""
    facts = [
        *finding_facts(finding),
        *([] if placed else ["It has no place in the project's files, and is only shown here"]),
        f"{finding.key}, raised by {finding.raised_by}{labels}",
    ]
    paragraphs, footer = finding_paragraphs(finding), ". ".join(facts) + "."
    markdown = [inline(finding.title), *map(quoted, paragraphs), inline(footer)]
    region = {"startLine": line if line and 0 < line < 2**31 else 1}
    if line and finding.end_line and line < finding.end_line < 2**31:
        region["endLine"] = finding.end_line
    place = {
        "artifactLocation": {"uri": quote(path), "uriBaseId": "%SRCROOT%"},
        "region": region,
    }
    # Neither the id nor the line, so that the same finding in a later run is the same alert.
    identity = repr((finding.file, finding.quote, finding.title))
    result: Json = {
        "ruleId": finding.severity,
        "ruleIndex": SEVERITIES.index(finding.severity),
        "level": _RULES[finding.severity][0],
        "message": {
            "text": _plain("\n\n".join([finding.title, *paragraphs, footer])),
            "markdown": _without_placeholders("\n\n".join(markdown)),
        },
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {_OWN_FINGERPRINT: sha256(identity.encode()).hexdigest()},
        "properties": {
            "reviewId": finding.review_id,
            "findingId": finding.id,
            "mark": finding.mark,
            "grounded": finding.grounded,
            "proof": finding.proof and finding.proof.outcome,
            "fix": finding.fix and finding.fix.outcome,
        },
    }
    if not finding.outstanding:
        pending = finding.unverified or finding.awaits_person
        result["suppressions"] = [
            {
                "kind": "external",
                "status": "underReview" if pending else "accepted",
                "justification": printable(redact(finding_facts(finding)[-1])),
            }
        ]
    return result
