"""What the command line and the Insights screen both say about a calibration."""

import re
from collections.abc import Callable, Iterator

from xreview_tui.core.text import one_line
from xreview_tui.core.wording import clock_text, counted
from xreview_tui.insights.calibration.corpus import Variant
from xreview_tui.insights.calibration.oracle import MOST_PLACES, Label
from xreview_tui.insights.calibration.planning import CalibrationPreview, skipped_text
from xreview_tui.insights.calibration.records import CaseNote
from xreview_tui.insights.calibration.results import (
    CalibrationReport,
    CalibrationScore,
    ReviewerResult,
)
from xreview_tui.insights.fences import MIN_REPETITIONS
from xreview_tui.insights.figures import Amount
from xreview_tui.insights.log_text import amount_text
from xreview_tui.insights.rates import Rate

EMPTY = (
    "No calibration has run yet.",
    "`xreview calibrate --reviewer codex --reviewer claude` runs reviewers over changes with a "
    "known defect and over their clean twins. It asks before it spends anything.",
    "Add `--from-history` to use this project's own fixes.",
)
UNPROVEN = (
    "The controls are your own fix commits and are not proven clean, so a false alarm may be a "
    "real finding. An undone fix is shown to be a defect only where its own test could run."
)
LIST_HEADINGS = ("id", "date", "corpus", "cases", "state", "detected")
CASE_KEY = (
    "Defect, then control. ✓ detected, ✗ missed, * scattered; · quiet, ! false alarm, "
    "# false alarm at the defect's place; ? no result."
)
LABEL_GLYPHS: dict[Label, str] = {
    "detected": "✓",
    "missed": "✗",
    "scattered": "*",
    "quiet": "·",
    "false_alarm": "!",
    "false_alarm_at_site": "#",
}
RATES: dict[str, Callable[[CalibrationScore], Rate]] = {
    "detected": lambda score: score.detection,
    "false alarms": lambda score: score.false_alarms,
    "blocked controls": lambda score: score.blocked_controls,
    "told twins apart": lambda score: score.told_apart,
}


def rates_of(report: CalibrationReport) -> dict[str, Callable[[CalibrationScore], Rate]]:
    if not report.setup.prove:
        return RATES
    return RATES | {
        "proved defects": lambda score: score.proved_defects,
        '"proved" controls': lambda score: score.proved_controls,
    }


def case_name(name: str) -> str:
    return name[:10] if re.fullmatch(r"[0-9a-f]{40,}", name) else name


def spending(preview: CalibrationPreview) -> Iterator[str]:
    """Yield the sentences that say what a calibration would spend and send."""
    setup = preview.setup
    each = ", ".join(f"{name} {runs:,}" for name, runs in preview.runs_by_reviewer.items())
    if preview.resumes:
        left = counted(preview.runs, "review")
        yield f"Resuming calibration {preview.resumes}: {left} left ({each})."
    else:
        source = "shipped" if setup.corpus == "shipped" else "history"
        times = f", {setup.repeat} times over" if setup.repeat > 1 else ""
        yield (
            f"{counted(len(preview.cases), f'{source} case')}, each with its control{times}: "
            f"{counted(preview.runs, 'review')} ({each})."
        )
    if setup.prove:
        yield "Proving each BLOCK and WARN takes up to three more attempts."
    if preview.skipped:
        yield skipped_text(preview.skipped)
    if setup.corpus == "history":
        yield _tested(preview.cases)
        yield "Each review sends the project as it was at that commit, without its secret files."
        yield UNPROVEN


def _tested(cases: tuple[CaseNote, ...]) -> str:
    shown = sum(case.tested for case in cases)
    return f"The fix's own test shows the defect in {shown} of {counted(len(cases), 'case')}."


def title(report: CalibrationReport) -> str:
    source = "the shipped corpus"
    if report.project:
        source = f"the history of {one_line(report.project.rpartition('/')[2], 60)}"
    times = f", {report.setup.repeat} times over" if report.setup.repeat > 1 else ""
    return (
        f"Calibration {report.id}, {report.created_at[:10]}, {report.state}: "
        f"{counted(len(report.cases), 'case')} from {source}{times}"
    )


def columns_of(
    report: CalibrationReport,
) -> list[tuple[str, ReviewerResult, CalibrationScore | None]]:
    """Return a named column for each reviewer, or for each of its fences if it has several."""
    found: list[tuple[str, ReviewerResult, CalibrationScore | None]] = []
    for column in report.columns:
        for number, score in enumerate(column.scores or [None], 1):
            name = f"{column.name} #{number}" if len(column.scores) > 1 else column.name
            found.append(
                (name + (" (scripted)" if score and score.scripted else ""), column, score)
            )
    return found


def _spent(spent: Amount, show: Callable[[float], str]) -> str:
    return amount_text(spent, show(spent.total or 0))


