"""What each member of a turn is told."""

from collections.abc import Collection, Iterator
from itertools import islice

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.core import marks, memory
from xreview_tui.core.coverage import FileKind
from xreview_tui.core.errors import over_limit_error
from xreview_tui.core.findings import Finding, worst_first
from xreview_tui.core.gate import gate_state
from xreview_tui.core.parts import CROSS_CUTTING
from xreview_tui.core.receipts import Attempt, Usage, is_eligible, total_usage
from xreview_tui.core.reviews import Brief, Member
from xreview_tui.ledger.errors import Pruned
from xreview_tui.prompts import filling
from xreview_tui.prompts.compose import (
    FILES_FILE,
    Document,
    PromptInput,
    compose,
    lasting,
)
from xreview_tui.prompts.schema import PROMPT_VERSION
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.attachments import PLAN_FILE
from xreview_tui.workflow.prepare.baselines import last_round
from xreview_tui.workflow.prepare.rosters import Roster
from xreview_tui.workflow.prepare.shown_change import diff_document, show_change
from xreview_tui.workflow.prepare.turn_input import Baseline, TurnInput
from xreview_tui.workflow.prepare.unconfirmed import unconfirmed_document
from xreview_tui.workflow.queries.records import Record
from xreview_tui.workflow.queries.secrets import redacted
from xreview_tui.workflow.queries.unconfirmed import unconfirmed_findings
from xreview_tui.workflow.tasks.check_lists import every_check
from xreview_tui.workflow.tasks.lifecycle import findings_of
from xreview_tui.workflow.tasks.requests import requests_for
from xreview_tui.workflow.tasks.usual_tests import test_command

_MAX_EARLIER = 100
_MAX_SETTLED = 30


class Prompt(Struct, frozen=True):
    """A prompt, and what it leaves its reviewer to read."""

    text: str
    unshown: dict[str, FileKind]  # the files whose changes it lacks, and no earlier round saw
    builds_on: tuple[int, int] | None  # the review and turn since which it shows the changes
    removals: str  # the removed lines that it has of the unshown files


class Conversation(Struct, frozen=True):
    """A member's earlier session with its reviewer, which the next turn may resume."""

    reviewer: str
    session: str | None
    usage: Usage
    is_full: bool
    prompt: Prompt


class Assignment(Struct, frozen=True, kw_only=True):
    """What one member is told, and what its answer must have covered."""

    member: Member
    opening: Prompt  # for a reviewer that knows nothing yet
    conversation: Conversation | None
    is_all_in_diff: bool
    must_see_all: bool
    may_repair: bool
    prompt_version: str
    files: int
    summaries: dict[str, str]  # of the files that either prompt leaves to be read
    told: tuple[str, ...]  # hashes of what the next round need not send again
    private: tuple[str, ...]  # the user's requests, which must not come back in the answer

    @property
    def prompt(self) -> str:
        return self.opening.text


def material(ctx: Context, turn: TurnInput, roster: Roster) -> list[Document]:
    """Return the documents that go into the workspace, beside the whole diff."""
    parts = [diff_document(turn, member, member.files) for member, _ in roster if member.part]
    index = "".join(f"{line}\n" for line in filling.summaries(turn.diff, turn.kinds).values())
    files = Document("the files", FILES_FILE, index)
    since = filter(None, [turn.since_last_round])
    return [*turn.documents, *turn.background, *since, *parts, files, *_unconfirmed(ctx, turn)]


def _unconfirmed(ctx: Context, turn: TurnInput) -> list[Document]:
    """Return a document of failed attempts' objections. Even a cold gate gets it."""
    is_cold_advice = turn.request.cold and turn.request.mode != "gate"
    if not turn.kind.gives_verdict or is_cold_advice:
        return []
    findings = unconfirmed_findings(ctx, turn.task, turn.record.review if turn.record else None)
    return [unconfirmed_document(findings)] if findings else []


def assign(ctx: Context, turn: TurnInput, roster: Roster) -> list[Assignment]:
    """Return each member's assignment. Refuses a prompt that is too long."""
    task = turn.task
    in_task = findings_of(ctx, task) if task and not turn.request.cold else []
    unconfirmed = _unconfirmed(ctx, turn)
    return [_assignment(ctx, turn, member, in_task, unconfirmed) for member, _ in roster]


