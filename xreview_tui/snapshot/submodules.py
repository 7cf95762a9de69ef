"""The files inside a changed submodule, so that its work is in the diff. Nothing is fetched."""

import os
from contextlib import suppress

from xreview_tui.config.roots import has_git
from xreview_tui.snapshot.content import Content, FileEntry
from xreview_tui.snapshot.git import SUBMODULE, Git, Tree
from xreview_tui.snapshot.repository import common_dir


class _CommitMissing(Exception):
    pass


def open_submodules(content: Content, base: Tree) -> tuple[Tree, dict[bytes, bool]]:
    """Adds the files of changed submodules to `content.nested`.

    Returns their files at the base, and whether each submodule could be opened.
    """
    before: Tree = {}
    opened = {}
    for path, entry in content.entries.items():
        if entry.mode != SUBMODULE:
            continue
        if (old := base.get(path)) == (SUBMODULE, entry.oid) or not _is_there(content, path):
            continue
        is_on_disk = any(name.startswith(path + b"/") for name in content.nested)
        if not is_on_disk and not content.is_stored:
            continue  # A repository that is no submodule.
        opened[path] = False
        with suppress(_CommitMissing):
            start = old[1] if old and old[0] == SUBMODULE else _published(content, path, entry)
            then = _files(content, path, start) if start else {}
            if not is_on_disk:
                now = _files(content, path, entry.oid).items()
                content.nested |= {name: FileEntry(*item, raw_oid=item[1]) for name, item in now}
            before |= then
            opened[path] = True
    return before, opened


def _is_there(content: Content, path: bytes) -> bool:
    folder = content.root / os.fsdecode(path)
    return has_git(str(folder)) and folder.resolve() == folder


def _git(content: Content, path: bytes) -> Git:
    return Git(content.root / os.fsdecode(path))


def _published(content: Content, path: bytes, entry: FileEntry) -> str | None:
    """Returns the last commit that a new submodule shares with its remote's trunk.

    Up to there it is other people's work.
    """
    git = _git(content, path)
    head, trunk = git.commit(entry.oid.partition("-")[0]), git.commit("refs/remotes/origin/HEAD")
    return head and trunk and git.merge_base(head, trunk)


def _files(content: Content, path: bytes, commit: str) -> Tree:
    git = _git(content, path)
    if not git.commit(commit) or not (folder := common_dir(git.root)):
        raise _CommitMissing
    git.require_fetched("--no-walk", commit)
    content.object_folders.append(folder / "objects")
    files: Tree = {}
    for name, item in git.tree(commit).items():
        if item[0] != SUBMODULE:
            files[path + b"/" + name] = item
        elif _is_there(content, path + b"/" + name):
            files |= _files(content, path + b"/" + name, item[1])
    return files
