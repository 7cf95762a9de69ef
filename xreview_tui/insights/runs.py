"""Every review in the ledger, reduced to what the log, the labels and the study need."""

import gc
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from functools import cache
from hashlib import sha256

import msgspec
from msgspec import Struct

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.families import SCRIPTED, family_of_model
from xreview_tui.core.receipts import Attempt, Ended, Started, discrepancies
from xreview_tui.core.text import well_formed
from xreview_tui.insights import queries
from xreview_tui.insights.fences import Fence, fence_of
from xreview_tui.ledger.store import Ledger, decode
from xreview_tui.workflow.context import Context

_ORIGIN = "side_project_of"
LIVE = ("task", "turn")  # the purposes of reviews of the user's own work


class ReviewFilter(Struct, frozen=True, kw_only=True):
    """Which reviews to look at. Days are UTC, as YYYY-MM-DD, and both ends are included."""

    here: bool = False  # only the present project
    since: str | None = None
    until: str | None = None

    def __post_init__(self) -> None:
        for day in (self.since, self.until):
            if day is not None and not _is_day(day):
                raise XreviewError(
                    "bad_arguments", f"{day[:40]!r} is not a date.", "Use YYYY-MM-DD."
                )
        if self.since and self.until and self.since > self.until:
            raise XreviewError("bad_arguments", "--since is after --until.", "Swap them.")

    def covers(self, ctx: Context, project_id: str, at: str) -> bool:
        in_time = (self.since or "") <= at[:10] <= (self.until or "9")
        return in_time and (not self.here or project_id == ctx.project_id)


def _is_day(text: str) -> bool:
    try:
        date.fromisoformat(text)
    except ValueError:
        return False
    return bool(re.fullmatch(r"\d{4}-\d\d-\d\d", text))


EVERYTHING = ReviewFilter()


class LoggedRun(Struct, gc=False):
    """One attempt, with whether it counts and who answered."""

    started: Started
    ended: Ended | None
    exclusion: str | None  # its outcome, `unfinished` or `bad_receipt`; None where it is eligible
    fence: Fence
    families: frozenset[str]  # of the profile, and of each model that answered


class LoggedReview(Struct, kw_only=True, gc=False):
    """One review, with its attempts and whether its verdict counts."""

    uid: int
    project_id: str  # for a turn review, the project that the agent worked in
    purpose: str  # one of `LIVE`, or a job that an older release stored as a review
    mode: str
    subject: str  # plan, change or turn
    authors: tuple[str, ...]
    reviewer: str
    created_at: str
    rounds: int  # verdicts that a reviewer gave
    carried: bool  # its only verdict is another review's PASS
    runs: list[LoggedRun]
    side_runs: list[LoggedRun]  # all the others: proofs, fixes and challenges
    # Several for a panel, or for a review that went on across a change. None where it has no
    # verdict of its own, or one that its receipts do not support.
    fences: tuple[Fence, ...]
    scripted: bool
    same_family: bool


# Partial records: decoding skips the fields that they leave out, which are most of the bytes.
class _Request(Struct, gc=False):
    mode: str = "advisory"


class _Subject(Struct, gc=False):
    kind: str


class _Review(Struct, gc=False):
    project_id: str
    request: _Request
    subject: _Subject
    authors: tuple[str, ...]
    reviewer: str
    created_at: str


class _Verdict(Struct, frozen=True, gc=False):
    verdict: str | None = None


class _Turn(_Verdict, frozen=True, gc=False):
    carried_from: tuple[int, int] | None = None


class _Ended(Ended, frozen=True, kw_only=True):
    answer: _Verdict | None = None  # type: ignore[assignment]


_STARTED, _ENDED = msgspec.json.Decoder(Started), msgspec.json.Decoder(_Ended)


def record_origin(scratch: Context, ctx: Context, background: bool = False) -> None:
    """Record that the scratch project's reviews are turn reviews of the project of `ctx`."""
    ctx.ledger.save_fact("", _ORIGIN, scratch.register(), ctx.register())
    if background:
        ctx.ledger.save_fact("", "job_project", scratch.project_id, "background")


def origins(ledger: Ledger) -> dict[str, str]:
    """Return the project that the agent worked in, by the id of its turn reviews' project."""
    return ledger.facts("", _ORIGIN, str)


