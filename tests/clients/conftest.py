import pytest

from tests.rig.real import NAMES, RealCli


@pytest.fixture(params=NAMES)
def cli(request, project):
    """Each real CLI in turn. Name some with `only`."""
    with RealCli(project, request.param) as real:
        yield real
