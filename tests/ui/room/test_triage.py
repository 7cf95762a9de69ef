import os

import pytest

from tests.rig.scripts import BUG, CALC, about, answer, finding, says
from tests.ui.stories import THREE, answered, marks, room_of


async def test_marking_takes_two_keys_moves_on_and_can_be_undone(project):
    answered(project)
    async with room_of(project) as user:
        await user.sees("3 findings open", "quote found in the snapshot", f"▸ 3 │ {BUG}")

        await user.types("mrma")  # Faster than anything is drawn or written.
        await user.sees("2 findings open", "F-03 INFO  No docstring")
        await user.waits_until(lambda: marks(project)["F-02"])
        assert marks(project) == {"F-01": "resolved", "F-02": "agree", "F-03": None}

        await user.presses("u", "u")
        await user.sees("3 findings open", "▌F-01")
        assert marks(project) == {"F-01": None, "F-02": None, "F-03": None}

        await user.presses("space", "space", "m", "f", "enter")
        await user.sees("2 findings: refuted", "cannot be left empty")
        await user.types("See [test_mean].")
        await user.presses("enter")
        await user.sees("1 finding open")
        assert project.json("show", "first")["findings"][1]["note"] == "See [test_mean]."

        project.json("mark", "first", "F-01", "agree")
        await user.presses("u")
        await user.sees("has been marked since")
        assert marks(project) == {"F-01": "agree", "F-02": "refuted", "F-03": None}


@pytest.mark.slow
async def test_the_inbox_spans_reviews_worst_first_and_can_be_filtered(project):
    answered(project, "older", THREE[1:])
    answered(
        project, "newer", [finding("Invented", file="ghost.py"), finding("Off by two", line=1)]
    )
    async with room_of(project) as user:
        await user.sees("4 findings open", "file NOT found in the snapshot", "not in snapshot")
        order = [user.screen.rindex(f" {title}") for title in ("Off by", "The total", "No doc")]
        assert order == sorted(order)
        await user.presses("enter", "j")
        await user.sees("(cited as line 1)", "calc.py:3")

        await user.presses("/")
        await user.types("severity:warn,info reviewer:codex file:calc DOCSTRING")
        await user.presses("enter")
        await user.sees("1 match", "No docstring")
        await user.no_longer_sees("Invented", "The total")
        await user.presses("escape")
        await user.sees("Invented", "▌F-02 INFO")

        await user.clicks("The total")
        await user.clicks("Diff")
        await user.sees("+     total = sum(values)", "╭ F-01 WARN")
        lines = user.screen.split("\n")
        assert "sum(values)" in lines[lines.index(user.line_with("╭ F-01")) - 1]


@pytest.mark.slow
async def test_a_refresh_moves_neither_the_cursor_nor_the_key(project):
    answered(project, findings=[finding(f"Problem {n}.", "WARN") for n in range(1, 41)])
    async with room_of(project) as user, room_of(project) as other:
        await user.presses("enter", "G", "k")
        await user.sees("▌F-39")
        place = user.screen.index("▌F-39")

        await other.types("mr")
        await user.sees("39 findings open")
        project.json("add", "first", "--title", "Worse", "--severity", "BLOCK")
        project.json("mark", "first", "F-39", "resolved")
        await user.sees("resolved, unverified")
        assert user.screen.index("▌F-39") == place

        await user.presses("m", "d")
        await user.waits_until(lambda: marks(project)["F-39"] == "disagree")
        assert marks(project)["F-40"] is marks(project)["F-38"] is None


async def test_a_paint_just_after_the_text_box_has_gone_is_no_crash(project):
    answered(project)
    async with room_of(project) as user:
        await user.presses("d")
        await user.sees("Your case on F-01")
        box = user.app.focused
        area = box.size.region
        await user.presses("escape")
        await user.waits_until(lambda: not box.is_attached)
        box.notify_style_update()  # Losing the focus does this, before or after the last paint.
        assert {strip.text.strip() for strip in box.render_lines(area)} == {""}


