"""Deciding which files of a content are kept from the reviewer, and why.

A copy of a secret file is one with its content, or a new file that has two thirds of its lines and
is at least half made of them. The original may be ignored, at the base, lately deleted, or known
from an earlier review. A changed program is shown whatever its name, unless `secrets.patterns`
names it; one with a secret file's name has all its values masked.
"""

from collections.abc import Iterable, Iterator

from xreview_tui.core.errors import over_limit_error
from xreview_tui.core.reviews import Withheld
from xreview_tui.core.secrets.memory import Origin, SecretMemory
from xreview_tui.core.settings import Limits
from xreview_tui.core.text import path_text
from xreview_tui.snapshot import bulk
from xreview_tui.snapshot.content import (
    UNREADABLE,
    Content,
    FileEntry,
    measure_stored,
    within,
)
from xreview_tui.snapshot.diff import Version
from xreview_tui.snapshot.encrypted import GIT_CRYPT, encrypted_paths
from xreview_tui.snapshot.git import EXECUTABLE, FILE, SUBMODULE, Git, Tree
from xreview_tui.snapshot.masks import Masker
from xreview_tui.snapshot.policy import (
    AGENT_CONFIG,
    COPY_OF,
    ENCRYPTED,
    HIDDEN,
    SECRET,
    Policy,
    has_secret_name,
    is_sample,
)
from xreview_tui.snapshot.programs import is_shown_program
from xreview_tui.snapshot.scans import Scanner
from xreview_tui.snapshot.secret_files import SecretFiles
from xreview_tui.snapshot.submodules import open_submodules
from xreview_tui.snapshot.versions import read_versions, submodule_text

_REGULAR = (FILE, EXECUTABLE)


