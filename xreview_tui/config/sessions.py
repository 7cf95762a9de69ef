"""What xreview remembers of each agent session in a project: one record, found by its id.

A project's records are one JSON file in the state folder. They are not in the ledger, because the
Stop hook reads them on every turn, and has to count its blocks when the ledger is what has failed.
For the same reason this module imports next to nothing.
"""

import fcntl
import json
import os
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from xreview_tui.config import older_sessions

# In place of an agent's name, as the one who ran a gate.
PERSON, UNNAMED_AGENT, ANYONE = "person", "agent", "anyone"

_ID_CHARS = 200
_SESSIONS_KEPT = 200
_REPORTS_KEPT = 50

TurnStart = tuple[str, str | None, float, bool]  # the digest, HEAD, when, and whether it has ended


class Session:
    """One conversation of an agent. Each attribute is stored under its name."""

    def __init__(self) -> None:
        self.models: list[tuple[float, str]] = []  # when it stopped, and the model that it named
        self.gate_at: float | None = None  # when it ran a gate that may yet block it
        self.turn_start: TurnStart | None = None  # the project when its turn began
        self.blocked_state = ""  # a hash of what the Stop hook last blocked it for
        self.blocks_unchanged = 0  # how often it was blocked for just that
        self.blocks_in_turn = 0


class Sessions:
    """The records of one project, the least recently used first."""

    def __init__(self) -> None:
        self.by_id: dict[str, Session] = {}
        # When a gate was run, by who ran it. Some agents name their session only to their hooks.
        self.gates_without_session: dict[str, float] = {}

    def of(self, session_id: str | None) -> Session:
        """Returns a session's record, made if there is none. Callers with no session share one."""
        key = (session_id or "")[:_ID_CHARS]
        self.by_id[key] = self.by_id.pop(key, Session())
        return self.by_id[key]

    def has_gate(self) -> bool:
        """Whether anybody has run a gate that the Stop hook has not yet found settled."""
        in_a_session = any(session.gate_at is not None for session in self.by_id.values())
        return in_a_session or bool(self.gates_without_session)

    def add_gate(self, who: str, session_id: str | None, at: float) -> None:
        if session_id and who != PERSON:
            self.of(session_id).gate_at = at
        else:
            self.gates_without_session[who] = at

    def models(self) -> list[tuple[float, str]]:
        """Returns when each agent turn ended, and its model. The oldest comes first."""
        return sorted(report for session in self.by_id.values() for report in session.models)


def load(root: str) -> Sessions:
    """Reads the project's records, with what an older xreview left in the project itself."""
    # First, since another hook may be moving them into the file.
    older_gates, older_models = older_sessions.gates(root), older_sessions.models(root)
    try:
        with open(path_for(root), "rb") as file:
            sessions = _decode(file.read())
    except FileNotFoundError:
        sessions = Sessions()
    for who, session_id, at in older_gates:
        sessions.add_gate(who, session_id, at)
    for at, session_id, model in older_models:
        if (at, model) not in (reports := sessions.of(session_id).models):
            reports.append((at, model))
    return sessions


@contextmanager
def editing(root: str) -> Iterator[Sessions]:
    """Load the project's records under a lock, and store them when the block ends."""
    path = path_for(root)
    folder = os.path.dirname(path)
    for name in (os.path.dirname(folder), folder):
        os.makedirs(name, 0o700, exist_ok=True)
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield (sessions := load(root))
        _drop_oldest(sessions)
        draft = os.open(f"{path}.new", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        with open(draft, "w") as file:
            file.write(json.dumps(sessions, default=vars))
        os.replace(f"{path}.new", path)
        older_sessions.remove(root)
    finally:
        os.close(lock)


def note_gate(root: str, who: str, session_id: str | None) -> None:
    """Record who has begun a gate, so that the Stop hook knows whom to block if it fails."""
    with editing(root) as sessions:
        sessions.add_gate(who, session_id, time.time())


def note_model(root: str, session_id: str | None, model: str) -> None:
    """Record the model that has just ended an agent turn, as a possible author of the work."""
    with editing(root) as sessions:
        sessions.of(session_id).models.append((time.time(), model[:_ID_CHARS]))


def move(old_root: str, root: str) -> None:
    """Take the records along to where a project has moved."""
    if path_for(old_root) == path_for(root) or not os.path.exists(path_for(old_root)):
        return
    with editing(root) as sessions:
        old = load(old_root)
        for session_id, session in old.by_id.items():
            session.models += sessions.of(session_id).models
            sessions.by_id[session_id] = session
        sessions.gates_without_session |= old.gates_without_session
    with suppress(FileNotFoundError):  # Another command has noticed the move too.
        os.unlink(path_for(old_root))


def path_for(root: str) -> str:
    """Returns the file of the project's records.

    It finds the state folder itself, since importing platformdirs would double the hook's time.
    """
    if sys.platform == "darwin":
        root = root.lower()  # Any spelling leads to the same folder there.
    if moved := os.environ.get("XREVIEW_HOME"):
        state = os.path.abspath(os.path.expanduser(moved))
    elif sys.platform == "darwin":
        state = os.path.expanduser("~/Library/Application Support/xreview")
    else:
        base = os.environ.get("XDG_STATE_HOME", "").strip() or os.path.expanduser("~/.local/state")
        state = os.path.join(base, "xreview")
    path = os.fsencode(root)
    name = f"{zlib.crc32(path):08x}{zlib.adler32(path):08x}.json"  # hashlib is slow to import.
    return os.path.join(state, "sessions", name)


def _decode(data: bytes) -> Sessions:
    """Read a stored file. A damaged one may have named a gate, so the next stop answers for it."""
    sessions = Sessions()
    try:
        stored = json.loads(data)
        for who, at in stored["gates_without_session"].items():
            sessions.gates_without_session[who] = float(at)
        for session_id, fields in stored["by_id"].items():
            session = sessions.of(session_id)
            vars(session).update(fields)
            session.models = [(float(at), str(model)) for at, model in session.models]
    except (ValueError, TypeError, LookupError, AttributeError):
        sessions = Sessions()
        sessions.add_gate(ANYONE, None, time.time())
    return sessions


def _drop_oldest(sessions: Sessions) -> None:
    """Drops the oldest sessions and reports. A session that ran a gate stays, however old it is."""
    for session_id in list(sessions.by_id)[:-_SESSIONS_KEPT]:
        if sessions.by_id[session_id].gate_at is None:
            del sessions.by_id[session_id]
    kept = set(sessions.models()[-_REPORTS_KEPT:])
    for session in sessions.by_id.values():
        session.models = [report for report in session.models if report in kept]
