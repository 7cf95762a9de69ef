"""Counting the Stop hook's blocks, so that no agent is held for ever. Codex has no cap."""

import hashlib
import os
from pathlib import Path

import msgspec

from xreview_tui.config.files import write_atomically
from xreview_tui.config.home import make_private_folder, state_dir
from xreview_tui.integrations.hooks.stop_input import Stop

MAX_UNCHANGED = 3
MAX_IN_A_TURN = 8  # for an agent that changes something each time, and gets nowhere
_SESSIONS_KEPT = 50


class _Tally(msgspec.Struct, frozen=True):
    state: str = ""
    unchanged: int = 0
    in_this_turn: int = 0


def _name(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:16]


def _read(path: Path) -> dict[str, _Tally]:
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, _Tally])
    except (FileNotFoundError, ValueError):
        return {}  # Counting afresh only blocks more.


def may_block(root: str, stop: Stop, state: str, times: int = MAX_UNCHANGED) -> bool:
    """Counts the block that it allows. Not in the ledger, whose failure is a reason to block."""
    path = state_dir() / "run" / f"stop-{_name(os.path.abspath(root))}.json"
    session = _name(stop.session or "")
    try:
        tallies = _read(path)
        last = tallies.pop(session, _Tally())
        unchanged = last.unchanged if last.state == state else 0
        in_this_turn = last.in_this_turn if stop.after_block else 0
        if unchanged >= times or in_this_turn >= MAX_IN_A_TURN:
            return False
        tallies[session] = _Tally(state, unchanged + 1, in_this_turn + 1)
        make_private_folder(path.parent)
        write_atomically(path, msgspec.json.encode(dict([*tallies.items()][-_SESSIONS_KEPT:])))
    except OSError:
        return not stop.after_block  # With nowhere to count, the agent's own flag allows one.
    return True
