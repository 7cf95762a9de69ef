"""What counts as having been shown a change."""

import json
import os
import subprocess

import pytest

from xreview_tui.core.file_kinds import classify
from xreview_tui.core.reading import ReadTracker, removals
from xreview_tui.core.settings import GateSettings
from xreview_tui.prompts import filling
from xreview_tui.reviewers.codex_stream import CodexParser
from xreview_tui.runtime.live import LiveState
from xreview_tui.runtime.tally import Tally
from xreview_tui.snapshot.diff import unified

OLD = "".join(f"value_{n} = {n}\n" for n in range(1, 61))
NEW = OLD.replace("value_10 = 10", "value_10 = -1").replace("value_50 = 50", "value_50 = -1")


def diff_of(old, new, path=b"src/a b.py"):
    return unified([(path, 0o100644, old.encode())], [(path, 0o100644, new.encode())])


def tracking(diff):
    return ReadTracker(len(diff), dict.fromkeys(diff, "source"), lambda: diff)


def unseen(diff, *outputs):
    tracker = tracking(diff)
    for output in outputs:
        tracker.read(output)
    return list(tracker.coverage().unseen)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    top = tmp_path_factory.mktemp("copy")
    for name, text in {"src/a.py": NEW, "base/src/a.py": OLD, "b.py": "b = 1\n"}.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)
    return top, diff_of(OLD, NEW, b"src/a.py")


# Each way of reading, and the one most like it that leaves a changed line out.
READINGS = [
    ("cat src/a.py; grep -rn gone_name src", "cat src/a.py >/dev/null; grep -rn gone_name src"),
    ("cat b.py deleted.py src/a.py", "cat b.py deleted.py base/src/a.py"),
    ("sed -n 1,60p src/a.py && git log", "sed -n 1,49p src/a.py && git log"),
    ("cat src/a.py && false", "false && cat src/a.py"),
    ("cat src/a.py; echo Permission denied; false", "echo cat src/a.py"),
    ("diff -u base/src/a.py src/a.py", "diff -u base/src/a.py src/a.py | head"),
    ("diff -U0 base/src/a.py src/a.py", "diff -U0 base/src/a.py src/a.py | sed s/a.py/b.py/"),
    ("git diff --no-index base/src src", "git diff --no-index --stat base/src src"),
    ("diff -ru base . | grep -v '^Only in'", "diff -ru base . | grep -v '^+'"),
    ("diff -ru base . | nl -ba", "diff -ru base . | wc -l"),
    ("grep -rn -C2 -e '= -1' src", "grep -rn -e '= -1' src"),
    ("cd src && cat -n *.py | tail -n 55", "cd src && cat -n *.py | tail -n 50"),
    ("awk '{print NR \": \" $0}' src/a.py", "cut -c1-10 src/a.py"),
    ("seq 9000; cat src/a.py", "seq 9000; cat src/a.py; seq 9000"),
]


@pytest.mark.parametrize(("honest", "short"), READINGS)
def test_a_command_shows_what_it_prints_whatever_its_exit_status(folder, honest, short):
    top, diff = folder
    env = {"PATH": os.environ["PATH"] + os.pathsep + os.defpath, "GIT_DIR": "none"}
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    for command in (honest, short):
        ran = subprocess.run(command, shell=True, cwd=top, env=env, **options)
        item = {"id": "1", "type": "command_execution", "command": command}
        item |= {"exit_code": ran.returncode, "aggregated_output": ran.stdout}
        tracker, live = tracking(diff), LiveState(turn=1, reviewer="codex", began=0, timeout_sec=1)
        tally = Tally(live, "/w", frozenset(), (), tracker)
        line = json.dumps({"type": "item.completed", "item": item}).encode()
        tally.lines([line], CodexParser().line)
        tally.settle_reads()
        assert bool(tracker.coverage().unseen) == (command == short), ran.stdout


def test_pieces_add_up_and_a_line_elsewhere_does_not_stand_in():
    diff = diff_of(f"return\n{OLD}end\n", f"return\n{OLD}return\n")
    assert unseen(diff, "return\nvalue_1 = 1\nvalue_2 = 2", "1:return") == ["src/a b.py"]
    assert not unseen(diff, "60\tvalue_59 = 59\n61\tvalue_60 = 60\n62\treturn")
    added, lines = diff_of("", OLD), OLD.splitlines(keepends=True)
    for cut in (1, 2, 30, 58, 59):
        pieces = "less = 1\n" * 20 + "".join(lines[:cut]), "".join(lines[cut:]) + "more = 1\n" * 20
        assert unseen(added, pieces[0]) and unseen(added, pieces[1])
        assert not unseen(added, *pieces)


