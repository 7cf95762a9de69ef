import shutil

import pytest

from tests.rig.scripts import FAILS
from tests.ui.driver import control_room
from xreview_tui.workflow.context import open_context
from xreview_tui.workflow.setup.projects import list_projects


def another(project, name):
    root = project.base / name
    shutil.copytree(project.root, root)
    project.start(f"r{len(name)}", cwd=root)
    return root


def states(project):
    views = list_projects(project.context())
    return {view.root.name: (view.gone, view.checkpoint, view.open_findings) for view in views}


@pytest.mark.slow
async def test_each_project_shows_its_figures_and_enter_switches(project):
    project.codex.plays(FAILS)
    shutil.rmtree(another(project, "deleted"))
    other = another(project, "[b]other")
    async with control_room(project.context(person=True), (80, 24)) as user:
        await user.presses("P")
        await user.sees("project (here)", "[b]other", "moved or deleted")
        assert user.line_with("[b]other").strip("│ ").split()[-2:] == ["1", "1"]
        assert user.line_with("(here)").strip("│ ").split()[-2:] == ["0", "0"]
        await user.presses("G", "enter")
        await user.sees("Its folder is gone", "Projects")
        await user.presses("k", "enter")
        await user.waits_until(lambda: user.app.project.root == other)
        await user.sees("mean([]) divides", "checkpoint 1")


def test_a_moved_replaced_or_broken_project_never_reads_as_clear(project):
    project.codex.plays(FAILS)
    moved = another(project, "before").rename(project.base / "after")
    (project.base / "before").mkdir()
    assert states(project) == {"project": (False, 0, 0), "before": (True, None, 1)}

    project.context().ledger.save_project("side", project.state / "adjudication", "")
    assert open_context(moved).project_id
    assert states(project) == {"project": (False, 0, 0), "after": (False, 1, 1)}

    (moved / ".xreview.toml").write_text("broken =")
    assert states(project)["after"] == (False, None, None)
    assert "not valid TOML" in list_projects(project.context())[1].problem