@contextmanager
def without_cycle_search() -> Iterator[None]:
    """Pause the garbage collector, whose search of a ledger's records is a fifth of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@without_cycle_search()
def logged_reviews(ctx: Context, scope: ReviewFilter = EVERYTHING) -> list[LoggedReview]:
    """Return every review in scope that was launched, oldest first."""
    if not ctx.ledger.path.exists():
        return []
    ledger, found = ctx.ledger, []
    with ledger.reading():
        origin, attempts = origins(ledger), _attempts(ledger)
        purposes = dict.fromkeys(origin, "turn") | ledger.facts("", "job_project", str)
        turns: dict[int, list[_Turn]] = defaultdict(list)
        for uid, body in queries.turns(ledger):
            turns[uid].append(decode(body, _Turn))
        rows = queries.started_reviews(ledger)
    for uid, body in rows:
        review = decode(body, _Review)
        purpose = purposes.get(review.project_id, "task")
        review.project_id = origin.get(review.project_id, review.project_id)
        if uid in turns and scope.covers(ctx, review.project_id, review.created_at):
            runs = list(map(run_of, attempts[uid]))
            found.append(_logged(uid, review, purpose, turns[uid], runs))
    return found


def _attempts(ledger: Ledger) -> dict[int, list[Attempt]]:
    """Return every review's attempts at once. What looks wrong is left to `Ledger.attempts`."""
    starts: list[tuple[int, Started, str]] = []
    ends: dict[str, Ended] = {}
    suspect: set[int] = set()
    for _, uid, attempt_id, kind, body, seal in queries.receipts(ledger):
        try:
            if sha256(body).hexdigest() != seal:
                suspect.add(uid)
            elif kind == "started":
                starts.append((uid, _STARTED.decode(body), seal))
            else:
                ends[attempt_id] = _ENDED.decode(body)
        except msgspec.DecodeError:
            suspect.add(uid)
    attempts: dict[int, list[Attempt]] = defaultdict(list)
    for uid, started, seal in starts:
        ended = ends.get(started.attempt_id)
        attempts[uid].append(Attempt(started, ended))
        if ended and ended.started_sha256 != seal:
            suspect.add(uid)
    attempts.update({uid: ledger.attempts(uid) for uid in suspect})
    return attempts


def run_of(attempt: Attempt) -> LoggedRun:
    started, ended = attempt.started, attempt.ended
    exclusion: str | None = ended.outcome if ended else "unfinished"
    if discrepancies(attempt):
        exclusion = "bad_receipt"
    if exclusion == "completed":
        exclusion = None
    families = _families(started.family, ended.models_reported if ended else ())
    return LoggedRun(started, ended, exclusion, fence_of(attempt), families)


@cache
def _families(stated: str | None, models: tuple[str, ...]) -> frozenset[str]:
    return frozenset(filter(None, (stated, *map(family_of_model, models))))


def _logged(
    uid: int, review: _Review, purpose: str, turns: list[_Turn], every: list[LoggedRun]
) -> LoggedReview:
    """Build a review's entry in the insights log from its turns and runs."""
    rounds = sum(turn.verdict is not None and not turn.carried_from for turn in turns)
    runs = [run for run in every if run.started.is_reviewing]
    answering: set[Fence] = set()
    sound, scripted, same_family = rounds > 0, False, False
    for run in runs:
        scripted |= SCRIPTED in run.families
        sound &= run.exclusion != "bad_receipt"
        if run.exclusion is None:
            answering.add(run.fence)
            same_family |= run.started.same_family
    fences, reviewers = _in_order(frozenset(answering))
    subject = "plan" if review.subject.kind == "plan" else "change"
    return LoggedReview(
        uid=uid,
        project_id=review.project_id,
        purpose=purpose,
        mode=review.request.mode,
        subject="turn" if purpose == "turn" else subject,
        authors=review.authors,
        reviewer=reviewers or review.reviewer,
        created_at=review.created_at,
        rounds=rounds if sound and fences else 0,
        carried=not rounds and any(turn.carried_from for turn in turns),
        runs=runs,
        side_runs=[run for run in every if not run.started.is_reviewing],
        fences=fences if sound else (),
        scripted=scripted,
        same_family=same_family,
    )


@cache
def _in_order(answering: frozenset[Fence]) -> tuple[tuple[Fence, ...], str]:
    return tuple(sorted(answering, key=str)), "+".join(sorted({c.reviewer for c in answering}))


def answered_reviews(ctx: Context, scope: ReviewFilter = EVERYTHING) -> list[LoggedReview]:
    """The reviews of the user's own work whose findings count."""
    return [r for r in logged_reviews(ctx, scope) if r.fences and r.purpose in LIVE]


def project_names(ctx: Context) -> dict[str, str]:
    """Each project's folder name, with a bit of its id where two share one."""
    roots = ctx.ledger.projects()
    names = [root.name for root in roots.values()]
    return {
        key: well_formed(name if names.count(name) == 1 else f"{name} ({key[:6]})")
        for key, name in zip(roots, names, strict=True)
    }
