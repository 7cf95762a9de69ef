"""The commands that have actions of their own: `project.task.list()` is `xreview task list`."""

from dataclasses import dataclass

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.results import ArchiveEntry, Saved, Setting, TaskView
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.reviews import cleanup
from xreview_tui.workflow.setup import configure
from xreview_tui.workflow.tasks import decisions, listing


@dataclass(frozen=True)
class Tasks:
    _ctx: Context

    def report(self, number: int | None = None) -> str:
        """Return the report of a completed task; by default the latest."""
        return listing.stored_report(self._ctx, number)

    def open_on(self, branch: str | None = None) -> TaskView | None:
        """Return the open task of this branch, or the present one."""
        task = decisions.acted_on(self._ctx, branch)
        return listing.task_view(self._ctx, task) if task else None

    def grant_round(self) -> TaskView:
        return decisions.grant_round(self._ctx)

    def drop_checks(self, reason: str | None) -> TaskView:
        return decisions.drop_checks(self._ctx, reason)

    def abandon(self, reason: str | None, *, branch: str | None = None) -> TaskView:
        return decisions.abandon(self._ctx, reason, branch)

    def list(self, *, all: bool = False) -> list[TaskView]:
        return listing.list_tasks(self._ctx, all)


@dataclass(frozen=True)
class Archive:
    _ctx: Context

    def empty(self) -> list[ArchiveEntry]:
        """Delete this project's kept sandboxes, and return what they were."""
        return cleanup.empty_archive(self._ctx)

    def list(self) -> list[ArchiveEntry]:
        return cleanup.archive(self._ctx)


@dataclass(frozen=True)
class Config:
    _ctx: Context

    def set(self, key: str, value: str, *, project: bool = False) -> Saved:
        """Save a setting in the user's file or the project's. `value` is text, as it is typed."""
        return configure.set_value(self._ctx, key, value, project)

    def list(self, key: str | None = None) -> list[Setting]:
        """Return each setting with its source, or those under `key`."""
        prefix = f"{key.lower()}." if key else ""
        every = configure.list_values(self._ctx)
        found = [s for s in every if f"{s.key.lower()}.".startswith(prefix)]
        if not found:
            raise XreviewError("bad_config", f"Unknown setting {key}.", "See `xreview config`.")
        return found
