"""What a reviewer would otherwise have to look up: callers, tests, history and commit messages.

Only files that are in the reviewer's copy are named, and every text is masked.
"""

import os
import posixpath
import re
from collections.abc import Iterator
from itertools import islice

from xreview_tui.core import definitions, diffs
from xreview_tui.core.file_kinds import FileKind, is_test
from xreview_tui.core.gate import Task
from xreview_tui.core.masking import mask
from xreview_tui.core.redaction import redact_with
from xreview_tui.core.reviews import Request, Scope
from xreview_tui.core.text import clip, decode, one_line, path_text, quoted
from xreview_tui.prompts.compose import Document
from xreview_tui.snapshot import lookups
from xreview_tui.snapshot.git import LINK, Git, GitError
from xreview_tui.snapshot.policy import MATERIAL
from xreview_tui.snapshot.selection import Selection
from xreview_tui.workflow.context import Context

_MAX_FILES = 40
_MAX_NAMES = 24
_MAX_SOURCE_BYTES = 500_000
_MAX_PLACES = 5
_MAX_HISTORY = 3
_MAX_CHARS = 12_000
_ONE_LANGUAGE = (
    [".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".vue", ".svelte"],
    [".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".m", ".mm"],
    [".java", ".kt", ".scala", ".groovy"],
    [".py", ".pyi", ".pyx"],
)

Definition = tuple[str, int, bool]  # its file and line, and whether that is of the new version


def gather(
    ctx: Context,
    request: Request,
    scope: Scope,
    task: Task | None,
    selection: Selection,
    kinds: dict[str, FileKind],
) -> list[Document]:
    if request.instructions or request.prompt_version == "1" or not selection.diff:
        return []
    git = Git(ctx.root)
    status = {change.path: change.status for change in selection.changes}
    # What was there before has callers that the diff does not show.
    paths = sorted(
        (path for path, kind in kinds.items() if kind == "source"),
        key=lambda path: (is_test(path), status.get(path) == "added"),
    )[:_MAX_FILES]
    older = [path for path in paths if status.get(path) != "added"]
    where = scope.commit or ("--cached" if scope.kind == "staged" else "--untracked")
    found = {
        "map": (
            "where the changed definitions are used, by a search for their names",
            _map(git, selection, paths, where if ctx.is_git else "--no-index"),
        ),
        "history": (
            "the latest commits to the changed files, before this work",
            _history(git, scope.base, older),
        ),
        "commits": (
            "the author's commit messages, unverified, the newest first",
            _messages(git, scope, task) if ctx.is_git and not request.cold else (),
        ),
    }
    texts = {name: "\n".join(lines) for name, (_, lines) in found.items()}
    return [
        Document(found[name][0], f"{MATERIAL}/{name}.txt", clip(text, _MAX_CHARS))
        for name, text in texts.items()
        if text
    ]


def _safe(text: bytes) -> str:
    return redact_with(mask(text).data.decode(errors="replace"), os.environ)


def _changed_definitions(
    selection: Selection, paths: list[str]
) -> Iterator[tuple[str, Definition]]:
    sides = [
        (sign, {path_text(path): data for path, _, data in versions})
        for sign, versions in (("+", selection.new_versions), ("-", selection.old_versions))
    ]
    given = set()
    for path in (path for path in paths if not is_test(path)):
        for sign, sources in sides:
            if not 0 < len(data := sources.get(path, b"")) <= _MAX_SOURCE_BYTES:
                continue
            lines = diffs.parse(selection.diff[path])
            changed = {one.new if sign == "+" else one.old for one in lines if one.sign == sign}
            for name, line in definitions.enclosing(decode(data).split("\n"), changed):
                if (name, path) not in given:
                    given.add((name, path))
                    yield name, (path, line, sign == "+")


def _patterns(paths: list[str]) -> set[str]:
    """A name means something only to files of its own language."""
    suffixes = {re.sub(r"[^\w.]", "?", posixpath.splitext(path)[1]) for path in paths}
    related = (other for kin in _ONE_LANGUAGE if suffixes & set(kin) for other in kin)
    return {f"*{suffix}" for suffix in (*suffixes, *related)}


def _map(git: Git, selection: Selection, paths: list[str], where: str) -> Iterator[str]:
    changed = list(islice(_changed_definitions(selection, paths), _MAX_NAMES + 1))
    if len(changed) > _MAX_NAMES:
        yield f"Only the first {_MAX_NAMES} definitions are listed."
    if not (changed := changed[:_MAX_NAMES]):
        return
    found: dict[str, list[lookups.Match]] = {name: [] for name, _ in changed}
    files = [path for _, (path, _, _) in changed]
    matches, is_all = lookups.uses(git, found, _patterns(files), where)
    if not is_all:
        yield "The search did not finish, so there may be more."
    word = re.compile(rf"\b({'|'.join(found)})\b".encode())
    for match in matches:
        if (entry := selection.files.get(match[0])) and entry.mode != LINK:
            for name in set(word.findall(match[2][:2000])):
                found[name.decode()].append(match)
    for name, (path, line, is_new) in changed:
        yield f"{name}, at {quoted(path)}:{line}{'' if is_new else ' before the change'}"
        own = path.encode()
        others = [m for m in found[name] if not (m[0] == own and _defines(m, name))]
        tests = {file for file in {m[0] for m in others} if is_test(path_text(file))}
        yield from _places("uses", [m for m in others if m[0] not in tests], own, selection)
        yield from _places("tests", [m for m in others if m[0] in tests], own, selection)


def _defines(match: lookups.Match, name: str) -> bool:
    return (name, 1) in definitions.enclosing([match[2].decode(errors="replace")], {1})


def _places(
    label: str, matches: list[lookups.Match], own: bytes, selection: Selection
) -> Iterator[str]:
    """One from each file before a second from any, the nearest files first."""
    by_file: dict[bytes, list[lookups.Match]] = {}
    for match in matches:
        by_file.setdefault(match[0], []).append(match)
    files = sorted(by_file, key=lambda path: -len(posixpath.commonpath([path, own])))
    ranked = [by_file[f][n] for n in range(_MAX_PLACES) for f in files[:9] if n < len(by_file[f])]
    yield f"  {label}: {len(matches) or 'none found'}"
    for path, line, text in ranked[:_MAX_PLACES]:
        # One line of a key does not look like a key.
        shown = "" if selection.files[path].may_hold_key else one_line(_safe(text), 120)
        yield f"    {quoted(path_text(path))}:{line}: {shown}"


def _history(git: Git, base: str | None, paths: list[str]) -> Iterator[str]:
    try:
        found = lookups.recent_commits(git, base, paths) if base and paths else {}
    except GitError as error:  # A clone without its old trees can still be reviewed.
        yield f"Unknown: {error.message}"
        return
    for path in filter(found.get, paths):
        yield quoted(path)
        yield from (f"  {one_line(_safe(line), 140)}" for line in found[path][:_MAX_HISTORY])


def _messages(git: Git, scope: Scope, task: Task | None) -> Iterator[str]:
    base = scope.base
    if scope.kind not in ("commit", "base", "task"):  # These are the latest part of the task.
        if task is None or task.base_unknown or scope.kind == "paths":
            return
        base = task.base
    if (tip := scope.commit or git.commit("HEAD")) and tip != base:
        yield from (
            clip(_safe(text).strip(), 2000) + "\n" for text in lookups.messages(git, base, tip)
        )
