"""Making commits of given bytes. Without a working tree, no attribute or filter can bend them."""

import re
import tempfile
from collections.abc import Iterable

from xreview_tui.snapshot.git import Git


def quote(path: bytes) -> bytes:
    return b'"%b"' % re.sub(rb'[\x00-\x1f"\\]', lambda found: b"\\%03o" % found[0][0], path)


def commit(branch: bytes) -> bytes:
    """Returns the fast-import lines that begin a commit on a branch, with a fixed author."""
    committer = b"Dev <dev@example.invalid> 1700000000 +0000"
    return b"commit refs/heads/%b\ncommitter %b\ndata 5\nwork\n" % (branch, committer)


def file(path: bytes, mode: int, data: bytes) -> bytes:
    return b"M %o inline %b\ndata %d\n%b\n" % (mode, quote(path), len(data), data)


def run(git: Git, commands: Iterable[bytes]) -> None:
    with tempfile.TemporaryFile() as stream:
        stream.writelines(commands)
        stream.seek(0)
        git.run("fast-import", "--quiet", "--force", "--depth=0", feed=stream)
