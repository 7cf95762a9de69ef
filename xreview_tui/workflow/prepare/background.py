"""What a reviewer would otherwise have to look up: callers, tests, history and commit messages.

Only files that are in the reviewer's copy are named, and every text is masked.
"""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from functools import cache
from itertools import islice, takewhile

from xreview_tui.core import definitions, diffs
from xreview_tui.core.coverage import FileKind
from xreview_tui.core.file_kinds import is_test
from xreview_tui.core.gate import Task
from xreview_tui.core.reviews import Request, Scope
from xreview_tui.core.text import clip, decode, one_line, path_text, quoted
from xreview_tui.core.wording import counted
from xreview_tui.prompts.compose import Document
from xreview_tui.snapshot import commits, uses
from xreview_tui.snapshot.git import LINK, Git, GitError
from xreview_tui.snapshot.policy import MATERIAL
from xreview_tui.snapshot.selection import Selection
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.scopes import Snapshot
from xreview_tui.workflow.queries.secrets import redacted

# A prompt that shows only what is new leaves these in the copy.
ABOUT_WHOLE_CHANGE = (f"{MATERIAL}/map.txt", f"{MATERIAL}/history.txt")

_MAX_FILES = 40
_MAX_NAMES = 16
_MAX_SOURCE_BYTES = 500_000
_MAX_PLACES = 5
_SEARCH_WORK = {"uses": 220_000_000, "tests": 80_000_000}  # in bytes times names
_MAX_HISTORY = 3
_MAX_CHARS = 12_000
_COMMENT = re.compile(rb"\s*(#+ |//|/\*|\* )")
_ONE_LANGUAGE = (
    [".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".vue", ".svelte"],
    [".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".m", ".mm"],
    [".java", ".kt", ".scala", ".groovy"],
    [".py", ".pyi", ".pyx"],
)

Redacts = Callable[[bytes], str]
Definition = tuple[str, int, bool]  # its file and line, and whether that is of the new version


def gather(
    ctx: Context,
    request: Request,
    scope: Scope,
    task: Task | None,
    snapshot: Snapshot,
    kinds: dict[str, FileKind],
) -> list[Document]:
    """Return the documents on the changed code's uses, its history and its commit messages."""
    selection, secrets = snapshot.selection, snapshot.masker.learned
    if not selection.diff:
        return []

    def safe(text: bytes) -> str:
        return redacted(ctx, text.decode(errors="replace"), secrets)

    git = Git(ctx.root)
    status = {change.path: change.status for change in selection.changes}
    # What was there before has callers that the diff does not show.
    paths = sorted(
        (path for path, kind in kinds.items() if kind == "source"),
        key=lambda path: (is_test(path), status.get(path) == "added"),
    )[:_MAX_FILES]
    older = [path for path in paths if status.get(path) != "added"]
    found = {
        "map": (
            "where the changed definitions are used, by a search for their names",
            _map(selection, paths),
        ),
        "history": (
            "the latest commits to the changed files, before this work",
            _history(git, scope.base, older, safe),
        ),
        "commits": (
            "the author's commit messages, unverified, the newest first",
            _messages(git, scope, task, safe) if ctx.is_git and not request.cold else (),
        ),
    }
    texts = {name: "\n".join(lines) for name, (_, lines) in found.items()}
    return [
        Document(found[name][0], f"{MATERIAL}/{name}.txt", clip(text, _MAX_CHARS))
        for name, text in texts.items()
        if text
    ]


def _changed_definitions(
    selection: Selection, paths: list[str]
) -> Iterator[tuple[str, Definition]]:
    """Yield the name and place of each definition that contains a changed line, outside tests."""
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


def _candidates(selection: Selection, paths: Collection[str]) -> tuple[list[bytes], int]:
    """Return the files to search, the nearest first; and how many of them are in `paths`."""
    suffixes = {posixpath.splitext(path)[1] for path in paths}
    suffixes.update(*(kin for kin in _ONE_LANGUAGE if not suffixes.isdisjoint(kin)))
    endings = tuple(suffix.encode() for suffix in suffixes if suffix)
    own = {path.encode() for path in paths}
    folders = {posixpath.dirname(path) for path in own}
    # A module's tests are often far from it, and named for it.
    stems = re.compile(b"|".join(re.escape(posixpath.basename(p).split(b".")[0]) for p in own))

    @cache
    def distance(folder: bytes) -> int:
        return min(_distance(folder, one) for one in folders)

    ranks = {}
    for path, entry in selection.files.items():
        if (path.endswith(endings) or path in own) and entry.mode != LINK:
            folder, _, name = path.rpartition(b"/")
            ranks[path] = -1 if path in own else 0 if stems.search(name) else distance(folder)
    return sorted(ranks, key=ranks.__getitem__), len(own)


def _distance(one: bytes, other: bytes) -> int:
    """Return the number of steps between two folders."""
    first, second = (folder.split(b"/") if folder else [] for folder in (one, other))
    same = takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))
    return len(first) + len(second) - 2 * len([*same])


