"""Whether an agent may finish its turn, and what it and the user are told."""

import hashlib
import os
import shlex
from pathlib import Path

from msgspec import Struct, field

from xreview_tui.config.roots import PROJECT_CONFIG
from xreview_tui.core import gate, standing
from xreview_tui.core.actors import Actor
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.steps import decisions_text
from xreview_tui.core.text import one_line
from xreview_tui.core.views import ReviewView
from xreview_tui.core.wording import counted, short_list
from xreview_tui.diagnostics import report_crash
from xreview_tui.integrations.hooks import session_rules
from xreview_tui.integrations.hooks.stop_input import Stop
from xreview_tui.integrations.hooks.stop_reply import StopReply, reply, shows_notes
from xreview_tui.integrations.install import codex_rule
from xreview_tui.runtime.caller import Caller
from xreview_tui.runtime.identity import is_alive
from xreview_tui.workflow.context import Context, open_context
from xreview_tui.workflow.queries.staleness import NOT_READ
from xreview_tui.workflow.queries.status import overview
from xreview_tui.workflow.tasks import completion, lifecycle, listing
from xreview_tui.workflow.tasks.work import Work
from xreview_tui.workflow.tasks.work_facts import ProjectFacts

_LISTED = 10
_PASS_ON = "xreview: tell the user all of this, word for word, and then finish."


class StopDecision(Struct):
    demands: list[str] = field(default_factory=list)  # for the agent; any one of them blocks
    faults: list[str] = field(default_factory=list)  # the hook's own
    notes: list[str] = field(default_factory=list)  # for the user
    is_escalated: bool = False
    state: list[object] = field(default_factory=list)  # differs once the agent has done something


def _program(agent: str | None, root: Path, is_elsewhere: bool) -> str:
    """Return how this agent has to type `xreview` to reach the project."""
    through_rule = agent == "codex" and codex_rule.is_installed()
    words = [str(codex_rule.launcher_path()) if through_rule else "xreview"]
    return shlex.join([*words, "-C", str(root)] if is_elsewhere else words)


def answer(stop: Stop, agent: str | None, directory: str = ".") -> StopReply:
    """Decide whether the agent may stop, record that, and return the hook's reply."""
    found, contexts, roots = StopDecision(), [], [directory]
    try:
        roots = stop.roots(directory)
        for root in roots:
            contexts.append(ctx := open_context(root))
            _assess(ctx, stop, agent, _program(agent, ctx.root, root != roots[0]), found)
    except Exception as error:  # noqa: BLE001 - to an agent, a hook that crashes has passed.
        found.faults.append(f"xreview could not check this task: {_cause(error)}")
    try:
        stop.remember_model([str(ctx.root) for ctx in contexts])
    except OSError as error:
        found.notes.append(f"The model that wrote this turn was not recorded: {error}.")
    if found.demands or found.faults:
        state = hashlib.sha256(ascii((found.state, found.faults)).encode()).hexdigest()
        if session_rules.may_block(roots[0], stop, state):
            return reply(agent, _reason(found), found.faults)
        found.notes += ["The agent was let go, but the task is not complete.", *found.demands]
    if contexts and contexts[0].settings.hook.turn_reviews and _is_project(contexts[0]):
        found.notes += _hand_over(contexts[0], stop, agent)
    if found.is_escalated and not shows_notes(agent) and _is_first_telling(roots[0], stop, found):
        return reply(agent, "\n".join([_PASS_ON, *found.notes]), [])
    return reply(agent, "", [*found.notes, *found.faults])


def note_turn_start(stop: Stop, directory: str = ".") -> None:
    for ctx in map(open_context, stop.roots(directory)):
        if ctx.settings.hook.require_check and _is_project(ctx):
            session_rules.begin_turn(ctx, stop.session)


def _is_first_telling(root: str, stop: Stop, found: StopDecision) -> bool:
    state = hashlib.sha256(ascii(found.notes).encode()).hexdigest()
    return session_rules.may_block(root, stop, state, times=1)


def _is_project(ctx: Context) -> bool:
    """Whether the folder is a project at all. An agent may be started in the home folder."""
    return ctx.is_git or (ctx.root / PROJECT_CONFIG).exists() or bool(ctx.project_id)


def _reason(found: StopDecision) -> str:
    lines = ["xreview: the task is not complete, so do not finish yet.", *found.demands]
    if found.faults:
        lines += [*found.faults, "Fix that if it is yours to fix. Otherwise tell the user."]
    return "\n".join(lines)


def _cause(error: Exception) -> str:
    return one_line(str(error), 600) if isinstance(error, XreviewError) else report_crash(error)


def _hand_over(ctx: Context, stop: Stop, agent: str | None) -> list[str]:
    try:
        from xreview_tui.integrations.hooks.finished_turn import hand_over

        hand_over(ctx, stop, agent)
    except Exception as error:  # noqa: BLE001 - the user is told, and the agent is never held.
        return [f"This turn was not sent for review: {_cause(error)}"]
    return []


