from tests.rig.scripts import about, answer, says
from tests.ui.stories import answered
from xreview_tui.ui.render.news import news
from xreview_tui.workflow.watch.board import BoardReader


def test_every_debate_between_two_boards_is_announced_once(project):
    def debate(finding, position, *more):
        project.json("debate", "first", "--issue", finding, "--position", position, *more)

    answered(project)
    reader, latch = BoardReader(project.context(person=True)), project.latch()
    before = reader.read()
    project.codex.plays(
        says("FAIL", about("F-01", "stands")),
        says("FAIL", about("F-02", "withdrawn")),
        [latch.step, ["answer", answer("FAIL", about("F-03", "withdrawn"))]],
    )
    debate("F-01", "Callers check.")
    debate("F-02", "Integers are unbounded.")
    debate("F-03", "It needs none.", "--detach")
    latch.reached()
    during = reader.read()
    assert [text for text, _ in news(before, during)] == [
        "first: codex stands by F-01.",
        "first: codex withdrew F-02.",
    ]
    latch.release()
    project.json("wait", "first")
    assert [text for text, _ in news(during, reader.read())] == ["first: codex withdrew F-03."]
