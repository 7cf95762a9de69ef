"""What each member of a turn is told."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.core import marks, memory
from xreview_tui.core.coverage import FileKind
from xreview_tui.core.errors import over_limit_error
from xreview_tui.core.file_kinds import SUMMARISED
from xreview_tui.core.findings import Finding, worst_first
from xreview_tui.core.gate import gate_state
from xreview_tui.core.parts import CROSS_CUTTING
from xreview_tui.core.receipts import Attempt, Usage, is_eligible, total_usage
from xreview_tui.core.reviews import Brief, Member
from xreview_tui.ledger.errors import Pruned
from xreview_tui.prompts import filling
from xreview_tui.prompts.compose import DIFF_FILE, FILES_FILE, Document, PromptInput, compose
from xreview_tui.prompts.schema import PROMPT_VERSION
from xreview_tui.snapshot.policy import MATERIAL
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.attachments import PLAN_FILE
from xreview_tui.workflow.prepare.rosters import Roster
from xreview_tui.workflow.prepare.turn_input import TurnInput
from xreview_tui.workflow.prepare.unconfirmed import unconfirmed_document, unconfirmed_findings
from xreview_tui.workflow.queries.records import Record, stored_diff
from xreview_tui.workflow.queries.secrets import redacted
from xreview_tui.workflow.tasks.lifecycle import findings_of

_MAX_EARLIER = 100
_MAX_SETTLED = 30


class Conversation(Struct, frozen=True):
    """A member's earlier session with its reviewer, which the next turn may resume."""

    reviewer: str
    session: str | None
    usage: Usage
    seen: frozenset[str] = frozenset()  # files whose present diff it has been shown
    is_full: bool = False


class Assignment(Struct, frozen=True, kw_only=True):
    """What one member is told, and what its answer must have covered."""

    member: Member
    prompt: str  # for a reviewer that knows nothing yet
    resumed_prompt: str | None
    is_all_in_diff: bool
    must_see_all: bool
    may_repair: bool
    prompt_version: str
    files: int
    unshown: dict[str, FileKind]  # those of them whose changes the prompt lacks
    summaries: dict[str, str]  # of those
    conversation: Conversation | None


def material(ctx: Context, turn: TurnInput, roster: Roster) -> list[Document]:
    """Return the documents that go into the workspace, beside the whole diff."""
    parts = [_diff_document(turn, member, member.files) for member, _ in roster if member.part]
    index = "".join(f"{line}\n" for line in filling.summaries(turn.diff, turn.kinds).values())
    files = Document("the files", FILES_FILE, index)
    return [*turn.documents, *turn.background, *parts, files, *_unconfirmed(ctx, turn)]


def _unconfirmed(ctx: Context, turn: TurnInput) -> list[Document]:
    """Return a document of failed attempts' objections. Even a cold gate gets it."""
    is_cold_advice = turn.request.cold and turn.request.mode != "gate"
    if not turn.kind.gives_verdict or is_cold_advice:
        return []
    findings = unconfirmed_findings(ctx, turn.task, turn.record.review if turn.record else None)
    return [unconfirmed_document(findings)] if findings else []


def _diff_document(turn: TurnInput, member: Member, paths: Sequence[str]) -> Document:
    text = "".join(turn.diff[path] for path in paths)
    some = "" if len(paths) == len(member.files or turn.diff) else ", without the files not shown"
    if not member.part:
        return Document(f"the diff{some}", DIFF_FILE, text)
    return Document(f"the diff of your part{some}", f"{MATERIAL}/parts/{member.name}.diff", text)


def assign(ctx: Context, turn: TurnInput, roster: Roster) -> list[Assignment]:
    """Return each member's assignment. Refuses a prompt that is too long."""
    task = turn.task
    in_task = findings_of(ctx, task) if task and not turn.request.cold else []
    summaries = filling.summaries(turn.diff, turn.kinds)
    unconfirmed = _unconfirmed(ctx, turn)
    return [_assignment(ctx, turn, member, in_task, summaries, unconfirmed) for member, _ in roster]


