"""The final report of a task, as Markdown."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator

from xreview_tui.core import marks
from xreview_tui.core.diffs import counts
from xreview_tui.core.findings import Finding, MarkEntry, place_text, worst_first
from xreview_tui.core.gate import Task, gate_state
from xreview_tui.core.markdown import inline, quoted
from xreview_tui.core.proof_text import (
    evidence_facts,
    evidence_paragraphs,
    patch_fate,
    refinement_text,
)
from xreview_tui.core.receipts import is_eligible
from xreview_tui.core.remarks import anchor_text
from xreview_tui.core.results import Readiness
from xreview_tui.core.reviews import Review
from xreview_tui.core.titles import task_title
from xreview_tui.core.views import ReviewView
from xreview_tui.core.wording import capitalised, counted, short_list
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.earlier_rounds import rests_on, round_name
from xreview_tui.workflow.queries.records import (
    Record,
    archive_notes,
    read_record,
    reply_text,
    stored_diff,
)
from xreview_tui.workflow.queries.review_view import view_of
from xreview_tui.workflow.queries.secrets import redacted
from xreview_tui.workflow.queries.staleness import Digests
from xreview_tui.workflow.views import finding_view

_GATE_WORDS = {
    "pass": "PASS",
    "override": "OVERRIDDEN",
    "not_required": "NOT_REQUIRED",
    "no_change": "PASS",
    "skipped": "SKIPPED",
}


def render_report(ctx: Context, task: Task, readiness: Readiness) -> str:
    """Return the final report of a task, redacted, as Markdown."""
    records = [read_record(ctx, review.uid) for review in ctx.ledger.task_reviews(task.id)]
    completed_with = Digests(task.content_digest, task.content_digest)
    views = [view_of(ctx, record, completed_with, running=False) for record in records]
    # Before any of it becomes Markdown, whose escapes would disguise a secret.
    task, readiness, records, views = redacted(ctx, (task, readiness, records, views))
    blocks = [
        "# Cross-provider review",
        *_what_was_done(ctx, task, records),
        *_verdict(task, readiness, records),
        *_caveats(ctx, task, records, views),
    ]
    for record, view in zip(records, views, strict=True):
        blocks += _review(record, view, _rests_on(ctx, record))
    blocks += [*_record(task), _machine_block(task, readiness, records, views)]
    return "\n\n".join(blocks) + "\n"


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {inline(line)}" for line in dict.fromkeys(lines))


def _what_was_done(ctx: Context, task: Task, records: list[Record]) -> Iterator[str]:
    reviews = [record.review for record in records]
    title = task_title(task.branch, reviews)
    yield f"**{inline(title)}**, on {inline(task.branch)}."
    briefs = [review.request.brief for review in reversed(reviews)]
    goal = next(filter(None, (brief.goal or brief.task for brief in briefs)), "")
    if goal.strip(". \n") not in ("", title):
        yield quoted(goal)
    seen = [record for record in records if record.turns]
    # A gate saw all of the task, and any other review perhaps a part.
    widest = [record for record in seen if record.review.gives_rounds] or seen
    snapshot = widest[-1].turns[-1].snapshot if widest else None
    if snapshot and ctx.ledger.has_blob(snapshot.diff_sha256):
        diff = stored_diff(ctx, snapshot)
        added, removed = (
            sum(side) for side in zip((0, 0), *map(counts, diff.values()), strict=True)
        )
        size = f"{counted(len(diff), 'file')}, +{added:,} -{removed:,}"
        yield inline(f"Reviewed: {size}{f' ({short_list([*diff], 12)})' if diff else ''}.")


def _verdict(task: Task, readiness: Readiness, records: list[Record]) -> Iterator[str]:
    word = _GATE_WORDS[readiness.gate.basis or ""]
    lines = [condition.detail for condition in reversed(readiness.conditions)]
    if not task.settings.required:
        lines.append("A gate was not required: gate.required = false.")
    fates = Counter(finding.mark or "open" for record in records for finding in record.findings)
    if fates:
        each = ", ".join(f"{number} {mark}" for mark, number in fates.most_common())
        lines.append(f"{counted(fates.total(), 'finding')}: {each}.")
    yield from (f"## Verdict: {word.replace('NOT_REQUIRED', 'no gate required')}", _bullets(lines))


def _record(task: Task) -> Iterator[str]:
    lines = [
        f"Branch: {task.branch}",
        f"Base: {task.base or 'none (an empty start)'}",
        f"Content digest: {task.content_digest}",
        f"Completed: {task.ended_at} by {task.ended_by}",
    ]
    yield from ("## Record", _bullets(lines))


def _cleanup(review: Review) -> str:
    return "archived" if review.closure and review.closure.archive else "closed"


def _rounds(record: Record) -> int:
    return sum(turn.verdict is not None for turn in record.turns)


def _machine_block(
    task: Task, readiness: Readiness, records: list[Record], views: list[ReviewView]
) -> str:
    """Return the report's YAML block for programs.

    It has no reviewer's words, so none can forge it.
    """
    facts = {
        "status": "complete",
        "gate": _GATE_WORDS[readiness.gate.basis or ""],
        "gate_required": task.settings.required,
        "base": task.base,
        "content_digest": task.content_digest,
        "checkpoint": readiness.checkpoint,
        "other_open_tasks": len(readiness.other_branches),
    }
    lines = [
        "cross_provider_review:",
        *(f"  {key}: {json.dumps(value)}" for key, value in facts.items()),
    ]
    lines.append("  reviews:" if records else "  reviews: []")
    for record, view in zip(records, views, strict=True):
        entry = {
            "review_id": view.review_id,
            "mode": view.mode,
            "reviewer": view.reviewer,
            "labels": view.labels,
            "rounds": _rounds(record),
            "verdict": view.verdict,
            "stale": view.stale,
            "findings": {finding.id: finding.mark_text for finding in view.findings},
            "cleanup": _cleanup(record.review),
        }
        lines.append(
            "    - "
            + "\n      ".join(f"{key}: {json.dumps(value)}" for key, value in entry.items())
        )
    return "\n".join(["```yaml", *lines, "```"])


def _caveats(
    ctx: Context, task: Task, records: list[Record], views: list[ReviewView]
) -> Iterator[str]:
    """Yield the section "Transferred to you": all that the verdict does not cover."""
    findings = [finding for record in records for finding in record.findings]
    kept = archive_notes(ctx).values()
    latest = gate_state(task).latest_round
    last_gate = [view for view in views if latest and view.review_id == latest.review_id]
    handles = {view.review_id: view.handle for view in views}

    def named(finding: Finding) -> str:
        return f"{handles[finding.review_id]}/{finding.id}: {finding.title}"

    lists = {
        "Overrides": [f"{e.at}, {e.by}: {e.text}" for e in task.events if e.kind == "override"],
        "Checks dropped": [
            *task.dropped,
            *(f"{name}: gate.dropped_checks" for name in task.settings.dropped_checks),
        ],
        "Let through without a review, by gate.allow_skip": [f"content {d}" for d in task.skipped],
        "Rounds granted": [f"{e.at}, {e.by}" for e in task.events if e.kind == "grant"],
        "Unverified fixes": [named(f) for f in findings if marks.is_unverified(f)],
        "Lines that the reviewer's own family wrote, shown with each finding": [
            named(f) for f in findings if any(applied.proof_fix for applied in f.applied)
        ],
        "Settled while their proof's test still failed": [
            f"{named(f)} ({f.mark})" for f in findings if f.test_fails and not marks.is_open(f)
        ],
        "Transferred to the developer": [
            f"{named(f)} ({f.mark}{', unseen' * marks.awaits_person(f)}: {_why(f.marks[-1])})"
            for f in findings
            if f.mark in marks.TRANSFERS
        ],
        "Dismissed by an agent, and upheld by the reviewer": [
            named(f) for f in findings if marks.is_disputed(f)
        ],
        "INFO findings left open": [named(f) for f in findings if marks.is_open(f)],
        "Changed files withheld from the reviewer": [
            str(item) for view in views for item in view.withheld_changes
        ],
        "Masks on changed lines, whose values the reviewer did not see": [
            place for r in records for turn in r.turns[-1:] for place in turn.snapshot.masks
        ],
        "Not assessed": [gap for view in last_gate or views for gap in view.not_assessed],
        "Tasks still open on other branches": [
            f"{other.branch}: gate {gate_state(other).phase}, "
            f"{sum(map(marks.in_inbox, ctx.ledger.task_findings(other.id)))} findings waiting"
            for other in ctx.ledger.tasks(task.project_id, "open")
            if other.id != task.id
        ],
        "Sandboxes kept": [
            f"{n.name}, at {n.path}: {n.reason}" for n in kept if n.at >= task.opened_at
        ],
    }
    yield "## Transferred to you"
    for title, items in lists.items():
        if items:
            yield from (f"### {title}", _bullets(items))
    always = ("Overrides", "Unverified fixes", "Changed files withheld from the reviewer")
    if absent := [title.lower() for title in always if not lists[title]]:
        nothing = "" if any(lists.values()) else "Nothing. "
        yield f"{nothing}There are no {', no '.join(absent)}."


def _why(entry: MarkEntry) -> str:
    return "; ".join(filter(None, (entry.ref, entry.note)))


def _judges(record: Record) -> Iterator[str]:
    """Yield a line with the model and the effort of each round."""
    for number, turn in enumerate((turn for turn in record.turns if turn.verdict), 1):
        source, judged = record.source_of(turn)
        carried = f", carried from {source.review.handle}" if turn.carried_from else ""
        for attempt in filter(is_eligible, source.final_attempts(judged).values()):
            started, reported = attempt.started, attempt.ended and attempt.ended.models_reported
            asked = f"{started.model_requested or 'its default model'} (not reported)"
            judge = f"{started.reviewer}, {', '.join(reported or [asked])}"
            yield f"Round {number}{carried}: {judge}, effort {started.effort or 'not recorded'}"


def _rests_on(ctx: Context, record: Record) -> list[str]:
    """Return a line that names the earlier rounds under a review's PASS, if there are any."""
    turn = record.judged
    if not (turn and turn.verdict == "PASS" and (rounds := rests_on(ctx, record, turn))):
        return []
    names = ", ".join(round_name(*earlier) for earlier in rounds)
    return [
        redacted(ctx, f"Its reviewer was sent only what was new. The PASS also rests on {names}")
    ]


