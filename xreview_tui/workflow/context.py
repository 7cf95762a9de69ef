"""What every use case starts from: a project, its settings, the ledger, and who is asking."""

import os
import re
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path

from xreview_tui import clock
from xreview_tui.config.files import write_atomically
from xreview_tui.config.home import state_dir
from xreview_tui.config.load import (
    Table,
    lookup,
    loosenings_in,
    merge,
    project_table,
    settings_from,
    tightened,
    user_table,
)
from xreview_tui.config.roots import SANDBOXES, WORKSPACES, find_root
from xreview_tui.core.actors import Actor
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.reviews import Review
from xreview_tui.core.settings import Settings
from xreview_tui.core.trust import Loosening
from xreview_tui.core.views import ReviewView
from xreview_tui.ledger.errors import LedgerError
from xreview_tui.ledger.store import FILE_NAME, Ledger
from xreview_tui.runtime.caller import Caller, Front, detect, is_confined
from xreview_tui.runtime.locks import RunFiles, exclusively
from xreview_tui.runtime.sandbox import Sandbox, prepare_sandboxes
from xreview_tui.snapshot.repository import branch, common_dir, git_dir

_MARKER = ".xreview-project"
_WORKTREES = "xreview-worktrees"  # in the shared git folder: a file named for each one's id


class Observer:
    """What a front may want to hear while a use case runs. By default it hears nothing."""

    def progress(self, phase: str, done: int, total: int) -> None:
        """Files read or copied so far."""

    def notice(self, text: str) -> None:
        """Something to know before anything is spent."""

    def created(self, review_id: str) -> None:
        """The review has its id."""

    def waiting(self, review: ReviewView) -> None:
        """About once a second, while a turn is waited for."""

    def confirm(self, question: str, details: str = "") -> bool:
        """Asked only of a person, who must be shown `details` first."""
        return False


SILENT = Observer()


