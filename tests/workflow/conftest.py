import pytest

from tests.rig.instant import InstantReviewer


@pytest.fixture
def instant(project):
    project.configure('author = "claude"\nreviewers = ["codex"]\n')
    reviewer = InstantReviewer()
    with reviewer.patch:
        yield reviewer
