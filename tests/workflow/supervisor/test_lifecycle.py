"""Any order of commands, edits and crashes, held against a model of what must follow."""

import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.rig.bench import kill
from tests.rig.project import Project, clean_environment, until
from tests.rig.scripts import PASSES, finding, says
from xreview_tui.workflow.queries.status import overview
from xreview_tui.workflow.turns import detach

pytestmark = pytest.mark.slow

SCRIPTS = {
    "PASS": PASSES,
    "FAIL": says("FAIL", finding(severity="WARN")),
    "crash": [*PASSES, ["exit", 1]],
}
plays = st.sampled_from(list(SCRIPTS))
endings = st.sampled_from(["answer", "kill", "answer", "cancel", "answer"])


@dataclass
class Model:
    """What one gate review must look like."""

    state: str = "answered"
    verdict: str | None = None
    attempts: int = 0
    marks: list[str] = field(default_factory=list)
    has_finding: bool = False


class Lifecycle(RuleBasedStateMachine):
    def __init__(self, scratch):
        super().__init__()
        base = Path(tempfile.mkdtemp(dir=scratch.parent))
        self.environment = mock.patch.dict(os.environ, clean_environment(base), clear=True)
        self.environment.start()
        self.project = Project(base)
        self.project.configure("gate.max_rounds = 99")
        self.reviews = {}
        self.running = None  # its name, what it will say, of which content, and its latch
        self.latest_round = None
        self.content = None
        self.edit()

    def teardown(self):
        try:
            self.project.json("close", "--all", "--force")
            assert self.project.sandboxes() == []
            assert self.project.json("verify")["ok"]
            self.project.assert_no_process_is_left()
        finally:
            self.project.tear_down()
            self.environment.stop()

    def pick(self, data):
        return data.draw(st.sampled_from(list(self.reviews)))

    def is_running(self, name):
        return self.running is not None and self.running[0] == name

    @initialize(play=plays)
    def first(self, play):
        self.whole_round("a", play, "answer")

    @rule()
    def edit(self):
        """Every second edit brings the earlier content back."""
        self.content = "two" if self.content == "one" else "one"
        self.project.write("notes.txt", self.content)

    @precondition(lambda self: not self.running)
    @rule(name=st.sampled_from("ab"), play=plays, how=endings)
    def whole_round(self, name, play, how):
        self.round(name, play)
        self.end(how)

    @rule(name=st.sampled_from("ab"), play=plays)
    def round(self, name, play):
        command = ("recheck", name) if name in self.reviews else ("gate", "--review-id", name)
        command += ("--author", "claude", "--detach")
        if self.running:
            code = "review_running" if self.is_running(name) else "gate_running"
            assert self.project.refused(*command) == code
            if name in self.reviews and self.reviews[name].state == "dead":
                self.reviews[name].state = "failed"  # Taking hold of it laid it to rest.
            return
        latch = self.project.latch()
        self.project.codex.plays([latch.step, *SCRIPTS[play]])
        self.project.json(*command)
        latch.reached()
        review = self.reviews.setdefault(name, Model())
        review.state, review.verdict, review.attempts = "running", None, review.attempts + 1
        self.running = (name, play, self.content, latch)

    @precondition(lambda self: self.running)
    @rule(how=endings)
    def end(self, how):
        (name, play, content, latch), self.running = self.running, None
        review = self.reviews[name]
        if how == "answer":
            latch.release()
        elif how == "cancel":
            self.project.json("cancel", name)
        else:
            kill(self.project.json("status", name)["runtime"]["supervisor_pid"])
        if how == "answer" and play != "crash":
            review.state, review.verdict, self.latest_round = "answered", play, (play, content)
        else:
            review.state = "dead" if how == "kill" else "failed"
        ended = self.project.json(
            "wait", name, code={"PASS": 0, "FAIL": 1, None: 3}[review.verdict]
        )
        if review.verdict == "FAIL":
            assert any(found["open"] for found in self.project.json("findings"))
        review.has_finding = bool(ended["findings"])

    @rule(data=st.data(), force=st.booleans())
    def close(self, data, force):
        name = self.pick(data)
        if self.is_running(name) and not force:
            assert self.project.refused("close", name) == "review_running"
            return
        self.project.json("close", name, *["--force"] * force)
        self.running = None if self.is_running(name) else self.running
        self.reviews[name].state = "closed"

    @rule(data=st.data())
    def sync(self, data):
        review = self.reviews[name := self.pick(data)]
        if self.is_running(name):
            assert self.project.refused("sync", name) == "review_running"
            return
        self.project.json("sync", name)
        assert (self.project.workspace(name) / "notes.txt").read_text() == self.content
        review.state = "answered" if review.verdict else "failed"

    @precondition(lambda self: any(review.has_finding for review in self.reviews.values()))
    @rule(mark=st.sampled_from(["agree", "refuted"]))
    def mark(self, mark):
        name, review = next(item for item in self.reviews.items() if item[1].has_finding)
        review.marks.append(f"note {len(review.marks)}")
        self.project.json("mark", name, "F-01", mark, "--note", review.marks[-1])

    @invariant()
    def the_reviews_are_as_the_model_has_them(self):
        views = {view.review_id: view for view in overview(self.project.context(), closed=-1)}
        assert views.keys() == self.reviews.keys()
        for name, review in self.reviews.items():
            view = views[name]
            found = ("running" if view.running else view.state, view.verdict, len(view.attempts))
            assert found == (review.state, review.verdict, review.attempts)
            notes = [entry.note for found in view.findings for entry in found.history]
            assert [note for note in notes if note in review.marks] == review.marks

    @invariant()
    def the_checkpoint_and_the_gate_follow_from_the_history(self):
        on_disk = sorted(name for name, review in self.reviews.items() if review.state != "closed")
        checkpoint, _, gate = self.project.run("check", "--json").json["conditions"]
        assert (self.project.sandboxes(), checkpoint["holds"]) == (on_disk, not on_disk)
        assert gate["holds"] == (self.latest_round == ("PASS", self.content))


def test_the_lifecycle(scratch, nursery, monkeypatch):
    monkeypatch.setattr(detach, "_spawn", nursery.spawn)
    budget = settings(
        max_examples=6, stateful_step_count=12, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(lambda: Lifecycle(scratch), settings=budget)
    until(lambda: not nursery.descendants(), "every process to end")