class Withholding:
    """Decides, step by step, which files are withheld. `reasons` has the result so far."""

    def __init__(
        self,
        content: Content,
        base: Tree | None,
        policy: Policy,
        memory: SecretMemory,
        focus: tuple[str, ...],
        only_focus: bool,
    ) -> None:
        self.content, self.policy, self.memory, self.focus = content, policy, memory, focus
        inside, opened = open_submodules(content, base) if base is not None else ({}, {})
        absent = _absent(content, base)
        measure_stored(content, absent)
        files = content.entries | content.nested
        if only_focus:
            files = {path: entry for path, entry in files.items() if within(path, focus)}
        limit = policy.file_limit
        # Most files are none of these, and are spared the questions below.
        unusual = [
            path
            for path, entry in files.items()
            if entry.size > limit or entry.is_key or entry.mode not in _REGULAR
        ]
        self._irregular = [path for path in unusual if files[path].mode not in _REGULAR]
        reasons = {
            path: why
            for path in (*unusual, *policy.named_among(files))
            if (why := policy.withholds(path, files[path].size, files[path].is_key))
        }
        reasons |= {path: why for path, why in content.skipped.items() if within(path, focus)}
        reasons |= dict.fromkeys(absent & files.keys(), "not in this partial clone")
        encrypted = encrypted_paths(content) & files.keys()
        self.decrypted = {path for path in encrypted if policy.allows(path)}
        self.encrypted = encrypted - self.decrypted
        reasons |= dict.fromkeys(self.encrypted, ENCRYPTED)
        self._repositories = [path for path in unusual if files[path].mode == SUBMODULE]
        for path in self._repositories:
            if why := _repository_gap(path, files[path], content, opened):
                reasons[path] = why
        self.files, self.reasons = files, reasons
        tops = tuple(path + b"/" for path, is_open in opened.items() if is_open)
        nested = {path: entry for path, entry in content.nested.items() if path.startswith(tops)}
        self.compared = content.entries | nested if nested else content.entries
        self.base = (base or {}) | inside if inside else base or {}
        self.changed = [] if base is None else _changed(self.compared, self.base, focus)
        self.secret_files = SecretFiles(content, policy, memory)
        self.programs: set[bytes] = set()  # changed, and shown in spite of their names

    def visible(self) -> dict[bytes, FileEntry]:
        return self._without(self._repositories)

    def _without(self, paths: Iterable[bytes]) -> dict[bytes, FileEntry]:
        """Returns the files that are not withheld, less these."""
        files = self.files.copy()
        for path in (*self.reasons, *paths):
            files.pop(path, None)
        return files

    def read(self, paths: Iterable[bytes]) -> list[Version]:
        """Reads those of these files that exist and are not withheld."""
        wanted = {
            p: self.files[p] for p in sorted(paths) if p in self.files and p not in self.reasons
        }
        return list(read_versions(self.content, wanted, self.policy.file_limit))

    def require_within(self, limits: Limits) -> None:
        visible = self.visible()
        sizes = {
            "snapshot_files": len(visible),
            "snapshot_bytes": sum([entry.size for entry in visible.values()]),
            "changed_bytes": sum(visible[path].size for path in self.changed if path in visible),
        }
        for name, size in sizes.items():
            if size > (limit := getattr(limits, name)):
                raise over_limit_error(
                    f"The number of {name.replace('_', ' ')}", size, f"limits.{name}", limit
                )

    def scan(self, scanner: Scanner) -> set[bytes]:
        """Returns the files that contain a secret, and withholds each that is nothing but a key."""
        regular = self._without(self._irregular)
        suspects = set(scanner.suspects(regular))
        for path in suspects:
            if why := self.policy.withholds(path, is_key=regular[path].is_key):
                self.reasons[path] = why
        return suspects

    def withhold_copies(self, others: list[bytes], suspects: set[bytes], is_git: bool) -> None:
        """Withholds the copies of secret files.

        `others` are the files on disk outside the content.
        """
        found, files, git = self.secret_files, self.files, Git(self.content.root)
        found.add_earlier({path: self.base[path] for path in self.changed if path in self.base})
        found.add_present({p: files[p] for p in self.reasons if p in files}, self.encrypted)
        found.add_from_disk(others)
        if is_git:
            found.add_deleted_lately()
        if is_git and self.focus:  # The original may lie outside it.
            found.add_earlier(git.tree(git.commit("HEAD")))
        found.find_identical(self._without(self._irregular))
        # A sample that has no secret is what `.env` was made from.
        added = (path for path in self.changed if path not in self.base)
        unlike_samples = [path for path in added if path in suspects or not is_sample(path)]
        if found.texts:
            found.find_alike((path, data) for path, _, data in self.read(unlike_samples))
        self.reasons |= {path: _copy_of(origin) for path, origin in found.copies.items()}

    def show_programs(self) -> None:
        """Stops withholding each changed program that only its name withholds."""
        limit = self.policy.file_limit
        candidates = {
            path: entry
            for path in self.changed
            if (entry := self.files.get(path)) and entry.mode in _REGULAR
            if self._is_withheld_by_name(path) and not entry.is_key and entry.size <= limit
        }
        for path, _, data in read_versions(self.content, candidates, limit):
            if is_shown_program(path, data, self._is_secret(path)):
                self.programs.add(path)
                del self.reasons[path]

    def _is_withheld_by_name(self, path: bytes) -> bool:
        """Whether only xreview's own guess withholds it, and no pattern or encryption."""
        if origin := self.secret_files.copies.get(path):
            return not origin.is_encrypted and not self.policy.is_declared(origin.path)
        return self.reasons.get(path) in (AGENT_CONFIG, SECRET) and not self.policy.is_declared(
            path
        )

    def _is_secret(self, path: bytes) -> bool:
        return path in self.secret_files.copies or self.policy.is_secret(path)

    def old_versions(self) -> Iterator[Version]:
        """Yields the base's side of the diff, without withheld files.

        A deleted secret is still one.
        """
        base, policy, reasons = self.base, self.policy, self.reasons
        paths = [path for path in self.changed if path in base and path not in reasons]
        yield from (
            (p, SUBMODULE, submodule_text(base[p][1])) for p in paths if base[p][0] == SUBMODULE
        )
        paths = [path for path in paths if base[path][0] != SUBMODULE]
        blobs = self.content.git().blobs([base[path][1] for path in paths], policy.file_limit)
        for path, blob in zip(paths, blobs, strict=True):
            if blob and blob.startswith(GIT_CRYPT) and not policy.allows(path):
                reasons[path] = ENCRYPTED  # Even if the change takes its filter away.
            elif not (why := self._withholds_old(path, blob)):
                yield path, base[path][0], blob or b""
            elif path not in self.content.entries and path not in self.content.nested:
                reasons[path] = why

    def _withholds_old(self, path: bytes, blob: bytes | None) -> str | None:
        policy = self.policy
        if blob is None:
            return policy.withholds(path, policy.file_limit + 1)
        if origin := self.secret_files.origin_of(path, self.base[path][1]):
            return _copy_of(origin)
        is_key = bulk.is_private_key(blob)
        why = policy.withholds(path, is_key=is_key)
        is_by_name = why and not is_key and not policy.is_declared(path)
        # Of a secret file that the change deletes, no code is left to review.
        is_secret = policy.is_secret(path)
        has_use = path in self.programs or not is_secret
        if is_by_name and has_use and is_shown_program(path, blob, is_secret):
            self.programs.add(path)
            return None
        return why

    def masker(self, scanner: Scanner) -> Masker:
        """Returns a masker that knows the withheld files, and the values in them."""
        found = self.secret_files
        memory = self.memory.with_files(found.contents, found.copies, found.newest_commit)
        masker = Masker(self.policy, memory, scanner.secrets_in)
        masker.secret_programs = set(filter(self._is_secret, self.programs))
        masker.learn((origin.path, data) for origin, data in found.texts)
        # What only a pattern or a folder withholds may be source or data, with ordinary values.
        masker.learn_values(
            (origin.path, data)
            for origin, data in found.texts
            if origin.is_encrypted or has_secret_name(origin.path) or origin.path in self.programs
        )
        return masker

    def withheld(self, hidden: list[bytes]) -> list[Withheld]:
        """Lists the withheld files with their reasons, the changed ones first."""
        skipped = self.content.skipped.items()
        is_changed = {
            *self.changed,
            *(path for path, why in skipped if why == UNREADABLE or path_text(path) in self.focus),
        }
        rows = [*((path, HIDDEN) for path in hidden), *sorted(self.reasons.items())]
        items = (Withheld(path_text(path), why, path in is_changed) for path, why in rows)
        return sorted(items, key=lambda item: not item.changed)


