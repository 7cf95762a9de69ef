"""Scenes that several of the control room's stories begin with."""

from tests.rig.scripts import answer, finding, says
from tests.ui.driver import control_room

THREE = (
    finding(),
    finding("The total can overflow", "WARN", line=2, quote="total = sum(values)"),
    finding("No docstring", "INFO", line=1, quote="def mean(values):"),
)


def room_of(project, **options):
    return control_room(project.context(person=True), **options)


def answered(project, name="first", findings=THREE):
    project.codex.plays(says("FAIL", *findings))
    return project.start(name)


def running(project, name, *steps, then=None):
    """Starts a review that does `steps`, and answers once the returned latch is released."""
    latch = project.latch()
    ending = then or [["answer", answer("FAIL", finding())]]
    project.codex.plays([["read", "calc.py"], *steps, latch.step, *ending])
    project.start(name, "--detach")
    latch.reached()
    return latch


def marks(project, name="first"):
    return {found["id"]: found["mark"] for found in project.json("show", name)["findings"]}
