"""The earlier round that a prompt may build on, so that it needs only what is new.

A resumed conversation builds on its own last round, and a new one on the task's last round if that
was a PASS. Either counts only for the files that its reviewer saw.
"""

from collections.abc import Collection

from msgspec import structs

from xreview_tui.core.coverage import Coverage
from xreview_tui.core.family_rule import FamilyRule
from xreview_tui.core.gate import Task, gate_state
from xreview_tui.core.receipts import Attempt, is_eligible
from xreview_tui.core.reviews import Turn
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.prompts.compose import fingerprint
from xreview_tui.prompts.schema import PROMPT_VERSION
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.evidence import RULES_FILE
from xreview_tui.workflow.prepare.turn_input import Baseline, TurnInput
from xreview_tui.workflow.queries.earlier_rounds import admitted_gaps, files_named, rests_on
from xreview_tui.workflow.queries.records import Record, stored_diff
from xreview_tui.workflow.queries.verify import passing_turn, turn_problems

_TASKS_SEARCHED = 20


def criteria_of(turn: TurnInput) -> dict[str, str]:
    """Return a hash of each thing that the work is judged against: the rules, and the brief."""
    rules = "".join(document.text for document in turn.documents if document.file == RULES_FILE)
    brief = {} if turn.request.cold else structs.asdict(turn.request.brief)
    texts = {name: text for name, text in brief.items() if text and isinstance(text, str)}
    texts["rules"] = PROMPT_VERSION + rules
    return {name: fingerprint(text) for name, text in texts.items()}


def _may_build(turn: TurnInput) -> bool:
    # Files from outside the project are in no diff, so nothing would show that they changed.
    return turn.kind.gives_verdict and not (turn.request.whole or turn.scope.external)


def _baseline(
    ctx: Context,
    turn: TurnInput,
    record: Record,
    then: Turn,
    attempts: Collection[Attempt],
    coverage: Coverage | None,
    files: Collection[str] = (),
) -> Baseline | None:
    """Return an earlier round as a baseline, unless it judged by other criteria or is pruned."""
    if not (coverage and turn.comparison and criteria_of(turn).items() <= then.criteria.items()):
        return None
    if (changed := turn.comparison.since(then.snapshot)) is None:
        return None
    had = files or stored_diff(ctx, then.snapshot).keys()
    seen = set(had) - coverage.unseen.keys() - files_named(admitted_gaps(attempts), had)
    return Baseline(record.review.uid, then, frozenset(seen), changed)


def last_pass(ctx: Context, turn: TurnInput, rule: FamilyRule) -> Baseline | None:
    """Return the PASS that a new conversation in a gate may build on, if there is one."""
    is_gate = turn.scope.kind == "task" and not turn.scope.partial
    if not (turn.task and is_gate and _may_build(turn)) or turn.request.cold:
        return None
    latest = gate_state(turn.task if turn.task.events else _before(ctx, turn.task)).latest_round
    if not latest or latest.verdict != "PASS" or latest.partial:
        return None
    if isinstance(found := passing_turn(ctx, latest), list):
        return None
    record, then = found[0].source_of(found[1])
    for its_record, its_turn in [(record, then), *rests_on(ctx, record, then)]:
        if any(
            a.started.family in rule.barred for a in its_record.final_attempts(its_turn).values()
        ):
            return None  # That family has since turned out to be an author.
    return _baseline(ctx, turn, record, then, record.final_attempts(then).values(), then.coverage)


def _before(ctx: Context, task: Task) -> Task:
    """Return the completed task that this one goes on from, or else this one."""
    others = ctx.ledger.tasks_among(ctx.worktree_ids(), None, _TASKS_SEARCHED)
    for other in others:
        is_here = (other.project_id, other.base) == (ctx.project_id, task.base)
        if other.id != task.id and other.events and (other.branch == task.branch or is_here):
            return other if other.status == "completed" else task
    return task


def last_round(ctx: Context, turn: TurnInput, within: list[Attempt]) -> Baseline | None:
    """Return the round that a resumed conversation may build on. `within` are its attempts."""
    record = turn.record
    if not (record and turn.comparison and _may_build(turn)):
        return None
    since: set[str] = set()
    for attempt in reversed(within):
        then = record.turns[attempt.started.turn - 1]
        if attempt.ended and is_eligible(attempt) and kind_of(then.kind).gives_verdict:
            # If it has met a third version since, it would not hear that this was undone.
            if since - {then.snapshot.content_digest, turn.comparison.digest}:
                return None
            if turn_problems(ctx, record, then):
                return None
            files = next(m.files for m in then.members if m.name == attempt.started.member)
            return _baseline(ctx, turn, record, then, [attempt], attempt.ended.coverage, files)
        since.add(attempt.started.content_digest)
    return None
