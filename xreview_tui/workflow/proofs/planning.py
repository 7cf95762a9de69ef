"""Planning a turn that asks for proofs or fixes. Each finding is one member."""

from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from xreview_tui.core.agents import AGENT_FAMILIES
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.families import SCRIPTED
from xreview_tui.core.family_rule import FamilyRule, Reviewer
from xreview_tui.core.findings import Finding
from xreview_tui.core.receipts import is_eligible
from xreview_tui.core.reviews import Request, Scope
from xreview_tui.core.settings import Check
from xreview_tui.reviewers.profiles import cli_named, profile_names, program_path, resolve
from xreview_tui.runtime.confinement import Confinement
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.reviewer_choice import ReviewerChoice
from xreview_tui.workflow.prepare.turn_input import TurnRequest
from xreview_tui.workflow.proofs.execution.scratch import confinement_for
from xreview_tui.workflow.proofs.execution.trials import proved
from xreview_tui.workflow.queries.records import Record
from xreview_tui.workflow.tasks.check_lists import every_check, is_file_trusted, project_checks
from xreview_tui.workflow.tasks.trust import is_person_or_ci
from xreview_tui.workflow.tasks.usual_tests import can_run, test_command
from xreview_tui.workflow.turns.job import ProofWork
from xreview_tui.workflow.turns.later_turns import (
    reviewers_of,
)


def require_can_prove(
    ctx: Context, request: Request, scope: Scope, authors: tuple[str, ...], choice: ReviewerChoice
) -> None:
    """Refuse a review that could not go on to its proofs or `refine`, before anything is spent."""
    if scope.kind == "plan":
        raise plan_error()
    families = {reviewer.family for order in choice.fallback_orders for reviewer in order}
    if request.refine:
        if not ctx.is_git:
            raise XreviewError("not_git", "refine needs a git project.", "Use `prove` and `fix`.")
        if scope.kind != "task" or scope.commit:
            cause = "refine works on the whole task, as it is in the working tree."
            raise XreviewError("bad_arguments", cause, "Leave out what narrows it.")
        require_other_family(fixer(ctx, authors, request.refine.agent), families)
    confinement_for(ctx, families)


def plan_error() -> XreviewError:
    """Return the error for asking to prove or fix a finding about a plan."""
    return XreviewError(
        "not_code", "A plan has no code to test or to fix.", "Debate its findings instead."
    )


def fixer(ctx: Context, authors: tuple[str, ...], named: str | None) -> Reviewer:
    """Return the CLI that writes fixes: the named one, or an author's, the caller's first."""
    if named := named or ctx.settings.proof.agent:
        candidates = [resolve(named, ctx.settings)]
    else:
        families = [*(family for family in ctx.caller.families if family in authors), *authors]
        names = profile_names(ctx.settings)  # Not every agent is a reviewer too.
        usual = [name for name in names if AGENT_FAMILIES.get(name) in authors]
        own = [name for name in names if name in ctx.settings.profiles]
        profiles = [resolve(name, ctx.settings) for name in dict.fromkeys((*usual, *own))]
        candidates = [p for family in families for p in profiles if p.family == family]
    if ready := next(filter(program_path, candidates), None):
        return ready
    if candidates:
        hint = f"Fix: {cli_named(candidates[0].cli).install_hint}"
        raise XreviewError("not_installed", f"{candidates[0].name} is not installed.", hint)
    raise XreviewError(
        "no_fixer",
        f"No CLI stands for the author ({', '.join(authors)}).",
        "Name one with --agent or the setting proof.agent; its family then counts as an author.",
    )


def with_fixer(ctx: Context, request: Request, authors: tuple[str, ...]) -> tuple[str, ...]:
    """Return the authors with the family that will write `refine`'s fixes, which get reviewed."""
    if request.refine is None:
        return authors
    family = fixer(ctx, authors, request.refine.agent).family
    if family is None or family in (*authors, SCRIPTED):
        return authors
    return (*authors, family)


def require_other_family(agent: Reviewer, reviewers: set[str | None]) -> None:
    """Refuse a fixer whose family is unknown, or is a reviewer's."""
    if agent.family is None:
        raise XreviewError(
            "unknown_family",
            f"The family of {agent.name}'s model is unknown, so nobody could review its fix.",
            f"State it: xreview config set profiles.{agent.name}.family FAMILY",
        )
    if agent.family in reviewers - {SCRIPTED}:
        raise XreviewError(
            "same_family",
            f"{agent.name} is of the reviewer's family, which would then review its own fix.",
            "Name another with --agent.",
        )


def checks_for(ctx: Context, record: Record) -> tuple[Check, ...]:
    """Return the checks that a fix must pass. Untrusted ones are refused, and never left out."""
    task, request = record.task, record.review.request
    is_trusted = project_checks(ctx, task)[1] if task else is_file_trusted(ctx)
    if not (is_trusted or (request.trust_checks and is_person_or_ci(ctx))):
        raise XreviewError(
            "checks_untrusted",
            "A fix has to pass the project's checks, and no person has trusted that list.",
            "A person can run `xreview trust`.",
        )
    return every_check(ctx, task, request)


def checks_for_proofs(ctx: Context, record: Record) -> tuple[Check, ...]:
    """Return what a reviewer's fix must not break: the trusted checks, or else the usual tests."""
    with suppress(XreviewError):  # A proof needs nobody's trust.
        if checks := checks_for(ctx, record):
            return checks
    usual = test_command(ctx.root)
    return (Check(usual),) if usual and can_run(ctx.root, usual) else ()


class ProofPlan(NamedTuple):
    """A turn of proofs or fixes: what is asked, of whom, and how the answers are run."""

    asked: TurnRequest
    choice: ReviewerChoice
    work: ProofWork


def plan_proofs(
    ctx: Context, record: Record, findings: list[Finding], unconfined: bool = False
) -> ProofPlan:
    """Plan a turn in which each finding's reviewer writes a test for it."""
    usual = reviewers_of(ctx, record)
    families = {reviewer.family for order in usual.fallback_orders for reviewer in order}
    return ProofPlan(
        TurnRequest(kind="prove", findings=tuple(findings)),
        replace(usual, skipped=[], passed_over=()),  # The round has already reported those.
        ProofWork(
            confinement=None if unconfined else confinement_for(ctx, families),
            checks=checks_for_proofs(ctx, record),
        ),
    )


def plan_fixes(
    ctx: Context,
    record: Record,
    findings: list[Finding],
    named: str | None,
    unconfined: bool = False,
) -> ProofPlan:
    """Plan a turn in which the author's CLI, or the `named` one, fixes each finding."""
    review = record.review
    agent = fixer(ctx, review.authors, named)
    started = [a.started for a in record.attempts if is_eligible(a) and a.started.is_reviewing]
    reviewers = {receipt.family for receipt in started} - {*review.authors, SCRIPTED}
    require_other_family(agent, reviewers)
    checks = checks_for(ctx, record)
    confinement: Confinement | None = None
    if not unconfined and (checks or any(map(proved, findings))):
        confinement = confinement_for(ctx, {agent.family})
    rule = FamilyRule(tuple(sorted(filter(None, reviewers))), gate=False)
    return ProofPlan(
        TurnRequest(kind="fix", findings=tuple(findings)),
        ReviewerChoice(rule, [[agent]], "the author's CLI", []),
        ProofWork(confinement=confinement, checks=checks),
    )
