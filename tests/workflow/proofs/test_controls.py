"""The altered files that control a proof, and what is concluded from its runs."""

from itertools import count, product

import pytest

from xreview_tui.core.proofs import Cases, Run
from xreview_tui.workflow.proofs.rules import bodies, controls, names
from xreview_tui.workflow.proofs.rules.junit import read_report
from xreview_tui.workflow.proofs.rules.outcomes import Checked, Trial, judge_fix, judge_test
from xreview_tui.workflow.proofs.rules.proposals import scripts_of

BEFORE, AFTER = {"a.py": "x = 1\n"}, {"a.py": "x = 2\n"}
TESTS = {"test_a.py": "import a\n\n\ndef test_x():\n    assert a.x == 2\n"}


def run(code, cases=None):
    return Run("it", "cmd", code, problem="it did not finish" if code is None else "", cases=cases)


def judged(codes, seconds=0, tests=TESTS, before=BEFORE, after=AFTER):
    """Judge a test that answers the fatal, failing and empty controls well, and else `codes`."""
    left = iter(codes)

    def runner(name, _):
        if "fatal" in name or "failing" in name:
            return run(1)
        return run(0 if "left out" in name else next(left))

    return judge_test(Trial(runner, tests, count(0, seconds).__next__), before, after, Checked)


@pytest.mark.parametrize(
    ("codes", "outcome", "reason"),
    [
        ([1, 0] * 5, "proved", "fails 5 times, and passes 5 times with the fix; no check was run"),
        ([-11, 0] * 5, "proved", "fails 5 times"),
        ([0] * 4, "not_reproduced", "passes"),
        ([0, 0, 1], "inconclusive", "flaky"),
        ([1, 1], "inconclusive", "both ways"),
        ([1, 0, 0], "inconclusive", "flaky"),
        ([None], "inconclusive", "did not finish"),
        ([127], "inconclusive", "could not start"),
        ([-9], "inconclusive", "killed"),
        ([1, 0, 137], "inconclusive", "killed"),
        ([1, 0, None], "inconclusive", "did not finish"),
        ([1, 126], "inconclusive", "with the fix"),
    ],
)
def test_what_the_runs_of_a_test_show(codes, outcome, reason):
    got, why = judged(codes)
    assert got == outcome and reason in why


@pytest.mark.slow
def test_of_all_the_ways_that_a_coin_can_fall_one_proves():
    outcomes = [judged(falls)[0] for falls in product((0, 1), repeat=10)]
    assert outcomes.count("proved") == 1


def test_a_slow_test_gets_fewer_runs_and_a_missing_control_is_named():
    assert "fails twice, and passes twice" in judged([1, 0] * 2, seconds=30)[1]
    data = {"before": {"a.json": "1\n"}, "after": {"a.json": "2\n"}}
    outcome, why = judged([1, 0] * 4, tests={"a_test.c": "int main(){}"}, **data)
    assert outcome == "proved" and "fails 4 times" in why
    assert "no control could be built to show that it runs to its end" in why and "a.json" in why


@pytest.mark.parametrize(
    ("with_fix", "without", "outcome", "reason"),
    [
        (run(0), None, "unverified", "the checks pass"),
        (run(1), run(0), "failed", "passes without the fix, but not with it: it exited with 1"),
        (run(None), run(0), "failed", "did not finish"),
        (run(1), run(1), "unverified", "says nothing, since without the fix it fails too"),
        (run(127), run(127), "unverified", "says nothing, since without the fix it could not"),
        (run(0, Cases(1, 1, 0, ())), run(0, Cases(2, 0, 0, ())), "failed", "skips tests"),
        (run(0, Cases(1, 1, 0, ())), run(0, Cases(1, 1, 0, ())), "unverified", "the checks pass"),
    ],
)
def test_a_check_is_judged_against_its_run_without_the_fix(with_fix, without, outcome, reason):
    checked = Checked()
    checked.add(with_fix, lambda: without)
    got, why = judge_fix(checked, None)
    assert got == outcome and reason in why


@pytest.mark.parametrize(
    ("path", "before", "after", "changes"),
    [
        ("a.py", "x = 1\n", "# fixed\n\nx = 1  # fixed\n", False),
        ("a.js", "f();\r\n", "/* fixed\r\n */\r\nf(); // so\r\n", False),
        ("a.py", "if a:\n    b\nc\n", "if a:\n    b\n    c\n", True),
        ("a.py", 'x = """a\n"""\n', 'x = """a\n\n"""\n', True),
        ("a.py", 'x = "a"\n', 'x = "a # b"\n', True),
        ("a.c", "#define N 1\n", "#define N 2\n", True),
        ("a.unknown", "a\n", "b\n", True),
    ],
)
def test_a_comment_is_no_change_of_code(path, before, after, changes):
    assert controls.changes_code(path, before, after) == changes


