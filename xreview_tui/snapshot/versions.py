"""Reading a content's files as they were when it was surveyed."""

import os
from collections.abc import Iterator

from xreview_tui.snapshot import bulk
from xreview_tui.snapshot.content import Content, FileEntry, read_stored
from xreview_tui.snapshot.diff import Version
from xreview_tui.snapshot.git import SUBMODULE
from xreview_tui.snapshot.survey import FilesChanging


def submodule_text(oid: str) -> bytes:
    return f"Subproject commit {oid}\n".encode()


def read_versions(content: Content, files: dict[bytes, FileEntry], limit: int) -> Iterator[Version]:
    top, stored = os.fsencode(content.root) + b"/", []
    for path, entry in files.items():
        if entry.mode == SUBMODULE:
            yield path, entry.mode, submodule_text(entry.oid)
        elif entry.signature is None:
            stored.append(path)
        else:
            yield path, entry.mode, _read_unchanged(top, path, entry, content.algorithm)
    blobs = read_stored(content, [files[path] for path in stored], limit)
    for path, blob in zip(stored, blobs, strict=True):
        yield path, files[path].mode, blob or b""


def _read_unchanged(top: bytes, path: bytes, entry: FileEntry, algorithm: str) -> bytes:
    try:
        if os.path.islink(top + path):
            data = os.readlink(top + path)
        else:
            with open(os.open(top + path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                data = file.read(entry.size + 1) or b""
    except FileNotFoundError:
        raise FilesChanging([path]) from None
    if bulk.blob_id(data, algorithm) != entry.raw_oid:
        raise FilesChanging([path])
    # Where git converts line endings, the base has LF, and every line would seem changed.
    return data if entry.oid == entry.raw_oid else data.replace(b"\r\n", b"\n")
