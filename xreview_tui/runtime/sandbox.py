"""A sandbox: its entry in `.review-sandboxes/`, and its workspace.

The workspace lies outside the project, where the project's test runners and linters cannot find it.
Its path follows from the project's id and the review's, never from anything in the entry.
"""

import os
from pathlib import Path

from xreview_tui.config.files import write_atomically
from xreview_tui.config.home import make_private_folder
from xreview_tui.config.roots import OWNER, SANDBOXES
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.reviews import SOLE_MEMBER

WORKSPACE = "workspace"
RUNTIME = "runtime.json"
ACTIVITY = "activity.ndjson"
STDOUT = "stdout.jsonl"
STDERR = "stderr.log"
PUBLISHED = "xreview.json"  # the review as `status` prints it, for callers without the ledger


def sandboxes_folder(root: Path) -> Path:
    """Return the project's folder of sandboxes. Refuse a link, which could lead anywhere."""
    folder = root / SANDBOXES
    if folder.is_symlink() or folder.is_file():
        raise XreviewError(
            "sandboxes_not_a_folder",
            f"{folder} is a link or a file, and xreview never works through one.",
            f"Remove it (rm {SANDBOXES}); what it points to stays as it is.",
        )
    return folder


def prepare_sandboxes(root: Path) -> Path:
    folder = sandboxes_folder(root)
    folder.mkdir(exist_ok=True, mode=0o700)
    # The folder ignores itself, so the project's own .gitignore needs no line for it.
    if not os.path.lexists(folder / ".gitignore"):
        (folder / ".gitignore").write_text("*\n")
    return folder


class Sandbox:
    def __init__(self, root: Path, name: str, workspaces: Path, inside: bool | None = None) -> None:
        """Work out its paths. `inside` is from the review's record; without it the disk decides."""
        self.root = root
        self.path = root / SANDBOXES / name
        self.outside_folder = workspaces / name  # the sandbox's part outside the project
        self.inside = not os.path.lexists(self.outside_folder) if inside is None else inside
        self.workspace = (self.path if self.inside else self.outside_folder) / WORKSPACE
        # Removed in this order, so that what is left still counts.
        self.parts = (self.outside_folder, self.path)
        self.manifest = self.path / "manifest.msgpack"
        self.published = self.path / PUBLISHED

    def exists(self) -> bool:
        return os.path.lexists(self.path)

    def has_remains(self) -> bool:
        """Whether its entry is there, or a workspace whose entry was deleted by hand."""
        return self.exists() or os.path.lexists(self.outside_folder)

    def prepare_workspace(self) -> None:
        if not self.inside:
            make_private_folder(self.outside_folder.parent)
            write_atomically(self.outside_folder.parent / OWNER, os.fsencode(self.root))
            make_private_folder(self.outside_folder)

    def is_own_folder(self) -> bool:
        return (
            self.path.is_dir() and not self.path.is_symlink() and not self.path.parent.is_symlink()
        )

    def conversations(self, member: str) -> Path:
        """Where a member's CLI keeps what it needs to resume a conversation."""
        return self.workspace.parent / "conversations" / member

    def member_folder(self, member: str) -> Path:
        """Where a member's live files and raw logs are."""
        return self.path if member == SOLE_MEMBER else self.path / "members" / member
