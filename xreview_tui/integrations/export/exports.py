"""Reviews and their findings, gathered for other tools and written as Markdown or JSON."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from xreview_tui import __version__
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import worst_first
from xreview_tui.core.markdown import inline, quoted
from xreview_tui.core.proof_text import evidence_facts, evidence_paragraphs
from xreview_tui.core.standing import missing_verdict
from xreview_tui.core.text import one_line
from xreview_tui.core.views import FindingView, ReviewView
from xreview_tui.core.wording import counted
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries import status
from xreview_tui.workflow.queries.review_view import view
from xreview_tui.workflow.queries.secrets import redacted
from xreview_tui.workflow.queries.staleness import PresentDigests
from xreview_tui.workflow.tasks.lifecycle import latest_task

# Left out: what describes this machine, or the moment.
_LOCAL = ("workspace", "on_disk", "owner", "runtime", "members", "closure", "findings")


class Export(Struct, frozen=True):
    reviews: list[ReviewView]  # oldest first, and never none

    @property
    def findings(self) -> list[FindingView]:
        return worst_first(finding for review in self.reviews for finding in review.findings)

    @property
    def complete(self) -> bool:
        """Whether the latest review has a verdict. That makes up for an earlier one that failed."""
        return gap(self.reviews[-1]) is None


def gap(review: ReviewView) -> str | None:
    """Return why the review has no verdict, with the failure's own words, if it has none."""
    if (missing := missing_verdict(review)) is None:
        return None
    if review.failure and not review.foreign:
        return f"Review {review.name} did not finish: {one_line(review.failure.message, 1000)}"
    return f"Review {missing.why}."


def gather(ctx: Context, name: str | None) -> Export:
    """Collect one review, or all those of this branch's latest task, with secrets redacted."""
    if name is not None:
        return Export(redacted(ctx, [status.status(ctx, name)]))
    task = latest_task(ctx)
    reviews = ctx.ledger.task_reviews(task.id) if task else []
    if not reviews:
        raise XreviewError(
            "nothing_to_export",
            "This branch has no review to export.",
            "Run `xreview start`, or name one from `xreview list`.",
        )
    now = PresentDigests(ctx)
    return Export(redacted(ctx, [view(ctx, review, now) for review in reviews]))


def as_json(export: Export) -> Any:
    reviews = [
        {key: value for key, value in review.items() if key not in _LOCAL}
        for review in msgspec.to_builtins(export.reviews)
    ]
    findings = msgspec.to_builtins(export.findings)
    head = {"xreview_version": __version__, "complete": export.complete}
    return head | {"reviews": reviews, "findings": findings}


def as_markdown(export: Export) -> str:
    blocks = [block for review in export.reviews for block in _review_blocks(review)]
    return "\n\n".join(["# Cross-provider review", *blocks]) + "\n"


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {inline(line)}" for line in lines)


def _review_blocks(review: ReviewView) -> Iterator[str]:
    unfinished, waiting = gap(review), review.open_findings
    labels = f" ({', '.join(review.labels)})" if review.labels else ""
    yield f"## {inline(review.name)}: {review.verdict_text or 'no verdict'} ({review.mode})"
    if unfinished:
        yield f"**Incomplete.** {inline(unfinished)}"
    found = f"{waiting} of {counted(len(review.findings), 'finding')} open"
    yield _bullets(
        [
            *([f"Title: {review.title}"] if review.title not in ("", review.subject) else []),
            f"Subject: {review.subject or 'unknown'}",
            f"Reviewer: {review.reviewer or 'unknown'}{labels}",
            f"Author: {review.author or 'unknown'}",
            *([found] if review.findings else [] if unfinished else ["No findings"]),
            *filter(None, [review.verdict_reason]),
            *(f"Check {check.name}: {check.status}" for check in review.checks),
            *(f"Changed, but withheld: {item}" for item in review.withheld_changes),
            *(f"Not assessed: {missing}" for missing in review.not_assessed),
        ]
    )
    if review.message:
        yield quoted(review.message)
    if review.dispute_summary:
        yield from ("The reviewer's dispute summary:", quoted(review.dispute_summary))
    for finding in worst_first(review.findings):
        yield f"### {finding.id} {finding.severity}: {inline(finding.title)}"
        yield _bullets(finding_facts(finding))
        yield from (quoted(text) for text in finding_paragraphs(finding))


def finding_facts(finding: FindingView) -> list[str]:
    """Return the finding's place, its evidence and its mark, a plain line each."""
    why = "; ".join(filter(None, (finding.ref, finding.note)))
    marked = f", by {finding.marked_by}" if finding.marked_by else ""
    return [
        *([f"At {finding.place}: {finding.anchor_text}"] if finding.place else []),
        *evidence_facts(finding),
        f"Mark: {finding.mark_text}{marked}{f': {why}' if why else ''}",
    ]


def finding_paragraphs(finding: FindingView) -> list[str]:
    """Return every round's words, the latest first, and then the evidence, as Markdown."""
    said = [("", finding.explanation), ("Suggestion:\n\n", finding.suggestion)]
    for earlier in finding.earlier_rounds:
        where = f", at {earlier.place}" if earlier.place else ""
        said.append((f"In an earlier round{where}:\n\n", earlier.explanation))
        said.append(("Suggested then:\n\n", earlier.suggestion))
    paragraphs = [label + text for label, text in said if text and text.strip()]
    return [*paragraphs, *evidence_paragraphs(finding)]
