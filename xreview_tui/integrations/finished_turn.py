"""Handing an agent's finished turn to a background review, without keeping the agent waiting."""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from xreview_tui.core.errors import Refusal
from xreview_tui.core.text import well_formed
from xreview_tui.integrations.stop_input import Stop
from xreview_tui.workflow.context import Context, open_context

# What an agent's own machinery writes into a transcript in the user's name.
_NOT_THE_USER = ("Stop hook feedback:", "<hook_prompt", "<task-notification>", "<local-command-")


def log_path(home: Path) -> Path:
    """Empty unless the latest hand-over failed."""
    return home / "run" / "turn-review.log"


def hand_over(ctx: Context, stop: Stop) -> None:
    log = log_path(ctx.home)
    ctx.home.mkdir(parents=True, exist_ok=True, mode=0o700)
    log.parent.mkdir(exist_ok=True, mode=0o700)
    with tempfile.TemporaryFile(dir=log.parent) as handover, log.open("wb") as errors:
        handover.write(stop.raw)
        handover.seek(0)
        # None of the hook's pipes go along: the agent would wait for them to close.
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, ctx.root],
            cwd=os.sep,
            stdin=handover,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
        )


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


def _requests(transcript: str) -> Iterator[str]:
    with open(transcript, "rb") as file:
        for line in file:
            if b'"user' not in line and b'"UserMessage"' not in line:
                continue
            try:
                text = _said_by_user(json.loads(line))
            except ValueError:
                continue  # The agent may still be writing its last line.
            if text and not text.startswith(_NOT_THE_USER):
                yield text


def request_in(transcript: str) -> str:
    """The user's latest message in a transcript of Claude Code or of Codex."""
    for request in reversed(list(_requests(transcript))):
        return well_formed(request)
    raise Refusal("no_request", f"{transcript} holds no message of the user's.", "")


def _is_new(ctx: Context, turn: object) -> bool:
    """A hook that is installed for both the user and the project runs twice for one turn."""
    project_id, key = ctx.register(), hashlib.sha256(ascii(turn).encode()).hexdigest()
    with ctx.ledger.writing():
        is_new = ctx.ledger.fact(project_id, "hook", "last_turn", str) != key
        ctx.ledger.save_fact(project_id, "hook", "last_turn", key)
    return is_new


def review(ctx: Context, stop: Stop) -> None:
    from xreview_tui.insights.turns import review_turn

    if not (stop.transcript and stop.answer):
        raise Refusal("no_request", "The agent named no transcript, or gave no answer.", "")
    request = request_in(stop.transcript)
    if _is_new(ctx, (stop.session, stop.turn, request, stop.answer)):
        review_turn(ctx, request, well_formed(stop.answer), stop.session)


if __name__ == "__main__":
    try:
        review(open_context(sys.argv[1]), Stop(sys.stdin.buffer.read()))
    except Refusal as refusal:
        sys.exit(str(refusal))
