"""Which changes have the code that a finding cites."""

from difflib import unified_diff

import pytest

from xreview_tui.core.cited_code import has_cited_code, parse_change
from xreview_tui.core.grounding import cite

# Each word is a line.
BASE = {"a": "f check use g check use end", "b": "other return"}


def lines(words):
    return [f"{word}\n" for word in words.split()]


def diff(files):
    sections = {}
    for path, words in files.items():
        mode = "new file" if path not in BASE else "index" if words else "deleted file"
        hunks = "".join(unified_diff(lines(BASE.get(path, "")), lines(words), n=5))
        sections[path] = f"diff --git\n{mode}\n{hunks}"
    return sections


def has(failed, file, line, quote, other, end_line=None):
    source = "".join(lines((BASE | failed).get(file, "")))
    citation = cite(file, line, quote, source, diff(failed).get(file, ""), end_line)
    old = " ".join(BASE.values()).split()
    change, known = parse_change(diff(other)), parse_change(diff(failed))
    return has_cited_code(change, citation, known, lambda texts: texts - set(old))


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ({"new": "one bug two"}, True),
        ({"elsewhere": "bug"}, True),
        ({"b": "other bug return"}, True),
        ({"new": "one two"}, False),
        ({"new": "one bug_fixed two"}, False),
    ],
)
@pytest.mark.parametrize("quote", ["bug", "bu", None])
def test_an_added_line_is_known_under_any_path(other, expected, quote):
    assert has({"new": "one bug two"}, "new", 2, quote, other) is expected


def test_all_the_quoted_lines_must_be_added():
    failed = {"new": "one bug two"}
    assert has(failed, "new", 1, "one\nbug", {"x": "one bug"})
    assert not has(failed, "new", 1, "one\nbug", {"x": "one"})


def test_a_range_counts_where_the_quote_is_an_unchanged_line():
    assert has({"b": "other bug return more"}, "b", 1, "other", {"x": "bug"}, end_line=2)


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ({"a": "f return check use g check use end more"}, True),
        ({"a": "f check use g return check use end"}, False),
        ({"new": "return"}, False),
    ],
)
def test_a_line_that_the_base_has_counts_only_in_its_place(other, expected):
    assert has({"a": "f return check use g check use end"}, "a", 2, "return", other) is expected


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ({"a": "f use g check use end"}, True),
        ({"a": "f use g check use", "new": "x"}, True),
        ({"a": "f check use g use end"}, False),
        ({"a": "f use g check use end", "b": "other check return"}, False),
        ({"a": ""}, False),
    ],
)
def test_a_removal_is_that_of_the_same_line(other, expected):
    failed = {"a": "f use g check use end"}
    citation = cite("a", 2, "check", "f\nuse\n", diff(failed)["a"])
    change, known = parse_change(diff(other)), parse_change(diff(failed))
    assert citation.anchor == "removed"
    assert has_cited_code(change, citation, known, lambda texts: texts) is expected


@pytest.mark.parametrize(
    ("file", "other", "expected"),
    [
        ("b", {"b": "first other return x y"}, True),
        ("b", {"b": "other return x"}, False),
        ("b", {"unrelated": "x y"}, False),
        ("new", {"renamed": "p q r"}, True),
        ("a", {"b": "other return x y"}, False),
        ("a", {"b": "other return x y", "new": "p q"}, True),
        (None, {"new": "p q"}, False),
        (None, {"b": "other return x y", "new": "p q", "more": "z"}, True),
    ],
)
def test_without_a_changed_line_it_takes_the_change_to_the_file_or_else_all(file, other, expected):
    assert has({"b": "other return x y", "new": "p q"}, file, None, None, other) is expected


def test_an_empty_change_is_in_no_other():
    assert not has({}, "a", 1, "f", {"a": "x"})
