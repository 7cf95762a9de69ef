"""The Python interface, used as docs/python.md describes it."""

import inspect
import re
import runpy
from pathlib import Path

import pytest

from tests.rig.paths import CHECKOUT
from tests.rig.scripts import FAILS
from xreview_tui import api
from xreview_tui.api import GateDenied, Project, XreviewError

MANUAL = (CHECKOUT / "docs" / "python.md").read_text()


def example(project):
    """The manual's first example, as a program about this project."""
    code = re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1]
    (script := project.base / "example.py").write_text(
        code.replace("path/to/project", str(project.root))
    )
    return script


def test_the_example_runs(project, capsys):
    project.codex.plays(FAILS)
    runpy.run_path(str(example(project)))
    assert [found["mark"] for found in project.json("show", "last")["findings"]] == ["refuted"]
    assert project.sandboxes() == [] and capsys.readouterr().out == "False\n"


def test_the_manual_names_all_that_is_exported_and_no_method_that_is_missing():
    assert [name for name in api.__all__ if f"`{name}`" not in MANUAL] == []
    assert all(inspect.isclass(getattr(api, name)) for name in api.__all__)
    methods = re.findall(r"`(\w+)\(", MANUAL.partition("## Methods")[2].partition("\n## ")[0])
    assert len(methods) > 20 and [name for name in methods if not hasattr(Project, name)] == []


def test_a_script_is_not_a_person_even_in_a_terminal(project, monkeypatch):
    monkeypatch.setattr("os.isatty", lambda _: True)
    with pytest.raises(XreviewError) as refused:
        Project(project.root).override("I know better.")
    error = refused.value
    assert (error.code, bool(error.message), bool(error.hint)) == ("person_required", True, True)


def test_a_detached_review_is_waited_for(project):
    latch, scripted = project.latch(), Project(project.root)
    project.codex.plays([latch.step, *FAILS])
    review = scripted.start(author="claude", detach=True, paths=Path("calc.py"))
    assert review.running and scripted.checkpoint() == 1
    latch.release()
    assert scripted.wait(review.review_id).verdict == "FAIL"


def test_a_failed_check_is_raised_and_costs_no_review(project):
    with pytest.raises(GateDenied) as denied:
        Project(project.root).gate(author="claude", check="false")
    assert denied.value.checks[0].status == "failed" and project.codex.calls == []


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"revewer": "codex"}, TypeError),
        ({"staged": "yes"}, XreviewError),
        ({"timeout_sec": float("nan")}, XreviewError),
        ({"mode": "strict"}, XreviewError),
    ],
)
def test_a_bad_argument_is_refused_before_anything_is_made(project, options, error):
    with pytest.raises(error):
        Project(project.root).start(author="claude", **options)
    assert project.sandboxes() == []


@pytest.mark.slow
def test_a_project_that_stays_open_withholds_by_the_present_settings(project):
    opened = Project(project.root)
    review = opened.start(author="claude")
    for name, again in {
        "one.py": lambda: opened.start(author="claude"),
        "two.py": lambda: opened.recheck(review.review_id),
        "three.py": lambda: opened.sync(review.review_id),
    }.items():
        project.write(name, "PRIVATE = 1\n")
        project.configure(f'secrets.patterns = ["{name}"]\n')
        assert name in [item.path for item in again().withheld]
