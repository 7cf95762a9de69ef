"""Cleaning up: orphans, other tools' sandboxes, and the archive."""

from collections.abc import Iterator

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.content import Content

from xreview_tui.clock import seconds_since
from xreview_tui.core.results import ArchiveEntry, Closed
from xreview_tui.core.wording import age_text, counted, short_list, size_text
from xreview_tui.ui.dialogs.basic import Confirm, Prompt, literal
from xreview_tui.ui.keys import Action, declare, shared_keys
from xreview_tui.ui.screens.paned import PanedScreen, TextPane
from xreview_tui.ui.text import ACCENT, BAD, MUTED, WARN, dotted, line
from xreview_tui.ui.widgets.listing import Column, Listing
from xreview_tui.workflow.reviews.cleanup import footprint
from xreview_tui.workflow.reviews.orphans import Leftover, Leftovers, close_shown, leftovers

_REFRESH_SEC = 2
_CONSEQUENCE = {
    False: "This deletes the sandbox. Its record and its findings stay.",
    True: "This deletes the sandbox. Of another tool's, no record stays.",
}


def _age(stamp: str | None) -> str:
    return age_text(seconds_since(stamp)) if stamp else "?"


def _bytes(size: int | None) -> str:
    return "?" if size is None else size_text(size)


def _size(leftover: Leftover) -> str:
    return _bytes(leftover.footprint.size_bytes) if leftover.footprint else "…"


def _live(leftover: Leftover) -> Content:
    count = len(leftover.footprint.processes) if leftover.footprint else None
    return line("…" if count is None else str(count), f"bold {BAD}" if count else "")


def _why(leftover: Leftover) -> str:
    return leftover.view.orphan_reason or f"not an orphan: another tool's, {leftover.view.state}"


def _processes(leftover: Leftover) -> str:
    alive = leftover.footprint.processes if leftover.footprint else []
    return short_list([f"{name} ({pid})" for pid, name in alive])


def _details(leftover: Leftover) -> Iterator[Content]:
    view = leftover.view
    yield dotted(line(view.name, "bold"), view.reviewer, *view.labels, view.subject)
    yield line(f"{_why(leftover)[0].upper()}{_why(leftover)[1:].rstrip('.')}.", WARN)
    if alive := _processes(leftover):
        yield line(f"Still running: {alive}", BAD)


def _touched(leftover: Leftover) -> Iterator[Content]:
    age = f"{_age(leftover.view.touched_at)} old"
    yield dotted(line(leftover.view.name, "bold", 80), leftover.branch, _size(leftover), age)
    if alive := _processes(leftover):
        yield line(f"stops {alive}", BAD).pad_left(2)


_BRANCH: Column[Leftover] = Column("branch", lambda row: line(row.branch, ACCENT), 12)
_LEFTOVERS: list[Column[Leftover]] = [
    Column("sandbox", lambda row: line(row.view.name, "bold"), 24),
    _BRANCH,
    Column("age", lambda row: line(_age(row.view.touched_at)), 4, right=True),
    Column("on disk", lambda row: line(_size(row)), 7, right=True),
    Column("processes", _live, 9, right=True),
    Column(
        "made by",
        lambda row: line("another tool" if row.view.foreign else "xreview"),
        12,
        needs=106,
    ),
    Column("why", lambda row: line(_why(row), WARN if row.view.orphan else MUTED)),
]
_KEPT: list[Column[ArchiveEntry]] = [
    Column("kept sandbox", lambda entry: line(entry.name, "bold"), 24),
    Column("age", lambda entry: line(_age(entry.at)), 4, right=True),
    Column("on disk", lambda entry: line(_bytes(entry.size_bytes)), 7, right=True),
    Column("reason", lambda entry: line(entry.reason)),
]


