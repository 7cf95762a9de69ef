"""The scratch copy behind a reviewer's `run` tool."""

import os
from collections.abc import Callable, Iterable

from xreview_tui.core.findings import Finding
from xreview_tui.core.proofs import Run
from xreview_tui.core.reviews import Review, SnapshotRecord
from xreview_tui.runtime.confinement import Confinement
from xreview_tui.snapshot.changes import differing
from xreview_tui.snapshot.copy import Copy
from xreview_tui.snapshot.copy_git import GitFolder
from xreview_tui.snapshot.git import Git
from xreview_tui.snapshot.policy import AS_TEXT, workspace_name
from xreview_tui.snapshot.removal import remove
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.proofs.execution.scratch import Files, Scratch


class UnaskedScratch(Scratch):
    """A copy for commands that nobody asked for. Work from elsewhere gets nothing of the user's."""

    is_unasked = True


def scratch_for(findings: Iterable[Finding]) -> type[Scratch]:
    """Return the kind of copy for these findings' stored tests. Nobody asked for a brought one."""
    is_unasked = any(finding.proof and finding.proof.brought for finding in findings)
    return UnaskedScratch if is_unasked else Scratch


class ReviewerCopy(UnaskedScratch):
    """One member's confined copy. Unlike a proof's, it has git and keeps what a command wrote."""

    reads_reports = False

    def __init__(
        self,
        ctx: Context,
        review: Review,
        snapshot: SnapshotRecord,
        confinement: Confinement,
        member: str,
        cancelled: Callable[[], bool],
    ) -> None:
        super().__init__(ctx, review, snapshot, confinement, cancelled)
        self._folder = self.workspace.with_name(f"scratch-{member}")
        self._copy = Copy(self._folder / "copy", self._folder / "manifest.msgpack")
        self._is_made = False

    def call(self, command: str) -> Run:
        """Run one of the reviewer's commands."""
        return self.run("run", command, {})

    def _prepare(self, files: Files) -> None:
        # Without mounts a command can put a link in a folder's place, to be granted its target.
        own = (self._copy.path, self._folder / "temporary")
        if self._is_made and all(path.is_dir() and not path.is_symlink() for path in own):
            return
        super()._prepare(files)
        self._add_git()
        self._is_made = True

    def _add_git(self) -> None:
        """Give the copy the workspace's base commit, with the files under their own names."""
        git, manifest = Git(self.workspace), self._copy.manifest()
        if manifest is None or git.commit("HEAD") is None:  # An older xreview made the workspace.
            return
        base = {_own_name(name): item for name, item in git.tree("HEAD").items()}
        present = {name: (file.mode, file.oid) for name, file in manifest.copies.items()}
        changed = {name: item for name, item, _ in differing(base, present)}
        oids = [item[1] for item in changed.values() if item]
        old = [blob or b"" for blob in git.blobs(oids, self.ctx.settings.limits.changed_bytes)]
        old += self._content[0].links.values()
        remove(self._copy.path / ".git")
        files = GitFolder().update(manifest.algorithm, manifest.copies, changed, old)
        for name, data in files.items():
            path = self._copy.path / os.fsdecode(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)


def _own_name(name: bytes) -> bytes:
    own = name.removesuffix(AS_TEXT.encode())
    if workspace_name(own) == name:
        return own
    return name
