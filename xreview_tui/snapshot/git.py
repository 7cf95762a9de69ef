"""Running git, so that the user's own settings cannot change the answer.

No call runs a hook or reaches a remote. What a partial clone lacks is an `ObjectsMissing`.
"""

import os
import re
import selectors
import shlex
import subprocess
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import one_line
from xreview_tui.core.wording import counted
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
# A git that does not know the first variable still starts a fetch, which the second ends at once.
_NO_FETCH = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_HOOK_EVENTS = """
    applypatch-msg commit-msg post-applypatch post-checkout post-commit post-index-change
    post-merge post-receive post-rewrite post-update pre-applypatch pre-auto-gc pre-commit
    pre-merge-commit pre-push pre-rebase pre-receive prepare-commit-msg proc-receive
    push-to-checkout reference-transaction update
"""
_SETTINGS = (
    "color.ui=never",
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    *(f"hook.{event}.enabled=false" for event in _HOOK_EVENTS.split()),
    "lfs.url=file:///dev/null",  # Git LFS reads what it has, and downloads nothing.
)
_FIXED = [word for setting in _SETTINGS for word in ("-c", setting)]
# These write no ref and no index, so they have no hook to run.
_ONLY_READ = """
    cat-file check-attr check-ignore config diff-files diff-index diff-tree for-each-ref grep
    hash-object log ls-files ls-tree merge-base rev-list rev-parse
"""
_SCRATCH = (".", os.devnull)
_OBJECT_ID = r"\b(?:[0-9a-f]{40}|[0-9a-f]{64})\b"
_IDS_IN_A_HINT = 50


class GitError(XreviewError):
    def __init__(self, command: str, cause: str) -> None:
        super().__init__(
            "git_failed",
            f"git {command} failed: {one_line(cause, 400)}",
            "Make `git status` work in this project, then try again.",
        )


class ObjectsMissing(GitError):
    """A partial clone lacks objects that are needed. The hint has the command that fetches them."""

    def __init__(self, root: Path, remote: str, oids: list[str]) -> None:
        git = f"git -C {shlex.quote(str(root))}"
        # Or the remote would leave out the files of the commits that the clone has.
        fetch = f"{git} -c fetch.negotiationAlgorithm=noop fetch --no-filter {shlex.quote(remote)}"
        if len(oids) <= _IDS_IN_A_HINT:
            command = f"{fetch} {' '.join(oids)}"
        else:
            listing = f"{git} rev-list --objects --all --missing=print | sed -n 's/^?//p'"
            command = f"{listing} | {fetch} --stdin"
        XreviewError.__init__(
            self,
            "objects_missing",
            f"This partial clone lacks {counted(len(oids), 'object')}, and xreview never fetches.",
            f"Run `{command}`, then try again.",
        )


