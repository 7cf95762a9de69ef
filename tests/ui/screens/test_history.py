from unittest import mock

import pytest

from tests.rig.scripts import PASSES, finding, says
from tests.ui.driver import control_room
from xreview_tui.workflow.watch import search
from xreview_tui.workflow.watch.search import History


def a_finished_task(project):
    hostile = finding("[@click=app.quit]Überlauf[/] \x1b]52;c;eA==\x07" + "w" * 100_000, "WARN")
    project.codex.plays(says("PASS", hostile, message="The mean is shaky."), PASSES)
    project.start("early", "--close")
    project.json("mark", "early", "F-01", "refuted", "--note", "See test_100%_empty.")
    project.start("final", "--mode", "gate", "--close")
    project.json("complete")
    (project.root / "final-report.md").unlink()


@pytest.mark.slow
async def test_everything_can_be_found_and_read_after_the_sandboxes_are_gone(project):
    a_finished_task(project)
    async with control_room(project.context(person=True), (80, 24)) as user:
        await user.presses("H")
        await user.sees("task 1", "completed", "3 results", "Report", "Verdict: ")
        await user.presses("/")
        await user.types("shaky j[q")
        await user.sees("Nothing matches.")
        await user.presses(*["backspace"] * 3, "enter")
        await user.sees("2 results")
        await user.presses("j")
        await user.sees("The mean is shaky.", "1. start")
        await user.presses("]")
        await user.sees("[@click=app.quit]Überlauf[/]", "�]52")
        await user.presses("]")
        await user.sees("def mean(values)")
        await user.presses("]")
        await user.sees("does not count for completion")
        await user.presses("escape")
        await user.sees("3 results")
        await user.presses("escape")
        await user.sees("1 Reviews")


@pytest.mark.slow
def test_a_search_takes_its_words_literally_and_says_when_it_stops_short(project):
    history = History(project.context())
    assert history.search("").hits == []
    a_finished_task(project)
    project.start("still-open", "calc.py")
    project.json("task", "abandon", "--reason", "A dead end.", person=True)

    def found(query):
        return [hit.title for hit in history.search(query).hits]

    assert found("") == ["task 2", "task 1", "final", "early"]
    assert found("ÜBERLAUF shaky") == found("test_100%_empty SHAKY") == ["task 1", "early"]
    assert found("dead end") == ["task 2"]
    assert found("sh.ky") == found("explanation shaky") == []
    assert history.search("shaky", wanted=lambda: False) is None
    with mock.patch.object(search, "MAX_HITS", 3):
        assert history.search("").more
