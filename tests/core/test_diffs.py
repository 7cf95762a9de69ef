from hypothesis import given, settings
from hypothesis import strategies as st

from xreview_tui.core import diffs
from xreview_tui.core.diffs import Place
from xreview_tui.workflow.findings.places import between


def text_of(lines):
    return "".join(f"{line}\n" for line in lines)


@settings(max_examples=25)
@given(st.sets(st.integers(0, 39), max_size=6), st.sets(st.integers(0, 40), max_size=6))
def test_every_line_is_followed_through_any_edit(deleted, inserted):
    old, new = [f"line {n}" for n in range(40)], []
    for n in range(41):
        new += [f"++ new {n}"] * (n in inserted) + old[n : n + 1] * (n not in deleted)
    hunks = between(text_of(old), text_of(new))
    for number, line in enumerate(old, 1):
        place = diffs.follow(hunks, number)
        assert place.changed == (line not in new)
        assert place.changed or new[place.line - 1] == line
    whole = diffs.with_context(hunks, new)
    assert [(ln.old, ln.text) for ln in whole if ln.sign != "+"] == list(enumerate(old, 1))
    assert [(ln.new, ln.text) for ln in whole if ln.sign != "-"] == list(enumerate(new, 1))


def test_an_edited_line_is_followed_to_what_replaced_it():
    hunks = between("a\nb\nc\nd\n", "new\na\nB\nC\nd\n")
    assert [diffs.follow(hunks, n) for n in (1, 3, 4)] == [Place(2), Place(4, True), Place(5)]
    assert diffs.follow(between("a\n", ""), 1) == Place(1, True)


def test_a_line_that_was_wrapped_is_followed_to_itself_and_not_to_the_wrapper():
    wrapped = "a\ntry:\n    return float(value)\nexcept ValueError:\n    return None\n"
    assert diffs.follow(between("a\nreturn float(value)\n", wrapped), 2) == Place(3, True)
