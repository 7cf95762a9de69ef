"""From a calibration's trials to its figures. These names are the JSON contract.

The unit of every rate is the case. Repeating a review tells more about that case, and nothing
about other cases, so it never narrows an interval.

A case takes the result of most of its runs, and a tie goes against the reviewer. One reviewer is
called ahead of another only if both answered the same changes three times or more, and an exact
two-sided sign test gives p < 0.05.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import combinations, product
from statistics import median
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.core.families import SCRIPTED
from xreview_tui.core.receipts import Ended
from xreview_tui.insights.calibration import corpus, records
from xreview_tui.insights.calibration.corpus import Variant
from xreview_tui.insights.calibration.oracle import Label
from xreview_tui.insights.calibration.records import Calibration, CaseNote, Setup, Slot, Trial
from xreview_tui.insights.fences import Evidence, Fence, evidence_by_arm, fence_of
from xreview_tui.insights.figures import Amount, amount
from xreview_tui.insights.rates import Rate, rate
from xreview_tui.insights.runs import run_of
from xreview_tui.workflow.context import Context

State = Literal["running", "interrupted", "abandoned", "finished"]
_Changes = dict[tuple[str, Variant], list[Trial]]


class CalibrationScore(Struct, frozen=True, kw_only=True):
    """One reviewer within one fence, as the oracle labelled it."""

    fence: Fence
    evidence: Evidence = "exploratory"
    scripted: bool
    wrote_the_corpus: bool  # its family did
    reviews: int
    detection: Rate  # of defects
    false_alarms: Rate  # of controls
    blocked_controls: Rate  # of controls: the false alarms that would have failed a gate
    told_apart: Rate  # of pairs: detected, with nothing said at that place in the twin
    scattered: int  # reviews of a defect that flagged too many places to be credited
    proved_defects: Rate  # with `prove`: a finding at the defect's place was proved
    proved_controls: Rate  # with `prove`: any finding was
    median_sec: float | None
    labels: dict[str, dict[Variant, list[Label]]]  # by case


class ReviewerResult(Struct, frozen=True, kw_only=True):
    """One reviewer. What it spent includes the excluded attempts."""

    reviewer: str
    planned: int
    reviews: int
    pending: int
    exclusions: dict[str, int]
    seconds: Amount
    input_tokens: Amount
    output_tokens: Amount
    cost_usd: Amount
    scores: list[CalibrationScore]
    prompt_version: str | None = None  # if the calibration chose it

    @property
    def name(self) -> str:
        return records.arm_name(self.reviewer, self.prompt_version)


class Duel(Struct, frozen=True, kw_only=True):
    """Detection by two reviewers, over the defects that both reviewed."""

    reviewers: tuple[str, str]
    evidence: Evidence
    defects: int
    alone: tuple[int, int]  # the defects that only the first, and only the second, detected
    ahead: str | None  # only where the evidence is eligible and an exact sign test says so


class CalibrationReport(Struct, frozen=True, kw_only=True):
    id: int
    created_at: str
    state: State
    setup: Setup
    project: str | None
    controls_proven: bool
    cases: tuple[CaseNote, ...]
    columns: list[ReviewerResult]
    duels: list[Duel]


def is_detected(labels: list[Label]) -> bool:
    """Whether most repetitions detected the defect. A tie goes against the reviewer."""
    return labels.count("detected") * 2 > len(labels)


def _in_half(flags: Iterable[bool]) -> bool:
    """Whether at least half are true."""
    said = list(flags)
    return sum(said) * 2 >= len(said)


def _blocked(trial: Trial) -> bool:
    answer = trial.attempt.ended.answer if trial.attempt.ended else None
    said_fail = answer is not None and answer.verdict == "FAIL"
    return said_fail or any(finding.severity == "BLOCK" for finding in trial.findings)


def _share(outcomes: Iterable[bool]) -> Rate:
    known = list(outcomes)
    return rate(sum(known), len(known))


def _proof_labels(changes: _Changes, wanted: Variant) -> list[list[Label]]:
    """Return each case's proof labels, without reviews whose proofs were cut short."""
    each = (
        [trial.proof_label for trial in repeats if trial.proof_label]
        for (_, variant), repeats in changes.items()
        if variant == wanted
    )
    return [labels for labels in each if labels]


def _score(fence: Fence, changes: _Changes, setup: Setup) -> CalibrationScore:
    labels: dict[str, dict[Variant, list[Label]]] = defaultdict(dict)
    for (case, variant), repeats in sorted(changes.items()):
        labels[case][variant] = [trial.label for trial in repeats if trial.label]
    defects = {case: pair["defect"] for case, pair in labels.items() if "defect" in pair}
    controls = {case: pair["control"] for case, pair in labels.items() if "control" in pair}
    runs = [run_of(trial.attempt) for repeats in changes.values() for trial in repeats]
    families = {family for run in runs for family in run.families}
    times = [r.ended.elapsed_sec for r in runs if r.ended and r.ended.elapsed_sec is not None]
    return CalibrationScore(
        fence=fence,
        scripted=SCRIPTED in families,
        wrote_the_corpus=setup.corpus == "shipped" and corpus.AUTHOR in families,
        reviews=len(runs),
        detection=_share(map(is_detected, defects.values())),
        false_alarms=_share(_in_half(x != "quiet" for x in said) for said in controls.values()),
        blocked_controls=_share(
            _in_half(map(_blocked, changes[case, "control"])) for case in controls
        ),
        told_apart=_share(
            is_detected(defects[case]) and not _in_half(x == "false_alarm_at_site" for x in said)
            for case, said in controls.items()
            if case in defects
        ),
        proved_defects=_share(map(is_detected, _proof_labels(changes, "defect"))),
        proved_controls=_share(
            _in_half(x != "quiet" for x in said) for said in _proof_labels(changes, "control")
        ),
        scattered=sum(said.count("scattered") for said in defects.values()),
        median_sec=median(times) if times else None,
        labels=dict(labels),
    )


