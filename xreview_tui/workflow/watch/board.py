"""A worktree as the control room shows it, kept current by re-reading only what changed."""

import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from msgspec import Struct, field
from msgspec.structs import asdict, replace

from xreview_tui.config.roots import sandbox_names
from xreview_tui.core.budget import DailyUse
from xreview_tui.core.drafts import About, Draft
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import Finding, proved_first
from xreview_tui.core.gate import Task
from xreview_tui.core.reviews import Request, Review
from xreview_tui.core.titles import task_title
from xreview_tui.core.views import FindingView, ReviewView
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries import review_view
from xreview_tui.workflow.queries.foreign import foreign_view
from xreview_tui.workflow.queries.lookup import open_work, review_of_sandbox
from xreview_tui.workflow.queries.quota import exhausted_pools
from xreview_tui.workflow.queries.records import Record, read_record
from xreview_tui.workflow.queries.staleness import NOT_READ, Digests, can_go_stale, compared
from xreview_tui.workflow.queries.status import status
from xreview_tui.workflow.reviews import outbox
from xreview_tui.workflow.scratch_projects import background_findings
from xreview_tui.workflow.tasks.budget import daily_use
from xreview_tui.workflow.tasks.lifecycle import open_task, open_tasks, present_task
from xreview_tui.workflow.views import finding_view
from xreview_tui.workflow.watch.content_check import ContentCheck

_CLOSED_SHOWN = 20
_MOST_READS = 5  # for one board, so that steady writing cannot freeze the screen


class Place(Struct, frozen=True):
    """Another worktree of the repository, or the background reviews of any of them."""

    ctx: Context  # has the records and the sandboxes
    tree: Context  # has the live files
    name: str  # its branch
    checkpoint: int | None = None
    task_id: int | None = None

    @property
    def is_background(self) -> bool:
        return self.ctx is not self.tree


class Board(Struct, frozen=True, kw_only=True):
    """A project's reviews, task and checkpoint at one moment.

    A list or a view that has not changed is the same object as on the previous board. The lists
    also have what `repository.py` adds from other places. The rest is this worktree's own.
    """

    checkpoint: int | None = None
    branch: str = ""
    reviews: list[ReviewView] = field(default_factory=list)  # the open task's closed ones last
    unlisted: ReviewView | None = None  # one that was asked for by name
    inbox: list[FindingView] = field(default_factory=list)
    register: list[FindingView] = field(default_factory=list)
    task_id: int | None = None  # of this branch's open task
    task_title: str = ""
    last_request: Request | None = None  # what the task's reviews were last asked with
    handles: dict[str, str] = field(default_factory=dict)  # of the inbox's and register's reviews
    drafts: dict[About, Draft] = field(default_factory=dict)  # oldest first
    spent_pools: dict[str, str] = field(default_factory=dict)
    use: DailyUse | None = None  # None until the project has a record
    problem: str | None = None  # why all but the checkpoint may be out of date
    branches: dict[str, str] = field(default_factory=dict)  # by the review's id
    others: list[Place] = field(default_factory=list)
    places: dict[str, Place] = field(default_factory=dict)  # of the reviews that are elsewhere
    left_out: list[str] = field(default_factory=list)  # what could not be added, and why

    def review(self, name: str | None) -> ReviewView | None:
        known = (*self.reviews, self.unlisted)
        return next((view for view in known if view and view.review_id == name), None)

    def handle(self, review_id: str) -> str:
        if review_id in self.handles:
            return self.handles[review_id]
        return view.name if (view := self.review(review_id)) else review_id

    def label(self, review_id: str) -> str:
        """Returns a review's handle, after its branch if it is another worktree's."""
        if review_id not in self.places:
            return self.handle(review_id)
        return f"{self.branch_of(review_id)}: {self.handle(review_id)}"

    def branch_of(self, review_id: str) -> str:
        """Returns the branch of a review's task, or else that of its worktree."""
        place = self.places.get(review_id)
        return self.branches.get(review_id) or (place.name if place else self.branch)

    def is_background(self, review_id: str) -> bool:
        return review_id in self.places and self.places[review_id].is_background

    def reviews_beside(self, review_id: str = "") -> list[ReviewView]:
        """Returns the reviews of the place that has this one; by default of this worktree."""
        homes = {name: place.ctx for name, place in self.places.items()}
        return [view for view in self.reviews if homes.get(view.review_id) is homes.get(review_id)]

    @property
    def escalated(self) -> ReviewView | None:
        """A review whose gate waits for a person, this worktree's before any other's."""
        waiting = [view for view in self.reviews if view.escalate_to_user]
        tasks = self.task_id, *(place.task_id for place in self.others)
        return next((view for task in tasks for view in waiting if view.task_id == task), None)


