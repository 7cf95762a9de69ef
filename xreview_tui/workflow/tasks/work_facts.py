"""Finding out what the gate's condition asks about the work. Most answers are never needed."""

from functools import cached_property

from xreview_tui.config.load import settings_from, user_table
from xreview_tui.core.completion import WorkFacts
from xreview_tui.core.gate import GateEvent, Task
from xreview_tui.core.receipts import is_eligible
from xreview_tui.core.steps import Step, finish_step
from xreview_tui.core.suggest import Advice, assess, rules_from
from xreview_tui.core.text import path_text
from xreview_tui.snapshot.changes import text_diff
from xreview_tui.workflow.queries import content
from xreview_tui.workflow.queries.lookup import handle_of
from xreview_tui.workflow.queries.records import read_record
from xreview_tui.workflow.queries.unconfirmed import has_unconfirmed_block
from xreview_tui.workflow.tasks.base_settings import project_table_at
from xreview_tui.workflow.tasks.work import Work


class ProjectFacts(WorkFacts):
    """Finds each fact about a task's work in the project and the ledger, when it is asked for."""

    def __init__(self, work: Work, task: Task) -> None:
        self._work, self._task, self._ctx = work, task, work.ctx

    def is_empty(self) -> bool:
        work, task = self._work, self._task
        if task.status == "completed":  # With this very content, so it had nothing left.
            return True
        return not task.base_unknown and work.equals(task.start)

    def advice(self) -> Advice:
        return self._advice

    @cached_property
    def _advice(self) -> Advice:
        """What `suggest` advises, by the rules at the base.

        An unread file is skipped only by name.
        """
        if self._task.base_unknown:
            return "review"
        start = self._task.start
        rules = rules_from(settings_from(user_table(), project_table_at(self._ctx, start)).suggest)
        changes = self._work.changes(start)
        unread = {path_text(change.path): "" for change in changes if change.texts is None}
        if assess(unread, rules).unmatched:
            return "review"
        names = {path_text(change.path): "" for change in changes}
        return assess(names | text_diff(changes), rules).advice

    def has_unconfirmed_block(self) -> bool:
        return has_unconfirmed_block(self._ctx, self._task)

    def has_plan_review(self) -> bool:
        """Whether its plan was reviewed, here or in the task from which a PASS was carried."""
        ctx, reviews = self._ctx, self._ctx.ledger.task_reviews(self._task.id)
        origins = [read_record(ctx, review.uid).origin for review in reviews]
        for task in (origin.task for origin in origins if origin and origin.task):
            reviews += ctx.ledger.task_reviews(task.id)
        plans = (review for review in reviews if review.scope.kind == "plan")
        return any(any(map(is_eligible, ctx.ledger.attempts(plan.uid))) for plan in plans)

    def handle_of(self, review_id: str) -> str:
        return handle_of(self._ctx, review_id)

    @cached_property
    def finish(self) -> Step:
        """The `finish` of this work, which for a commit may not be that of the working tree."""
        work = self._work
        return finish_step(bool(work.commit) and content.present_digest(self._ctx) != work.digest)

    def next_round(self, latest: GateEvent | None) -> Step:
        ctx = self._ctx
        review = latest and ctx.ledger.review_named(ctx.project_id, latest.review_id or "")
        if not review or review.task_id != self._task.id or review.scope.partial:
            return self.finish
        if review.request.committed or self.finish.arguments:
            return self.finish
        return super().next_round(latest)