class Git:
    def __init__(
        self,
        root: Path,
        environment: dict[str, str] | None = None,
        switched_off: tuple[str, ...] = (),
    ) -> None:
        """Prepares to run git in `root`. `switched_off` names `core.*` settings."""
        self.root, self._is_plain = root, not environment
        self._options = [word for name in switched_off for word in ("-c", f"core.{name}=false")]
        inherited = {key: value for key, value in os.environ.items() if key not in _LOCATION}
        fixed = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_REPLACE_OBJECTS": "1", "LC_ALL": "C"}
        self._environment = inherited | fixed | _NO_FETCH | (environment or {})

    def _hooks_off(self) -> list[str]:
        """Options that disable each hook in git's config by name. Git 2.54 has no other switch."""
        keys = self.maybe("config", "-z", "--name-only", "--get-regexp", r"^hook\..+\.event$")
        hooks = {os.fsdecode(key).removesuffix(".event") for key in (keys or b"").split(b"\0")[:-1]}
        # Unlike -c, this option takes a name that has an equals sign in it.
        return [f"--config-env={hook}.enabled=XREVIEW_FALSE" for hook in sorted(hooks)]

    def spawn(self, *args: str, stdin: BinaryIO | None = None) -> subprocess.Popen[bytes]:
        options, environment = self._options, self._environment
        # A scratch repository that reads none of the user's settings has no hook.
        is_scratch = (environment.get("GIT_DIR"), environment.get("GIT_CONFIG_GLOBAL")) == _SCRATCH
        if args[0] not in _ONLY_READ.split() and not is_scratch:
            options = [*options, *self._hooks_off()]
            environment = environment | {"XREVIEW_FALSE": "false"}
        if args[0] == "clone":  # of a folder on this machine
            environment = environment | {"GIT_ALLOW_PROTOCOL": "file"}
        log_command(["git", *options, *args], self.root)
        try:
            return subprocess.Popen(
                ["git", *_FIXED, *options, *args],
                cwd=self.root,
                env=environment,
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
        """Runs git and returns its output, or None for exit status 1: there is none."""
        process = self.spawn(*args, stdin=None if isinstance(feed, bytes) else feed)
        out, err = process.communicate(feed if isinstance(feed, bytes) else None)
        # Git only warns about a folder that it cannot list, and leaves its files out.
        if process.returncode not in (0, 1) or b"could not open directory" in err:
            raise self._failure(args, err, process.returncode)
        if process.returncode and err and args[0] != "rev-parse":
            raise self._failure(args, err, process.returncode)
        return None if process.returncode else out

    def _failure(self, args: tuple[str, ...], err: bytes, status: int) -> GitError:
        """Returns a failed command's error, or raises if a partial clone lacks a tree."""
        cause = err.decode(errors="replace") or f"exit {status}"
        if args[0] in ("ls-tree", "diff-tree"):
            # Git's message names no tree, or the commit, or only the first tree that it lacks.
            words = takewhile(lambda word: word != "--", args[1:])
            named = [word for word in words if not word.startswith("-")]
            oids = re.findall(_OBJECT_ID, cause)
            self._require_objects(oids)
            self.require_fetched("--no-walk", "--filter=blob:none", *named, *oids)
        return GitError(args[0], cause)

    def require_fetched(self, *revisions: str) -> None:
        """Raises `ObjectsMissing` for all that a partial clone lacks of these commits."""
        if _promisor_remote(self.root):
            options = ("--objects", "--quiet", "--missing=print", "--ignore-missing")
            rows = self.run("rev-list", *options, *revisions, "--").decode().split()
            self._require_objects([row.removeprefix("?") for row in rows])

    def missing(self, oids: Iterable[str]) -> set[str]:
        """Returns those of these objects that a partial clone has not fetched."""
        wanted = set(oids)
        if not (wanted and _promisor_remote(self.root)):
            return set()
        feed = "".join(f"{oid}\n" for oid in wanted).encode()
        options = ("--objects", "--no-walk", "--no-object-names", "--missing=allow-any")
        there = self.run("rev-list", *options, "--ignore-missing", "--stdin", feed=feed)
        return wanted.difference(there.decode().split())

    def _require_objects(self, oids: list[str]) -> None:
        if missing := self.missing(oids):
            raise ObjectsMissing(self.root, _promisor_remote(self.root), sorted(missing))

    def run(self, *args: str, feed: bytes | BinaryIO = b"") -> bytes:
        if (out := self.maybe(*args, feed=feed)) is None:
            raise GitError(args[0], "exit 1")
        return out

    def rows(self, *args: str) -> Iterator[list[bytes]]:
        """Yields a long `-z` listing in batches, so that it is parsed while git still writes it."""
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
            raise self._failure(args, err, process.returncode)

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
        is_an_id = self._is_plain and re.fullmatch(_OBJECT_ID, commit)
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
        """Returns the staged files, and those of them that a sparse checkout keeps off the disk."""
        tree: Tree = {}
        sparse = set()
        for rows in self.rows("ls-files", "-z", "--stage", "-t"):
            tab = rows[0].index(b"\t")
            for row in rows:
                tree[row[tab + 1 :]] = _MODES[row[2:8]], row[9 : tab - 2].decode()
                if row[0] == _SKIP_WORKTREE:
                    sparse.add(row[tab + 1 :])
        return tree, sparse

    def attributes(self, paths: Iterable[bytes], *names: str) -> Iterator[tuple[bytes, ...]]:
        """Returns the path, name and value of each of these attributes, or of `--all`."""
        words = self.run("check-attr", "-z", "--stdin", *names, feed=b"\0".join(paths)).split(b"\0")
        return zip(words[::3], words[1::3], words[2::3], strict=False)

    def find_untracked(self) -> Callable[[], tuple[list[bytes], list[bytes]]]:
        """Starts git's search for untracked files, and returns a function that waits for it.

        That gives the files, and the folders that git cannot list.
        """
        process = self.spawn("ls-files", "-z", "--others", "--exclude-standard")

        def result() -> tuple[list[bytes], list[bytes]]:
            out, err = process.communicate()
            if process.returncode:
                raise GitError("ls-files", err.decode(errors="replace"))
            unreadable = re.findall(rb"(?s)could not open directory '(.*?)/?': [^\n']*\n", err)
            return out.split(b"\0")[:-1], unreadable

        return result

    def blobs(self, oids: list[str], limit: int) -> Iterator[bytes | None]:
        """Yields each object's content, or None for one that is larger than `limit`."""
        if not oids:
            return
        self._require_objects(oids)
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
        self._require_objects(oids)
        feed = "".join(f"{oid}\n" for oid in oids).encode()
        rows = self.run("cat-file", "--batch-check=%(objectsize)", feed=feed).splitlines()
        if missing := [row for row in rows if not row.isdigit()]:
            raise GitError("cat-file", missing[0].decode())
        return [int(row) for row in rows]


@lru_cache
def _promisor_remote(root: Path) -> str:
    """Returns the remote that a partial clone fetches from, or "" for any other repository."""
    keys = r"^(remote\..+\.promisor|extensions\.partialclone)$"
    for row in (Git(root).line("config", "--get-regexp", keys) or "").splitlines():
        key, _, value = row.partition(" ")
        if key == "extensions.partialclone":
            return value
        if value != "false":
            return key.removeprefix("remote.").removesuffix(".promisor")
    return ""


@lru_cache(3)
def _tree_of(root: Path, commit: str) -> Tree:
    """Lists a commit's tree, with a cache: one `start` asks for its base four times."""
    return Git(root)._list_tree(commit)
