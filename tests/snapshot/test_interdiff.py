"""The difference between two diffs of one piece of work."""

import random

import pytest

from xreview_tui.core import diffs
from xreview_tui.snapshot.diff import unified
from xreview_tui.snapshot.interdiff import interdiff, masked_again

BASE = "".join(f"line {number}\n" for number in range(1, 61))


def diff(old, new, mode=0o100644, name=b"a.py"):
    before = [] if old is None else [(b"a.py", 0o100644, old.encode())]
    return unified(before, [] if new is None else [(name, mode, new.encode())])


def edits(text):
    return [(one.sign, one.text) for one in diffs.parse(text) if one.sign != " "]


def test_on_one_base_it_is_the_edit_itself_with_true_line_numbers():
    first = BASE.replace("line 5\n", "five\nfive more\n").replace("line 30\n", "thirty\n")
    second = first.replace("thirty\n", "line 30\n").replace("line 55\n", "")
    (text,) = interdiff(diff(BASE, first), diff(BASE, second)).values()
    assert edits(text) == [("-", "thirty"), ("+", "line 30"), ("-", "line 55")]
    assert [one.new for one in diffs.parse(text) if one.sign == "+"] == [31]
    assert "five" not in text and "(line" not in text


def test_a_rebase_brings_in_nobody_elses_code():
    mine = BASE.replace("line 20\n", "twenty\n").replace("line 50\n", "fifty\n")
    then = diff(BASE, mine)
    assert interdiff(then, diff(f"theirs\n{BASE}", f"theirs\n{mine}")) == {}
    edited = mine.replace("fifty", "FIFTY")
    (text,) = interdiff(then, diff(f"theirs\n{BASE}", f"theirs\n{edited}")).values()
    assert "+FIFTY" in text and "-fifty" in text and "theirs" not in text and "twenty" not in text


def test_an_edit_that_moves_to_a_place_that_looks_the_same_is_new():
    block = "a\n" * 8 + "check()\n" + "b\n" * 8
    without = block.replace("check()\n", "")
    assert interdiff(diff(block * 2, without + block), diff(block * 2, block + without))


def test_a_rename_or_a_new_mode_shows_the_files_whole_diff():
    mine = BASE.replace("line 20\n", "twenty\n")
    then, executable = diff(BASE, mine), diff(BASE, mine, mode=0o100755)
    renamed = diff(BASE, mine, name=b"b.py")
    assert interdiff(then, executable) == executable
    assert interdiff(then, renamed)["b.py"] == renamed["b.py"]
    assert "no longer: new mode 100755" in interdiff(diff(BASE, BASE, mode=0o100755), {})["a.py"]


def test_a_file_that_leaves_the_change_is_shown_in_reverse():
    assert edits(interdiff(diff(None, "guard()\n"), {})["a.py"]) == [("-", "guard()")]
    assert edits(interdiff(diff("old()\n", None), {})["a.py"]) == [("+", "old()")]


@pytest.mark.parametrize("other", ["x\ny", "x\r\ny\r\n", "\0\1\2\3"])
def test_line_ends_and_binary_content_are_differences_too(other):
    assert interdiff(diff(None, "x\ny\n"), diff(None, other))
    assert interdiff(diff(None, other), diff(None, other + "\1"))


def test_an_earlier_diff_is_masked_line_by_line():
    (section,) = diff("key\n", "key\nkey 2\n").values()
    hidden = masked_again(section, lambda data: data.replace(b"key", b"***"))
    assert hidden == section.replace("key", "***")
    assert masked_again(section, lambda data: b"") is None


@pytest.mark.slow
def test_applied_to_the_earlier_version_it_gives_the_present_one():
    chance = random.Random(1)

    def edited(lines):
        lines = [*lines]
        for _ in range(chance.randint(1, 4)):
            at = chance.randint(0, len(lines))
            new = [f"new {chance.random()}" for _ in range(chance.randint(0, 3))]
            lines[at : at + chance.randint(0, 3)] = new
        return lines

    base = BASE.splitlines()
    for _ in range(30):
        then = edited(base)
        now = edited(chance.choice([then, base]))
        pair = [diff(BASE, "\n".join(lines) + "\n") for lines in (then, now)]
        if not all(pair):
            continue
        lines = diffs.parse(interdiff(*pair).get("a.py", ""))
        assert [one.text for one in diffs.with_context(lines, now) if one.sign != "+"] == then
