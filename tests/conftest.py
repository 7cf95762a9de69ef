import gc
import os
import signal
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings

from tests.rig.bench import REVIEWERS, Bench, columns
from tests.rig.instant import InstantReviewer
from tests.rig.nursery import Nursery
from tests.rig.project import Project, assert_all_end, clean_environment, processes_under
from tests.rig.proofs import install
from tests.rig.real import NAMES, RealCli
from xreview_tui.workflow.turns import detach

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would every process that a test sends one to.
signal.signal(signal.SIGINT, signal.default_int_handler)

MEMORY = "/dev/shm"


def pytest_collection_finish():
    gc.freeze()  # Or every collection would walk all that the tests have imported.


@pytest.fixture(scope="session")
def in_memory():
    """Where Linux offers it, a folder in which the ledger's many syncs cost nothing."""
    usable = os.access(MEMORY, os.W_OK) and (disk := os.statvfs(MEMORY))
    roomy = usable and not disk.f_flag & os.ST_NOEXEC and disk.f_bavail * disk.f_frsize > 2e9
    with tempfile.TemporaryDirectory(
        prefix="pytest-", dir=MEMORY if roomy else None, ignore_cleanup_errors=True
    ) as folder:
        yield folder


@pytest.fixture(autouse=True)
def scratch(request, in_memory, tmp_path_factory):
    """Every test gets its own home and ledger, and none of the real environment."""
    # Real CLIs have sandboxes with a /dev of their own, and installs are large.
    on_disk = any(map(request.node.get_closest_marker, ("clients", "install", "model")))
    base = Path(tmp_path_factory.mktemp("t") if on_disk else tempfile.mkdtemp(dir=in_memory))
    with mock.patch.dict(os.environ, clean_environment(base.resolve()), clear=True):
        os.environ["PYTEST_CURRENT_TEST"] = ""
        yield base.resolve()
    if "project" not in request.fixturenames:  # That one looks for itself.
        assert_all_end(lambda: processes_under(base.resolve()))


@pytest.fixture(scope="session")
def nursery():
    made = Nursery()
    yield made
    made.close()


@pytest.fixture
def project(scratch, nursery, request, monkeypatch):
    """A command that runs in this process has its supervisors forked. One that is spawned, not."""
    made = Project(scratch)
    if not request.node.get_closest_marker("clients"):
        monkeypatch.setattr(detach, "_spawn", nursery.spawn)
        made.processes = lambda: list({*processes_under(scratch), *nursery.descendants()})
    yield made
    nursery.injected = ""
    made.tear_down()


@pytest.fixture
def instant(project):
    """A reviewer that answers at once, with no process."""
    project.configure('author = "claude"\nreviewers = ["codex"]\n')
    reviewer = InstantReviewer()
    with reviewer.patch:
        yield reviewer


@pytest.fixture
def confined(project):
    """The project, with bubblewrap and a Python on its PATH, and one finding at a time."""
    install(project, "bwrap")
    (project.rig / "bin" / "python").symlink_to(sys.executable)
    project.configure("max_parallel = 1\n")
    return project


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


@pytest.fixture(params=NAMES)
def cli(request, project):
    """Each real CLI in turn. Name some with `only`."""
    with RealCli(project, request.param) as real:
        yield real
