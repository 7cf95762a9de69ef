import pytest

from tests.rig.scripts import CALC, about, answer, finding, says
from xreview_tui.workflow.watch.board import BoardReader


def once_before(reader, step, happening):
    """Lets something happen in the middle of the reader's next read."""

    def interrupted(*arguments):
        delattr(reader, step)
        happening()
        return getattr(reader, step)(*arguments)

    setattr(reader, step, interrupted)


def open_on(board):
    """The open findings, as the reviews have them and as the inbox does."""
    of_reviews = [found.id for view in board.reviews for found in view.findings if found.open]
    return of_reviews, [found.id for found in board.inbox]


@pytest.fixture
def reader(project):
    project.codex.plays(says("FAIL", finding()))
    project.start("first")
    return BoardReader(project.context(person=True))


def test_a_mark_made_during_a_read_is_in_the_reviews_and_the_inbox_alike(project, reader):
    mark = ("mark", "first", "F-01", "refuted", "--note", "No caller passes an empty list.")
    once_before(reader, "_read_findings", lambda: project.json(*mark))
    assert open_on(reader.read()) == ([], [])


def test_a_turn_that_ends_during_a_read_is_in_the_reviews_and_the_inbox_alike(project, reader):
    latch = project.latch()
    project.write("calc.py", f"{CALC}# fixed\n")
    passes = ["answer", answer("PASS", about("F-01", "fixed"))]
    project.codex.plays([["read", "calc.py"], latch.step, passes])
    project.json("recheck", "first", "--detach")
    latch.reached()
    assert open_on(reader.read()) == (["F-01"], ["F-01"])

    def ends():
        latch.release()
        project.json("wait", "first")

    once_before(reader, "_look_again", ends)
    assert open_on(reader.read(running=True)) == ([], [])
