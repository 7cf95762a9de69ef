"""Where a gate's checks run: the project, or a clean checkout of the commit under review.

A checkout in another folder is not enough. An editable install, PYTHONPATH or an absolute path
leads back to the project, where the check would find uncommitted edits. So the checkout is mounted
over the project, for the check's processes alone. Where that cannot be done, the gate is refused,
unless only notes differ from the commit. So it is if pip has copied an edit into an environment.
"""

import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.results import GateDenied
from xreview_tui.core.text import path_text
from xreview_tui.core.wording import short_list
from xreview_tui.runtime.command import run_command
from xreview_tui.runtime.confinement import find_confinement
from xreview_tui.snapshot.changes import differing
from xreview_tui.snapshot.content import Content
from xreview_tui.snapshot.git import SUBMODULE, Git
from xreview_tui.snapshot.repository import common_dir, exclude
from xreview_tui.snapshot.survey import survey
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries import content
from xreview_tui.workflow.tasks.packages import installed_edits, package_folders

Shell = Callable[[str, Path], list[str]]  # the argv that runs a command in a folder

_PROBE_SEC = 30
_STASH = "Stash the rest (git stash -u), so that the checks run in the project."
# Prose that no import reaches: it lies at the top, or among the documents.
_NOTE = re.compile(r"(?i)((docs?|notes?)/.*|[^/]*)\.(md|rst|adoc)|(notes?|todo)(\.txt)?")


class Checkout(Struct, frozen=True):
    """The folder in which checks run, and how a command gets there."""

    folder: Path  # where its files are
    cwd: Path  # where a check sees them
    prefix: tuple[str, ...] = ()  # the argv that mounts the one on the other

    def argv(self, shell: Shell, command: str) -> list[str]:
        return [*self.prefix, *shell(command, self.cwd)]

    def content(self, ctx: Context) -> Content:
        if self.folder == ctx.root:
            return content.present(ctx)
        return survey(self.folder, ctx.settings.limits, outputs=content.outputs(ctx))


def differing_paths(old: Content, new: Content) -> list[str]:
    return [path_text(path) for path, _, _ in differing(old.tree(), new.tree())]


@contextmanager
def checkout_of(
    ctx: Context, wanted: Content, commit: str | None, shell: Shell, for_advice: bool = False
) -> Iterator[Checkout]:
    """Provide a place in which a check finds exactly this content, or raise GateDenied.

    `for_advice` does without the mount, unless Python's imports may lead back to the project.
    """
    dirty = differing_paths(wanted, content.present(ctx)) if commit else []
    if not commit or not dirty:
        yield Checkout(ctx.root, ctx.root)
        return
    Git(ctx.root).require_fetched("--no-walk", commit)
    with tempfile.TemporaryDirectory(prefix="xreview-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve() / ctx.root.name
        _check_out(ctx.root, commit, folder, "--shared")
        apart = Checkout(folder, folder)
        if apart.content(ctx).digest() != wanted.digest():
            raise _denied("A clean checkout differs from the commit, so no check can run on that.")
        packages = [name for name in package_folders(ctx.root) if _has_room(folder, name)]
        if copied := installed_edits(ctx.root, packages, folder, dirty):
            raise _denied(
                f"A check could import pip's copy of these, which is not what is committed: "
                f"{short_list(copied)}.",
                "Install the project as editable (pip install -e .), or commit them.",
            )
        exclude(folder / ".git", packages)  # Whichever rule ignores them in the project.
        if mounted := _mounted(ctx, folder, packages, shell):
            yield mounted
        elif code := _within_reach(dirty, packages, for_advice):
            raise _denied(
                "Without bubblewrap, a check could use these in place of what is committed: "
                f"{short_list(code)}."
            )
        else:
            _link(ctx.root, folder, packages)
            yield apart


def _within_reach(dirty: list[str], packages: list[str], for_advice: bool) -> list[str]:
    """Return the project's edited files that a check in an unmounted checkout might use."""
    if not for_advice:
        return [path for path in dirty if not _NOTE.fullmatch(path)]
    has_environment = packages or os.environ.keys() & {"VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH"}
    return [path for path in dirty if has_environment and path.endswith(".py")]


def _denied(cause: str, hint: str = _STASH) -> GateDenied:
    return GateDenied("check_failed", f"The gate fails, and no round was used. {cause}", hint, ())


def _check_out(source: Path, commit: str, folder: Path, *options: str) -> None:
    """Clone a repository at a commit, with its branches and its checked-out submodules."""
    Git(source).run("clone", "-q", "--mirror", *options, "--", ".", str(folder / ".git"))
    git = Git(folder)
    git.run("config", "core.bare", "false")
    git.run("config", "--remove-section", "remote.origin")  # A push would overwrite the project.
    git.run("checkout", "-q", "--detach", commit)
    for path, (mode, oid) in git.tree(commit).items():
        inner = source / os.fsdecode(path)
        if mode == SUBMODULE and (inner / ".git").exists() and Git(inner).commit(oid):
            # Not shared: its objects lie in a folder that the checkout will cover.
            _check_out(inner, oid, folder / os.fsdecode(path))


def _has_room(folder: Path, name: str) -> bool:
    """Whether the checkout lacks this path, and no link of the commit's leads it elsewhere."""
    return not os.path.lexists(folder / name) and (folder / name).resolve() == folder / name


def _link(root: Path, folder: Path, names: list[str]) -> None:
    """Link each of these paths in the checkout to what it is in the project."""
    for name in names:
        if not os.path.lexists(folder / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).symlink_to((root / name).resolve())


def _mounted(ctx: Context, folder: Path, packages: list[str], shell: Shell) -> Checkout | None:
    """Return the checkout mounted over the project, with its packages. None if that cannot be."""
    try:
        confinement = find_confinement(ctx.root)
    except XreviewError:
        return None
    root, git_dir = ctx.root, common_dir(ctx.root)
    if not confinement.mounts or git_dir is None:
        return None
    words: list[str | Path] = [confinement.program, "--die-with-parent", "--dev-bind", "/", "/"]
    words += ["--bind", folder, root]
    # The checkout borrows its objects from a folder that it now covers.
    words += ["--ro-bind", git_dir / "objects", root / ".git" / "objects"]
    links = [name for name in packages if (root / name).is_symlink()]
    _link(root, folder, links)
    for name in packages:
        if name not in links:
            words += ["--bind", root / name, root / name]
    mounted = Checkout(folder, root, tuple(map(str, (*words, "--chdir", root, "--"))))
    probe = run_command(mounted.argv(shell, "true"), root, dict(os.environ), _PROBE_SEC)
    return mounted if probe.exit_code == 0 else None
