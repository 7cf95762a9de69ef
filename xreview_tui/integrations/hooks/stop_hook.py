"""Whether an agent may finish its turn, and what it and the user are told."""

import hashlib
import shlex
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import Struct, field

from xreview_tui.core import gate, standing
from xreview_tui.core.actors import Actor
from xreview_tui.core.completion import Condition
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.steps import decisions_text
from xreview_tui.core.text import one_line
from xreview_tui.core.views import ReviewView
from xreview_tui.core.wording import counted, short_list
from xreview_tui.diagnostics import report_crash
from xreview_tui.integrations.hooks import request_filing, session_rules
from xreview_tui.integrations.hooks.hook_input import HookInput
from xreview_tui.integrations.hooks.hook_reply import HookReply, reply, shows_notes
from xreview_tui.integrations.hooks.obstacles import obstacle
from xreview_tui.integrations.install import agents, claude_rule, codex_rule
from xreview_tui.integrations.install.agent_settings import AgentSettings
from xreview_tui.runtime.caller import Caller
from xreview_tui.workflow.context import Context, open_context
from xreview_tui.workflow.queries.owners import is_someone_elses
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
    needs_person: bool = False
    changed: list[str] = field(default_factory=list)  # the projects that the session has changed
    settled: list[str] = field(default_factory=list)  # those in which it owes no gate
    state: list[object] = field(default_factory=list)  # differs once the agent has done something


def _program(agent: str | None, root: Path, is_elsewhere: bool) -> str:
    """Return how this agent has to type `xreview` to reach the project, unasked if it may."""
    if is_elsewhere:  # The restricted entries serve the session's own project alone.
        return shlex.join(["xreview", "-C", str(root)])
    if agent == "codex" and codex_rule.is_installed():
        return shlex.quote(str(codex_rule.launcher_path()))
    if agent == "claude":
        for scope in agents.SCOPES:
            with suppress(XreviewError):  # Claude Code reports its own broken settings.
                if entry := claude_rule.entry_in(AgentSettings(agent, scope, root).hook_file):
                    return entry
    return "xreview"


def answer(stop: HookInput, agent: str | None, directory: str = ".") -> HookReply:
    """Decide whether the agent may stop, record that, and return the hook's reply."""
    found, own, works = StopDecision(), [], []
    try:
        own = stop.roots(directory)
        session_rules.claim(stop, agent, own)
        for root in dict.fromkeys((*own, *stop.visited_roots(), *stop.edited_roots())):
            works.append(work := Work(_context(root, stop, agent)))
            _assess(work, stop, partial(_program, agent, work.ctx.root, root != own[0]), found)
        session_rules.forget_missing(stop.session)
    except Exception as error:  # noqa: BLE001 - to an agent, a hook that crashes has passed.
        found.faults.append(f"xreview could not check this task: {_cause(error)}")
    try:
        stop.remember_model(list(dict.fromkeys((*own, *found.changed))))
    except OSError as error:
        found.notes.append(f"The model that wrote this turn was not recorded: {error}.")
    if found.demands or found.faults:
        if session_rules.may_hold(stop, _hash((found.state, found.faults))):
            return reply(agent, _reason(found), found.faults)
        found.notes += ["The agent was let go, but the task is not complete.", *found.demands]
    for work in works:
        try:
            _end_turn(work, stop, found, is_own=work is works[0])
        except Exception as error:  # noqa: BLE001 - the user is told, and the agent is never held.
            found.notes.append(f"This turn was not sent for review: {_cause(error)}")
    must_pass_on = found.needs_person and not shows_notes(agent)
    if must_pass_on and session_rules.may_hold(stop, _hash(found.notes), times=1):
        return reply(agent, "\n".join([_PASS_ON, *found.notes]), [])
    return reply(agent, "", [*found.notes, *found.faults])


def _context(root: str, stop: HookInput, agent: str | None) -> Context:
    """Open a project with the hook's agent as the caller. Codex sets no variables for a hook."""
    ctx = open_context(root)
    names = (agent,) if agent else ctx.caller.agents
    session = stop.session or ctx.caller.session
    ctx.caller = Caller(Actor("agent", next(iter(names), "")), names, session)
    return ctx


def _hash(state: object) -> str:
    return hashlib.sha256(ascii(state).encode()).hexdigest()


def _reason(found: StopDecision) -> str:
    lines = ["xreview: the task is not complete, so do not finish yet.", *found.demands]
    if found.faults:
        lines += [*found.faults, "Fix that if it is yours to fix. Otherwise tell the user."]
    return "\n".join(lines)


def _cause(error: Exception) -> str:
    return one_line(str(error), 600) if isinstance(error, XreviewError) else report_crash(error)


