"""What was committed in a change, and before it. Both are bounded."""

from collections.abc import Collection

from xreview_tui.core.text import path_text
from xreview_tui.snapshot.git import Git

_MAX_COMMITS = 30
_COMMITS_SEARCHED = 300
_PLAIN = ("--no-show-signature", "--no-notes", "--encoding=UTF-8")


def messages(git: Git, base: str | None, tip: str) -> list[bytes]:
    """Returns the messages of the latest commits since `base`, the newest first."""
    since = [f"^{base}"] if base else []
    options = ("-z", f"-n{_MAX_COMMITS}", "--no-merges", "--format=%h %B", *_PLAIN)
    return git.run("log", *options, tip, *since, "--").split(b"\0")[:-1]


def recent_commits(git: Git, base: str, paths: Collection[str]) -> dict[str, list[bytes]]:
    """Returns the date and subject of the commits that touched each path, the newest first."""
    git = Git(git.root, {"GIT_LITERAL_PATHSPECS": "1"})
    # Counted before the paths are, or a file that seldom changes would cost the whole history.
    commits = git.run("rev-list", f"-n{_COMMITS_SEARCHED}", "--no-merges", base, "--")
    options = ("--stdin", "--root", "-r", "-z", "--name-only", "--format=%x01%as %s", *_PLAIN)
    found: dict[str, list[bytes]] = {}
    for entry in git.run("diff-tree", *options, "--", *paths, feed=commits).split(b"\x01")[1:]:
        subject, *names = entry.split(b"\0")
        for name in filter(None, names):
            found.setdefault(path_text(name.removeprefix(b"\n")), []).append(subject)
    return found
