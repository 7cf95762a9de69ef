"""Taking back an author that was named by mistake.

Authors add up, since a second one may have written a later part. So leaving one out of `--author`
only raises the question, and only a person can answer it.
"""

from msgspec.structs import replace

from xreview_tui.core.agents import AGENT_FAMILIES
from xreview_tui.core.families import HUMAN
from xreview_tui.core.gate import Task
from xreview_tui.core.reviews import Request, Scope
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import Observer
from xreview_tui.workflow.prepare.authors import authors_found, authors_named
from xreview_tui.workflow.tasks.lifecycle import present_task


def _seen_at_work(ctx: Context, task: Task) -> set[str | None]:
    """Return the families that more than a flag shows: commits, hooks, callers and fixes."""
    seen: set[str | None] = {*authors_found(ctx, Scope("task"), task)}
    for review in ctx.ledger.task_reviews(task.id):
        seen.add(AGENT_FAMILIES.get(review.owner.agent or ""))
        for finding in ctx.ledger.findings(review.uid):
            if finding.fix and (finding.applied or review.refinement):
                seen.add(finding.fix.family)
    return seen


def correct_authors(ctx: Context, request: Request, observer: Observer) -> None:
    """Ask a person about each author that `--author` leaves out, and replace a wrong one."""
    if ctx.actor.kind != "person" or not request.authors or request.names_commits:
        return
    named, task = authors_named(ctx, request.authors), present_task(ctx)
    if not (task and task.id and set(task.authors) - {*named, HUMAN}):
        return
    kept = {*named, HUMAN, *_seen_at_work(ctx, task)}
    for family in task.authors:
        question = f"This task has {family} as an author. Is it true that it wrote none of this?"
        if family not in kept and observer.confirm(question):
            _replace_author(ctx, task.id, family, named)


def _replace_author(ctx: Context, task_id: int, wrong: str, named: list[str]) -> None:
    """Correct the task, and its reviews too, so that a PASS by a true author stops counting."""

    def corrected(authors: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(family for family in dict.fromkeys((*authors, *named)) if family != wrong)

    with ctx.ledger.writing():
        task = ctx.ledger.task(task_id)
        ctx.ledger.save_task(replace(task, authors=corrected(task.authors)))
        for review in ctx.ledger.task_reviews(task_id):
            if wrong in review.authors:
                ctx.ledger.update_review(review.uid, authors=corrected(review.authors))
