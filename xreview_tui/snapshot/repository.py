"""The few facts about a repository that are read from its files, without starting git."""

import os
import re
from contextlib import suppress
from pathlib import Path

from xreview_tui.snapshot.head import git_folder


def git_dir(root: Path) -> Path | None:
    """This worktree's own git folder."""
    return Path(folder) if (folder := git_folder(str(root))) else None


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