def _copy_of(origin: Origin) -> str:
    return f"{COPY_OF} {path_text(origin.path)}"


def _absent(content: Content, base: Tree | None) -> set[bytes]:
    """Returns the unchanged files that a partial clone has not fetched."""
    stored = {
        path: entry.oid
        for path, entry in content.entries.items()
        if entry.signature is None and entry.mode != SUBMODULE
        if base is None or base.get(path) == (entry.mode, entry.oid)
    }
    missing = content.git().missing(stored.values())
    return {path for path, oid in stored.items() if oid in missing}


def _repository_gap(
    path: bytes, entry: FileEntry, content: Content, opened: dict[bytes, bool]
) -> str | None:
    if path in opened:
        return None if opened[path] else "submodule that lacks a commit to compare; fetch it there"
    if not any(name.startswith(path + b"/") for name in content.nested):
        return "nested repository, or a submodule that is not checked out"
    return "submodule with uncommitted changes, which the diff omits" if "-" in entry.oid else None


def _changed(entries: dict[bytes, FileEntry], base: Tree, focus: tuple[str, ...]) -> list[bytes]:
    differing = [
        path for path, entry in entries.items() if base.get(path) != (entry.mode, entry.oid)
    ]
    return sorted(
        path for path in (*differing, *base.keys() - entries.keys()) if within(path, focus)
    )