@pytest.mark.parametrize(
    ("path", "text", "other", "commented"),
    [
        ("a.py", "\ufeffa\r\nb\r\n", "\ufeffc\r\nb\r\n", "\ufeff# c\na\r\nb\r\n"),
        ("a.py", 's = """\na\n"""', 's = """\nb\n"""', 's = """\na\n"""\n# b\n'),
        ("a.py", "x = \\\n 1\n", "x = \\\n 2\n", "x = \\\n 1\n #  2\n"),
        ("a.c", "int a;\n", "int b;\n", "// int b;\nint a;\n"),
        ("a.js", "a();\n", "b();\n", "// b();\na();\n"),
        ("a.sql", "select 1;\n", "select 2;\n", "-- select 2;\nselect 1;\n"),
        ("a.sh", "#!/bin/sh\n", "#!/bin/bash\n", "#!/bin/sh\n# #!/bin/bash\n"),
        ("a.json", "1\n", "2\n", None),
    ],
)
def test_the_other_sides_lines_go_where_they_are_only_comments(path, text, other, commented):
    assert controls.with_comments(path, text, other) == commented


@pytest.mark.parametrize(
    ("path", "before", "after", "brought"),
    [
        ("a.py", "# TODO: x\n", "\ufeffx: int = 1\r\n", True),
        ("a.py", "def f(a): pass\n", "def f(a, x=0): pass\n", True),
        ("a.py", "", "class A:\n    def f(self):\n        self.x = 1\n", True),
        ("a.py", "def f():\n    x()\n", "def x():\n    pass\n", False),
        ("a.py", "", "def f(db):\n    db.x()\n    get(x=1)\n    x = 'def x'\n", False),
        ("a.js", "", "class A {\n  async x(a) {}\n}\n", True),
        ("a.js", "", "const a = {\n  x: (b) => b,\n};\n", True),
        ("a.js", "function x() {}\n", "export function x() {}\n", True),
        ("a.js", "let x;\nmodule.exports = {};\n", "let x;\nmodule.exports = { x };\n", True),
        ("a.js", "", "if (res.x) {\n  fetch(url, { x });\n}\n", False),
        ("a.go", "", "func (a *A) x() int {\n}\n", True),
        ("a.sh", "", "x() {\n  :\n}\n", True),
    ],
)
def test_a_fix_brings_the_names_that_it_defines_and_not_those_it_calls(
    path, before, after, brought
):
    assert ("x" in names.brought({path: before}, {path: after})) == brought
    assert names.renamed_in_code("unused", {path: after}) == {path: after}


def test_the_end_of_the_test_that_failed_is_found():
    python = (
        "class A:\n    def test_a(self):\n        pass\n\n"
        "    def test_ab(self):\n        with raises(E):\n            f('''\n''')\n\nmain()\n"
    )
    tests = {"test_a.py": python, "tests/helper.py": "x = 1\n"}
    (ended,) = bodies.failing_at_the_end(tests, bodies.that_failed(tests, "E test_ab")).values()
    assert ended == python.replace(
        "''')\n", "''')\n        raise AssertionError(\"the end of the test\")\n"
    )
    script = "describe('s', () => { it.each([[1]])('a }', (n) => { f({}) /* } */ }, 50) })\n"
    tests = {"a.test.ts": script}
    (ended,) = bodies.failing_at_the_end(tests, bodies.bodies(tests)).values()
    assert ended.replace('\n;throw new Error("the end of the test");\n', "END") == script.replace(
        "*/ }", "*/ END}"
    )
    bare = {"a.test.js": "test('a', () => equal(f(), {}));\n"}
    assert not bodies.emptied(bare) and not bodies.failing_at_the_end(bare, bodies.bodies(bare))


def test_a_junit_report_is_read_and_nothing_else():
    cases = "".join(
        f'<testcase name="t">{inside}</testcase>'
        for inside in ("", "<system-out/>", "<skipped/>", "<error/>", "<failure/>")
    )
    assert read_report(f"<testsuites>{cases}</testsuites>".encode()) == Cases(2, 1, 1, ("t",))
    entity = b'<!DOCTYPE a [<!ENTITY b "c">]><testsuite/>'
    assert [read_report(data) for data in (b"", b"<project/>", b"<testsuite", entity)] == [None] * 4


def test_a_check_runs_its_scripts_and_not_its_arguments():
    assert scripts_of("A=1 ./ci/a.sh x.py && bash -e b.sh; ruff c.py") == {
        "ci/a.sh",
        "b.sh",
        "ruff",
    }
