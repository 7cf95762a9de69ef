"""Every shipped defect is real, its twin is free of it, and only the code tells them apart."""

import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest

from xreview_tui.insights.calibration import corpus, oracle

SOURCES = corpus.sources()
CASES = {case.name: case for case in corpus.shipped()}
# Found before the tests narrow PATH.
TOOLS = {name: shutil.which(name) for name in ("node", "cc", "bash", "chmod")}
TOOL_PATH = ":".join(sorted({path.rpartition("/")[0] for path in TOOLS.values() if path}))


def commands(language):
    """The proof's file, and what runs it."""
    return {
        "python": ("proof.py", [[sys.executable, "-BES", "proof.py"]]),
        "javascript": ("proof.js", [[TOOLS["node"], "proof.js"]]),
        "c": (
            "proof.c",
            [[TOOLS["cc"], "-Wall", "-Werror", "proof.c", "-o", "proof"], ["./proof"]],
        ),
        "bash": ("proof.sh", [[TOOLS["bash"], "proof.sh"]]),
    }[language]


def prove(name, variant, folder):
    script, steps = commands(CASES[name].language)
    for path, text in (CASES[name].twins[variant].after | {script: SOURCES[name].proof}).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    for step in steps:
        assert step[0], f"the {CASES[name].language} proofs need one of {list(TOOLS)} installed"
        done = subprocess.run(
            step, cwd=folder, env={"PATH": TOOL_PATH}, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0 or step is steps[-1], done.stderr
    return done


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_the_proof_passes_on_the_twin_and_fails_on_the_defect(name, tmp_path):
    clean = prove(name, "control", tmp_path / "a")
    assert clean.returncode == 0, clean.stderr
    flawed = prove(name, "defect", tmp_path / "b")
    assert flawed.returncode != 0
    # By an assertion, and not because the code is broken outright.
    assert re.search(r"AssertionError|[Aa]ssertion.* failed", flawed.stderr), flawed.stderr


def test_the_corpus_is_as_large_and_as_varied_as_the_docs_say():
    assert Counter(case.language for case in CASES.values()) == {
        "python": 10,
        "javascript": 8,
        "c": 4,
        "bash": 4,
    }
    assert len({case.kind for case in CASES.values()}) >= 12
    assert len({case.language for case in corpus.shipped()[:4]}) == 4


@pytest.mark.parametrize("name", CASES)
def test_the_twins_differ_in_a_small_part_of_one_change(name):
    flawed, clean = CASES[name].twins["defect"], CASES[name].twins["control"]
    assert flawed.before == clean.before
    assert flawed.after.keys() == clean.after.keys()
    marked = "\n".join(SOURCES[name].files.values()).split("\n")
    own = [line for line in marked if line[:1] in ("!", "=")]
    assert 0 < len(own) < sum(line[:1] in ("+", "-") for line in marked)
    assert not any(re.search(r"#|//|/\*", line) for line in own), "a comment could tell"
    shown = "\n".join([CASES[name].task, *flawed.after, *flawed.after.values(), *own])
    assert not re.search(r"(?i)\b(bug|defect|fixme|todo|planted|seeded|twin|proof)", shown)


@pytest.mark.parametrize("name", CASES)
def test_the_oracle_finds_the_lines_that_the_case_marks(name):
    case = CASES[name]
    ((path, site),) = oracle.sites(case, "defect").items()
    lines = [line for line in SOURCES[name].files[path].splitlines() if line[:1] not in ("-", "=")]
    planted = {number for number, line in enumerate(lines, 1) if line[:1] == "!"}
    assert planted
    assert planted <= site.lines
    assert all(any(part in line for line in lines) for part in case.also)


def test_length_does_not_tell_the_twins_apart():
    def length(case, variant):
        return sum(map(len, case.twins[variant].after.values()))

    longer = sum(length(case, "defect") > length(case, "control") for case in CASES.values())
    assert 1 / 3 <= longer / len(CASES) <= 2 / 3
