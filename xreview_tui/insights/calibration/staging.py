"""A scratch repository whose last commit is the change to review.

Both variants get the same messages, dates and layout, and nothing of the case but its files.
"""

from collections.abc import Iterator
from pathlib import Path

from xreview_tui.config.roots import PROJECT_CONFIG
from xreview_tui.insights.calibration.corpus import Case, Variant
from xreview_tui.snapshot import fast_import
from xreview_tui.snapshot.bulk import is_private_key
from xreview_tui.snapshot.git import FILE, SUBMODULE, Git
from xreview_tui.snapshot.policy import Policy
from xreview_tui.snapshot.repository import write_empty_repository
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.secrets import secret_memory


def _surroundings(ctx: Context, commit: str) -> Iterator[tuple[bytes, int, bytes]]:
    """Yield the commit's files, except those that today's settings withhold as secret."""
    git, policy, memory = Git(ctx.root), Policy(ctx.settings), secret_memory(ctx)
    tree = {
        path: entry
        for path, entry in git.tree(commit).items()
        if entry[0] != SUBMODULE and path != PROJECT_CONFIG.encode() and not policy.withholds(path)
        if path not in memory.copies and entry[1] not in memory.contents
    }
    blobs = git.blobs([oid for _, oid in tree.values()], policy.file_limit)
    for (path, (mode, _)), data in zip(tree.items(), blobs, strict=True):
        if data is not None and not policy.withholds(path, is_key=is_private_key(data)):
            yield path, mode, data


def _commits(ctx: Context, case: Case, variant: Variant) -> Iterator[bytes]:
    """Yield the fast-import stream for a case's before and after commits."""
    twin, modes = case.twins[variant], {}
    for files in (twin.before, twin.after):
        yield fast_import.commit(b"main")
        if files is twin.before and case.surroundings:
            for path, mode, data in _surroundings(ctx, case.surroundings):
                modes[path] = mode
                yield fast_import.file(path, mode, data)
        for name, text in files.items():
            yield fast_import.file(name.encode(), modes.get(name.encode(), FILE), text.encode())


def stage(ctx: Context, case: Case, variant: Variant, folder: Path) -> None:
    """Make a repository in `folder` whose last commit is this variant of the case."""
    write_empty_repository(folder / ".git")
    fast_import.run(Git(folder, switched_off=("ignoreCase",)), _commits(ctx, case, variant))
