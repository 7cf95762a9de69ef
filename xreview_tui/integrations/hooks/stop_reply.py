"""The Stop hook's answer, in each agent's own terms."""

from msgspec import Struct, field

from xreview_tui.core.agents import HOOKS
from xreview_tui.core.text import printable


class StopReply(Struct, frozen=True):
    fields: dict[str, str] = field(default_factory=dict)  # for stdout; none lets the agent stop
    refusal: str = ""  # for an agent that is held by exit status 2, with this on stderr


def shows_notes(agent: str | None) -> bool:
    """Whether the agent shows its user what a hook says."""
    return agent not in HOOKS or HOOKS[agent].shows_notes


def reply(agent: str | None, reason: str, notes: list[str]) -> StopReply:
    """Word the answer for this agent. A `reason` keeps it working, and `notes` are for its user."""
    reason, text = printable(reason), printable("\n".join(notes))
    style = HOOKS[agent].reply if agent in HOOKS else "block"
    if style == "exit_status":
        return StopReply(refusal=reason)
    if style == "followup":
        return StopReply({"followup_message": reason} if reason else {})
    fields: dict[str, str] = {}
    if reason:
        fields |= {"decision": style, "reason": reason}
    if notes:
        fields["systemMessage"] = text if text.startswith("xreview") else f"xreview: {text}"
    return StopReply(fields)