def _assignment(
    ctx: Context,
    turn: TurnInput,
    member: Member,
    in_task: list[Finding],
    unconfirmed: list[Document],
) -> Assignment:
    limits, is_plan = ctx.settings.limits, turn.scope.kind == "plan"
    own = member.files or turn.diff
    packet = _prompt_input(turn, member, in_task)
    if turn.kind.gives_verdict:
        packet = replace(packet, settled=_settled(ctx, turn, own, {f.key for f in in_task}))
    if turn.request.may_run(ctx.settings):
        packet = replace(packet, tests=_test_commands(ctx, turn))
    # The diff and the documents, which join it below, were masked when they were made.
    packet = redacted(ctx, packet, turn.secrets)
    packet = replace(packet, documents=(*_documents(turn, limits.inline_diff_chars), *unconfirmed))
    requests, had = _requests(ctx, turn, None), _requests_had(ctx, turn.record)

    def written(baseline: Baseline | None, resumed: bool) -> tuple[Prompt, set[str]]:
        """Return the prompt for a new or a resumed conversation, and its lasting paragraphs."""
        shown = show_change(turn, member, baseline, limits.inline_diff_chars)
        full = shown.added_to(packet, resumed)
        told: tuple[str, ...] = ()
        if turn.kind.gives_verdict:
            full = replace(full, requests=requests)
        if resumed and baseline:
            full = replace(full, requests=_requests(ctx, turn, baseline.turn.started_at))
            told = baseline.turn.told.get(member.name, ())
        text = compose(full, resumed, told)
        return Prompt(text, shown.unshown, shown.builds_on, shown.removals), lasting(full)

    opening, told = written(turn.last_pass, resumed=False)
    if (size := len(opening.text)) > limits.prompt_chars:
        raise over_limit_error(
            "The prompt's length", size, "limits.prompt_chars", limits.prompt_chars
        )
    conversation, unshown = None, {*opening.unshown}
    if had is not None and (attempts := _last_conversation(turn, member)):
        prompt, also_told = written(last_round(ctx, turn, attempts), resumed=True)
        conversation = _conversation(attempts, prompt)
        told, unshown = told & also_told, unshown | prompt.unshown.keys()
    summaries = filling.summaries(turn.diff, turn.kinds) if unshown else {}
    return Assignment(
        member=member,
        opening=opening,
        conversation=conversation,
        is_all_in_diff=bool(own or is_plan) and not turn.scope.external,
        must_see_all=turn.request.mode == "gate" and member.part not in CROSS_CUTTING,
        may_repair=ctx.settings.repair,
        prompt_version=turn.kind.prompt_version or PROMPT_VERSION,
        files=1 if is_plan else len(own),
        summaries={path: summaries.get(path, f"{path}: all of it") for path in unshown},
        told=tuple(sorted(told)) if turn.kind.gives_verdict else (),
        private=tuple(dict.fromkeys((*(had or ()), *requests))),
    )


def _test_commands(ctx: Context, turn: TurnInput) -> tuple[str, ...]:
    """Return the checks' commands, and the usual one for the tests of such a project."""
    commands = [check.command for check in every_check(ctx, turn.task, turn.request)]
    return tuple(dict.fromkeys(filter(None, (*commands, test_command(ctx.root)))))


def _requests(ctx: Context, turn: TurnInput, since: str | None) -> tuple[str, ...]:
    """Return the user's requests for the task, if this is a gate on their own work."""
    request = turn.request
    if not turn.task or request.mode != "gate" or request.cold or request.commit is not None:
        return ()
    return tuple(redacted(ctx, requests_for(ctx, turn.task, since), turn.secrets))


def _requests_had(ctx: Context, record: Record | None) -> tuple[str, ...] | None:
    """Return the requests that a review's conversations know, even once their task has ended.

    None if they are pruned. No conversation is then resumed, since it could repeat them.
    """
    names = [turn.requests_sha256 for turn in record.turns] if record else []
    if not (name := next(filter(None, reversed(names)), None)):
        return ()
    try:
        return msgspec.json.decode(ctx.ledger.blob(name), type=tuple[str, ...])
    except Pruned:
        return None


def _documents(turn: TurnInput, budget: int) -> Iterator[Document]:
    """Yield the documents, inline while they fit. A plan has the whole allowance to itself."""
    for number, document in enumerate([*turn.documents, *turn.background]):
        inline = len(document.text) <= budget
        budget -= len(document.text) if inline and (number or turn.scope.kind != "plan") else 0
        yield replace(document, inline=inline)


