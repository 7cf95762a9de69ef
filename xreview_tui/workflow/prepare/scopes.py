"""From a request to what exactly will be reviewed."""

import os
from hashlib import sha256
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.reviews import Request, Scope
from xreview_tui.core.text import path_text
from xreview_tui.core.wording import short_list
from xreview_tui.snapshot.content import UNREADABLE, FileEntry, touches
from xreview_tui.snapshot.git import Git, Tree
from xreview_tui.snapshot.masks import Masker
from xreview_tui.snapshot.policy import (
    AGENT_CONFIG,
    COPY_OF,
    ENCRYPTED,
    SECRET,
    TOO_LARGE,
    Policy,
    is_output,
)
from xreview_tui.snapshot.selection import Selection
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import Observer
from xreview_tui.workflow.prepare.attachments import known_as, read_external
from xreview_tui.workflow.prepare.other_branch import branch_scope
from xreview_tui.workflow.queries import content
from xreview_tui.workflow.queries.selections import selected
from xreview_tui.workflow.tasks.bases import fork_point

_NOT_OF_THE_PROJECT = "ignored, empty or gone"
_WAYS_IN = {
    AGENT_CONFIG: "To send an agent's config as text, list it in secrets.agent_files.",
    SECRET: "To send a secret, list its file in secrets.allow.",
    COPY_OF: "To send a secret, list its file in secrets.allow.",
    ENCRYPTED: "To send a secret, list its file in secrets.allow.",
    TOO_LARGE: "To send a large file, raise limits.file_bytes.",
    UNREADABLE: "To send an unreadable file, give yourself permission with chmod.",
}


class Snapshot(Struct, frozen=True):
    """What a scope contains right now. `snapshots.freeze` makes the copy of it."""

    selection: Selection
    masker: Masker  # for any other file that goes with these
    plan: str | None
    external: dict[str, bytes]
    digest: str


def absolute(ctx: Context, name: str) -> Path:
    """Return an existing path as absolute, with links resolved in all but its last part."""
    path = Path(os.path.abspath(ctx.cwd / os.path.expanduser(name)))
    if not os.path.lexists(path):
        raise XreviewError("no_such_path", f"Path does not exist: {name}.", "Check its spelling.")
    return path.resolve() if path.resolve() == ctx.root else path.parent.resolve() / path.name


def resolve(ctx: Context, request: Request, whole: Scope | None) -> Scope:
    """Return the scope that a request names. `whole` is that of a gate of the whole task.

    `request.plan` must be absolute.
    """
    given = {
        "--base": request.base,
        "--staged": request.staged,
        "--commit": request.commit,
        "--branch": request.branch,
        "--plan": request.plan,
    }
    flags = [flag for flag, value in given.items() if value not in (None, False)]
    if request.plan is not None and request.paths:
        flags.append("PATH")
    if len(flags) > 1:
        raise XreviewError(
            "bad_arguments", f"{' and '.join(flags)} exclude each other.", "Pass one."
        )
    if flags and flags != ["--plan"] and not ctx.is_git:
        raise XreviewError("not_git", f"{flags[0]} needs a git project.", "Name paths instead.")
    paths, external = _paths(ctx, request)
    git = Git(ctx.root)
    if request.plan is not None:
        return Scope("plan", plan=path_text(os.fsencode(request.plan)))
    if request.commit is not None:
        commit = git.require_commit(request.commit)
        return Scope("commit", _parent(git, commit), commit, paths)
    if request.branch is not None:
        return branch_scope(ctx, request.branch, paths)
    if request.staged:
        return Scope("staged", git.commit("HEAD"), paths=paths)
    if whole:
        return replace(whole, external=external)
    base = None if request.base is None else fork_point(git, request.base)
    if base:
        return Scope("base", base, paths=paths)
    if request.paths:
        return Scope("paths", paths=paths, external=external)
    return Scope("uncommitted", git.commit("HEAD") if ctx.is_git else None)


def _parent(git: Git, commit: str) -> str | None:
    parent = git.commit(f"{commit}^")
    if (
        parent is None
        and b"\nparent " in git.run("cat-file", "commit", commit).partition(b"\n\n")[0]
    ):
        raise XreviewError(
            "no_merge_base",
            "That commit's parent is not in this shallow clone.",
            "Run git fetch --deepen=1.",
        )
    return parent


def _is_ignored(ctx: Context, path: Path) -> bool:
    """Whether git ignores the path. False for what xreview withholds, so that it stays so."""
    name = os.fsencode(path.relative_to(ctx.root))
    kept_back = path.is_symlink() or is_output(name) or Policy(ctx.settings).withholds(name)
    if not ctx.is_git or path == ctx.root or kept_back:
        return False
    return Git(ctx.root).maybe("check-ignore", "-z", "--stdin", feed=b"./%b\0" % name) is not None


