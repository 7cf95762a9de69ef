"""The next step to suggest to whoever is trying the demo."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from xreview_tui import system
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.standing import evidence_action
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.core.views import FindingView
from xreview_tui.demo.defects import DEFECTS, defect_titled
from xreview_tui.demo.layout import GATE
from xreview_tui.runtime.confinement import find_confinement
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.findings import triage
from xreview_tui.workflow.queries.staleness import NOT_READ
from xreview_tui.workflow.queries.status import overview
from xreview_tui.workflow.tasks import completion


@dataclass(frozen=True, slots=True)
class Advice:
    """The next step to suggest. `text` has {key} where the key of `action` belongs."""

    text: str
    action: str = ""


def fingerprint(ctx: Context) -> list[object]:
    """Return a cheap value that changes with the ledger and the project's files."""
    stamps: list[object] = []
    for path in (*ctx.home.glob("*.sqlite3*"), *(ctx.root / defect.file for defect in DEFECTS)):
        with suppress(OSError):  # A missing file shortens the list.
            stamps.append(path.stat().st_mtime_ns)
    return stamps


@cache
def _missing_confiner(root: Path) -> str | None:
    """Return the name of what this system needs to confine commands, if it lacks that."""
    try:
        find_confinement(root)
    except XreviewError:
        return system.confiner()[0]
    return None


def _about_finding(ctx: Context, finding: FindingView) -> Advice | None:
    """Return what to do about an open finding. None if it only waits for a recheck."""
    name, step, defect = finding.id, evidence_action(finding), defect_titled(finding.title)
    if defect is None:
        return Advice(f"Go to {name} in pane 2, and settle it with {{key}}.", "mark")
    if not defect.is_in(ctx.root):
        return None
    if defect.guarded_at(ctx.root):
        return Advice(f"{name} is a false alarm. Go to it, press {{key}} and argue.", "debate")
    if step == "prove" and (missing := _missing_confiner(ctx.root)):
        text = (
            f"Without {missing}, {name} came with no proof. "
            "Press {key} on it in pane 2: only a script's test may run unconfined."
        )
        return Advice(text, step)
    if step == "prove":
        return Advice(f"Is {name} real? Go to it in pane 2, and press {{key}} for a test.", step)
    if step == "fix" and finding.fix is None:  # A script's second fix would fail as its first did.
        return Advice(f"{name} is proved. Read it in pane 2, and press {{key}} for a fix.", step)
    if step == "apply":
        return Advice(f"The fix is ready. Press {{key}} on {name} to see it and apply it.", step)
    return Advice(f"Press {{key}} on {name}, and fix it yourself: {defect.suggestion}", "edit")


def next_step(ctx: Context) -> Advice:
    views = overview(ctx, now=NOT_READ)
    for view in views:
        if view.review_id != GATE or not view.running:
            continue
        if not kind_of(view.turn_kind).opens_review:
            return Advice(f"{GATE} is at work.")
        if missing := _missing_confiner(ctx.root):
            return Advice(f"Without {missing} the reviewer cannot run the code.")
        return Advice("The reviewer is running the code in a sandbox: see pane 3.")
    for finding in triage.inbox(ctx):
        if finding.severity != "INFO" and (advice := _about_finding(ctx, finding)):
            return advice
    if any(view.orphan for view in views):
        return Advice("A crashed review left an orphan. Press {key} and close it.", "orphans")
    readiness = completion.check(ctx)
    if readiness.completed:
        return Advice("Complete. {key} has the report. Quitting removes the demo.", "history")
    if readiness.gate.basis == "escalated":
        return Advice("The gate waits for your decision: press {key}.", "complete")
    return Advice("Press {key} to finish: it has the fix reviewed, and cleans up.", "complete")
