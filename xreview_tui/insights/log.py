"""The calibration log: what reviews found, what became of it, and what they cost."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from functools import cache

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import SEVERITIES
from xreview_tui.core.marks import TRANSFERS
from xreview_tui.core.wording import counted
from xreview_tui.insights import queries
from xreview_tui.insights.escapes import Escape, escapes
from xreview_tui.insights.fences import Evidence, Fence, evidence_by_arm, fences_text
from xreview_tui.insights.figures import Group, InsightsReport, Labelled, Quality, Totals, amount
from xreview_tui.insights.labels import Label, current_labels, tallies
from xreview_tui.insights.proofs import proof_tallies
from xreview_tui.insights.rates import rate
from xreview_tui.insights.runs import (
    EVERYTHING,
    LIVE,
    LoggedReview,
    LoggedRun,
    ReviewFilter,
    logged_reviews,
    project_names,
    without_cycle_search,
)
from xreview_tui.insights.turns import start_failures
from xreview_tui.ledger.usage import job_starts
from xreview_tui.workflow.context import Context

DIMENSIONS = ("direction", "subject", "project", "period", "mode")
PERIODS = ("day", "week", "month")

HOW_TO_FILL = (
    "No review is recorded yet. Run one with `xreview start`, settle its findings with "
    "`xreview mark`, and record what got past it with `xreview escaped`. "
    "`xreview calibrate` measures a reviewer on known defects right away."
)
_NONE_IN_SCOPE = "No review falls within this project and these dates. Try without the filters."
_MARKS_ARE_OBSERVATIONS = (
    "Shares come from marks, which are observations and not ground truth. "
    "Intervals are exact 95% intervals that treat findings as independent."
)
_EXPLORATORY = "An exploratory figure comes from unmatched work: it does not rank reviewers."

_SHARES = {
    "incorporated": ("resolved",),
    "refuted": ("refuted", "withdrawn"),
    "transferred": TRANSFERS,
    "out_of_scope": ("out_of_scope",),
}
_COUNTS: dict[str, tuple[str, tuple[object, ...]]] = {
    **{level: ("severity", (level,)) for level in SEVERITIES},
    **{name: ("mark", marks) for name, marks in _SHARES.items()},
    "checked": ("grounded", (0, 1)),
    "ungrounded": ("grounded", (0,)),
}

_Key = tuple[bool, tuple[str, ...]]  # whether scripted, and a value for each dimension
_Arm = tuple[tuple[Fence, ...], str, bool]  # with the purpose, and whether of the same family


class _Findings:
    """Each review's findings, counted in SQL."""

    def __init__(self, ctx: Context) -> None:
        self._raised = queries.raised_counts(ctx.ledger, list(_COUNTS.values()))
        self.added = queries.added_counts(ctx.ledger)
        self.labels: dict[int, list[Label]] = defaultdict(list)
        for label in current_labels(ctx):
            self.labels[label.review_uid].append(label)

    def of(self, reviews: list[LoggedReview]) -> Counter[str]:
        rows = [self._raised[r.uid] for r in reviews if r.fences and r.uid in self._raised]
        sums = Counter(dict(zip(_COUNTS, map(sum, zip(*rows, strict=True)), strict=False)))
        sums.update(reviews=len(rows), all=sum(sums[level] for level in SEVERITIES))
        return sums


class _Bucket:
    def __init__(self) -> None:
        self.reviews: list[LoggedReview] = []
        self.runs: list[LoggedRun] = []
        self.escapes: list[Escape] = []


@without_cycle_search()
def report(
    ctx: Context,
    by: Sequence[str] = ("direction",),
    period: str = "week",
    scope: ReviewFilter = EVERYTHING,
) -> InsightsReport:
    by = tuple(dict.fromkeys(_one_of(name, DIMENSIONS) for name in by))
    period = _one_of(period, PERIODS)
    logged = logged_reviews(ctx, scope)
    findings, escaped = _Findings(ctx), escapes(ctx, scope)
    live = [review for review in logged if review.purpose in LIVE]
    buckets = _buckets(live, escaped, by, period, project_names(ctx))
    real = _Bucket()
    scripted = {review.uid for review in live if review.scripted}
    real.reviews = [review for review in live if not review.scripted]
    real.runs = [run for review in real.reviews for run in review.runs]
    real.escapes = [escape for escape in escaped if escape.review_uid not in scripted]
    groups = _groups(buckets, by, findings)
    left_out = Counter(review.purpose for review in logged if review.purpose not in LIVE)
    if not scope.here:  # A job belongs to no project.
        jobs = job_starts(ctx.ledger)
        left_out.update(job.review_id for job in jobs if scope.covers(ctx, "", job.started_at))
    notes = _notes(groups, scope, len(scripted), left_out)
    if not_started := start_failures(ctx, scope.here):
        notes.append(str(not_started))
    return InsightsReport(
        by=by,
        period=period,
        scope=scope,
        empty=not live,
        totals=_totals(real, findings),
        groups=groups,
        proofs=proof_tallies(ctx, live),
        left_out=dict(left_out),
        notes=notes,
    )


def _one_of(word: str, known: tuple[str, ...]) -> str:
    if (name := word.strip().lower()) in known:
        return name
    raise XreviewError(
        "bad_arguments", f"Cannot group by {word[:40]!r}.", f"Use {', '.join(known)}."
    )


@cache
def _period(day: str, period: str) -> str:
    if period == "week":
        year, week, _ = date.fromisoformat(day).isocalendar()
        return f"{year}-W{week:02}"
    return day if period == "day" else day[:7]


