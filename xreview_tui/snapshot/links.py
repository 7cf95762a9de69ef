"""Where a snapshot's symbolic links lead, and which of them the copy can have."""

import os
import posixpath

from xreview_tui.snapshot.content import Content, FileEntry, read_stored
from xreview_tui.snapshot.git import LINK
from xreview_tui.snapshot.policy import workspace_name


def link_targets(
    content: Content, files: dict[bytes, FileEntry], reasons: dict[bytes, str]
) -> dict[bytes, bytes]:
    """Returns each link's target in the copy. A link that cannot have one goes into `reasons`."""
    top = os.fsencode(content.root) + b"/"
    named = {p: e for p, e in files.items() if e.mode == LINK and p not in reasons}
    if not named:
        return {}
    targets = {path: os.readlink(top + path) for path, entry in named.items() if entry.signature}
    stored = [path for path in named if path not in targets]
    blobs = read_stored(content, [named[path] for path in stored], 4096)
    targets |= {path: blob or b"/" for path, blob in zip(stored, blobs, strict=True)}
    present = {path for path in files if path not in reasons and path not in named}
    for folder in {posixpath.dirname(path) for path in present}:
        while folder not in present:
            present.add(folder)
            folder = posixpath.dirname(folder)
    links = {}
    for path in named:
        end = _follow(path, targets, top)
        if isinstance(end, str) or end not in present:
            reasons[path] = end if isinstance(end, str) else "link to something not in the snapshot"
        else:
            links[path] = posixpath.relpath(
                b"/" + workspace_name(end), b"/" + posixpath.dirname(path)
            )
    return links


def _follow(path: bytes, targets: dict[bytes, bytes], top: bytes) -> bytes | str:
    """Resolves a link as the kernel would. Returns its end in the project, or why it has none."""
    done: list[bytes] = []
    ahead, hops = path.split(b"/"), 0
    while ahead:
        name = ahead.pop(0)
        if name == b"..":
            if not done:
                return "link that leaves the project"
            done.pop()
        elif (target := targets.get(b"/".join([*done, name]))) is not None:
            if (hops := hops + 1) > 40:
                return "link loop"
            if target.startswith(top):
                done, target = [], target.removeprefix(top)
            elif target.startswith(b"/"):
                return "link that leaves the project"
            ahead[:0] = target.split(b"/")
        elif name not in (b"", b"."):
            done.append(name)
    return b"/".join(done)
