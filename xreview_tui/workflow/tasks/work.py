"""The work that is being asked about: the working tree, the index or a commit."""

from collections.abc import Callable, Collection
from functools import cached_property

from xreview_tui.core.edits import Edits
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.reviews import Base
from xreview_tui.core.text import path_text
from xreview_tui.snapshot import changes
from xreview_tui.snapshot.changes import FileChange, Pair
from xreview_tui.snapshot.content import Content
from xreview_tui.snapshot.git import Git, Tree
from xreview_tui.snapshot.history import Branches
from xreview_tui.snapshot.last_digest import Look
from xreview_tui.snapshot.policy import Policy, is_output
from xreview_tui.snapshot.repository import git_dir
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries import content


class Work:
    """A working tree, index or commit. It reads each thing once, so it is for one command."""

    def __init__(
        self,
        ctx: Context,
        read: Callable[[], Content] | None = None,
        commit: str | None = None,
        branch: str | None = None,
        look: Look | None = None,
    ) -> None:
        """Stand for the working tree, or with `commit` for that commit alone."""
        self.ctx, self.git, self.commit = ctx, Git(ctx.root), commit
        self.branch = branch or ctx.branch()
        self._read, self._look = read, look
        self._remembered: str | None = None  # a digest that was known without reading
        self._trees: dict[Base, Tree] = {}
        self._changes: dict[Base, list[FileChange]] = {}

    @cached_property
    def content(self) -> Content:
        if self._read:
            return self._read()
        if self.commit:
            return content.committed(self.ctx, self.commit)
        found = content.present(self.ctx)
        if self._remembered and self._remembered != found.digest():
            cause = "Files changed while they were read."
            raise XreviewError("files_changing", cause, "Run the command again.")
        return found

    @cached_property
    def digest(self) -> str:
        if not (self._read or "content" in vars(self)):
            if self.commit:
                return content.committed_digest(self.ctx, self.commit)
            self._remembered = (self._look or content.look(self.ctx))()
        return self._remembered or self.content.digest()

    @cached_property
    def tip(self) -> str | None:
        """Its own commit, or HEAD. None without git, or before the first commit."""
        return self.commit or (self.git.commit("HEAD") if self.ctx.is_git else None)

    @cached_property
    def parents(self) -> list[str]:
        """The commits that it is made of: its tip, and the other side of a merge in progress."""
        folder = None if self.commit else git_dir(self.ctx.root)
        merging = folder and (folder / "MERGE_HEAD").exists() and self.git.commit("MERGE_HEAD")
        return [commit for commit in (self.tip, merging) if commit]

    @cached_property
    def branches(self) -> Branches:
        return Branches(self.git)

    def fork_from(self, ref: str) -> str | None:
        """Return the newest commit of `ref` that it contains."""
        return self.git.line("merge-base", ref, *self.parents) if self.parents else None

    def commits_since(self, commit: str | None) -> list[str]:
        """Return its commits that `commit` does not contain, newest first."""
        if not self.parents or self.parents == [commit]:
            return []
        start = [f"^{commit}"] if commit else []
        return self.git.run("rev-list", *self.parents, *start, "--").decode().split()

    def tree(self, base: Base) -> Tree:
        """Return the files at a base."""
        if base not in self._trees:
            self._trees[base] = content.base_tree(self.ctx, base)
        return self._trees[base]

    def equals(self, base: Base) -> bool:
        """Whether nothing differs from the base. Git compares two commits without reading files."""
        if self.commit and base.commit and not base.pinned and not self._read:
            options = ("-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none")
            names = self.git.run("diff-tree", *options, base.commit, self.commit).split(b"\0")[:-1]
            return all(map(is_output, set(names) - content.outputs(self.ctx)))
        if self._remembered and base.commit and not base.pinned:
            return self._remembered == content.committed_digest(self.ctx, base.commit)
        return self.tree(base) == self.content.tree()

    def changes(self, base: Base) -> list[FileChange]:
        if base not in self._changes:
            pairs = changes.differing(self.tree(base), self.content.tree())
            self._changes[base] = changes.read_changes(self.git, pairs, self.content)
        return self._changes[base]

    def edits(self, base: Base) -> Edits:
        """Return the hashes of the lines that it adds and removes since the base."""
        return changes.edits_of(self.changes(base), self._policy.is_secret)

    def edits_in(self, pairs: list[Pair], paths: Collection[str]) -> Edits:
        """Return the edits of the committed file pairs within `paths`."""
        wanted = [pair for pair in pairs if path_text(pair[0]) in paths]
        return changes.edits_of(changes.read_changes(self.git, wanted), self._policy.is_secret)

    @cached_property
    def _policy(self) -> Policy:
        return Policy(self.ctx.settings)
