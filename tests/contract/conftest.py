import sys

import pytest

from tests.contract.bench import REVIEWERS, Bench, columns


@pytest.fixture
def bench(project, nursery):
    """A project whose reviewer is Codex."""
    return Bench(project, nursery, "codex")


@pytest.fixture(params=columns(REVIEWERS))
def each(request, bench):
    """The same, once for every reviewer."""
    if sys.platform == "linux":  # All its processes are the nursery's: teardown needs no scan.
        bench.project.processes = bench.nursery.descendants
    return Bench(bench.project, bench.nursery, request.param)
