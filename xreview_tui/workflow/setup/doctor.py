"""What is installed, logged in and able to run read-only, and how to fix the rest."""

from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.results import Diagnosis, ReviewerHealth
from xreview_tui.core.text import well_formed
from xreview_tui.ledger.soundness import examine
from xreview_tui.reviewers import profiles
from xreview_tui.reviewers.environment import filtered
from xreview_tui.runtime.confinement import find_confinement
from xreview_tui.runtime.provenance import version_notice
from xreview_tui.runtime.reviewer_confinement import require_confinable
from xreview_tui.runtime.toolchains import private_folders
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.quota import exhausted_pools
from xreview_tui.workflow.reviews.cleanup import stray_notices
from xreview_tui.workflow.setup.machine import outdated_tools


def _examine(ctx: Context, name: str, spent: dict[str, str]) -> ReviewerHealth:
    health = ReviewerHealth(name=name, in_ladder=name in ctx.settings.reviewers)
    try:
        reviewer = profiles.resolve(name, ctx.settings)
        cli, program = profiles.cli_named(reviewer.cli), profiles.program_path(reviewer)
        health = replace(
            health,
            installed=program is not None,
            cli=reviewer.cli,
            program=program,
            model=reviewer.model,
            family=reviewer.family,
            pool=reviewer.pool,
            paid_by=reviewer.paid_by,
            read_only=cli.enforced,
        )
        if program is None:
            return replace(health, problem="not installed", fix=cli.install_hint)
        environment = profiles.environment_for(reviewer)
        version = cli.version(reviewer, filtered(environment, (), reviewer.env))
        logged_in = cli.logged_in(reviewer, environment)
        unsafe = cli.read_only_problem(reviewer, environment)
        if version is not None:
            require_confinable(reviewer, (ctx.root, *private_folders(ctx.home)))
    except XreviewError as refusal:
        return replace(health, problem=refusal.message, fix=refusal.hint)
    notices = [version_notice(reviewer, version), reviewer.login_notice]
    if reviewer.family is None:
        notices.append(
            f"Its family is unknown, so it cannot review for a gate: set profiles.{name}.family."
        )
    health = replace(
        health, version=version, logged_in=logged_in, notices=tuple(filter(None, notices))
    )
    troubles = [
        (version is None, "it does not report a version", cli.install_hint),
        (logged_in is False, "not logged in", cli.login_hint),
        (unsafe is not None, f"cannot run read-only: {unsafe}", "see docs/reviewers.md"),
        (reviewer.pool in spent, spent.get(reviewer.pool, ""), "wait, or use another reviewer"),
    ]
    problem, fix = next(((problem, fix) for found, problem, fix in troubles if found), (None, None))
    return replace(health, ready=problem is None, problem=problem, fix=fix)


def reviewer_health(ctx: Context) -> list[ReviewerHealth]:
    """Check whether each reviewer is ready. It starts each CLI, slowly, but calls no model."""
    spent = {pool: str(exhaustion) for pool, exhaustion in exhausted_pools(ctx).items()}
    with ThreadPoolExecutor() as pool:
        return list(
            pool.map(lambda name: _examine(ctx, name, spent), profiles.profile_names(ctx.settings))
        )


def diagnose(ctx: Context) -> Diagnosis:
    problems = outdated_tools()
    try:
        ctx.require_unconfined()
        examine(ctx.ledger)
        reviewers = reviewer_health(ctx)
    except XreviewError as refusal:
        problems.append(str(refusal))
        reviewers = []
    families = {health.family for health in reviewers if health.ready}
    if reviewers and not families:
        problems.append("No reviewer is ready.")
    notices = stray_notices(ctx) if reviewers else []
    if len(families) == 1:
        notices.append(
            "Only one family is ready. Its own work can get advisory reviews with "
            "--allow-same-family, and no gate."
        )
    try:
        confined_by: str | None = find_confinement(ctx.root).method
    except XreviewError as refusal:
        confined_by = None
        notices.append(f"Proofs are off. {refusal}")
    where = well_formed(str(ctx.root)), well_formed(str(ctx.ledger.path))
    return Diagnosis(not problems, *where, reviewers, problems, notices, confined_by)