@pytest.mark.slow
async def test_a_debate_keeps_its_draft_until_it_is_answered(project):
    answered(project)
    latch, stands = project.latch(), answer("FAIL", about("F-01", "stands"), message="Still wrong.")
    project.codex.plays([["exit", 1]], [latch.step, ["answer", stands]], [["answer", stands]])
    async with room_of(project) as user:
        await user.presses("d")
        await user.types("Callers check q first")
        project.json("mark", "first", "F-02", "resolved")
        await user.sees("2 findings open", "Callers check q first")
        await user.presses("escape")
        await user.sees("draft, not answered")

        await user.presses("d", "enter")
        await user.sees("FAIL, debate fail", "draft, not answered", "Callers check q first")

        await user.presses("d", "enter")
        await user.sees("waiting for the answer", "active, debate")
        await user.presses("2", "j")
        latch.release()
        await user.sees("codex stands by F-01", "▌F-03")
        assert "Callers check q first" in project.codex.prompt

        await user.presses("k", "d")
        await user.types("They do")
        await user.presses("enter")
        await user.sees("stands:", "Still wrong.", "Stalemate")
        await user.no_longer_sees("draft, not answered", "waiting for the answer")
        await user.presses("d")
        await user.sees("The debate is over")


@pytest.mark.slow
async def test_asking_and_adding_a_finding(project):
    answered(project, findings=[finding()])
    project.codex.plays(says("FAIL", message="Only the empty list."))
    async with room_of(project) as user:
        await user.presses("a")
        await user.types("Anything else?")
        await user.presses("enter")
        await user.sees("Anything else?", "Only the empty list.")

        await user.presses("+")
        await user.types("Name it average")
        await user.presses("down", "right", "down")
        await user.types("calc.py:1")
        await user.presses("enter")
        await user.sees("▌C-01 INFO  Name it average", "▸ 1 │ def mean(values):")


@pytest.mark.slow
async def test_going_from_a_finding_to_the_live_code(project, monkeypatch):
    outside = project.base / "outside.py"
    outside.write_text("secret\n")
    answered(project, findings=[finding(), finding("Elsewhere", "INFO", file="../outside.py")])
    editor = project.rig / "bin" / "editor"
    editor.write_text(f'#!/bin/sh\necho "$@" > {project.rig}/edited\n')
    editor.chmod(0o755)
    monkeypatch.setitem(os.environ, "EDITOR", "editor --wait")
    async with room_of(project) as user:
        await user.sees("divides by zero")
        assert "moved on" not in user.screen
        project.write("calc.py", f"import math\n\n{CALC}")
        await user.sees("The live file has moved on: now line 5.")

        await user.presses("e")
        await user.waits_until((project.rig / "edited").exists)
        assert (project.rig / "edited").read_text() == f"--wait +5 {project.root}/calc.py\n"

        await user.presses("y")
        await user.sees("Copied a fix prompt for first/F-01")
        for part in ("calc.py:3", BUG.strip(), "> An empty list", "`xreview recheck first`"):
            assert part in user.app.clipboard

        await user.presses("2", "j", "e")
        await user.sees("../outside.py is not a file of this project")


@pytest.mark.slow
async def test_what_an_agent_transfers_waits_and_then_stays_in_the_register(project):
    answered(project, findings=[finding()])
    project.json("mark", "first", "F-01", "debt", "--ref", "SHOP-7")
    project.json("close", "first")
    project.json("task", "abandon", "--reason", "Dropped.", person=True)
    async with room_of(project) as user:
        await user.sees("1 finding open", "debt, unseen")
        await user.presses("2")
        await user.sees("An agent transferred this to you", "s seen")
        await user.presses("s")
        await user.no_longer_sees("1 finding open", "unseen")

        await user.presses("i", "i")
        await user.sees("Register 1", "SHOP-7")
        await user.presses("m", "r")
        await user.no_longer_sees("Register 1")
        assert marks(project) == {"F-01": "resolved"}


@pytest.mark.slow
async def test_a_scrollbar_comes_and_goes_with_the_need_for_it(project):
    answered(project, findings=[finding(explanation="Line.\n" * 20)])
    async with room_of(project) as user:
        page = user.app.screen.detail.document
        await user.sees("raised by")
        await user.presses("d")
        await user.waits_until(lambda: page.show_vertical_scrollbar)
        await user.presses("escape")
        await user.waits_until(lambda: not page.show_vertical_scrollbar)
        await user.sees("F-01 BLOCK  mean")
