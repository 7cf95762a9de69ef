"""The table of reviews."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache

from rich.cells import cell_len
from textual.content import Content

from xreview_tui.clock import seconds_since
from xreview_tui.core.standing import outcome_words
from xreview_tui.core.states import RUNNING
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.core.views import MemberView, ReviewView, RuntimeView
from xreview_tui.core.wording import age_text, clock_text, size_text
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
    verdict_style,
)

_UNKNOWN = Content.styled("?", MUTED)


@dataclass(frozen=True, slots=True)
class ReviewRow:
    view: ReviewView
    member: MemberView | None = None
    branch: str = ""  # only where several worktrees are listed

    @property
    def key(self) -> str:
        return self.view.review_id + (f"/{self.member.name}" if self.member else "")

    @property
    def name(self) -> str:
        return self.view.name + (f"/{self.member.name}" if self.member else "")

    @property
    def runtime(self) -> RuntimeView:
        return (self.member or self.view).runtime

    @property
    def state(self) -> str:
        return (self.member or self.view).state


def rows_of(view: ReviewView, branch: str = "") -> Iterator[ReviewRow]:
    yield ReviewRow(view, branch=branch)
    # The members of a turn of proofs are its findings, which have rows of their own.
    if view.status == "open" and (view.running or view.failure or not view.turn_findings):
        yield from (ReviewRow(view, member) for member in view.members)


def denials_text(runtime: RuntimeView) -> Content:
    """Returns the count of permission denials.

    A plus marks a lower bound: that CLI leaves no trace of some denials.
    """
    if (progress := runtime.progress) is None:
        return _UNKNOWN
    count = f"{progress.permission_denials}{'+' if progress.denials_lower_bound else ''}"
    return Content.styled(count, f"bold {WARN}" if progress.permission_denials else MUTED)


def _live_words(row: ReviewRow) -> str:
    runtime = row.runtime
    if row.state == "stuck":
        return "no heartbeat"
    if runtime.waiting:
        return runtime.waiting
    if row.state == "quiet":
        return f"quiet {age_text(runtime.silent_sec or 0)}"
    if (kind := row.view.turn_kind) and not kind_of(kind).gives_verdict:
        return f"{row.state}, {kind}"
    return row.state


def _answer_words(view: ReviewView) -> tuple[str, str]:
    waiting = view.open_findings
    found = f"{waiting} of {len(view.findings)} open" if view.findings else ""
    if view.patch_waits:
        return f"patch waits, {view.verdict or 'no verdict'}", WARN
    if view.mode == "gate" and view.verdict:
        return f"{view.verdict_text} {found}".strip(), verdict_style(view.verdict_text)
    if waiting:
        return found, ""
    if view.verdict is None:
        return "no verdict", WARN
    if view.verdict == "FAIL":
        return (found, GOOD) if found else ("FAIL, no findings", BAD)
    doubt = f"{view.doubt}, " if view.doubt else ""
    return doubt + (found or "no findings"), verdict_style(view.verdict_text)


def state_words(row: ReviewRow) -> tuple[str, str]:
    view, style = row.view, STATE_STYLES[row.state]
    if row.state in RUNNING:
        return _live_words(row), WARN if row.runtime.waiting else style
    if member := row.member:
        if verdict := view.member_verdict(member):
            return verdict, verdict_style(verdict)
        if member.state == "failed" and member.outcome:
            return outcome_words(member.outcome), style
        return member.state, style
    if view.escalate_to_user and view.status == "open":
        return "escalated", f"bold {BAD}"
    if view.failure and view.is_judged and view.status == "open":
        # A proof, a fix or a debate has failed, and the verdict is still the review's.
        what = "orphan" if view.orphan else f"{view.turn_kind} failed"
        is_bad = view.orphan or view.verdict == "FAIL"
        return f"{view.verdict_text}, {what}", BAD if is_bad else WARN
    if view.orphan:
        idle = seconds_since(view.touched_at) if view.touched_at else None
        return "orphan" + ("" if idle is None else f", {age_text(idle)}"), BAD
    if view.state == "answered":
        return _answer_words(view)
    if view.state == "failed" and view.failure:
        return outcome_words(view.failure.code), style
    if view.state == "closed" and view.mode == "gate" and view.verdict:
        return f"{view.verdict_text}, closed", style
    if view.state == "closed" and view.open_findings:
        return f"closed, {view.open_findings} open", style
    return view.state, style


def glyph(row: ReviewRow) -> Content:
    view = row.view
    if row.member is None and view.orphan:
        return Content.styled(STATE_GLYPHS["dead"], BAD)
    is_aside = row.state == "failed" and row.member is None and view.is_judged
    if row.state != "answered" and not is_aside:
        return Content.styled(STATE_GLYPHS[row.state], STATE_STYLES[row.state])
    # A tick beside a FAIL would read as good news.
    style = state_words(row)[1]
    return Content.styled("✓" if style == GOOD else "◆", style or ACCENT)


def labels_of(view: ReviewView) -> list[str]:
    is_plain = (view.reviewer or "").startswith("scripted")  # Its name says so.
    labels = (label for label in view.labels if not (label == "scripted" and is_plain))
    return [*labels, *(["yours"] if view.taken_over else [])]


def _name(row: ReviewRow, width: int) -> Content:
    view = row.view
    if row.member:
        branch = "└ " if row.member is view.members[-1] else "├ "
        return Content.styled(branch, MUTED) + line(row.member.name)
    name = line(view.name, MUTED if view.status == "closed" else "bold")
    if not (labels := labels_of(view)):
        return name
    shown = line(", ".join(labels), WARN if "same family" in labels else MUTED).pad_left(1)
    room = max(width // 2, width - shown.cell_length)
    return (name if name.cell_length <= room else fit(name, room)) + shown


def _heartbeat(row: ReviewRow, _: int) -> Content:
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
    "branch": lambda row, _: line(row.branch, ACCENT),
    "title": lambda row, _: line("" if row.member else row.view.title),
    "mode": lambda row, _: line((row.member.part or "") if row.member else row.view.mode_text),
    "reviewer": lambda row, _: line((row.member or row.view).reviewer or "?"),
    "state": lambda row, _: line(*state_words(row)),
    "heartbeat": _heartbeat,
    "elapsed": _elapsed,
    "tools": _counter(lambda r: Content(f"{r.progress.tool_calls_total}") if r.progress else None),
    "denied": _counter(denials_text),
    "stdout": _counter(
        lambda r: None if r.stdout_bytes is None else Content(size_text(r.stdout_bytes))
    ),
    "growth": _growth,
}
_RIGHT = ("heartbeat", "tools", "denied", "stdout")
_ALWAYS = {"review": 12, "state": 18, "heartbeat": 4, "tools": 5, "denied": 6, "stdout": 6}
# As the terminal widens, each of these is granted in turn while it fits.
_WISHES = (
    ("branch", 12),
    ("review", 16),
    ("mode", 8),
    ("reviewer", 8),
    ("review", 24),
    ("elapsed", 7),
    ("branch", 20),
    ("growth", 8),
    ("reviewer", 12),
    ("review", 36),
    ("elapsed", 13),
    ("heartbeat", 9),
    ("state", 24),
    ("title", 16),
    ("title", 24),
    ("branch", 36),
    ("reviewer", 24),
    ("growth", 16),
    ("review", 60),
    ("title", 40),
    ("growth", 32),
)


@lru_cache(maxsize=8)
def _columns(
    width: int, longest_name: int, longest_reviewer: int, longest_branch: int
) -> list[tuple[str, int, int]]:
    """Each column's name, its width and the gap before it."""
    widths, gap = dict(_ALWAYS), 1 if width < 110 else 2
    needs = {"review": max(longest_name, 12), "reviewer": max(longest_reviewer, 8)}
    needs["branch"] = longest_branch and max(longest_branch, 6)

    def spare() -> int:
        return width - 2 - sum(widths.values()) - gap * (len(widths) - 1)

    for name, wish in _WISHES:
        wanted = min(wish, needs.get(name, wish))
        if wanted and wanted - widths.get(name, -gap) <= spare():
            widths[name] = wanted
    is_cut = widths["review"] < needs["review"] or spare() < 0
    widths["review" if is_cut else "title" if "title" in widths else "state"] += max(-6, spare())
    shown = (name for name in _CELLS if name in widths)
    return [(name, widths[name], 1 if name == "review" else gap) for name in shown]


