"""The ids that git would give the files on disk, after line endings, filters and core.fileMode."""

import os
from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace

from xreview_tui.snapshot.content import Content
from xreview_tui.snapshot.git import EXECUTABLE, FILE, Git, Tree
from xreview_tui.snapshot.repository import write_empty_repository

_LARGE = 1_000_000
_INDEX_TRICKS = ("safecrlf", "splitIndex", "sparseCheckout", "untrackedCache", "ignoreStat")
_SETTINGS = r"^(core\.(autocrlf|eol|filemode|symlinks)|filter\..*)$"


def differing_from(index: Tree, content: Content) -> list[bytes]:
    """Returns the files whose bytes on disk are not those that are staged."""
    return [
        path
        for path, entry in content.entries.items()
        if index.get(path) != (entry.mode, entry.oid) and entry.mode in (FILE, EXECUTABLE)
    ]


def convert_as_git_would(
    git: Git, content: Content, index: Tree, differing: list[bytes], nested: bool
) -> bool:
    """Gives each of the `differing` entries the mode and id that git would store.

    That means reading the file again, so a large file's entry remembers the result. True if one has
    learned something that is worth saving.
    """
    entries = content.entries
    large = [path for path in differing if entries[path].size > _LARGE and not nested]
    causes = causes_of(git, large, index)
    converted = {
        path: (known[1], known[2])
        for path in large
        if (known := entries[path].conversion) and known[0] == causes[path]
    }
    asked = _ask_git(git, content, [p for p in differing if p not in converted], index, nested)
    for path in asked.keys() & causes.keys():
        entries[path].conversion = causes[path], *asked[path]
    for path, (mode, oid) in (converted | asked).items():
        entries[path] = replace(entries[path], mode=mode, oid=oid)
    return not asked.keys().isdisjoint(causes)


def causes_of(git: Git, paths: list[bytes], index: Tree) -> dict[bytes, str]:
    """Returns for each file a hash of the settings that decide how git converts it."""
    if not paths:
        return {}
    settings = git.maybe("config", "-z", "--get-regexp", _SETTINGS)
    causes: dict[bytes, list[object]] = {path: [settings, index.get(path)] for path in paths}
    for path, name, value in git.attributes(paths, "--all"):
        causes[path].append((name, value))
    return {path: sha256(repr(cause).encode()).hexdigest() for path, cause in causes.items()}


def _ask_git(git: Git, content: Content, paths: list[bytes], index: Tree, nested: bool) -> Tree:
    """Asks git for the mode and id that it would store for each path.

    It uses a scratch index with no timestamps or assume-unchanged bits, and writes no objects.
    """
    if not paths:
        return {}
    import tempfile

    with tempfile.TemporaryDirectory(prefix="xreview-") as folder:
        # Git would keep a file of up to 512 MB in memory whole.
        streams = f"{os.environ.get('GIT_CONFIG_PARAMETERS', '')} 'core.bigFileThreshold={_LARGE}'"
        places = {"GIT_INDEX_FILE": f"{folder}/index", "GIT_CONFIG_PARAMETERS": streams.strip()}
        if nested:
            write_empty_repository(Path(folder), content.algorithm)
            places |= {"GIT_DIR": folder, "GIT_WORK_TREE": str(git.root)}
        scratch = Git(git.root, places, switched_off=_INDEX_TRICKS)
        staged = [(path, *index[path]) for path in paths if path in index]
        if staged:
            rows = b"".join(
                b"%o %b\t%b\0" % (mode, oid.encode(), path) for path, mode, oid in staged
            )
            scratch.run("update-index", "-z", "--index-info", feed=rows)
        adding = ("update-index", "--add", "--remove", "--info-only", "-z", "--stdin")
        scratch.run(*adding, feed=b"\0".join(paths) + b"\0")
        return scratch.index()[0]
