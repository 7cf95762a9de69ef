"""Planning a turn: what is under review, who is asked, and what they are told."""

from contextlib import suppress

from msgspec import Struct, field
from msgspec.structs import replace

from xreview_tui.core.gate import Task
from xreview_tui.core.reviews import CheckResult, Request, Review, Scope
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.core.wording import short_list
from xreview_tui.prompts.compose import Document
from xreview_tui.snapshot.policy import HIDDEN, MATERIAL
from xreview_tui.snapshot.selection import Selection
from xreview_tui.snapshot.survey import FilesChanging
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import Observer
from xreview_tui.workflow.prepare import base_rules, commit_messages, evidence
from xreview_tui.workflow.prepare.attachments import PLAN_FILE, Attachments, read_attachments
from xreview_tui.workflow.prepare.baselines import last_pass
from xreview_tui.workflow.prepare.comparison import Comparison
from xreview_tui.workflow.prepare.other_branch import require_advice_only, with_settings_for
from xreview_tui.workflow.prepare.reviewer_choice import ReviewerChoice
from xreview_tui.workflow.prepare.rosters import Roster, make_roster
from xreview_tui.workflow.prepare.scopes import Snapshot, read_snapshot, with_plan
from xreview_tui.workflow.prepare.turn_input import TurnInput, TurnRequest
from xreview_tui.workflow.queries.records import Record, read_record, stored_diff
from xreview_tui.workflow.tasks import check_lists, checks
from xreview_tui.workflow.tasks.lifecycle import FoundTask, current_task, seen_with
from xreview_tui.workflow.tasks.reuse import change_id_of
from xreview_tui.workflow.tasks.work import Work

TRIES = 3  # to read a project whose files are being written


class TurnPlan(Struct, frozen=True, kw_only=True):
    """A turn that is ready to begin. Planning changes nothing, so bad input leaves no sandbox."""

    input: TurnInput
    choice: ReviewerChoice
    roster: Roster
    notices: list[str]
    snapshot: Snapshot | None = None  # for a kind of turn that takes a new one
    attachments: Attachments = field(default_factory=Attachments)
    checks: tuple[CheckResult, ...] = ()

    def with_checks(self, results: tuple[CheckResult, ...]) -> "TurnPlan":
        """Return the plan with these results, whose output the reviewer is given too."""
        documents = [*self.input.documents, *evidence.check_output(results)]
        return replace(self, input=replace(self.input, documents=documents), checks=results)


def plan_turn(
    ctx: Context,
    asked: TurnRequest,
    request: Request,
    scope: Scope,
    task: Task | None,
    review: Review | None,
    choice: ReviewerChoice,
    observer: Observer,
) -> TurnPlan:
    """Plan a turn on the project as it is now. `review` is None until it is in the ledger."""
    ctx, kind = with_settings_for(ctx, scope), kind_of(asked.kind)
    require_advice_only(request)
    snapshot = _steady_snapshot(ctx, scope, request, observer)
    attachments, gone = read_attachments(ctx, request, scope, review, snapshot.masker)
    if scope.plan and attachments.plan is not None:
        snapshot = with_plan(ctx, snapshot, scope.plan, attachments.plan)
        attachments = replace(attachments, plan=snapshot.plan)
    record = read_record(ctx, review.uid) if review and not kind.opens_review else None
    documents = [] if snapshot.plan is None else [Document("the plan", PLAN_FILE, snapshot.plan)]
    comparison = Comparison(ctx, snapshot)
    documents += evidence.gather(ctx, request, scope, task, snapshot, attachments)
    missing: tuple[str, ...] = ()
    if task and scope.kind == "task":
        base_rules.require_base_view(ctx, task, snapshot)
        if kind.gives_verdict:
            has_checks = bool(check_lists.every_check(ctx, task, request))
            missing = evidence.gaps(
                request, task, documents, has_checks, bool(attachments.evidence)
            )
    change_id = None
    if isinstance(task, FoundTask) and scope.whole and kind.gives_verdict:
        work = Work(ctx, lambda: snapshot.selection.content)
        task = seen_with(task, work, snapshot.selection.diff)
        change_id = change_id_of(work, scope.start) if scope.kind == "task" else None
    kinds = base_rules.file_kinds(ctx, scope, task, snapshot.selection.diff)
    turn = TurnInput(
        kinds=kinds,
        background=commit_messages.gather(ctx, request, scope, task, snapshot),
        change_id=change_id,
        asked=asked,
        request=request,
        scope=scope,
        task=task,
        record=record,
        diff=snapshot.selection.diff,
        withheld=tuple(snapshot.selection.withheld),
        documents=documents,
        missing=missing,
        diff_gaps=_gaps(scope, snapshot.selection),
        secrets=snapshot.masker.learned,
        comparison=comparison,
        since_last_round=_since_last_round(record, comparison),
    )
    turn = replace(turn, last_pass=last_pass(ctx, turn, choice.rule))
    notices = [*choice.skipped, *gone, *_notices(turn)]
    notices += filter(None, (order[0].login_notice for order in choice.fallback_orders))
    changed, others = snapshot.selection.masking.places(turn.diff)
    if masked := [*changed, *others]:
        notices.append(f"Masked before sending: {short_list(masked)}. See secrets.allow.")
    if kind.opens_review and choice.same_family:
        notices.append("The reviewer is of the author's own family: advisory only.")
    roster = make_roster(ctx, turn, choice.fallback_orders)
    return TurnPlan(
        input=turn,
        choice=choice,
        roster=roster,
        notices=notices,
        snapshot=snapshot,
        attachments=attachments,
    )


