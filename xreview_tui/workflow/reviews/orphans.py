"""The sandboxes that nobody is looking after, and closing those that the user was shown."""

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.core.results import Closed
from xreview_tui.core.views import ReviewView
from xreview_tui.runtime.identity import describe
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.staleness import NOT_READ
from xreview_tui.workflow.queries.status import overview
from xreview_tui.workflow.reviews.cleanup import Footprint
from xreview_tui.workflow.reviews.closing import close, live_processes, target


class Leftover(Struct, frozen=True):
    """An orphan, or another tool's sandbox. `footprint` is None until it has been measured."""

    ctx: Context  # of its worktree
    branch: str
    view: ReviewView
    footprint: Footprint | None = None

    @property
    def key(self) -> str:
        return f"{self.ctx.root}/{self.view.review_id}"


class Leftovers(Struct, frozen=True):
    found: list[Leftover]
    in_use: int  # the other sandboxes, which count toward the checkpoint too


def _still_running(ctx: Context, view: ReviewView) -> list[tuple[int, str]]:
    """Return the pid and name of each live process of the review."""
    alive = live_processes(ctx, target(ctx, view.review_id))
    return sorted((process.pid, about[2]) for process in alive if (about := describe(process.pid)))


def leftovers(ctx: Context, known: list[Leftover]) -> Leftovers:
    """List the orphans and other tools' sandboxes. It only reuses the sizes in `known`."""
    measured = {
        (old.view.review_id, old.view.touched_at): old.footprint for old in known if old.ctx is ctx
    }
    on_disk, found = [view for view in overview(ctx, now=NOT_READ) if view.on_disk], []
    for view in on_disk:
        if view.orphan or view.foreign:
            cost = measured.get((view.review_id, view.touched_at))
            if cost and cost.processes:
                cost = replace(cost, processes=_still_running(ctx, view))
            found.append(Leftover(ctx, ctx.branch(), view, cost))
    return Leftovers(found, len(on_disk) - len(found))


def close_shown(shown: list[Leftover], keep_reason: str | None = None) -> list[Closed]:
    """Close what the user was shown, with its processes. Refuses one that has since started."""
    groups: dict[tuple[Context, bool], list[str]] = {}
    for one in shown:
        is_working = bool(one.view.foreign and one.footprint and one.footprint.processes)
        groups.setdefault((one.ctx, is_working), []).append(one.view.review_id)
    return [
        closed
        for (ctx, force), names in groups.items()
        for closed in close(ctx, names, force, keep_reason).closed
    ]
