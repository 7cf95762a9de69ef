"""Comparing a turn's reports with the project's earlier findings."""

from functools import cache

from msgspec.structs import replace

from xreview_tui.core import memory
from xreview_tui.core.findings import Citation, Finding
from xreview_tui.core.reconcile import MemberReport, TurnContext, referenced_key
from xreview_tui.ledger.errors import Pruned
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.citations import CitationChecker


def with_repeats(
    ctx: Context,
    reports: list[MemberReport],
    in_task: dict[str, Finding],
    turn: TurnContext,
    checker: CitationChecker,
) -> list[MemberReport]:
    """Return the reports, each linked to the earlier finding that it repeats, if there is one."""
    if not reports or turn.debated:
        return reports
    files = {report.citation.file for report in reports}
    known = ctx.ledger.remembered(ctx.worktree_ids())
    by_key = {finding.key: finding for finding in known if finding.citation.file in files}
    earlier = memory.Earlier(by_key | {k: f for k, f in in_task.items() if f.history or f.repeats})

    @cache
    def text(digest: str) -> str | None:
        try:
            return (checker.source(digest) or ctx.ledger.blob(digest)).decode()
        except Pruned:
            return None

    def texts(citation: Citation) -> str | None:
        return text(citation.source_sha256) if citation.source_sha256 else None

    def recalled(report: MemberReport) -> MemberReport:
        said, named = report.reported, referenced_key(report.reported, turn.review_id)
        repeat = memory.recall(
            said, report.citation, named, earlier, in_task, turn.content_digest, texts
        )
        return replace(report, repeat=repeat)

    return [*map(recalled, reports)]
