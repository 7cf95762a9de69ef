"""What git remembers of branches: which is the trunk, and what was done on each."""

import re

from msgspec import Struct

from xreview_tui.core.errors import XreviewError
from xreview_tui.snapshot.git import Git

_USUAL_TRUNKS = ("main", "master", "trunk")
_LOCAL, _REMOTE = "refs/heads/", "refs/remotes/"
_REFLOG_ENTRIES = 500
# A rebase or a merge also brings other people's commits, so neither is among these.
_MAKES_A_COMMIT = re.compile(r"(commit( \((amend|initial|cherry-pick)\))?|cherry-pick|revert|am):")

NAME_THE_TRUNK = "A person can name it: `xreview config set --project trunk BRANCH`."


class Trunk(Struct, frozen=True):
    """The branch in which work lands."""

    ref: str
    name: str

    @property
    def is_local(self) -> bool:
        return self.ref.startswith(_LOCAL)


class Branches:
    def __init__(self, git: Git) -> None:
        self._git = git
        columns = "--format=%(refname) %(objectname) %(symref)"
        listing = git.line("for-each-ref", "--sort=-committerdate", columns, _LOCAL, _REMOTE)
        rows = [line.split(" ") for line in (listing or "").split("\n") if line]
        self._targets = {row[0]: "".join(row[2:]) for row in rows}
        # Each one's commit, newest first.
        self.local = {r[0].removeprefix(_LOCAL): r[1] for r in rows if r[0].startswith(_LOCAL)}

    def _remotes(self) -> list[str]:
        """Returns the remotes to look for the trunk in, `upstream` before `origin`.

        In a fork, work has landed when it is upstream, and `origin` is the author's own.
        """
        names = {ref.split("/")[2] for ref in self._targets if ref.startswith(_REMOTE)}
        return [name for name in ("upstream", "origin") if name in names] or sorted(names)

    def _first(self, remotes: list[str], names: list[str]) -> Trunk | None:
        places = [*(f"{_REMOTE}{remote}/" for remote in remotes), _LOCAL]
        found = (Trunk(place + name, name) for place in places for name in names)
        return next((trunk for trunk in found if trunk.ref in self._targets), None)

    def named(self, name: str) -> Trunk | None:
        """Returns the trunk of this name, such as `develop` or `origin/develop`, if it exists."""
        if _REMOTE + name in self._targets:
            return Trunk(_REMOTE + name, name.partition("/")[2])
        return self._first(self._remotes(), [name])

    def trunk(self) -> Trunk:
        remotes = self._remotes()
        heads = [self._targets.get(f"{_REMOTE}{remote}/HEAD") for remote in remotes]
        names = [head.split("/", 3)[-1] for head in heads if head]
        alone = list(self.local) if len(self.local) == 1 and not remotes else []
        is_clear = len(remotes) < 2 or "origin" in remotes
        if is_clear and (found := self._first(remotes, [*names, *_USUAL_TRUNKS, *alone])):
            return found
        raise XreviewError(
            "trunk_unknown",
            "Which branch is the trunk is unknown, and so is where this work begins.",
            f"{NAME_THE_TRUNK} Or pass --base REF, or run `git remote set-head REMOTE --auto`.",
        )

    def _reflog(self, ref: str) -> list[list[str]]:
        """Returns the commit and subject of each entry in a ref's reflog, the newest first."""
        options = ("-g", f"-n{_REFLOG_ENTRIES}", "--no-show-signature", "--format=%H %gs ")
        log = self._git.run("log", *options, "--ignore-missing", ref, "--").decode(errors="replace")
        return [line.split(" ", 1) for line in log.split("\n") if line]

    def _subjects(self, ref: str) -> str:
        return "\n".join(subject for _, subject in self._reflog(ref))

    def commits_made_on(self, branch: str) -> list[str]:
        """Returns the commits that were made on a branch, even those that a rebase has replaced."""
        return self._commits_made(_LOCAL + branch) if branch in self.local else []

    def commits_made_here(self) -> list[str]:
        """Returns the commits that were made in this worktree, on any branch."""
        return self._commits_made("HEAD")

    def _commits_made(self, ref: str) -> list[str]:
        return [commit for commit, subject in self._reflog(ref) if _MAKES_A_COMMIT.match(subject)]

    def former_names(self, branch: str) -> list[str]:
        """Returns what a branch was called before, except names that another branch has now."""
        log = self._subjects(_LOCAL + branch) if branch in self.local else ""
        renames = re.findall(r"(?m)^Branch: renamed refs/heads/(\S+) to ", log)
        return [name for name in renames if name not in self.local]

    def made_from(self, branch: str) -> str | None:
        """The branch that this worktree was on when it first switched to this one."""
        pattern = rf"(?m)^checkout: moving from (\S+) to {re.escape(branch)} $"
        return next(reversed(re.findall(pattern, self._subjects("HEAD"))), None)

    def has_stash(self, branch: str) -> bool:
        pattern = rf"(?m)^(WIP on|On) {re.escape(branch)}:"
        return re.search(pattern, self._subjects("refs/stash")) is not None
