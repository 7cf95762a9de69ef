"""What every use case starts from: a project, its settings, the ledger, and who is asking."""

import os
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path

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
from xreview_tui.config.roots import PROJECT_CONFIG, WORKSPACES, find_root
from xreview_tui.core.actors import Actor
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.reviews import Review
from xreview_tui.core.settings import Settings
from xreview_tui.core.trust import Loosening
from xreview_tui.ledger.errors import LedgerError
from xreview_tui.ledger.store import FILE_NAME, Ledger
from xreview_tui.runtime.caller import Caller, Front, detect, is_confined
from xreview_tui.runtime.locks import RunFiles, exclusively
from xreview_tui.runtime.sandbox import Sandbox
from xreview_tui.snapshot.head import branch
from xreview_tui.snapshot.repository import common_dir, git_dir
from xreview_tui.workflow import project_ids


class Context:
    """A project, its settings, its ledger and the caller. It is safe to share between threads."""

    def __init__(
        self, root: Path, cwd: Path, home: Path, settings: Settings, caller: Caller
    ) -> None:
        self.root, self.cwd, self.home = root, cwd, home
        self.settings, self.caller = settings, caller
        self.ledger = Ledger(home / FILE_NAME)
        self.untrusted: list[Loosening] = []  # the project's values that `settings` leaves out
        self.trusts_everything = False  # in CI, with --trust-checks
        self.has_tasks = True  # a scratch project has none
        self._project_id: str | None = None

    @property
    def actor(self) -> Actor:
        return self.caller.actor

    @property
    def needs_approval(self) -> bool:
        """Whether a review that the caller starts is only a proposal."""
        return self.settings.approve and self.actor.kind != "person"

    @cached_property
    def is_git(self) -> bool:
        return git_dir(self.root) is not None

    def branch(self) -> str:
        return branch(str(self.root))

    def settings_root(self) -> Path:
        """Return the folder whose settings file applies here.

        One that is not committed yet follows a switch of branches, and so it does into a worktree.
        """
        if not (self.root / ".git").is_file() or os.path.lexists(self.root / PROJECT_CONFIG):
            return self.root
        main = (common_dir(self.root) or self.root).parent
        if not ((main / ".git").is_dir() and (main / PROJECT_CONFIG).is_file()):
            return self.root
        from xreview_tui.snapshot.git import Git  # `status` seldom needs it.

        is_committed = Git(main).maybe("rev-parse", "-q", "--verify", f"HEAD:{PROJECT_CONFIG}")
        return self.root if is_committed else main

    def reload_settings(self) -> None:
        """Read the settings anew, without the project's values that still need trust.

        Each turn does, since a control room or a script outlives edits and switches of branch. A
        scratch project keeps those that it was given.
        """
        if not self.has_tasks:
            return
        user, project = user_table(), project_table(self.settings_root())
        loosenings = loosenings_in(project)
        try:
            self.untrusted = self.untrusted_among(loosenings)
        except LedgerError:  # Closing reviews and repairing it must work. Any other use reports it.
            self.untrusted = loosenings
        self.settings = settings_from(user, tightened(project, self.untrusted))

    def trusted_values(self) -> Table:
        """Return the latest value that a person has trusted or set for each project setting."""
        table: Table = {}
        for project_id in reversed(self.worktree_ids()):
            table = merge(table, self.ledger.facts(project_id, "setting", object))
        return table

    def untrusted_among(self, loosenings: list[Loosening]) -> list[Loosening]:
        """Return those of the project's values that no person has trusted."""
        if not loosenings or self.trusts_everything:
            return []
        trusted = self.trusted_values()
        return [one for one in loosenings if lookup(trusted, one.path) != one.value]

    def workspaces(self) -> Path:
        """Return the folder of this project's copies. It is found without a ledger too."""
        try:
            owner = self.project_id
            if (
                not owner
                and (marked := project_ids.marked_id(self.root)) not in self.ledger.projects()
            ):
                owner = marked or ""
        except LedgerError:
            owner = project_ids.marked_id(self.root) or ""
        return self.home.resolve() / WORKSPACES / (owner or "unregistered")

    def sandbox(self, name: str) -> Sandbox:
        return Sandbox(self.root, name, self.workspaces())

    def sandbox_of(self, review: Review) -> Sandbox:
        """Return a review's sandbox, which knows its workspace's place before that is made."""
        inside = review.request.workspace != "outside"
        return Sandbox(self.root, review.review_id, self.workspaces(), inside)

    def run_files(self, review: Review) -> RunFiles:
        return RunFiles(self.home / "run", review.uid)

    def project_lock(self) -> AbstractContextManager[None]:
        """Lock the project, so that no sandbox is made while `complete` runs."""
        return exclusively(self.home / "run" / f"project-{self.register()}.lock")

    def require_unconfined(self) -> None:
        """Refuse to go on inside Codex's sandbox, from which the ledger cannot be written."""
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
        """The project's id in the ledger. Empty for a project that the ledger has not met."""
        if self._project_id is None:
            self._project_id = project_ids.find(self.root, self.ledger)
        return self._project_id or ""

    def worktree_ids(self) -> list[str]:
        """Return this project's id, then those of its other worktrees, removed ones too."""
        own = self.project_id  # First, since finding it records a move.
        return list(dict.fromkeys([own, *project_ids.of_worktrees(self.root, self.ledger)]))

    def register(self) -> str:
        """Return the project's id, made on first use. Call it before any write to the ledger."""
        self.require_unconfined()
        if not (self.project_id and project_ids.marked_id(self.root)):
            self._project_id = project_ids.make(self.root, self.ledger)
        project_ids.note_worktree(self.root, self.project_id)
        return self.project_id


def open_context(
    directory: str | Path = ".", front: Front = "command line", home: Path | None = None
) -> Context:
    """Find the project that contains `directory`, and load its settings.

    `home` replaces the user's state folder, for throwaway projects.
    """
    root = Path(find_root(str(directory)))
    cwd = Path(os.path.realpath(directory))
    ctx = Context(root, cwd, home or state_dir(), Settings(), detect(front))
    ctx.reload_settings()
    return ctx