def _end_turn(work: Work, stop: HookInput, found: StopDecision, is_own: bool) -> None:
    """Do what follows an agent turn in one project: file its request, and start its reviews."""
    ctx, root = work.ctx, str(work.ctx.root)
    settings = ctx.settings.hook
    if not session_rules.is_project(ctx):
        return
    if is_own and settings.send_requests:
        request_filing.file_in_order(stop, "stop", root)
    start = session_rules.turn_start(ctx, stop.session) if settings.background else None
    if root in found.settled or (settings.background and not settings.require_check):
        session_rules.end_turn(work, stop.session)
    if settings.background and root in found.changed and not _was_gated(work):
        from xreview_tui.integrations.hooks.turn_reviews import send_in_background

        send_in_background(ctx, stop, start[1] if start else None)
    if is_own and settings.turn_reviews:
        from xreview_tui.integrations.hooks.turn_reviews import send_for_study

        send_for_study(ctx, stop)


def _was_gated(work: Work) -> bool:
    """Whether a gate has judged this very content, so that another review would add nothing."""
    task = lifecycle.latest_task(work.ctx)
    return bool(task and any(event.content_digest == work.digest for event in task.events))


def _assess(work: Work, stop: HookInput, program: Callable[[], str], found: StopDecision) -> None:
    """Add a project's demands and notes to `found`, and update its session records."""
    ctx, root = work.ctx, str(work.ctx.root)
    views, settings = overview(ctx, now=NOT_READ), ctx.settings.hook
    is_watched = (settings.require_check or settings.background) and session_rules.is_project(ctx)
    if is_watched and session_rules.may_have_changed(work, stop):
        found.changed.append(root)
    if escalation := _escalation(ctx, views):
        found.notes += escalation
        found.needs_person = True
        return
    proposed = [standing.step_on(view, "approve") for view in views if view.state == "proposed"]
    found.notes += [f"A review waits for you: `{step.command()}`." for step in proposed]

    live = [view for view in views if view.state != "proposed" and (view.on_disk or view.running)]
    others = [view for view in live if is_someone_elses(view, ctx.caller)]
    own = [view for view in live if view not in others]
    if agents_own := [v.name for v in others if not (v.taken_over or v.owner.is_person)]:
        found.notes.append(f"Left open for another agent: {short_list(agents_own)}.")

    is_failing = any(map(gate.is_failing, lifecycle.open_tasks(ctx)))
    is_running = any(view.running for view in views)
    session_rules.release(root, stop.session, bool(own), is_failing or is_running)
    must_pass = settings.require_check and root in found.changed
    unmet: list[Condition] | None = []
    if not proposed and (must_pass or is_failing):
        task = lifecycle.current_task(ctx, work)
        has_failed = gate.is_failing(task) and session_rules.ran_gate(root, stop.session, task)
        if must_pass or has_failed:
            unmet = _unmet(work, task, others, found)
    if unmet == [] and not proposed and settings.require_check:
        found.settled.append(root)

    if own:
        found.demands.append(f"{counted(len(own), 'review')} must be closed first:")
        found.demands += [f"- {_steps(view, program())}" for view in own[:_LISTED]]
        if len(own) > _LISTED:
            found.demands.append(f"- and more: see `{program()} list --open`.")
        found.state += [_progress(view) for view in own]
    for condition in unmet or ():
        assert condition.step
        fix = condition.step.command(program())
        found.demands.append(f"{one_line(condition.detail, 1000)} Run `{fix}`.")
        found.state += [root, work.digest, condition.detail]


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


def _unmet(
    work: Work, task: lifecycle.FoundTask, others: list[ReviewView], found: StopDecision
) -> list[Condition] | None:
    """Return the conditions of completion that this session has yet to meet.

    None if it cannot meet them. The user is then told why.
    """
    ctx = work.ctx
    if (task.base and ProjectFacts(work, task).is_empty()) or _is_given_up(ctx, work.digest):
        return []
    if task.base_unknown and not task.id and work.equals(task.start):
        found.notes.append(str(task.problem))  # Only a person can say whether there is any work.
        return []
    theirs, unmet = {view.review_id for view in others}, []
    for condition in completion.check_for_hook(work, task).conditions:
        if condition.name == "gate":
            is_theirs = any(view.counts_for_completion for view in others)
        else:
            is_theirs = {item.partition("/")[0] for item in condition.items} <= theirs
        # The checkpoint has been judged review by review.
        if condition.step and condition.name != "checkpoint" and not is_theirs:
            unmet.append(condition)
    if any(one.name == "gate" for one in unmet) and (cause := obstacle(work, task)):
        found.notes.append(f"The task is not complete, and waits for you. {one_line(cause, 1000)}")
        found.needs_person = True
        return None
    return unmet
