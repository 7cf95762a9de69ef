"""Asking git, in ways that the user's own settings cannot bend."""

import os
import re
import selectors
import subprocess
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import one_line
from xreview_tui.diagnostics import log_command

FILE, EXECUTABLE, LINK, SUBMODULE = 0o100644, 0o100755, 0o120000, 0o160000

_MODES = {b"%o" % mode: mode for mode in (FILE, EXECUTABLE, LINK, SUBMODULE)}
_SKIP_WORKTREE, _COMMIT = b"Sc"
_PIPE_BYTES = 1 << 16

# Path to mode and object id.
Tree = dict[bytes, tuple[int, str]]

# Set inside git's hooks, where they would point every command at the hook's repository.
_LOCATION = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY",
    "GIT_NAMESPACE",
)
# Whoever can write a file can write a nested repository, so nothing that one configures may run.
NO_FETCH = {"GIT_ALLOW_PROTOCOL": "none"}
_FIXED = ("-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null", "-c", "color.ui=never")


class GitError(XreviewError):
    def __init__(self, command: str, cause: str) -> None:
        super().__init__(
            "git_failed",
            f"git {command} failed: {one_line(cause, 400)}",
            "Make `git status` work in this project, then try again.",
        )


class Git:
    def __init__(
        self,
        root: Path,
        environment: dict[str, str] | None = None,
        switched_off: tuple[str, ...] = (),
    ) -> None:
        """`switched_off` names `core.*` settings."""
        self.root, self._is_plain = root, not environment
        self._options = [word for name in switched_off for word in ("-c", f"core.{name}=false")]
        inherited = {key: value for key, value in os.environ.items() if key not in _LOCATION}
        fixed = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_REPLACE_OBJECTS": "1", "LC_ALL": "C"}
        self._environment = inherited | fixed | (environment or {})

    def spawn(self, *args: str, stdin: BinaryIO | None = None) -> subprocess.Popen[bytes]:
        log_command(["git", *self._options, *args], self.root)
        try:
            return subprocess.Popen(
                ["git", *_FIXED, *self._options, *args],
                cwd=self.root,
                env=self._environment,
                stdin=stdin or subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except OSError as error:
            if error.filename == self.root:
                raise XreviewError(
                    "project_gone",
                    f"The project is no longer at {self.root}.",
                    "Run xreview in the folder that it has moved to.",
                ) from error
            raise XreviewError("git_failed", f"Cannot run git: {error}.", "Install git.") from error

    def maybe(self, *args: str, feed: bytes | BinaryIO = b"") -> bytes | None:
        """For commands whose exit status 1 means "there is none"."""
        process = self.spawn(*args, stdin=None if isinstance(feed, bytes) else feed)
        out, err = process.communicate(feed if isinstance(feed, bytes) else None)
        # Git only warns about a folder that it cannot list, and leaves its files out.
        if process.returncode not in (0, 1) or b"could not open directory" in err:
            raise GitError(args[0], err.decode(errors="replace") or f"exit {process.returncode}")
        if process.returncode and err and args[0] != "rev-parse":
            raise GitError(args[0], err.decode(errors="replace"))
        return None if process.returncode else out

    def run(self, *args: str, feed: bytes | BinaryIO = b"") -> bytes:
        if (out := self.maybe(*args, feed=feed)) is None:
            raise GitError(args[0], "exit 1")
        return out

    def rows(self, *args: str) -> Iterator[list[bytes]]:
        """A long `-z` listing in batches, so that it is parsed while git still writes it."""
        with self.spawn(*args) as process, selectors.DefaultSelector() as pipes:
            assert process.stdout and process.stderr
            for pipe in (process.stdout, process.stderr):
                pipes.register(pipe, selectors.EVENT_READ)
            rest = err = b""
            while pipes.get_map():
                for key, _ in pipes.select():
                    if not (data := os.read(key.fd, _PIPE_BYTES)):
                        pipes.unregister(key.fd)
                    elif key.fileobj is process.stderr:
                        err += data
                    else:
                        *rows, rest = (rest + data).split(b"\0")
                        yield from [rows] if rows else ()
        if process.returncode or rest:
            raise GitError(args[0], err.decode(errors="replace") or f"exit {process.returncode}")

    def line(self, *args: str) -> str | None:
        out = self.maybe(*args)
        return None if out is None else out.decode(errors="replace").strip()

    def commit(self, ref: str) -> str | None:
        return self.line("rev-parse", "-q", "--verify", "--end-of-options", f"{ref}^{{commit}}")

    def require_commit(self, ref: str) -> str:
        try:
            if commit := self.commit(ref):
                return commit
        except GitError:
            self.commit("HEAD")  # Raises if the repository is at fault, rather than the ref.
        raise XreviewError(
            "unknown_ref", f"Unknown ref {ref!r}.", "Name a branch, a tag or a commit."
        )

    def merge_base(self, first: str, second: str) -> str | None:
        return self.line("merge-base", first, second)

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.maybe("merge-base", "--is-ancestor", older, newer) is not None

    def tree(self, commit: str | None) -> Tree:
        if commit is None:
            return {}
        is_an_id = self._is_plain and re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", commit)
        return dict(_tree_of(self.root, commit)) if is_an_id else self._list_tree(commit)

    def _list_tree(self, commit: str) -> Tree:
        tree: Tree = {}
        for rows in self.rows("ls-tree", "-r", "-z", "--full-tree", commit):
            # Past its type, which is wider for a submodule, each row has the id and a tab.
            width = len(rows[0].partition(b"\t")[0].rpartition(b" ")[2])
            for row in rows:
                tab = (14 if row[7] == _COMMIT else 12) + width
                tree[row[tab + 1 :]] = _MODES[row[:6]], row[tab - width : tab].decode()
        return tree

    def index(self) -> tuple[Tree, set[bytes]]:
        """What is staged, and which of it a sparse checkout keeps off the disk."""
        tree: Tree = {}
        sparse = set()
        for rows in self.rows("ls-files", "-z", "--stage", "-t"):
            tab = rows[0].index(b"\t")
            for row in rows:
                tree[row[tab + 1 :]] = _MODES[row[2:8]], row[9 : tab - 2].decode()
                if row[0] == _SKIP_WORKTREE:
                    sparse.add(row[tab + 1 :])
        return tree, sparse

    def find_untracked(self) -> Callable[[], tuple[list[bytes], list[bytes]]]:
        """Starts the search. The function gives the files, and the folders that git cannot list."""
        process = self.spawn("ls-files", "-z", "--others", "--exclude-standard")

        def result() -> tuple[list[bytes], list[bytes]]:
            out, err = process.communicate()
            if process.returncode:
                raise GitError("ls-files", err.decode(errors="replace"))
            unreadable = re.findall(rb"(?s)could not open directory '(.*?)/?': [^\n']*\n", err)
            return out.split(b"\0")[:-1], unreadable

        return result

    def blobs(self, oids: list[str], limit: int) -> Iterator[bytes | None]:
        """Each object's content in turn; None for one that is larger than `limit`."""
        if not oids:
            return
        with self.spawn("cat-file", "--batch") as process:
            assert process.stdin and process.stdout
            for oid in oids:
                process.stdin.write(oid.encode() + b"\n")
                process.stdin.flush()
                header = process.stdout.readline().split()
                if len(header) != 3:
                    raise GitError("cat-file", f"object {oid} is missing")
                size = int(header[2])
                data = process.stdout.read(size) if size <= limit else None
                left = 1 if data is not None else size + 1
                while left:
                    if not (skipped := len(process.stdout.read(min(left, 1 << 20)))):
                        raise GitError("cat-file", f"object {oid} is cut off")
                    left -= skipped
                yield data

    def sizes(self, oids: list[str]) -> list[int]:
        feed = "".join(f"{oid}\n" for oid in oids).encode()
        rows = self.run("cat-file", "--batch-check=%(objectsize)", feed=feed).splitlines()
        if missing := [row for row in rows if not row.isdigit()]:
            raise GitError("cat-file", missing[0].decode())
        return [int(row) for row in rows]


@lru_cache(2)
def _tree_of(root: Path, commit: str) -> Tree:
    """A commit never changes, and one `start` asks for its base four times."""
    return Git(root)._list_tree(commit)
