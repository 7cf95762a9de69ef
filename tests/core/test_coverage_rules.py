"""What counts as having been shown a change."""

import os
import subprocess

import pytest

from xreview_tui.core.definitions import enclosing
from xreview_tui.core.file_kinds import classify
from xreview_tui.core.reading import ReadTracker
from xreview_tui.core.settings import GateSettings
from xreview_tui.prompts import filling
from xreview_tui.reviewers import events
from xreview_tui.reviewers.shell import examine
from xreview_tui.runtime.live import LiveState
from xreview_tui.runtime.tally import Tally
from xreview_tui.snapshot.diff import unified

OLD = "".join(f"value_{n} = {n}\n" for n in range(1, 61))
NEW = OLD.replace("value_10 = 10", "value_10 = -1").replace("value_50 = 50", "value_50 = -1")


def diff_of(old, new, path=b"src/a b.py"):
    return unified([(path, 0o100644, old.encode())], [(path, 0o100644, new.encode())])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    (top := tmp_path_factory.mktemp("copy")).joinpath("src").mkdir()
    (top / "src/a b.py").write_text(NEW)
    return top, diff_of(OLD, NEW)


SEEN = r"""
cat 'src/a b.py'
cd src && /bin/cat -n a\ b.py 2>/dev/null
nl -ba "src/a b.py" | sed -n '1,200p'
sed -n '1,9p' src/a*.py; sed -n '10,$p' src/*.py
head -n 20 ./src/a?b.py && tail -n 20 < "$PWD/src/a b.py"
awk 'NR>=1 && NR<=55 {print NR ": " $0}' 'src/a b.py'
for f in src/*; do echo "== $f"; cat "$f"; done
find . -name '*.py' -exec cat {} +
cat 'src/a b.py' missing.py
(cd src; ls); cat 'src/a b.py'
cd src; cd ..; cat 'src/a b.py'
cd src; cd - >/dev/null; cat 'src/a b.py'
cd "$PWD/src" && cat ../src/a*.py
"""
UNSEEN = r"""
cd . && ls
ls src/* | head
grep -n . 'src/a b.py'
grep -n -C99 value 'src/a b.py' | head -n 99
cat 'src/a b.py' | grep value
cat 'src/a b.py' | wc -l
cat 'src/a b.py' > /dev/null
sed -n '1,49p' 'src/a b.py'
false && cat 'src/a b.py'
echo cat 'src/a b.py'
"""


@pytest.mark.parametrize("command", (SEEN + UNSEEN).replace("\n\n", "\n").strip().split("\n"))
def test_a_command_shows_the_change_if_it_reads_and_prints_it(folder, command):
    top, diff = folder
    options = {"cwd": top, "env": {"PATH": os.defpath}, "capture_output": True, "text": True}
    printed = subprocess.run(command, shell=True, **options).stdout
    tracker = ReadTracker(1, dict.fromkeys(diff, "source"), lambda: diff)
    tracker.read(examine(command)[1], printed)
    assert tracker.is_complete == (command in SEEN.split("\n"))


def test_a_listing_shows_no_content_and_a_search_is_no_read():
    assert examine("cd . && ls -la; rg --files | head") == (False, ())
    assert examine("rg -n mean calc.py") == (True, ())


def test_reads_add_up_and_a_line_elsewhere_does_not_stand_in():
    diff = diff_of(f"return\n{OLD}end\n", f"return\n{OLD}return\n")
    tracker = ReadTracker(1, dict.fromkeys(diff, "source"), lambda: diff)
    tracker.read(["a b.py"], "return\nvalue_1 = 1\nvalue_2 = 2")
    tracker.read(["other.py"], "value_59 = 59\nvalue_60 = 60\nreturn")
    assert str(tracker.coverage()) == "saw 0 of 1 changed file; not src/a b.py (source)"
    tracker.read(["a b.py"], "61\tvalue_60 = 60\n62\treturn")
    assert tracker.is_complete


def test_a_bare_removal_does_not_show_in_the_new_file():
    diff = diff_of(OLD, new := OLD.replace("value_30 = 30\n", ""))
    tracker = ReadTracker(1, dict.fromkeys(diff, "source"), lambda: diff)
    tracker.read(["*"], new)
    assert not tracker.is_complete
    tracker.read(["*"], diff["src/a b.py"])
    assert tracker.is_complete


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


@pytest.mark.parametrize(
    ("source", "name"),
    [
        (
            "class Cart:\n    def total(\n        self,\n    ):\n        if x:\n            EDIT",
            "total",
        ),
        ("class Cart:\n    def __init__(self):\n        EDIT", "Cart"),
        ("LIMITS = {\n    'a': EDIT", "LIMITS"),
        ("export const load = async () => {\n  items.map(function (x) {\n    EDIT", "load"),
        ("class Cart {\n  async total(a) {\n    if (a) {\n      EDIT", "total"),
        ("func (c *Cart) Total() int {\n\tEDIT", "Total"),
        ("pub(crate) async fn total() {\n    EDIT", "total"),
        ("static char *ring_grow(int n)\n{\n    while (n) {\n        EDIT", "ring_grow"),
        ("def other():\n    pass\nprint(EDIT)", None),
    ],
)
def test_the_definition_around_a_changed_line(source, name):
    lines = source.split("\n")
    assert [found for found, _ in enclosing(lines, {len(lines)})] == [name] * bool(name)


@pytest.mark.parametrize(
    "command",
    [
        "cat /private/w/.xreview/base/a.py",
        "cd .xreview/base && cat a.py",
        "cd .xreview; (cd base; nl -ba a.py)",
        'cd "$PWD/.xreview/base"; cat ./*.py',
    ],
)
def test_the_old_file_shows_no_new_line(command):
    old = "def run(admin):\n    if admin:\n        log()\n        delete_all()\n    return 1\n"
    new = old.replace("        delete_all", "    delete_all")
    removed = old.replace("        log()\n", "")
    for changed, is_seen in [(new, False), (removed, True)]:
        tracker = ReadTracker(
            1, {"a.py": "source"}, lambda text=changed: diff_of(old, text, b"a.py")
        )
        live = LiveState(turn=1, reviewer="codex", began=0, timeout_sec=60)
        tally = Tally(live, "/w", frozenset(), (), tracker)
        call = events.ToolCall("1", "shell", command, *examine(command))
        tally.take([call, events.ToolResult("1", "ok", old)])
        assert tracker.is_complete == is_seen
