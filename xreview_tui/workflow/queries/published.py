"""A copy of each review's view in its sandbox, for callers that cannot open the ledger."""

import time

import msgspec
from msgspec.structs import replace

from xreview_tui.config.files import write_atomically
from xreview_tui.config.roots import sandbox_names
from xreview_tui.core.reviews import SOLE_MEMBER, Review
from xreview_tui.core.states import running_state
from xreview_tui.core.views import ReviewView
from xreview_tui.runtime.live import read_small
from xreview_tui.runtime.sandbox import RUNTIME, Sandbox
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries import signals
from xreview_tui.workflow.queries.review_view import view
from xreview_tui.workflow.queries.staleness import NOT_READ

_MAX_BYTES = 64_000_000


def publish(ctx: Context, review: Review) -> None:
    """Write the review's view into its sandbox. That also wakes a control room."""
    sandbox = ctx.sandbox(review.review_id)
    if not sandbox.is_own_folder():
        return
    try:
        with ctx.ledger.writing():  # Of two publishers, the later one must read later too.
            write_atomically(sandbox.published, msgspec.json.encode(view(ctx, review, NOT_READ)))
    except OSError:
        # The ledger has the change. No copy is better than one that is out of date.
        if sandbox.published.is_file():
            sandbox.published.unlink(missing_ok=True)


def read_published(ctx: Context, sandbox: Sandbox) -> ReviewView | None:
    """Return the view that a sandbox has a copy of, with its live signals read anew."""
    try:
        found = msgspec.json.decode(read_small(sandbox.published, 0, _MAX_BYTES), type=ReviewView)
    except (OSError, ValueError):
        return None
    note = "Read from the sandbox's own files, not from the ledger."
    found = replace(found, stale=None, notices=(*found.notices, note))
    if not found.running:
        return found
    names = [member.name for member in found.members if "/" not in member.name] or [SOLE_MEMBER]
    lives = [signals.live_of(sandbox, name, found.turn)[0] for name in names]
    runtime = signals.combined([signals.runtime_of(live, None, running=True) for live in lives])
    # The lock is out of reach, so the age of the files stands in for the heartbeat.
    files = [sandbox.published, *(sandbox.member_folder(name) / RUNTIME for name in names)]
    age = max(0.0, time.time() - max(file.stat().st_mtime for file in files if file.exists()))
    state = running_state(age, runtime.silent_sec, ctx.settings.quiet_after)
    return replace(found, state=state, runtime=replace(runtime, heartbeat_age_sec=round(age, 2)))


def published_view(ctx: Context, name: str) -> ReviewView | None:
    """Find a review by its name among the sandboxes' own copies, without the ledger."""
    names = sandbox_names(str(ctx.root))
    if name not in names:
        for known in filter(None, (read_published(ctx, ctx.sandbox(other)) for other in names)):
            if known.handle == name.lower():
                return known
    matches = (
        [name] if name in names else [n for n in names if name == "last" or n.startswith(name)]
    )
    views = [found for match in matches if (found := read_published(ctx, ctx.sandbox(match)))]
    if name == "last":
        owner = ctx.caller.owner()
        own = [found for found in views if found.owner.same_as(owner) or not owner.agent]
        return max(own, key=lambda found: found.created_at or "", default=None)
    return views[0] if len(matches) == len(views) == 1 else None
