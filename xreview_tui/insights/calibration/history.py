"""Cases from a project's own small fixes. Undoing a fix is the defect, and the fix is its control.

Nothing here writes to the project.
"""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import unified_diff
from pathlib import PurePosixPath

from msgspec import Struct

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import one_line
from xreview_tui.insights.calibration.corpus import Case, Files, Twin
from xreview_tui.insights.calibration.oracle import self_test
from xreview_tui.snapshot.bulk import holds_private_key
from xreview_tui.snapshot.git import EXECUTABLE, FILE, Git
from xreview_tui.snapshot.policy import Policy, is_output
from xreview_tui.workflow.context import Context

MOST_COMMITS = 2000
MOST_FILES = 2
MOST_LINES = 20
_LARGEST_FILE = 200_000

_FIX = re.compile(r"\b(bug-?fix|hot-?fix|fix(e[sd])?|bugs?|regression)\b", re.IGNORECASE)
_COSMETIC = re.compile(
    r"\b(typos?|spelling|lint\w*|format(ting)?|whitespace|style|docs?|docstrings?|comments?|readme"
    r"|warnings?|mypy|flake8|ruff|eslint|clippy|revert)\b",
    re.IGNORECASE,
)
_TELLTALE = re.compile(rf"{_FIX.pattern}|\b(issue|CVE-\d+)\b|\s#\d{{2,}}\b", re.IGNORECASE)
_COMMENT = re.compile(r"\s*(#(?!\s*(include|define|if|el|endif)|\[)|//|/\*|\*[ /]|\*$|-- |$)")
_TEST = re.compile(
    r"(^|/)(tests?|specs?|__tests__|testdata|fixtures)/|(^|/)(test_|conftest\.)"
    r"|[._-](tests?|spec)\.\w+$|[a-z]Tests?\.\w+$"
)
_SUFFIXES = {
    "python": ".py",
    "javascript": ".js .mjs .cjs .jsx .vue .svelte",
    "typescript": ".ts .tsx .mts",
    "c": ".c .h",
    "c++": ".cc .cpp .cxx .hpp",
    "bash": ".sh .bash",
    "go": ".go",
    "rust": ".rs",
    "ruby": ".rb",
    "java": ".java",
    "kotlin": ".kt",
    "c#": ".cs",
    "other": ".swift .php .scala .lua .ex .exs .erl .hs .ml .dart .zig .sql .m .pl .r .jl .clj",
}
_LANGUAGES = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


class Harvest(Struct, frozen=True):
    cases: list[Case]
    skipped: dict[str, int]  # fix commits that could not be used, by reason


class _Unusable(Exception):
    pass


def reader(ctx: Context) -> Git:
    # In a partial clone, git would otherwise fetch into the project whatever it is asked for.
    return Git(ctx.root, {"GIT_NO_LAZY_FETCH": "1"})


def harvest(ctx: Context, limit: int, language: str | None = None) -> Harvest:
    """The newest usable fixes."""
    git = reader(ctx)
    if not ctx.is_git or git.commit("HEAD") is None:
        raise XreviewError(
            "not_git",
            "--from-history needs a git project with commits.",
            "Leave it out to use the shipped corpus, or name a project with -C.",
        )
    policy, cases, skipped = Policy(ctx.settings), list[Case](), Counter[str]()
    for commit, parent, subject in _log(git, f"--max-count={MOST_COMMITS}", "HEAD"):
        if len(cases) == limit:
            break
        if not _FIX.search(subject):
            continue
        try:
            case = _case(git, policy, commit, parent, subject)
        except _Unusable as reason:
            skipped[str(reason)] += 1
        else:
            cases += [case] if language in (None, case.language) else []
    return Harvest(cases, dict(skipped.most_common()))


def cases_at(ctx: Context, commits: list[str]) -> list[Case]:
    """Those of the commits that still make a case."""
    git, policy, cases = reader(ctx), Policy(ctx.settings), []
    present = [commit for commit in commits if git.commit(commit)]
    for entry in _log(git, "--no-walk=unsorted", *present) if present else ():
        try:
            cases.append(_case(git, policy, *entry))
        except _Unusable:
            continue  # The caller sees that it is missing.
    return cases


def _log(git: Git, *selection: str) -> Iterator[tuple[str, str, str]]:
    options = ("--min-parents=1", "--max-parents=1", "--encoding=UTF-8", "--format=%H %P %s")
    for line in git.run("rev-list", *options, *selection, "--").split(b"\n")[1::2]:
        commit, parent, subject = line.decode(errors="replace").split(" ", 2)
        yield commit, parent, subject


def _language(path: str) -> str | None:
    return None if _TEST.search(path) else _LANGUAGES.get(PurePosixPath(path).suffix.lower())


def _changed_code(git: Git, policy: Policy, commit: str, parent: str) -> tuple[Files, Files]:
    """The source files before and after. The fix's tests and notes would give it away."""
    fields = git.run("diff-tree", "-r", "-z", "--no-renames", parent, commit).split(b"\0")[:-1]
    changed = {
        path: about.decode().lstrip(":").split()
        for about, path in zip(fields[::2], fields[1::2], strict=True)
        if _language(path.decode(errors="replace"))
    }
    if not changed:
        raise _Unusable("changes no source file")
    if len(changed) > MOST_FILES:
        raise _Unusable("too large")
    if any(int(mode, 8) not in (FILE, EXECUTABLE) for row in changed.values() for mode in row[:2]):
        raise _Unusable("adds or removes a file")
    old, new = {}, {}
    for path, row in changed.items():
        first, second = git.blobs(row[2:4], min(_LARGEST_FILE, policy.file_limit))
        if first is None or second is None:
            raise _Unusable("too large")
        is_key = holds_private_key(first) or holds_private_key(second)
        if policy.withholds(path, is_key=is_key) or is_output(path):
            raise _Unusable("changes a withheld file")
        try:
            old[path.decode()], new[path.decode()] = first.decode(), second.decode()
        except UnicodeDecodeError:
            raise _Unusable("not UTF-8") from None
    return old, new


def _changed_lines(old: Files, new: Files) -> list[str]:
    diffs = (unified_diff(old[path].split("\n"), new[path].split("\n"), n=0) for path in old)
    return [line[1:] for diff in diffs for line in list(diff)[2:] if line[0] != "@"]


def _case(git: Git, policy: Policy, commit: str, parent: str, subject: str) -> Case:
    if _COSMETIC.search(subject):
        raise _Unusable("cosmetic")
    old, new = _changed_code(git, policy, commit, parent)
    lines = _changed_lines(old, new)
    if len(lines) > MOST_LINES:
        raise _Unusable("too large")
    if all(map(_COMMENT.match, lines)):
        raise _Unusable("cosmetic")
    if any(map(_TELLTALE.search, lines)):
        raise _Unusable("its lines say that it is a fix")
    case = Case(
        name=commit,
        language=_language(next(iter(old))) or "other",
        kind="undone fix",
        about=one_line(subject),
        task=None,
        twins={"defect": Twin(new, old), "control": Twin(old, new)},
        surroundings=parent,
    )
    if any(check.failed for check in self_test([case])):
        raise _Unusable("the oracle's self-test fails on it")
    return case
