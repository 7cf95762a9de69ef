"""The project's content, as the gate sees it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

from xreview_tui.config.files import write_atomically
from xreview_tui.config.home import make_private_folder
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.reviews import Base
from xreview_tui.core.text import path_text
from xreview_tui.snapshot.content import Content, stored_content, without_outputs
from xreview_tui.snapshot.git import Git, Tree
from xreview_tui.snapshot.last_digest import Look, begin_look
from xreview_tui.snapshot.own_index import FROM_FILES
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import SILENT, Observer

_OUTPUT_SUFFIXES = (".json", ".jsonl", ".sarif", ".md", ".csv")


def outputs(ctx: Context) -> frozenset[bytes]:
    """Return the paths of the files that xreview wrote, which are no part of the content.

    An export that someone has since rewritten is theirs, and part of the content again.
    """

    def is_ours(name: str, written: str) -> bool:
        path = ctx.root / name
        return not (written and path.is_file()) or sha256(path.read_bytes()).hexdigest() == written

    known = ctx.ledger.facts(ctx.project_id, "output", str)
    for project_id in ctx.worktree_ids():
        known |= ctx.ledger.facts(project_id, "report", str)
    return frozenset(name.encode() for name, written in known.items() if is_ours(name, written))


def register_output(ctx: Context, path: Path, data: bytes | None = None) -> None:
    """Keep a file that xreview writes into the project from making a PASS stale.

    `data` is what will be written. A verdict file gives none, since each gate rewrites it.
    """
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(ctx.root):
        return
    name = os.fsencode(real.relative_to(ctx.root))
    is_tracked = name not in outputs(ctx) and ctx.is_git and name in Git(ctx.root).index()[0]
    if is_tracked or real.suffix.lower() not in _OUTPUT_SUFFIXES:
        raise XreviewError(
            "bad_output",
            f"{path} cannot be an output: it would drop out of every review.",
            f"Write outside the project, or to an untracked {', '.join(_OUTPUT_SUFFIXES)} file.",
        )
    ctx.ledger.save_fact(
        ctx.register(), "output", path_text(name), "" if data is None else sha256(data).hexdigest()
    )


def cache_file(ctx: Context, kind: str) -> Path:
    """Return the path of the project's cache of this kind."""
    folder = ctx.root.stat()
    return ctx.home / "cache" / f"{folder.st_dev}-{folder.st_ino}.{kind}"


def _keep_home_out(ctx: Context) -> None:
    """Have git ignore xreview's own folder if it lies inside the project, or else refuse."""
    home = ctx.home.resolve()
    if not home.is_relative_to(ctx.root):
        return
    if home == ctx.root or not ctx.is_git:
        raise XreviewError(
            "home_in_project",
            f"xreview's own folder, {home}, is inside the project.",
            "Run it in the project's own folder, or move XREVIEW_HOME.",
        )
    if not (home / ".gitignore").exists():
        make_private_folder(home)
        (home / ".gitignore").write_text("*\n")


def present(
    ctx: Context, observer: Observer = SILENT, only: tuple[str, ...] = (), for_review: bool = False
) -> Content:
    """Survey the working tree. A project's first survey `for_review` also looks for secrets."""
    from xreview_tui.snapshot.survey import survey  # `check` often needs none.

    _keep_home_out(ctx)
    limits = ctx.settings.limits
    scan = for_review and not cache_file(ctx, "secrets").exists()
    return survey(
        ctx.root,
        limits,
        cache_file(ctx, "hashes"),
        outputs(ctx),
        observer.progress,
        only,
        scan=scan,
    )


def look(ctx: Context) -> Look:
    """Start the look that gives the working tree's digest, if it is large and as last surveyed."""
    return begin_look(ctx.root, ctx.settings.limits, cache_file(ctx, "hashes"), outputs(ctx))


@contextmanager
def looking_ahead(ctx: Context) -> Iterator[Look]:
    """Let git look at the files while the caller imports a use case and finds the task.

    The look is about this moment, so it serves only the first `Work` of the block.
    """
    begun = cache(look(ctx))
    try:
        yield begun
    finally:
        begun()  # No git is left running.


def present_digest(ctx: Context) -> str:
    return look(ctx)() or present(ctx).digest()


def committed(ctx: Context, ref: str) -> Content:
    """Return the content of a commit, without xreview's outputs."""
    git = Git(ctx.root)
    return stored_content(ctx.root, git.tree(git.require_commit(ref)), outputs(ctx))


def committed_digest(ctx: Context, commit: str) -> str:
    """Return a commit's digest. A large one's is kept, since listing its files takes long."""
    kept, key = cache_file(ctx, "commit"), f"{commit} {sorted(outputs(ctx))} ".encode()
    with suppress(OSError):  # Then it is only slower.
        if (known := kept.read_bytes()).startswith(key):
            return known.removeprefix(key).decode()
    found = committed(ctx, commit)
    digest = found.digest()
    if len(found.entries) >= FROM_FILES:
        with suppress(OSError):
            write_atomically(kept, key + digest.encode())
    return digest


def base_tree(ctx: Context, base: Base) -> Tree:
    """Return the tree that a diff starts from, with its pinned files at their earlier commit."""
    git, pinned = Git(ctx.root), set(base.pinned)
    tree = git.tree(base.commit)
    if pinned:
        tree = {path: item for path, item in tree.items() if path_text(path) not in pinned}
        tree |= {p: item for p, item in git.tree(base.pinned_at).items() if path_text(p) in pinned}
    return without_outputs(tree, outputs(ctx))


def staged(ctx: Context, index_file: str | None = None) -> Content:
    """Return the content of git's index.

    `index_file` is the one that git names to a commit hook.
    """
    git = Git(ctx.root, {"GIT_INDEX_FILE": index_file} if index_file else None)
    if git.run("ls-files", "--unmerged"):
        raise XreviewError("unmerged", "The index has unresolved conflicts.", "Resolve them first.")
    return stored_content(ctx.root, git.index()[0], outputs(ctx))
