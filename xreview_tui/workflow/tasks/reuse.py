"""Finding a PASS that still applies to a change, so that no model need be asked again.

The change must be the same, with the lines around it and its withheld files. Its latest verdict
must be a PASS on this base or an earlier one, and no BLOCK may stand or wait for a verdict.
"""

from xreview_tui.core.gate import GateEvent, Task, gate_state, standing_blocks
from xreview_tui.core.reviews import Base, Turn
from xreview_tui.snapshot.changes import change_id
from xreview_tui.workflow.queries.records import Record
from xreview_tui.workflow.queries.verify import passing_turn
from xreview_tui.workflow.tasks.lifecycle import findings_of
from xreview_tui.workflow.tasks.work import Work

_TASKS_SEARCHED = 50


def change_id_of(work: Work, base: Base) -> str | None:
    """Return an id of the work's change since `base`, which a trivial rebase keeps."""
    return change_id(work.changes(base)) if work.ctx.is_git else None


def reusable_pass(work: Work, task: Task) -> tuple[Record, Turn] | None:
    """Return the record and turn of a PASS that can be carried to this work, if there is one.

    It must be the latest verdict on this change.
    """
    ctx = work.ctx
    others = ctx.ledger.tasks_among(ctx.worktree_ids(), None, _TASKS_SEARCHED)
    rounds = [(e, one) for one in (*others, task) for e in one.events if e.kind == "round"]
    if task.base_unknown or gate_state(task).escalated or not rounds:
        return None
    present = change_id_of(work, task.start)
    same = [
        (event, one)
        for event, one in rounds
        if event.content_digest == work.digest or (present and event.change_id == present)
    ]
    if not same:
        return None
    latest, its_task = max(reversed(same), key=lambda found: found[0].at)
    if latest.verdict != "PASS" or latest.partial:
        return None
    is_identical = (latest.content_digest, latest.change_id) == (work.digest, present)
    if not (is_identical or _is_on_the_way(work, latest, task)):
        return None
    if standing_blocks([*findings_of(ctx, task), *findings_of(ctx, its_task)]):
        return None
    found = passing_turn(ctx, latest)
    if isinstance(found, list):
        return None
    record, turn = found
    return record.source_of(turn)


def _is_on_the_way(work: Work, passed: GateEvent, task: Task) -> bool:
    """Whether the PASS was given on the task's base or on an ancestor of it."""
    if passed.base in (task.base, None):
        return True
    git, then = work.git, passed.base or ""
    return bool(task.base and git.commit(then) and git.is_ancestor(then, task.base))
