"""A list with a cursor that is on a row's key, so that no refresh can move it to another row."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Generic, Self, TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True, slots=True)
class Cursor(Generic[Item]):
    items: Mapping[str, Item] = field(default_factory=dict)
    keys: list[str] = field(default_factory=list)
    index: int = 0

    @property
    def key(self) -> str | None:
        return self.keys[self.index] if self.keys else None

    @property
    def current(self) -> Item | None:
        return self.items[self.keys[self.index]] if self.keys else None

    def moved(self, rows: int) -> Self:
        return replace(self, index=max(0, min(self.index + rows, len(self.keys) - 1)))

    def at(self, key: str | None) -> Self:
        """Returns a cursor on the row with this key, or this cursor if there is none."""
        return replace(self, index=self.keys.index(key)) if key and key in self.items else self

    def refilled(self, items: Mapping[str, Item]) -> Self:
        return replace(self, items=items, keys=list(items)).moved(0).at(self.key)

    def refilled_keeping(self, items: Mapping[str, Item], current: Item) -> Self:
        """Returns a cursor on the new items, with `current` kept in its place among them.

        The row under the cursor stays until the cursor leaves, so a key never hits another.
        """
        pairs = list(items.items())
        pairs.insert(self.index, (self.key or "", current))
        return self.refilled(dict(pairs))


def after(options: tuple[Item, ...], present: Item, step: int = 1) -> Item:
    """Returns the option `step` places after `present`, going round at the ends."""
    return options[(options.index(present) + step) % len(options)]
