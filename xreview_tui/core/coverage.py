"""How much of a change a reviewer saw. `reading.py` works that out."""

from typing import Literal

from msgspec import Struct

from xreview_tui.core.wording import counted, short_list

FileKind = Literal["source", "docs", "lock", "generated", "vendored", "minified"]


class Coverage(Struct, frozen=True):
    """How many changed files a reviewer had, and which of them it did not see."""

    files: int
    unseen: dict[str, FileKind] = {}

    def of_kind(self, *kinds: FileKind) -> list[str]:
        return [path for path, kind in self.unseen.items() if kind in kinds]

    def owed(self, all_source: bool) -> list[str]:
        """Return the files that must still be seen before a PASS. Advice may leave some out."""
        if len(self.unseen) == self.files:
            return self.of_kind("source", "docs")
        return self.of_kind("source") if all_source else []

    @property
    def gaps(self) -> list[str]:
        """The unseen files, as lines for `not_assessed`. A lock file's summary suffices."""
        return [
            f"changed {kind} files that the reviewer did not see: {short_list(paths, 50)}"
            for kind in dict.fromkeys(self.unseen.values())
            if kind != "lock" and (paths := self.of_kind(kind))
        ]

    def __str__(self) -> str:
        seen = f"saw {self.files - len(self.unseen):,} of {counted(self.files, 'changed file')}"
        names = [f"{path} ({kind})" for path, kind in self.unseen.items()]
        return f"{seen}; not {short_list(names)}" if names else seen