def _changes_seen(score: CalibrationScore) -> Counter[tuple[str, Variant]]:
    return Counter(
        {(case, kind): len(said) for case, p in score.labels.items() for kind, said in p.items()}
    )


def _evidence(scores: Iterable[CalibrationScore]) -> dict[Fence, Evidence]:
    """Say which scores may be compared. A script's answers are evidence of nothing."""
    return evidence_by_arm(
        {score.fence: Counter() if score.scripted else _changes_seen(score) for score in scores}
    )


def _scores(slots: dict[str, Slot], trials: list[Trial], setup: Setup) -> list[CalibrationScore]:
    fences: dict[Fence, _Changes] = defaultdict(lambda: defaultdict(list))
    for trial in trials:
        if trial.label:
            slot = slots[trial.token]
            fences[fence_of(trial.attempt)][slot.case, slot.variant].append(trial)
    scores = [_score(fence, changes, setup) for fence, changes in fences.items()]
    evidence = _evidence(scores)
    return [replace(score, evidence=evidence[score.fence]) for score in scores]


def _duel(first: ReviewerResult, second: ReviewerResult) -> Duel:
    """Compare two reviewers by the defects that only one of them detected."""
    (one,), (other,) = first.scores, second.scores
    found = [
        (is_detected(pair["defect"]), is_detected(other.labels[case]["defect"]))
        for case, pair in one.labels.items()
        if "defect" in pair and "defect" in other.labels.get(case, {})
    ]
    names = (first.name, second.name)
    alone = (found.count((True, False)), found.count((False, True)))
    evidence = _evidence((one, other))[one.fence]
    leads = [name for name, k in zip(names, alone, strict=True) if _is_most(k, sum(alone))]
    return Duel(
        reviewers=names,
        evidence=evidence,
        defects=len(found),
        alone=alone,
        ahead=leads[0] if leads and evidence == "comparison_eligible" else None,
    )


def _is_most(k: int, n: int) -> bool:
    low = rate(k, n).low
    return low is not None and low > 0.5


def _column(
    reviewer: str,
    version: str | None,
    own: list[Trial],
    planned: int,
    left: int,
    all_: list[CalibrationScore],
) -> ReviewerResult:
    """Total one reviewer's trials, time, tokens and cost into its result."""
    ends = [
        attempt.ended
        for trial in own
        for attempt in (*trial.earlier_attempts, trial.attempt, *trial.proof_attempts)
    ]

    def total(read: Callable[[Ended], float | None]) -> Amount:
        return amount([read(ended) if ended else None for ended in ends])

    return ReviewerResult(
        reviewer=reviewer,
        planned=planned,
        reviews=sum(trial.label is not None for trial in own),
        pending=left,
        exclusions=dict(Counter(str(t.exclusion) for t in own if t.exclusion).most_common()),
        seconds=total(lambda ended: ended.elapsed_sec),
        input_tokens=total(lambda ended: ended.usage.input_tokens),
        output_tokens=total(lambda ended: ended.usage.output_tokens),
        cost_usd=total(lambda ended: ended.usage.cost_usd),
        scores=[
            s
            for s in all_
            if s.fence.reviewer == reviewer and version in (None, s.fence.prompt_version)
        ],
        prompt_version=version,
    )


def report(ctx: Context, calibration: Calibration) -> CalibrationReport:
    is_running = records.lock(ctx, calibration).is_locked()
    setup, trials = calibration.setup, records.trials(ctx, calibration)
    slots = {slot.token: slot for slot in calibration.slots}
    planned = Counter(slot.arm for slot in calibration.slots)
    left = Counter(slot.arm for slot in records.pending(calibration, trials))
    scores = _scores(slots, trials, setup)
    columns = []
    for reviewer, version in product(setup.reviewers, setup.prompt_versions or [None]):
        name = records.arm_name(reviewer, version)
        own = [trial for trial in trials if slots[trial.token].arm == name]
        columns.append(_column(reviewer, version, own, planned[name], left[name], scores))
    stopped: State = "abandoned" if calibration.abandoned else "interrupted"
    unfenced = [column for column in columns if len(column.scores) == 1]
    # Arms that differ in both the reviewer and the prompt would say nothing about either.
    pairs = [
        (a, b)
        for a, b in combinations(unfenced, 2)
        if a.reviewer == b.reviewer or a.prompt_version == b.prompt_version
    ]
    return CalibrationReport(
        id=calibration.id,
        created_at=calibration.created_at,
        state="running" if is_running else stopped if left else "finished",
        setup=setup,
        project=calibration.project,
        controls_proven=setup.corpus == "shipped",
        cases=calibration.cases,
        columns=columns,
        duels=[duel for pair in pairs if (duel := _duel(*pair)).defects],
    )


def reports(ctx: Context, limit: int | None = None) -> list[CalibrationReport]:
    """Return the reports of the latest calibrations, newest first."""
    return [report(ctx, calibration) for calibration in records.calibrations(ctx)[:limit]]
