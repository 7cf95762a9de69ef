"""Private keys, however they are embedded.

Only the key's own lines count, so code that stands between its markers stays visible.
"""

import re
from typing import Any

from xreview_tui.core.secrets.rule import Rule, Secret, Span, Syntax

PRIVATE_KEY = "private key"

_BEGINS = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----|Private-Lines: \d+"
_ENDS = rb"-----END |-----BEGIN |Private-MAC:"
_MAX_BYTES = 30_000
# An escaped line break, which is not part of the word after it; or a word of base64.
_WORD = rb"\\+[nrt]|((?:[A-Za-z0-9+/]|\\/)+={0,2})"
_PUNCTUATION = rb"(?:[\s\"'`+,#*/>\\]|(?<=\\)[nrt]|b(?=[\"']))*"


def _key_after(begins: Any, data: bytes, syntax: Syntax) -> Secret | None:
    limit = begins.end() + _MAX_BYTES
    ends = re.compile(_ENDS).search(data, begins.end(), limit)
    spans = _lines(data, begins.end(), ends.start() if ends else limit)
    return Secret(PRIVATE_KEY, spans) if spans else None


def _lines(data: bytes, start: int, end: int) -> tuple[Span, ...]:
    """Returns the spans of key material between two markers.

    A long random word is such material, and so is a shorter one that continues it.
    """
    spans: list[Span] = []
    only_punctuation, after = re.compile(_PUNCTUATION).fullmatch, start
    for found in re.compile(_WORD).finditer(data, start, end):
        if not (word := found[1]) or data.startswith((b"(", b"_"), found.end()):
            continue
        continues = found.start() - after < 200 and only_punctuation(data, after, found.start())
        is_line = len(word) >= (16 if continues else 40) and _is_base64(word)
        is_last = continues and spans and only_punctuation(data, found.end(), end)
        if is_line or (is_last and len(word) % 4 == 0 and re.search(rb"[A-Z\d=]", word)):
            spans.append(found.span())
            after = found.end()
    return tuple(spans)


def _is_base64(word: bytes) -> bool:
    """Whether a word looks like base64, of which two in five characters are lower case."""
    return len(re.findall(rb"[a-z]", word)) < 0.7 * len(word) and word != word.lower()


def _encoded_key(found: Any, data: bytes, syntax: Syntax) -> Secret | None:
    """Finds a key that was put into base64 once more, as in Kubernetes and CI variables."""
    from base64 import b64decode

    is_private = b"PRIVATE KEY" in b64decode(found[0][:64])
    return Secret(PRIVATE_KEY, (found.span(),)) if is_private else None


RULES = (
    Rule(_BEGINS, _key_after, is_sure=True),
    Rule(r"LS0tLS1CRUdJTi[A-Za-z0-9+/]{50,}=*", _encoded_key, is_sure=True),
)
