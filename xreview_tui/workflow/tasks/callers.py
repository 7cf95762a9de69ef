"""Recording who uses a review, so that the Stop hook knows what each session answers for."""

from xreview_tui.config import sessions
from xreview_tui.workflow.context import Context


def note_caller(ctx: Context, is_gate: bool = False) -> None:
    """Record that the caller has begun a turn of a review in this project, or a gate."""
    if not ctx.has_tasks:
        return
    who, session = ctx.actor.name or sessions.UNNAMED_AGENT, ctx.caller.session
    if ctx.actor.kind == "person":
        who, session = sessions.PERSON, None
    sessions.note_review(str(ctx.root), who, session, ctx.branch() if is_gate else None)
