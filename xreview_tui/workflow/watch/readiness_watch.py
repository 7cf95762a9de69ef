"""A thread that runs `check` again whenever the work or its records have changed.

It hears of an edit by watching the folders that have the project's files, so never one that git
ignores. From then until it has looked again there is no answer. It also looks now and then unasked,
the more rarely the more that costs. Where the folders cannot be watched, it compares the digest
at intervals, and when the user comes back. Those are short while the answer is `ready`,
which must not outlast an edit.
"""

import os
import threading
import time
from collections.abc import Callable

from xreview_tui import system
from xreview_tui.config.roots import SANDBOXES
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.results import Readiness
from xreview_tui.diagnostics import report_crash
from xreview_tui.snapshot.policy import BUILD_FOLDERS
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries import content
from xreview_tui.workflow.watch.file_watch import FolderWatch

_MOST_POLLED = 2000  # files
_SHORTEST_GAP_SEC, _GAP_PER_SECOND_SPENT = 0.2, 4
_SHORTEST_REST_SEC, _REST_PER_SECOND_SPENT = 10.0, 600
_COMPARE_EVERY_SEC, _COMPARE_HURRIED_SEC = 20.0, 3.0
_SHORTEST_READY_SEC, _READY_PER_SECOND_SPENT = 0.5, 20
_NOT_CONTENT = {".git", SANDBOXES, *map(os.fsdecode, BUILD_FOLDERS)}

Answer = Readiness | str | None  # why it cannot be known; None while it is being checked


class ReadinessWatch:
    def __init__(self, ctx: Context, changed: Callable[[], object]) -> None:
        self._ctx, self._changed, self._watch = ctx, changed, FolderWatch(self._hear)
        self._answer: Answer = None
        self._looked_at, self._is_watched = 0.0, True
        self._digest: str | None = None  # of the content whose folders are watched
        self._records: object = None
        self._has_new_records = False
        self._edited: set[str] = set()
        self._files: set[str] = set()
        self._ignored: set[str] = set()  # written to, and found to be no part of the content
        self._lock, self._wake = threading.Lock(), threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="readiness", daemon=True)

    def answer(self, records: object) -> Answer:
        """Returns the latest answer. `records` must change when the ledger or a review does."""
        with self._lock:
            if records != self._records:
                self._records, self._has_new_records = records, True
                self._answer = None if _is_ready(self._answer) else self._answer
                self._wake.set()
            answer = self._answer
        if self._thread.ident is None:
            self._thread.start()
        return answer

    def hurry(self) -> None:
        """Looks again soon, in a project that is too large to watch. For any thread."""
        if not self._is_watched and time.monotonic() - self._looked_at > _COMPARE_HURRIED_SEC:
            self._wake.set()

    def stop(self) -> None:
        self._stopping.set()
        self._wake.set()
        if self._thread.ident is not None:
            self._thread.join()

    def _hear(self, paths: set[str]) -> None:
        news = {path for path in paths - self._ignored if self._may_be_content(path)}
        # A path that ends in a slash only says that a watch has begun.
        if edited := {path for path in news if not path.endswith("/")}:
            with self._lock:
                self._edited |= edited
                self._answer = None
            self._changed()
        if news:
            self._wake.set()

    def _may_be_content(self, path: str) -> bool:
        return path in self._files or os.path.basename(path) not in _NOT_CONTENT

    def _run(self) -> None:
        try:
            while not self._stopping.is_set():
                with self._lock:
                    self._wake.clear()
                    edited, self._edited, self._has_new_records = self._edited, set(), False
                began = time.monotonic()
                answer = self._look(edited)
                self._looked_at = time.monotonic()
                with self._lock:
                    if not (self._edited or (self._has_new_records and _is_ready(answer))):
                        self._answer = answer
                self._changed()
                spent = self._looked_at - began
                self._stopping.wait(max(_SHORTEST_GAP_SEC, spent * _GAP_PER_SECOND_SPENT))
                self._rest(max(_SHORTEST_REST_SEC, spent * _REST_PER_SECOND_SPENT))
        finally:
            self._watch.stop()
            self._ctx.ledger.close()

    def _rest(self, seconds: float) -> None:
        """Waits that long, or until there is a reason to look."""
        if self._is_watched:
            self._wake.wait(seconds)
            return
        end, spent = time.monotonic() + seconds, 0.0
        while not self._wake.is_set() and time.monotonic() < end:
            gap = _COMPARE_EVERY_SEC
            if _is_ready(self._answer):
                gap = min(gap, max(_SHORTEST_READY_SEC, spent * _READY_PER_SECOND_SPENT))
            self._wake.wait(gap)
            began = time.monotonic()
            if not self._stopping.is_set() and self._has_changed():
                with self._lock:
                    self._answer = None
                self._changed()
                return
            spent = time.monotonic() - began

    def _has_changed(self) -> bool:
        try:
            return content.present_digest(self._ctx) != self._digest
        except Exception:  # noqa: BLE001 - The look that follows says what is wrong.
            return True

    def _look(self, edited: set[str]) -> Readiness | str:
        from xreview_tui.workflow.tasks import completion  # The first frame should not wait for it.
        from xreview_tui.workflow.tasks.work import Work

        there = {path for path in edited if os.path.lexists(path)}
        try:
            work = Work(self._ctx)
            readiness = completion.assess(work, completion.task_for(work))
            files, root = self._files, os.fsencode(self._ctx.root)
            if work.digest != self._digest:  # Listing the files takes longer than all the rest.
                files = {os.fsdecode(root + b"/" + name) for name in work.content.entries}
            self._digest = work.digest
            self._follow(files, there)
        except (XreviewError, OSError) as error:
            self._follow(self._files, set())
            return str(error)
        except Exception as error:  # noqa: BLE001 - It goes on the screen, and the thread lives on.
            return report_crash(error)
        return readiness

    def _follow(self, files: set[str], edited: set[str]) -> None:
        """Watches the folders of these files, and any new folder, which may get files later."""
        root = str(self._ctx.root)
        folders = {root}
        for folder in set(map(os.path.dirname, files)):
            while folder not in folders:
                folders.add(folder)
                folder = os.path.dirname(folder)
        others = set(filter(os.path.lexists, (self._ignored | edited) - files - folders))
        # Only a folder beside the project's own is watched, so an ignored tree is not descended.
        self._files, self._ignored = files, others
        folders |= {p for p in others if os.path.dirname(p) in folders and os.path.isdir(p)}
        if self._watch.polling:
            self._is_watched = len(files) <= _MOST_POLLED
        else:
            self._is_watched = len(folders) <= system.most_watched_folders()
        self._watch.watch(frozenset(folders if self._is_watched else [root]), busy=False)


def _is_ready(answer: Answer) -> bool:
    return isinstance(answer, Readiness) and answer.ok