class ReviewTable:
    """Shares the width out among the columns. It drops some, and never a live signal."""

    def __init__(self) -> None:
        self._longest = 0, 0, 0

    def measure(self, rows: Collection[ReviewRow]) -> bool:
        """Measures the rows' names, and returns whether the columns have changed."""
        names = (
            len(row.member.name) + 2
            if row.member
            else cell_len(row.view.name[:80]) + sum(len(tag) + 2 for tag in labels_of(row.view))
            for row in rows
        )
        reviewers = (len((row.member or row.view).reviewer or "") for row in rows)
        branches = (cell_len(row.branch) for row in rows)
        before = self._longest
        self._longest = max(names, default=0), max(reviewers, default=0), max(branches, default=0)
        return before != self._longest

    def heading(self, width: int) -> Content:
        """Returns the columns' titles.

        One that does not fit, such as `heartbeat`, keeps its end.
        """
        names = (
            (name[-room:].rjust(room) if name in _RIGHT else name.ljust(room)).rjust(room + gap)
            for name, room, gap in _columns(width, *self._longest)
        )
        return Content.styled(f" {''.join(names)}", MUTED)

    def draw(self, row: ReviewRow, width: int) -> list[Content]:
        cells = (
            fit(_CELLS[name](row, room), room, name in _RIGHT).pad_left(gap)
            for name, room, gap in _columns(width, *self._longest)
        )
        drawn = Content("").join([glyph(row), *cells])
        return [drawn.stylize(MUTED) if row.view.state == "closed" else drawn]
