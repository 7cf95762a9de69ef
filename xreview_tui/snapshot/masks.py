"""Masking the files of a snapshot, and any other version of them that is shown beside it."""

from collections.abc import Callable, Iterable, Mapping

from msgspec import Struct

from xreview_tui.core import diffs
from xreview_tui.core.languages import syntax_of
from xreview_tui.core.masking import Mask, Masked, mask
from xreview_tui.core.secrets import search
from xreview_tui.core.secrets.every_value import every_value, random_values
from xreview_tui.core.secrets.memory import SecretMemory
from xreview_tui.core.secrets.rule import Secret
from xreview_tui.core.text import path_text, quoted
from xreview_tui.snapshot.diff import Version
from xreview_tui.snapshot.git import EXECUTABLE, FILE
from xreview_tui.snapshot.policy import Policy

Scan = Callable[[bytes, bytes], list[Secret]]  # of a file's path and bytes


def _scan(path: bytes, data: bytes) -> list[Secret]:
    return search.find(search.narrowed(data)[0], syntax_of(path))


class Masker:
    """Masks files by the rules for secrets, and by the values that the project is known to have."""

    def __init__(self, policy: Policy, memory: SecretMemory, scan: Scan = _scan) -> None:
        self.policy, self.memory, self._scan = policy, memory, scan
        self.values: frozenset[bytes] = frozenset()
        self.secret_programs: set[bytes] = set()  # whose every value is masked

    @property
    def learned(self) -> SecretMemory:
        """Returns the project's memory of secrets, with the values that were found since."""
        return self.memory.with_values(self.values)

    def _secrets(self, path: bytes, data: bytes) -> tuple[bytes, list[Secret]]:
        return search.narrowed(data)[0], self._scan(path, data)

    def learn(self, files: Iterable[tuple[bytes, bytes]]) -> None:
        """Notes the secrets of these files, so that they are masked in all others too."""
        values = set(self.values)
        for path, data in files:
            if not self.policy.allows(path):
                text, found = self._secrets(path, data)
                values |= search.repeatable(text, found) | self.memory.values_in(text)
        self.values = frozenset(values)

    def learn_values(self, secret_files: Iterable[tuple[bytes, bytes]]) -> None:
        """Notes each random value of these files, whatever its name."""
        for path, data in secret_files:
            text = search.narrowed(data)[0]
            self.values |= search.repeatable(text, random_values(text, syntax_of(path)))

    def masks_for(self, path: bytes, data: bytes) -> Masked:
        """Masks a file, whatever `secrets.allow` says. It must have been passed to `learn`."""
        text, found = self._secrets(path, data)
        if path in self.secret_programs:
            found = [*found, *every_value(text, syntax_of(path))]
        found = [*found, *search.repeats(text, syntax_of(path), self.values)]
        return mask(data, found, self.memory.key) if found else Masked(data, [])

    def masked(self, path: bytes, data: bytes) -> bytes:
        """Returns the file as a reviewer may see it."""
        if self.policy.allows(path):
            return data
        self.learn([(path, data)])
        return self.masks_for(path, data).data


class Masking(Struct):
    """What was masked in a snapshot."""

    files: dict[bytes, bytes] = {}  # what the copy has in place of each such file
    allowed: set[bytes] = set()  # files whose secrets `secrets.allow` lets out
    new: dict[str, list[Mask]] = {}
    old: dict[str, list[Mask]] = {}  # in the changed files as the base has them

    def hide(self, masker: Masker, version: Version, is_old: bool = False) -> Version:
        """Masks a version of a file, records its masks, and returns it."""
        path, mode, data = version
        if mode not in (FILE, EXECUTABLE):
            return version
        masked, masks = masker.masks_for(path, data)
        if not masks:
            return version
        if masker.policy.allows(path):
            self.allowed.add(path)
            return version
        (self.old if is_old else self.new)[path_text(path)] = masks
        if not is_old:
            self.files[path] = masked
        return path, mode, masked

    def places(self, diff: Mapping[str, str]) -> tuple[list[str], list[str]]:
        """Lists each mask's file, line and kind: those on changed lines, and then the others."""
        changed, others = [], []
        for sign, masks_by_file in (("+", self.new), ("-", self.old)):
            for name, masks in masks_by_file.items():
                lines = diffs.parse(diff.get(name, ""))
                numbers = {one.new if sign == "+" else one.old for one in lines if one.sign == sign}
                is_binary = diffs.is_binary(diff.get(name, ""))
                for first, last, kind in masks:
                    when = "" if sign == "+" else ", before the change"
                    place = f"{quoted(name)}:{first} ({kind}{when})"
                    if is_binary or not numbers.isdisjoint(range(first, last + 1)):
                        changed.append(place)
                    elif sign == "+":
                        others.append(place)
        return list(dict.fromkeys(changed)), list(dict.fromkeys(others))
