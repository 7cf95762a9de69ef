"""A study in words, for the command line and the screen."""

from collections.abc import Iterator

from xreview_tui.core.wording import counted
from xreview_tui.insights.labels import SOURCE_TEXT
from xreview_tui.insights.rates import Rate
from xreview_tui.insights.study.analysis import SkipRow, Stratum
from xreview_tui.insights.study.collection import StudyStatus

HEADING = ("skip", "K", "allocator", "uncertain", "random", "activity", "rule")


def status_rows(status: StudyStatus) -> Iterator[tuple[str, str]]:
    """Yield the name and the text of each line of a study's status."""
    plan, pin = status.plan, status.plan.scorer
    yield "study", f"{status.study}, frozen on {plan.frozen_at[:10]}"
    yield "scorer", f"{pin.model} at {pin.revision[:19]}" if pin else "none: baselines only"
    if pin:
        thresholds = " ".join(f"{threshold:.2f}" for threshold in plan.thresholds)
        yield "thresholds", f"{thresholds}; {plan.reference:.2f} is the reference"
    yield "seal", status.seal
    failed = f", of which {status.scoring_failures:,} failed and count as reviewed"
    yield "scored", f"{status.scored:,}{failed if status.scoring_failures else ''}"
    if status.unscored:
        yield "unscored", f"{status.unscored:,}. {status.problem or ''}"
    source = SOURCE_TEXT[status.labeller]
    yield "labelled", f"{status.labelled:,} of {plan.stop_at_reviews} ({source})"
    if pin:
        yield "would have skipped", f"{status.would_skip:,} of the {plan.stop_at_skips} needed"
    if status.unlabelled:
        command = "xreview adjudicate" + " --reviewer NAME" * (status.labeller == "model")
        behind = f", holding back {status.held_back:,} more" * bool(status.held_back)
        yield "to label", f"{counted(status.unlabelled, 'review')}{behind}: run `{command}`"
    if status.excluded:
        causes = {
            "pruned before scoring": status.pruned,
            "whose receipts no longer verify": status.excluded - status.pruned,
        }
        yield "excluded", ", ".join(f"{n:,} {cause}" for cause, n in causes.items() if n)
    yield "collection", "stopped: enough reviews are labelled" if status.stopped else "not stopped"


def _misses(found: Rate | None) -> str:
    return f"{found.k} ({found.interval_text})" if found and found.n else "-"


def cells(row: SkipRow) -> tuple[str, ...]:
    """Return a row's cells under HEADING: what each way of skipping K reviews would miss."""
    return (
        f"at {row.threshold:.2f}" if row.coverage is None else f"top {row.coverage}%",
        str(row.skips),
        _misses(row.allocator),
        str(row.uncertain) if row.skips and row.uncertain is not None else "-",
        f"{row.random_misses:.1f}" if row.skips else "-",
        _misses(row.activity),
        _misses(row.rule),
    )


def stratum_heading(stratum: Stratum) -> str:
    return f"{stratum.name}: MATERIAL {stratum.material}, {stratum.uncertain:,} UNCERTAIN"
