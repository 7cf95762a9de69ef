"""What a review's reviewer gets to see of the content, and what changed in it."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from xreview_tui.config.roots import has_git
from xreview_tui.core import diffs
from xreview_tui.core.reviews import Change, Withheld
from xreview_tui.core.secrets.memory import SecretMemory
from xreview_tui.core.settings import Settings
from xreview_tui.core.text import path_text
from xreview_tui.core.wording import short_list
from xreview_tui.snapshot import ignored
from xreview_tui.snapshot.content import (
    Content,
    FileEntry,
    Progress,
    no_progress,
)
from xreview_tui.snapshot.diff import Version, unified
from xreview_tui.snapshot.filters import as_on_disk
from xreview_tui.snapshot.git import Tree
from xreview_tui.snapshot.links import link_targets
from xreview_tui.snapshot.masks import Masker, Masking
from xreview_tui.snapshot.policy import Policy
from xreview_tui.snapshot.scans import Scanner
from xreview_tui.snapshot.withholding import Withholding


class Selection(Struct):
    content: Content
    files: dict[bytes, FileEntry]  # what the workspace will contain
    links: dict[bytes, bytes]  # the target of each link among them
    withheld: list[Withheld]
    changes: list[Change]
    new_versions: list[Version]  # the changed files that still exist
    diff: dict[str, str]
    masking: Masking
    old_versions: list[Version] = []  # the changed files as the base has them
    hidden: list[str] = []  # source files on disk that only a local ignore rule keeps out

    @property
    def size(self) -> int:
        return sum(entry.size for entry in self.files.values())

    @property
    def gaps(self) -> list[str]:
        """Lists the changes that the diff names and cannot show."""
        binary = [p for p, part in self.diff.items() if diffs.is_binary(part)]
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
    memory: SecretMemory,
    *,
    focus: tuple[str, ...] = (),
    only_focus: bool = False,
    cache: Path | None = None,
    progress: Progress = no_progress,
) -> tuple[Selection, Masker]:
    """Withholds, masks and diffs the content. Returns the selection, and its masker.

    `base` is what the diff starts from, or None for no diff. `focus` narrows the diff. `cache`
    remembers between calls where each content has secrets.
    """
    is_git = has_git(str(content.root))
    find_others: Callable[[], list[bytes]] = ignored.find_others(content) if is_git else list
    try:  # Git looks for those meanwhile.
        choice = Withholding(content, base, Policy(settings), memory, focus, only_focus)
        choice.require_within(settings.limits)
        scanner = Scanner(content, cache, progress)
        suspects = choice.scan(scanner)
    finally:
        others = find_others()
    choice.withhold_copies(others, suspects, is_git)
    choice.show_programs()
    old = as_on_disk(content, list(choice.old_versions()), choice.base)
    links = link_targets(content, choice.files, choice.reasons)
    masker = choice.masker(scanner)
    shown = [path for path in choice.changed if path not in choice.reasons]
    new, unchanged = choice.read(shown), choice.read(suspects.difference(shown))
    masker.learn((path, data) for path, _, data in (*new, *old, *unchanged))
    if memory.fingerprints:  # A value may have come back in a commit that nobody reviewed.
        masker.learn((path, data) for path, _, data in choice.read(scanner.newly_clean()))
    unchanged += choice.read(set(scanner.containing(masker.values, memory.key)).difference(shown))
    masking = Masking(allowed=choice.decrypted)
    new = [masking.hide(masker, version) for version in new]
    old = [masking.hide(masker, version, is_old=True) for version in old]
    for version in unchanged:
        masking.hide(masker, version)
    scanner.save(is_whole=not only_focus)
    visible = choice.visible()
    hidden = [] if only_focus else ignored.hidden_by_local_rules(content, others)
    selection = Selection(
        content,
        visible,
        {path: target for path, target in links.items() if path in visible},
        choice.withheld(hidden),
        [_change(path, choice.compared, choice.base) for path in shown],
        new,
        _diff(old, new) if shown else {},
        masking,
        [version for version in old if version[0] not in choice.reasons],
        [path_text(path) for path in hidden],
    )
    return selection, masker


def _diff(old: list[Version], new: list[Version]) -> dict[str, str]:
    """Returns the diff by file. One whose bytes differ and whose text does not is still named."""
    sections = unified(old, new)
    for name in (path_text(path) for path, _, _ in new):
        sections.setdefault(name, f"diff --git a/{name} b/{name}\nOnly the encoding changed.\n")
    return sections


def _change(path: bytes, entries: dict[bytes, FileEntry], base: Tree) -> Change:
    if (entry := entries.get(path)) is None:
        return Change(path_text(path), "deleted")
    return Change(path_text(path), "modified" if path in base else "added", entry.mode, entry.oid)