def _review(record: Record, view: ReviewView, basis: list[str]) -> Iterator[str]:
    closure = record.review.closure
    cleanup = "sandbox deleted"
    if closure and closure.archive:
        cleanup = f"sandbox moved to {closure.archive}: {closure.reason}"
    elif closure and closure.reason:
        cleanup = closure.reason
    verdicts: list[str] = [
        record.verdict_of(turn) or "no valid receipt" for turn in record.turns if turn.verdict
    ]
    if view.verdict:
        verdicts[-1] = view.verdict_text
    labels = f" ({', '.join(view.labels)})" if view.labels else ""
    failed = [f"{a.reviewer} {a.outcome}" for a in view.attempts if not a.eligible]
    lines = [
        *([f"Id: {view.review_id}"] if view.review_id != view.handle else []),
        f"Mode: {view.mode}, on {view.subject}",
        f"Reviewer: {view.reviewer}{labels}. Author: {view.author}",
        f"Rounds: {len(verdicts)} ({', '.join(verdicts) or 'no verdict'})",
        *_judges(record),
        *basis,
        *([f"Coverage: the reviewer {view.coverage}"] if view.coverage else []),
        *([f"Failed attempts: {', '.join(failed)}"] if failed else []),
        *(f"Check {check.name}: {check.status}" for check in view.checks),
        f"Cleanup: closed, {cleanup}",
    ]
    yield f"## Review {inline(view.handle)}"
    yield "\n".join(f"- {inline(line)}" for line in lines)
    if message := reply_text(record.final_attempts(record.judged)):
        yield quoted(message)
    if patch := view.refinement:
        yield inline(f"{refinement_text(patch)}. {capitalised(patch_fate(patch))}.")
    for turn in record.turns:
        if turn.dispute_summary:
            yield f"The reviewer's dispute summary, round {turn.iteration}:"
            yield quoted(turn.dispute_summary)
    for finding in worst_first(record.findings):
        yield from _finding(finding)
    for reported in record.unconfirmed(record.judged):
        yield f"### Unconfirmed {reported.severity}: {inline(reported.title)}"
        place = place_text(reported.file, reported.line) or "the change"
        yield from _said(f"An attempt that did not count said of {place}", reported.explanation)


