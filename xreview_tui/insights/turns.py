"""Sending a finished agent turn for a turn review, in the background."""

import os
import subprocess
import sys
import tempfile

import msgspec
from msgspec.structs import replace

from xreview_tui import clock
from xreview_tui.config.home import TURN_REVIEWS, make_private_folder
from xreview_tui.core.settings import Settings
from xreview_tui.core.text import one_line, well_formed
from xreview_tui.core.views import ReviewView
from xreview_tui.insights.figures import StartFailures
from xreview_tui.insights.runs import origins
from xreview_tui.runtime.caller import Caller
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.review_view import view
from xreview_tui.workflow.scratch_projects import background_root, scratch_project

TURN_FILE = "AGENT-TURN.md"

_FAILURES = "turn_review_failures"


class AgentTurn(msgspec.Struct, frozen=True, kw_only=True):
    """An agent turn, as the background process is handed it."""

    root: bytes
    home: bytes
    settings: Settings
    caller: Caller
    request: str
    answer: str
    session: str | None
    background: bool = False  # its findings go back to the agent, so it is no part of a study
    since: str | None = None  # HEAD when the turn began


def review_turn(
    ctx: Context,
    request: str,
    answer: str,
    session: str | None,
    background: bool = False,
    since: str | None = None,
) -> None:
    """Start a turn review in the background. `ctx.caller` or `author` must name the agent."""
    ctx.require_unconfined()
    turn = AgentTurn(
        root=os.fsencode(ctx.root),
        home=os.fsencode(ctx.home),
        settings=ctx.settings,
        caller=ctx.caller,
        request=well_formed(request),
        answer=well_formed(answer),
        session=session and well_formed(session),
        background=background,
        since=since,
    )
    make_private_folder(ctx.home)
    # A file without a name, since settings can contain a profile's keys.
    with tempfile.TemporaryFile(dir=ctx.home) as handover:
        handover.write(msgspec.msgpack.encode(turn))
        handover.seek(0)
        worker = [sys.executable, "-P", "-m", "xreview_tui.insights.turn_worker"]
        subprocess.run(
            # The shell exits at once, so the hook neither waits for the worker nor takes it down.
            ["/bin/sh", "-c", 'exec 3<&0; "$@" <&3 3<&- &', "sh", *worker],
            cwd=os.sep,
            stdin=handover,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            check=True,
        )


def turns_project(ctx: Context, background: bool = False) -> Context:
    """Return the scratch project in which this project's turn reviews run."""
    root = ctx.home.resolve() / TURN_REVIEWS / ctx.register()
    return scratch_project(ctx, background_root(ctx) if background else root)


def recent_turn_reviews(ctx: Context, limit: int) -> list[ReviewView]:
    """Return this project's latest turn reviews, newest first."""
    known = origins(ctx.ledger)
    if not (own := [name for name, origin in known.items() if origin == ctx.project_id]):
        return []
    scratch = turns_project(ctx)
    reviews = [review for name in own for review in ctx.ledger.reviews(name, limit)]
    latest = sorted(reviews, key=lambda review: -review.uid)[:limit]
    return [replace(view(scratch, review), purpose="turn") for review in latest]


def note_start_failure(ctx: Context, cause: str) -> None:
    """Record for the log that a turn review could not start, since nobody watches one."""
    project_id = ctx.register()
    with ctx.ledger.writing():
        before = ctx.ledger.fact("", _FAILURES, project_id, StartFailures)
        count = 1 + (before.count if before else 0)
        failures = StartFailures(count, clock.now(), one_line(cause, 400))
        ctx.ledger.save_fact("", _FAILURES, project_id, failures)


def start_failures(ctx: Context, here: bool) -> StartFailures | None:
    known = ctx.ledger.facts("", _FAILURES, StartFailures)
    found = [failures for key, failures in known.items() if not here or key == ctx.project_id]
    if not found:
        return None
    last = max(found, key=lambda failures: failures.latest_at)
    return replace(last, count=sum(failures.count for failures in found))
