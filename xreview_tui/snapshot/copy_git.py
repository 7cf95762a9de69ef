"""The `.git` folder of a copy: one commit for the base, and no object for an unchanged file.

It is written directly, in git's own formats. Git would have to read every file again to fill its
index, and the ids and timestamps are already known from the copying.
"""

import hashlib
import struct
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import accumulate

from xreview_tui.snapshot.bulk import Signature, blob_id
from xreview_tui.snapshot.copy import CopiedFile
from xreview_tui.snapshot.git import Tree
from xreview_tui.snapshot.index_file import index_file, with_checksum

_TYPES = {b"commit": 1, b"tree": 2, b"blob": 3}
_SIGNER = b"xreview <xreview@example.invalid> 1700000000 +0000"
_COMMIT = b"tree %b\nauthor %b\ncommitter %b\n\nThe base of the change under review\n"
# The index has only each file's size and mtime.
_CONFIG = "[core]\ncheckStat = minimal\ntrustctime = false\nautocrlf = false\nfsmonitor = false\n"
_SHA256 = "repositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n"
_PLAIN_BYTES = b"* -text -ident !eol !filter !diff !working-tree-encoding\n"
_NO_STAT: Signature = (0, 0, 0, 0)


def git_files(
    algorithm: str, present: Mapping[bytes, CopiedFile], base: Tree, old: Iterable[bytes]
) -> dict[bytes, bytes]:
    """Return the files, by their names in the copy, with which git compares `present` with `base`.

    `old` is the content of the changed files in the base.
    """
    objects = _Objects(algorithm)
    for data in (b"", *old):  # An added file is in the index as an empty one.
        objects.add(b"blob", data)
    tree = objects.add_trees(base).hex().encode()
    commit = objects.add(b"commit", _COMMIT % (tree, _SIGNER, _SIGNER))
    pack, pack_index = objects.packed()
    config = _CONFIG
    if algorithm != "sha1":
        config += _SHA256
    return {
        b".git/HEAD": b"ref: refs/heads/main\n",
        b".git/refs/heads/main": commit.hex().encode() + b"\n",
        b".git/config": config.encode(),
        b".git/info/attributes": _PLAIN_BYTES,
        b".git/info/exclude": b"/.xreview/\n/.rgignore\n",
        b".git/objects/pack/pack-base.pack": pack,
        b".git/objects/pack/pack-base.idx": pack_index,
        b".git/index": _index(algorithm, present, base),
    }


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
        for folder in sorted(_folders(rows), reverse=True):  # The inner ones come first.
            parent, _, name = folder.rpartition(b"/")
            rows[parent][name + b"/"] = b"40000 %b\0%b" % (name, self._add_tree(rows[folder]))
        return self._add_tree(rows[b""])

    def _add_tree(self, rows: dict[bytes, bytes]) -> bytes:
        return self.add(b"tree", b"".join(rows[name] for name in sorted(rows)))

    def packed(self) -> tuple[bytes, bytes]:
        """Return the pack, and its index in version 1 of that format."""
        oids = sorted(self._entries)
        parts = [struct.pack(">4sII", b"PACK", 2, len(oids)), *map(self._entries.__getitem__, oids)]
        pack = with_checksum(self._algorithm, parts)
        firsts = Counter(oid[0] for oid in oids)
        fanout = struct.pack(">256I", *accumulate(firsts[byte] for byte in range(256)))
        offsets = accumulate(map(len, parts[:-1]))
        rows = (at.to_bytes(4) + oid for at, oid in zip(offsets, oids, strict=True))
        return pack, with_checksum(self._algorithm, (fanout, *rows, pack[-len(oids[0]) :]))


def _folders(paths: Iterable[bytes]) -> set[bytes]:
    """Return these paths, and every folder above them but the top."""
    found: set[bytes] = set()
    for path in paths:
        while path and path not in found:
            found.add(path)
            path = path.rpartition(b"/")[0]
    return found


def _index(algorithm: str, present: Mapping[bytes, CopiedFile], base: Tree) -> bytes:
    """Return an index of the base, in which each new file is noted as by `git add -N`."""
    empty, rows = blob_id(b"", algorithm), {}
    for path, (mode, oid) in base.items():
        file = present.get(path)
        is_same = file and file.mode == mode and file.oid == oid
        rows[path] = mode, oid, file.signature if file and is_same else _NO_STAT
    folders = _folders({path.rpartition(b"/")[0] for path in base})
    # An index cannot have one name as a file and as a folder, so such a file stays untracked.
    added = {
        path: (present[path].mode, empty, _NO_STAT)
        for path in present.keys() - base.keys()
        if path not in folders and base.keys().isdisjoint(_folders([path]))
    }
    return index_file(algorithm, rows | added, intended=added)
