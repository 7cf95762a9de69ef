"""Whether the present change deserves a review, and what similar ones took. Nothing is spent."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from statistics import median

from xreview_tui.core.families import SCRIPTED
from xreview_tui.core.receipts import Ended, is_eligible
from xreview_tui.core.results import Precedent, Suggestion
from xreview_tui.core.reviews import Request, Scope
from xreview_tui.core.suggest import assess, changed_lines, rules_from
from xreview_tui.ledger.errors import Pruned
from xreview_tui.snapshot.git import Git
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import SILENT
from xreview_tui.workflow.prepare import scopes
from xreview_tui.workflow.queries.records import stored_diff
from xreview_tui.workflow.tasks import lifecycle

SIZE_FACTOR = 3  # similar: within this factor, in changed files and in changed lines

_FEW_LINES = 10  # Below this, one size costs about what another does.
_REVIEWS_SEARCHED = 300
_REVIEWS_KEPT = 20


def suggest(ctx: Context, request: Request) -> Suggestion:
    """Say whether a change deserves a review. The default is the whole task, with its commits."""
    rules = rules_from(ctx.settings.suggest)
    scope = scopes.resolve(ctx, request, None)
    if scope.kind == "uncommitted" and (start := lifecycle.current_task(ctx).start) != scope.start:
        scope = Scope("base", start.commit, pinned=start.pinned, pinned_at=start.pinned_at)
    selection = scopes.read_snapshot(ctx, scope, request, SILENT).selection
    unread = [item.path for item in selection.withheld if item.changed]
    names = (*unread, *(change.path for change in selection.changes))
    found = assess(dict.fromkeys(names, "") | selection.diff, rules)
    return Suggestion(
        advice=found.advice,
        subject=str(scope),
        base=scope.base,
        files=found.files,
        lines=found.lines,
        reasons=found.reasons,
        unmatched=found.unmatched,
        unread=unread,
        similar=precedents(ctx, len(selection.changes), found.lines) if selection.changes else [],
        command=_command(ctx, scope) if selection.changes else None,
    )


def _command(ctx: Context, scope: Scope) -> str:
    """Return the command that would review this scope."""
    if scope.commit:
        return f"xreview start --commit {scope.commit[:12]}"
    if scope.kind != "base":
        return "xreview start --staged" if scope.kind == "staged" else "xreview start"
    if scope.base is None or scope.pinned:
        return "xreview gate"  # Nothing else reaches back that far.
    is_head = scope.base == Git(ctx.root).commit("HEAD")
    return "xreview start" if is_head else f"xreview start --base {scope.base[:12]}"


def _is_near(one: int, other: int, floor: int = 1) -> bool:
    """Whether two sizes are within SIZE_FACTOR of each other. Each counts as at least `floor`."""
    small, large = sorted((max(one, floor), max(other, floor)))
    return large <= small * SIZE_FACTOR


def _similar(ctx: Context, files: int, lines: int) -> Iterator[tuple[str, Ended]]:
    """Yield the reviewer and ending of earlier first turns of about this size, newest first."""
    for review in ctx.ledger.reviews(ctx.project_id, _REVIEWS_SEARCHED):
        is_change = review.scope.kind != "plan"
        first = next(iter(ctx.ledger.turns(review.uid)), None) if is_change else None
        if not (first and len(first.members) == 1 and _is_near(first.snapshot.changed, files)):
            continue
        try:
            diff = stored_diff(ctx, first.snapshot)
        except Pruned:
            continue
        if _is_near(sum(len(changed_lines(text)) for text in diff.values()), lines, _FEW_LINES):
            for attempt in filter(is_eligible, ctx.ledger.attempts(review.uid)):
                started, ended = attempt.started, attempt.ended
                if ended and started.turn == first.number and started.family != SCRIPTED:
                    yield started.reviewer, ended


def _median(figures: list[float | None]) -> float | None:
    known = [figure for figure in figures if figure is not None]
    return median(known) if known else None


def precedents(ctx: Context, files: int, lines: int) -> list[Precedent]:
    """Return each reviewer's median time, tokens and cost for changes of about this size."""
    by_reviewer: dict[str, list[Ended]] = defaultdict(list)
    for reviewer, ended in islice(_similar(ctx, files, lines), _REVIEWS_KEPT):
        by_reviewer[reviewer].append(ended)
    found = []
    for reviewer, endings in by_reviewer.items():
        read = _median([ended.usage.input_tokens for ended in endings])
        written = _median([ended.usage.output_tokens for ended in endings])
        found.append(
            Precedent(
                reviewer,
                len(endings),
                _median([ended.elapsed_sec for ended in endings]),
                None if read is None else round(read),
                None if written is None else round(written),
                _median([ended.usage.cost_usd for ended in endings]),
            )
        )
    return found
