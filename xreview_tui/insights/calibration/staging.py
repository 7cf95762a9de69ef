"""A throwaway repository whose last commit is the change to review.

Both variants get the same messages, dates and layout, and nothing of the case but its files.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from xreview_tui.config.roots import PROJECT_CONFIG
from xreview_tui.insights.calibration.corpus import Case, Variant
from xreview_tui.insights.calibration.history import reader
from xreview_tui.snapshot.bulk import holds_private_key
from xreview_tui.snapshot.git import FILE, SUBMODULE, Git
from xreview_tui.snapshot.policy import Policy
from xreview_tui.snapshot.repository import write_empty_repository
from xreview_tui.workflow.context import Context

_COMMIT = (
    b"commit refs/heads/main\ncommitter Dev <dev@example.invalid> 1700000000 +0000\ndata 5\nwork\n"
)
# It is read once and deleted.
_UNCOMPRESSED = {
    "GIT_CONFIG_COUNT": "1",
    "GIT_CONFIG_KEY_0": "pack.compression",
    "GIT_CONFIG_VALUE_0": "0",
}


def _file(path: bytes, mode: int, data: bytes) -> bytes:
    quoted = b"".join(b"\\%03o" % byte for byte in path)
    return b'M %o inline "%b"\ndata %d\n%b\n' % (mode, quoted, len(data), data)


def _surroundings(ctx: Context, commit: str) -> Iterator[tuple[bytes, int, bytes]]:
    """Today's secret settings decide what is copied, whatever the commit's own said."""
    git, policy = reader(ctx), Policy(ctx.settings)
    tree = {
        path: entry
        for path, entry in git.tree(commit).items()
        if entry[0] != SUBMODULE and path != PROJECT_CONFIG.encode() and not policy.withholds(path)
    }
    blobs = git.blobs([oid for _, oid in tree.values()], policy.file_limit)
    for (path, (mode, _)), data in zip(tree.items(), blobs, strict=True):
        if data is not None and not policy.withholds(path, is_key=holds_private_key(data[:8192])):
            yield path, mode, data


def stage(ctx: Context, case: Case, variant: Variant, folder: Path) -> None:
    """There is no working tree, so no attribute, filter or ignore rule can bend the change."""
    write_empty_repository(folder / ".git")
    twin, modes = case.twins[variant], {}
    with tempfile.TemporaryFile(dir=folder) as stream:
        stream.write(_COMMIT)
        for path, mode, data in _surroundings(ctx, case.surroundings) if case.surroundings else ():
            modes[path] = mode
            stream.write(_file(path, mode, data))
        for files, ending in ((twin.before, _COMMIT), (twin.after, b"done\n")):
            for name, text in files.items():
                stream.write(_file(name.encode(), modes.get(name.encode(), FILE), text.encode()))
            stream.write(ending)
        stream.seek(0)
        git = Git(folder, _UNCOMPRESSED, switched_off=("ignoreCase",))
        git.run("fast-import", "--quiet", "--depth=0", feed=stream)
