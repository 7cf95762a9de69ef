"""`xreview calibrate --from-history`."""

import json
import os
import sys

import pytest

from tests.insights.calibration.test_calibrate import NOSY
from tests.rig.proofs import install
from tests.rig.scripts import finding, says
from xreview_tui.insights.calibration import history, records
from xreview_tui.insights.calibration.prose import without_changed_comments

FILLER = "".join(f"LIMIT_{number} = {number}\n" for number in range(12))
GUARD = "    if not values:\n        return None\n"
BROKEN = f"{FILLER}def mean(values):\n    return sum(values) / len(values)\n"
FIXED = BROKEN.replace("    return sum", f"{GUARD}    return sum")
NAME = 'st ats/"mé an".py'
RUN = ("calibrate", "--from-history", "--reviewer", "codex")


def commit(project, message, **files):
    for name, content in files.items():
        project.write(name, content)
    project.commit(message)
    return project.git("rev-parse", "HEAD")


def state_of(root):
    files = (path for path in root.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


@pytest.mark.slow
def test_a_fix_is_turned_around_without_its_test_or_any_secret(project):
    secrets = {".env": "KEY=hunter2", "customers.csv": "hunter3", "old.txt": "hunter4"}
    secrets["old.txt"] = "-----BEGIN RSA PRIVATE KEY-----\n" + "hunter4AAAA" * 9 + "\n"
    old_config = {".xreview.toml": '[secrets]\nallow = [".env"]\n'}
    commit(project, "Add stats", **{NAME: BROKEN}, **secrets, **old_config)
    told = {"tests/test_stats.py": "assert mean([]) is None\n", "NEWS.md": "Empty lists work.\n"}
    fix = commit(project, "Fix the crash on an empty list", **{NAME: FIXED}, **told)
    commit(project, "Settings", **{".xreview.toml": '[secrets]\npatterns = ["*.csv"]\n'})
    project.write("draft.py", "unsaved = True\n")
    before = state_of(project.root)
    objection = says("FAIL", finding(file=NAME, line=None, quote="if not values:"))
    project.codex.plays([NOSY[0], *objection])

    result = project.run(*RUN, "--yes", "--parallel", 1)

    assert result.code == 0, result.err
    assert "not proven clean" in result.err
    assert "not proven clean" in result.out
    assert state_of(project.root) == before
    seen = (project.rig / "seen").read_text()
    views = [json.loads(line)["files"] for line in seen.splitlines()]
    assert sorted(files[f"./{NAME}"][1] for files in views) == sorted([BROKEN, FIXED])
    assert views[0].keys() == views[1].keys() >= {"./README.md"}
    everything = seen + json.dumps(project.codex.calls)
    for hidden in ("hunter", "mean([])", "Empty lists", "crash on", "unsaved", fix[:10]):
        assert hidden not in everything
    report = project.json("calibrate", "--show")
    assert report["controls_proven"] is False
    # Objecting to the change whichever way it goes finds the defect, and tells nothing apart.
    (score,) = report["columns"][0]["scores"]
    assert score["labels"] == {fix: {"defect": ["detected"], "control": ["false_alarm_at_site"]}}
    assert score["told_apart"]["k"] == 0
    ctx = project.context()
    assert [case.name for case in history.cases_at(ctx, [fix, "0" * 40])] == [fix]
    assert len(records.trials(ctx, records.named(ctx, "last"))) == 2


def test_only_small_real_fixes_that_do_not_announce_themselves_are_used(project):
    names = ("good", "large", "comment", "telltale", "typo", "vault", "latin", "feature")
    crlf = "\ufeff" + BROKEN.replace("\n", "\r\n")
    start = {f"{name}.py": BROKEN for name in names} | {"tiny.py": "a = 1\n", "dos.PY": crlf}
    commit(project, "Start", **start)
    good = commit(project, "fix(stats): handle no values", **{"good.py": FIXED})
    dos = commit(project, "BUGFIX: mean", **{"dos.PY": crlf.replace("len(", "1 + len(")})
    commit(project, "Fix everything", **{"large.py": FIXED + FILLER * 2})
    commit(project, "Fix wording", **{"comment.py": BROKEN + "# The mean.\n"})
    commit(project, "Fix it", **{"telltale.py": FIXED + "log('Fixes the crash.')\n"})
    commit(project, "Fix a typo", **{"typo.py": FIXED})
    commit(project, "Fix the vault", **{"vault.py": FIXED})
    commit(project, "Fix accents", **{"latin.py": FIXED.encode() + b"x = '\xe9'\n"})
    commit(project, "Fix a", **{"tiny.py": "a = 2\n"})
    commit(project, "Fix by adding", **{"new.py": FIXED})
    commit(project, "Fix the test", **{"tests/test_a.py": "pass\n"})
    commit(project, "Add a prefix and a fixture", **{"feature.py": FIXED})
    project.configure('[secrets]\npatterns = ["vault.py"]')

    preview = project.json(*RUN, "--dry-run")

    assert [case["name"] for case in preview["cases"]] == [dos, good]
    assert preview["skipped"] == {
        "too large": 1,
        "cosmetic": 1,
        "only comments, layout or types": 1,
        "its lines say that it is a fix": 1,
        "changes a withheld file": 1,
        "not UTF-8": 1,
        "the oracle's self-test fails on it": 1,
        "adds or removes a file": 1,
        "changes no source file": 1,
    }
    assert project.json(*RUN, "--dry-run", "--cases", 1)["runs"] == 2


def test_a_folder_without_git_has_no_history(project):
    assert project.refused(*RUN, "--yes", "-C", project.home) == "not_git"


@pytest.mark.parametrize(
    ("path", "old", "new", "wanted"),
    [
        (
            "a.py",
            'def f(x):\n    """Halves.\n\n    Quickly."""\n    # kept\n    y = 1\n    return x\n',
            'def f(x):\n    """Halves.\n\n    Even 0."""\n    # kept\n    y = 1\n'
            '    # x may be None\n    return x or "#"  # why\n',
            'def f(x):\n    # kept\n    y = 1\n    return x or "#"\n',
        ),
        (
            "a.c",
            "#define N 1\r\nint x;\r\n",
            "#define N 2\r\n/* One is\r\n   too few. */\r\nint x; // why\r\n",
            "#define N 2\r\nint x;\r\n",
        ),
    ],
)
def test_no_comment_tells_which_way_a_fix_is_turned(path, old, new, wanted):
    before, after = without_changed_comments(path, old, new)
    assert after == wanted and "Halves" not in before


def test_what_is_no_defect_is_passed_over(project):
    commit(project, "Start", **{f"{name}.py": BROKEN for name in "abcde"})
    typed = "import typing as t\n" + BROKEN.replace("(values):", "(values: t.Any) -> float:")
    commit(project, "Fix mean", **{"a.py": typed})
    commit(project, "Fix mean", **{"b.py": BROKEN.replace("    ret", '    """Mean."""\n    ret')})
    commit(project, "Fix CI", **{"c.py": "IS_MAC = 1\n" + BROKEN, "tests/c.py": "IS_MAC\n"})
    commit(project, "Fix mean", **{"d.py": FIXED})
    commit(project, "Go back", **{"d.py": BROKEN + "MORE = 1\n"})
    commit(project, "Fix mean", **{"e.py": FIXED.replace(GUARD, f"    # Fixes a crash.\n{GUARD}")})
    found = history.harvest(project.context(), 20)
    assert [case.twins["defect"].before for case in found.cases] == [{"e.py": FIXED}]
    assert found.skipped == {
        "only comments, layout or types": 2,
        "only tests use what it changes": 1,
        "a later commit undid it": 1,
    }


@pytest.mark.slow
def test_a_fixs_own_test_decides_where_it_can_run(project):
    install(project, "bwrap")
    os.environ["PATH"] += os.pathsep + os.path.dirname(sys.executable)
    wanted = {
        "real": "assert mean([]) is None",
        "idle": "assert mean([1]) == 1",
        "broken": "__import__('pytest').raises(ZeroDivisionError, mean, [])",
        "unrunnable": "import not_installed",
    }
    commit(project, "Start", **{f"src/{name}.py": BROKEN for name in wanted})
    for name, line in wanted.items():
        test = f"from {name} import mean\ndef test_it():\n    {line}\n"
        commit(project, f"Fix {name}", **{f"src/{name}.py": FIXED, f"tests/test_{name}.py": test})
    preview = project.json(*RUN, "--dry-run")
    cases = [(case["about"], case["tested"]) for case in preview["cases"]]
    assert cases == [("Fix unrunnable", False), ("Fix real", True)]
    assert preview["skipped"] == {"its tests pass without it": 1, "it breaks a test": 1}
