"""Plots and tables that take the width they are given. Every plot has its figures beside it."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

from textual.content import Content

from xreview_tui.insights.rates import Rate
from xreview_tui.ui.render.blocks import Block
from xreview_tui.ui.text import ACCENT, MUTED, fit, line

_WIDEST_PLOT = 61
_NARROWEST_PLOT = 11
_WIDEST_LABEL = 26

Cell = str | Content
RateRow = tuple[str, Rate | None, str]  # a label, its rate and a style; without a rate, a heading


class Drawing(Block):
    def __init__(self, draw: Callable[[int], Iterable[Content]], indent: int = 0) -> None:
        super().__init__(prefix=Content(" " * indent))
        self._draw = draw

    def _lay_out(self, room: int) -> list[Content]:
        return [self.prefix + drawn for drawn in self._draw(room)]


def heading(text: str) -> Block:
    return Block(line(text, "bold"))


def interval(rate: Rate, width: int, style: str) -> Content:
    """Draws a rate as a dot on a bar that spans its interval, on a track from 0 to 100%."""
    track = ["·"] * width
    if rate.rate is not None and rate.low is not None and rate.high is not None:
        low, at, high = (round(share * (width - 1)) for share in (rate.low, rate.rate, rate.high))
        track[low : high + 1] = "━" * (high + 1 - low)
        track[at] = "●"
    runs = groupby(track, "·".__eq__)
    return Content.assemble(*(("".join(run), MUTED if bare else style) for bare, run in runs))


def _axis(width: int) -> Content:
    middle = "50%" if width > 16 else ""
    return Content.styled("0" + middle.center(width - 2)[:-3] + "100%", MUTED)


def _figures(rate: Rate, digits: int) -> Content:
    if rate.rate is None:
        return line("no data", MUTED)
    count = f"{rate.k:,} of {rate.n:,}".rjust(digits)
    return Content.assemble(
        (f"{rate.rate:6.1%}", "bold"), f"  {count}  ", (rate.interval_text, MUTED)
    )


def rate_plot(rows: Sequence[RateRow], indent: int = 0) -> Drawing:
    """Plots rates beside their figures. On a narrow screen only the figures stay."""
    rates = [rate for _, rate, _ in rows if rate]
    digits = max((len(f"{rate.k:,} of {rate.n:,}") for rate in rates), default=0)
    widest = max((line(label).cell_length for label, rate, _ in rows if rate), default=0)
    has_headings = len(rates) < len(rows)
    labels = min(widest, _WIDEST_LABEL) + 2 * has_headings + 1
    figures = len("100.0%    10.0 to 100.0%") + max(digits, len("100 of 100"))

    def draw(room: int) -> Iterable[Content]:
        width = min(room - labels - figures - 2, _WIDEST_PLOT)
        width = width - 1 + width % 2 if width >= _NARROWEST_PLOT else 0
        if width and rates:
            yield _axis(width).pad_left(labels + 1)
        for label, rate, style in rows:
            if rate is None:
                yield fit(line(label, style), room)
                continue
            plot = interval(rate, width, style).pad(1, 1) if width else Content()
            yield (
                fit(line(label).pad_left(2 * has_headings), labels)
                + plot
                + _figures(rate, max(digits, 8))
            )

    return Drawing(draw, indent)


def bar(parts: Iterable[tuple[float, str, str]], scale: float) -> Content:
    """Draws a stacked bar.

    Each part is an amount, a glyph and a style. Any amount above zero shows.
    """
    return Content.assemble(
        *((glyph * max(1, round(size * scale)), style) for size, glyph, style in parts if size)
    )


def bar_chart(counts: dict[str, int], style: str = ACCENT, top: int = 1) -> Drawing:
    """Draws one bar for each count. Charts with the same `top` have the same scale."""
    labels = min(max(map(len, counts), default=0), _WIDEST_LABEL) + 2
    top = max([top, *counts.values()])
    digits = len(f"{top:,}")

    def draw(room: int) -> Iterable[Content]:
        scale = min(min(room - labels - digits - 1, _WIDEST_PLOT) / top, 4)
        for label, count in counts.items():
            number = f"{count:>{digits},} "
            yield fit(line(label), labels) + number + bar([(count, "▆", style)], scale)

    return Drawing(draw, indent=2)


def table(*forms: Sequence[Sequence[Cell]], indent: int = 0) -> Drawing:
    """Draws the first of several tables that fits the width, or the last one cut to fit.

    Each is a row of headings and more rows.
    """

    def draw(room: int) -> Iterable[Content]:
        for rows in forms:
            cells = [
                [line(c, "" if number else MUTED) if isinstance(c, str) else c for c in row]
                for number, row in enumerate(rows)
            ]
            widths = [max(c.cell_length for c in column) for column in zip(*cells, strict=True)]
            over = sum(widths) + 2 * (len(widths) - 1) - room
            if over <= 0:
                break
        for _ in range(over):
            widths[widths.index(max(widths))] -= 1
        return (Content("  ").join(map(fit, row, widths)) for row in cells)

    return Drawing(draw, indent)