_FACTS: dict[str, Callable[[CalibrationScore], str]] = {
    "median time": lambda s: "unknown" if s.median_sec is None else clock_text(s.median_sec),
    "evidence": lambda score: score.evidence,
    "model": lambda score: score.fence.model or "unknown",
    "CLI": lambda score: score.fence.cli_version or "unknown",
    "prompt version": lambda score: (
        score.fence.prompt_version + ", run tool" * score.fence.run_tool
    ),
}
_TOTALS: dict[str, Callable[[ReviewerResult], str]] = {
    "reviews": lambda column: f"{column.reviews:,} of {column.planned:,}",
    "excluded": lambda c: ", ".join(f"{n} {why}" for why, n in c.exclusions.items()) or "none",
    "total time": lambda column: _spent(column.seconds, clock_text),
    "cost": lambda column: _spent(column.cost_usd, "${:,.2f}".format),
    "tokens in": lambda column: _spent(column.input_tokens, "{:,.0f}".format),
    "tokens out": lambda column: _spent(column.output_tokens, "{:,.0f}".format),
}


def facts(report: CalibrationReport) -> list[list[str]]:
    """Return the table of all figures but the rates, under a row of names."""
    shown = columns_of(report)
    rows = [["", *(name for name, _, _ in shown)]]
    for heading, total in _TOTALS.items():
        cells = (total(c) if s in (*c.scores[:1], None) else "with #1" for _, c, s in shown)
        rows.append([heading, *cells])
    for heading, fact in _FACTS.items():
        rows.append([heading, *(one_line(fact(s), 60) if s else "" for _, _, s in shown)])
    return rows


def comparison(report: CalibrationReport) -> list[list[str]]:
    """Return the table of the rates and all other figures, under a row of names."""
    names, *rest = facts(report)
    rates = [
        [heading, *(str(read(score)) if score else "no data" for _, _, score in columns_of(report))]
        for heading, read in rates_of(report).items()
    ]
    return [names, *rates, *rest]


def labels_of(score: CalibrationScore | None, case: str, variant: Variant) -> list[Label]:
    return score.labels.get(case, {}).get(variant, []) if score else []


def by_case(report: CalibrationReport) -> list[list[str]]:
    def cell(score: CalibrationScore | None, case: str) -> str:
        pair = (labels_of(score, case, "defect"), labels_of(score, case, "control"))
        return " ".join("".join(map(LABEL_GLYPHS.__getitem__, said)) or "?" for said in pair)

    shown = columns_of(report)
    return [
        ["case", *(name for name, _, _ in shown), "defect"],
        *(
            [case_name(case.name), *(cell(score, case.name) for _, _, score in shown), case.about]
            for case in report.cases
        ),
    ]


def conclusions(report: CalibrationReport) -> Iterator[str]:
    if left := sum(column.pending for column in report.columns):
        resume = f" Go on with `xreview calibrate --resume {report.id}`."
        verb = "never ran" if report.state == "abandoned" else "left"
        yield f"{counted(left, 'review')} {verb}." + resume * (report.state == "interrupted")
    for duel in report.duels:
        (one, other), (first, second) = duel.reviewers, duel.alone
        verdict = "That is inconclusive: chance could explain it, and so could a real difference."
        if duel.ahead:
            verdict = f"{duel.ahead} detects more of these; weigh that against its false alarms."
        elif duel.evidence == "exploratory":
            verdict = "That is exploratory, and ranks nobody."
        yield (
            f"Of {counted(duel.defects, 'defect')} that both reviewed, {one} detected {first} that "
            f"{other} missed, and {other} {second} that {one} missed. {verdict}"
        )


def caveats(report: CalibrationReport) -> Iterator[str]:
    scores = [(name, score) for name, _, score in columns_of(report) if score]
    if scores:
        yield "Rates are of cases, with exact 95% intervals. Excluded runs are in none of them."
    if any(score.evidence == "exploratory" for _, score in scores):
        yield (
            f"A comparison needs real models with {MIN_REPETITIONS} answers each on exactly the "
            f"same changes (--repeat {MIN_REPETITIONS})."
        )
    for column in report.columns:
        if len(column.scores) > 1:
            yield f"{column.reviewer}'s CLI, model or prompt changed: each side stands alone."
    for name, score in scores:
        if score.scattered:
            yield (
                f"{name} flagged over {MOST_PLACES} places in {counted(score.scattered, 'review')} "
                "of a defect, which earns no credit."
            )
        if score.scripted:
            yield f"{name} says nothing about any real model."
        if score.wrote_the_corpus:
            yield f"{name} is of the family that wrote these cases."
    if not report.controls_proven:
        yield _tested(report.cases)
    yield (
        "The cases are small and model-written. A control is proven free of its twin's defect only."
        if report.controls_proven
        else UNPROVEN
    )


def list_row(report: CalibrationReport) -> tuple[str, ...]:
    detected = (
        f"{name} {score.detection.k} of {score.detection.n}" if score else f"{name} no data"
        for name, _, score in columns_of(report)
    )
    return (
        str(report.id),
        report.created_at[:10],
        report.setup.corpus,
        str(len(report.cases)),
        report.state,
        ", ".join(detected),
    )
