"""What xreview remembers of each agent session: one record, found by its id.

A session answers for what it did in any project, so all records are one JSON file in the state
folder. They are not in the ledger, because the hooks read them on every agent turn, and have to
count their holds when the ledger is what has failed. For the same reason this module imports next
to nothing.
"""

import fcntl
import json
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager

from xreview_tui.config import older_sessions

# In place of an agent's name, as the one who began a review.
PERSON, UNNAMED_AGENT = "person", "agent"
ANY_BRANCH = ""
DAY_SEC = 86_400
_NO_SESSION = "\0"  # with the caller's name after it, in place of a session's id
_ID_CHARS = 200
_SESSIONS_KEPT = 200
_MODELS_KEPT = 10

TurnStart = tuple[str, str | None, float, bool]  # the digest, HEAD, when, and whether it has ended


class Visit:
    """What one session has done in one project. Each attribute is stored under its name."""

    def __init__(self) -> None:
        self.models: list[tuple[float, str]] = []  # when it stopped, and the model that it named
        self.review_at: float | None = None  # when it last used a review that may still be open
        self.gates: dict[str, float] = {}  # when it ran a gate that may be failing, by branch
        self.turn_start: TurnStart | None = None  # the project when its agent turn began

    @property
    def has_duty(self) -> bool:
        """Whether it may have left a sandbox or a failed gate there."""
        return self.review_at is not None or bool(self.gates)

    def take_over(self, other: "Visit") -> None:
        """Add what another record of the same visit knows."""
        self.models = sorted({*self.models, *other.models})
        self.review_at = other.review_at or self.review_at
        self.gates |= other.gates
        self.turn_start = self.turn_start or other.turn_start


class Session:
    """One conversation of an agent. Each attribute is stored under its name."""

    def __init__(self) -> None:
        self.visits: dict[str, Visit] = {}  # by the project's root
        self.held_for = ""  # a hash of what the Stop hook last held it for
        self.holds_unchanged = 0  # how often it was held for just that
        self.holds_in_turn = 0

    def at(self, root: str) -> Visit:
        """Return its record for a project, made if there is none."""
        return self.visits.setdefault(key_for(root), Visit())


class Sessions:
    """Every session's record, the least recently used first."""

    def __init__(self) -> None:
        self.by_id: dict[str, Session] = {}
        self.lost_at = 0.0  # when a damaged file was found, and the records began again

    def of(self, session_id: str | None, who: str = "") -> Session:
        """Return a session's record, made if there is none.

        Some agents name their session only to their hooks. Their commands share a record by `who`.
        """
        key = session_id[:_ID_CHARS] if session_id else _NO_SESSION + who
        self.by_id[key] = self.by_id.pop(key, Session())
        return self.by_id[key]

    def without_session(self) -> dict[str, Session]:
        """Return the shared records of the agents that named no session, by agent."""
        shared = {key[1:]: one for key, one in self.by_id.items() if key.startswith(_NO_SESSION)}
        return {who: session for who, session in shared.items() if who != PERSON}

    def visits_to(self, root: str) -> list[Visit]:
        key = key_for(root)
        return [session.visits[key] for session in self.by_id.values() if key in session.visits]

    def models(self, root: str) -> list[tuple[float, str]]:
        """Return when each agent turn in a project ended, and its model, the oldest first."""
        return sorted(report for visit in self.visits_to(root) for report in visit.models)

    @property
    def were_lost(self) -> bool:
        """Whether records were lost lately, so that any session may have run a gate."""
        return time.time() - self.lost_at < DAY_SEC


def key_for(root: str) -> str:
    """Return one spelling of a project's root. On macOS any letter case leads to the folder."""
    return root.lower() if sys.platform == "darwin" else root


def load(roots: Iterable[str] = ()) -> Sessions:
    """Read the records, with what an older xreview left in these projects themselves."""
    # First, since another hook may be moving them into the file.
    older = [(root, older_sessions.gates(root), older_sessions.models(root)) for root in roots]
    try:
        with open(path(), "rb") as file:
            sessions = _decode(file.read())
    except FileNotFoundError:
        sessions = Sessions()
    for root, gates, models in older:
        for who, session_id, at in gates:
            sessions.of(None if who == PERSON else session_id, who).at(root).gates[ANY_BRANCH] = at
        for at, session_id, model in models:
            visit = sessions.of(session_id).at(root)
            visit.models = sorted({*visit.models, (at, model)})
    return sessions


