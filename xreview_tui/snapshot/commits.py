"""The messages of a change's latest commits."""

from xreview_tui.snapshot.git import Git

_MAX_COMMITS = 30
_PLAIN = ("--no-show-signature", "--no-notes", "--encoding=UTF-8")


def messages(git: Git, base: str | None, tip: str) -> list[bytes]:
    """Returns the messages of the latest commits since `base`, the newest first."""
    since = [f"^{base}"] if base else []
    options = ("-z", f"-n{_MAX_COMMITS}", "--no-merges", "--format=%h %B", *_PLAIN)
    return git.run("log", *options, tip, *since, "--").split(b"\0")[:-1]