class OrphansScreen(PanedScreen[None]):
    BINDINGS = [
        *declare(
            "Orphans",
            Action("orphan_close", "c", "close", "Stop its processes and delete the sandbox"),
            Action("orphan_close_all", "a", "close all", "Close every orphan"),
            Action("orphan_keep", "K", "keep", "Move the sandbox to the archive, with a reason"),
            Action("archive_empty", "X", "empty archive", "Delete every kept sandbox"),
        ),
        *shared_keys("next_pane", "previous_pane"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._projects = self.room.projects(with_background=True)
        self._in_use, self._strays, self._problem = 0, list[str](), ""
        columns = [one for one in _LEFTOVERS if one is not _BRANCH or self._projects[1:]]
        self._list = Listing("Orphans", columns, lambda row: row.key)
        self._archive = Listing("Archive", _KEPT, lambda entry: entry.path).add_class("archive")
        self._about = TextPane("Details")

    def body(self) -> ComposeResult:
        yield from (self._list, self._about, self._archive)

    def on_mount(self) -> None:
        self._look()
        self._look_at_archive()
        self.room.work("", self.room.project.stray_notices, self._tell)
        self.set_interval(_REFRESH_SEC, self._look)

    def _tell(self, strays: list[str]) -> None:
        self._strays = strays
        if self.is_attached:
            self.on_listing_moved()

    def _look(self) -> None:
        known, projects = self._list.all, self.room.projects(with_background=True)

        def read() -> Leftovers:
            each = [leftovers(project.context, known) for project in projects]
            return Leftovers([row for one in each for row in one.found], each[0].in_use)

        self.read(read, self._show)

    def _show(self, now: Leftovers) -> None:
        self._in_use = now.in_use
        self._problem = ""
        self._list.fill(now.found, "No orphans.")
        # Sizes come one by one, so that a huge sandbox does not delay the list.
        if unmeasured := next((row for row in now.found if not row.footprint), None):
            self.read(lambda: self._measure(unmeasured), self._show_size)

    def _measure(self, row: Leftover) -> Leftover:
        return replace(row, footprint=footprint(row.ctx, row.view))

    def _show_size(self, done: Leftover) -> None:
        rows = [done if row.key == done.key else row for row in self._list.all]
        self._show(Leftovers(rows, self._in_use))

    def _kept(self) -> list[ArchiveEntry]:
        return [entry for project in self._projects for entry in project.archive.list()]

    def _empty_archive(self) -> list[ArchiveEntry]:
        return [entry for project in self._projects for entry in project.archive.empty()]

    def _look_at_archive(self) -> None:
        empty = "Nothing is kept. A kept sandbox leaves the project, and so the checkpoint."
        self.room.work("", self._kept, lambda kept: self._archive.fill(kept, empty))

    def show_problem(self, text: str) -> None:
        self._problem, self._in_use = text, 0
        self._list.fill([], "The sandboxes cannot be listed.")

    def on_descendant_focus(self) -> None:
        self.on_listing_moved()

    def on_listing_moved(self) -> None:
        lines = [line(self._problem, BAD, 600)] if self._problem else []
        if self.focused is self._archive and (entry := self._archive.current):
            lines += [line(entry.name, "bold"), line(entry.reason), line(entry.path, MUTED)]
        elif leftover := self._list.current:
            lines += _details(leftover)
        if self._in_use:
            others = f"{counted(self._in_use, 'review')} in use"
            lines.append(line(f"The checkpoint also counts {others}, on the main screen.", MUTED))
        self._about.show(literal([*lines, *(line(stray, WARN) for stray in self._strays)]))
        self.refresh_bindings()

    def applies(self, name: str) -> bool:
        if name in ("orphan_close", "orphan_keep"):
            return self.focused is not self._archive and bool(self._list.all)
        if name == "orphan_close_all":
            return any(row.view.orphan for row in self._list.all)
        return name != "archive_empty" or bool(self._archive.all)

    def action_orphan_close(self) -> None:
        self._ask([*filter(None, [self._list.current])], keep=False)

    def action_orphan_keep(self) -> None:
        self._ask([*filter(None, [self._list.current])], keep=True)

    def action_orphan_close_all(self) -> None:
        self._ask([row for row in self._list.all if row.view.orphan], keep=False)

    def _ask(self, rows: list[Leftover], keep: bool) -> None:
        def ask(shown: list[Leftover]) -> None:
            if self.app.screen is not self:
                return
            touched = [text for row in shown for text in _touched(row)]
            what = shown[0].view.name if len(shown) == 1 else counted(len(shown), "orphan")
            about = [*touched, line("")]
            if keep:
                about.append(line("It moves to the archive, and the report says why."))
                prompt = Prompt(f"Keep {what}", about, placeholder="Why is it worth keeping?")
                self.room.ask(prompt, lambda why: self._close(shown, why))
            else:
                about.append(line(_CONSEQUENCE[any(row.view.foreign for row in shown)]))
                self.room.ask(
                    Confirm(f"Close {what}?", about, "Close"), lambda _: self._close(shown)
                )

        self.room.work("", lambda: [self._measure(row) for row in rows], ask)

    def _close(self, shown: list[Leftover], reason: str | None = None) -> None:
        handles = {one.view.review_id: one.view.name for one in shown}

        def report(closed: list[Closed]) -> None:
            names = short_list([handles[one.review_id] for one in closed])
            stopped = sum(one.processes_stopped for one in closed)
            ending = f" Processes stopped: {stopped}." if stopped else ""
            self.room.say(f"{'Archived' if reason else 'Closed'} {names}.{ending}")
            if self.is_attached:
                self._look()
                self._look_at_archive()

        self.room.work("closing orphans", lambda: close_shown(shown, reason), report)

    def action_archive_empty(self) -> None:
        def report(removed: list[ArchiveEntry]) -> None:
            self.room.say(
                f"The archive is empty: {short_list([entry.name for entry in removed])} deleted."
            )
            self._look_at_archive()

        def empty(_: bool) -> None:
            self.room.work("emptying the archive", self._empty_archive, report)

        def ask(entries: list[ArchiveEntry]) -> None:
            rows = [
                dotted(line(e.name, "bold", 80), _bytes(e.size_bytes), f"kept {_age(e.at)} ago")
                for e in entries
            ]
            if self.app.screen is self:
                about = [*rows, line(""), line("They are deleted for good.")]
                self.room.ask(Confirm("Empty the archive?", about, "Delete"), empty)

        self.room.work("", self._kept, ask)
