"""Which findings of a panel are one."""

from xreview_tui.core.grouping import Claim, group, words_of

NULL = "loadUser may return null, and the caller dereferences it"
ALIKE = "Null dereference of the result of load_user"


def claim(by, text, file="a.py", line=10):
    return Claim(by, words_of(text), file, line)


def test_the_best_match_wins_and_nobody_is_twice_in_a_group():
    claims = [claim("a", ALIKE), claim("a", NULL), claim("b", NULL, line=300)]
    assert group(claims) == [[0], [1, 2]]
    assert group([claims[0], claims[2], claim("c", NULL)]) == [[0, 1, 2]]


def test_other_words_or_another_file_are_another_finding():
    others = [claim("b", "The query is open to SQL injection"), claim("c", NULL, "b.py")]
    assert group([claim("a", NULL), *others]) == [[0], [1], [2]]


def test_distance_asks_for_more_likeness():
    one, other = "alpha bravo charlie", "alpha delta hotel"
    assert [len(group([claim("a", one), claim("b", other, line=n)])) for n in (40, 41)] == [1, 2]
