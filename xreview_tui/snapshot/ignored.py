"""Files that lie in the project and are no part of its content: what git ignores or does not track.

Two kinds matter to a review. A secret file may have been copied into the content, and source code
may take part in the checks.
"""

import os
from collections.abc import Callable, Iterator
from itertools import islice

from xreview_tui.core.file_kinds import is_runner_config
from xreview_tui.core.languages import is_program
from xreview_tui.core.text import path_text
from xreview_tui.snapshot.content import Content
from xreview_tui.snapshot.git import Git, GitError
from xreview_tui.snapshot.policy import BUILD_FOLDERS, is_output

_MAX_PER_FOLDER = 2000


def find_others(content: Content) -> Callable[[], list[bytes]]:
    """Starts git's search for files outside the content. Returns a function that waits for it.

    Dependencies and builds are left out.
    """
    process = Git(content.root).spawn("ls-files", "-z", "--others", "--directory")
    top = os.fsencode(content.root) + b"/"

    def result() -> list[bytes]:
        out, err = process.communicate()
        if process.returncode:
            raise GitError("ls-files", err.decode(errors="replace"))
        found: list[bytes] = []
        for name in out.split(b"\0")[:-1]:
            if not is_output(name):
                found += islice(_files(top, name), _MAX_PER_FOLDER)
        return [path for path in found if path not in content.entries]

    return result


def _files(top: bytes, name: bytes) -> Iterator[bytes]:
    """Yields the file itself, or the files in a folder, the nearest first."""
    if not name.endswith(b"/"):
        yield name
        return
    folders = [name]
    for folder in folders:
        is_built = folder[:-1].rpartition(b"/")[2] in BUILD_FOLDERS
        if is_built or not os.access(top + folder, os.R_OK | os.X_OK):
            continue
        try:
            entries = {entry.name: entry for entry in os.scandir(top + folder)}
        except FileNotFoundError:
            continue
        if not entries.keys().isdisjoint((b".git", b"pyvenv.cfg", b"conda-meta", b"CACHEDIR.TAG")):
            continue  # Another repository, an environment or a cache.
        for inner, entry in sorted(entries.items()):
            if entry.is_dir(follow_symlinks=False):
                folders.append(folder + inner + b"/")
            else:
                yield folder + inner


def hidden_by_local_rules(content: Content, others: list[bytes]) -> list[bytes]:
    """The source files among `others` that no .gitignore of the content ignores.

    What hides them is .git/info/exclude, the user's own list, or an ignore file that is itself
    ignored. A reviewer sees none of those, and so cannot know that the files exist.
    """
    sources = [path for path in others if is_program(path) or is_runner_config(path_text(path))]
    if not sources:
        return []
    feed = b"".join(b"./%b\0" % path for path in sources)
    said = Git(content.root).maybe("check-ignore", "-z", "--verbose", "--stdin", feed=feed) or b""
    words = said.split(b"\0")
    return [
        path.removeprefix(b"./")
        for rule_file, pattern, path in zip(words[::4], words[2::4], words[3::4], strict=False)
        if rule_file not in content.entries and not pattern.startswith(b"!")
    ]
