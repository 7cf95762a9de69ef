"""The table of reviews."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from textual.content import Content

from xreview_tui.core.states import RUNNING
from xreview_tui.core.text import age_text, clock_text, size_text
from xreview_tui.runtime import clock
from xreview_tui.ui.text import (
    ACCENT,
    BAD,
    GOOD,
    MUTED,
    STATE_GLYPHS,
    STATE_STYLES,
    WARN,
    fit,
    line,
    sparkline,
)
from xreview_tui.workflow.views import MemberView, ReviewView, RuntimeView

_UNKNOWN = Content.styled("?", MUTED)
_LABEL_SIGNS = {"same family": "kin", "scripted": "scripted", "other tool": "foreign"}


@dataclass(frozen=True, slots=True)
class ReviewRow:
    view: ReviewView
    member: MemberView | None = None

    @property
    def key(self) -> str:
        return self.view.review_id + (f"/{self.member.name}" if self.member else "")

    @property
    def runtime(self) -> RuntimeView:
        return (self.member or self.view).runtime

    @property
    def state(self) -> str:
        return (self.member or self.view).state


def rows_of(view: ReviewView) -> Iterator[ReviewRow]:
    yield ReviewRow(view)
    yield from (ReviewRow(view, member) for member in view.members if view.status == "open")


def mode_text(view: ReviewView) -> str:
    rounds = f" {view.iteration}/{view.max_rounds}" if view.max_rounds and view.iteration else ""
    return view.mode + rounds


def denials_text(runtime: RuntimeView) -> Content:
    """A plus marks a lower bound: that CLI leaves no trace of some denials."""
    if (progress := runtime.progress) is None:
        return _UNKNOWN
    count = f"{progress.permission_denials}{'+' if progress.denials_lower_bound else ''}"
    return Content.styled(count, f"bold {WARN}" if progress.permission_denials else MUTED)


def _live_words(row: ReviewRow) -> str:
    runtime = row.runtime
    if row.state == "stuck":
        return "stuck, no beat"
    if runtime.waiting:
        return runtime.waiting
    if row.state == "quiet":
        return f"quiet {age_text(runtime.silent_sec or 0)}"
    talking = row.view.turn_kind if row.view.turn_kind in ("ask", "debate") else None
    return f"{row.state}, {talking}" if talking else row.state


def _answer_words(view: ReviewView) -> tuple[str, str]:
    waiting = sum(finding.open or finding.stands for finding in view.findings)
    found = f"{waiting} of {len(view.findings)} open" if view.findings else ""
    if view.mode == "gate" and view.verdict:
        return f"{view.verdict} {found}".strip(), GOOD if view.verdict == "PASS" else BAD
    if view.verdict is None and not found:
        return "no verdict", WARN
    if not found:
        return ("no findings", GOOD) if view.verdict == "PASS" else ("FAIL, no findings", BAD)
    return found, "" if waiting else GOOD


def state_words(row: ReviewRow) -> tuple[str, str]:
    view, style = row.view, STATE_STYLES[row.state]
    if row.state in RUNNING:
        return _live_words(row), WARN if row.runtime.waiting else style
    if member := row.member:
        cause = member.outcome if member.state == "failed" else None
        return member.verdict or cause or member.state, BAD if member.verdict == "FAIL" else style
    if view.escalate_to_user and view.status == "open":
        return "escalated", f"bold {BAD}"
    if view.orphan:
        idle = time.time() - clock.epoch(view.touched_at) if view.touched_at else None
        return "orphan" + ("" if idle is None else f", {age_text(max(0, idle))}"), BAD
    if view.state == "answered":
        return _answer_words(view)
    if view.state == "failed" and view.failure:
        return view.failure.code.replace("_", " "), style
    if view.state == "closed":
        return " ".join(filter(None, ("closed", view.mode == "gate" and view.verdict))), style
    return view.state, style


def glyph(row: ReviewRow) -> Content:
    view = row.view
    if row.member is None and view.orphan:
        return Content.styled(STATE_GLYPHS["dead"], BAD)
    if row.state != "answered":
        return Content.styled(STATE_GLYPHS[row.state], STATE_STYLES[row.state])
    # A tick beside a FAIL would read as good news.
    style = state_words(row)[1]
    is_good = (row.member.verdict != "FAIL") if row.member else style == GOOD
    return Content.styled("✓", GOOD) if is_good else Content.styled("◆", style or ACCENT)


def _name(row: ReviewRow, width: int) -> Content:
    view = row.view
    if row.member:
        branch = "└ " if row.member is view.members[-1] else "├ "
        return Content.styled(branch, MUTED) + line(row.member.name)
    name = line(view.review_id, MUTED if view.status == "closed" else "bold")
    labels = [*view.labels, *(["yours"] if view.taken_over else [])]
    if not labels:
        return name
    tags = ", ".join(labels)
    if name.cell_length + len(tags) >= width:
        tags = ",".join(_LABEL_SIGNS.get(label, label) for label in labels)
    shown = line(tags, WARN if "same family" in labels else MUTED).pad_left(1)
    room = max(width // 2, width - shown.cell_length)
    return (name if name.cell_length <= room else fit(name, room)) + shown


def _beat(row: ReviewRow, _: int) -> Content:
    if row.state == "dead":
        return Content.styled("dead", BAD)
    if row.state not in RUNNING or (age := row.view.runtime.heartbeat_age_sec) is None:
        return Content()
    text = f"{age:.1f}s" if age < 10 else age_text(age)
    return Content.styled(text, BAD if row.state == "stuck" else MUTED)


def _elapsed(row: ReviewRow, width: int) -> Content:
    elapsed, deadline = row.runtime.elapsed_sec, row.runtime.timeout_sec
    if elapsed is None:
        return Content()
    spent = fit(Content(clock_text(elapsed)), max(5, len(clock_text(elapsed))), right=True)
    if row.state not in RUNNING or not deadline or width < 13:
        return spent
    return spent + Content.styled(f" / {clock_text(deadline)}", MUTED)


def _counter(read: Callable[[RuntimeView], Content | None]) -> Callable[[ReviewRow, int], Content]:
    def draw(row: ReviewRow, _: int) -> Content:
        if row.state == "proposed":
            return Content()
        return read(row.runtime) or _UNKNOWN

    return draw


def _growth(row: ReviewRow, width: int) -> Content:
    return Content.styled(sparkline(row.runtime.growth, width) * (row.state in RUNNING), ACCENT)


_CELLS: dict[str, Callable[[ReviewRow, int], Content]] = {
    "review": _name,
    "mode": lambda row, _: line((row.member.part or "") if row.member else mode_text(row.view)),
    "reviewer": lambda row, _: line((row.member or row.view).reviewer or "?"),
    "state": lambda row, _: line(*state_words(row)),
    "beat": _beat,
    "elapsed": _elapsed,
    "tools": _counter(lambda r: Content(f"{r.progress.tool_calls_total}") if r.progress else None),
    "denied": _counter(denials_text),
    "stdout": _counter(
        lambda r: None if r.stdout_bytes is None else Content(size_text(r.stdout_bytes))
    ),
    "growth": _growth,
    "subject": lambda row, _: line("" if row.member else row.view.subject, MUTED),
}
_RIGHT = ("beat", "tools", "denied", "stdout")
_ALWAYS = {"review": 16, "state": 16, "beat": 4, "tools": 5, "denied": 6, "stdout": 6}
# As the terminal widens, each of these is granted in turn while it fits.
_WISHES = (
    ("reviewer", 8),
    ("review", 20),
    ("mode", 8),
    ("elapsed", 7),
    ("growth", 8),
    ("elapsed", 13),
    ("state", 18),
    ("review", 26),
    ("reviewer", 12),
    ("state", 22),
    ("review", 36),
    ("growth", 16),
    ("subject", 24),
    ("reviewer", 18),
    ("growth", 32),
)


@lru_cache(maxsize=8)
def _columns(width: int) -> list[tuple[str, int, int]]:
    """Each column's name, its width and the gap before it."""
    widths, gap = dict(_ALWAYS), 1 if width < 90 else 2

    def spare() -> int:
        return width - 1 - sum(widths.values()) - gap * len(widths) + gap - 1

    for name, wanted in _WISHES:
        if wanted - widths.get(name, -gap) <= spare():
            widths[name] = wanted
    widths["subject" if "subject" in widths else "review"] += max(-8, spare())
    return [
        (name, widths[name], 1 if name == "review" else gap) for name in _CELLS if name in widths
    ]


@lru_cache(maxsize=8)
def heading(width: int) -> Content:
    cells = (
        fit(Content(name), cells, name in _RIGHT).pad_left(gap)
        for name, cells, gap in _columns(width)
    )
    return Content("").join([Content(" "), *cells]).stylize(MUTED)


def draw_review(row: ReviewRow, width: int) -> list[Content]:
    cells = (
        fit(_CELLS[name](row, cells), cells, name in _RIGHT).pad_left(gap)
        for name, cells, gap in _columns(width)
    )
    drawn = Content("").join([glyph(row), *cells])
    return [drawn.stylize(MUTED) if row.view.state == "closed" else drawn]
