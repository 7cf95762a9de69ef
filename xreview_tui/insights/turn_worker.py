"""The background process that reviews one agent turn, in a scratch project beside the ledger."""

import os
import sys
from pathlib import Path

import msgspec

from xreview_tui.config.roots import sandbox_names
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.reviews import Request
from xreview_tui.diagnostics import report_crash
from xreview_tui.insights.runs import record_origin
from xreview_tui.insights.study.collection import collect
from xreview_tui.insights.turn_commit import commit_turn
from xreview_tui.insights.turns import (
    TURN_FILE,
    AgentTurn,
    note_start_failure,
    turns_project,
)
from xreview_tui.runtime.locks import exclusively
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.reviews.closing import close_many
from xreview_tui.workflow.reviews.start import start
from xreview_tui.workflow.turns import waiting

_QUESTION = (
    f"This is one turn of a coding agent. {TURN_FILE} is no part of the project: it has what the "
    "agent was asked and what it answered. Does the work do what was asked, and is everything that "
    "the answer claims true of the copy? Where nothing else changed, judge the answer alone."
)


def begin(ctx: Context, scratch: Context, turn: AgentTurn) -> str | None:
    """Start the review of an agent turn, and return its id. None if it was sent before."""
    # The next turn replaces the commit, so it waits until this one's snapshot has been taken.
    with exclusively(ctx.home / "run" / f"turns-{ctx.project_id}.lock"):
        if (commit := commit_turn(ctx, scratch, turn)) is None:
            return None
        record_origin(scratch, ctx, turn.background)
        # A study compares reviews over months, so its reviewers keep the tools that they had.
        request = Request(commit=commit, question=_QUESTION, close=True, no_run=not turn.background)
        return start(scratch, request).review_id


def main() -> None:
    turn = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=AgentTurn)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    root = Path(os.fsdecode(turn.root))
    ctx = Context(root, root, Path(os.fsdecode(turn.home)), turn.settings, turn.caller)
    scratch = turns_project(ctx, turn.background)
    try:
        name = begin(ctx, scratch, turn)
    except Exception as error:
        note_start_failure(
            ctx, str(error) if isinstance(error, XreviewError) else report_crash(error)
        )
        raise
    if name is None:
        return
    waiting.wait(scratch, name)
    if sandbox_names(str(scratch.root)):  # Nobody else would close what a crash left here.
        close_many(scratch, only_orphans=False)
    if turn.background:
        return
    os.nice(10)
    collect(ctx)  # Whatever stops it here also stops `study status`, which says so.


if __name__ == "__main__":
    main()
