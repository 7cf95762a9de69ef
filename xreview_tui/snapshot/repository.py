"""The few facts about a repository that are read from its files, without starting git."""

import os
import re
from contextlib import suppress
from pathlib import Path

from xreview_tui.config.roots import has_git
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import path_text

NO_BRANCH = "(no git)"
DETACHED = "(detached)"


def git_dir(root: Path) -> Path | None:
    """This worktree's own git folder."""
    if not has_git(str(root)):
        return None
    marker = root / ".git"
    if marker.is_dir():
        return marker
    return root / os.fsdecode(marker.read_bytes().removeprefix(b"gitdir:").strip())


def common_dir(root: Path) -> Path | None:
    """The git folder that all worktrees of the repository share."""
    if (folder := git_dir(root)) and (link := folder / "commondir").is_file():
        folder /= os.fsdecode(link.read_bytes().strip())
    return folder and folder.resolve()


def other_worktrees(root: Path) -> list[Path]:
    """The roots of the repository's other worktrees that are on disk, the main one first."""
    if (common := common_dir(root)) is None:
        return []
    roots = [common.parent]
    for link in sorted(common.glob("worktrees/*/gitdir")):
        with suppress(FileNotFoundError):  # It has just been removed.
            roots.append((link.parent / os.fsdecode(link.read_bytes().strip())).resolve().parent)
    others = (one for one in roots if one != root and os.path.exists(one / ".git"))
    return [one for one in others if common_dir(one) == common]


def branch(root: Path) -> str:
    if (folder := git_dir(root)) is None:
        return NO_BRANCH
    # A rebase detaches HEAD, but the work is still that branch's.
    places = [folder / name for name in ("rebase-merge/head-name", "rebase-apply/head-name")]
    try:
        head = next((p for p in places if p.exists()), folder / "HEAD").read_bytes().strip()
    except OSError as error:
        raise XreviewError(
            "git_failed", f"Cannot read git's HEAD: {error}.", "Make `git status` work here."
        ) from error
    if head.endswith(b"/.invalid"):  # The reftable format keeps HEAD elsewhere.
        from xreview_tui.snapshot.git import Git

        head = (Git(root).maybe("symbolic-ref", "-q", "HEAD") or b"").strip()
    _, is_branch, name = head.partition(b"refs/heads/")
    return path_text(name) if is_branch else DETACHED


def exclude(folder: Path, names: list[str]) -> None:
    """Add these paths to the info/exclude of a git folder, so that git ignores them."""
    file = folder / "info" / "exclude"
    file.parent.mkdir(exist_ok=True)
    patterns = "".join("/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", name) + "\n" for name in names)
    with file.open("a+b") as opened:
        opened.seek(0)
        has_open_line = opened.read()[-1:] not in (b"", b"\n")
        opened.write(b"\n" * has_open_line + os.fsencode(patterns))


def write_empty_repository(folder: Path, algorithm: str = "sha1") -> None:
    for name in ("objects", "refs/heads"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / "HEAD").write_text("ref: refs/heads/main\n")
    if algorithm != "sha1":
        config = f"[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = {algorithm}\n"
        (folder / "config").write_text(config)
