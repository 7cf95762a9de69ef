"""What a review's reviewer gets to see of the content, and what changed in it."""

import os
import posixpath
from collections.abc import Iterator

from msgspec import Struct

from xreview_tui.core.errors import over_limit_error
from xreview_tui.core.reviews import Change, Withheld
from xreview_tui.core.settings import Settings
from xreview_tui.core.text import path_text, short_list
from xreview_tui.snapshot import bulk
from xreview_tui.snapshot.content import (
    UNREADABLE,
    Content,
    FileEntry,
    measure_stored,
    read_stored,
    within,
)
from xreview_tui.snapshot.diff import Version, unified
from xreview_tui.snapshot.encrypted import GIT_CRYPT, encrypted_paths
from xreview_tui.snapshot.filters import as_on_disk
from xreview_tui.snapshot.git import LINK, SUBMODULE, Tree
from xreview_tui.snapshot.masks import Masking
from xreview_tui.snapshot.policy import ENCRYPTED, Policy, workspace_name
from xreview_tui.snapshot.submodules import open_submodules
from xreview_tui.snapshot.survey import FilesChanging


class Selection(Struct):
    content: Content
    files: dict[bytes, FileEntry]  # what the workspace will hold
    links: dict[bytes, bytes]  # the target of each link among them
    withheld: list[Withheld]
    changes: list[Change]
    new_versions: list[Version]  # the changed files that still exist
    diff: dict[str, str]
    masking: Masking
    old_versions: list[Version] = []  # the changed files as the base has them

    @property
    def size(self) -> int:
        return sum(entry.size for entry in self.files.values())

    @property
    def gaps(self) -> list[str]:
        """What the diff names and cannot show."""
        binary = [p for p, part in self.diff.items() if "\nBinary " in part.partition("\n@@")[0]]
        compared = {path_text(path) for path, _, _ in self.old_versions}
        rewritten = [c.path for c in self.changes if c.status == "modified"]
        as_new = [path for path in rewritten if path not in compared]
        found = {
            "the changes to binary files": binary,
            "what was removed from files whose old version is withheld": as_new,
        }
        return [f"{what}: {short_list(paths, 50)}" for what, paths in found.items() if paths]


def select(
    content: Content,
    base: Tree | None,
    settings: Settings,
    focus: tuple[str, ...] = (),
    only_focus: bool = False,
) -> Selection:
    """`base` is what the diff starts from, or None for no diff. `focus` narrows the diff."""
    policy, limits = Policy(settings), settings.limits
    inside, opened = open_submodules(content, base) if base is not None else ({}, {})
    measure_stored(content)
    files = content.entries | content.nested
    if only_focus:
        files = {path: entry for path, entry in files.items() if within(path, focus)}
    reasons = {p: why for p, e in files.items() if (why := policy.withholds(p, e.size, e.is_key))}
    reasons |= {path: why for path, why in content.skipped.items() if within(path, focus)}
    encrypted = encrypted_paths(content) & files.keys()
    masking = Masking(allowed={path for path in encrypted if policy.allows(path)})
    reasons |= dict.fromkeys(encrypted - masking.allowed, ENCRYPTED)
    _find_stored_keys(content, files, policy, reasons)
    links = _links(content, files, reasons)
    for path, entry in files.items():
        if entry.mode == SUBMODULE and (why := _repository_gap(path, entry, content, opened)):
            reasons[path] = why
    tops = tuple(path + b"/" for path, is_open in opened.items() if is_open)
    compared = content.entries | {p: e for p, e in content.nested.items() if p.startswith(tops)}
    changed = _changed(compared, None if base is None else base | inside, focus)
    base = (base or {}) | inside
    visible = {p: e for p, e in files.items() if p not in reasons and e.mode != SUBMODULE}
    sizes = {
        "snapshot_files": len(visible),
        "snapshot_bytes": sum(entry.size for entry in visible.values()),
        "changed_bytes": sum(visible[path].size for path in changed if path in visible),
    }
    for name, size in sizes.items():
        if size > (limit := getattr(limits, name)):
            raise over_limit_error(
                f"The number of {name.replace('_', ' ')}", size, f"limits.{name}", limit
            )
    old = list(_old_versions(content, base, changed, policy, reasons))
    old = as_on_disk(content, old, base)
    shown = [path for path in changed if path not in reasons]
    visible = {path: entry for path, entry in visible.items() if path not in reasons}
    new = list(_versions(content, {p: files[p] for p in shown if p in files}, policy))
    suspects = {path for path, entry in visible.items() if entry.may_hold_key}
    others = {path: visible[path] for path in sorted(suspects.difference(shown))}
    new = [masking.hide(version, policy, "changed") for version in new]
    old = [masking.hide(version, policy, "old") for version in old]
    for version in _versions(content, others, policy):
        masking.hide(version, policy, "unchanged")
    is_changed = {
        *changed,
        *(p for p, why in content.skipped.items() if why == UNREADABLE or path_text(p) in focus),
    }
    withheld = [Withheld(path_text(p), why, p in is_changed) for p, why in sorted(reasons.items())]
    return Selection(
        content,
        visible,
        {path: target for path, target in links.items() if path in visible},
        sorted(withheld, key=lambda item: not item.changed),
        [_change(path, compared, base) for path in shown],
        new,
        _diff(old, new) if shown else {},
        masking,
        [version for version in old if version[0] not in reasons],
    )


