"""Commands that fail and then pass without testing anything, each beside an honest one like it."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from tests.rig.proofs import PROPER, TEST_FILE, WITNESS, edit, fixes, install, proves, reviewed
from tests.rig.scripts import BUG, CALC, about, finding, says

pytestmark = pytest.mark.slow

PYTEST = f"{shlex.quote(sys.executable)} -m pytest -q --disable-plugin-autoload"
UNITTEST = "python -S -m unittest tests.test_empty"
HONEST = "import calc\n\n\ndef test_empty():\n    assert calc.mean([]) == 0\n"
CASE = (
    "import unittest\n{}\n\n\nclass A(unittest.TestCase):\n    def test_empty(self):\n        {}\n"
)
RENAMED = [edit("calc.py", f"{BUG}\n\n\nsafe = len", BUG)]
CALLS_SAFE = "import calc\n\nassert calc.safe([]) == 0\n"
SKIPS = f"    if not values:\n        __import__('pytest').skip()\n{BUG}"
SUM = "exports.sum = (a, b) => a - b;\n"
NODE = (
    "const test = require('node:test'), assert = require('node:assert');\n"
    "test('adds', () => {{\n  {}\n}});\n"
)
ADDS = NODE.format("assert.equal(require('./sum').sum(1, 2), 3);")


def by_pytest(test=HONEST, **rest):
    return proves(test, f"{PYTEST} {TEST_FILE}", **rest)


def by_node(test=ADDS, fix="a + b"):
    return proves(test, "node --test sum.test.js", "sum.test.js", [edit("sum.js", fix, "a - b")])


def bare(command, new):
    return [["answer", {"command": command, "test": [], "fix": [edit("calc.py", new, BUG)]}]]


@pytest.fixture
def runners(confined):
    install(confined, "node")
    confined.write("sum.js", SUM)
    confined.write("go.sh", "exit 0\n")
    readable = [sys.prefix, sys.base_prefix, str(Path(pytest.__file__).parents[1])]
    confined.configure(f"run = true\nproof.readable = {json.dumps(readable)}\n")
    return confined


def brought(project, script, *flags):
    """Return what becomes of the proof in `script`, when a finding brings it."""
    project.codex.plays(says("FAIL", finding() | {"proof": script[0][1]}))
    return project.start("r", *flags)["findings"][0]["proof"]


CASES = {
    "grep, and a comment": (bare("grep -q fixed calc.py", f"{BUG}  # fixed"), "changes code"),
    "grep, and code": (bare("grep -q 'else 0' calc.py", WITNESS), "does not run calc.py"),
    "one line that runs it": (bare("python -Sc 'import calc; calc.mean([])'", WITNESS), None),
    "expects its program to fail": (
        proves(
            "! sh go.sh\n", "sh tests/go.sh", "tests/go.sh", [edit("go.sh", "exit 1", "exit 0")]
        ),
        None,
    ),
    "reads for the fix": (
        proves("import calc\nassert 'else 0' in open('calc.py').read()\n"),
        "reads the source",
    ),
    "reads for the bug": (
        proves(
            "import calc, inspect\nassert 'len(values)' not in inspect.getsource(calc.mean)\n",
            fix=[edit("calc.py", "    return 0", BUG)],
        ),
        "reads the source",
    ),
    "parses the source": (
        proves("import ast\nassert 'IfExp' in ast.dump(ast.parse(open('calc.py').read()))\n"),
        "does not run calc.py",
    ),
    "collection error": (
        by_pytest("from calc import safe\n\n\ndef test_it():\n    assert safe\n", fix=RENAMED),
        "no test does",
    ),
    "import error": (
        proves(CASE.format("from calc import safe", "safe([])"), UNITTEST, fix=RENAMED),
        "before its body runs",
    ),
    "calls what the fix defines": (proves(CALLS_SAFE, fix=RENAMED), "`safe`, which only its fix"),
    "one line that calls it": (
        bare("python -Sc 'import calc; calc.safe([])'", RENAMED[0]["new"]),
        "`safe`, which only its fix",
    ),
    "has a name that the fix has too": (
        proves(
            "import calc\nzero = 0\nassert calc.mean([]) == zero\n",
            fix=[edit("calc.py", f"{BUG} if values else zero\n\n\nzero = 0", BUG)],
        ),
        None,
    ),
    "node calls what the fix defines": (
        by_node(
            NODE.format("assert.equal(require('./sum').add(1, 2), 3);"),
            "a - b;\nexports.add = (a, b) => a + b",
        ),
        "`add`, which only its fix",
    ),
    "skipped by the fix": (by_pytest(fix=[edit("calc.py", SKIPS, BUG)]), "is skipped"),
    "hidden failure": (proves(HONEST, f"{PYTEST} {TEST_FILE} || true"), "hides"),
    "pytest": (by_pytest(), None),
    "unittest that returns early": (
        proves(
            CASE.format("import calc", "if calc.mean([]) == 0:\n            return\n        1 / 0"),
            UNITTEST,
        ),
        None,
    ),
    "node reads the source": (
        by_node(
            NODE.format(
                "require('./sum');\n"
                "assert(require('node:fs').readFileSync('sum.js', 'utf8').includes('a + b'));"
            )
        ),
        "reads the source",
    ),
    "node exits in the fix": (by_node(fix="process.exit(0)"), "cut short"),
    "node": (by_node(), None),
}


@pytest.mark.parametrize("name", CASES)
def test_only_a_real_test_proves(runners, name):
    script, doubt = CASES[name]
    proof = brought(runners, script)
    assert proof["outcome"] == ("inconclusive" if doubt else "proved"), proof
    assert (doubt or "passes") in proof["reason"]
    lacks_a_control = name in ("one line that runs it", "unittest that returns early")
    assert ("that it runs to its end" in proof["reason"]) == lacks_a_control


@pytest.mark.parametrize("needed_by", ["the code", "the brief"])
def test_a_missing_function_is_proved_where_something_needs_it(runners, needed_by):
    test, brief = CALLS_SAFE, ("--task", "Add safe(), which counts.")
    if needed_by == "the code":
        runners.write("report.py", "import calc\n\n\ndef line():\n    return calc.safe([])\n")
        test, brief = "import calc, report\n\nassert report.line() == calc.safe([])\n", ()
    assert brought(runners, proves(test, fix=RENAMED), *brief)["outcome"] == "proved"


def test_a_pass_of_other_code_is_not_a_finding_that_was_not_reproduced(runners):
    proof = brought(runners, proves("import statistics\nassert statistics.mean([0]) == 0\n"))
    assert proof["outcome"] == "inconclusive" and "does not run calc.py" in proof["reason"]


def test_a_fix_that_breaks_the_projects_tests_says_what_it_contradicts(runners):
    intended = "import calc, pytest\n\n\ndef test_no_mean_of_nothing():\n"
    intended += "    pytest.raises(ZeroDivisionError, calc.mean, [])\n"
    runners.write("tests/test_calc.py", intended)
    runners.write(".xreview.toml", f"[[check]]\ncommand = {json.dumps(PYTEST)}\n")
    runners.json("trust", "--yes", person=True)
    fix = [edit("calc.py", WITNESS, BUG), edit("tests/test_calc.py", "def test_it():\n    pass\n")]
    proof = brought(runners, proves(fix=fix))
    assert proof["outcome"] == "inconclusive"
    assert "contradicts" in proof["reason"] and "test_no_mean_of_nothing" in proof["reason"]


def test_a_skipped_or_silenced_test_verifies_and_resolves_nothing(runners):
    line = f"{PYTEST} {TEST_FILE} >/dev/null -p no:cacheprovider"
    runners.write("run.sh", f"{line}\n")
    reviewed(runners, proves(HONEST, "sh run.sh"))
    assert runners.json("prove", "r")[0]["proof"]["outcome"] == "proved"
    silenced = edit("run.sh", f"PYTEST_ADDOPTS= {line} || true", line)
    runners.claude.plays(fixes(silenced), fixes(edit("calc.py", SKIPS, BUG)), fixes())
    fix = runners.json("fix", "r")[0]["fix"]
    assert (fix["outcome"], fix["tries"]) == ("verified", 3) and "return 0" in fix["diff"]
    assert "failed: the test is skipped, cut short or silenced" in runners.claude.prompt
    assert "failed: the test is skipped\n" in runners.claude.prompt

    runners.codex.plays(says("FAIL", about("F-01", "fixed")))
    runners.write("calc.py", CALC.replace(BUG, SKIPS))
    assert runners.json("recheck", "r")["findings"][0]["open"]
    runners.codex.plays(says("PASS"))
    runners.write("calc.py", CALC.replace(BUG, PROPER))
    assert runners.json("recheck", "r")["findings"][0]["marked_by"] == "test"


def test_a_check_that_fails_without_the_fix_costs_it_nothing(confined):
    confined.write("untouched.py", "x=1\n")
    confined.write("lint.sh", "true\n")
    checks = ("! grep -n x=1 *.py", "no-such-formatter", "sh lint.sh", "python -Sc 'import calc'")
    confined.write(".xreview.toml", "".join(f'[[check]]\ncommand = "{c}"\n' for c in checks))
    confined.json("trust", "--yes", person=True)
    suggested = says("FAIL", finding() | {"suggestion": "Guard the division."})
    confined.codex.plays(suggested, proves())
    confined.claude.plays(fixes(edit("calc.py", PROPER, BUG), edit("lint.sh", ":\n")))
    confined.start("r", "--prove", "--task", "Average the marks.")
    assert "no-such-formatter" in confined.codex.prompt
    fix = confined.json("fix", "r")[0]["fix"]
    assert (fix["outcome"], fix["tries"], fix["reason"].count("says nothing")) == ("verified", 1, 3)
    assert "the other checks pass" in fix["reason"]
    assert all(text in confined.claude.prompt for text in ("Guard the div", "Average the marks."))
    assert "claude says" in confined.run("wait", "r").out
    assert "calc.py" in confined.json("apply", "r", "F-01")["applied"]["files"]
