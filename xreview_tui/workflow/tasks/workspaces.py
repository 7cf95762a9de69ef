"""Copies outside the project that have lost their entry, and so their place in the checkpoint."""

import os
from pathlib import Path

from xreview_tui.config.roots import owner_of
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import well_formed
from xreview_tui.core.wording import short_list
from xreview_tui.snapshot.removal import remove
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.project_ids import of_removed_worktrees


def _copies_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*"))


def stray_workspaces(ctx: Context) -> list[Path]:
    """Return the copies whose sandbox folder is gone: deleted by hand, or with its worktree."""

    def is_running(copy: Path) -> bool:
        review = ctx.ledger.review_named(copy.parent.name, well_formed(copy.name))
        return bool(review and ctx.run_files(review).is_locked())

    own = ctx.workspaces()
    copies = [copy for copy in _copies_in(own) if not ctx.sandbox(copy.name).exists()]
    for project_id in of_removed_worktrees(ctx.root, ctx.ledger):
        copies += _copies_in(own.parent / project_id) if project_id != own.name else []
    return [copy for copy in copies if not is_running(copy)]


def remove_stray_workspaces(ctx: Context) -> None:
    for copy in stray_workspaces(ctx):
        try:
            remove(copy)
        except OSError as error:
            cause = f"Cannot remove {copy}, a copy of this project: {error}."
            raise XreviewError("close_failed", cause, "Fix that, and try again.") from error


def workspace_notices(ctx: Context) -> list[str]:
    """Return a notice of stray copies, and one for each project that is gone and has some.

    Those are only named: the project may have moved, or be unmounted.
    """
    notices, strays = [], stray_workspaces(ctx)
    if names := [well_formed(copy.name) for copy in strays]:
        notices.append(
            f"The sandbox folder of {short_list(names)} is gone, but not its workspace. "
            "`xreview close --orphans` removes that."
        )
    for folder in _copies_in(ctx.workspaces().parent):
        owner, others = owner_of(str(folder)), set(_copies_in(folder)) - set(strays)
        if folder != ctx.workspaces() and owner and not os.path.isdir(owner) and others:
            notices.append(
                well_formed(f"{folder} has copies of {owner}, which is gone. You can delete it.")
            )
    return notices
