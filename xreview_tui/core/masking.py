"""Hiding private keys and tokens in files that a reviewer is given.

Only a secret's own characters are replaced, one for one. Lines and columns keep their numbers, and
code that stands between a key's markers stays visible. A mask names its secret by four digits of a
hash, so that a diff still shows one secret replaced by another.
"""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_BE, BOM_UTF32_LE
from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

MARKER = "*masked:"
PRIVATE_KEY = "private key"

_WIDE = {
    BOM_UTF32_LE: "utf-32-le",
    BOM_UTF32_BE: "utf-32-be",
    BOM_UTF16_LE: "utf-16-le",
    BOM_UTF16_BE: "utf-16-be",
}

# Each kind's prefixes, which stay visible, and what follows them. Every shape is one that its
# issuer documents: guessing from a variable's name would hide ordinary code.
TOKENS: tuple[tuple[str, str, str], ...] = (
    ("AWS access key", "AKIA ASIA", r"[A-Z0-9]{16}"),
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"[A-Za-z0-9]{30,255}"),
    ("GitHub token", "github_pat_", r"[A-Za-z0-9]{20,}_[A-Za-z0-9]{40,}"),
    ("GitLab token", "glpat-", r"[\w-]{20,}"),
    ("Stripe key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", r"[A-Za-z0-9]{16,}"),
    ("Slack token", "xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp-", r"\d[A-Za-z0-9-]{15,}"),
    ("Slack webhook", "hooks.slack.com/services/", r"T\w{8,}/B\w{8,}/\w{20,}"),
    ("Anthropic key", "sk-ant-", r"[\w-]{24,}"),
    ("OpenAI key", "sk-proj- sk-svcacct- sk-admin-", r"[\w-]{24,}"),
    ("API key", "sk- sk-or-v1- sk-kimi-", r"[A-Za-z0-9]{32,}"),
    ("Google key", "AIza GOCSPX- ya29.", r"[\w-]{28,}"),
    ("npm token", "npm_", r"[A-Za-z0-9]{36}"),
    ("PyPI token", "pypi-AgE", r"[\w-]{50,}"),
    ("Hugging Face token", "hf_", r"[A-Za-z0-9]{34}"),
    ("SendGrid key", "SG.", r"[\w-]{22}\.[\w-]{43}"),
)
_AWS_SECRET = (
    r"(?i)secret_?(?:access_?)?key[\"']?\]?\s{0,9}[=:>, ]{1,4}\s{0,9}[\"']?([a-z\d/+]{40})"
)
_JWT_SIGNATURE = r"\beyJ[\w-]{8,4000}\.eyJ[\w-]{8,8000}\.([\w-]{20,})"
WORD_START = r"(?<!(?<!\\)[A-Za-z0-9])"  # After a `\n` in a string is one too.
_WORD_END = r"(?![\w(])"  # Whatever is called is code.

_AGE_KEY = r"AGE-SECRET-KEY-1([A-Z0-9]{58})"
_KEY_BEGINS = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----|Private-Lines: \d+"
_KEY_ENDS = r"-----END |-----BEGIN |Private-MAC:"
_MAX_KEY_CHARS = 30_000
# An escaped line break, which is not part of the word after it; or a word of base64.
_KEY_WORD = r"\\+[nrt]|((?:[A-Za-z0-9+/]|\\/)+={0,2})"
_PUNCTUATION = r"(?:[\s\"'`+,#*/>\\]|(?<=\\)[nrt]|b(?=[\"']))*"


class Secret(NamedTuple):
    kind: str
    spans: list[tuple[int, int]]


class Masked(NamedTuple):
    data: bytes
    found: list[tuple[int, str]]  # each secret's line and kind


def mask(data: bytes, tokens: bool = True) -> Masked:
    """Private keys, and with `tokens` the tokens too. All other bytes stay as they are."""
    # Latin-1 gives each byte back as it came, and every secret is ASCII.
    encoding = next((name for bom, name in _WIDE.items() if data.startswith(bom)), "latin-1")
    try:
        text = data.decode(encoding, "surrogatepass")
    except UnicodeDecodeError:  # Binary data that only begins like a BOM.
        text = data.decode(encoding := "latin-1")
    secrets = [*_keys(text), *(_tokens(text) if tokens else ())]
    if not secrets:
        return Masked(data, [])
    pieces, found, done, line = [], [], 0, 1
    for kind, spans in sorted(secrets, key=lambda secret: secret.spans):
        if spans[0][0] < done:
            continue
        label = sha256("".join(text[start:end] for start, end in spans).encode()).hexdigest()[:4]
        found.append((line + text.count("\n", done, spans[0][0]), kind))
        line += text.count("\n", done, spans[-1][1])
        for start, end in spans:
            fill = f"{MARKER}{label}*" if end - start > len(MARKER) + 4 else ""
            pieces += [text[done:start], fill.ljust(end - start, "*")]
            done = end
    return Masked("".join([*pieces, text[done:]]).encode(encoding, "surrogatepass"), found)


def _tokens(text: str) -> Iterator[Secret]:
    for kind, prefixes, body in TOKENS:
        for prefix in filter(text.__contains__, prefixes.split()):
            # WORD_START, tested after the prefix so that the search can skip to that.
            start = rf"{re.escape(prefix)}(?<!(?<!\\)[A-Za-z0-9]{re.escape(prefix)})"
            yield from _matches(kind, f"{start}({body}){_WORD_END}", text)
    if "eyJ" in text:
        yield from _matches("JSON web token", _JWT_SIGNATURE + _WORD_END, text)
    lower = text.lower()
    if "secret" in lower and ("aws" in lower or "akia" in lower or "access" in lower):
        for secret in _matches("AWS secret key", rf"{_AWS_SECRET}(?![\w(/+=])", text):
            if _is_random(text[slice(*secret.spans[0])]):
                yield secret


def _matches(kind: str, pattern: str, text: str) -> Iterator[Secret]:
    return (Secret(kind, [found.span(1)]) for found in re.finditer(pattern, text, re.ASCII))


def _keys(text: str) -> Iterator[Secret]:
    if "AGE-SECRET-KEY" in text:
        yield from _matches(PRIVATE_KEY, _AGE_KEY, text)
    if "PRIVATE KEY" in text or "Private-Lines" in text:
        for begins in re.finditer(_KEY_BEGINS, text):
            ends = re.compile(_KEY_ENDS).search(text, begins.end(), begins.end() + _MAX_KEY_CHARS)
            end = ends.start() if ends else begins.end() + _MAX_KEY_CHARS
            if spans := _key_lines(text, begins.end(), end):
                yield Secret(PRIVATE_KEY, spans)


def _key_lines(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """A long random word is key material. A shorter one is where it continues the key."""
    spans: list[tuple[int, int]] = []
    only_punctuation, after = re.compile(_PUNCTUATION).fullmatch, start
    for found in re.compile(_KEY_WORD).finditer(text, start, end):
        if not (word := found[1]) or text.startswith(("(", "_"), found.end()):
            continue
        continues = found.start() - after < 200 and only_punctuation(text, after, found.start())
        is_line = len(word) >= (16 if continues else 40) and _is_random(word)
        is_last = continues and spans and only_punctuation(text, found.end(), end)
        if is_line or (is_last and len(word) % 4 == 0 and re.search(r"[A-Z\d=]", word)):
            spans.append(found.span())
            after = found.end()
    return spans


def _is_random(word: str) -> bool:
    """Two in five characters of base64 are lower case. Of a name or a path, most are."""
    return sum(map(str.islower, word)) < 0.7 * len(word) and any(map(str.isupper, word))
