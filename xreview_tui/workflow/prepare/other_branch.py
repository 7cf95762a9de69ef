"""Reviewing a branch from git's objects, and telling whether reviewed work is in this tree."""

import copy

from msgspec.structs import replace

from xreview_tui.config.load import settings_from, user_table
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.reviews import Base, Request, Scope
from xreview_tui.snapshot.git import Git
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.tasks.base_settings import project_table_at, with_persons_values
from xreview_tui.workflow.tasks.bases import find_trunk
from xreview_tui.workflow.tasks.work import Work


def branch_scope(ctx: Context, ref: str, paths: tuple[str, ...]) -> Scope:
    """Return the scope of all that `ref` now adds to the trunk."""
    work = Work(ctx, commit=Git(ctx.root).require_commit(ref))
    trunk = find_trunk(work)
    if (base := work.fork_from(trunk.ref)) is None:
        raise XreviewError(
            "no_merge_base",
            f"{ref} and {trunk.name} share no history here.",
            "In a shallow clone, fetch more of it (git fetch --unshallow).",
        )
    if base == work.commit:
        cause = f"Nothing to review: {ref} adds nothing to {trunk.name}."
        raise XreviewError("nothing_to_review", cause, "For landed work pass --commit REF.")
    return Scope("branch", base, work.commit, paths, branch=ref, trunk=work.git.commit(trunk.ref))


def followed_branch(ctx: Context, scope: Scope) -> Scope:
    """Return a branch's scope as it stands now. Checked out, it has its uncommitted fixes too."""
    now = branch_scope(ctx, scope.branch or "", scope.paths)
    is_checked_out = ctx.branch() == scope.branch or Git(ctx.root).commit("HEAD") == now.commit
    return replace(now, commit=None) if is_checked_out else now


def require_advice_only(request: Request) -> None:
    """Refuse what would judge the working tree in a branch's place."""
    if request.branch is not None and (request.mode == "gate" or request.checks):
        raise XreviewError(
            "bad_arguments",
            "A review of --branch is advisory, and runs no check in your working tree.",
            "Use `xreview start` without --check, or check the branch out.",
        )


def with_settings_for(ctx: Context, scope: Scope) -> Context:
    """Return the context to plan with: for a branch, one that has the trunk's settings.

    What the working tree's settings withhold stays withheld.
    """
    if scope.trunk is None:
        return ctx
    at_trunk = with_persons_values(ctx, project_table_at(ctx, Base(scope.trunk)))
    settings, planning = settings_from(user_table(), at_trunk), copy.copy(ctx)
    patterns = (*ctx.settings.secrets.patterns, *settings.secrets.patterns)
    planning.settings = replace(settings, secrets=replace(settings.secrets, patterns=patterns))
    return planning


def is_in_this_tree(ctx: Context, scope: Scope) -> bool:
    """Whether the work under review is in the user's checkout, or in the history of that."""
    if scope.external:
        return False
    if scope.branch == ctx.branch() or not (scope.commit or scope.branch):
        return True
    git = Git(ctx.root)
    commit, head = scope.commit or git.commit(scope.branch or ""), git.commit("HEAD")
    return bool(commit and head and git.is_ancestor(commit, head))
