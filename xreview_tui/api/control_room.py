"""What the control room needs and no command offers, with the records that it draws."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from xreview_tui.core.drafts import Draft
from xreview_tui.core.results import Closed, Preview, ReviewerHealth, TaskView
from xreview_tui.core.reviews import Request
from xreview_tui.core.views import FindingView, ReviewView
from xreview_tui.runtime.clock import now, seconds_since
from xreview_tui.runtime.live import Activity
from xreview_tui.runtime.sandbox import STDERR
from xreview_tui.workflow.context import Context, Observer
from xreview_tui.workflow.findings import bulk, fixes, triage
from xreview_tui.workflow.findings.fixes import fix_prompt
from xreview_tui.workflow.findings.places import NEAR_LINES, Surroundings
from xreview_tui.workflow.reviews import cleanup, orphans, outbox, start
from xreview_tui.workflow.reviews.orphans import Leftover, Leftovers
from xreview_tui.workflow.setup import doctor, projects
from xreview_tui.workflow.setup.projects import ProjectView
from xreview_tui.workflow.tasks import listing
from xreview_tui.workflow.watch import comparisons, timeline
from xreview_tui.workflow.watch.board import Board
from xreview_tui.workflow.watch.comparisons import (
    CHANGE,
    GAP,
    KINDS,
    LIVE,
    Comparison,
    OpenFile,
    Pin,
    tree_order,
)
from xreview_tui.workflow.watch.logfile import LogFile
from xreview_tui.workflow.watch.monitor import Attention, Monitor, Update
from xreview_tui.workflow.watch.search import History, Hit, Results, readable
from xreview_tui.workflow.watch.timeline import KEPT_STEPS, Load, Timeline


@dataclass(frozen=True)
class ControlRoomCalls:
    _ctx: Context

    def monitor(self, show: Callable[[Update], None]) -> Monitor:
        return Monitor(self._ctx, show)

    def history(self) -> History:
        return History(self._ctx)

    def projects(self) -> list[ProjectView]:
        return projects.list_projects(self._ctx)

    def reviewer_health(self) -> list[ReviewerHealth]:
        return doctor.reviewer_health(self._ctx)

    def escalation(self) -> TaskView | None:
        return listing.escalation(self._ctx)

    def task(self, number: int) -> TaskView:
        return listing.task_view(self._ctx, self._ctx.ledger.task(number))

    def proposal(self, review_id: str) -> tuple[Preview, Request]:
        return start.preview_proposal(self._ctx, review_id)

    def compare(self, review_id: str, kind: str) -> Comparison:
        return comparisons.compare(self._ctx, review_id, kind)

    def save_draft(self, draft: Draft) -> None:
        outbox.save(self._ctx, draft)

    def send_next(self, review_id: str, observer: Observer) -> None:
        outbox.send_next(self._ctx, review_id, observer)

    def to_prove(self, findings: list[FindingView], by_name: bool) -> list[FindingView]:
        from xreview_tui.workflow.proofs.asking import to_prove

        return to_prove(findings, by_name)

    def ask_for(
        self,
        kind: Literal["prove", "fix"],
        review_id: str,
        ids: list[str],
        observer: Observer,
        agent: str | None,
        unconfined: bool,
    ) -> ReviewView:
        """Without waiting. With `unconfined`, each answer then waits for `run_shown`."""
        from xreview_tui.workflow.proofs.asking import ask_for, chosen

        findings = chosen(self._ctx, review_id, ids)
        return ask_for(self._ctx, kind, review_id, findings, observer, agent, unconfined)

    def run_shown(
        self, kind: Literal["prove", "fix"], review_id: str, ids: list[str], observer: Observer
    ) -> None:
        from xreview_tui.workflow.proofs.asking import run_shown

        run_shown(self._ctx, kind, review_id, ids, observer)

    def apply_shown(
        self, review_id: str, finding: str | None, shown: str, no_test: bool, proof_fix: bool
    ) -> list[str]:
        from xreview_tui.workflow.proofs.applying import apply_shown

        return apply_shown(self._ctx, review_id, finding, shown, not no_test, proof_fix)

    def raw_log(self, review: ReviewView, member: str | None) -> Path | None:
        return timeline.raw_log(self._ctx, review, member)

    def take_over(self, review_id: str) -> None:
        triage.take_over(self._ctx, review_id)

    def mark(
        self,
        findings: list[FindingView],
        mark: str,
        note: str | None = None,
        ref: str | None = None,
    ) -> list[FindingView]:
        """Findings of any reviews, in one transaction."""
        return triage.mark(self._ctx, [(f.review_id, f.id) for f in findings], mark, note, ref)

    def mark_several(
        self, shown: list[FindingView], mark: str, note: str | None, ref: str | None
    ) -> tuple[list[FindingView], list[FindingView]]:
        return bulk.mark_several(self._ctx, shown, mark, note, ref)

    def reword(
        self, finding: FindingView, title: str, severity: str, place: str, explanation: str
    ) -> FindingView:
        return triage.reword(self._ctx, finding, title, severity, place, explanation)

    def undo(self, as_marked: list[FindingView]) -> list[FindingView]:
        return triage.undo_own(self._ctx, as_marked)

    def editor_command(self, finding: FindingView) -> list[str]:
        return fixes.editor_command(self._ctx, finding)

    def editor_command_at(self, file: str, line: int, text: str | None) -> list[str]:
        return fixes.editor_command_at(self._ctx, file, line, text)

    def footprint(self, review: ReviewView) -> cleanup.Footprint:
        """What closing it would delete and stop. It walks the sandbox."""
        return cleanup.footprint(self._ctx, review)

    def leftovers(self, known: list[Leftover]) -> Leftovers:
        return orphans.leftovers(self._ctx, known)

    def close_shown(self, shown: list[Leftover], keep_reason: str | None) -> list[Closed]:
        return orphans.close_shown(self._ctx, shown, keep_reason)
