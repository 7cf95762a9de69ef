"""The ledger's metadata as records: no source text, paths, prose or secrets."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

import msgspec

from xreview_tui.config.files import write_atomically
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import SEVERITIES, Finding
from xreview_tui.core.receipts import Attempt, Usage
from xreview_tui.core.redaction import redact
from xreview_tui.core.turn_kinds import TurnKind
from xreview_tui.insights import queries
from xreview_tui.insights.escapes import escapes
from xreview_tui.insights.labels import label_history
from xreview_tui.insights.runs import EVERYTHING, LoggedReview, ReviewFilter, logged_reviews, run_of
from xreview_tui.ledger.store import decode
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.content import register_output

FORMATS = ("jsonl", "csv")


class RunRecord(msgspec.Struct, frozen=True, kw_only=True, tag_field="record", tag="run"):
    """One attempt. It never changes once the attempt has ended; judgements go beside it."""

    project: str
    review: int
    at: str
    run: str
    turn: int
    purpose: str
    mode: str
    subject: str
    author: str | None
    reviewer: str | None
    family: str | None
    scripted: bool
    same_family: bool
    cli: str | None
    cli_version: str | None
    model: str | None
    prompt_version: str
    outcome: str
    eligible: bool
    verdict: str | None
    block: int | None  # new findings in its answer; unknown, not 0, for an exclusion
    warn: int | None
    info: int | None
    seconds: float | None
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    correctness: str = "UNKNOWN"  # nobody knows what a live review should have found
    run_tool: bool = False
    kind: TurnKind | None  # of its turn; last, so that no column of a CSV moves


class JudgementRecord(
    msgspec.Struct, frozen=True, kw_only=True, tag_field="record", tag="judgement"
):
    project: str
    review: int | None
    at: str
    kind: str  # mark, label or escape
    finding: str | None = None
    severity: str | None = None
    grounded: bool | None = None
    value: str
    source: str  # person, agent, reviewer or test; for a label: person, model or scripted
    judge: str | None = None
    undone: bool = False


Record = RunRecord | JudgementRecord

_COLUMNS = [
    "record",
    *dict.fromkeys((*RunRecord.__struct_fields__, *JudgementRecord.__struct_fields__)),
]
_PLAIN_NAME = re.compile(r"[A-Za-z0-9][\w .,:()\[\]+-]{0,99}")


def _name(text: str | None) -> str | None:
    """Return a name from settings or a CLI, or its hash if it may be a path or a key."""
    if not text or (_PLAIN_NAME.fullmatch(text) and redact(text) == text):
        return text or None
    return f"sha256:{sha256(text.encode()).hexdigest()[:12]}"


def _run_records(ctx: Context, review: LoggedReview) -> list[RunRecord]:
    kinds = {turn.number: turn.kind for turn in ctx.ledger.turns(review.uid)}
    attempts = ctx.ledger.attempts(review.uid)
    return [_run_record(review, attempt, kinds.get(attempt.started.turn)) for attempt in attempts]


def _run_record(review: LoggedReview, attempt: Attempt, kind: TurnKind | None) -> RunRecord:
    started, ended, run = attempt.started, attempt.ended, run_of(attempt)
    # A challenger or a prover does not judge the work, so its PASS or 0 would be a false all-clear.
    answer = ended.answer if ended and run.exclusion is None and started.is_reviewing else None
    raised = Counter(c.severity for c in (answer.findings if answer else ()) if c.status == "new")
    block, warn, info = (raised[level] if answer else None for level in SEVERITIES)
    usage = ended.usage if ended else Usage()
    return RunRecord(
        project=review.project_id,
        review=review.uid,
        at=started.started_at,
        run=started.attempt_id,
        turn=started.turn,
        purpose=review.purpose,
        mode=review.mode,
        subject=review.subject,
        author=_name("+".join(review.authors)),
        reviewer=_name(started.reviewer),
        family=_name(started.family),
        scripted=review.scripted,
        same_family=started.same_family,
        cli=_name(started.cli),
        cli_version=_name(started.cli_version),
        model=_name(run.fence.model),
        prompt_version=started.prompt_version,
        run_tool=run.fence.run_tool,
        outcome=run.exclusion or "completed",
        eligible=run.exclusion is None,
        verdict=answer.verdict if answer else None,
        block=block,
        warn=warn,
        info=info,
        seconds=ended.elapsed_sec if ended else None,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cost_usd=usage.cost_usd,
        kind=kind,
    )


def _judgements(
    ctx: Context, reviews: dict[int, LoggedReview], scope: ReviewFilter
) -> Iterator[JudgementRecord]:
    findings: dict[int, dict[str, Finding]] = defaultdict(dict)
    for uid, body in queries.findings(ctx.ledger):
        if uid in reviews:
            finding = decode(body, Finding)
            findings[uid][finding.id] = finding

    def about(
        uid: int, name: str, kind: str, at: str, value: str, source: str, judge: str
    ) -> JudgementRecord:
        finding = findings[uid][name]
        return JudgementRecord(
            project=reviews[uid].project_id,
            review=uid,
            at=at,
            kind=kind,
            finding=name,
            severity=finding.severity,
            grounded=finding.grounded,
            value=value,
            source=source,
            judge=_name(judge),
        )

    for uid, named in findings.items():
        for name, finding in named.items():
            for e in finding.history:
                mark = about(uid, name, "mark", e.at, e.mark or "reopened", e.by.kind, e.by.name)
                yield msgspec.structs.replace(mark, undone=e.undone)
    for x in label_history(ctx):
        if x.review_uid in reviews:
            yield about(x.review_uid, x.finding_id, "label", x.at, x.label, x.source, x.labeller)
    for escape in escapes(ctx, scope):
        yield JudgementRecord(
            project=escape.project_id,
            review=escape.review_uid,
            at=escape.at,
            kind="escape",
            value=escape.defect_class,
            source=escape.by.kind,
            judge=_name(escape.by.name),
        )


def records(ctx: Context, scope: ReviewFilter = EVERYTHING) -> list[Record]:
    """Return the runs, then the judgements, each oldest first."""
    if not ctx.ledger.path.exists():
        return []
    with ctx.ledger.reading():
        reviews = {review.uid: review for review in logged_reviews(ctx, scope)}
        runs = [record for review in reviews.values() for record in _run_records(ctx, review)]
        judgements = sorted(_judgements(ctx, reviews, scope), key=lambda record: record.at)
    return [*sorted(runs, key=lambda record: record.at), *judgements]


def _cell(value: object) -> object:
    """Return a value for CSV, quoted if a spreadsheet would run it as a formula."""
    if isinstance(value, str) and re.match(r"\s*[=+\-@]|[\t\r\n]", value):
        return f"'{value}"
    return str(value).lower() if isinstance(value, bool) else value


def render(found: list[Record], format_name: str) -> bytes:
    if format_name not in FORMATS:
        raise XreviewError(
            "bad_arguments", f"Unknown format {format_name[:40]!r}.", f"Use {' or '.join(FORMATS)}."
        )
    if format_name == "jsonl":
        return msgspec.json.Encoder().encode_lines(found)
    text = io.StringIO()
    writer = csv.DictWriter(text, _COLUMNS)
    writer.writeheader()
    for row in msgspec.to_builtins(found):
        writer.writerow({name: _cell(value) for name, value in row.items()})
    return text.getvalue().encode()


def write(ctx: Context, found: list[Record], format_name: str, path: Path | None) -> bytes:
    data = render(found, format_name)
    if path:
        if not path.parent.is_dir() or (path.exists() and not path.is_file()):
            raise XreviewError(
                "bad_output", f"{path} cannot be written as a file.", "Check the path."
            )
        register_output(ctx, path, data)
        write_atomically(path.resolve(), data)
    return data
