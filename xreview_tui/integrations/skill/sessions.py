"""The skill's commands, put in the terms of xreview's use cases."""

import re

from msgspec.structs import replace

from xreview_tui.config.roots import sandbox_names
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import finding_id
from xreview_tui.core.receipts import is_eligible
from xreview_tui.core.results import Closed
from xreview_tui.core.reviews import Request, Turn
from xreview_tui.core.settings import Profile
from xreview_tui.core.strength import weakening
from xreview_tui.core.text import one_line, well_formed
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.core.views import ReviewView
from xreview_tui.integrations.skill.providers import Provider
from xreview_tui.reviewers.profiles import resolve
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import Observer
from xreview_tui.workflow.prepare.authors import authors_named, require_known_caller
from xreview_tui.workflow.queries import status
from xreview_tui.workflow.queries.records import record_named
from xreview_tui.workflow.queries.staleness import NOT_READ
from xreview_tui.workflow.reviews import closing, follow_ups, start
from xreview_tui.workflow.tasks import lifecycle

_GATE_WORDS = re.compile(r"(?i)finali[sz]ation[\s_-]+gate[\s_-]+mode")
_KEEP_REASON = "kept with the review skill's --keep-sandbox"
_DISPUTE = "Disputed issue: "
_DISPUTE_TEXT = """{heading}

The finding:
{finding}

The author's position:
{position}

Answer this one issue and raise nothing new. Begin with one of agree, partial, disagree, withdrawn \
or out_of_scope, then give the reason and its evidence."""


def find(ctx: Context, name: str) -> ReviewView:
    """Finds a review by its exact id. The skill has no prefixes, and `close` must not guess."""
    review = ctx.ledger.review_named(ctx.project_id, well_formed(name))
    if review or name in sandbox_names(str(ctx.root)):
        return status.status(ctx, name, NOT_READ)
    raise XreviewError("unknown_review", f"Unknown review_id: {one_line(name)}", "")


def _require_open(ctx: Context, name: str) -> ReviewView:
    view = find(ctx, name)
    if view.foreign or view.status == "closed":
        why = "was made by another tool, and can only be read or closed"
        cause = f"Review {view.review_id} {why if view.foreign else 'is closed'}."
        raise XreviewError("not_open", cause, "Start a new review.")
    return view


def _usual_model(ctx: Context, provider: Provider, is_gate: bool) -> str | None:
    """Returns the script's default model, or None where that would weaken a gate."""
    model = ctx.settings.profiles.get(provider.name, Profile()).model or provider.model
    if not is_gate:
        return model
    asked, usual = (resolve(provider.name, ctx.settings, name) for name in (model, None))
    return None if weakening(asked, usual) else model


def begin(ctx: Context, provider: Provider, asked: Request, observer: Observer) -> ReviewView:
    """Starts a review or a gate from the script's flags, which `asked` has as they were given."""
    brief, is_gate = asked.brief, bool(_GATE_WORDS.search(asked.brief.constraints or ""))
    if is_gate and asked.paths and not brief.primary_target:
        # A gate covers the whole task, so its paths only say where to look hardest.
        brief = replace(brief, primary_target=well_formed("\n".join(asked.paths)))
    # The caller, the settings and the task come before the guess, so that one family stays refused.
    if is_gate:
        require_known_caller(ctx, ())
    task = lifecycle.present_task(ctx)
    known = tuple(authors_named(ctx, ())) or (task.authors if task else ())
    request = replace(
        asked,
        mode="gate" if is_gate else "advisory",
        authors=known or (provider.other,),
        reviewers=(provider.name,),
        model=asked.model or _usual_model(ctx, provider, is_gate),
        brief=brief,
        accepts_any_path=True,
        no_run=True,  # The skill promises a reviewer that only reads.
        workspace="inside",  # The skill's callers know that path.
    )
    view = start.start(ctx, request, observer)
    if not known:
        observer.notice(
            f"The author is taken to be {provider.other}. "
            "If that is wrong, run `xreview config set author NAME`."
        )
    return view


def ask(
    ctx: Context, name: str, question: str, timeout_sec: float, observer: Observer
) -> ReviewView:
    """Asks a question. In a gate that is a recheck, since the skill has no such command."""
    view = _require_open(ctx, name)
    if view.mode == "gate" or view.iteration == 0:  # Or its start failed, and nothing is reviewed.
        new = Request(question=question, timeout_sec=timeout_sec)
        return follow_ups.recheck(ctx, name, new, observer)
    return follow_ups.ask(ctx, name, question, None, observer, timeout_sec)


def disputed(turn: Turn) -> str | None:
    """The issue that a turn debated: a finding's id, or whatever the caller called it."""
    heading = (turn.question or "").partition("\n")[0]
    is_free_text = not kind_of(turn.kind).gives_verdict and heading.startswith(_DISPUTE)
    return heading.removeprefix(_DISPUTE).lower() if is_free_text else turn.finding_id


def _finding_named(view: ReviewView, issue: str) -> str | None:
    named = set(map(finding_id, [issue, *re.findall(r"(?i)\b[FC]-\d+\b", issue)]))
    known = [finding.id for finding in view.findings if finding.id in named]
    return known[0] if len(known) == 1 else None


def debate(
    ctx: Context,
    provider: Provider,
    name: str,
    *,
    issue: str,
    finding: str,
    position: str,
    timeout_sec: float,
    observer: Observer,
) -> ReviewView:
    view = _require_open(ctx, name)
    if not position.strip():
        raise XreviewError("bad_arguments", "--position is empty.", "Say what you think, and why.")
    record, known, issue = record_named(ctx, name), _finding_named(view, issue), one_line(issue)
    rounds = sum(
        disputed(turn) == (known or issue.lower())
        and any(map(is_eligible, record.final_attempts(turn).values()))
        for turn in record.turns
    )
    if rounds >= provider.debate_rounds:
        raise XreviewError(
            "debate_over",
            f"The debate on {known or issue} has had its {provider.debate_rounds} rounds.",
            "Decide it, or take it to the user.",
        )
    if known:
        text = f"{position}\n\nThe finding, as the author puts it:\n{finding}"
        return follow_ups.ask(ctx, name, text, known, observer, timeout_sec)
    text = _DISPUTE_TEXT.format(heading=_DISPUTE + issue, finding=finding, position=position)
    return follow_ups.ask(ctx, name, text, None, observer, timeout_sec)


def sync(ctx: Context, name: str, observer: Observer) -> ReviewView:
    _require_open(ctx, name)
    return follow_ups.sync(ctx, name, observer)


def close(ctx: Context, name: str, keep: bool) -> Closed:
    """Closes a review, and stops its reviewer: the skill's `close` is unconditional."""
    find(ctx, name)
    return closing.close(ctx, [name], True, _KEEP_REASON if keep else None).closed[0]
