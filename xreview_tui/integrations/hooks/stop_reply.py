"""The Stop hook's answer, in each agent's own terms."""

from msgspec import Struct, field

from xreview_tui.core.text import printable

# These show their user nothing that a hook says, so the agent has to pass it on.
HIDE_NOTES = ("kimi", "copilot", "cursor")


class StopReply(Struct, frozen=True):
    fields: dict[str, str] = field(default_factory=dict)  # for stdout; none lets the agent stop
    refusal: str = ""  # for an agent that is held by exit status 2, with this on stderr


def reply(agent: str | None, reason: str, notes: list[str]) -> StopReply:
    """`reason` holds the agent, and `notes` are for its user."""
    reason, text = printable(reason), printable("\n".join(notes))
    if agent == "kimi":
        return StopReply(refusal=reason)
    if agent == "cursor":
        return StopReply({"followup_message": reason} if reason else {})
    held = {"decision": "deny" if agent == "gemini" else "block", "reason": reason}
    told = {"systemMessage": text if text.startswith("xreview") else f"xreview: {text}"}
    return StopReply((held if reason else {}) | (told if notes else {}))
