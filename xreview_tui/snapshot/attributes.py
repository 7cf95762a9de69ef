"""Reading a commit's .gitattributes, and ignoring the working tree's and the user's."""

import os
import tempfile
from collections.abc import Collection
from pathlib import Path

from xreview_tui.snapshot.git import EXECUTABLE, FILE, Git, Tree
from xreview_tui.snapshot.repository import write_empty_repository

_NAME = b".gitattributes"
_MAX_BYTES = 1_000_000


def attributes_in(
    git: Git, tree: Tree, paths: Collection[str], names: tuple[str, ...]
) -> dict[tuple[str, str], bool]:
    """Returns, by path and attribute, whether the tree's .gitattributes set or unset it."""
    folders = {bytes(folder / _NAME.decode()) for path in paths for folder in Path(path).parents}
    files = [name for name in folders & tree.keys() if tree[name][0] in (FILE, EXECUTABLE)]
    texts = dict(zip(files, git.blobs([tree[name][1] for name in files], _MAX_BYTES), strict=True))
    if not any(name.encode() in (text or b"") for name in names for text in texts.values()):
        return {}
    # Git 2.33 reads attributes only from a working tree or an index, so it is given a scratch one.
    with tempfile.TemporaryDirectory(prefix="xreview-") as folder:
        write_empty_repository(Path(folder, ".git"))
        for name, text in texts.items():
            (file := Path(folder, os.fsdecode(name))).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text or b"")
        alone = {"GIT_ATTR_NOSYSTEM": "1", "GIT_CONFIG_PARAMETERS": "'core.attributesFile='"}
        rows = Git(Path(folder), alone).attributes(map(str.encode, paths), *names)
    return {
        (path.decode(), name.decode()): value not in (b"unset", b"false")
        for path, name, value in rows
        if value != b"unspecified"
    }
