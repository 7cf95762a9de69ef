"""Blind labels so far, and the study that uses them."""

from collections.abc import Iterator

from xreview_tui.core.wording import counted
from xreview_tui.insights import log_text
from xreview_tui.insights.labels import VALUES
from xreview_tui.insights.packets import LabelSummary
from xreview_tui.insights.study import text as study_text
from xreview_tui.insights.study.analysis import Stratum, StudyReport
from xreview_tui.ui.insights.log_pages import notes
from xreview_tui.ui.insights.plots import RateRow, bar_chart, heading, rate_plot, table
from xreview_tui.ui.render.blocks import BLANK, Block, labelled, paragraph
from xreview_tui.ui.text import ACCENT, GOOD, MUTED, WARN

_BLIND = (
    "A packet is one finding with its cited source, shuffled, and without its reviewer, severity "
    "or marks. `xreview adjudicate --reviewer NAME` has a third model family label them too."
)
_NO_STUDY = (
    "No study is frozen.",
    "A study asks which reviews could have been skipped. A local model scores each review "
    "from metadata alone, and only watches: nothing is ever skipped.",
    "Run `xreview study freeze`, review as usual, and label the findings on the Labels tab.",
)


def labels_page(summary: LabelSummary, key: str) -> Iterator[Block]:
    if not summary.packets:
        yield paragraph("There is nothing to label yet. Findings come here from `xreview start`.")
    elif summary.waiting:
        yield heading(f"{summary.waiting:,} of {counted(summary.packets, 'packet')} to label")
        yield paragraph(f"Press {key} to label them, at one key each.")
    else:
        yield heading(f"Every packet has your label ({summary.packets:,})")
    yield BLANK
    top = max((n for who in summary.labellers for n in who.labels.values()), default=1)
    for who in summary.labellers:
        name = log_text.labeller_text(who.labeller, who.source)
        yield heading(name[0].upper() + name[1:])
        yield from (bar_chart({v: who.labels.get(v, 0) for v in VALUES}, top=top), BLANK)
    for agreement in summary.agreements:
        first, second = agreement.labellers
        counts = [[a, *(f"{n:,}" for n in row.values())] for a, row in agreement.table.items()]
        yield from (heading("Agreement"), paragraph(log_text.agreement_text(agreement)))
        yield from (table([[f"↓ {first}, → {second}", *VALUES], *counts], indent=2), BLANK)
    yield from notes([_BLIND])


def _misses(stratum: Stratum, reference: float) -> list[RateRow]:
    """Returns the plot's rows: how often each way of skipping misses a MATERIAL review.

    At random, the share of MATERIAL reviews among those skipped is the share among all.
    """
    rows: list[RateRow] = [("skipping any number", None, MUTED)]
    rows.append(("at random", stratum.material, WARN))
    for row in (*stratum.thresholds, *stratum.coverages):
        if row.skips and row.threshold in (reference, None):
            skipping = f"skipping {study_text.cells(row)[0]} ({counted(row.skips, 'review')})"
            rows.append((skipping, None, MUTED))
            rows += [("allocator", row.allocator, GOOD)] if row.allocator else []
            rows += [("activity", row.activity, ACCENT), ("rule", row.rule, ACCENT)]
    return rows


def study_page(report: StudyReport | None) -> Iterator[Block]:
    if report is None:
        for text in _NO_STUDY:
            yield from (paragraph(text), BLANK)
        return
    yield from (paragraph(report.conclusion, "bold"), *notes(report.notes), BLANK)
    for name, text in (*study_text.status_rows(report.status), ("evidence", report.evidence)):
        yield labelled(name, text, width=13)
    yield BLANK
    for overall in report.strata[:1]:
        yield heading("MATERIAL among the reviews that would be skipped; lower is better")
        yield from (rate_plot(_misses(overall, report.status.plan.reference)), BLANK)
        yield paragraph(
            "Below: how many MATERIAL reviews each way of skipping K would miss.", MUTED
        )
    for stratum in report.strata:
        rows = [study_text.HEADING, *map(study_text.cells, stratum.thresholds + stratum.coverages)]
        without_intervals = [[cell.partition(" (")[0] for cell in row] for row in rows]
        yield paragraph(study_text.stratum_heading(stratum), "bold")
        yield from (table(rows, without_intervals), BLANK)
