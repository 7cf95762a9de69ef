import os
from unittest import mock

import pytest
from hypothesis import settings

from tests.rig.project import Project, clean_environment

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def scratch(tmp_path_factory):
    """Every test gets its own home and ledger, and none of the real environment."""
    base = tmp_path_factory.mktemp("t").resolve()
    with mock.patch.dict(os.environ, clean_environment(base), clear=True):
        os.environ["PYTEST_CURRENT_TEST"] = ""
        yield base


@pytest.fixture
def project(scratch):
    made = Project(scratch)
    yield made
    made.tear_down()
