import pytest

from tests.insights.calibration.test_results import calibrated, label_for, trial
from tests.insights.seeding import change, seed
from tests.ui.driver import control_room
from xreview_tui.insights.escapes import escapes, record_escape
from xreview_tui.insights.labels import current_labels, save_label
from xreview_tui.insights.packets import candidates
from xreview_tui.insights.rates import rate
from xreview_tui.insights.study import collection
from xreview_tui.ui.insights import plots
from xreview_tui.ui.insights.screen import InsightsScreen

HOSTILE = "a[/]b [@click=app.quit]x\x1b]52;c;x\x1b\\\u202e"
DISARMED = "a[/]b [@click=app.quit]x\ufffd]52;c;x\ufffd\\\ufffd"


def insights(ctx, size=(120, 40)):
    return control_room(ctx, size, InsightsScreen)


def test_a_plot_puts_the_rate_and_its_bounds_on_the_scale():
    assert plots.interval(rate(8, 20), 11, "").plain == "··━━●━━····"  # 19.1 to 63.9%
    assert plots.interval(rate(0, 0), 11, "").plain == "·" * 11


def test_the_figures_outlast_the_plot_on_a_narrow_screen():
    plot = plots.rate_plot([("incorporated", rate(8, 20), "")])
    for width in range(50, 250):
        row = plot.lines(width)[-1]
        assert row.cell_length <= width
        assert row.plain.endswith("40.0%   8 of 20  19.1 to 63.9%")


async def test_each_empty_tab_says_how_to_fill_it(project):
    async with control_room(project.context(person=True), (80, 24)) as user:
        await user.presses("I")
        await user.sees("Log · by direction", "No review is recorded yet")
        for text in ("Trend · by week", "No escape is", "xreview calibrate", "nothing to label"):
            await user.presses("tab")
            await user.sees(text)
        await user.clicks("6 Study")
        await user.sees("xreview study freeze")
        await user.presses("escape")
        await user.no_longer_sees("6 Study")


async def test_the_log_keeps_fences_apart_and_shows_exclusions_and_the_trend(project):
    ctx = project.context(person=True)
    seed(ctx, ["resolved"] * 8 + ["refuted"] * 12)
    seed(ctx, ["resolved"], cli_version="2.0", day="2026-04-01", kind="plan", model=HOSTILE)
    seed(ctx, outcome="timeout", day="2026-05-01")
    async with insights(ctx) as user:
        await user.sees("anthropic → codex", "1 timeout", "exploratory", DISARMED, "1 of 1")
        assert "40.0%   8 of 20  19.1 to 63.9%" in user.line_with("incorporated")
        assert "9 of 21" not in user.screen

        await user.presses("b")
        await user.sees("by subject", "plan")
        await user.presses("2", "p")
        await user.sees("Findings incorporated, by month")
        # One review, excluded: its findings are unknown, and not 0.
        assert user.line_with("2026-05").split()[1:6] == ["2026-05", "1", "1", "0", "-"]


async def test_an_escape_is_recorded_and_a_mistake_loses_nothing(project):
    ctx = project.context(person=True)
    record_escape(ctx, "logic", note=HOSTILE)
    async with insights(ctx, (80, 24)) as user:
        await user.presses("3")
        await user.sees("1 defect got past", DISARMED)
        await user.presses("e", "down", "enter")
        await user.types("BSD")
        await user.presses("enter", "x", "enter")
        await user.sees("Record an escape", "xreview list", "BSD")
        await user.presses("backspace", "enter", "enter")
        await user.sees("2 defects got past")
    assert [(e.defect_class, e.note) for e in escapes(ctx)][1:] == [
        ("execution_environment", "BSD")
    ]


async def test_calibrations_stand_side_by_side_in_ascii_too(project):
    project.configure("[ui]\nascii = true")
    ctx = project.context(person=True)
    calibrated(ctx, lambda slot, _: None, cases=1)
    calibrated(ctx, lambda s, n: trial(s, label_for(s, n < 8 and s.reviewer == "codex")), cases=20)
    async with insights(ctx, (80, 24)) as user:
        await user.presses("4")
        await user.sees("Calibration 2", "8 of 20  19.1 to 63.9%", "0 of 20  0.0 to 16.8%")
        assert user.screen.isascii()
        assert "===*===" in user.line_with("8 of 20")
        await user.presses("o")
        await user.sees("Calibration 1", "no data", "xreview calibrate --resume 1")


@pytest.mark.slow
async def test_packets_are_labelled_blind_at_one_key_each_and_reach_the_study(project):
    ctx = project.context(person=True)
    collection.freeze(ctx, baselines_only=True)
    seed(ctx, ["refuted", None], title=HOSTILE, diff=change(added=1))
    collection.collect(ctx)
    for candidate in candidates(ctx):
        save_label(ctx, candidate.serial, "kimi", "model", "MATERIAL", None)
    async with insights(ctx, (80, 24)) as user:
        await user.presses("5")
        await user.sees("2 of 2 packets to label", "Model-labelled (kimi)", "l label")
        await user.presses("l")
        await user.sees("1 of 2", DISARMED, "▸ 3 │     return total")
        assert not any(word in user.screen for word in ("codex", "kimi", "refuted", "BLOCK"))
        await user.presses("u")
        await user.sees("2 of 2")
        await user.presses("b")
        await user.sees("UNCERTAIN ✓")
        await user.presses("m")
        await user.sees("2 of 2")
        await user.presses("n")
        await user.sees("That was the last packet. 2 labelled.")
        await user.presses("escape")
        await user.sees("Every packet has your label", "50.0% (1 of 2")

        await user.presses("6")
        await user.sees("This study has no model", "1 of 400", "at random")
        ctx.ledger.rows("UPDATE studies SET seal = 'x'")
        await user.presses("r")
        await user.sees("The seal of study 1 is broken")
        assert "at random" not in user.screen
    given = [label.label for label in current_labels(ctx) if label.source == "person"]
    assert given == ["MATERIAL", "NON_MATERIAL"]
