"""An index of xreview's own, with which git tells on all cores which files may have changed.

It has none of the user's `assume-unchanged` bits. Git may compare whole seconds only, so a file
enters it once its ctime is seconds old: any later write then shows, whatever it does to the mtime.
"""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

from xreview_tui.snapshot.content import FileEntry
from xreview_tui.snapshot.git import FILE, Git

FROM_FILES = 3_000  # Below this, starting git costs more than looking at each file.
AGE_NS = 2_000_000_000
_SETTINGS = "'core.trustctime=true' 'core.checkStat=default' 'core.preloadIndex=true'"


def is_old_enough(entry: FileEntry, now_ns: int) -> bool:
    return entry.signature is not None and max(entry.signature[1:3]) + AGE_NS < now_ns


def index_of(root: Path, algorithm: str, files: Mapping[bytes, FileEntry], token: bytes) -> bytes:
    """Return an index of these files, and of a missing one named `token`.

    Git reports that one every time, which shows that it has read this very index.
    """
    from xreview_tui.snapshot.index_file import index_file, index_row

    top = root.stat()
    owner = top.st_dev, top.st_uid, top.st_gid
    rows = {p: index_row(p, (e.mode, e.raw_oid), e.signature, owner) for p, e in files.items()}
    rows[token] = index_row(token, (FILE, next(iter(files.values())).raw_oid), None, owner)
    return index_file(algorithm, [rows[path] for path in sorted(rows)])


def find_touched(root: Path, index: Path) -> Callable[[], list[bytes]]:
    """Start git's look at the indexed files, and return a function that waits for it.

    That gives the token and each file that may have changed, or nothing if git could not tell.
    """
    if not os.path.exists(index):
        return list
    settings = f"{os.environ.get('GIT_CONFIG_PARAMETERS', '')} {_SETTINGS}".strip()
    places = {"GIT_INDEX_FILE": os.path.abspath(index), "GIT_CONFIG_PARAMETERS": settings}
    git = Git(root, places, switched_off=("sparseCheckout", "ignoreCase"))
    process = git.spawn("diff-files", "-z", "--name-only", "--no-renames")

    def result() -> list[bytes]:
        out, err = process.communicate()
        return [] if process.returncode or err else out.split(b"\0")[:-1]

    return result
