"""Another program's settings, in JSON or TOML, edited so that the rest stays as it was written."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import tomlkit

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.jsonc import plain
from xreview_tui.core.text import decode
from xreview_tui.integrations.install import json_edit
from xreview_tui.integrations.install.json_edit import Address


class SettingsFile(ABC):
    def __init__(self, path: Path, data: bytes | None) -> None:
        self.path, self._data = path, data
        self._text = self._original = decode(data or b"")

    @property
    @abstractmethod
    def settings(self) -> dict[str, Any]: ...

    @abstractmethod
    def _put(self, address: Address, value: object) -> None: ...

    @abstractmethod
    def _remove(self, address: Address) -> None: ...

    def _unusable(self, cause: str) -> XreviewError:
        return XreviewError(
            "bad_settings", f"{self.path} {cause}.", "Correct it; nothing was changed."
        )

    def get(self, address: Address, kind: type = object) -> Any:
        found: Any = self.settings
        for depth, key in enumerate(address):
            if isinstance(key, str) and not isinstance(found, dict):
                raise self._unusable(f'has a "{address[depth - 1]}" that is not an object')
            if (found := found.get(key) if isinstance(key, str) else found[key]) is None:
                return None
        if not isinstance(found, kind):
            raise self._unusable(f'has a "{address[-1]}" that is not a {kind.__name__}')
        return found

    def put(self, address: Address, value: object) -> None:
        """Sets the value at `address`, and makes any missing containers."""
        if len(address) > 1 and self.get(address[:-1]) is None:
            self.put(address[:-1], {address[-1]: value})
        elif self.get(address) != value:
            self._put(address, value)

    def append(self, address: Address, value: object) -> None:
        if items := self.get(address, list):
            self._put((*address, len(items)), value)
        else:
            self.put(address, [value])

    def find(self, address: Address, wanted: Callable[[Any], bool]) -> list[Address]:
        """Finds the wanted items in the list at `address`, and in the `hooks` of its items."""

        def within(place: Address, items: object) -> Iterator[Address]:
            for number, item in enumerate(items if isinstance(items, list) else ()):
                if wanted(item):
                    yield (*place, number)
                elif isinstance(item, dict):
                    yield from within((*place, number, "hooks"), item.get("hooks"))

        return list(within(address, self.get(address, list)))

    def remove(self, address: Address) -> None:
        """Removes a value, with each container and group of hooks that it leaves empty."""
        while len(address) > 1 and (
            len(self.get(address[:-1])) == 1
            or (address[-1] == "hooks" and isinstance(address[-2], int))
        ):
            address = address[:-1]
        self._remove(address)

    @property
    def is_changed(self) -> bool:
        return self._text != self._original

    @property
    def is_empty(self) -> bool:
        return "".join(self._text.split()) in ("", "{}", '{"version":1}')

    def encoded(self) -> bytes:
        """Returns the file as plain UTF-8, which every agent reads, with its own line ends."""
        is_crlf = b"\r\n" in (self._data or b"").replace(b"\0", b"")
        return (self._text.replace("\n", "\r\n") if is_crlf else self._text).encode()


class JsonFile(SettingsFile):
    def __init__(self, path: Path, data: bytes | None, has_comments: bool = False) -> None:
        super().__init__(path, data)
        self._has_comments = has_comments
        self._text = self._original = self._text if self._text.strip() else "{}\n"

    @property
    def settings(self) -> dict[str, Any]:
        try:
            found = json.loads(plain(self._text) if self._has_comments else self._text)
        except (ValueError, RecursionError) as error:
            raise self._unusable(f"is not valid JSON: {error}") from error
        if not isinstance(found, dict):
            raise self._unusable("is not a JSON object")
        return found

    def _put(self, address: Address, value: object) -> None:
        self._text = json_edit.put(self._text, address, value)

    def _remove(self, address: Address) -> None:
        self._text = json_edit.remove(self._text, address)


def _with_comments_of(before: str, after: str) -> str:
    """Puts back the comments that tomlkit drops with a table: those above the next one."""
    old, new = before.split("\n"), after.rstrip("\n").split("\n") if after.strip() else []
    lines: list[str] = []
    for tag, begin, end, first, last in SequenceMatcher(None, old, new, False).get_opcodes():
        lines += new[first:last]
        if tag != "equal":
            lines += [line for line in old[begin:end] if line.lstrip().startswith("#")]
    return "\n".join(lines) + "\n"


class TomlFile(SettingsFile):
    def _document(self) -> tomlkit.TOMLDocument:
        try:
            return tomlkit.parse(self._text)
        except tomlkit.exceptions.TOMLKitError as error:
            raise self._unusable(f"is not valid TOML: {error}") from error

    @property
    def settings(self) -> dict[str, Any]:
        return self._document().unwrap()

    def _located(self, address: Address) -> tuple[tomlkit.TOMLDocument, Any]:
        document = self._document()
        found: Any = document
        for key in address:
            found = found[key]
        return document, found

    def _put(self, address: Address, value: object) -> None:
        document, container = self._located(address[:-1])
        if address[-1] == len(container):
            container.append(value)
        else:
            container[address[-1]] = value
        self._text = tomlkit.dumps(document)

    def _remove(self, address: Address) -> None:
        document, container = self._located(address[:-1])
        del container[address[-1]]
        text = tomlkit.dumps(document).rstrip("\n") + "\n"  # A new table brings a blank line.
        self._text = _with_comments_of(self._text, text)

    def comment(self, address: Address, text: str) -> None:
        document, container = self._located(address[:-1])
        container.item(address[-1]).comment(text)
        self._text = tomlkit.dumps(document)

    def commented(self, text: str) -> list[Address]:
        """Finds the values that have this comment."""

        def within(place: Address, item: Any) -> Iterator[Address]:
            if getattr(getattr(item, "trivia", None), "comment", "") == f"# {text}":
                yield place
            elif isinstance(item, dict):
                for key in item:
                    value = item.item(key) if hasattr(item, "item") else item[key]
                    yield from within((*place, key), value)
            elif isinstance(item, list):
                for number, value in enumerate(item):
                    yield from within((*place, number), value)

        return list(within((), self._document()))
