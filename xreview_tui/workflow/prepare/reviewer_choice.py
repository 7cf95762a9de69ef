"""Who will review the work.

A reviewer that was named is never replaced. Otherwise the `reviewers` setting gives a fallback
order, without the candidates that are missing, of an author's family, or cannot be confined. The
supervisor moves to the next candidate only if the one before never got to judge.
"""

from collections.abc import Sequence

from msgspec import Struct

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.families import HUMAN
from xreview_tui.core.family_rule import FamilyRule, Reviewer, objection
from xreview_tui.core.gate import Task
from xreview_tui.core.receipts import Attempt, is_eligible
from xreview_tui.core.reviews import Request
from xreview_tui.core.strength import weakening
from xreview_tui.reviewers.profiles import cli_named, environment_for, program_path, resolve
from xreview_tui.runtime.confinement import find_confinement
from xreview_tui.runtime.reviewer_confinement import require_confinable
from xreview_tui.runtime.toolchains import private_folders
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.quota import exhausted_pools
from xreview_tui.workflow.tasks.trust import is_person_or_ci

_EXPECTED = ("not_installed", "same_family", "other_model")


class ReviewerChoice(Struct, frozen=True):
    """The reviewers to try, why, and which were left out."""

    rule: FamilyRule
    fallback_orders: list[list[Reviewer]]  # one for each member of a panel
    why: str
    skipped: list[str]  # worth a notice
    passed_over: tuple[str, ...] = ()  # every candidate that will not be tried, with its fix

    @property
    def names(self) -> str:
        return "+".join(candidates[0].name for candidates in self.fallback_orders)

    @property
    def same_family(self) -> bool:
        return any(self.rule.is_same_family(candidates[0]) for candidates in self.fallback_orders)


NOBODY = ReviewerChoice(FamilyRule((), gate=False), [], "", [])  # for a turn that asks no reviewer


def family_rule(
    ctx: Context, request: Request, authors: tuple[str, ...], task: Task | None
) -> FamilyRule:
    """Return the rule that bars the work's and the task's authors from reviewing it."""
    gate = request.mode == "gate"
    if gate and request.allow_same_family:
        raise XreviewError(
            "same_family",
            "--allow-same-family gives advisory reviews only, never a gate.",
            "Leave out one of the two; a person can run `xreview override --reason TEXT`.",
        )
    earlier = task.authors if task and not request.names_commits else ()
    barred = dict.fromkeys(name for name in (*authors, *earlier) if name != HUMAN)
    demo = bool(ctx.ledger.fact(ctx.project_id, "demo", "", bool))
    return FamilyRule(tuple(barred), gate, request.allow_same_family, demo)


def _missing(reviewer: Reviewer) -> XreviewError | None:
    """Return the error for a reviewer that is not installed, or None."""
    if program_path(reviewer):
        return None
    hint = f"Fix: {cli_named(reviewer.cli).install_hint}"
    return XreviewError("not_installed", f"{reviewer.name} is not installed.", hint)


def require_usable(ctx: Context, reviewer: Reviewer, rule: FamilyRule) -> None:
    """Refuse a reviewer that the family rule bars, that is missing, or that cannot be confined."""
    if refusal := objection(reviewer, rule) or _missing(reviewer):
        raise refusal
    require_confinable(reviewer, (ctx.root, *private_folders(ctx.home)))


def choose(
    ctx: Context, request: Request, rule: FamilyRule, earlier: Sequence[Attempt] = ()
) -> ReviewerChoice:
    """Choose the reviewers. Whoever answered last in `earlier`, the review's attempts, goes on."""
    if request.model and len(request.reviewers) > 1:
        raise XreviewError(
            "bad_arguments", "--model cannot serve a panel.", "Give each model a profile."
        )
    earlier = [attempt for attempt in earlier if attempt.started.is_reviewing]
    if not request.reviewers:
        return _fallback_order(ctx, request, rule, earlier)
    named = [
        resolve(name, ctx.settings, request.model, request.effort) for name in request.reviewers
    ]
    named = list({reviewer.name: reviewer for reviewer in named}.values())
    for reviewer in named:
        require_usable(ctx, reviewer, rule)
    return ReviewerChoice(rule, [[reviewer] for reviewer in named], "named with --reviewer", [])


def require_full_strength(ctx: Context, request: Request, choice: ReviewerChoice) -> None:
    """Refuse an agent's gate with a weaker model or effort than the settings give.

    CI is exempt, since its flags are those of a person's workflow.
    """
    if request.mode != "gate" or is_person_or_ci(ctx):
        return
    for reviewer in (one for order in choice.fallback_orders for one in order):
        if flag := weakening(reviewer, resolve(reviewer.name, ctx.settings)):
            raise XreviewError(
                "weaker_reviewer",
                f"{flag} may be weaker than what the settings give {reviewer.name} for a gate.",
                f"Leave it out. A person can pass it, or change profiles.{reviewer.name}.",
            )