def _said(label: str, text: str | None) -> Iterator[str]:
    """Yield a label and its text as a block quote, unless the text is empty."""
    if text and text.strip():
        yield from (f"{inline(label)}:", quoted(text))


def _finding(finding: Finding) -> Iterator[str]:
    yield f"### {finding.id} {finding.severity}: {inline(finding.title)}"
    lines = [f"Mark: {marks.mark_text(finding)}"]
    if finding.place:
        lines.append(f"At {finding.place}: {anchor_text(finding.citation)}")
    if len(finding.sources) > 1:
        lines.append(f"Raised by {', '.join(source.member for source in finding.sources)}")
    shown = finding_view(finding)
    yield _bullets([*lines, *shown.remarks, *evidence_facts(shown)])
    for number, said in enumerate(finding.statements):
        earlier = f" earlier, of {place_text(said.file, said.line) or 'it'}" if number else ""
        yield from _said(f"{said.by} wrote{earlier}", said.explanation)
        yield from _said("It suggested", said.suggestion)
    yield from map(quoted, evidence_paragraphs(shown))
    for opinion in shown.opinions:
        yield from _said(opinion.heading, opinion.explanation or "It gave no reason.")
    for exchange in finding.debate:
        yield from _said(f"{exchange.by} disputed it", exchange.position)
        yield from _said(f"{exchange.reviewer} answered ({exchange.status})", exchange.reply)
    replies = "\n".join(exchange.reply for exchange in finding.debate)
    for entry in finding.marks:
        given, why = f"{entry.by} marked it {entry.mark or 'open again'}", _why(entry)
        is_repeat = entry.by.kind == "reviewer" and why in replies
        yield from _said(given, why) if why and not is_repeat else [f"{inline(given)}."]
