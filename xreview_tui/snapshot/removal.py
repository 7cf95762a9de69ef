"""Deleting a tree without ever following a link out of it."""

import os
import shutil
import stat
from pathlib import Path

_DEEP_BYTES = 400  # of a path, well within the limits of the system and of Python's recursion


def remove(path: Path) -> None:
    """Removes a folder, a file or a link, read-only or not. Gone already is fine."""
    for last_try in (False, False, True):
        try:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
            return
        except (OSError, RecursionError):
            if last_try:
                raise
            _unlock(path)


def _unlock(top: Path) -> None:
    """Unlocks every folder, and moves deep ones up to `top`: a test may nest them without end."""
    if top.is_symlink() or not top.is_dir():
        return
    top.chmod(stat.S_IRWXU)
    folders = [top]
    while folders:
        for inner in list(folders.pop().iterdir()):
            if inner.is_dir() and not inner.is_symlink():
                inner.chmod(stat.S_IRWXU)
                is_deep = len(bytes(inner)) - len(bytes(top)) > _DEEP_BYTES
                folders.append(inner.rename(top / os.urandom(8).hex()) if is_deep else inner)


def disk_size(top: Path) -> int:
    """Returns the size of all files under `top`, without following links."""
    if top.is_symlink() or not top.is_dir():
        return top.lstat().st_size
    total, folders = 0, [str(top)]
    while folders:
        with os.scandir(folders.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                else:
                    total += entry.stat(follow_symlinks=False).st_size
    return total
