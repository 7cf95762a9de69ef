"""A thread that keeps a board current, and says so whenever there is something new to show."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.config.roots import SANDBOXES, sandbox_names
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.headline import Headline, headline
from xreview_tui.core.results import Readiness
from xreview_tui.core.views import FindingView, ReviewView
from xreview_tui.diagnostics import report_crash
from xreview_tui.runtime.sandbox import ACTIVITY, RUNTIME, STDOUT
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.findings.places import Surroundings, surroundings
from xreview_tui.workflow.queries import review_view
from xreview_tui.workflow.queries.lookup import find_review
from xreview_tui.workflow.queries.staleness import NOT_READ, Digests, compared
from xreview_tui.workflow.watch.board import Board
from xreview_tui.workflow.watch.file_watch import FolderWatch
from xreview_tui.workflow.watch.readiness_watch import Answer, ReadinessWatch
from xreview_tui.workflow.watch.repository import RepositoryReader
from xreview_tui.workflow.watch.timeline import Timeline, TimelineReader, member_names

_TICK_SEC = 1.0
_RESTING_TICKS = 5  # Only time and its owner's exit can change a review that is not running.
_MIN_GAP_SEC = 0.015
_COUNTED_WITHIN_SEC = 0.15


class Attention(Struct, frozen=True):
    """What the user is looking at, which is read in more detail."""

    review_id: str | None = None
    member: str | None = None
    timeline: bool = False
    finding: FindingView | None = None


class Update(Struct, frozen=True):
    board: Board
    timeline: Timeline | None = None
    surroundings: Surroundings | None = None
    headline: Headline | str | None = None  # or why there is none; None while it is being checked


def _news(board: Board) -> list[object]:
    """Returns what is compared between two boards: the reviews without their clocks."""
    return [
        (v.review_id, v.state, v.damage, v.runtime.stdout_bytes, v.runtime.progress)
        if v.running
        else v
        for v in board.reviews
    ]


class Monitor:
    def __init__(self, ctx: Context, show: Callable[[Update], None]) -> None:
        self._ctx, self._show = ctx, show
        self._reader, self._watch = RepositoryReader(ctx), FolderWatch(self._hear)
        self._sandboxes: tuple[str, ...] = ()  # the watched folders of sandboxes, with a slash
        self._attention = Attention()
        self._shown: Update | None = None
        self._timeline: TimelineReader | None = None
        self._unlisted: tuple[object, ReviewView | None] = None, None
        self._watched: object = None
        self._touched: set[str] = set()
        self._settled_in: set[str] = set()  # the reviews that are running, and past starting
        self._printed: dict[str, float] = {}
        self._around: tuple[FindingView | None, Surroundings | None] = None, None
        self._everything = False
        self._lock, self._wake = threading.Lock(), threading.Event()
        self._stopping = threading.Event()
        self._readiness = ReadinessWatch(ctx, self._wake.set)
        self._thread = threading.Thread(target=self._run, name="monitor", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Tells the thread to stop, and returns at once. `join` waits."""
        self._stopping.set()
        self._wake.set()

    def join(self) -> None:
        if self._thread.ident is not None:
            self._thread.join()

    def attend(self, attention: Attention) -> None:
        if attention != self._attention:
            self._attention = attention
            self._wake.set()

    def hurry(self) -> None:
        """Looks at the project's files soon, since the user may just have edited them."""
        self._reader.hurry()
        self._readiness.hurry()

    def refresh(self) -> None:
        with self._lock:
            self._everything = True
        self._wake.set()

    def _hear(self, paths: set[str]) -> None:
        """Notes which reviews' files have changed, and wakes the thread.

        Most writes are a running review's clock, which can wait for the next tick.
        """
        touched: set[str] = set()
        wakes, now = False, time.monotonic()
        # Sorted so that a log comes before the runtime.json that counts its lines.
        for path in sorted(paths, key=lambda path: path.endswith(RUNTIME)):
            if (folder := next(filter(path.startswith, self._sandboxes), None)) is None:
                wakes = True
                continue
            name, file = path[len(folder) :].partition("/")[0], path.rpartition("/")[2]
            if name not in self._settled_in or file not in (RUNTIME, STDOUT, ACTIVITY):
                touched.update(() if file.startswith(".") else [name])
            elif file != RUNTIME:
                self._printed[name] = now
                wakes = wakes or name == self._attention.review_id
            elif now - self._printed.get(name, 0) < _COUNTED_WITHIN_SEC:
                touched.add(name)
        if touched or wakes:
            with self._lock:
                self._touched |= touched
            self._wake.set()

    def _run(self) -> None:
        due, ticks = time.monotonic(), 0
        try:
            while not self._stopping.is_set():
                self._wake.clear()
                with self._lock:
                    touched, self._touched = self._touched, set()
                    everything, self._everything = self._everything, False
                if tick := time.monotonic() >= due:
                    due, ticks = time.monotonic() + _TICK_SEC, ticks + 1
                resting = everything or (tick and ticks % _RESTING_TICKS == 0)
                self._step(touched, tick or everything, resting)
                self._stopping.wait(_MIN_GAP_SEC)
                self._wake.wait(due - time.monotonic())
        finally:
            self._watch.stop()
            self._readiness.stop()
            self._ctx.ledger.close()

    def _step(self, touched: set[str], tick: bool, resting: bool) -> None:
        try:
            try:
                update = self._read(touched, tick, resting)
            except (XreviewError, OSError):
                update = self._read(touched, True, True)  # Something may have gone mid-read.
        except Exception as error:  # noqa: BLE001 - It goes on the screen, and the thread lives on.
            update = self._failed(error)
        if self._is_new(update, tick):
            self._shown = update
            self._show(update)
        self._keep_watch(update.board)

    def _is_new(self, update: Update, tick: bool) -> bool:
        if (shown := self._shown) is None or tick:
            return update != shown
        apart_from_reviews = replace(
            update, board=replace(update.board, reviews=shown.board.reviews)
        )
        if apart_from_reviews != shown:
            return True
        return update.board is not shown.board and _news(update.board) != _news(shown.board)

    def _read(self, touched: set[str], tick: bool, resting: bool) -> Update:
        board, wanted = self._reader.read(touched, tick, resting), self._attention
        answer = self._readiness_of(board)
        view, place = board.review(wanted.review_id), board.places.get(wanted.review_id or "")
        ctx, tree = (place.ctx, place.tree) if place else (self._ctx, self._ctx)
        if view is None and wanted.review_id:
            view = self._read_unlisted(ctx, wanted.review_id)
            if view and not place and isinstance(answer, Readiness):
                view = compared(view, Digests(answer.content_digest))
            board = replace(board, unlisted=view)
        timeline = None
        if view and wanted.timeline:
            if not self._timeline or self._timeline.about != (view.review_id, wanted.member):
                self._timeline = TimelineReader(ctx, view.review_id, wanted.member)
            timeline = self._timeline.read(view)
        if tick or wanted.finding is not self._around[0]:
            self._around = (
                wanted.finding,
                surroundings(tree, wanted.finding) if wanted.finding else None,
            )
        top = headline(answer, board.reviews_beside()) if isinstance(answer, Readiness) else answer
        return Update(board, timeline, self._around[1], top)

    def _readiness_of(self, board: Board) -> Answer:
        views = board.reviews_beside()
        states = [(view.review_id, view.running, bool(view.stale)) for view in views]
        records = self._reader.own.version, board.branch, board.checkpoint, states
        return self._readiness.answer(records)

    def _read_unlisted(self, ctx: Context, name: str) -> ReviewView | None:
        if self._unlisted[0] != (about := (name, self._reader.own.version)):
            found = None
            with suppress(
                XreviewError
            ):  # The name of a sandbox that has gone may be a mere prefix.
                found = find_review(ctx, name)
            is_it = found and found.review_id == name
            self._unlisted = (
                about,
                review_view.view(ctx, found, NOT_READ) if found and is_it else None,
            )
        return self._unlisted[1]

    def _failed(self, error: Exception) -> Update:
        """Return the last board with this error as its problem, reporting any crash."""
        is_expected = isinstance(error, XreviewError | OSError)
        problem = str(error) if is_expected else report_crash(error)
        try:
            checkpoint = len(sandbox_names(str(self._ctx.root)))
        except XreviewError as unknown:  # The project's own going explains it better.
            checkpoint, problem = None, str(unknown)
        self._readiness.answer(problem)  # So that it looks again once the problem is gone.
        last = self._shown.board if self._shown else Board()
        return Update(replace(last, checkpoint=checkpoint, problem=problem), headline=problem)

    def _keep_watch(self, board: Board) -> None:
        present = [view for view in board.reviews if view.on_disk]
        roots = [self._ctx.root, *(place.ctx.root for place in board.others)]
        turns = [(v.review_id, v.state, v.turn, len(v.attempts)) for v in present]
        shape = board.task_id, roots, turns
        if shape == self._watched and not any(view.state == "starting" for view in present):
            return
        self._settled_in = {v.review_id for v in present if v.running and v.state != "starting"}
        self._sandboxes = tuple(f"{root / SANDBOXES}/" for root in roots)
        folders = [
            self._ctx.home,
            *(root / SANDBOXES for root in roots if (root / SANDBOXES).is_dir()),
        ]
        for view in present:
            place = board.places.get(view.review_id)
            if (
                sandbox := (place.ctx if place else self._ctx).sandbox(view.review_id)
            ).is_own_folder():
                members = member_names(view) if view.running and not view.foreign else ()
                folders += [sandbox.path, *map(sandbox.member_folder, members)]
        there = [folder for folder in folders if folder.is_dir() and not folder.is_symlink()]
        # A member's folder is made when it starts, which may be long after its review did.
        is_whole = len(there) == len(folders) or not present
        self._watched = shape if is_whole else None
        self._watch.watch(frozenset(map(str, there)), any(view.running for view in present))
