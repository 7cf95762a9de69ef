import tarfile

import pytest

from tests.released import story
from tests.released.record import RELEASES
from tests.rig.scripts import BUG, CALC, about, finding, says
from tests.ui.stories import answered, marks, room_of
from tests.ui.tour import select_finding

FILLER = "".join(f"N{number} = {number}\n" for number in range(1, 41))
BASE = f"{CALC}{FILLER}{CALC.replace('mean', 'avg')}"  # BUG is on lines 3 and 46.
CHANGED = BASE.replace("def avg(values)", "def avg(values, default)").replace("N20 = 20\n", "")


def a_change(project):
    project.write("calc.py", BASE)
    project.write("lib/guard.py", "def check(values):\n    assert values\n")
    project.commit()
    project.write("calc.py", CHANGED)
    project.write("lib/use.py", "import calc\n")
    explanation = (
        "It is **not** checked in `guard.py:2`.\n\n| case | result |\n|-|-|\n| [] | boom |"
    )
    gone = finding("N20 is still used", "WARN", line=23, quote="N20 = 20")
    answered(project, findings=[finding(line=45, explanation=explanation), gone])


def line_after(user, text):
    lines = user.screen.split("\n")
    return lines[lines.index(user.line_with(text)) + 1]


@pytest.mark.slow
async def test_a_finding_is_judged_and_its_fix_is_checked_in_the_reader(project):
    a_change(project)
    async with room_of(project) as user:
        await user.sees("It is not checked in guard.py:2.", "[]    boom", "N25 = 25")
        await user.presses("2", "O")
        await user.sees("0 of 2 viewed", "╭ F-01 BLOCK", "unchanged lines", "- N20 = 20")
        assert "◆ F-02" in line_after(user, "- N20 = 20")
        await user.presses("L")
        await user.sees("lib/guard.py  unchanged", "▌  2       assert values")
        await user.presses("escape")
        await user.sees("▌    ╭ F-01 BLOCK")
        await user.types("ma")
        await user.sees("▌    ╭ F-02")
        await user.waits_until(lambda: marks(project) == {"F-01": "agree", "F-02": None})

        fixed = "import os\n" + CHANGED.removesuffix(f"{BUG}\n") + "    return total / (n or 1)\n"
        project.write("calc.py", fixed)
        await user.presses("w", "w")
        await user.sees("46 +     return total / (n or 1)", "edited since")
        assert "F-01" in line_after(user, "(n or 1)")
        await user.presses("escape", "k")
        await user.sees("1 Reviews", "the cited line was edited, now at 46", f"- {BUG}")
        assert "N33 = 33" in user.screen  # Before and after fills the space, too.


@pytest.mark.slow
async def test_a_resolved_finding_stays_under_its_own_line_and_a_closed_review_reads(project):
    a_change(project)
    project.write(
        "calc.py", "import os\n" * 9 + CHANGED.removesuffix(f"{BUG}\n") + "    return 0\n"
    )
    project.codex.plays(says("PASS", about("F-01", "fixed")))
    project.json("recheck", "first", "--close")
    async with room_of(project, size=(80, 24)) as user:
        await user.presses("O")
        await user.sees("╭ F-02", "checkpoint 0")
        await user.presses("G")
        await user.sees("+     return 0")
        assert "F-01" in line_after(user, "+     return 0")
        await user.presses("w")
        await user.sees("calc.py  +10 -1", "Since last round")
        assert "def avg(values)" not in user.screen


@pytest.mark.slow
async def test_moving_searching_unfolding_and_side_by_side(project):
    a_change(project)
    async with room_of(project, size=(160, 50)) as user:
        await user.presses("O")
        await user.sees("╭ F-01")
        await user.presses("g", "enter")
        await user.sees("  1   def mean(values):")
        await user.presses("}", "}")
        await user.sees("▌    - def avg(values):")
        await user.presses("b")
        await user.waits_until(lambda: "default" in user.line_with("- def avg(values):"))
        await user.presses("b", "/")
        await user.types("n33 =")
        await user.presses("enter")
        await user.sees("▌ 35   N33 = 33")
        await user.presses("/")
        await user.types("import")
        await user.presses("enter")
        await user.sees("▌  1 + import calc")
        await user.presses("escape", "<")
        await user.sees("N20 is still used")
        await user.presses("=")
        await user.sees("N30 = 30")
        assert "unchanged lines" not in user.screen
        await user.presses("n")  # With the search over, it has its own meaning again.
        await user.sees("New review")


@pytest.mark.slow
async def test_viewed_marks_are_saved_and_clear_when_the_file_changes(project):
    a_change(project)
    async with room_of(project) as user:
        await user.presses("O")
        await user.sees("╭ F-01")
        await user.presses("v")
        await user.sees("+ import calc")
        await user.presses("v")
        await user.sees("2 of 2 viewed")
    project.write("lib/use.py", "import calc as c\n")
    project.json("sync", "first")
    async with room_of(project) as user:
        await user.presses("O")
        await user.sees("1 of 2 viewed", "✓ calc.py")


