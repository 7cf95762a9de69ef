import sys

import pytest

from tests.proofs.scripts import install


@pytest.fixture
def confined(project):
    """The project, with bubblewrap and a Python on its PATH, and one finding at a time."""
    install(project, "bwrap")
    (project.rig / "bin" / "python").symlink_to(sys.executable)
    project.configure("max_parallel = 1\n")
    return project