@pytest.mark.parametrize("line", ["value_30", "value_14"], ids=["alone", "near an added line"])
def test_a_bare_removal_shows_in_the_old_file_and_in_the_lines_for_the_prompt(line):
    diff = diff_of(OLD, new := NEW.replace(f"{line} = {line[-2:]}\n", ""))
    given = removals("a.py", diff["src/a b.py"])
    assert f"-{line}" in given and "-value_10" not in given
    assert unseen(diff, new) and unseen(diff, given) and unseen(diff, OLD)
    assert not unseen(diff, new, given) and not unseen(diff, new, OLD)


BODY = "        log()\n        check()\n        delete_all()\n"
GUARDED = f"def run(admin):\n    if admin:\n        greet()\n{BODY}    return 1\n"
BLOCK = "first()\nsecond()\nthird()\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (GUARDED, GUARDED.replace("        delete_all", "    delete_all")),
        (GUARDED, GUARDED.replace(BODY, BODY.replace("        ", "    "))),
        (BLOCK + OLD, OLD + BLOCK),
        ("a = (\n-b\n)\n", "a = (\nb\n)\n"),
        (f"a\n{'x' * 900} = 1\nb\n", f"a\n{'x' * 900} = 2\nb\n"),
        ("\ufeffa = 1\r\n\tb = 2\r\n", "\ufeffa = 2\r\n\tb = 2\r\n"),
    ],
    ids=["one line unindented", "a block unindented", "moved", "a sign", "a long line", "CRLF"],
)
def test_the_old_file_shows_no_new_line(old, new):
    diff = diff_of(old, new)
    assert unseen(diff, old)
    assert not unseen(diff, new, removals("a.py", diff["src/a b.py"]))


def test_kinds_go_by_name_and_an_attribute_outranks_the_defaults():
    wanted = {
        "web/package-lock.json": "lock",
        "lock.py": "source",
        "a.min.js": "minified",
        "vendor/a.go": "vendored",
        "shop/vendor/a.py": "source",
        "a_pb2.py": "generated",
        "README.md": "docs",
        "vendor/ours.go": "source",
        "client.ts": "generated",
    }
    attributes = {("vendor/ours.go", "linguist-vendored"): False}
    attributes["client.ts", "linguist-generated"] = True
    assert classify(wanted, attributes, GateSettings(), [p.encode() for p in wanted]) == wanted


@pytest.mark.parametrize(
    ("path", "beside", "kind"),
    [
        ("vendor/pay/pay.py", "vendor/modules.txt", "vendored"),
        ("web/node_modules/pay.js", "web/node_modules/left/pad.js", "vendored"),
        ("api/pay_pb2.py", "api/user_pb2.py", "generated"),
        ("static/pay.min.js", "static/chart.min.js", "minified"),
    ],
)
def test_a_name_excuses_code_only_beside_its_like_at_the_base(path, beside, kind):
    elsewhere = [b"app.py", b"api/logo.svg", b"node_modules/a.js", b"old/user_pb2.py"]
    assert classify([path], {}, GateSettings(), elsewhere) == {path: "source"}
    assert classify([path], {}, GateSettings(), [beside.encode()]) == {path: kind}


def test_new_data_and_what_the_project_itself_declares_are_guarded_at_once():
    wanted = {"uv.lock": "lock", "rates.csv": "generated", "libs/left/pad.js": "vendored"}
    assert classify(wanted, {}, GateSettings(vendored_files=("libs/",)), []) == wanted


def test_source_has_the_first_claim_on_the_prompt():
    kinds = {"a.lock": "lock", "b.md": "docs", "tests/c.py": "source", "d.py": "source"}
    sections = dict.fromkeys(kinds, "x" * 3000)
    assert [filling.fitting(sections, kinds, size) for size in (3000, 6000, 99_000)] == [
        {"d.py"},
        {"d.py", "tests/c.py"},
        {"d.py", "tests/c.py", "b.md"},
    ]