def _buckets(
    reviews: list[LoggedReview],
    escaped: list[Escape],
    by: tuple[str, ...],
    period: str,
    projects: dict[str, str],
) -> dict[_Key, _Bucket]:
    def key(review: LoggedReview, reviewer: str) -> _Key:
        values = {
            "direction": f"{'+'.join(sorted(review.authors))} → {reviewer}",
            "subject": review.subject,
            "project": projects[review.project_id],
            "period": _period(review.created_at[:10], period),
            "mode": review.mode,
        }
        return review.scripted, tuple([values[name] for name in by])

    buckets: dict[_Key, _Bucket] = defaultdict(_Bucket)
    bucket_of = {}
    for review in reviews:
        bucket = bucket_of[review.uid] = buckets[key(review, review.reviewer)]
        bucket.reviews.append(review)
        for run in review.runs:
            # A candidate that failed does not count against the reviewer that took over.
            own = run.started.reviewer in review.reviewer.split("+")
            (bucket if own else buckets[key(review, run.started.reviewer)]).runs.append(run)
    for escape in escaped:
        if escape.review_uid in bucket_of:
            bucket_of[escape.review_uid].escapes.append(escape)
    return dict(sorted(buckets.items()))


def _groups(buckets: dict[_Key, _Bucket], by: tuple[str, ...], findings: _Findings) -> list[Group]:
    arms: dict[_Key, dict[_Arm, list[LoggedReview]]] = {key: defaultdict(list) for key in buckets}
    for key, bucket in buckets.items():
        for review in bucket.reviews:
            if review.fences:
                arms[key][review.fences, review.purpose, review.same_family].append(review)
    cases = {
        (key, arm): Counter(map(_case, reviews))
        for key in buckets
        for arm, reviews in arms[key].items()
        if not key[0]
    }
    standing = evidence_by_arm(cases)
    return [
        Group(
            key=dict(zip(by, key[1], strict=True)),
            title=(", ".join(key[1]) or "all reviews") + (" (scripted)" if key[0] else ""),
            scripted=key[0],
            totals=_totals(bucket, findings),
            quality=[
                _quality(reviews, findings, standing.get((key, arm), "exploratory"))
                for arm, reviews in arms[key].items()
            ],
        )
        for key, bucket in buckets.items()
    ]


def _case(review: LoggedReview) -> tuple[str, str]:
    """Return the content and the prompt that a review began with, by which reviews are matched."""
    first = review.runs[0].started
    return first.content_digest, first.prompt_sha256


def _totals(bucket: _Bucket, findings: _Findings) -> Totals:
    reviews, counts = bucket.reviews, findings.of(bucket.reviews)
    answered = sum(1 for review in reviews if review.fences)
    carried = sum(review.carried for review in reviews)
    ended = [run.ended for run in bucket.runs if run.ended]
    exclusions = Counter(run.exclusion for run in bucket.runs if run.exclusion)
    unfinished = exclusions["unfinished"]
    return Totals(
        reviews=len(reviews),
        answered=answered,
        excluded=len(reviews) - answered - carried,
        carried=carried,
        rounds=sum(review.rounds for review in reviews),
        findings=counts["all"],
        by_severity={level: counts[level] for level in SEVERITIES},
        added_findings=sum(findings.added.get(review.uid, 0) for review in reviews),
        failed_attempts=rate(exclusions.total() - unfinished, len(bucket.runs) - unfinished),
        exclusions=dict(exclusions.most_common()),
        seconds=amount([end.elapsed_sec for end in ended]),
        input_tokens=amount([end.usage.input_tokens for end in ended]),
        output_tokens=amount([end.usage.output_tokens for end in ended]),
        cost_usd=amount([end.usage.cost_usd for end in ended]),
        escapes=dict(Counter(escape.defect_class for escape in bucket.escapes).most_common()),
    )


def _quality(reviews: list[LoggedReview], findings: _Findings, evidence: Evidence) -> Quality:
    first, counts = reviews[0], findings.of(reviews)
    total = counts["all"]
    remarks = ["turn reviews"] * (first.purpose == "turn") + ["same family"] * first.same_family
    return Quality(
        fences=first.fences,
        title=", ".join([fences_text(first.fences), *remarks]),
        purpose=first.purpose,
        same_family=first.same_family,
        evidence=evidence,
        first_day=min(review.created_at for review in reviews)[:10],
        last_day=max(review.created_at for review in reviews)[:10],
        reviews=len(reviews),
        findings=total,
        with_findings=rate(counts["reviews"], len(reviews)),
        **{name: rate(counts[name], total) for name in _SHARES},
        undecided=rate(total - sum(counts[name] for name in _SHARES), total),
        ungrounded=rate(counts["ungrounded"], counts["checked"]),
        labels=_labelled([label for r in reviews for label in findings.labels.get(r.uid, ())]),
    )


def _labelled(labels: list[Label]) -> list[Labelled]:
    return [
        Labelled(labeller, source, rate(tally["MATERIAL"], tally.total()), tally["UNCERTAIN"])
        for (labeller, source), tally in tallies(labels).items()
    ]


def _notes(
    groups: list[Group], scope: ReviewFilter, scripted: int, left_out: Counter[str]
) -> list[str]:
    notes = [] if groups else [HOW_TO_FILL if scope == EVERYTHING else _NONE_IN_SCOPE]
    qualities = [quality for group in groups for quality in group.quality]
    if qualities:
        notes.append(_MARKS_ARE_OBSERVATIONS)
    if any(quality.evidence == "exploratory" for quality in qualities):
        notes.append(_EXPLORATORY)
    if scripted:
        notes.append(
            f"The totals leave out {counted(scripted, 'scripted review')}: "
            "a script says nothing about a real model."
        )
    if left_out:
        runs = ", ".join(counted(n, f"{purpose} run") for purpose, n in left_out.items())
        notes.append(f"Not in the log: {runs}.")
    return notes
