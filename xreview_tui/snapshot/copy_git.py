"""The `.git` folder of a copy: one commit for the base, and no object for an unchanged file.

It is written directly, in git's own formats. Git would have to read every file again to fill its
index, and the ids and timestamps are already known from the copying.
"""

import hashlib
import struct
import zlib
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate

from msgspec import Struct

from xreview_tui.snapshot.bulk import blob_id
from xreview_tui.snapshot.changes import Item
from xreview_tui.snapshot.git import Tree
from xreview_tui.snapshot.index_file import index_file, index_row, read_row, with_checksum
from xreview_tui.snapshot.manifest import CopiedFile, folders_of

_TYPES = {b"commit": 1, b"tree": 2, b"blob": 3}
_SIGNER = b"xreview <xreview@example.invalid> 1700000000 +0000"
_COMMIT = b"tree %b\nauthor %b\ncommitter %b\n\nThe base of the change under review\n"
# The index has only each file's size and mtime.
_CONFIG = "[core]\ncheckStat = minimal\ntrustctime = false\nautocrlf = false\nfsmonitor = false\n"
_SHA256 = "repositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n"
_PLAIN_BYTES = b"* -text -ident !eol !filter !diff !working-tree-encoding\n"

Present = Mapping[bytes, CopiedFile]
Changed = Mapping[bytes, Item | None]  # how the base has each changed file, if it has it


class GitFolder(Struct):
    """What a copy's `.git` was last made of, so that the next is made only where it differs."""

    rows: list[bytes] = []  # of the index
    changed: list[bytes] = []
    commit: dict[bytes, bytes] = {}  # the files that have it and its trees

    def update(
        self,
        algorithm: str,
        present: Present,
        changed: Changed,
        old: Iterable[bytes],
        touched: Iterable[bytes] = (),
    ) -> dict[bytes, bytes]:
        """Return the files, by their names in the copy, with which git shows the change.

        The base is `present`, but for `changed`. `old` is their content there, and the target of
        each link, since git can compare no link by its id. `touched` must name each file that has
        come, gone or been written since the last call.
        """
        names = {*changed, *self.changed, *(touched if self.commit else present)}
        self.changed = sorted(changed)
        if self._put(algorithm, _rows(algorithm, names, present, changed)) or not self.commit:
            self.commit = _commit(algorithm, present, changed)
        blobs = _Objects(algorithm)
        for data in (b"", *old):  # An added file is in the index as an empty one.
            blobs.add(b"blob", data)
        config = _CONFIG if algorithm == "sha1" else _CONFIG + _SHA256
        return {
            b".git/HEAD": b"ref: refs/heads/main\n",
            b".git/config": config.encode(),
            b".git/info/attributes": _PLAIN_BYTES,
            b".git/info/exclude": b"/.xreview/\n/.rgignore\n",
            b".git/index": index_file(algorithm, self.rows),
            **self.commit,
            **blobs.packed(b"old"),
        }

    def _put(self, algorithm: str, new: Iterable[tuple[bytes, Item | None, bytes | None]]) -> bool:
        """Replace, add or remove these rows. Return whether that makes the base another."""
        old, done, is_other = self.rows, 0, False
        self.rows = []
        for name, item, row in new:
            at = bisect_left(old, name, done, key=lambda one: read_row(algorithm, one)[0])
            self.rows += old[done:at]
            self.rows += [row] if row else []
            there, its_item = read_row(algorithm, old[at]) if at < len(old) else (None, None)
            done, before = (at + 1, its_item) if there == name else (at, None)
            is_other |= before != item
        self.rows += old[done:]
        return is_other


def _rows(
    algorithm: str, names: set[bytes], present: Present, changed: Changed
) -> Iterator[tuple[bytes, Item | None, bytes | None]]:
    """Yield the names in order, each with how the base has it, and its row in the index."""
    deleted = {name for name, item in changed.items() if item and name not in present}
    their_folders, empty = folders_of(deleted), blob_id(b"", algorithm)
    for name in sorted(names):
        file, row = present.get(name), None
        now = (file.mode, file.oid) if file else None
        if item := changed.get(name, now):
            row = index_row(name, item, file.signature if file and item == now else None)
        # An index cannot have one name as a file and as a folder, so such a file stays untracked.
        elif file and name not in their_folders and deleted.isdisjoint(folders_of([name])):
            row = index_row(name, (file.mode, empty), None, is_intended=True)
        yield name, item, row


def _commit(algorithm: str, present: Present, changed: Changed) -> dict[bytes, bytes]:
    """Return the files of the base's commit and its trees."""
    base = {name: (file.mode, file.oid) for name, file in present.items() if name not in changed}
    base |= {name: item for name, item in changed.items() if item}
    objects = _Objects(algorithm)
    tree = objects.add_trees(base).hex().encode()
    commit = objects.add(b"commit", _COMMIT % (tree, _SIGNER, _SIGNER))
    return {b".git/refs/heads/main": commit.hex().encode() + b"\n", **objects.packed(b"base")}


class _Objects:
    """Git objects on their way into one pack."""

    def __init__(self, algorithm: str) -> None:
        self._algorithm = algorithm
        self._entries: dict[bytes, bytes] = {}

    def add(self, kind: bytes, data: bytes) -> bytes:
        """Add an object, and return its id."""
        oid = hashlib.new(self._algorithm, b"%b %d\0%b" % (kind, len(data), data)).digest()
        header, size = bytearray([_TYPES[kind] << 4 | len(data) & 15]), len(data) >> 4
        while size:
            header[-1] |= 128
            header.append(size & 127)
            size >>= 7
        self._entries[oid] = bytes(header) + zlib.compress(data, int(kind == b"blob"))
        return oid

    def add_trees(self, files: Tree) -> bytes:
        """Add a tree for each folder of these files, and return the id of the top one."""
        rows: dict[bytes, dict[bytes, bytes]] = defaultdict(dict, {b"": {}})
        for path, (mode, oid) in files.items():
            folder, _, name = path.rpartition(b"/")
            rows[folder][name] = b"%o %b\0%b" % (mode, name, bytes.fromhex(oid))
        for folder in sorted(folders_of((), rows), reverse=True):  # The inner ones come first.
            parent, _, name = folder.rpartition(b"/")
            rows[parent][name + b"/"] = b"40000 %b\0%b" % (name, self._add_tree(rows[folder]))
        return self._add_tree(rows[b""])

    def _add_tree(self, rows: dict[bytes, bytes]) -> bytes:
        return self.add(b"tree", b"".join(rows[name] for name in sorted(rows)))

    def packed(self, name: bytes) -> dict[bytes, bytes]:
        """Return the files of the pack, and of its index in version 1 of that format."""
        oids = sorted(self._entries)
        parts = [struct.pack(">4sII", b"PACK", 2, len(oids)), *map(self._entries.__getitem__, oids)]
        pack = with_checksum(self._algorithm, parts)
        firsts = Counter(oid[0] for oid in oids)
        fanout = struct.pack(">256I", *accumulate(firsts[byte] for byte in range(256)))
        offsets = accumulate(map(len, parts[:-1]))
        rows = (at.to_bytes(4) + oid for at, oid in zip(offsets, oids, strict=True))
        index = with_checksum(self._algorithm, (fanout, *rows, pack[-len(oids[0]) :]))
        path = b".git/objects/pack/pack-" + name
        return {path + b".pack": pack, path + b".idx": index}
