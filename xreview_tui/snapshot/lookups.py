"""What git can say around a change: where names are used, and what was committed. All bounded."""

import re
import subprocess
from collections.abc import Collection

from xreview_tui.core.text import path_text
from xreview_tui.snapshot.git import NO_FETCH, Git

_SEARCH_SEC = 2
_MAX_OUTPUT = 4_000_000
_MAX_COMMITS = 30
_COMMITS_SEARCHED = 300
_PLAIN = ("--no-show-signature", "--no-notes", "--encoding=UTF-8")

Match = tuple[bytes, int, bytes]  # a path, a line's number and its text


def uses(
    git: Git, names: Collection[str], patterns: Collection[str], where: str
) -> tuple[list[Match], bool]:
    """And whether that is all. `where` is a commit, or git grep's flag for what to search."""
    flags = ("-z", "-n", "-I", "-w", "-F", "--no-column", "--no-color", "--no-recurse-submodules")
    words = [word for name in names for word in ("-e", name)]
    with git.spawn("grep", *flags, *words, where, "--", *patterns) as process:
        try:
            out, err = process.communicate(timeout=_SEARCH_SEC)
        except subprocess.TimeoutExpired:
            process.kill()
            out, err = process.communicate()
    rows = re.findall(rb"([^\0]*)\0(\d+)\0(.*)\n", out[:_MAX_OUTPUT])
    prefix = f"{where}:".encode()
    found = [(path.removeprefix(prefix), int(line), text) for path, line, text in rows]
    return found, process.returncode in (0, 1) and not err and len(out) <= _MAX_OUTPUT


def messages(git: Git, base: str | None, tip: str) -> list[bytes]:
    """The latest of those since `base`, the newest first."""
    since = [f"^{base}"] if base else []
    options = ("-z", f"-n{_MAX_COMMITS}", "--no-merges", "--format=%h %B", *_PLAIN)
    return git.run("log", *options, tip, *since, "--").split(b"\0")[:-1]


def recent_commits(git: Git, base: str, paths: Collection[str]) -> dict[str, list[bytes]]:
    """The date and subject of those that touched each path, the newest first."""
    git = Git(git.root, NO_FETCH | {"GIT_LITERAL_PATHSPECS": "1"})
    # Counted before the paths are, or a file that seldom changes would cost the whole history.
    commits = git.run("rev-list", f"-n{_COMMITS_SEARCHED}", "--no-merges", base, "--")
    options = ("--stdin", "--root", "-r", "-z", "--name-only", "--format=%x01%as %s", *_PLAIN)
    found: dict[str, list[bytes]] = {}
    for entry in git.run("diff-tree", *options, "--", *paths, feed=commits).split(b"\x01")[1:]:
        subject, *names = entry.split(b"\0")
        for name in filter(None, names):
            found.setdefault(path_text(name.removeprefix(b"\n")), []).append(subject)
    return found
