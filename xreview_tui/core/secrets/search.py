"""Running every rule over a text, and finding further copies of values that are already known.

RE2 takes time in proportion to the text, whatever that contains. One pass over it says which rules
match at all, and for most files that is none.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Any

import re2

from xreview_tui.core.secrets import MARKER, keys, literals, passwords, tokens
from xreview_tui.core.secrets.rule import Rule, Secret, Syntax
from xreview_tui.core.secrets.values import is_name

_RULES = (*keys.RULES, *tokens.RULES, *passwords.RULES)  # Of two that overlap, the earlier wins.
_SHORTEST_REPEAT = 12  # A shorter value is masked only where a rule finds it.
# Common in secrets and rare in code. A file that lacks one of a value's traits cannot have it.
# Every text has the first, so no match at all means that RE2 ran out of memory.
_TRAITS = (r"\A", r"[A-Za-z]\d+[A-Za-z]+\d", r"\d[A-Z][a-z]", r"[A-Za-z\d][!^~&#$@][\w%]")
# By a BOM, or by the NULs that ASCII has in UTF-16.
_WIDE = {
    rb"\xff\xfe\0\0": "utf-32-le",
    rb"\0\0\xfe\xff": "utf-32-be",
    rb"\xff\xfe|(?:[^\0]\0){8}": "utf-16-le",
    rb"\xfe\xff|(?:\0[^\0]){8}": "utf-16-be",
}


def _options() -> Any:
    options = re2.Options()
    options.encoding, options.max_mem = re2.Options.Encoding.LATIN1, 256 << 20
    return options


@lru_cache(64)
def _compiled(pattern: bytes) -> Any:
    return re2.compile(pattern, _options())


class _Named:
    """A match whose groups go by `str` names. RE2 names those of a bytes pattern in bytes."""

    def __init__(self, found: Any) -> None:
        self._found = found

    def span(self, group: int | str = 0) -> tuple[int, int]:
        number = self._found.re.groupindex[group.encode()] if isinstance(group, str) else group
        start, end = self._found.span(number)
        return start, end

    def start(self, group: int | str = 0) -> int:
        return self.span(group)[0]

    def end(self, group: int | str = 0) -> int:
        return self.span(group)[1]

    def __getitem__(self, group: int | str) -> bytes:
        return bytes(self._found.string[slice(*self.span(group))])


@cache
def _filter(syntax: Syntax) -> tuple[Any, list[Rule]]:
    rules = [rule for rule in _RULES if syntax in rule.syntaxes]
    together = re2.Set.SearchSet(_options())
    for pattern in (*_TRAITS, *(rule.pattern for rule in rules)):
        together.Add(pattern)
    together.Compile()
    return together, rules


def _matching(data: bytes, syntax: Syntax) -> tuple[list[Rule], frozenset[int]]:
    """Returns the rules whose patterns match, and the text's traits."""
    together, rules = _filter(syntax)
    matched = sorted(together.Match(data) or range(len(_TRAITS) + len(rules)))
    traits = frozenset(number for number in matched if number < len(_TRAITS))
    return [rules[number - len(_TRAITS)] for number in matched[len(traits) :]], traits


def narrowed(data: bytes) -> tuple[bytes, str | None]:
    """Converts UTF-16 and UTF-32 to UTF-8, and names the old encoding.

    Other data stays as it is.
    """
    is_narrow = data[:1] < b"\xfe" and b"\0" not in data[:2]
    for beginning, encoding in () if is_narrow else _WIDE.items():
        if re.match(beginning, data):
            try:
                return data.decode(encoding, "surrogatepass").encode(
                    errors="surrogatepass"
                ), encoding
            except UnicodeDecodeError:  # Binary data that only begins like a BOM.
                break
    return data, None


def find(data: bytes, syntax: Syntax) -> list[Secret]:
    """Returns the secrets that the rules find in a `narrowed` text."""
    return find_with_traits(data, syntax)[0]


def traits_of(value: bytes) -> frozenset[int]:
    return frozenset(n for n, trait in enumerate(_TRAITS) if re.search(trait.encode(), value))


def find_with_traits(data: bytes, syntax: Syntax) -> tuple[list[Secret], frozenset[int]]:
    rules, traits = _matching(data, syntax)
    secrets = [
        secret
        for rule in rules
        for found in _compiled(rule.pattern.encode()).finditer(data)
        if (secret := rule.judge(_Named(found), data, syntax))
        if not data.endswith(MARKER.encode(), 0, secret.spans[0][0])
        # In source code, whatever is outside strings and comments is code, and is never masked.
        if syntax != "code" or rule.is_sure or literals.in_string_or_comment(data, secret.spans[0])
    ]
    return secrets, traits


def repeatable(data: bytes, secrets: list[Secret]) -> set[bytes]:
    """Returns the secrets' values that are distinct enough to be masked wherever they occur."""
    values = {data[start:end] for secret in secrets for start, end in secret.spans}
    return {value for value in values if len(value) >= _SHORTEST_REPEAT and not is_name(value)}


@lru_cache(4)
def any_of(values: frozenset[bytes]) -> Any:
    """Compiles a pattern that matches any of these values, the longest first."""
    return _compiled(b"|".join(map(re2.escape, sorted(values, key=lambda v: (-len(v), v)))))


def repeats(data: bytes, syntax: Syntax, values: frozenset[bytes]) -> Iterator[Secret]:
    """Finds where known values occur. In source code, a possible expression is left alone.

    Otherwise a change could hide a line of code by also declaring it a password.
    """
    for found in any_of(values).finditer(data) if values else ():
        could_run = syntax == "code" and not re.fullmatch(rb"\w+", found[0])
        if not could_run or literals.in_string_or_comment(data, found.span()):
            yield Secret("copy of a secret", (found.span(),))


def disjoint(secrets: Iterable[Secret]) -> list[tuple[int, int, Secret]]:
    """Returns each span with its secret, in order and without overlaps.

    A later secret gives way to an earlier one that ends where it does, so `token = "ghp_..."` keeps
    its prefix. Any other overlap is covered whole.
    """
    by_end: dict[int, tuple[int, int, Secret]] = {}
    for secret in secrets:
        for start, end in secret.spans:
            earlier = by_end.setdefault(end, (start, end, secret))
            if earlier[2].kind in ("password", "secret", secret.kind) and start < earlier[0]:
                by_end[end] = start, end, secret
    spans: list[tuple[int, int, Secret]] = []
    for start, end, secret in sorted(by_end.values()):
        if spans and start < spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1]), spans[-1][2]
        else:
            spans.append((start, end, secret))
    return spans
