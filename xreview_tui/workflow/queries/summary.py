"""A project at a glance, without reading its files."""

from msgspec import Struct

from xreview_tui.config.roots import sandbox_names
from xreview_tui.core.text import counted
from xreview_tui.ledger.database import LedgerUnavailable
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.status import overview


class Summary(Struct, frozen=True, kw_only=True):
    """None is a figure that needs the ledger, where that is out of reach."""

    checkpoint: int
    running: int | None = None
    orphans: int | None = None
    proposed: int | None = None
    open_findings: int | None = None

    def __str__(self) -> str:
        if self.open_findings is None:
            return f"checkpoint {self.checkpoint}, ledger unavailable"
        words = [
            self.running and f"{self.running} running",
            self.orphans and counted(self.orphans, "orphan"),
            self.proposed and f"{self.proposed} proposed",
            self.open_findings and f"{counted(self.open_findings, 'finding')} open",
        ]
        return ", ".join([f"checkpoint {self.checkpoint}", *(word for word in words if word)])


def summarise(ctx: Context) -> Summary:
    checkpoint = len(sandbox_names(str(ctx.root)))
    try:
        views = overview(ctx)
        waiting = ctx.ledger.inbox(ctx.project_id) if ctx.project_id else []
    except LedgerUnavailable:
        return Summary(checkpoint=checkpoint)
    return Summary(
        checkpoint=checkpoint,
        running=sum(view.running for view in views),
        orphans=sum(view.orphan for view in views),
        proposed=sum(view.state == "proposed" for view in views),
        open_findings=len(waiting),
    )