class Context:
    """Safe to share between threads."""

    def __init__(
        self, root: Path, cwd: Path, home: Path, settings: Settings, caller: Caller
    ) -> None:
        self.root, self.cwd, self.home = root, cwd, home
        self.settings, self.caller = settings, caller
        self.ledger = Ledger(home / FILE_NAME)
        self.loosenings: list[Loosening] = []  # what in the project's file needs trust
        self.untrusted: list[Loosening] = []  # those of them that `settings` leaves out
        self.trusts_everything = False  # in CI, with --trust-checks
        self._project_id: str | None = None

    @property
    def actor(self) -> Actor:
        return self.caller.actor

    @cached_property
    def is_git(self) -> bool:
        return git_dir(self.root) is not None

    def branch(self) -> str:
        return branch(self.root)

    def reload_settings(self) -> None:
        user, project = user_table(), project_table(self.root)
        self.loosenings = loosenings_in(project)
        try:
            self.untrusted = self.untrusted_among(self.loosenings)
        except LedgerError:  # Closing reviews and repairing it must work. Any other use reports it.
            self.untrusted = self.loosenings
        self.settings = settings_from(user, tightened(project, self.untrusted))

    def trusted_values(self) -> Table:
        """The latest value that a person has trusted or set for each of the project's settings."""
        table: Table = {}
        for project_id in reversed(self.worktree_ids()):
            table = merge(table, self.ledger.facts(project_id, "setting", object))
        return table

    def untrusted_among(self, loosenings: list[Loosening]) -> list[Loosening]:
        if not loosenings or self.trusts_everything:
            return []
        trusted = self.trusted_values()
        return [one for one in loosenings if lookup(trusted, one.path) != one.value]

    def workspaces(self) -> Path:
        """Where this project's copies lie. They are found without a ledger too."""
        try:
            owner = self.project_id
            if not owner and (marked := _marked_id(self.root)) not in self.ledger.projects():
                owner = marked or ""
        except LedgerError:
            owner = _marked_id(self.root) or ""
        return self.home.resolve() / WORKSPACES / (owner or "unregistered")

    def sandbox(self, name: str) -> Sandbox:
        return Sandbox(self.root, name, self.workspaces())

    def sandbox_of(self, review: Review) -> Sandbox:
        """Knows where the workspace belongs, also before it is made."""
        inside = review.request.workspace != "outside"
        return Sandbox(self.root, review.review_id, self.workspaces(), inside)

    def run_files(self, review: Review) -> RunFiles:
        return RunFiles(self.home / "run", review.uid)

    def project_lock(self) -> AbstractContextManager[None]:
        """Shared by whatever makes a sandbox and by `complete`, so neither slips past the other."""
        return exclusively(self.home / "run" / f"project-{self.register()}.lock")

    def require_unconfined(self) -> None:
        if is_confined():
            raise XreviewError(
                "inside_sandbox",
                f"xreview is inside Codex's sandbox, which cannot write to {self.home}, whatever "
                "its network_access is.",
                "Run this command outside the sandbox (ask for escalated permissions), "
                "or allow that for good with `xreview install codex`.",
            )

    @property
    def project_id(self) -> str:
        """Empty for a project that the ledger has not met, and so holds nothing about."""
        if self._project_id is None:
            self._project_id = self._find_id()
        return self._project_id or ""

    def _find_id(self) -> str | None:
        known = self.ledger.projects()
        if (marked := _marked_id(self.root)) is None:
            # Without git the marker goes when the sandboxes' folder is deleted; the path remains.
            by_path = (name for name, root in known.items() if root == self.root)
            return None if self.is_git else next(by_path, None)
        if marked not in known:
            return None
        if known[marked] != self.root:
            if _marked_id(known[marked]) == marked and not self.root.samefile(known[marked]):
                return None  # A copy. The records stay with the original.
            if not is_confined():
                from xreview_tui.config import sessions  # `status` should not pay for it.

                sessions.move(str(known[marked]), str(self.root))
                self.ledger.save_project(marked, self.root, clock.now())
        return marked

    def worktree_ids(self) -> list[str]:
        """This project's id, then those of its repository's other worktrees, removed ones too."""
        common = common_dir(self.root)
        if common is None or not any(
            (common / name).exists() for name in ("worktrees", _WORKTREES)
        ):
            return [self.project_id]
        markers = (common / _MARKER, *common.glob(f"worktrees/*/{_MARKER}"))
        ids = {marker.read_text("latin-1").strip() for marker in markers if marker.is_file()}
        ids |= {note.name for note in common.glob(f"{_WORKTREES}/*")}
        others = [
            name
            for name, root in self.ledger.projects().items()
            if name in ids and name != self.project_id
            # A copy of the repository has the original's markers.
            if not root.is_dir() or _marked_id(root) != name or common_dir(root) == common
        ]
        return [self.project_id, *others]

    def register(self) -> str:
        """The project's id, made on first use. Call it before any write to the ledger."""
        self.require_unconfined()
        if not (self.project_id and _marked_id(self.root)):
            self._make_id()
        if (common := common_dir(self.root)) and (self.root / ".git").is_file():
            (common / _WORKTREES).mkdir(exist_ok=True)  # Its own marker goes when it is removed.
            (common / _WORKTREES / self.project_id).touch()
        return self.project_id

    def _make_id(self) -> None:
        with self.ledger.writing():
            marked = _marked_id(self.root)
            is_free = marked is not None and marked not in self.ledger.projects()
            project_id = self._find_id() or (marked if is_free else None) or os.urandom(8).hex()
            # In the git folder it moves with the project, and survives `git clean`.
            folder = git_dir(self.root) or prepare_sandboxes(self.root)
            write_atomically(folder / _MARKER, project_id.encode())
            self.ledger.save_project(project_id, self.root, clock.now())
        self._project_id = project_id


def _marked_id(root: Path) -> str | None:
    for folder in filter(None, (git_dir(root), root / SANDBOXES)):
        if (folder / _MARKER).is_file():
            text = (folder / _MARKER).read_bytes().strip()
            return text.decode() if re.fullmatch(rb"[0-9a-f]{16}", text) else None
    return None


def open_context(
    directory: str | Path = ".", front: Front = "command line", home: Path | None = None
) -> Context:
    """`home` replaces the user's state folder, for throwaway projects."""
    root = Path(find_root(str(directory)))
    cwd = Path(os.path.realpath(directory))
    ctx = Context(root, cwd, home or state_dir(), Settings(), detect(front))
    ctx.reload_settings()
    return ctx