def _assess(ctx: Context, stop: Stop, agent: str | None, program: str, found: StopDecision) -> None:
    """Add a project's demands and notes to `found`, and update its session records."""
    views = overview(ctx, now=NOT_READ)
    own_gate = session_rules.claim_gate(str(ctx.root), agent, stop.session)
    if escalation := _escalation(ctx, views):
        found.notes += escalation
        found.is_escalated = True
        return
    proposed = [standing.step_on(view, "approve") for view in views if view.state == "proposed"]
    found.notes += [f"A review waits for you: `{step.command()}`." for step in proposed]
    live = [view for view in views if view.state != "proposed" and (view.on_disk or view.running)]
    others = [view for view in live if view.taken_over or _is_anothers(view, stop, agent)]
    own = [view for view in live if view not in others]
    if own:
        found.demands.append(f"{counted(len(own), 'review')} must be closed first:")
        found.demands += [f"- {_steps(view, program)}" for view in own[:_LISTED]]
        if len(own) > _LISTED:
            found.demands.append(f"- and more: see `{program} list --open`.")
        found.state += [_progress(view) for view in own]
    if sessions := [view.name for view in others if not view.taken_over]:
        found.notes.append(f"Left open for another agent: {short_list(sessions)}.")
    is_failing = any(map(gate.is_failing, lifecycle.open_tasks(ctx)))
    if not (is_failing or any(view.running for view in views)):
        session_rules.forget_gates(str(ctx.root), agent, stop.session)
    wants_check = ctx.settings.hook.require_check and _is_project(ctx)
    if proposed or not (wants_check or (own_gate and is_failing)):
        return
    work, before = Work(ctx), len(found.demands)
    task = lifecycle.current_task(ctx, work)
    if (own_gate and gate.is_failing(task)) or (
        wants_check and session_rules.may_have_changed(work, stop.session)
    ):
        _require_check(work, task, others, program, found)
    if wants_check and len(found.demands) == before:
        session_rules.end_turn(work, stop.session)


def _escalation(ctx: Context, views: list[ReviewView]) -> list[str]:
    """Returns what to tell the user if the gate has escalated, since only they can go on."""
    if (view := listing.escalation(ctx)) is None:
        return []
    left = [one_line(review.name) for review in views if review.on_disk]
    return [
        f"The task is not complete: its gate failed {view.fails_in_a_row} times in a row and "
        f"waits for you. Run {decisions_text()}.",
        *([f"Still open: {short_list(left)}."] if left else []),
        f"The reviewer's dispute summary:\n{view.dispute_summary or '(none was given)'}",
    ]


def _is_anothers(view: ReviewView, stop: Stop, agent: str | None) -> bool:
    owner, session = view.owner, stop.session or os.environ.get("CLAUDE_CODE_SESSION_ID")
    here = Caller(Actor("agent"), (owner.agent or "",)).owner().process
    if owner.session and session:
        differs = owner.session != session
    else:
        differs = bool(owner.agent and agent and owner.agent != agent)
        differs |= bool(owner.agent and owner.process and here and owner.process != here)
    if not differs:
        return False
    # One process can serve session after session, and then its being alive proves nothing.
    return is_alive(owner.process) if owner.process and owner.process != here else not view.orphan


def _steps(view: ReviewView, program: str) -> str:
    """Return a sentence that tells the agent how to close this review."""
    steps, name = standing.steps_to_close(view), one_line(view.name)
    first, close = (f"`{step.command(program)}`" for step in (steps[0], steps[-1]))
    if steps[0].action == "wait":
        return f"{name} is still running. Run {first}, then {close}."
    if steps[0].action == "findings":
        waiting = counted(len(standing.unsettled(view)), "finding")
        return f"{name} has {waiting} to settle. Read {first}, fix or mark each, then run {close}."
    return f"{name} ({view.state}): run {close}."


def _progress(view: ReviewView) -> object:
    """Returns what an agent's work on a review changes, without its heartbeat or age."""
    created = None if view.foreign else view.created_at
    marks = [finding.mark for finding in view.findings]
    return view.review_id, created, view.turn, view.running, marks


def _is_given_up(ctx: Context, digest: str) -> bool:
    """Whether a person abandoned the task with this content, and so wants no round on it."""
    task = lifecycle.latest_task(ctx)
    judged = task.events if task and task.status == "abandoned" else ()
    return any(event.content_digest == digest for event in judged)


def _require_check(
    work: Work,
    task: lifecycle.FoundTask,
    others: list[ReviewView],
    program: str,
    found: StopDecision,
) -> None:
    ctx, digest = work.ctx, work.digest
    if (task.base and ProjectFacts(work, task).is_empty()) or _is_given_up(ctx, digest):
        return
    if task.base_unknown and not task.id and work.equals(task.start):
        found.notes.append(str(task.problem))  # Only a person can say whether there is any work.
        return
    theirs = {view.review_id for view in others}
    readiness = completion.check_for_hook(work, task)
    for condition in readiness.conditions:
        about = {item.partition("/")[0] for item in condition.items}
        if condition.name == "gate":
            is_theirs = any(view.counts_for_completion for view in others)
        else:
            is_theirs = about <= theirs
        # The checkpoint has been judged review by review.
        if condition.step is None or condition.name == "checkpoint" or is_theirs:
            continue
        fix = condition.step.command(program)
        found.demands.append(f"{one_line(condition.detail, 1000)} Run `{fix}`.")
        found.state += [digest, condition.detail]