@dataclass(slots=True)
class _Entry:
    stamp: int | None
    record: Record  # without its findings
    view: ReviewView


class BoardReader:
    """Reads a project's board again and again, on one thread."""

    def __init__(self, ctx: Context, is_own: bool = True) -> None:
        """Without `is_own` it leaves out what only the control room's own worktree shows."""
        self._ctx, self._is_own = ctx, is_own
        self._board = Board()
        self._seen: object = None
        self._version: int | None = None
        self._entries: dict[str, _Entry] = {}
        self._foreign: dict[str, ReviewView] = {}
        self._listed: list[str] = []
        self._drafts: list[Draft] = []
        self._pools_until = float("inf")
        self._followed: tuple[object, Task | None] = (None, None)
        self.content = ContentCheck(ctx)

    def read(
        self, touched: Collection[str] = (), running: bool = False, resting: bool = False
    ) -> Board:
        """Returns the board, after reading what the ledger and the list of sandboxes have changed.

        It also looks again at the sandboxes named, at running reviews, or at all the others.

        A read that a write has crossed is repeated, or the reviews and the inbox would disagree.
        One transaction will not do: telling an ended review from a dead one takes a fresh look.
        """
        for _ in range(_MOST_READS):
            self._update(touched, running, resting)
            if self._ledger_version() == self._version:
                break
        return self._board

    def _ledger_version(self) -> int | None:
        return self._ctx.ledger.data_version() if self._ctx.project_id else None

    def _update(self, touched: Collection[str], running: bool, resting: bool) -> None:
        ctx = self._ctx
        names, branch, version = sandbox_names(str(ctx.root)), ctx.branch(), self._ledger_version()
        seen = names, branch, version, date.today()
        if seen != self._seen or time.time() >= self._pools_until:
            before, self._seen = self._seen, None  # A read that fails is repeated in full.
            self._relist(names, changed=version != self._version or before is None)
            resting = resting or len(names) != self._board.checkpoint
            self._seen, self._version = seen, version
        for name, entry in self._entries.items():
            is_due = running if entry.view.running else resting
            if (is_due or name in touched) and (entry.view.status == "open" or entry.view.on_disk):
                self._look_again(entry)
        for name, view in self._foreign.items():
            if name in touched or (running if view.running else resting):
                self._foreign[name] = foreign_view(ctx, name)
        own = {name: entry.view for name, entry in self._entries.items()}
        now = self.content.digests(own.values())
        views = [self._judged(own[n], now) if n in own else self._foreign[n] for n in self._listed]
        reviews = self._board.reviews if views == self._board.reviews else views
        drafts = outbox.current(
            self._drafts, lambda name: own.get(name) or status(ctx, name, NOT_READ)
        )
        self._board = replace(
            self._board, checkpoint=len(names), branch=branch, reviews=reviews, drafts=drafts
        )

    def _judged(self, view: ReviewView, now: Digests) -> ReviewView:
        if not can_go_stale(view):
            return view
        judged, before = compared(view, now), self._board.review(view.review_id)
        return before if before is not None and before == judged else judged

    @property
    def version(self) -> int | None:
        """A number that changes whenever the ledger does."""
        return self._version

    def _followed_task(self) -> Task | None:
        """Returns the task whose work has come from another branch.

        Finding it reads the project, so the answer is cached.
        """
        place = self._ctx.branch(), [task.id for task in open_tasks(self._ctx)]
        if place != self._followed[0]:
            self._followed = place, None
            with suppress(XreviewError, OSError):  # The board must still show. `check` says why.
                self._followed = place, present_task(self._ctx)
        return self._followed[1]

    def _relist(self, names: list[str], changed: bool) -> None:
        ctx = self._ctx
        listed, task = open_work(ctx, names), open_task(ctx) if ctx.has_tasks else None
        if self._is_own and task is None:
            task = self._followed_task()
        task_id = task.id if task else None
        of_task = ctx.ledger.task_reviews(task_id)
        here = (review for review in of_task[::-1] if review.project_id == ctx.project_id)
        closed = [review for review in here if review.review_id not in listed]
        listed |= {review.review_id: review for review in closed[:_CLOSED_SHOWN]}
        if not ctx.has_tasks:
            listed |= {f.review_id: review_of_sandbox(ctx, f.review_id) for f in self._waiting()}
        self._load([review for review in listed.values() if review])
        strangers = (name for name, review in listed.items() if review is None)
        self._foreign = {n: self._foreign.get(n) or foreign_view(ctx, n) for n in strangers}
        self._listed = list(listed)
        self._board = replace(
            self._board,
            task_id=task_id,
            task_title=task_title(task.branch, of_task) if task else "",
            last_request=_last_request(of_task),
        )
        if self._is_own:
            use = daily_use(ctx) if ctx.project_id else None
            self._board = replace(self._board, spent_pools=self._spent_pools(), use=use)
        if changed:
            self._drafts = outbox.stored(ctx)
            self._read_findings()

    def _load(self, reviews: list[Review]) -> None:
        uids = [review.uid for review in reviews]
        now = self._ctx.ledger.review_stamps(uids)
        entries = {}
        for review in reviews:
            entry, stamp = self._entries.get(review.review_id), now.get(review.uid)
            is_current = entry and entry.stamp == stamp
            entries[review.review_id] = entry if entry and is_current else self._read(review, stamp)
        self._entries = entries

    def _read(self, review: Review, stamp: int | None) -> _Entry:
        record = read_record(self._ctx, review.uid)
        if record.unfinished and not self._ctx.run_files(review).is_locked():
            view = review_view.view(self._ctx, review, NOT_READ)
        else:
            view = review_view.view_of(self._ctx, record, NOT_READ, running=record.unfinished)
        return _Entry(stamp, replace(record, findings=[]), view)

    def _look_again(self, entry: _Entry) -> None:
        """Refreshes a review's live signals, and its record if it has started or stopped."""
        record = entry.record
        running = record.unfinished and self._ctx.run_files(record.review).is_locked()
        if running != entry.view.running or (record.unfinished and not running):
            fresh = self._read(record.review, entry.stamp)
            entry.record, view = fresh.record, fresh.view
        else:
            view = replace(
                review_view.view_of(self._ctx, record, NOT_READ, running),
                findings=entry.view.findings,
            )
        entry.view = entry.view if view == entry.view else view

    def _spent_pools(self) -> dict[str, str]:
        pools = exhausted_pools(self._ctx)
        self._pools_until = min((spent.until for spent in pools.values()), default=float("inf"))
        return {pool: str(spent) for pool, spent in pools.items()}

    def _waiting(self) -> Iterable[Finding]:
        if not self._ctx.has_tasks:
            return background_findings(self._ctx)
        return self._ctx.ledger.each_in_inbox(self._ctx.project_id)

    def _read_findings(self) -> None:
        ledger, project_id, board = self._ctx.ledger, self._ctx.project_id, self._board
        made = {f.key: f for entry in self._entries.values() for f in entry.view.findings}

        def views(findings: Iterable[Finding], before: list[FindingView]) -> list[FindingView]:
            found = proved_first(made.get(f.key) or finding_view(f) for f in findings)
            return before if found == before else found

        inbox = views(self._waiting(), board.inbox)
        register = views(ledger.transferred(project_id), board.register)
        named = {finding.review_id for finding in (*inbox, *register)}
        reviews = [*filter(None, (ledger.review_named(project_id, name) for name in named))]
        handles = {review.review_id: review.handle for review in reviews}
        reviews += [entry.record.review for entry in self._entries.values()]
        tasks = {task: ledger.task(task) for task in {r.task_id for r in reviews} if task}
        branches = {r.review_id: tasks[r.task_id].branch for r in reviews if r.task_id}
        self._board = replace(
            board, inbox=inbox, register=register, handles=handles, branches=branches
        )


def _last_request(reviews: list[Review]) -> Request | None:
    """Returns the latest request, with each gap filled from the latest that gave a value."""
    merged = None
    for request in (review.request for review in reviews):
        if merged:
            given = {name: value for name, value in asdict(request.brief).items() if value}
            request = replace(
                request,
                brief=replace(merged.brief, **given),
                checks=request.checks or merged.checks,
                claims=request.claims or merged.claims,
                evidence=request.evidence or merged.evidence,
            )
        merged = request
    return merged
