"""Hearing that a folder's own entries changed. It is only ever a hint to look again."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress

_POLL_SEC = 0.05
_IDLE_POLL_SEC = 0.25
_BUSY_STEP_MS, _IDLE_STEP_MS = 20, 150

Hear = Callable[[set[str]], None]


class FolderWatch:
    """Watches folders, never what is below them. Where the system cannot, it polls file sizes."""

    def __init__(self, hear: Hear) -> None:
        self._hear = hear
        self._wanted: tuple[frozenset[str], bool] | None = (frozenset(), False)
        self._changed = threading.Event()
        # watchfiles' own polling misses appends, so a request for polling gets ours.
        forced = os.environ.get("WATCHFILES_FORCE_POLLING", "").lower()
        self.polling = forced not in ("", "false", "disable", "disabled")
        self._thread = threading.Thread(target=self._run, name="watch", daemon=True)

    def watch(self, folders: frozenset[str], busy: bool) -> None:
        """Sets the folders to watch. `busy` buys promptness with a little CPU."""
        if self._wanted not in (None, (folders, busy)):
            self._wanted = folders, busy
            self._changed.set()
            if self._thread.ident is None:
                self._thread.start()

    def stop(self) -> None:
        self._wanted = None
        self._changed.set()
        if self._thread.ident is not None:
            self._thread.join()

    def _run(self) -> None:
        while True:
            self._changed.clear()
            if (wanted := self._wanted) is None:
                return
            folders = [folder for folder in wanted[0] if os.path.isdir(folder)]
            source = self._polled if self.polling or not folders else self._watch_changes
            try:
                for paths in source(folders, wanted[1]):
                    self._hear(paths)
            except FileNotFoundError:
                self._changed.wait(_POLL_SEC)  # A sandbox went between the listing and the watch.
            except (OSError, RuntimeError, ImportError, ValueError):
                self.polling = True

    def _watch_changes(self, folders: list[str], busy: bool) -> Iterator[set[str]]:
        """Watch the folders by OS notifications, and yield each batch of changed paths."""
        from watchfiles import watch

        step = _BUSY_STEP_MS if busy else _IDLE_STEP_MS
        # Whatever happened before the watch was in place would otherwise go unheard.
        catch_up = threading.Timer(0.05, self._hear, [{f"{folder}/" for folder in folders}])
        catch_up.start()
        try:
            for changes in watch(
                *folders,
                watch_filter=None,
                debounce=step,
                step=step,
                stop_event=self._changed,
                rust_timeout=0,
                raise_interrupt=False,
                force_polling=False,
                recursive=False,
            ):
                yield {path for _, path in changes}
        finally:
            catch_up.cancel()

    def _polled(self, folders: list[str], busy: bool) -> Iterator[set[str]]:
        before = {entry for folder in folders for entry in _sizes(folder)}
        yield {f"{folder}/" for folder in folders}  # for whatever happened before this listing
        while not self._changed.wait(_POLL_SEC if busy else _IDLE_POLL_SEC):
            now = {entry for folder in folders for entry in _sizes(folder)}
            if now != before:
                yield {path for path, _, _ in now ^ before}
            before = now


def _sizes(folder: str) -> Iterator[tuple[str, int, int]]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):
                status = entry.stat(follow_symlinks=False)
                yield entry.path, status.st_size, status.st_mtime_ns
