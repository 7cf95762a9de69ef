"""One calibration, side by side, and the list of the others."""

from collections.abc import Iterator

from textual.content import Content

from xreview_tui.insights.calibration import wording as calibration_text
from xreview_tui.insights.calibration.corpus import VARIANTS
from xreview_tui.insights.calibration.oracle import Label
from xreview_tui.insights.calibration.results import CalibrationReport, CalibrationScore
from xreview_tui.insights.rates import rate
from xreview_tui.ui.insights.log_pages import notes
from xreview_tui.ui.insights.plots import Cell, RateRow, heading, rate_plot, table
from xreview_tui.ui.render.blocks import BLANK, Block, paragraph
from xreview_tui.ui.text import ACCENT, BAD, GOOD, MUTED, WARN, line

_RATE_STYLES = {"detected": GOOD, "false alarms": WARN, "blocked controls": BAD}
_LABEL_STYLES = {"detected": GOOD, "missed": BAD, "scattered": BAD, "quiet": MUTED}


def _outcome(score: CalibrationScore | None, case: str) -> Content:
    def glyphs(labels: list[Label]) -> Content:
        parts = [(calibration_text.LABEL_GLYPHS[x], _LABEL_STYLES.get(x, WARN)) for x in labels]
        return Content.assemble(*parts) if parts else line("?", MUTED)

    return Content(" ").join(
        glyphs(calibration_text.labels_of(score, case, kind)) for kind in VARIANTS
    )


def calibration_page(
    reports: list[CalibrationReport], shown: CalibrationReport | None
) -> Iterator[Block]:
    if shown is None:
        for text in calibration_text.EMPTY:
            yield from (paragraph(text), BLANK)
        return
    columns, rows = calibration_text.columns_of(shown), list[RateRow]()
    yield heading(calibration_text.title(shown))
    for name, read in calibration_text.rates_of(shown).items():
        style = _RATE_STYLES.get(name, ACCENT)
        rows.append((name, None, f"bold {style}"))
        rows += [(who, read(score) if score else rate(0, 0), style) for who, _, score in columns]
    yield from (rate_plot(rows), BLANK)
    if conclusions := list(calibration_text.conclusions(shown)):
        yield from (*map(paragraph, conclusions), BLANK)
    names, *facts = calibration_text.facts(shown)
    headed: list[list[Cell]] = [[line(name, MUTED), *cells] for name, *cells in facts]
    yield from (table([names, *headed]), BLANK)
    yield from (*notes(calibration_text.caveats(shown)), BLANK)
    cases: list[list[Cell]] = [
        [
            calibration_text.case_name(c.name),
            *(_outcome(score, c.name) for _, _, score in columns),
            c.about,
        ]
        for c in shown.cases
    ]
    yield from (heading("Case by case"), paragraph(calibration_text.CASE_KEY, MUTED))
    yield table([["case", *names[1:], "defect"], *cases])
    if len(reports) > 1:
        listed = [
            [
                line(cell, f"bold {ACCENT}" * (one is shown))
                for cell in calibration_text.list_row(one)
            ]
            for one in reports
        ]
        yield from (
            BLANK,
            heading("Calibrations"),
            table([calibration_text.LIST_HEADINGS, *listed]),
        )
