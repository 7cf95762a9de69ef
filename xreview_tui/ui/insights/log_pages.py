"""The log, its trend over periods, and the defects that escaped."""

from collections import Counter
from collections.abc import Iterable, Iterator

from textual.content import Content

from xreview_tui.core.wording import counted
from xreview_tui.insights import log_text
from xreview_tui.insights.escapes import CLASSES, Escape
from xreview_tui.insights.figures import Group, InsightsReport, Quality, Totals
from xreview_tui.ui.insights.plots import Drawing, RateRow, bar, bar_chart, heading, rate_plot
from xreview_tui.ui.render.blocks import BLANK, Block, labelled, paragraph
from xreview_tui.ui.text import ACCENT, BAD, GOOD, MUTED, WARN, dotted, fit, line

MOST_GROUPS = 60
MOST_PERIODS = 26
MOST_ESCAPES = 200

_STYLES = {"incorporated": GOOD, "refuted": WARN, "ungrounded": BAD}
_SEVERITIES = {"BLOCK": ("▆", BAD), "WARN": ("▄", WARN), "INFO": ("▂", ACCENT)}


def notes(texts: Iterable[str]) -> list[Block]:
    return [Block(line(text, MUTED, 2000), Content.styled("· ", MUTED)) for text in texts]


def _totals(totals: Totals) -> Iterator[Block]:
    spent = ("time", "tokens in", "tokens out", "cost")
    rows = dict(log_text.totals_rows(totals))
    for name, text in rows.items():
        if name not in spent:
            yield labelled(name, line(text, WARN if name == "exclusions" else "", 900), width=17)
    yield labelled("spent", dotted(*(f"{n} {rows[n]}" for n in spent if n in rows)), width=17)


def _fence(title: str) -> Block:
    return Block(line(title, ACCENT, 600), Content.styled("fence ", MUTED))


def _quality(quality: Quality) -> Iterator[Block]:
    yield _fence(log_text.quality_heading(quality))
    rows: list[RateRow] = []
    for text, rate in log_text.quality_rates(quality):
        name, _, labeller = text.partition(", ")
        if labeller:
            rows.append((f"blind labels, {labeller}", None, MUTED))
        rows.append((name, rate, _STYLES.get(name, ACCENT)))
    yield rate_plot(rows, indent=0 if quality.labels else 2)


def log_page(report: InsightsReport) -> Iterator[Block]:
    if report.empty:
        yield from map(paragraph, report.notes)
        return
    for group in report.groups[-MOST_GROUPS:]:
        yield from (heading(group.title), *_totals(group.totals), BLANK)
        for quality in group.quality:
            yield from (*_quality(quality), BLANK)
    if len(report.groups) > 1 and report.totals.reviews:
        yield from (heading("All reviews"), *_totals(report.totals), BLANK)
    for tally in report.proofs:
        yield heading(tally.title)
        yield from (labelled(n, line(text), width=17) for n, text in log_text.proof_rows(tally))
        yield BLANK
    if (hidden := len(report.groups) - MOST_GROUPS) > 0:
        yield paragraph(
            f"`xreview insights` also shows the first {counted(hidden, 'group')}.", WARN
        )
    yield from notes(report.notes)


def _volume(groups: list[Group]) -> Drawing:
    top = max([1, *(group.totals.findings for group in groups)])
    labels = max(len(group.title) for group in groups)

    def draw(room: int) -> Iterator[Content]:
        key = (line(f"{glyph} {name}", style) for name, (glyph, style) in _SEVERITIES.items())
        columns = f"{'':{labels}}  reviews  excluded  escaped  findings  "
        yield Content.styled(columns, MUTED) + Content(" ").join(key)
        scale = min(min(room - len(columns) - 2, 60) / top, 2)
        for group in groups:
            sums = group.totals
            found = f"{sums.findings:,}" if sums.answered else "-"
            escaped = sum(sums.escapes.values())
            yield Content.assemble(
                fit(line(group.title), labels),
                f"{sums.reviews:9,}{sums.excluded:10,}{escaped:9,}{found:>10}  ",
                bar(((sums.by_severity[n], *look) for n, look in _SEVERITIES.items()), scale),
            )

    return Drawing(draw)


def trend_page(report: InsightsReport) -> Iterator[Block]:
    """Yields the page of reviews and findings over time.

    `report` is grouped by period. A line of rates never runs across a fence.
    """
    if report.empty:
        yield from map(paragraph, report.notes)
        return
    groups = report.groups[-MOST_PERIODS:]
    yield from (heading(f"Reviews and findings by {report.period}"), _volume(groups), BLANK)
    fences: dict[str, list[RateRow]] = {}
    for group in groups:
        for quality in group.quality:
            rows = fences.setdefault(f"{quality.title}: {quality.evidence}", [])
            rows.append((group.key["period"], quality.incorporated, GOOD))
    if fences:
        yield heading(f"Findings incorporated, by {report.period}")
    for title, rows in fences.items():
        yield from (_fence(title), rate_plot(rows, indent=2), BLANK)
    cut = [f"These are the last {MOST_PERIODS} periods."] * (len(report.groups) > MOST_PERIODS)
    gaps = "A period without reviews has no row, nor has an escape that names no review."
    yield from notes([*cut, gaps, *report.notes])


def escapes_page(found: list[Escape], projects: dict[str, str], key: str) -> Iterator[Block]:
    if found:
        counts = Counter(escape.defect_class for escape in found)
        yield heading(f"{counted(len(found), 'defect')} got past a review")
        yield from (bar_chart({name: counts[name] for name in CLASSES}, BAD), BLANK)
        for escape in found[::-1][:MOST_ESCAPES]:
            where = (projects.get(escape.project_id), escape.review_id, escape.ref)
            about = dotted(escape.at[:10], line(escape.defect_class, "bold"), *where)
            yield labelled(f"#{escape.id}", about, width=6)
            if escape.note:
                yield labelled("", line(escape.note, limit=2000), width=6)
        if len(found) > MOST_ESCAPES:
            yield paragraph("`xreview escaped` lists the older ones.", MUTED)
        yield BLANK
    else:
        yield paragraph("No escape is recorded. That does not show that nothing got past a review.")
        yield BLANK
    yield paragraph(
        f"When a defect turns up in work that was reviewed, press {key} or run "
        "`xreview escaped --class CLASS --note TEXT`."
    )
    yield from (BLANK, *(labelled(name, about, width=23) for name, about in CLASSES.items()))
