"""From a request to what exactly will be reviewed."""

import os
from hashlib import sha256
from pathlib import Path

from msgspec import Struct

from xreview_tui.core.errors import XreviewError, over_limit_error
from xreview_tui.core.gate import Task
from xreview_tui.core.reviews import Request, Scope
from xreview_tui.core.text import decode, path_text, short_list
from xreview_tui.snapshot.beside import beside
from xreview_tui.snapshot.bulk import holds_private_key
from xreview_tui.snapshot.content import touches, without_outputs
from xreview_tui.snapshot.git import Git, Tree
from xreview_tui.snapshot.policy import BUILD_FOLDERS, MATERIAL, Policy, is_output
from xreview_tui.snapshot.selection import Selection, select
from xreview_tui.workflow.context import Context, Observer
from xreview_tui.workflow.queries import content
from xreview_tui.workflow.tasks.bases import fork_point

PLAN_FILE = f"{MATERIAL}/plan.md"
_MAX_ATTACHED = 2000
_NOT_OF_THE_PROJECT = "ignored, empty or gone"


class Snapshot(Struct, frozen=True):
    """A subject as it is right now."""

    selection: Selection
    plan: str | None
    external: dict[str, bytes]
    digest: str


def absolute(ctx: Context, name: str) -> Path:
    """With links resolved in its folders, but not in its last part."""
    path = Path(os.path.abspath(ctx.cwd / os.path.expanduser(name)))
    if not os.path.lexists(path):
        raise XreviewError("no_such_path", f"Path does not exist: {name}.", "Check its spelling.")
    return path.resolve() if path.resolve() == ctx.root else path.parent.resolve() / path.name


