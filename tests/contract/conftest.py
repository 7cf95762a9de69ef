import sys

import pytest

from tests.contract.bench import REVIEWERS, Bench, columns
from tests.contract.nursery import Nursery
from tests.rig.project import assert_all_end
from xreview_tui.workflow.turns import detach


@pytest.fixture(scope="session")
def nursery():
    made = Nursery()
    yield made
    made.close()


@pytest.fixture
def bench(project, nursery, monkeypatch):
    """A project whose reviewer is Codex."""
    monkeypatch.setattr(detach, "_spawn", nursery.spawn)
    yield Bench(project, nursery, "codex")
    nursery.injected = ""
    project.release_latches()
    assert_all_end(nursery.descendants)


@pytest.fixture(params=columns(REVIEWERS))
def each(request, bench):
    """The same, once for every reviewer."""
    if sys.platform == "linux":  # All its processes are the nursery's: teardown needs no scan.
        bench.project.processes = bench.nursery.descendants
    return Bench(bench.project, bench.nursery, request.param)
