"""Finding which files of a snapshot contain secrets, and scanning each content only once.

The cache has places and fingerprints, and never a value.
"""

import os
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from xreview_tui.core import secrets
from xreview_tui.core.languages import syntax_of
from xreview_tui.core.secrets import search
from xreview_tui.core.secrets.memory import fingerprint
from xreview_tui.core.secrets.rule import Secret
from xreview_tui.snapshot import bulk, caches, scan_jobs
from xreview_tui.snapshot.content import Content, FileEntry, Progress, no_progress, read_stored
from xreview_tui.snapshot.survey import FilesChanging

_MAX_NEW_BYTES = 3_000_000
_SPARE = 2000  # contents that are remembered beyond twice the snapshot's own


class _Scans(msgspec.Struct):
    """The cache of scans, by blob id and syntax, since the rules depend on that."""

    rules: str
    clean: set[str] = set()  # have no secret, and none of the values in `searched`
    suspect: dict[str, list[Secret]] = {}  # all others: each may have one of those values
    searched: set[str] = set()
    keys: set[str] = set()  # stored contents that are a private key and nothing else


@cache
def _rules_version() -> str:
    sources = sorted(Path(secrets.__file__).parent.glob("*.py"))
    return sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


class Scanner:
    """Finds the files that contain secrets. Call `suspects`, then `containing`, then `save`."""

    def __init__(
        self, content: Content, cache: Path | None, progress: Progress = no_progress
    ) -> None:
        self._content, self._path, self._progress = content, cache, progress
        stored, rules = caches.load(cache, _Scans), _rules_version()
        self._scans = stored if stored and stored.rules == rules else _Scans(rules)
        self._files: dict[bytes, FileEntry] = {}
        self._new: dict[bytes, frozenset[int]] = {}  # the traits of those just found clean
        self._has_learned = False

    def _name(self, path: bytes) -> str:
        return self._files[path].raw_oid + syntax_of(path)

    def suspects(self, files: dict[bytes, FileEntry]) -> list[bytes]:
        """Returns those of these regular files that contain a secret.

        Stored keys get `is_key` set.
        """
        scans, self._files = self._scans, files
        others = {
            path: name
            for path, entry in files.items()
            if (name := entry.raw_oid + syntax_of(path)) not in scans.clean
        }
        unknown = [path for path, name in others.items() if name not in scans.suspect]

        def scan_stored(path: bytes, data: bytes) -> scan_jobs.Found:
            if bulk.is_private_key(data):
                scans.keys.add(others[path])
            return scan_jobs.secrets_in(data, syntax_of(path))

        scanned = self._content.scanned
        results = {p: scanned[p] for p in unknown if p in scanned and files[p].signature}
        rest = [path for path in unknown if path not in results]
        results |= self._run("scan_file", rest, syntax_of, scan_stored)
        for path, (found, traits) in results.items():
            if found or others[path] in scans.keys:
                scans.suspect[others[path]] = [Secret(*secret) for secret in found]
            else:
                self._new[path] = traits
                scans.clean.add(others[path])  # until `containing` has searched it
        self._has_learned |= bool(unknown)
        for path, name in others.items():
            if name in scans.keys:
                files[path].is_key = True
        return [path for path, name in others.items() if name in scans.suspect]

    def newly_clean(self) -> list[bytes]:
        """Returns the files that were scanned just now and are clean, unless they are very many."""
        is_few = sum(self._files[path].size for path in self._new) <= _MAX_NEW_BYTES
        return list(self._new) if is_few else []

    def secrets_in(self, path: bytes, data: bytes) -> list[Secret]:
        """Returns what the rules find in any version of a file, such as the base's."""
        scans, syntax = self._scans, syntax_of(path)
        name = bulk.blob_id(data, self._content.algorithm) + syntax
        if name not in scans.clean and name not in scans.suspect:
            scans.suspect[name] = [Secret(*one) for one in scan_jobs.secrets_in(data, syntax)[0]]
            self._has_learned = True
            if bulk.is_private_key(data):
                scans.keys.add(name)
        return scans.suspect.get(name, [])

    def containing(self, values: frozenset[bytes], key: bytes) -> list[bytes]:
        """Returns the files, other than the suspects, in which one of the values occurs."""
        scans, paths = self._scans, list(self._new)
        fingerprints = {fingerprint(value, key) for value in values}
        if not fingerprints <= scans.searched:
            paths = [path for path in self._files if self._name(path) not in scans.suspect]
            scans.clean, self._has_learned = set(), True
        if self._has_learned:
            scans.searched = fingerprints
        needed = {search.traits_of(value) for value in values}
        could_contain = {
            traits: any(one <= traits for one in needed) for traits in set(self._new.values())
        }
        found = self._run(
            "search_file",
            [p for p in paths if values and (p not in self._new or could_contain[self._new[p]])],
            lambda path: values,
            lambda path, data: scan_jobs.holds_any(data, values),
        )
        holders = [path for path in found if found[path]]
        scans.suspect |= {self._name(path): [] for path in holders}
        scans.clean.update(map(self._name, paths))
        scans.clean.difference_update(map(self._name, holders))
        return holders

    def save(self, is_whole: bool) -> None:
        """Stores the cache.

        With `is_whole`, contents that the project no longer has may be dropped.
        """
        scans = self._scans
        if self._path is None or not self._has_learned:
            return
        if is_whole and len(scans.clean) + len(scans.suspect) > 2 * len(self._files) + _SPARE:
            present = set(map(self._name, self._files))
            scans.clean &= present
            scans.suspect = {name: scans.suspect[name] for name in present & scans.suspect.keys()}
        caches.save(self._path, scans)

    def _run(
        self,
        job: str,
        paths: list[bytes],
        argument: Callable[[bytes], object],
        on_stored: Callable[[bytes, bytes], Any],
    ) -> dict[bytes, Any]:
        """Runs a function of `scan_jobs` on files on disk, and `on_stored` on those in git."""
        top, files = os.fsencode(self._content.root) + b"/", self._files
        on_disk = [path for path in paths if files[path].signature]
        jobs = [(top + path, files[path].signature, argument(path)) for path in on_disk]
        done = bulk.run(f"scan_jobs.{job}", jobs, lambda *count: self._progress("reading", *count))
        results = dict(zip(on_disk, done, strict=True))
        if moving := [path for path in on_disk if results[path] is None]:
            raise FilesChanging(moving)
        stored = [path for path in paths if path not in results]
        largest = max((files[path].size for path in stored), default=0)
        blobs = read_stored(self._content, [files[path] for path in stored], largest)
        for path, blob in zip(stored, blobs, strict=True):
            results[path] = on_stored(path, blob or b"")
        return results
