"""Searching a project's closed reviews and ended tasks. All of it comes from the ledger."""

import html
import re
from collections.abc import Callable, Iterator
from typing import Literal

from msgspec import Struct

from xreview_tui.core.gate import Task
from xreview_tui.core.reviews import Review
from xreview_tui.core.text import one_line
from xreview_tui.core.titles import task_title
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.records import read_record
from xreview_tui.workflow.queries.review_view import view
from xreview_tui.workflow.queries.staleness import PresentDigests

MAX_HITS = 200
_AROUND = 40


class Hit(Struct, frozen=True, kw_only=True):
    kind: Literal["review", "task"]
    name: str  # a review's id, or a task's number
    at: str
    outcome: str  # a review's verdict, or how a task ended
    about: str
    excerpt: str  # around the first word of the query
    handle: str = ""

    @property
    def title(self) -> str:
        return f"task {self.name}" if self.kind == "task" else self.handle or self.name


class Results(Struct, frozen=True):
    hits: list[Hit]
    more: bool  # older ones match too


def _texts_of_review(ctx: Context, review: Review) -> Iterator[str | None]:
    record, brief = read_record(ctx, review.uid), review.request.brief
    yield from (
        review.review_id,
        review.alias,
        review.title,
        review.reviewer,
        review.mode,
        str(review.scope),
    )
    for finding in record.findings:
        yield from (finding.title, finding.place, finding.severity, finding.explanation)
        yield from (said.explanation for said in finding.rounds)
        yield from (text for e in finding.history for text in (e.mark, e.note, e.ref))
        yield from (exchange.reply for exchange in finding.debate)
    yield from (brief.task, brief.goal, review.request.question)
    yield from (text for turn in record.turns for text in (turn.summary, turn.verdict))
    for ended in filter(None, (attempt.ended for attempt in record.attempts)):
        yield ended.answer.message if ended.answer else ended.message
    yield review.closure.reason if review.closure else None


def readable(report: str) -> str:
    """Removes a report's Markdown escapes, so that it can be searched and quoted."""
    escapes = r"(?ms)(^```.*?^```$)|\\([!-/:-@\[-`{-~])|&(?:amp|lt|gt);"
    return re.sub(escapes, lambda found: found[1] or found[2] or html.unescape(found[0]), report)


def _ended_at(entry: Review | Task) -> str:
    if isinstance(entry, Task):
        return entry.ended_at or entry.opened_at
    return entry.closure.at if entry.closure else entry.touched_at


class History:
    """Searches closed reviews and ended tasks. It reads each record only once."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._now = PresentDigests(ctx)
        self._texts: dict[tuple[int, str], str] = {}

    def _entries(self) -> list[Review | Task]:
        ledger, project_id = self._ctx.ledger, self._ctx.project_id
        entries: list[Review | Task] = [t for t in ledger.tasks(project_id) if t.status != "open"]
        entries += [review for review in ledger.reviews(project_id) if review.status == "closed"]
        return sorted(entries, key=_ended_at, reverse=True)

    def _text(self, entry: Review | Task) -> str:
        if isinstance(entry, Task):
            words = (f"task {entry.id}", entry.branch, entry.status, entry.reason)
            return "\n".join(filter(None, (*words, readable(entry.report or ""))))
        if (key := (entry.uid, entry.touched_at)) not in self._texts:
            self._texts[key] = "\n".join(filter(None, _texts_of_review(self._ctx, entry)))
        return self._texts[key]

    def _hit(self, entry: Review | Task, excerpt: str) -> Hit:
        at = _ended_at(entry)
        if isinstance(entry, Task):
            name, about = (
                str(entry.id),
                task_title(entry.branch, self._ctx.ledger.task_reviews(entry.id)),
            )
            return Hit(
                kind="task", name=name, at=at, outcome=entry.status, about=about, excerpt=excerpt
            )
        # Only a view knows whether the receipts bear a verdict out.
        seen = view(self._ctx, entry, self._now)
        return Hit(
            kind="review",
            name=entry.review_id,
            handle=entry.handle,
            at=at,
            outcome=seen.verdict_text or ("failed" if seen.failure else "no verdict"),
            about=", ".join(
                dict.fromkeys((seen.title, entry.mode, seen.reviewer or "", *seen.labels))
            ),
            excerpt=excerpt,
        )

    def search(self, query: str, wanted: Callable[[], bool] = lambda: True) -> Results | None:
        """Returns the records that contain every word, in any letter case, the newest first.

        None if the search is no longer `wanted`.
        """
        words = [re.compile(re.escape(word), re.IGNORECASE) for word in query.split()]
        hits: list[Hit] = []
        for entry in self._entries():
            if not wanted():
                return None
            text = self._text(entry) if words else ""
            if all(word.search(text) for word in words):
                if len(hits) == MAX_HITS:
                    return Results(hits, more=True)
                first = words[0].search(text) if words else None
                hits.append(self._hit(entry, _excerpt(text, first.start()) if first else ""))
        return Results(hits, more=False)


def _excerpt(text: str, at: int) -> str:
    start = max(text.rfind("\n", 0, at) + 1, at - _AROUND)
    return one_line(text[start : at + 4 * _AROUND].partition("\n")[0].lstrip(">#- "))