def _diff(old: list[Version], new: list[Version]) -> dict[str, str]:
    """A file that reads the same as before is still named, since its bytes differ."""
    sections = unified(old, new)
    for name in (path_text(path) for path, _, _ in new):
        sections.setdefault(name, f"diff --git a/{name} b/{name}\nOnly the encoding changed.\n")
    return sections


def _repository_gap(
    path: bytes, entry: FileEntry, content: Content, opened: dict[bytes, bool]
) -> str | None:
    if path in opened:
        return None if opened[path] else "submodule that lacks a commit to compare; fetch it there"
    if not any(name.startswith(path + b"/") for name in content.nested):
        return "nested repository, or a submodule that is not checked out"
    return "submodule with uncommitted changes, which the diff omits" if "-" in entry.oid else None


def _changed(
    entries: dict[bytes, FileEntry], base: Tree | None, focus: tuple[str, ...]
) -> list[bytes]:
    if base is None:
        return []
    differing = [
        path for path, entry in entries.items() if base.get(path) != (entry.mode, entry.oid)
    ]
    return sorted(
        path for path in (*differing, *base.keys() - entries.keys()) if within(path, focus)
    )


def _change(path: bytes, entries: dict[bytes, FileEntry], base: Tree) -> Change:
    if (entry := entries.get(path)) is None:
        return Change(path_text(path), "deleted")
    return Change(path_text(path), "modified" if path in base else "added", entry.mode, entry.oid)


def _links(
    content: Content, files: dict[bytes, FileEntry], reasons: dict[bytes, str]
) -> dict[bytes, bytes]:
    """Each link's target in the workspace. A link that cannot have one goes into `reasons`."""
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
    """Where a link ends within the project, step by step as the kernel would go; or why not."""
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


def _find_stored_keys(
    content: Content, files: dict[bytes, FileEntry], policy: Policy, reasons: dict[bytes, str]
) -> None:
    """Files on disk were searched for keys while they were hashed; those in git are now."""
    paths = [
        path
        for path, entry in files.items()
        if entry.signature is None and entry.size and path not in reasons
    ]
    blobs = read_stored(content, [files[path] for path in paths], policy.file_limit)
    for path, blob in zip(paths, blobs, strict=True):
        files[path].may_hold_key = bulk.may_hold_key(blob or b"")
        if bulk.holds_private_key((blob or b"")[:8192]) and (
            why := policy.withholds(path, is_key=True)
        ):
            reasons[path] = why


def submodule_text(oid: str) -> bytes:
    return f"Subproject commit {oid}\n".encode()


def _old_versions(
    content: Content, base: Tree, changed: list[bytes], policy: Policy, reasons: dict[bytes, str]
) -> Iterator[Version]:
    """The base's side of the diff. A secret that the change deletes is still a secret."""
    paths = [path for path in changed if path in base and path not in reasons]
    yield from (
        (p, SUBMODULE, submodule_text(base[p][1])) for p in paths if base[p][0] == SUBMODULE
    )
    paths = [path for path in paths if base[path][0] != SUBMODULE]
    blobs = content.git().blobs([base[path][1] for path in paths], policy.file_limit)
    for path, blob in zip(paths, blobs, strict=True):
        size = policy.file_limit + 1 if blob is None else len(blob)
        why = policy.withholds(path, size, bulk.holds_private_key((blob or b"")[:8192]))
        if blob and blob.startswith(GIT_CRYPT) and not policy.allows(path):
            reasons[path] = ENCRYPTED  # Even if the change takes its filter away.
        elif blob is not None and not why:
            yield path, base[path][0], blob
        elif why and path not in content.entries and path not in content.nested:
            reasons[path] = why


def _versions(content: Content, files: dict[bytes, FileEntry], policy: Policy) -> Iterator[Version]:
    top, stored = os.fsencode(content.root) + b"/", []
    for path, entry in files.items():
        if entry.mode == SUBMODULE:
            yield path, entry.mode, submodule_text(entry.oid)
        elif entry.signature is None:
            stored.append(path)
        else:
            yield path, entry.mode, _read_unchanged(top, path, entry, content.algorithm)
    blobs = read_stored(content, [files[path] for path in stored], policy.file_limit)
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
