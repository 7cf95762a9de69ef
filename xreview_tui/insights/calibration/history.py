"""Cases from a project's own small fixes. Undoing a fix is the defect, and the fix is its control.

Nothing here writes to the project.

A fix is a recent commit whose subject says so, and which changes a few lines of existing source.
Its comments are taken out of both sides, since they would give the answer away. It is passed over
if it changes only comments, layout or annotations, was undone later, touches a withheld file, or
has tests that pass without it. The reviewer gets the project as it was before the fix.
"""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher, unified_diff
from pathlib import PurePosixPath

from msgspec import Struct

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.file_kinds import is_test
from xreview_tui.core.text import one_line
from xreview_tui.insights.calibration.corpus import Case, Files, Twin
from xreview_tui.insights.calibration.oracle import self_test
from xreview_tui.insights.calibration.own_tests import OwnTests
from xreview_tui.insights.calibration.prose import behaviour, without_changed_comments
from xreview_tui.snapshot.bulk import is_private_key
from xreview_tui.snapshot.git import EXECUTABLE, FILE, Git
from xreview_tui.snapshot.policy import Policy, is_output
from xreview_tui.workflow.context import Context

MOST_COMMITS = 2000
MOST_FILES = 2
MOST_LINES = 20
_MOST_WITH_COMMENTS = 100
_LARGEST_FILE = 200_000

_FIX = re.compile(r"\b(bug-?fix|hot-?fix|fix(e[sd])?|bugs?|regression)\b", re.IGNORECASE)
_COSMETIC = re.compile(
    r"\b(typos?|spelling|lint\w*|format(ting)?|whitespace|style|docs?|docstrings?|comments?|readme"
    r"|warnings?|typing|type[- ]?(hint|annotation|check)\w*"
    r"|pyright|mypy|flake8|ruff|eslint|clippy|revert)\b",
    re.IGNORECASE,
)
_TELLTALE = re.compile(rf"{_FIX.pattern}|\b(issue|CVE-\d+)\b|\s#\d{{2,}}\b", re.IGNORECASE)
_CONSTANT = re.compile(r"(?:(?:export|const|#define) +)*(_?[A-Z][A-Z_0-9]+)\b *(?:[=:]|[\d\"(])")
_TEST_SUPPORT = re.compile(r"(^|/)(fixtures/|test_|conftest\.)")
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
    tested: frozenset[str] = frozenset()  # cases that the fix's own test shows to be a defect


class _Unusable(Exception):
    pass


def harvest(ctx: Context, limit: int, language: str | None = None) -> Harvest:
    """Make up to `limit` cases from the project's newest usable fixes."""
    git = Git(ctx.root)
    if not ctx.is_git or git.commit("HEAD") is None:
        raise XreviewError(
            "not_git",
            "--from-history needs a git project with commits.",
            "Leave it out to use the shipped corpus, or name a project with -C.",
        )
    git.require_fetched(f"--max-count={MOST_COMMITS}", "HEAD")
    policy, cases, skipped = Policy(ctx.settings), list[Case](), Counter[str]()
    own_tests, tested = OwnTests(ctx), set()
    for commit, parent, subject in _log(git, f"--max-count={MOST_COMMITS}", "HEAD"):
        if len(cases) == limit:
            break
        if not _FIX.search(subject):
            continue
        try:
            case = _case(git, policy, commit, parent, subject)
            if language in (None, case.language):
                if _is_shown_by_test(git, own_tests, case):
                    tested.add(commit)
                cases.append(case)
        except _Unusable as reason:
            skipped[str(reason)] += 1
    return Harvest(cases, dict(skipped.most_common()), frozenset(tested))


def cases_at(ctx: Context, commits: list[str]) -> list[Case]:
    """Make a case of each of these commits that still gives one."""
    git, policy, cases = Git(ctx.root), Policy(ctx.settings), []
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


def _is_for_tests(path: str) -> bool:
    return is_test(path) or _TEST_SUPPORT.search(path) is not None


def _language(path: str) -> str | None:
    return None if _is_for_tests(path) else _LANGUAGES.get(PurePosixPath(path).suffix.lower())


