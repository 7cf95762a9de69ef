"""The main screens as text. After a deliberate change, run pytest with --snapshot-update."""

import time

import msgspec
import pytest
from msgspec.structs import replace
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from tests.rig.scripts import CALC
from tests.ui.stories import room_of
from xreview_tui.core.activity import Activity
from xreview_tui.core.actors import Actor
from xreview_tui.core.findings import Exchange, Finding
from xreview_tui.core.grounding import cite
from xreview_tui.core.receipts import Progress
from xreview_tui.core.views import ReviewView, RuntimeView
from xreview_tui.workflow.tasks import completion
from xreview_tui.workflow.views import finding_view
from xreview_tui.workflow.watch import monitor
from xreview_tui.workflow.watch.board import Board, BoardReader
from xreview_tui.workflow.watch.readiness_watch import ReadinessWatch

NOON = time.mktime((2026, 5, 12, 12, 0, 0, 0, 0, -1))
STEPS = [
    Activity(NOON, "attempt", tool="codex", status="recheck"),
    Activity(NOON + 1, "call", 1, "shell", "rg -n mean"),
    Activity(NOON + 2, "result", 1, status="ok", seconds=0.4),
    Activity(NOON + 3, "call", 2, "shell", "touch notes.txt"),
    Activity(NOON + 3, "denial", 2, "shell", "touch notes.txt"),
    Activity(NOON + 4, "retry", status="rate limited, retry 3", seconds=8),
]


class Screens(SingleFileSnapshotExtension):
    file_extension = "txt"
    _write_mode = WriteMode.TEXT


def _finding(number, severity, title, **fields):
    return finding_view(
        Finding(
            review_id="mean-change",
            id=f"F-0{number}",
            severity=severity,
            title=title,
            explanation="An empty list has no length to divide by.",
            citation=cite("calc.py", 4 - number, CALC.split("\n")[3 - number], CALC),
            raised_by=Actor("reviewer", "codex"),
            raised_at="",
            **fields,
        )
    )


def _board():
    you = Actor("person")
    debate = Exchange(
        "", you, None, "Callers check.", "codex", "report() does not.", "stands", False
    )
    findings = [
        _finding(1, "BLOCK", "mean([]) divides by zero", debate=(debate,)),
        _finding(2, "WARN", "The total can overflow"),
    ]
    counters = Progress(tool_calls_total=14, tool_calls_by_name={"shell": 14}, permission_denials=1)
    ended = RuntimeView(elapsed_sec=125, stdout_bytes=301_000, progress=counters)
    live = replace(ended, heartbeat_age_sec=0.4, timeout_sec=1800, growth=(0, 1, 4, 6, 2, 5))
    view = ReviewView(review_id="", state="active", reviewer="codex", workspace="", runtime=live)
    rest = replace(view, state="answered", runtime=ended)
    reviews = [
        replace(view, review_id="refund-gate", mode="gate", iteration=2, max_rounds=3),
        replace(
            view, review_id="orders-plan", state="quiet", runtime=replace(live, silent_sec=250)
        ),
        replace(rest, review_id="mean-change", verdict="FAIL", findings=findings),
        replace(rest, review_id="20260512-1011", state="dead", orphan=True, runtime=RuntimeView()),
    ]
    return Board(checkpoint=4, branch="main", reviews=reviews, inbox=findings)


def _picture(user):
    return "\n".join(line.rstrip() for line in user.screen.split("\n"))


async def _at_rest(user):
    """Waits until no read is under way, and nothing more is drawn."""
    before, jobs = None, user.app.jobs
    while True:
        await user.waits_until(lambda: not jobs._unfinished)
        await user.pilot.pause()
        if (now := user.screen) == before:
            return
        before = now


@pytest.mark.parametrize("size", [(80, 24), (120, 40)], ids=["80x24", "120x40"])
async def test_main_screens(project, monkeypatch, snapshot, size, request):
    board, pictures = _board(), []
    stored = request.path.parent / f"__snapshots__/test_snapshots/{request.node.name}.txt"
    monkeypatch.setattr(BoardReader, "read", lambda *_: board)
    project.configure('author = ["claude"]')
    project.sandbox("refund-gate").mkdir(parents=True)
    log = project.sandbox("refund-gate") / "activity.ndjson"
    log.write_bytes(msgspec.json.Encoder().encode_lines(STEPS))
    # What the monitor reads beside the board would otherwise arrive in its own time.
    readiness = completion.check(project.context())
    monkeypatch.setattr(ReadinessWatch, "answer", lambda *_: readiness)
    monkeypatch.setattr(monitor, "surroundings", lambda *_: None)
    async with room_of(project, size=size) as user:
        for keys, *texts in (
            ((), "retry 3", "F-02", "close the orphan"),
            (("2",), "▌F-01", "An empty list", "beat", "tools", "denied", "stdout", "checkpoint"),
            (("m",), "accepted_risk", "esc cancel"),
            (("escape", "C"), "That asks a model"),
            (("escape", "n", "right", "right"), "Say which"),
        ):
            await user.presses(*keys)
            await user.sees(*texts)
            if keys and size == (80, 24):
                continue  # The panes are resized there, and may end up scrolled differently.
            if request.config.option.update_snapshots:
                await _at_rest(user)
            else:  # A pane's new height comes with a timer, so a still screen may not be the last.
                await user.waits_until(lambda: _picture(user) in stored.read_text("utf-8"))
            pictures.append(_picture(user))
    assert "\n\n".join(pictures) + "\n" == snapshot(extension_class=Screens)
