"""Replacing the secrets in a file by masks.

Only a secret's own characters are replaced, so lines keep their numbers and the file its syntax. A
mask has four digits of a keyed hash, so that a diff still shows one secret replaced by another,
while nobody can test a guess at a password against it.
"""

from collections.abc import Iterable
from typing import NamedTuple

from xreview_tui.core.secrets import MARKER
from xreview_tui.core.secrets.keys import PRIVATE_KEY
from xreview_tui.core.secrets.memory import fingerprint
from xreview_tui.core.secrets.rule import Secret
from xreview_tui.core.secrets.search import disjoint, narrowed


class Mask(NamedTuple):
    line: int
    last_line: int
    kind: str


class Masked(NamedTuple):
    data: bytes
    masks: list[Mask]


def mask(data: bytes, secrets: Iterable[Secret], key: bytes) -> Masked:
    """Return the file with these secrets masked. Their spans are those of the `narrowed` text."""
    text, encoding = narrowed(data)
    is_binary = b"\0" in text[:8000]
    pieces: list[bytes] = []
    masks: dict[Secret, Mask] = {}
    done, line = 0, 1
    for start, end, secret in disjoint(secrets):
        line += text.count(b"\n", done, start)
        masks[secret] = masks.get(secret, Mask(line, line, secret.kind))._replace(last_line=line)
        fill = f"{MARKER}{fingerprint(text[start:end], key)[:4]}*".encode()
        if is_binary or secret.kind == PRIVATE_KEY:  # These keep their length.
            fill = fill if len(fill) <= end - start else b""
        elif text[start - 1 : start] in (b" ", b"\t"):
            fill = b"x" + fill  # In YAML, a value that begins with a star is an alias.
        pieces += [text[done:start], fill.ljust(end - start, b"*")]
        done = end
    masked = b"".join([*pieces, text[done:]])
    if encoding:
        masked = masked.decode(errors="surrogatepass").encode(encoding, "surrogatepass")
    return Masked(masked, list(masks.values()))
