"""A change to the reviewer's masked copy, carried over to the user's own file."""

import pytest

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.masking import MARKER
from xreview_tui.workflow.proofs.execution.changes import stored_change
from xreview_tui.workflow.proofs.execution.working_tree import rewrites

REAL, MASKED = "KEY = 'ghp_the_real_one'\n", f"KEY = '{MARKER}token*'\n"
FIRST, REST = "a = 1\n", "b = 2\nc = 3\nd = 4\n"


def carried(project, after, path="app.py"):
    project.write("app.py", FIRST + REAL + REST)
    ctx, before = project.context(), (FIRST + MASKED + REST).encode() if path == "app.py" else None
    with ctx.ledger.writing():
        change = stored_change(ctx, path, before, after.encode())
    return rewrites(ctx, [change])[0].merged.decode()


def test_the_real_secret_stays_between_two_lines_that_change(project):
    after = f"a = 0\nz = 0\n{MASKED}{REST.replace('b = 2', 'b = 0')}"
    assert carried(project, after) == after.replace(MASKED, REAL)


@pytest.mark.parametrize(
    ("after", "path", "code"),
    [
        (FIRST + MASKED + REST + MASKED, "app.py", "masked_line"),
        (FIRST + REST + MASKED, "app.py", "conflict"),
        (FIRST + MASKED.replace("KEY", "TOKEN") + REST, "app.py", "masked_line"),
        (MASKED, "new.py", "masked_line"),
    ],
    ids=["copied", "moved", "edited", "in a new file"],
)
def test_a_masked_line_is_never_written(project, after, path, code):
    with pytest.raises(XreviewError) as refusal:
        carried(project, after, path)
    assert refusal.value.code == code
