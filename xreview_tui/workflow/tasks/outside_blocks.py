"""Finding the standing BLOCKs of other tasks whose cited code a piece of work has.

They are found anew each time. So one that is settled anywhere is settled here, and work that drops
the code is free of it.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import TypeVar

from msgspec.structs import replace

from xreview_tui.core import marks
from xreview_tui.core.cited_code import Change, has_cited_code, parse_change
from xreview_tui.core.edits import whole_file_edit
from xreview_tui.core.findings import Finding
from xreview_tui.core.gate import OutsideBlock, Task, failing_run
from xreview_tui.core.reviews import Base, Review, Turn
from xreview_tui.core.text import path_text
from xreview_tui.ledger.errors import Pruned
from xreview_tui.snapshot import changes
from xreview_tui.workflow.queries.records import stored_diff
from xreview_tui.workflow.tasks.work import Work

T = TypeVar("T", bound=Task)


def find(work: Work, task: T, tasks: list[Task]) -> T:
    """Return the task with its outside BLOCKs, and the FAILs that they have cost other tasks.

    `tasks` are the open ones. A BLOCK that was settled stays listed, since a revert reopens it.
    """
    ledger = work.ctx.ledger
    others = {other.id: other for other in tasks if other.id != task.id}
    code, found = _Code(work, task.start), []
    sharing: dict[int, Task] = {}  # the other tasks in which one of them stands
    for review, finding in ledger.waiting_blocks(work.ctx.worktree_ids()):
        if review.task_id == task.id or not marks.stands(finding):
            continue
        home = others.get(review.task_id or 0)
        having = [t for t in others.values() if t is home or finding.key in t.outside_origins]
        ids = [task.id, *(one.id for one in having)]
        reviews = [review, *(r for id_ in ids for r in ledger.task_reviews(id_))]
        if code.has(finding, reviews):
            origin = f"the task on {home.branch}" if home else f"the gate of {review.scope}"
            found.append(OutsideBlock(review.uid, review.review_id, finding.id, origin))
            sharing |= {one.id: one for one in having}
    for block in task.outside_blocks:
        known = ledger.finding(block.review_uid, block.finding_id)
        if known and not marks.stands(known) and ledger.review(block.review_uid).task_id in others:
            found.append(block)
    events = sorted((e for one in sharing.values() for e in failing_run(one)), key=lambda e: e.at)
    return replace(task, outside_blocks=tuple(found), outside_events=tuple(events))


class _Code:
    """What a piece of work has changed since its base, to look for a finding's code in."""

    def __init__(self, work: Work, start: Base) -> None:
        self._work, self._start = work, start

    @cached_property
    def _change(self) -> Change:
        """Its diff, masked as the stored ones are."""
        from xreview_tui.workflow.queries.selections import masker_for  # `check` seldom needs it.

        masker, masked = masker_for(self._work.ctx), []
        for change in self._work.changes(self._start):
            if change.texts:
                old, new = (masker.masked(change.path, text) for text in change.texts)
                masked.append(replace(change, texts=(old, new)))
        return parse_change(changes.text_diff(masked))

    def has(self, finding: Finding, reviews: list[Review]) -> bool:
        """Whether it has the finding's code, as that was when it was raised or last upheld."""
        if not self._work.changes(self._start):
            return False
        for review, turn in self._turns_of(finding, reviews):
            if self._has_whole_file(review, turn, finding.citation.file):
                return True
            try:
                known = parse_change(stored_diff(self._work.ctx, turn.snapshot))
            except Pruned:
                continue  # Only a closed review without a task is pruned, and only when old.
            if has_cited_code(self._change, finding.citation, known, self._new_lines):
                return True
        return False

    def _turns_of(self, finding: Finding, reviews: list[Review]) -> Iterator[tuple[Review, Turn]]:
        """Yield the turn that raised the finding, and those on the content in which it stood."""
        for review in {review.uid: review for review in reviews}.values():
            if review.review_id != finding.review_id and not review.gives_rounds:
                continue
            for turn in self._work.ctx.ledger.turns(review.uid):
                stood = turn.snapshot.content_digest == finding.content_digest
                if stood or turn.ended_at == finding.raised_at:
                    yield review, turn

    def _has_whole_file(self, review: Review, turn: Turn, file: str | None) -> bool:
        """Whether it has the cited file byte for byte, where that is no plain text to compare."""
        unread = [c for c in self._work.changes(self._start) if not c.texts]
        if not (unread and file and review.task_id):
            return False
        seen = self._work.ctx.ledger.task_edits(review.task_id).get(turn.snapshot.content_digest)
        return any(
            whole_file_edit(change.new) == (seen or {}).get(file)
            for change in unread
            if change.new or path_text(change.path) == file
        )

    def _new_lines(self, lines: set[str]) -> set[str]:
        return changes.lines_not_in(self._work.git, self._start.earliest, lines)