def _is_use(name: str, line: bytes) -> bool:
    """Whether a line that has the name is neither a comment nor its definition."""
    defined = definitions.enclosing([line.decode(errors="replace")], {1})
    return not _COMMENT.match(line) and (name, 1) not in defined


def _map(selection: Selection, paths: list[str]) -> Iterator[str]:
    """Yield the lines that list each changed definition with its uses and tests."""
    changed = list(islice(_changed_definitions(selection, paths), _MAX_NAMES + 1))
    if len(changed) > _MAX_NAMES:
        yield f"Only the first {_MAX_NAMES} definitions are listed."
    if not (changed := changed[:_MAX_NAMES]):
        return
    files, own = _candidates(selection, {path for _, (path, _, _) in changed})
    names, tests = {name for name, _ in changed}, {f for f in files if is_test(path_text(f))}
    found = {}
    for label, work in _SEARCH_WORK.items():
        among = [file for file in files if (file in tests) == (label == "tests")]
        found[label], left = uses.search(
            selection, among, names, _is_use, _MAX_PLACES + 1, work, at_least=own
        )
        if left:
            yield f"The {counted(left, 'farthest file')} went unsearched for {label}."
    for name, (path, line, is_new) in changed:
        yield f"{name}, at {quoted(path)}:{line}{'' if is_new else ' before the change'}"
        for label in found:
            yield from _places(label, found[label][name], path.encode(), selection)


def _places(
    label: str, by_file: list[list[uses.Match]], own: bytes, selection: Selection
) -> Iterator[str]:
    """Yield the lines for the nearest matches, one from each file before a second from any."""
    files = sorted(by_file, key=lambda matches: _distance(matches[0][0], own))
    ranked = [matches[n] for n in range(_MAX_PLACES + 1) for matches in files if n < len(matches)]
    more = f" (the nearest {_MAX_PLACES}; there are more)" * (len(ranked) > _MAX_PLACES)
    yield f"  {label}{more}:" + " none found" * (not ranked)
    for path, line, text in ranked[:_MAX_PLACES]:
        shown = one_line(text.decode(errors="replace"), 120)
        yield f"    {quoted(path_text(path))}:{line}: {shown}"


def _history(git: Git, base: str | None, paths: list[str], safe: Redacts) -> Iterator[str]:
    """Yield each file's name, and the latest commits to it before this work."""
    try:
        found = commits.recent_commits(git, base, paths) if base and paths else {}
    except GitError as error:  # A clone without its old trees can still be reviewed.
        yield f"Unknown: {error.message}"
        return
    for path in filter(found.get, paths):
        yield quoted(path)
        yield from (f"  {one_line(safe(line), 140)}" for line in found[path][:_MAX_HISTORY])


def _messages(git: Git, scope: Scope, task: Task | None, safe: Redacts) -> Iterator[str]:
    """Yield the messages of the commits that belong to the work."""
    base = scope.base
    if scope.kind not in (
        "commit",
        "branch",
        "base",
        "task",
    ):  # These are the latest part of the task.
        if task is None or task.base_unknown or scope.kind == "paths":
            return
        base = task.base
    if (tip := scope.commit or git.commit("HEAD")) and tip != base:
        yield from (
            clip(safe(text).strip(), 2000) + "\n" for text in commits.messages(git, base, tip)
        )
