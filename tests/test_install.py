"""xreview as users get it: in a clean environment, far from the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.api.test_project import example
from tests.rig.scripts import FAILS

pytestmark = pytest.mark.install

CHECKOUT = Path(__file__).parent.parent
# Taken before a test's environment is cleared: pip needs its own settings, proxies and cache.
FOR_PIP = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

OPEN_EVERY_SCREEN = """
import asyncio, json, xreview_tui
from xreview_tui.api import Project
from xreview_tui.ui.app import ControlRoom
from xreview_tui.ui.theming import load_themes

async def main():
    async with ControlRoom(Project.for_front(".", "control room")).run_test() as pilot:
        screens = []
        for key in "oHPIT":
            await pilot.press(key)
            await pilot.pause()
            screens.append(type(pilot.app.screen).__name__)
            await pilot.press("escape")
        found = {"package": xreview_tui.__file__, "theme": pilot.app.theme, "screens": screens}
    print(json.dumps(found | {"themes": sorted(load_themes().themes)}))

asyncio.run(main())
"""


def run(*argv, cwd, env=None, code=0):
    done = subprocess.run(argv, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


def repository_of_the_working_tree(folder):
    """So that what is tested is the present files, committed or not."""
    listed = run("git", "ls-files", "-coz", "--exclude-standard", cwd=CHECKOUT, env=FOR_PIP)
    for name in listed.split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "All of it"]):
        run("git", *words, cwd=folder)
    return folder


def wheel(source):
    # By way of the sdist, which must hold the bundled folders too.
    run(sys.executable, "-m", "build", "--no-isolation", cwd=source, env=FOR_PIP)
    return str(next((source / "dist").glob("*.whl")))


def git_url(source):
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_xreview_works_without_the_checkout(project, package):
    source, venv = repository_of_the_working_tree(project.base / "source"), project.base / "venv"
    run(sys.executable, "-m", "venv", venv, cwd=project.base, env=FOR_PIP)
    run(venv / "bin/pip", "install", "-q", package(source), cwd=project.base, env=FOR_PIP)
    shutil.rmtree(source)

    def xreview(*args):
        return json.loads(run(venv / "bin/xreview", *args, "--json", cwd=project.root))

    project.codex.plays(FAILS)
    review = xreview("start", "--author", "claude")
    assert (review["reviewer"], review["findings"][0]["grounded"]) == ("codex", True)
    assert "Attack it" in project.codex.prompt
    assert xreview("demo")["summary"]["checkpoint"] == 3

    xreview("close", "--all")
    assert run(venv / "bin/python", example(project), cwd=project.base) == "False\n"

    found = json.loads(run(venv / "bin/python", "-c", OPEN_EVERY_SCREEN, cwd=project.root))
    assert Path(found["package"]).is_relative_to(venv)
    assert (found["theme"], len(set(found["screens"]))) == ("dark", 5)
    assert found["themes"] == sorted(path.stem for path in (CHECKOUT / "themes").glob("*.toml"))
    assert Path(found["package"]).with_name("py.typed").is_file()
    installed = Path(found["package"]).parent / "_bundled" / "adapters"
    shipped = [path.name for path in (CHECKOUT / "adapters").iterdir() if path.is_file()]
    assert [name for name in shipped if not (installed / name).is_file()] == []
