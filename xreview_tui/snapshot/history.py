"""What git remembers of branches: which is the trunk, and what was done on each."""

import re
from functools import cached_property
from typing import Literal
from zlib import crc32

from msgspec import Struct

from xreview_tui.core.errors import XreviewError
from xreview_tui.snapshot.git import Git

_USUAL_TRUNKS = ("main", "master", "trunk")
_LOCAL, _REMOTE = "refs/heads/", "refs/remotes/"
_REFLOG_ENTRIES = 500
# A rebase or a merge also brings other people's commits, so neither is among these.
_MAKES_A_COMMIT = re.compile(r"(commit( \((amend|initial|cherry-pick)\))?|cherry-pick|revert|am):")
_SWITCH = re.compile(r"checkout: moving from (\S+) to (\S+)")
_CREATION = re.compile(r"\S+@\{(\d+)\} \S+ branch: Created from ")
_RENAME = re.compile(r"Branch: renamed refs/heads/(\S+) to refs/heads/(\S+)")

NAME_THE_TRUNK = "A person can name it: `xreview config set --project trunk BRANCH`."


class Trunk(Struct, frozen=True):
    """The branch in which work lands."""

    ref: str
    name: str

    @property
    def is_local(self) -> bool:
        return self.ref.startswith(_LOCAL)


class ReflogStep(Struct, frozen=True):
    """An entry of a reflog. A stash is a reset too, and a pull is `other`."""

    kind: Literal["switch", "rename", "commit", "reset", "other"]
    commit: str  # where it left the ref
    source: str = ""
    target: str = ""


def _step(entry: str) -> ReflogStep:
    _, commit, subject = entry.split(" ", 2)
    if found := _SWITCH.match(subject):
        return ReflogStep("switch", commit, found[1], found[2])
    if found := _RENAME.match(subject):
        return ReflogStep("rename", commit, found[1], found[2])
    if _MAKES_A_COMMIT.match(subject):
        return ReflogStep("commit", commit)
    return ReflogStep("reset" if subject.startswith("reset:") else "other", commit)


def _reflog(git: Git, ref: str) -> list[str]:
    """Returns the time, commit and subject of each entry in a ref's reflog, the oldest first."""
    options = ("-g", f"-n{_REFLOG_ENTRIES}", "--no-show-signature", "--date=unix")
    log = git.run("log", *options, "--format=%gd %H %gs ", "--ignore-missing", ref, "--")
    return [line for line in reversed(log.decode(errors="replace").split("\n")) if line]


def _marks(log: list[str]) -> list[str]:
    """Returns a name for each entry that later and expired entries leave as it is."""
    return [f"{log[:n].count(entry)} {crc32(entry.encode())}" for n, entry in enumerate(log)]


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

    def _steps_on(self, branch: str) -> list[ReflogStep]:
        """Returns what was done on a local branch, the oldest first."""
        log = _reflog(self._git, _LOCAL + branch) if branch in self.local else []
        return [*map(_step, log)]

    def commits_made_on(self, branch: str) -> list[str]:
        """Returns the commits that were made on a branch, even those that a rebase has replaced."""
        return [step.commit for step in self._steps_on(branch) if step.kind == "commit"]

    def was_created_since(self, branch: str, seconds: float) -> bool:
        """Whether a local branch was created at this time or later. Git keeps whole seconds."""
        log = _reflog(self._git, _LOCAL + branch) if branch in self.local else []
        created = _CREATION.match(log[0]) if log else None
        return bool(created and int(created[1]) >= int(seconds))

    def commits_made_here(self) -> list[str]:
        """Returns the commits that were made in this worktree, on any branch."""
        return [s.commit for s in map(_step, self._head_entries) if s.kind == "commit"]

    def former_names(self, branch: str) -> list[str]:
        """Returns what a branch was called before, except names that another branch has now."""
        renames = (step for step in self._steps_on(branch) if step.kind == "rename")
        return [step.source for step in renames if step.source not in self.local]

    @cached_property
    def _head_entries(self) -> list[str]:
        return _reflog(self._git, "HEAD")

    def head_log_mark(self) -> str:
        """Returns a name for the end of HEAD's reflog, to find later what has happened since."""
        return ["", *_marks(self._head_entries)][-1]

    def head_steps(self, mark: str | None, branch: str) -> list[ReflogStep]:
        """Returns what HEAD has done since `head_log_mark` gave this mark, the oldest first.

        Without a mark it begins where HEAD last left the branch.
        """
        steps = [*map(_step, self._head_entries)]
        if mark is None:
            left = [n for n, s in enumerate(steps) if (s.kind, s.source) == ("switch", branch)]
            return steps[max(left, default=len(steps)) :]
        marks = ["", *_marks(self._head_entries)]
        return steps[marks.index(mark) :] if mark in marks else []