def plan_on_last_snapshot(
    ctx: Context, asked: TurnRequest, record: Record, choice: ReviewerChoice, notices: list[str]
) -> TurnPlan:
    """Plan a turn on the copy that the review's last turn left."""
    review, frozen = record.review, record.turns[-1].snapshot
    turn = TurnInput(
        asked=asked,
        request=replace(review.request, parts=()),
        scope=review.scope,
        task=record.task,
        record=record,
        withheld=frozen.withheld,
    )
    if turn.kind.gives_opinions:  # It must hear neither the author's case nor the reviewer's.
        turn = replace(turn, request=Request(cold=True, no_run=turn.request.no_run), record=None)
    if review.scope.kind == "plan":
        text = stored_diff(ctx, frozen)[PLAN_FILE]
        turn = replace(turn, documents=[Document("the plan", PLAN_FILE, text)])
    elif not turn.kind.gives_edits:  # Those prompts are written finding by finding.
        diff = stored_diff(ctx, frozen)
        kinds = base_rules.file_kinds(ctx, review.scope, record.task, diff)
        turn = replace(turn, diff=diff, kinds=kinds)
    roster = make_roster(ctx, turn, choice.fallback_orders)
    return TurnPlan(input=turn, choice=choice, roster=roster, notices=[*choice.skipped, *notices])


def _since_last_round(record: Record | None, comparison: Comparison) -> Document | None:
    """Return a document of what has changed since the review's last verdict, if that is known."""
    rounds = [turn.snapshot for turn in record.turns if turn.verdict] if record else []
    if not rounds or (changed := comparison.since(rounds[-1])) is None:
        return None
    text = "".join(changed.values()) or "Nothing that you can see."
    if rounds[-1].content_digest == comparison.digest and not changed:
        text = "Nothing has changed."
    return Document("what changed since the last round", f"{MATERIAL}/fix.diff", text)


def _steady_snapshot(ctx: Context, scope: Scope, request: Request, observer: Observer) -> Snapshot:
    """Read the snapshot, and try again if files change meanwhile."""
    for _ in range(TRIES - 1):
        with suppress(FilesChanging):  # The last try reports it.
            return read_snapshot(ctx, scope, request, observer)
    return read_snapshot(ctx, scope, request, observer)


def _gaps(scope: Scope, selection: Selection) -> list[str]:
    """Return what the reviewer cannot be shown. For a gate that includes hidden source files."""
    if scope.kind == "task" and selection.hidden:
        return [*selection.gaps, f"{HIDDEN}: {short_list(selection.hidden, 50)}"]
    return selection.gaps


def _notices(turn: TurnInput) -> list[str]:
    notices = []
    if hidden := [str(item) for item in turn.withheld if item.changed]:
        notices.append(f"Changed, but withheld from the reviewer: {short_list(hidden)}.")
    notices += [f"Not covered: {gap}." for gap in turn.left_out]
    if turn.request.mode == "gate" and (turn.scope.kind != "task" or turn.scope.partial):
        notices.append(
            "This gate does not cover the whole task, so it does not count for completion."
        )
    return notices


def run_checks(
    ctx: Context, plan: TurnPlan, authors: tuple[str, ...], observer: Observer
) -> TurnPlan:
    """Show the plan's notices, run its checks, and return it with their results.

    If one fails, the task remembers the work's `authors` all the same.
    """
    for notice in plan.notices:
        observer.notice(notice)
    turn = plan.input
    assert plan.snapshot
    whole = plan.snapshot.selection.content if turn.scope.kind == "task" else None
    if not (ctx.has_tasks and (whole or turn.request.checks)):
        return plan
    commit = turn.scope.commit if whole else None
    task = turn.task or current_task(ctx)  # A review outside the task records nothing on it.
    task = replace(task, authors=(*task.authors, *authors))
    results = checks.run_checks(ctx, task, turn.request, whole, observer, commit, turn.secrets)
    return plan.with_checks(results)
