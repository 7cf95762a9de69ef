"""Projects as they are really laid out, where a plain copy would test the unfixed code."""

import json
import subprocess
import sys
from pathlib import Path

import pathspec
import pytest

from tests.rig.proofs import edit, fixes, install, proves
from tests.rig.scripts import finding, says

pytestmark = pytest.mark.slow


def prove_and_fix(project, file, wrong, right, **proof):
    mended = edit(file, right, wrong)
    raised = says("FAIL", finding(file=file, line=None, quote=wrong))
    project.codex.plays(raised, proves(fix=[mended], **proof))
    project.claude.plays(fixes(mended))
    (found,) = project.start("r", "--prove")["findings"]
    assert found["proof"]["outcome"] == "proved", found["proof"]["runs"]
    assert project.json("fix", "r")[0]["fix"]["outcome"] == "verified"
    assert wrong in (project.root / file).read_text()
    return found["proof"]


def test_pytest_in_an_editable_install_of_a_real_package_with_a_planted_bug(confined):
    source = Path(pathspec.__file__).parent
    for path in source.rglob("*.py"):
        confined.write(f"src/pathspec/{path.relative_to(source)}", path.read_bytes())
    confined.write(".gitignore", ".venv/\n")
    confined.commit()
    right, wrong = "if norm_file.startswith('/'):", "if norm_file.startswith('//'):"
    util = confined.root / "src/pathspec/util.py"
    assert util.read_text().count(right) == 1
    util.write_text(util.read_text().replace(right, wrong))

    venv = confined.root / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    # As `pip install -e` leaves it; and pytest from where these tests have it.
    (next(venv.glob("lib/*/site-packages")) / "own.pth").write_text(
        f"{confined.root}/src\n{Path(pytest.__file__).parents[1]}\n"
    )
    borrowed = str(Path(pytest.__file__).parents[1])
    confined.configure(f"proof.readable = {json.dumps([borrowed])}\n")
    test = (
        "from pathspec.util import normalize_file\n\n\n"
        "def test_absolute():\n    assert normalize_file('/a/b') == 'a/b'\n"
    )
    command = "python -m pytest -q tests/test_absolute.py"
    proof = prove_and_fix(
        confined,
        "src/pathspec/util.py",
        wrong,
        right,
        test=test,
        command=command,
        path="tests/test_absolute.py",
    )
    assert proof["introduced"] and "1 failed" in proof["runs"][0]["output"]


def test_node_in_a_workspace_whose_links_point_at_the_project(confined):
    install(confined, "node")
    confined.write(".gitignore", "node_modules/\n")
    confined.write("package.json", '{"workspaces": ["packages/*"]}')
    confined.write("packages/sum/index.js", "module.exports = (a, b) => a - b;\n")
    confined.write("packages/app/index.js", "exports.twice = (n) => require('@w/sum')(n, n);\n")
    confined.write("packages/app/node_modules/four/index.js", "module.exports = 4;\n")
    (confined.root / "node_modules/@w").mkdir(parents=True)
    (confined.root / "node_modules/@w/sum").symlink_to("../../packages/sum")
    test = "require('node:assert').equal(require('.').twice(2), require('four'));\n"
    path = "packages/app/twice.test.js"
    prove_and_fix(
        confined,
        "packages/sum/index.js",
        "a - b",
        "a + b",
        test=test,
        command=f"node --test {path}",
        path=path,
    )


def test_c_under_make_is_built_afresh_for_each_run(confined):
    install(confined, "make", "cc", "as", "ld")
    confined.write("Makefile", "%: %.c clamp.o\n\t$(CC) -o $@ $^\n")
    confined.write("clamp.c", "int clamp(int n) { return n > 9 ? 10 : n; }\n")
    test = "int clamp(int);\nint main(void) { return clamp(10) != 9; }\n"
    command = "make clamp.o tests/clamp_test && tests/clamp_test"
    prove_and_fix(
        confined, "clamp.c", "? 10", "? 9", test=test, command=command, path="tests/clamp_test.c"
    )
