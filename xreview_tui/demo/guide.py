"""The demo's scripted author, and the next step to suggest to whoever is trying it."""

from contextlib import suppress
from dataclasses import dataclass

from xreview_tui.config.files import write_atomically
from xreview_tui.core.standing import evidence_action
from xreview_tui.core.views import FindingView
from xreview_tui.demo.defects import DEFECTS, Defect, defect_titled, read
from xreview_tui.demo.layout import GATE
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.findings import triage
from xreview_tui.workflow.queries.staleness import NOT_READ
from xreview_tui.workflow.queries.status import overview, status
from xreview_tui.workflow.tasks import completion

_TO_PROVE = ("F-01", "F-03")  # a true finding, and a false one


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


def _planted(ctx: Context) -> list[tuple[FindingView, Defect]]:
    pairs = ((finding, defect_titled(finding.title)) for finding in triage.inbox(ctx))
    return [(finding, defect) for finding, defect in pairs if defect]


def fix_what_was_agreed(ctx: Context) -> list[str]:
    """Fix each defect that is marked `agree`, as its author would. Return what was done."""
    done = []
    for finding, defect in _planted(ctx):
        source, (wrong, right) = read(ctx.root, defect.file) or "", defect.fix
        if finding.mark == "agree" and wrong in source and defect.is_in(ctx.root):
            try:
                fixed = source.replace(wrong, right, 1)
                if defect.shows(fixed):
                    continue
            except Exception:  # noqa: BLE001 - an edit by hand broke the file; it is theirs to mend.
                continue
            write_atomically(ctx.root / defect.file, fixed.encode())
            done.append(f"The scripted author fixed {finding.id} in {defect.file}.")
    return done


def _about_evidence(finding: FindingView) -> Advice | None:
    name, step = finding.id, evidence_action(finding)
    if step == "prove":
        return Advice(f"Is {name} real? Go to it in pane 2, and press {{key}} for a test.", step)
    if step == "fix" and finding.fix is None:  # A script's second fix would fail as its first did.
        return Advice(f"{name} is proved. Press {{key}} on it for the author's fix.", step)
    if step == "apply" and finding.is_proved:
        return Advice(f"The fix passes the test. Press {{key}} on {name} to apply it.", step)
    return None


def _about_findings(ctx: Context) -> Advice | None:
    unfixed = [pair for pair in _planted(ctx) if pair[0].severity != "INFO"]
    for finding, defect in unfixed:
        if not defect.is_in(ctx.root):
            continue
        name = finding.id if finding.review_id == GATE else finding.key
        if finding.review_id == GATE and name in _TO_PROVE:
            if status(ctx, GATE, NOT_READ).running:
                return Advice(f"{GATE} is at work. Select it to watch.")
            if advice := _about_evidence(finding):
                return advice
        if defect.guarded_at(ctx.root):
            return Advice(f"{name} is a false alarm. Go to it, press {{key}} and argue.", "debate")
        return Advice(
            f"Go to {name} in pane 2, press {{key}} and agree. A script fixes it.", "mark"
        )
    return None


def next_step(ctx: Context) -> Advice:
    if advice := _about_findings(ctx):
        return advice
    views, waiting = (
        overview(ctx, now=NOT_READ),
        [f for f in triage.inbox(ctx) if f.severity != "INFO"],
    )
    running = [view.review_id for view in views if view.running]
    for finding in waiting:
        if not defect_titled(finding.title):
            return Advice(f"Give {finding.id} a disposition with {{key}}.", "mark")
    due = [finding.review_id for finding in waiting if finding.review_id not in running]
    readiness = completion.check(ctx)
    gate = readiness.gate
    if readiness.completed:
        return Advice("Complete. {key} has the report. Quitting removes the demo.", "history")
    if gate.basis == "escalated":
        return Advice("The gate waits for your decision: press {key}.", "complete")
    if due:
        return Advice(f"The code is fixed. Select {due[0]} and recheck with {{key}}.", "recheck")
    if any(view.orphan for view in views):
        return Advice("A crashed review left an orphan. Press {key} and close it.", "orphans")
    if running:
        return Advice(f"{running[0]} is at work. Select it to watch.")
    if not gate.holds:
        return Advice("The gate has not passed this content. {key} shows the way.", "complete")
    if views:
        return Advice("Close each review with {key}, until the checkpoint reads 0.", "close")
    return Advice("All three conditions are met. Press {key} to finish the task.", "complete")