def _prompt_input(turn: TurnInput, member: Member, in_task: list[Finding]) -> PromptInput:
    request, scope, record = turn.request, turn.scope, turn.record
    is_plan = scope.kind == "plan"
    state = gate_state(turn.task) if turn.task and scope.kind == "task" else None
    return PromptInput(
        kind=turn.asked.kind,
        subject=str(scope) + (", with more material under external/" if scope.external else ""),
        blocking=request.mode == "gate",
        round=state.fails + 1 if state else None,
        last_round=state is not None and state.fails + 1 >= state.allowed,
        plan_file=PLAN_FILE if is_plan else None,
        part=member.part,
        brief=Brief() if request.cold else request.brief,
        first_question=request.question,
        question=turn.asked.question,
        position=turn.asked.position,
        challenged=turn.asked.findings,
        debated=turn.asked.debated,
        review_id=record.review.review_id if record else "",
        withheld=turn.withheld,
        missing=turn.missing,
        earlier=_earlier(record, member, in_task),
        transcript=_transcript(record, member) if record else "",
    )


def _earlier(record: Record | None, member: Member, in_task: list[Finding]) -> tuple[Finding, ...]:
    """Return the earlier findings that a member is shown: all but those of other members."""
    own: list[Finding] = []
    if record:
        others = {m.name for m in (record.judged.members if record.judged else ())} - {member.name}
        own = [
            f for f in record.findings if not f.sources or {s.member for s in f.sources} - others
        ]
        in_task = [finding for finding in in_task if finding.review_id != record.review.review_id]
    findings = sorted(
        worst_first([*own, *in_task]),
        key=lambda f: (not marks.stands(f), not (marks.is_open(f) or marks.is_unverified(f))),
    )
    return tuple(findings[: max(_MAX_EARLIER, sum(map(marks.stands, findings)))])


def _settled(
    ctx: Context, turn: TurnInput, files: Collection[str], in_task: set[str]
) -> tuple[Finding, ...]:
    """Return the latest findings that were settled about these files, outside this task."""
    request = turn.request
    if request.cold:
        return ()
    settled = (
        finding
        for finding in ctx.ledger.remembered(ctx.worktree_ids())
        if finding.citation.file in files and finding.key not in in_task
        if memory.is_settled_for_good(finding) and not finding.marks[-1].carried_from
        if not (finding.test_fails and finding.mark not in marks.TRANSFERS)
    )
    return tuple(islice(settled, _MAX_SETTLED))


def _last_conversation(turn: TurnInput, member: Member) -> list[Attempt]:
    """Return all the attempts of the member's last conversation that gave an answer."""
    attempts = turn.record.attempts if turn.record else []
    attempts = [attempt for attempt in attempts if attempt.started.member == member.name]
    if (last := next(filter(is_eligible, reversed(attempts)), None)) is None or last.ended is None:
        return []
    if not (session := last.ended.session_id):
        return [last]
    return [
        a
        for a in attempts
        if session in (a.ended and a.ended.session_id, a.started.resumed_session)
    ]


def _conversation(attempts: list[Attempt], prompt: Prompt) -> Conversation:
    """Return a conversation with its usage so far, which its failed attempts also moved."""
    last = next(filter(is_eligible, reversed(attempts)))
    endings = [attempt.ended for attempt in attempts if attempt.ended]
    totals = [ended.session_usage for ended in endings if ended.session_usage != Usage()]
    usage = totals[-1] if totals else Usage()
    if usage.input_tokens is None:  # Claude reports no such total without `modelUsage`.
        usage = replace(total_usage([ended.usage for ended in endings]), cost_usd=usage.cost_usd)
    session = last.ended.session_id if last.ended else None
    is_full = any(ended.outcome == "context_overflow" for ended in endings)
    return Conversation(last.started.reviewer, session, usage, is_full, prompt)


def _transcript(record: Record, member: Member) -> str:
    """Return what the member was asked and answered so far, for a new conversation."""
    lines = []
    for turn in record.turns:
        attempt = record.final_attempts(turn).get(member.name)
        if attempt and attempt.ended and attempt.ended.answer and is_eligible(attempt):
            about = f" on {turn.finding_id}" if turn.finding_id else ""
            lines.append(
                f"[{turn.kind}{about}] developer: {turn.summary or '(asked for a review)'}"
            )
            lines.append(f"{attempt.started.reviewer}: {attempt.ended.answer.message}")
    return "\n".join(lines)
