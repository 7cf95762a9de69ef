"""Files that the repository keeps encrypted, and that lie on disk in the clear."""

import os
import re

from xreview_tui.snapshot.content import Content
from xreview_tui.snapshot.git import SUBMODULE, Git

GIT_CRYPT = b"\0GITCRYPT\0"  # how git-crypt's stored files begin

_ENCRYPTS = re.compile(rb"crypt|sops|strongbox|vault|secret|redact|gpg|openssl|\br?age\b", re.I)


def encrypted_paths(content: Content) -> set[bytes]:
    """Returns the files under a content filter whose name or command speaks of encryption."""
    submodules = [path + b"/" for path, e in content.entries.items() if e.mode == SUBMODULE]
    found = _in_repository(content, b"", list(content.entries))
    for top in submodules:
        inside = [path.removeprefix(top) for path in content.nested if path.startswith(top)]
        found |= _in_repository(content, top, inside)
    return found


def _in_repository(content: Content, top: bytes, paths: list[bytes]) -> set[bytes]:
    folder = content.root / os.fsdecode(top)
    if not paths or not (folder / ".git").exists():
        return set()
    git = Git(folder)
    settings = git.maybe("config", "-z", "--get-regexp", r"^filter\..*\.(clean|process)$") or b""
    filters = {
        row.partition(b"\n")[0].removeprefix(b"filter.").rpartition(b".")[0]
        for row in settings.split(b"\0")
        if _ENCRYPTS.search(row)
    }
    if not filters:
        return set()  # With no filter to decrypt them, they are encrypted on disk too.
    return {top + path for path, _, name in git.attributes(paths, "filter") if name in filters}
