"""Whether the task could complete, and completing it."""

from msgspec.structs import replace

from xreview_tui import clock
from xreview_tui.config import sessions
from xreview_tui.config.roots import sandbox_names
from xreview_tui.core import marks
from xreview_tui.core.completion import (
    checkpoint_condition,
    deciding_round,
    findings_condition,
    gate_condition,
    is_round_due,
)
from xreview_tui.core.findings import Finding
from xreview_tui.core.gate import Task
from xreview_tui.core.results import Readiness
from xreview_tui.core.reviews import NO_EVIDENCE, Closure
from xreview_tui.core.text import well_formed
from xreview_tui.core.wording import short_list
from xreview_tui.snapshot.git import Tree
from xreview_tui.snapshot.last_digest import Look
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries import content
from xreview_tui.workflow.queries.records import read_record
from xreview_tui.workflow.queries.verify import deciding_problems
from xreview_tui.workflow.tasks import lifecycle
from xreview_tui.workflow.tasks.report_file import (
    keep_out_of_git_status,
    report_path,
    reserve_report,
    write_report,
)
from xreview_tui.workflow.tasks.work import Work
from xreview_tui.workflow.tasks.work_facts import ProjectFacts
from xreview_tui.workflow.tasks.workspaces import remove_stray_workspaces

_RECENT_TASKS = 50


def _completed_with(ctx: Context, digest: str) -> Task | None:
    """Return a recent task that was completed with exactly this content.

    It no longer speaks for content that a later round has failed.
    """
    tasks = ctx.ledger.tasks_among(ctx.worktree_ids(), "completed", _RECENT_TASKS)
    if not (done := next((task for task in tasks if task.content_digest == digest), None)):
        return None
    later = [
        event
        for task in (*tasks, *lifecycle.open_tasks(ctx))
        for event in task.events
        if event.content_digest == digest and event.at > (done.ended_at or "")
    ]
    return None if later and max(later, key=lambda event: event.at).verdict == "FAIL" else done


def task_for(work: Work) -> Task:
    """Return the work's open task, or one that its content completed or passed, or a new one."""
    task = lifecycle.current_task(work.ctx, work)
    if task.id:
        return task
    return _completed_with(work.ctx, work.digest) or lifecycle.passed_elsewhere(work, task) or task


def _unfinished(ctx: Context, task: Task) -> tuple[list[str], list[str]]:
    """Return the ids of the running reviews, and of the dead ones, with a sandbox or without."""
    reviews = ctx.ledger.unclosed_reviews(ctx.project_id)
    elsewhere = (r for r in ctx.ledger.task_reviews(task.id) if r.project_id != ctx.project_id)
    reviews += [r for r in elsewhere if r.status == "open" and ctx.run_files(r).is_locked()]
    running = [review.review_id for review in reviews if ctx.run_files(review).is_locked()]
    dead = [r.review_id for r in reviews if any(not t.ended_at for t in ctx.ledger.turns(r.uid))]
    return running, dead


def assess(work: Work, task: Task) -> Readiness:
    """Judge the work and its task by the three conditions."""
    ctx, digest = work.ctx, work.digest
    names = [well_formed(name) for name in sandbox_names(str(ctx.root))]
    findings = lifecycle.findings_of(ctx, task)
    late = ctx.ledger.opened_after_completion(ctx.project_id, task.branch)
    late += _behind_carried_pass(ctx, task, digest)
    problems = deciding_problems(ctx, task, digest)
    facts = ProjectFacts(work, task)
    running, dead = _unfinished(ctx, task)
    finish = None
    if left := {*names, *running, *dead}:
        own = {review.review_id for review in ctx.ledger.task_reviews(task.id)}
        finish = facts.finish if left <= own else None
    conditions = [
        checkpoint_condition(names, running, dead, facts.handle_of, finish),
        findings_condition(list({f.key: f for f in (*findings, *late)}.values()), facts.handle_of),
        gate_condition(task, findings, digest, problems, facts),
    ]
    open_tasks = lifecycle.as_moved(ctx.ledger.tasks(ctx.project_id, "open"), task)
    return Readiness(
        other_branches=[other.branch for other in open_tasks if other.id != task.id],
        ok=all(condition.holds for condition in conditions),
        completed=task.status == "completed",
        checkpoint=len(names),
        conditions=conditions,
        branch=task.branch,
        task_id=task.id or None,
        content_digest=digest,
        unverified_fixes=[finding.key for finding in findings if marks.is_unverified(finding)],
        not_reviewed=_not_reviewed(ctx, task, digest) if conditions[-1].holds else [],
        round_due=is_round_due(conditions[-1], task, findings, digest, facts),
    )


def _behind_carried_pass(ctx: Context, task: Task, digest: str) -> list[Finding]:
    """Return the findings of the open task from which this content's PASS was carried."""
    latest = deciding_round(task, digest)
    for review in ctx.ledger.task_reviews(task.id) if latest and latest.carried else ():
        if latest and review.review_id == latest.review_id:
            origin = read_record(ctx, review.uid).origin
            if origin and origin.task and origin.task.status == "open":
                return ctx.ledger.task_findings(origin.task.id)
    return []


