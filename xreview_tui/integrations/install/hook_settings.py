"""xreview's Stop hook within an agent's JSON settings. Claude Code and Codex share the layout."""

import json
import re
from pathlib import Path
from typing import Any

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import decode
from xreview_tui.integrations.install import json_edit

_STOP = ("hooks", "Stop")
# Only a command that is nothing else: one that the user built around xreview is theirs.
_OURS = re.compile(
    r"('[^']*xreview'|\S*xreview|('[^']*'|\S+) -P -m xreview_tui) hook stop( --agent \w+)?"
)
_TIMEOUT_SEC = 120


class HookFile:
    def __init__(self, path: Path, data: bytes | None) -> None:
        self._path, self._data = path, data
        self._original = decode(data or b"")
        self._text = self._original if self._original.strip() else "{}\n"
        self._groups()

    @property
    def settings(self) -> dict[str, Any]:
        try:
            found = json.loads(self._text)
        except (ValueError, RecursionError) as error:
            raise self._unusable(f"is not valid JSON: {error}") from error
        if not isinstance(found, dict):
            raise self._unusable("does not hold a JSON object")
        return found

    def _unusable(self, cause: str) -> XreviewError:
        return XreviewError(
            "bad_settings", f"{self._path} {cause}.", "Correct it; nothing was changed."
        )

    def _groups(self) -> list[Any]:
        hooks = self.settings.get("hooks")
        if not isinstance(hooks, dict | None):
            raise self._unusable('has a "hooks" that is not an object')
        groups = (hooks or {}).get("Stop")
        if not isinstance(groups, list | None):
            raise self._unusable('has a "Stop" that is not a list')
        return groups or []

    def installed(self) -> dict[tuple[int, int], str]:
        """Each of xreview's commands, by its group and its place in that group."""
        return {
            (group_number, number): hook["command"]
            for group_number, group in enumerate(self._groups())
            if isinstance(group, dict) and isinstance(group.get("hooks"), list)
            for number, hook in enumerate(group["hooks"])
            if isinstance(hook, dict) and _OURS.fullmatch(str(hook.get("command")))
        }

    def add(self, command: str) -> None:
        group = {"hooks": [{"type": "command", "command": command, "timeout": _TIMEOUT_SEC}]}
        if found := self.installed():
            for (group_number, number), old in found.items():
                if old != command:
                    self._put((*_STOP, group_number, "hooks", number, "command"), command)
        elif groups := self._groups():
            self._put((*_STOP, len(groups)), group)
        elif self.settings.get("hooks"):
            self._put(_STOP, [group])
        else:
            self._put(("hooks",), {"Stop": [group]})

    def _put(self, address: json_edit.Address, value: object) -> None:
        self._text = json_edit.put(self._text, address, value)

    def remove(self) -> None:
        while found := self.installed():
            group_number, number = next(iter(found))
            groups = self._groups()
            # The outermost container that holds nothing but this hook goes with it.
            address: json_edit.Address = (*_STOP, group_number, "hooks", number)
            if len(groups[group_number]["hooks"]) == 1:
                address = (*_STOP, group_number)
                if len(groups) == 1:
                    address = _STOP if len(self.settings["hooks"]) > 1 else ("hooks",)
            self._text = json_edit.remove(self._text, address)

    def encoded(self) -> bytes:
        """Plain UTF-8, the one form that both agents read, with the line ends that it had."""
        is_crlf = b"\r\n" in (self._data or b"").replace(b"\0", b"")
        return (self._text.replace("\n", "\r\n") if is_crlf else self._text).encode()