@pytest.mark.slow
async def test_adding_editing_asking_and_copying_from_the_cursor(project):
    a_change(project)
    project.codex.plays(says("FAIL", message="They are fine."))
    async with room_of(project) as user:
        await user.presses("O")
        await user.sees("╭ F-01")
        await user.presses("k", "V", "k", "+")
        await user.sees("calc.py:44-45")
        await user.types("Too clever")
        await user.presses("enter")
        await user.sees("▌    ╭ C-01 WARN  Too clever")
        await user.presses("W")
        await user.waits_until(lambda: getattr(user.app.focused, "value", "") == "Too clever")
        await user.presses("down", "down", "ctrl+u")
        await user.types("guard.py:9")
        await user.presses("enter")
        await user.sees("lib/guard.py has lines 1 to 2")
        await user.presses("ctrl+u")
        await user.types("lib/g")
        await user.waits_until(lambda: user.app.focused._suggestion == "lib/guard.py")
        await user.presses("right")
        await user.types(":2")
        await user.presses("enter")
        await user.no_longer_sees("Edit C-01")
        await user.sees("assert values", "▌    ╭ C-01")
        await user.presses("Y")
        await user.sees("Copied a fix prompt for first/C-01")
        assert "At lib/guard.py:2" in user.app.clipboard and "F-01" not in user.app.clipboard
        await user.presses("g", "V", "j", "a")
        await user.types("safe?")
        await user.presses("enter")
        await user.sees("codex replied")
        assert "About lib/guard.py:1-2: safe?" in project.codex.prompt


@pytest.mark.slow
async def test_a_click_follows_a_place_and_what_was_pruned_says_so(project):
    a_change(project)
    async with room_of(project) as user:
        await user.sees("N30 = 30")  # The excerpt has grown, and the link no longer moves.
        await user.clicks("guard.py:2")
        await user.sees("assert values")
        await user.presses("escape")
        await user.sees("1 Reviews", "raised by")
    project.json("mark", "first", "F-01", "debt", "--ref", "SHOP-7", person=True)
    project.json("close", "first")
    project.json("task", "abandon", "--reason", "Dropped.", person=True)
    project.json("ledger", "prune", "--older-than", "0d", person=True)
    async with room_of(project) as user:
        await user.presses("2", "i", "i")
        await user.sees(BUG, "The rest of this file was pruned from the ledger.")
        for key, comparison in (("O", "Change"), ("w", "Since last round"), ("w", "Live")):
            await user.presses(key)
            await user.sees("were pruned from the ledger")
            assert user.app.state.reader.kind == comparison and "No earlier" not in user.screen
        await user.presses("escape", "H")
        await user.sees("2 results")
        await user.presses("j", "]", "]")
        await user.sees("were pruned from the ledger")


@pytest.mark.slow
async def test_a_review_that_the_first_release_stored_opens_in_it(project):
    project.root.rename(project.base / "unused")
    with tarfile.open(RELEASES / "9d18fd9" / "stored.tar.gz") as archive:
        archive.extractall(project.base, filter="tar")
    async with room_of(project) as user:
        await select_finding(user, f"{story.OPEN}/F-01")
        await user.presses("O")
        await user.sees("▌    ╭ F-01", "calc.py")
        assert "was at" not in user.screen and "def mean(values):" in user.screen


@pytest.mark.slow
async def test_files_as_people_save_them(project):
    def save(last):
        lines = [*(f"v{n} = {n}" for n in range(30)), last]
        project.write("a.py", "\r\n".join(lines).encode("utf-8-sig"))
        project.write("b.txt", f"café\n{last}\n".encode("utf-16"))

    save("z = 1")
    project.commit()
    save("z = 2")
    project.write("c.py", "")
    answered(project, findings=[finding(file="a.py", line=31, quote="z = 2")])
    async with room_of(project, size=(100, 50)) as user:
        await user.presses("O")
        await user.sees("╭ F-01")
        await user.presses("=")
        await user.sees("  1   v0 = 0", " 31 + z = 2")
        assert "\ufffd" not in user.screen and "F-01" in line_after(user, "+ z = 2")
        await user.presses(">")
        await user.sees("  1   café", "  2 + z = 2")
        await user.presses(">")
        await user.sees("It is empty.")


@pytest.mark.slow
async def test_the_live_comparison_follows_the_snapshots_numbers_and_quotes_its_own(project):
    a_change(project)
    project.write("lib/guard.py", "import os\ndef check(values):\n    assert values\n")
    project.codex.plays(says("FAIL", message="It is fine."))
    async with room_of(project) as user:
        await user.presses("O", "w", "w")
        await user.sees("0 of 1 viewed", "╭ F-01")
        await user.presses("L")
        await user.sees("▌  3       assert values")
        await user.presses("g", "a")
        await user.types("Needed?")
        await user.presses("enter")
        await user.sees("codex replied")
    assert "lib/guard.py:\n```\nimport os\n```\nNeeded?" in project.codex.prompt