def _not_reviewed(ctx: Context, task: Task, digest: str) -> list[str]:
    """Return what the deciding round's reviewer could not be shown, or did not look at."""
    latest = deciding_round(task, digest)
    named = (
        r for r in ctx.ledger.task_reviews(task.id) if latest and r.review_id == latest.review_id
    )
    turns = [turn for review in named for turn in ctx.ledger.turns(review.uid) if turn.verdict]
    judged = [turn for turn in turns if turn.snapshot.content_digest == digest] or turns
    if not judged:
        return []
    gaps = [gap for gap in judged[-1].not_assessed if not gap.startswith(NO_EVIDENCE)]
    if withheld := [str(item) for item in judged[-1].snapshot.withheld if item.changed]:
        gaps.insert(0, f"changed files that are withheld: {short_list(withheld, 20)}")
    return [gap.rstrip(".") for gap in gaps]


def check(ctx: Context, look: Look | None = None) -> Readiness:
    """Return whether the working tree's task could complete. It reads the whole project."""
    work = Work(ctx, look=look)
    return assess(work, task_for(work))


def check_for_hook(work: Work, task: lifecycle.FoundTask) -> Readiness:
    """Return whether this work, which a hook is about to let go, could complete.

    What is pushed may be an earlier task's, while the next task is already open. That one still
    counts if it has an open finding or a failed check on this very content.
    """
    waiting = filter(marks.needs_disposition, lifecycle.findings_of(work.ctx, task))
    if any(one and one.content_digest == work.digest for one in (task.failed_checks, *waiting)):
        return assess(work, task)
    passed = _completed_with(work.ctx, work.digest) or lifecycle.passed_elsewhere(work, task)
    return assess(work, passed or task)


def record_skip(work: Work, task: lifecycle.FoundTask, readiness: Readiness) -> None:
    """Record on the task that a hook let this content through with no review.

    Its task may never be completed, which would otherwise record that.
    """
    is_new = not readiness.completed and work.digest not in task.skipped
    if is_new and readiness.ok and readiness.gate.basis == "skipped":
        work.ctx.register()
        with work.ctx.ledger.writing():
            saved = lifecycle.ensure_saved(work.ctx, lifecycle.seen_with(task, work))
            work.ctx.ledger.save_task(replace(saved, skipped=(*saved.skipped, work.digest)))


def complete(ctx: Context) -> Readiness:
    """Complete the task and write its report if all three conditions are met, or change nothing."""
    from xreview_tui.workflow.tasks.report import render_report  # `check` needs no masker.

    with ctx.project_lock():
        ctx.ledger.require_intact()
        work = Work(ctx)
        if reserve_report(ctx, lifecycle.current_task(ctx, work)):
            work = Work(ctx)
        digest, head = work.digest, work.tip  # Read before the ledger is locked.
        with ctx.ledger.writing():
            task = task_for(work)
            readiness, path = assess(work, task), report_path(ctx, task)
            if not readiness.ok:
                return readiness
            remove_stray_workspaces(ctx)
            is_new = isinstance(task, lifecycle.FoundTask)
            if isinstance(task, lifecycle.FoundTask):
                reviewed = _is_part_of(ctx, head, task.base, work.content.tree())
                task = _finished(ctx, lifecycle.ensure_saved(ctx, lifecycle.seen_with(task, work)))
                if readiness.gate.basis == "skipped":
                    task = replace(task, skipped=tuple(dict.fromkeys((*task.skipped, digest))))
                task = replace(task, head=head, head_reviewed=reviewed, content_digest=digest)
                task = ctx.ledger.save_task(
                    replace(task, report=render_report(ctx, task, readiness))
                )
            if path and (is_new or not path.exists()):
                write_report(path, task.report or "")
                keep_out_of_git_status(ctx, path)
        sessions.note_completed(str(ctx.root), work.branch)
    return replace(
        readiness, completed=True, task_id=task.id, report=path and well_formed(str(path))
    )


def _is_part_of(ctx: Context, head: str | None, base: str | None, reviewed: Tree) -> bool:
    """Whether each file of HEAD is as it was at the base, or as it was reviewed."""
    if head == base:
        return True
    before, at_head = (content.committed(ctx, ref).tree() if ref else {} for ref in (base, head))
    return all(at_head.get(p) in (before.get(p), reviewed.get(p)) for p in (*at_head, *before))


def _finished(ctx: Context, task: Task) -> Task:
    """Close the records of the task's reviews that lost their sandbox, and return it completed."""
    now, reviews = clock.now(), ctx.ledger.task_reviews(task.id)
    for review in reviews:
        if review.status == "open" and review.project_id == ctx.project_id:
            closure = Closure(now, ctx.actor, reason="its sandbox was deleted outside xreview")
            ctx.ledger.update_review(review.uid, status="closed", closure=closure)
    names = tuple(review.review_id for review in reviews)
    return replace(task, status="completed", ended_at=now, ended_by=ctx.actor, review_ids=names)
