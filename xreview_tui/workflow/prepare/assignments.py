"""The members of a turn, and what each of them is told."""

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.core import marks
from xreview_tui.core.errors import over_limit_error
from xreview_tui.core.family_rule import Reviewer
from xreview_tui.core.findings import Finding, worst_first
from xreview_tui.core.gate import Task, gate_state
from xreview_tui.core.parts import ReviewPart, plan_parts
from xreview_tui.core.receipts import Usage, is_eligible
from xreview_tui.core.reviews import SOLE_MEMBER, Brief, Member, Request, Scope, TurnKind, Withheld
from xreview_tui.prompts.compose import Document, PromptInput, compose
from xreview_tui.snapshot.policy import MATERIAL
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.attachments import PLAN_FILE
from xreview_tui.workflow.prepare.evidence import RULES_FILE
from xreview_tui.workflow.prepare.snapshots import DIFF_FILE
from xreview_tui.workflow.queries.records import Record
from xreview_tui.workflow.tasks.lifecycle import findings_of

_MAX_EARLIER = 100


class Conversation(Struct, frozen=True):
    reviewer: str
    session: str | None
    usage: Usage


class Assignment(Struct, frozen=True, kw_only=True):
    member: Member
    candidates: list[Reviewer]
    prompt: str  # for a reviewer that knows nothing yet
    resumed_prompt: str | None
    material_inline: bool
    conversation: Conversation | None


class TurnInput(Struct, frozen=True, kw_only=True):
    """What one turn is about, before it is divided among members."""

    kind: TurnKind
    request: Request
    scope: Scope
    task: Task | None
    record: Record | None = None  # None for a review that is only now starting
    diff: dict[str, str]
    withheld: tuple[Withheld, ...]
    documents: list[Document]
    missing: tuple[str, ...] = ()
    text: str | None = None
    debated: Finding | None = None
    change_id: str | None = None

    @property
    def left_out(self) -> list[str]:
        return [self.scope.left_out] if self.scope.left_out else []


Roster = list[tuple[Member, list[Reviewer]]]


def make_roster(ctx: Context, turn: TurnInput, fallback_orders: list[list[Reviewer]]) -> Roster:
    """A member for each reviewer of a panel, times each part of a split."""
    request = turn.request
    parts: list[ReviewPart | None] = [None]
    if request.parts and turn.diff and turn.scope.kind != "plan":
        sizes = {path: len(section) for path, section in turn.diff.items()}
        described = not request.cold and (request.brief != Brief() or bool(request.claims))
        has_rules = any(document.file == RULES_FILE for document in turn.documents)
        parts = [
            *plan_parts(
                request.parts, sizes, ctx.settings.limits.inline_diff_chars, described, has_rules
            )
        ]
    roster = []
    for part in parts:
        for candidates in fallback_orders:
            words = (
                part.name if part else "",
                candidates[0].name if len(fallback_orders) > 1 else "",
            )
            name = _folder_name(".".join(filter(None, words))) or SOLE_MEMBER
            member = Member(
                name, candidates[0].name, part.kind if part else None, part.files if part else ()
            )
            roster.append((member, candidates))
    return roster


def _folder_name(name: str) -> str:
    safe = "".join(c if c.isalnum() or c in "._-" else f"%{ord(c):x}" for c in name)
    return f"_{safe}" if safe.startswith(".") or safe == SOLE_MEMBER else safe


def part_diffs(turn: TurnInput, roster: Roster) -> list[Document]:
    """The diffs of a split review's parts, which the workspace must hold."""
    return [_diff_document(turn, member) for member, _ in roster if member.part]


def _diff_document(turn: TurnInput, member: Member) -> Document:
    if not member.part:
        return Document("the diff", DIFF_FILE, "".join(turn.diff.values()))
    text = "".join(turn.diff.get(path, "") for path in member.files)
    return Document("the diff of your part", f"{MATERIAL}/parts/{member.name}.diff", text)


