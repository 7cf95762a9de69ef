"""The members of a turn, each with its candidates, for each `answered_by` of a kind of turn."""

from collections.abc import Callable

from msgspec.structs import replace

from xreview_tui.core.family_rule import Reviewer
from xreview_tui.core.file_kinds import SUMMARISED
from xreview_tui.core.parts import ReviewPart, plan_parts
from xreview_tui.core.receipts import is_eligible
from xreview_tui.core.reviews import SOLE_MEMBER, Brief, Member
from xreview_tui.core.turn_kinds import Answerer
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.evidence import RULES_FILE
from xreview_tui.workflow.prepare.turn_input import TurnInput

Orders = list[list[Reviewer]]  # one fallback order for each reviewer of a panel
Roster = list[tuple[Member, list[Reviewer]]]


def make_roster(ctx: Context, turn: TurnInput, orders: Orders) -> Roster:
    """Return the turn's members, each with the reviewers to try in order."""
    return _ROSTERS[turn.kind.answered_by](ctx, turn, orders)


def _reviewers(ctx: Context, turn: TurnInput, orders: Orders) -> Roster:
    """Return a member for each reviewer of a panel, times each part of a split."""
    roster = []
    for part in _parts(ctx, turn) or [ReviewPart("", "", ())]:
        for candidates in orders:
            reviewer = candidates[0].name
            words = (part.name, reviewer if len(orders) > 1 else "")
            name = _folder_name(".".join(filter(None, words))) or SOLE_MEMBER
            roster.append((Member(name, reviewer, part.kind or None, part.files), candidates))
    return roster


def _parts(ctx: Context, turn: TurnInput) -> list[ReviewPart]:
    """Return the parts of a split review. An ordinary review has none."""
    request = turn.request
    if not request.parts or not turn.diff or turn.scope.kind == "plan":
        return []
    sizes = {p: 0 if turn.kinds[p] in SUMMARISED else len(s) for p, s in turn.diff.items()}
    described = not request.cold and (request.brief != Brief() or bool(request.claims))
    has_rules = any(document.file == RULES_FILE for document in turn.documents)
    budget = ctx.settings.limits.inline_diff_chars
    return plan_parts(request.parts, sizes, budget, described, has_rules)


def _folder_name(name: str) -> str:
    """Escape a member's name so that it can name a folder."""
    safe = "".join(c if c.isalnum() or c in "._-" else f"%{ord(c):x}" for c in name)
    return f"_{safe}" if safe.startswith(".") or safe == SOLE_MEMBER else safe


def _last_members(ctx: Context, turn: TurnInput, orders: Orders) -> Roster:
    """Return the last round's members, or in a debate those that raised the finding.

    Each tries first the reviewer that last answered for it, or that raised the finding.
    """
    record, debated = turn.record, turn.asked.debated
    if not (record and record.judged and record.judged.members):  # A carried PASS had none.
        return _reviewers(ctx, turn, orders)
    members = list(record.judged.members)
    speakers = {a.started.member: a.started.reviewer for a in record.attempts if is_eligible(a)}
    if debated:
        raisers = {s.member: s.reviewer for s in debated.sources if not s.withdrawn}
        members = [member for member in members if member.name in raisers] or members[:1]
        speakers |= raisers
    panel = {order[0].name: order for order in orders}
    roster = []
    for member in members:
        order = _with_first(panel.get(member.reviewer, orders[0]), speakers.get(member.name))
        roster.append((replace(member, reviewer=order[0].name, part=None, files=()), order))
    return roster


def _newcomer(ctx: Context, turn: TurnInput, orders: Orders) -> Roster:
    """Return one member, named after the turn so that it shares no reviewer's conversation."""
    (order,) = orders
    return [(Member(turn.asked.kind, order[0].name), order)]


def _each_finding(ctx: Context, turn: TurnInput, orders: Orders) -> Roster:
    """Return a member for each finding. Its raiser is tried first, if that is a candidate."""
    roster = []
    for finding in turn.asked.findings:
        raiser = next((s.reviewer for s in finding.sources if not s.withdrawn), None)
        order = next((o for o in orders if raiser in [r.name for r in o]), orders[0])
        order = _with_first(order, raiser)
        roster.append((Member(finding.id, order[0].name), order))
    return roster


def _with_first(order: list[Reviewer], name: str | None) -> list[Reviewer]:
    return sorted(order, key=lambda reviewer: reviewer.name != name)


_ROSTERS: dict[Answerer, Callable[[Context, TurnInput, Orders], Roster]] = {
    "nobody": lambda *_: [],
    "reviewers": _reviewers,
    "last members": _last_members,
    "another family": _newcomer,
    "raiser": _each_finding,
    "author": _each_finding,
}
