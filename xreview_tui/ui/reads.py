"""What a widget reads off the event loop, kept until what it is about changes."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from textual.widget import Widget

from xreview_tui.core.errors import XreviewError
from xreview_tui.ui.base_app import RoomApp

T = TypeVar("T")


class Reads:
    def __init__(self, owner: Widget, arrived: Callable[[], object]) -> None:
        self._owner, self._arrived = owner, arrived
        self._loaded: dict[str, tuple[object, object, Any]] = {}
        self._loading: set[str] = set()

    def get(self, kind: str, about: object, version: object, job: Callable[[], T]) -> T | None:
        """Returns what `job` last gave about this, or None, and reruns it for a new version.

        It raises what `job` was refused with.

        One read of a kind runs at a time. While a newer version is read, the older one is given.
        """
        had_about, had_version, value = self._loaded.get(kind, (None, None, None))
        if (had_about, had_version) != (about, version) and kind not in self._loading:

            def arrived(result: object) -> None:
                self._loading.discard(kind)
                self._loaded[kind] = about, version, result
                self._arrived()

            self._loading.add(kind)
            cast(RoomApp, self._owner.app).work("", job, arrived, arrived)
        if had_about == about and isinstance(value, XreviewError):
            raise value
        return value if had_about == about else None