def _changed_code(git: Git, policy: Policy, commit: str, parent: str) -> tuple[Files, Files]:
    """Return the source files before and after, without the tests, which give a fix away."""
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
        is_key = is_private_key(first) or is_private_key(second)
        if policy.withholds(path, is_key=is_key) or is_output(path):
            raise _Unusable("changes a withheld file")
        try:
            old[path.decode()], new[path.decode()] = first.decode(), second.decode()
        except UnicodeDecodeError:
            raise _Unusable("not UTF-8") from None
    return old, new


def _changed_lines(old: Files, new: Files) -> list[str]:
    """Return the added and removed lines, each with its sign."""
    diffs = (unified_diff(old[path].split("\n"), new[path].split("\n"), n=0) for path in old)
    return [line for diff in diffs for line in list(diff)[2:] if line[0] != "@"]


def _code_alone(old: Files, new: Files) -> tuple[Files, Files]:
    """Drop the comments that the fix changes, and the files where that is all it changes."""
    before, after = {}, {}
    for path in old:
        then, now = without_changed_comments(path, old[path], new[path])
        meanings = [behaviour(path, text) for text in (old[path], new[path])]
        if then.split() == now.split() and not meanings[0]:
            continue
        if meanings[0] and meanings[0] == meanings[1]:
            continue
        if [behaviour(path, then), behaviour(path, now)] != meanings:
            raise _Unusable("its comments cannot be taken out")
        before[path], after[path] = then, now
    if not before:
        raise _Unusable("only comments, layout or types")
    return before, after


def _case(git: Git, policy: Policy, commit: str, parent: str, subject: str) -> Case:
    """Build a calibration case by undoing a fix commit, or raise _Unusable."""
    if _COSMETIC.search(subject):
        raise _Unusable("cosmetic")
    old, new = _changed_code(git, policy, commit, parent)
    if len(_changed_lines(old, new)) > _MOST_WITH_COMMENTS:
        raise _Unusable("too large")
    old, new = _code_alone(old, new)
    lines = _changed_lines(old, new)
    if len(lines) > MOST_LINES:
        raise _Unusable("too large")
    if any(_TELLTALE.search(line[1:]) for line in lines):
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


def _is_shown_by_test(git: Git, own_tests: OwnTests, case: Case) -> bool:
    """Whether the fix's own test shows the defect. Raises `_Unusable` for no defect."""
    fix, span = case.twins["control"], (case.surroundings or "", case.name)
    if _sets_only_unused_constants(git, case):
        raise _Unusable("only tests use what it changes")
    if _was_undone(git, fix):
        raise _Unusable("a later commit undid it")
    names = git.run("diff-tree", "-r", "-z", "--name-only", "--diff-filter=AM", *span)
    tests = [name for name in names.decode(errors="replace").split("\0") if _is_for_tests(name)]
    showing = own_tests.compare(case.name, tests, fix.before)
    if showing == "no difference":
        raise _Unusable("its tests pass without it")
    if showing == "reversed":
        raise _Unusable("it breaks a test")
    return showing == "defect"


def _sets_only_unused_constants(git: Git, case: Case) -> bool:
    fix = case.twins["control"]
    lines = [line[1:] for line in _changed_lines(fix.before, fix.after) if line[1:].strip()]
    names = {found[1] if (found := _CONSTANT.match(line)) else "" for line in lines}
    if not all(names):
        return False
    words = (word for name in names for word in ("-e", name))
    out = git.maybe("grep", "-z", "-n", "-I", "-w", "-F", "--no-column", *words, case.name, "--")
    rows = re.findall(r"\w+:([^\0]*)\0\d+\0(.*)\n", (out or b"").decode(errors="replace"))
    return not any(
        _language(path) and not ((own := _CONSTANT.match(text)) and own[1] in names)
        for path, text in rows
    )


def _was_undone(git: Git, fix: Twin) -> bool:
    """Whether HEAD reads as before the fix, in which case the control may be the broken side."""
    for path, old in fix.before.items():
        oid = git.line("rev-parse", "-q", "--verify", f"HEAD:{path}")
        (data,) = git.blobs([oid], _LARGEST_FILE) if oid else [None]
        today = (data or b"").decode(errors="replace")
        then, now = old.split("\n"), fix.after[path].split("\n")
        for edits in SequenceMatcher(None, then, now).get_grouped_opcodes(2):
            broken = "\n".join(then[edits[0][1] : edits[-1][2]])
            fixed = "\n".join(now[edits[0][3] : edits[-1][4]])
            if broken not in today or fixed in today:
                return False
    return True