@contextmanager
def editing(roots: Iterable[str] = ()) -> Iterator[Sessions]:
    """Load the records under a lock, and store them when the block ends."""
    roots, stored = list(roots), path()
    with _locked(f"{stored}.lock"):
        yield (sessions := load(roots))
        _drop_oldest(sessions)
        draft = os.open(f"{stored}.new", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        with open(draft, "w") as file:
            file.write(json.dumps(sessions, default=vars))
        os.replace(f"{stored}.new", stored)
        for root in roots:
            older_sessions.remove(root)


def request_lock() -> AbstractContextManager[None]:
    """Return the lock that a hook has while it files one of the user's requests."""
    return _locked(os.path.join(os.path.dirname(path()), "requests.lock"))


@contextmanager
def _locked(name: str) -> Iterator[None]:
    """Lock a file. A child that is forked within the block keeps it locked until it ends."""
    os.makedirs(os.path.dirname(name), 0o700, exist_ok=True)
    lock = os.open(name, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
    finally:
        os.close(lock)


def note_review(root: str, who: str, session_id: str | None, gate_on: str | None = None) -> None:
    """Record who uses a review, so that the Stop hook finds it. `gate_on` is a gate's branch."""
    with editing([root]) as sessions:
        visit = sessions.of(session_id, who).at(root)
        visit.review_at = time.time()
        if gate_on is not None:
            visit.gates[gate_on] = time.time()


def note_completed(root: str, branch: str) -> None:
    """Forget every session's duties for a completed task, so that its next stop is quick."""
    if any(visit.has_duty for visit in load([root]).visits_to(root)):
        with editing([root]) as sessions:
            for visit in sessions.visits_to(root):
                visit.review_at = None
                visit.gates.pop(branch, None)


def note_model(root: str, session_id: str | None, model: str) -> None:
    """Record the model that has just ended an agent turn, as a possible author of the work."""
    with editing([root]) as sessions:
        visit = sessions.of(session_id).at(root)
        visit.models = [*visit.models, (time.time(), model[:_ID_CHARS])][-_MODELS_KEPT:]


def move(old_root: str, root: str) -> None:
    """Take the records along to where a project has moved."""
    if key_for(old_root) == key_for(root) or not load().visits_to(old_root):
        return
    with editing([root]) as sessions:
        for session in sessions.by_id.values():
            if old := session.visits.pop(key_for(old_root), None):
                session.at(root).take_over(old)


def path() -> str:
    """Return the file of the records.

    It finds the state folder itself, since importing platformdirs would double the hook's time.
    """
    if moved := os.environ.get("XREVIEW_HOME"):
        state = os.path.abspath(os.path.expanduser(moved))
    elif sys.platform == "darwin":
        state = os.path.expanduser("~/Library/Application Support/xreview")
    else:
        base = os.environ.get("XDG_STATE_HOME", "").strip() or os.path.expanduser("~/.local/state")
        state = os.path.join(base, "xreview")
    return os.path.join(state, "sessions.json")


def _decode(data: bytes) -> Sessions:
    """Parse the stored file. A damaged one gives no records, and says that they were lost."""
    sessions = Sessions()
    try:
        stored = json.loads(data)
        sessions.lost_at = float(stored["lost_at"])
        for key, fields in stored["by_id"].items():
            session = sessions.by_id[key] = Session()
            vars(session).update(fields, visits={})
            for root, known in fields["visits"].items():
                vars(visit := session.at(root)).update(known)
                visit.models = [(float(at), str(model)) for at, model in visit.models]
                visit.gates = {branch: float(at) for branch, at in visit.gates.items()}
    except (ValueError, TypeError, LookupError, AttributeError):
        sessions = Sessions()
        sessions.lost_at = time.time()
    return sessions


def _drop_oldest(sessions: Sessions) -> None:
    """Drop the oldest sessions. One that ran a gate stays for as long as its project does."""
    for key in list(sessions.by_id)[:-_SESSIONS_KEPT]:
        visits = sessions.by_id[key].visits.items()
        if not any(visit.gates and os.path.isdir(root) for root, visit in visits):
            del sessions.by_id[key]
