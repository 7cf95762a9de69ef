"""Which files of a snapshot go to the reviewer with a secret masked."""

from typing import Literal

from msgspec import Struct

from xreview_tui.core.masking import mask
from xreview_tui.core.text import path_text, quoted
from xreview_tui.snapshot.diff import Version
from xreview_tui.snapshot.git import EXECUTABLE, FILE
from xreview_tui.snapshot.policy import Policy


class Masking(Struct):
    files: dict[bytes, bytes] = {}  # what the copy holds in place of each such file
    places: list[str] = []  # each secret's file, line and kind, those of the change first
    allowed: set[bytes] = set()  # files whose secrets `secrets.allow` lets out

    def hide(
        self, version: Version, policy: Policy, role: Literal["old", "changed", "unchanged"]
    ) -> Version:
        """Keys are masked everywhere, and tokens on both sides of the change."""
        path, mode, data = version
        masked, found = mask(data, tokens=role != "unchanged")
        if not found or mode not in (FILE, EXECUTABLE):
            return version
        if policy.allows(path):
            self.allowed.add(path)
            return version
        name = quoted(path_text(path))
        if role != "old":
            self.files[path] = masked
            self.places += [f"{name}:{line} ({kind})" for line, kind in found]
        elif path not in self.files:
            self.places += [f"{name}:{line} ({kind}, before the change)" for line, kind in found]
        return path, mode, masked