def resolve(ctx: Context, request: Request, task: Task | None) -> Scope:
    given = {
        "--base": request.base,
        "--staged": request.staged,
        "--commit": request.commit,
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
        return Scope("plan", plan=path_text(os.fsencode(absolute(ctx, request.plan))))
    if request.commit is not None:
        commit = git.require_commit(request.commit)
        return Scope("commit", _parent(git, commit), commit, paths)
    if request.staged:
        return Scope("staged", git.commit("HEAD"), paths=paths)
    base = None if request.base is None else fork_point(git, request.base)
    # The skill's gate has no other form, so there its paths only say where to look hardest.
    if request.mode == "gate" and task and (not request.paths or request.lenient):
        return Scope("task", _covering(git, base, task), external=external)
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


def _covering(git: Git, base: str | None, task: Task) -> str | None:
    """A gate may look further back than its task's base, never less far."""
    if base is None or base == task.base:
        return task.base
    if task.base and git.is_ancestor(base, task.base):
        return base
    raise XreviewError(
        "base_pinned",
        f"This task's base is pinned at {task.base or 'the empty start'}.",
        "A gate covers the whole task: leave out --base, or use it for an advisory review.",
    )


def _is_ignored(ctx: Context, path: Path) -> bool:
    """By git alone. What xreview itself keeps from reviewers stays subject to those rules."""
    name = os.fsencode(path.relative_to(ctx.root))
    kept_back = path.is_symlink() or is_output(name) or Policy(ctx.settings).withholds(name)
    if not ctx.is_git or path == ctx.root or kept_back:
        return False
    return Git(ctx.root).maybe("check-ignore", "-z", "--stdin", feed=b"./%b\0" % name) is not None


def _paths(ctx: Context, request: Request) -> tuple[tuple[str, ...], tuple[str, ...]]:
    inside, outside = [], []
    for name in request.paths:
        path = absolute(ctx, name)
        if path.is_relative_to(ctx.root) and not (request.lenient and _is_ignored(ctx, path)):
            inside.append(path_text(os.fsencode(path.relative_to(ctx.root))))
        elif request.lenient:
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


def read_attached(ctx: Context, name: str) -> dict[str, bytes]:
    """A file or folder that was named outright, by paths that start at its own name."""
    policy, top = Policy(ctx.settings), Path(name)
    files = [top]
    if top.is_dir():
        found = (Path(folder, file) for folder, _, names in os.walk(top) for file in sorted(names))
        files = [file for file in found if not file.is_symlink()]
    attached = {}
    for file in files:
        inner = os.fsencode(file.relative_to(top.parent))
        if file != top and (policy.withholds(inner) or BUILD_FOLDERS & set(inner.split(b"/"))):
            continue
        if not file.is_file():
            raise XreviewError("no_such_path", f"{file} is not a readable file.", "Check the path.")
        if (size := file.stat().st_size) > policy.file_limit:
            raise over_limit_error(
                f"The size of {file}", size, "limits.file_bytes", policy.file_limit
            )
        data, real = file.read_bytes(), file.resolve()
        known_as = real.relative_to(ctx.root if real.is_relative_to(ctx.root) else real.anchor)
        if policy.is_secret(os.fsencode(known_as), holds_private_key(data[:8192])):
            raise XreviewError(
                "secret_file", f"{file} is a secret file.", "Leave it out, or see secrets.allow."
            )
        attached[path_text(inner)] = data
        if len(attached) > _MAX_ATTACHED:
            raise XreviewError(
                "over_limit", f"{name} holds over {_MAX_ATTACHED:,} files.", "Name fewer."
            )
    return attached


def attach_all(ctx: Context, names: tuple[str, ...], folder: str) -> dict[str, bytes]:
    """Two with one name each keep their own place."""
    attached: dict[str, bytes] = {}
    for number, name in enumerate(names, 1):
        taken = [Path(other).name for other in names].count(Path(name).name) > 1
        prefix = f"{folder}/{number}/" if taken else f"{folder}/"
        attached |= {prefix + inner: data for inner, data in read_attached(ctx, name).items()}
    return attached


def read_snapshot(ctx: Context, scope: Scope, request: Request, observer: Observer) -> Snapshot:
    narrow = scope.kind == "paths" and not request.full_context
    # With outside paths alone, the focus is a name that no file of the project can have.
    focus = scope.paths or (("\0",) if scope.kind == "paths" and scope.external else ())
    at_base = beside(lambda: Git(ctx.root).tree(scope.base))
    if scope.commit:
        found = content.committed(ctx, scope.commit)
    elif scope.kind == "staged":
        found = content.staged(ctx)
    else:
        found = content.present(ctx, observer, focus if narrow else ())
    for name in scope.paths if scope.kind == "paths" else ():
        if not any(touches(path, (name,)) for path in (*found.entries, *found.skipped)):
            found.skipped[name.encode()] = _NOT_OF_THE_PROJECT
    base: Tree | None = None
    if scope.kind != "plan":
        base = without_outputs(at_base(), content.outputs(ctx))
    selection = select(found, base, ctx.settings, focus, narrow)
    plan = None
    if scope.plan:
        if os.path.isdir(scope.plan):
            raise XreviewError(
                "bad_arguments", f"{scope.plan} is a folder.", "Give --plan one file."
            )
        (plan,) = map(decode, read_attached(ctx, scope.plan).values())
    external = attach_all(ctx, scope.external, "external")
    digest = found.digest()
    if plan is not None or (external and scope.kind != "task"):
        digest = sha256(repr((digest, plan, external)).encode()).hexdigest()
    return Snapshot(selection, plan, external, digest)


def require_content(scope: Scope, seen: Snapshot, request: Request) -> None:
    selection = seen.selection
    absent = [item.path for item in selection.withheld if item.reason == _NOT_OF_THE_PROJECT]
    if absent and not request.lenient:
        raise XreviewError(
            "nothing_to_review",
            f"Nothing to review in {short_list(absent)}: ignored by git, or empty.",
            "Name files that belong to the project.",
        )
    if selection.changes or (seen.plan or "").strip() or seen.external:
        return
    if scope.kind == "paths" and selection.files and not request.full_context:
        return  # Files inside a submodule are in the copy, though in no diff.
    if request.lenient and selection.files:
        return
    if hidden := [str(item) for item in selection.withheld if item.changed]:
        raise XreviewError(
            "nothing_to_review",
            "Nothing to review: all that changed is withheld from reviewers: "
            f"{short_list(hidden)}.",
            "A person can `xreview override` the gate, or allow a file with secrets.allow.",
        )
    hint = {
        "plan": "Write the plan first.",
        "staged": "Stage something first.",
    }.get(scope.kind, "For committed work pass --base REF or --commit REF, or name paths.")
    raise XreviewError("nothing_to_review", f"Nothing to review: {scope} is empty.", hint)
