"""What a reviewer may see of some content of the project."""

from xreview_tui.snapshot.content import Content
from xreview_tui.snapshot.git import Tree
from xreview_tui.snapshot.masks import Masker
from xreview_tui.snapshot.policy import Policy
from xreview_tui.snapshot.selection import Selection, select
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import SILENT, Observer
from xreview_tui.workflow.queries.content import cache_file
from xreview_tui.workflow.queries.secrets import secret_memory


def selected(
    ctx: Context,
    content: Content,
    base: Tree | None,
    focus: tuple[str, ...] = (),
    only_focus: bool = False,
    observer: Observer = SILENT,
) -> tuple[Selection, Masker]:
    """Choose the files that a reviewer may see, and return them with their secrets' masker."""
    return select(
        content,
        base,
        ctx.settings,
        secret_memory(ctx),
        focus=focus,
        only_focus=only_focus,
        cache=cache_file(ctx, "secrets"),
        progress=observer.progress,
    )


def masker_for(ctx: Context) -> Masker:
    """Return a masker that masks a file as the project's latest snapshots did."""
    return Masker(Policy(ctx.settings), secret_memory(ctx))
