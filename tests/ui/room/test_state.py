import pytest

from tests.ui.stories import answered
from xreview_tui.ui.room.state import RoomState
from xreview_tui.workflow.watch.board import BoardReader
from xreview_tui.workflow.watch.monitor import Update


@pytest.mark.parametrize(("moves_on", "lands_on"), [(False, "F-03"), (True, "F-01")])
def test_a_move_waits_for_a_row_that_is_not_listed_until_the_next_move(project, moves_on, lands_on):
    state, reader = RoomState(lambda: None), BoardReader(project.context(person=True))
    state.go_to_finding("first/F-03")
    if moves_on:
        state.focus_on("reviews")
    answered(project)
    state.show(Update(reader.read()))
    assert (state.finding.id, state.tab) == (lands_on, "Finding")