def _candidate(
    ctx: Context, name: str, request: Request, rule: FamilyRule, model: str | None
) -> Reviewer:
    """Return the named reviewer, or raise why it cannot take the work."""
    reviewer = resolve(name, ctx.settings, None, request.effort)
    if model:
        usual, reviewer = reviewer.family, resolve(name, ctx.settings, model, request.effort)
        if reviewer.family not in (usual, None):
            raise XreviewError("other_model", f"{name} does not run {model}.", "Pass --reviewer.")
    if refusal := _missing(reviewer) or objection(reviewer, rule):
        raise refusal
    if cli_named(reviewer.cli).needs_confinement:
        # Trying its command there takes seconds, and waits until its turn comes.
        find_confinement(ctx.root, reviewer.name)
    return reviewer


def _fallback_order(
    ctx: Context, request: Request, rule: FamilyRule, earlier: Sequence[Attempt]
) -> ReviewerChoice:
    """Choose from the `reviewers` setting those that can take the work, in order."""
    answered = [attempt.started.reviewer for attempt in earlier if is_eligible(attempt)]
    current = answered[-1] if answered else None
    # A model's name means something to one CLI only. It goes to the first that is fit, and stays.
    starts = (attempt.started for attempt in earlier)
    model_owner = next((s.reviewer for s in starts if s.model_requested == request.model), None)
    candidates: list[Reviewer] = []
    refusals: list[XreviewError] = []
    for name in dict.fromkeys((*ctx.settings.reviewers, *answered)):
        takes_model = name == model_owner if model_owner else not candidates
        try:
            candidates.append(
                _candidate(ctx, name, request, rule, request.model if takes_model else None)
            )
        except XreviewError as refusal:
            if refusal.code == "unknown_reviewer" and name not in answered:
                raise
            refusals.append(refusal)
    candidates.sort(key=lambda candidate: candidate.name != current)
    if not candidates:
        raise _nobody(refusals, rule)
    skipped = [refusal.message for refusal in refusals if refusal.code not in _EXPECTED]
    unready: list[str] = []
    candidates = _ready_first(ctx, candidates, rule, unready, probe=current is None)
    passed_over = [*map(str, refusals), *unready]
    return ReviewerChoice(
        rule, [candidates], _why(candidates[0], rule), [*skipped, *unready], tuple(passed_over)
    )


def _ready_first(
    ctx: Context, candidates: list[Reviewer], rule: FamilyRule, skipped: list[str], probe: bool
) -> list[Reviewer]:
    """Return the candidates without those out of quota or logged out, adding why to `skipped`.

    The last one always stays: what is remembered about it may be out of date.
    """
    candidates, spent = sorted(candidates, key=rule.is_same_family), exhausted_pools(ctx)
    for reviewer in list(candidates):
        if reviewer.pool in spent and len(candidates) > 1:
            candidates.remove(reviewer)
            skipped.append(f"{reviewer.name} is {spent[reviewer.pool]}.")
    while probe and len(candidates) > 1 and (problem := login_problem(candidates[0])):
        skipped.append(f"{candidates.pop(0).name} {problem}")
    return candidates


def login_problem(reviewer: Reviewer) -> str | None:
    """Return why the reviewer is known to be unable to log in, as words after its name."""
    cli = cli_named(reviewer.cli)
    try:
        logged_out = cli.logged_in(reviewer, environment_for(reviewer)) is False
    except XreviewError as refusal:
        return f"cannot run: {refusal}"
    return f"is not logged in ({cli.login_hint})." if logged_out else None


def _why(reviewer: Reviewer, rule: FamilyRule) -> str:
    if rule.is_same_family(reviewer):
        return "no other family is ready, and --allow-same-family was given"
    if rule.barred:
        return f"the first ready reviewer that is not {' or '.join(rule.barred)}"
    return "the first reviewer that is ready"


def _nobody(refusals: list[XreviewError], rule: FamilyRule) -> XreviewError:
    """Return the error for having no reviewer, with each candidate's reason and fix."""
    same_family = [refusal for refusal in refusals if refusal.code == "same_family"]
    absent = [refusal for refusal in refusals if refusal.code == "not_installed"]
    odd = [refusal for refusal in refusals if refusal.code not in _EXPECTED]
    wrong_model = [refusal for refusal in refusals if refusal.code == "other_model"]
    ranked = [*odd, *same_family, *absent, *wrong_model]
    fixes = [
        refusal.hint.rstrip(".") + "." for refusal in (*odd, *absent[:2], *same_family) or ranked
    ]
    return XreviewError(
        ranked[0].code if ranked else "not_installed",
        " ".join(["No reviewer is available.", *(refusal.message for refusal in refusals)]),
        " ".join(dict.fromkeys(fixes)) or "List one in the `reviewers` setting.",
        same_family_available=bool(same_family) and not rule.gate,
    )
