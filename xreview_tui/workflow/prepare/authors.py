"""Who wrote the work: what was said, who is calling, what hooks reported and what commits name."""

import os

from xreview_tui.config import sessions
from xreview_tui.core.agents import AGENT_FAMILIES
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.families import author_family, family_of_model
from xreview_tui.core.gate import Task
from xreview_tui.core.reviews import Scope
from xreview_tui.core.trailers import coauthor_family
from xreview_tui.runtime.caller import model_set_for
from xreview_tui.snapshot.git import Git
from xreview_tui.snapshot.policy import is_output
from xreview_tui.workflow.context import Context


def _families(ctx: Context, names: tuple[str, ...]) -> list[str]:
    own = frozenset(filter(None, (profile.family for profile in ctx.settings.profiles.values())))
    return [author_family(word, own) for name in names for word in name.split(",")]


def _of_models(models: list[str]) -> list[str]:
    return [family for model in models if (family := family_of_model(model))]


def _callers_models(ctx: Context) -> list[str]:
    """Return the families of the models that the calling session is known to run."""
    models = []
    if ctx.caller.session:
        visits = sessions.load([str(ctx.root)]).of(ctx.caller.session).visits.values()
        models = [model for visit in visits for _, model in visit.models]
    models += [model_set_for(agent) for agent in ctx.caller.agents if agent not in AGENT_FAMILIES]
    return _of_models(models)


def authors_named(ctx: Context, named: tuple[str, ...]) -> list[str]:
    """Return every family that the flag, the settings or the calling agent names."""
    said = _families(ctx, (*named, *ctx.settings.author))
    return [*said, *ctx.caller.families, *_callers_models(ctx)]


def require_known_caller(ctx: Context, named: tuple[str, ...]) -> None:
    """Refuse an agent that can run any model, unless its model is named or known.

    The `author` setting says nothing about such an agent.
    """
    agent = next((name for name in ctx.caller.agents if name not in AGENT_FAMILIES), None)
    if agent and ctx.actor.kind != "person" and not named and not _callers_models(ctx):
        raise XreviewError(
            "author_unknown",
            f"{agent} can run any model, so who wrote this work is unknown.",
            "Pass --author to `xreview`, with the name or the family of the model that you are.",
        )


def _coauthors(ctx: Context, *revisions: str) -> list[str]:
    """Return the families in these commits' Co-authored-by trailers."""
    trailers = "--format=%(trailers:key=Co-authored-by,valueonly,unfold)"
    log = Git(ctx.root).line("log", "--no-show-signature", trailers, *revisions, "--") or ""
    return [family for line in set(log.split("\n")) if (family := coauthor_family(line))]


def _last_writer(ctx: Context) -> list[str]:
    """Return the family that ran the agent turn in which the uncommitted work last changed."""
    if not (known := sessions.load([str(ctx.root)]).models(str(ctx.root))):
        return []
    git = Git(ctx.root)
    unstaged = git.run("ls-files", "-z", "--modified", "--others", "--exclude-standard")
    staged = git.run("diff-index", "-z", "--cached", "--name-only", "HEAD", "--")
    names = (unstaged + staged).split(b"\0")[:-1]
    paths = (ctx.root / os.fsdecode(name) for name in names if not is_output(name))
    changed = max((path.lstat().st_mtime for path in paths if os.path.lexists(path)), default=None)
    return _of_models([model for at, model in known if changed and at >= changed][:1])


def authors_found(ctx: Context, scope: Scope, task: Task | None) -> list[str]:
    """Return the families that the task's commits and the last recorded edit show."""
    if task is None or task.tip is None:
        return []
    since = [f"^{task.base}"] if task.base else []
    trailers = _coauthors(ctx, task.tip, *since) if task.tip != task.base else []
    return [*sorted(trailers), *([] if scope.commit else _last_writer(ctx))]


def _has_named_itself(ctx: Context, task: Task | None) -> bool:
    """Whether the calling session has a review in the task, for which it said who it is."""
    reviews = ctx.ledger.task_reviews(task.id) if task else []
    owner = ctx.caller.owner() if reviews else None
    return any(
        owner and review.owner.same_as(owner) and review.request.authors for review in reviews
    )


def authors_of(
    ctx: Context, named: tuple[str, ...], scope: Scope, task: Task | None, of_named_commits: bool
) -> tuple[str, ...]:
    """Return the families that wrote the work. Refuses if none is known."""
    families = []
    if of_named_commits and scope.commit:
        which = f"^{scope.base}" if scope.base else "-n1"
        families = [*_families(ctx, named), *sorted(_coauthors(ctx, which, scope.commit))]
    if not families:
        if of_named_commits or not _has_named_itself(ctx, task):
            require_known_caller(ctx, named)
        families = authors_named(ctx, named)
        if task and not families and (ctx.actor.kind == "person" or not of_named_commits):
            families = list(task.authors)
        # Commits say nothing of who made the edits since, so only a person can leave it at that.
        if not of_named_commits and (families or ctx.actor.kind == "person"):
            families += authors_found(ctx, scope, task)
    if not families:
        raise XreviewError(
            "author_unknown",
            "Who wrote this work is unknown, so no reviewer can be chosen.",
            f"Pass --author {'|'.join(AGENT_FAMILIES)}|human, or `xreview config set author NAME`.",
        )
    return tuple(dict.fromkeys(families))
