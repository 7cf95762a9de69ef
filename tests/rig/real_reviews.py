"""What the tests of the real CLIs share."""

import pytest

from tests.rig.scripts import answer

PASS = {"verdict": answer("PASS")}


def only(*names):
    return pytest.mark.parametrize("cli", names, indirect=True)


def review(project, cli, *args, outcome="completed", name="r"):
    """Start a review, and check how its attempt ended."""
    options = ("--review-id", name, "--author", "human", "--reviewer", cli.name)
    result = project.run("start", *options, "--timeout-sec", 240, *args, "--json")
    assert result.code != 2, result.out
    attempt = result.json["attempts"][-1]
    assert attempt["outcome"] == outcome, attempt["faults"]
    assert result.code == (0 if outcome == "completed" else 3)
    return result.json


def counted(view):
    return view["runtime"]["progress"]


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
