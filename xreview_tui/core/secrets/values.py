"""Telling a secret's value from a placeholder, a name, a template or prose."""

import re

import re2

from xreview_tui.core.secrets import MARKER, REDACTED
from xreview_tui.core.secrets.rule import Span

_WORD = rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+"
# What a shell, a formatter or a template engine fills in, or runs.
_TEMPLATE = (
    rb"\$\{[^}]*\}*|\{\{.*?\}\}|\{%.*?%\}|#\{[^}]*\}|\{(?:\d*|[A-Za-z_][\w.]*(?:[(\[!:][^{}]*)?)\}"
    rb"|\$\([\w./ -]+\)|`[^`]*`|<[\w .|%=-]+>|\\\(\w+\)|%\(\w+\)[sr]"
    rb"|%[A-Z_]{3,}%|%env\([\w:]+\)%|@[A-Z_]{3,}@"
    rb"|(?<!\$)\$[A-Z_]{3,}\d?\b"
    rb"|(?<![A-Za-z0-9$])(?:%[svrq]|\$[a-z_]+(?:[A-Z][a-z]+)*\d?)(?![^_/:.-])"
)
# Addresses, references to a store of secrets, encrypted values, patterns and rules, flags,
# and the names of standards.
_REFERENCE = (
    rb"(?:[a-z][a-z0-9+.-]*://|arn:|urn:|vault:|ssm:|env:|file:|classpath:|ENC[(\[]|\{cipher\}"
    rb"|--[a-z]|\.{1,2}/|~/|[A-Z]:\\|\^.*\$\Z|\(\?|\[[\w -]+\]\Z|[\w.+-]+@[a-z-]+\.[a-z.]{2,}\Z"
    rb"|(?i:(?:ed|x|curve)(?:25519|448)|(?:rfc|latin|utf)[_-]?\d+)\Z"
    rb"|.*(?:\.\.\.|\xe2\x80\xa6|\\[dws][+*{]|\[[aA0]-[zZ9]|\.[+*][?)$])"
    rb"|[a-z_]+(?::[\w,]+)?(?:\|[a-z_]+(?::[\w,]+)?)+\Z|.*\.(?:pem|key|txt|json|ya?ml|crt|p12|html?|py|js)\Z)"
)
# One of these in a value says that it is made up.
_MADE_UP = (
    r"example|sample|dummy|fake|mock|placeholder|change ?(?:me|it|this)|replace|redacted|fixme"
    r"|invalid|\b(?:your|test|wrong)|\b(?:foo|bar|baz|foobar|bad|insert|some|todo)(?:pass\w*)?\b"
)
# A value of nothing but these is a type, a keyword, a label, or a default that everybody knows.
_COMMON = (
    "a access admin and any api app array auth auto base basic bearer blank bool boolean bytes "
    "char client code confirm credential credentials current custom data database db default demo "
    "description dev dict disabled email empty enabled encrypted env environment error false "
    "field file from function generated guest hash hashed header here hidden id include input int "
    "integer is key label list local localhost login long masked md me minioadmin missing mongo "
    "my mysql name new nil no none not null number oauth object off old omit on optional or "
    "origin pass passphrase passwd password path plain plaintext postgres private prompt public "
    "pw pwd random read redis refresh required reset root same scram secret secrets secure sha "
    "short str string super text the this token true type undefined unknown unset use user "
    "username value write yes"
)


def words_of(value: bytes) -> list[str]:
    """Splits a value into words in lower case, at camel case too."""
    return [word.decode().lower() for word in re.findall(_WORD, value)]


def is_name(value: bytes) -> bool:
    """Whether it reads as a word, an identifier or a path, such as `sha256Digest`."""
    if not value.isascii():
        return re.fullmatch(rb"[\x80-\xffA-Za-z _-]+", value) is not None
    if not (words := words_of(value)) or not re.fullmatch(rb"[\w./:@=?,\[\] -]+", value):
        return False
    digits_inside = len(re.findall(rb"\d[A-Za-z]", value))
    is_unsayable = re.search(r"[^aeiouy ]{7}", " ".join(words)) is not None
    return digits_inside <= 1 and sum(map(len, words)) >= 3 * len(words) and not is_unsayable


def is_wordy(value: bytes) -> bool:
    """Whether it is words joined by punctuation, such as `config_registry_v2`."""
    parts = re.split(rb"[_./=?,\[\]-]", value)
    return len(parts) > 1 and all(re.fullmatch(rb"[A-Za-z]*\d{0,4}", part) for part in parts)


def is_filler(value: bytes) -> bool:
    """Whether it only fills a secret's place: `xxxxxxxx`, a mask, or AWS's `EXAMPLE`."""
    is_mask = MARKER.encode() in value or REDACTED.encode() in value
    return is_mask or re.search(rb"(?i)xxxxx|\*\*\*|example", value) is not None


def is_placeholder(value: bytes) -> bool:
    """Whether it stands for a secret, or points to one, without being one."""
    is_trivial = len(set(value)) <= 3 or re.fullmatch(rb"(?i)0?123\d*|abc(d[a-z]*)?\d*", value)
    if is_trivial or is_filler(value) or re.match(_REFERENCE, value) or _is_noise(value):
        return True
    if not is_name(value):
        return False
    return (
        bool(re.search(_MADE_UP, " ".join(words_of(value))))
        or value.startswith(b"/")
        or _is_common(value)
    )


def _is_noise(value: bytes) -> bool:
    """Whether it is binary data or another script, in which these rules can tell no password."""
    return bool(re.search(rb"[\0-\x1f]", value)) or len(re.findall(rb"[ -~]", value)) < 0.6 * len(
        value
    )


def _is_common(value: bytes) -> bool:
    """Whether it is only common words, such as a field's name.

    `password2` is, `admin123` is not.
    """
    word = "(?:" + _COMMON.replace(" ", "|") + ")"
    return bool(re2.fullmatch(rf"(?i)(?:{word}+\d?(?:[^a-z\d]+|\z))+", value.decode("latin-1")))


def is_passphrase(value: bytes) -> bool:
    """Whether text with spaces in it is a secret, and no sentence."""
    glue = rb"\b(?:a|an|the|is|are|be|to|of|for|in|on|or|and|at|de|la|le|el|di|du|der|es|un)\b"
    about = rb"pass|secret|key|token|\b(?:not|must|your|please|enter|required|invalid|too)\b"
    is_plain = re.fullmatch(rb"[a-z\d]{2,12}(?: [a-z\d]{2,12}){3,23}", value) is not None
    return is_plain and len(re.findall(glue, value)) <= 1 and not re.search(about, value)


def is_generated(value: bytes) -> bool:
    """Whether it is a long run of any characters at all, as WordPress makes its salts."""
    words = re.findall(rb"[A-Za-z]+", value)
    is_varied = len(set(re.findall(rb"[^\w ]", value))) >= 8 and value.count(b" ") <= 4
    return len(value) >= 40 and is_varied and sum(map(len, words)) < 3 * len(words)


def outside_templates(value: bytes) -> list[Span] | None:
    """Returns the spans of a value around its templates. None if it has no template."""
    edges = [edge for found in re.finditer(_TEMPLATE, value) for edge in found.span()]
    if not edges:
        return None
    edges = [0, *edges, len(value)]
    return list(zip(edges[::2], edges[1::2], strict=True))