def _assignment(
    ctx: Context,
    turn: TurnInput,
    member: Member,
    in_task: list[Finding],
    summaries: dict[str, str],
    unconfirmed: list[Document],
) -> Assignment:
    limits, is_plan = ctx.settings.limits, turn.scope.kind == "plan"
    own = {path: turn.diff[path] for path in member.files or turn.diff}
    shown = filling.fitting(own, turn.kinds, limits.inline_diff_chars)
    unshown = {p: turn.kinds[p] for p in own if p not in shown and filling.needs_reading(own[p])}
    listing = [
        summaries[path] + ("" if path in shown else ", NOT SHOWN")
        for path in sorted(own, key=lambda path: (path in shown, turn.kinds[path] in SUMMARISED))
    ]
    diff = [_diff_document(turn, member, [path for path in own if path in shown])] if shown else []
    packet = _prompt_input(turn, member, in_task, limits.inline_diff_chars, diff, listing)
    packet = replace(packet, documents=(*packet.documents, *unconfirmed))
    if turn.kind.gives_verdict:
        packet = replace(packet, settled=_settled(ctx, turn, own, {f.key for f in in_task}))
    if is_plan and not packet.documents[0].inline:
        unshown, summaries = {PLAN_FILE: "source"}, {PLAN_FILE: f"{PLAN_FILE}: all of it"}
    # The documents were masked when they were made, some of them as files.
    said = redacted(ctx, replace(packet, documents=(), files=()), turn.secrets)
    packet = replace(said, documents=packet.documents, files=packet.files)
    conversation = _conversation(ctx, turn, member)
    prompt = compose(packet, resumed=False)
    if len(prompt) > limits.prompt_chars:
        raise over_limit_error(
            "The prompt's length", len(prompt), "limits.prompt_chars", limits.prompt_chars
        )
    return Assignment(
        member=member,
        prompt=prompt,
        resumed_prompt=compose(packet, resumed=True) if conversation else None,
        is_all_in_diff=bool(own or is_plan) and not turn.scope.external,
        must_see_all=turn.request.mode == "gate" and member.part not in CROSS_CUTTING,
        may_repair=ctx.settings.repair,
        prompt_version=turn.kind.prompt_version or PROMPT_VERSION,
        files=1 if is_plan else len(own),
        unshown=unshown,
        summaries={path: summaries[path] for path in unshown},
        conversation=conversation,
    )


def _prompt_input(
    turn: TurnInput,
    member: Member,
    in_task: list[Finding],
    budget: int,
    diff: list[Document],
    listing: list[str],
) -> PromptInput:
    request, scope, record = turn.request, turn.scope, turn.record
    is_plan = scope.kind == "plan"
    # The subject has the whole allowance to itself; everything else shares a second one.
    documents, left = [*diff], budget
    for number, document in enumerate([*turn.documents, *turn.background]):
        inline = len(document.text) <= left
        left -= len(document.text) if inline and (number or not is_plan) else 0
        documents.append(replace(document, inline=inline))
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
        files=tuple(listing),
        withheld=turn.withheld,
        documents=tuple(documents),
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
    settled = [
        finding
        for finding in ctx.ledger.remembered(ctx.worktree_ids())
        if finding.citation.file in files and finding.key not in in_task
        if memory.is_settled_for_good(finding) and not finding.marks[-1].carried_from
        if not (finding.test_fails and finding.mark not in marks.TRANSFERS)
    ]
    return tuple(settled[:_MAX_SETTLED])


def _conversation(ctx: Context, turn: TurnInput, member: Member) -> Conversation | None:
    """Return the member's last conversation that gave an answer, with its usage so far."""
    if (record := turn.record) is None:
        return None
    attempts = [a for a in record.attempts if a.started.member == member.name]
    if (last := next(filter(is_eligible, reversed(attempts)), None)) is None or last.ended is None:
        return None
    # A failed attempt in the same conversation also moved its running totals.
    session = last.ended.session_id
    within = [
        a
        for a in attempts
        if a.ended and session and session in (a.ended.session_id, a.started.resumed_session)
    ]
    endings = [attempt.ended for attempt in within if attempt.ended]
    totals = [ended.session_usage for ended in endings if ended.session_usage != Usage()]
    usage = totals[-1] if totals else Usage()
    if usage.input_tokens is None:  # Claude reports no such total without `modelUsage`.
        usage = replace(total_usage([ended.usage for ended in endings]), cost_usd=usage.cost_usd)
    return Conversation(
        last.started.reviewer,
        session,
        usage,
        _seen(ctx, turn, record, within),
        is_full=any(ended.outcome == "context_overflow" for ended in endings),
    )


def _seen(ctx: Context, turn: TurnInput, record: Record, within: list[Attempt]) -> frozenset[str]:
    """Return the files that a conversation saw in its last round, and that have not changed."""
    for attempt in filter(is_eligible, reversed(within)):
        if attempt.ended and (coverage := attempt.ended.coverage):
            then = record.turns[attempt.started.turn - 1]
            files = next(m.files for m in then.members if m.name == attempt.started.member)
            with suppress(Pruned):
                before = stored_diff(ctx, then.snapshot)
                same = (path for path in files or before if before[path] == turn.diff.get(path))
                return frozenset(same) - coverage.unseen.keys()
    return frozenset()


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