def _paths(ctx: Context, request: Request) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the request's paths inside the project, and those outside it."""
    inside, outside = [], []
    for name in request.paths:
        path = absolute(ctx, name)
        if path.is_relative_to(ctx.root) and not (
            request.accepts_any_path and _is_ignored(ctx, path)
        ):
            inside.append(path_text(os.fsencode(path.relative_to(ctx.root))))
        elif request.accepts_any_path:
            outside.append(str(path))
        else:
            raise XreviewError(
                "outside_project",
                f"{name} is outside the project ({ctx.root}).",
                "Use -C to name its project.",
            )
    if "." in inside:
        inside = ["."] if outside else []
    return tuple(dict.fromkeys(inside)), tuple(dict.fromkeys(outside))


def read_snapshot(ctx: Context, scope: Scope, request: Request, observer: Observer) -> Snapshot:
    """Read the scope's files and their diff, and decide what is withheld or masked."""
    narrow = scope.kind == "paths" and not request.full_context
    # With outside paths alone, the focus is a name that no file of the project can have.
    focus = scope.paths or (("\0",) if scope.kind == "paths" and scope.external else ())
    if scope.commit:
        found = content.committed(ctx, scope.commit)
    elif scope.kind == "staged":
        found = content.staged(ctx)
    else:
        found = content.present(ctx, observer, focus if narrow else (), for_review=True)
        if request.overlay:
            laid = {
                f.path.encode(): FileEntry(f.mode, f.oid, raw_oid=f.oid) for f in request.overlay
            }
            found = replace(found, entries=found.entries | laid)
    for name in scope.paths if scope.kind == "paths" else ():
        if not any(touches(path, (name,)) for path in (*found.entries, *found.skipped)):
            found.skipped[name.encode()] = _NOT_OF_THE_PROJECT
    base: Tree | None = None
    if scope.kind != "plan":
        base = content.base_tree(ctx, scope.start)
    selection, masker = selected(ctx, found, base, focus, narrow, observer)
    external = read_external(ctx, scope, masker)
    digest = found.digest()
    if external and scope.kind != "task":
        digest = _digest_with(digest, None, external)
    return Snapshot(selection, masker, None, external, digest)


def with_plan(ctx: Context, snapshot: Snapshot, name: str, plan: str) -> Snapshot:
    """Return the snapshot with a plan added, masked."""
    masked = snapshot.masker.masked(known_as(ctx, Path(name)), plan.encode()).decode()
    return replace(snapshot, plan=masked, digest=_digest_with(snapshot.digest, plan, {}))


def _digest_with(digest: str, plan: str | None, external: dict[str, bytes]) -> str:
    return sha256(repr((digest, plan, external)).encode()).hexdigest()


def _ways_in(selection: Selection) -> list[str]:
    """Return hints on how to send the changed files that were withheld."""
    reasons = {item.reason for item in selection.withheld if item.changed}
    ways = (way for kind, way in _WAYS_IN.items() if any(r.startswith(kind) for r in reasons))
    return list(dict.fromkeys(ways))


def require_content(scope: Scope, snapshot: Snapshot, request: Request) -> None:
    """Refuse a snapshot that has nothing to review."""
    selection = snapshot.selection
    absent = [item.path for item in selection.withheld if item.reason == _NOT_OF_THE_PROJECT]
    if absent and not request.accepts_any_path:
        raise XreviewError(
            "nothing_to_review",
            f"Nothing to review in {short_list(absent)}: ignored by git, or empty.",
            "Name files that belong to the project.",
        )
    if selection.changes or (snapshot.plan or "").strip() or snapshot.external:
        return
    if scope.kind == "paths" and selection.files and not request.full_context:
        return  # Files inside a submodule are in the copy, though in no diff.
    if request.accepts_any_path and selection.files:
        return
    if hidden := [str(item) for item in selection.withheld if item.changed]:
        raise XreviewError(
            "nothing_to_review",
            "Nothing to review: all that changed is withheld from reviewers: "
            f"{short_list(hidden)}.",
            " ".join([*_ways_in(selection), "A person can run `xreview override --reason TEXT`."]),
        )
    hint = {"plan": "Write the plan first.", "staged": "Stage something first."}.get(
        scope.kind, "For committed work pass --base REF or --commit REF, or name paths."
    )
    raise XreviewError("nothing_to_review", f"Nothing to review: {scope} is empty.", hint)
