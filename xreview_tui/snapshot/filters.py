"""Comparing like with like, where git stores something other than a file's bytes, as LFS does."""

import os

from xreview_tui.snapshot.content import Content
from xreview_tui.snapshot.diff import Version
from xreview_tui.snapshot.git import Git, GitError, Tree

_CONVERSIONS = ("filter", "ident", "working-tree-encoding")


def as_on_disk(content: Content, stored: list[Version], base: Tree) -> list[Version]:
    """Converts older versions as a checkout would, for each file that a filter converts."""
    paths = [
        path
        for path, _, _ in stored
        if (entry := content.entries.get(path)) and entry.signature and entry.oid != entry.raw_oid
    ]
    if not paths:
        return stored
    git = Git(content.root)
    rows = git.attributes(paths, *_CONVERSIONS)
    converted = {path for path, _, value in rows if value not in (b"unspecified", b"unset")}
    versions = []
    for path, mode, data in stored:
        try:
            if path in converted:
                data = git.run(
                    "cat-file", "--filters", f"--path={os.fsdecode(path)}", base[path][1]
                )
                data = data.replace(b"\r\n", b"\n")
        except GitError:
            continue  # The old content is out of reach, so the diff shows all of the file as new.
        versions.append((path, mode, data))
    return versions
