"""Handing an agent's finished turn to a background review, without keeping the agent waiting."""

import hashlib
import json
import mmap
import os
from collections.abc import Iterator

from xreview_tui.core.actors import Actor
from xreview_tui.core.errors import XreviewError
from xreview_tui.insights.turns import review_turn
from xreview_tui.integrations.hooks.stop_input import Stop
from xreview_tui.runtime.caller import Caller
from xreview_tui.runtime.locks import exclusively
from xreview_tui.workflow.context import Context

# What an agent's own machinery writes into a transcript in the user's name.
_NOT_THE_USER = ("Stop hook feedback:", "<hook_prompt", "<task-notification>", "<local-command-")


def _said_by_user(record: object) -> str:
    match record:
        case {"isMeta": True} | {"isSidechain": True} | {"isCompactSummary": True}:
            return ""
        case (
            {"type": "user", "message": {"content": content}}
            | {"payload": {"item": {"type": "UserMessage", "content": content}}}
            | {"payload": {"type": "user_message", "message": content}}
        ):
            blocks = content if isinstance(content, list) else [{"text": content}]
            texts = (block.get("text") for block in blocks if isinstance(block, dict))
            return "\n".join(text for text in texts if isinstance(text, str)).strip()
    return ""


def _lines_backwards(path: str) -> Iterator[bytes]:
    """Yields a file's lines from the last, so that a long session costs no more."""
    end = os.path.getsize(path) if os.path.isfile(path) else 0
    if end:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), end, prot=mmap.PROT_READ) as data:
            while end > 0:
                start = data.rfind(b"\n", 0, end)
                yield data[start + 1 : end]
                end = start


def request_in(transcript: str) -> str | None:
    """The user's latest message in a transcript of Claude Code or of Codex."""
    for line in _lines_backwards(transcript):
        try:
            text = _said_by_user(json.loads(line))
        except ValueError:
            continue  # The agent may still be writing its last line.
        if text and not text.startswith(_NOT_THE_USER):
            return text
    return None


def _is_new(ctx: Context, turn: object) -> bool:
    """Records this agent turn, and returns whether it was not already the latest.

    A hook that is installed for both the user and the project runs twice for each.
    """
    key, latest = hashlib.sha256(ascii(turn).encode()).digest(), ctx.home / "run" / "latest-turn"
    with exclusively(latest.with_suffix(".lock")):
        is_new = not latest.exists() or latest.read_bytes() != key
        latest.write_bytes(key)
    return is_new


def hand_over(ctx: Context, stop: Stop, agent: str | None) -> None:
    request = stop.request or (stop.transcript and request_in(stop.transcript))
    if not (request and stop.answer):
        missing = "its answer" if request else "the request in its transcript"
        raise XreviewError("no_turn", f"The agent did not supply {missing}.", "")
    if agent:  # Codex sets none of its variables for a hook.
        ctx.caller = Caller(Actor("agent", agent), (agent,), stop.session)
    if _is_new(ctx, (ctx.root, stop.session, stop.turn, request, stop.answer)):
        review_turn(ctx, request, stop.answer, stop.session)
