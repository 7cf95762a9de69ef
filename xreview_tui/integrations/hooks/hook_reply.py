"""A hook's answer, in each agent's own terms."""

from msgspec import Struct, field

from xreview_tui.core.agents import HOOKS
from xreview_tui.core.text import printable


class HookReply(Struct, frozen=True):
    fields: dict[str, object] = field(default_factory=dict)  # for stdout; none lets it stop
    refusal: str = ""  # for an agent that is held by exit status 2, with this on stderr


def shows_notes(agent: str | None) -> bool:
    """Whether the agent shows its user what a hook says."""
    return agent not in HOOKS or HOOKS[agent].shows_notes


def reply(agent: str | None, reason: str, notes: list[str]) -> HookReply:
    """Word the answer for this agent. A `reason` keeps it working, and `notes` are for its user."""
    reason, text = printable(reason), printable("\n".join(notes))
    style = HOOKS[agent].reply if agent in HOOKS else "block"
    if style == "exit_status":
        return HookReply(refusal=reason)
    if style == "followup":
        return HookReply({"followup_message": reason} if reason else {})
    fields: dict[str, object] = {}
    if reason:
        fields |= {"decision": style, "reason": reason}
    if notes:
        fields["systemMessage"] = text if text.startswith("xreview") else f"xreview: {text}"
    return HookReply(fields)


def takes_context(agent: str | None) -> bool:
    """Whether the agent gives its model what the prompt hook answers."""
    return agent in HOOKS and HOOKS[agent].takes_context


def context_reply(agent: str | None, text: str) -> HookReply:
    """Word the prompt hook's answer, which adds `text` to the user's request."""
    if not text or agent not in HOOKS:
        return HookReply()
    event = HOOKS[agent].events["prompt"]
    output = {"hookEventName": event, "additionalContext": printable(text)}
    return HookReply({"hookSpecificOutput": output})