def assign(ctx: Context, turn: TurnInput, roster: Roster) -> list[Assignment]:
    limits, assignments = ctx.settings.limits, []
    task = turn.task
    in_task = findings_of(ctx, task) if task and not turn.request.cold else []
    for member, candidates in roster:
        prompt_input = _prompt_input(turn, member, in_task, limits.inline_diff_chars)
        conversation = _conversation(turn.record, member)
        prompt = compose(prompt_input, resumed=False)
        if len(prompt) > limits.prompt_chars:
            raise over_limit_error(
                "The prompt's length", len(prompt), "limits.prompt_chars", limits.prompt_chars
            )
        assignments.append(
            Assignment(
                member=member,
                candidates=candidates,
                prompt=prompt,
                resumed_prompt=compose(prompt_input, resumed=True) if conversation else None,
                material_inline=_shows_scope(turn, prompt_input),
                conversation=conversation,
            )
        )
    return assignments


def _shows_scope(turn: TurnInput, prompt_input: PromptInput) -> bool:
    """Whether the prompt alone holds all that is under review."""
    has_text = bool(turn.diff) or turn.scope.kind == "plan"
    return has_text and prompt_input.documents[0].inline and not turn.scope.external


def _prompt_input(
    turn: TurnInput, member: Member, in_task: list[Finding], budget: int
) -> PromptInput:
    request, scope, record = turn.request, turn.scope, turn.record
    is_plan = scope.kind == "plan"
    leading = [] if is_plan or not turn.diff else [_diff_document(turn, member)]
    # The subject has the whole allowance to itself; everything else shares a second one.
    documents, left = [], budget
    for number, document in enumerate([*leading, *turn.documents]):
        inline = len(document.text) <= (left if number else budget)
        left -= len(document.text) if inline and number else 0
        documents.append(replace(document, inline=inline))
    state = gate_state(turn.task) if turn.task and scope.kind == "task" else None
    return PromptInput(
        kind=turn.kind,
        subject=str(scope) + (", with more material under external/" if scope.external else ""),
        blocking=request.mode == "gate",
        round=state.fails + 1 if state else None,
        last_round=state is not None and state.fails + 1 >= state.allowed,
        plan_file=PLAN_FILE if is_plan else None,
        part=member.part,
        brief=Brief() if request.cold else request.brief,
        question=request.question,
        text=turn.text,
        debated=turn.debated,
        review_id=record.review.review_id if record else "",
        files=() if is_plan else member.files or tuple(turn.diff),
        withheld=turn.withheld,
        documents=tuple(documents),
        missing=turn.missing,
        earlier=_earlier(record, member, in_task),
        transcript=_transcript(record, member) if record else "",
        instructions=request.instructions,
    )


def _earlier(record: Record | None, member: Member, in_task: list[Finding]) -> tuple[Finding, ...]:
    """Members are blind to each other: each sees its own findings and the unowned ones."""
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


def _conversation(record: Record | None, member: Member) -> Conversation | None:
    attempts = [a for a in (record.attempts if record else []) if a.started.member == member.name]
    if (last := next(filter(is_eligible, reversed(attempts)), None)) is None or last.ended is None:
        return None
    # A failed attempt in the same conversation also moved its running totals.
    totals = [
        a.ended.session_usage
        for a in attempts
        if a.ended
        and a.ended.session_id == last.ended.session_id
        and a.ended.session_usage != Usage()
    ]
    return Conversation(
        last.started.reviewer, last.ended.session_id, totals[-1] if totals else Usage()
    )


def _transcript(record: Record, member: Member) -> str:
    lines = []
    for turn in record.turns:
        attempt = record.final_attempts(turn).get(member.name)
        if attempt and attempt.ended and attempt.ended.answer and is_eligible(attempt):
            about = f" on {turn.finding_id}" if turn.finding_id else ""
            lines.append(f"[{turn.kind}{about}] developer: {turn.text or '(asked for a review)'}")
            lines.append(f"{attempt.started.reviewer}: {attempt.ended.answer.message}")
    return "\n".join(lines)
