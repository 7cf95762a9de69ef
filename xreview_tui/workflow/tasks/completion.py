"""Whether the task could complete, and completing it."""

from msgspec.structs import replace

from xreview_tui.config.roots import REPORT, sandbox_names
from xreview_tui.core.completion import checkpoint_condition, findings_condition, gate_condition
from xreview_tui.core.gate import Task, gate_state
from xreview_tui.core.results import Readiness
from xreview_tui.core.reviews import Closure
from xreview_tui.core.text import well_formed
from xreview_tui.runtime import clock
from xreview_tui.snapshot.git import Git, Tree
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries import content
from xreview_tui.workflow.queries.verify import round_problems
from xreview_tui.workflow.tasks import lifecycle
from xreview_tui.workflow.tasks.report import render_report
from xreview_tui.workflow.tasks.report_file import write_report
from xreview_tui.workflow.tasks.workspaces import remove_stray_workspaces

_RECENT_TASKS = 50


def _completed_with(ctx: Context, digest: str) -> Task | None:
    done = ctx.ledger.tasks(ctx.project_id, "completed", _RECENT_TASKS)
    return next((task for task in done if task.content_digest == digest), None)


def _task_for(ctx: Context, digest: str, branch: str | None) -> Task:
    return (
        lifecycle.open_task(ctx, branch)
        or _completed_with(ctx, digest)
        or lifecycle.current_task(ctx)
    )


def _unfinished(ctx: Context) -> tuple[list[str], list[str]]:
    """The running reviews and the dead ones. Either may have lost its sandbox to someone's `rm`."""
    reviews = ctx.ledger.unclosed_reviews(ctx.project_id)
    running = [review.review_id for review in reviews if ctx.run_files(review).is_held()]
    dead = [r.review_id for r in reviews if any(not t.ended_at for t in ctx.ledger.turns(r.uid))]
    return running, dead


def _assess(ctx: Context, task: Task, digest: str) -> Readiness:
    names = [well_formed(name) for name in sandbox_names(str(ctx.root))]
    findings = ctx.ledger.task_findings(task.id)
    late = ctx.ledger.opened_after_completion(ctx.project_id, task.branch)
    latest, problems = gate_state(task).latest_round, []
    if latest and latest.verdict == "PASS" and latest.content_digest == digest:
        problems = round_problems(ctx, latest.review_id or "", latest.turn or 0, digest)
    conditions = [
        checkpoint_condition(names, *_unfinished(ctx)),
        findings_condition(list({f.key: f for f in (*findings, *late)}.values())),
        gate_condition(task, findings, digest, problems),
    ]
    open_tasks = ctx.ledger.tasks(ctx.project_id, "open")
    return Readiness(
        other_branches=[other.branch for other in open_tasks if other.id != task.id],
        ok=all(condition.holds for condition in conditions),
        completed=task.status == "completed",
        checkpoint=len(names),
        conditions=conditions,
        branch=task.branch,
        task_id=task.id or None,
        content_digest=digest,
    )


def check(ctx: Context, digest: str | None = None, branch: str | None = None) -> Readiness:
    """Of the working tree, or of the content with this digest. It reads the whole project."""
    # A commit that is pushed may be an earlier task's, while the next task is already open.
    if digest and (done := _completed_with(ctx, digest)):
        return _assess(ctx, done, digest)
    digest = digest or content.present(ctx).digest()
    return _assess(ctx, _task_for(ctx, digest, branch), digest)


def complete(ctx: Context) -> Readiness:
    """Writes the report if all three conditions hold. Otherwise it changes nothing."""
    ctx.ledger.require_intact()
    with ctx.project_lock():
        present = content.present(ctx)
        digest = present.digest()
        task = _task_for(ctx, digest, None)
        head = Git(ctx.root).commit("HEAD") if ctx.is_git else None
        head_reviewed = head == task.base or _is_part_of(ctx, head, task.base, present.tree())
        with ctx.ledger.writing():
            task = ctx.ledger.task(task.id) if task.id else task
            readiness = _assess(ctx, task, digest)
            if not readiness.ok:
                return readiness
            remove_stray_workspaces(ctx)
            if task.status != "completed":
                task = _finished(ctx, lifecycle.ensure_saved(ctx, task))
                task = replace(task, head=head, head_reviewed=head_reviewed, content_digest=digest)
                task = ctx.ledger.save_task(
                    replace(task, report=render_report(ctx, task, readiness))
                )
                write_report(ctx.root / REPORT, task.report or "")
            elif not (ctx.root / REPORT).exists():
                write_report(ctx.root / REPORT, task.report or "")
    return replace(
        readiness, completed=True, task_id=task.id, report=well_formed(str(ctx.root / REPORT))
    )


def _is_part_of(ctx: Context, head: str | None, base: str | None, reviewed: Tree) -> bool:
    """Whether each file of HEAD is as it was at the base, or as it was reviewed."""
    before, at_head = (content.committed(ctx, ref).tree() if ref else {} for ref in (base, head))
    return all(at_head.get(p) in (before.get(p), reviewed.get(p)) for p in (*at_head, *before))


def _finished(ctx: Context, task: Task) -> Task:
    now, reviews = clock.now(), ctx.ledger.task_reviews(task.id)
    for review in reviews:
        if review.status == "open":
            closure = Closure(now, ctx.actor, reason="its sandbox was deleted outside xreview")
            ctx.ledger.update_review(review.uid, status="closed", closure=closure)
    names = tuple(review.review_id for review in reviews)
    return replace(task, status="completed", ended_at=now, ended_by=ctx.actor, review_ids=names)
