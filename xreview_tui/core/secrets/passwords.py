"""Secrets that have no format, and are known by where they stand.

That is after a name that says so, in a URL, in a header, or on a command line. The surer the place,
the less is asked of the value: `password: swordfish` is a secret, and `sort_key: swordfish` is not.
"""

import re
from collections.abc import Callable
from enum import IntEnum
from typing import Any

from xreview_tui.core.secrets import literals
from xreview_tui.core.secrets.rule import Rule, Secret, Span, Syntax
from xreview_tui.core.secrets.values import (
    is_filler,
    is_generated,
    is_name,
    is_passphrase,
    is_placeholder,
    is_wordy,
    outside_templates,
    words_of,
)


class Needs(IntEnum):
    """What a value must be like to count as a secret."""

    ANYTHING = 0  # but a placeholder, a label or prose
    A_DIGIT = 1  # or anything else that no plain word has
    RANDOMNESS = 2
    LONG_RANDOMNESS = 3


_SURE = r"pass(?:word|wd|phrase)?|pwd?|secret(?:[_.-]?key)?|psk"
_UNSURE = (
    r"key|token|auth|authorization|credentials?|creds|salt|pepper|signature|sig|appid|login"
    r"|api_?hash"
)
_SUFFIX = (
    r"(?:[_.-]?(?:\d|prod(?:uction)?|live|dev|staging|value|str|base(?:64)?|b64|hex|old|new))?"
)
_NEEDS = (  # by the last words of a name; the first row that fits
    (
        r"(public|pub|publishable|consumer|site|cache|primary|foreign|sort|partition|routing|redis"
        r"|idempotency|object|s|storage|host|next|page|continuation|sync|request|change|action"
        r"|input|output) (key|token)|oauth signature|public key token"
        r"|(reset|change|forgot|confirm|show|hide|has|is|use|ask|enter|invalid|wrong|missing|update"
        r"|existing|pull|tls|render|first|second|single|multi|low|high|by) (pass\w*|pwd|secret)",
        None,
    ),
    (
        r"\w*pass ?(word|wd|phrase)|pwd|(db|smtp|ftp|e?mail|admin|root|user|default|auth|proxy|wifi"
        r"|bind|become|ssh|\w*sql|pg|mongo|redis|\w*mq) ?(pass|pw)",
        Needs.ANYTHING,
    ),
    (r"\w*secret( ?key)?|psk", Needs.ANYTHING),
    (r"(require|key|store)?pass|pwd?", Needs.A_DIGIT),
    (
        r"(api|access|private|signing|encryption|master|license|account|auth|app|client|shared"
        r"|subscription|admin|service) ?key|(api|access|auth|refresh|bearer|session|bot) ?token",
        Needs.A_DIGIT,
    ),
    (r"token|(master)?auth|authorization|credentials?|creds", Needs.RANDOMNESS),
    (r"key|salt|pepper|signature|sig|app ?id|login|api ?hash", Needs.LONG_RANDOMNESS),
)
_NUMBERS_IN_NAMES = {b"%d" % size for size in (128, 224, 256, 384, 509, 512, 1024, 2048, 4096)}

# The end of a name, of the quotes around it, and of its declared type.
_NAME_ENDS = (
    r"""(?:\\*["'`]|\*\*)?\]?(?:\[\d*\])?"""
    r"(?::[ \t]*[&\w\[\]<>.?|' ]+| +(?:As )?\*?[sS]tring| \{ get;[a-z; ]*\})?"
)
_ASSIGNS = r"[ \t]*(?:=>|:=|:-|<-|[?!=]?==?|\|\|=?|\?\?=?|:\*\*|:)[ \t]*"
# `set_password("x")`, `getenv("PASSWORD", "x")`, `#define PASSWORD "x"`, a value on the next line.
_PRECEDES = (
    r"""(?:\\*["'],|(?:\\*["'])?\]?(?:\)? *(?:or|\|\||\?\?|\?:)|[ \t]*[=:][ \t(\\]*\r?\n\s*)"""
    r"|\(\s*| ?\{| )[ \t]*"
)
_WRAPPER = (
    r"(?:(?:new )?[\w:.\[\]]*(?i:string|str|from|bytes?|of|hex|decode|field)\((?:default=)?|\()?"
    r"(?:[bBrRuUfLN@]|[br][br])?"
)
_QUOTE = r"""(?P<quote>\"\"\"|'''|\\*["']|`)"""
_CHARACTER = r"""[^\s"'`]"""
_ANY_VALUE = rf"(?P<value>{_CHARACTER}{{3}})"
# These need more than letters. Most matches of a name then cost nothing beyond the filter's pass.
_RICH = r"""[^\sa-zA-Z_"'`.,;:(){}\[\]<>/\\-]"""
_RICH_VALUE = (
    rf"(?P<value>{_CHARACTER}*{_RICH}{_CHARACTER}{{2}}|{_CHARACTER}{{3,}}{_RICH}|[A-Za-z]{{14}})"
)
_PLAIN = r"[\w+/=.~!@#$%^*?-]"
_BARE_RICH_VALUE = rf"(?P<value>{_PLAIN}*\d{_PLAIN}{{3}}|{_PLAIN}{{3,}}\d|[A-Za-z]{{16}})"

_ARGUMENT_STRING = rb"""(["'])([^"']*)\1"""


def _named(names: str) -> str:
    return rf"(?P<name>(?i:{names}))(?i:{_SUFFIX})"


def _name_at(found: Any, data: bytes) -> bytes:
    """Returns the whole name, of which the pattern matched only the last word."""
    start, end = found.span("name")
    before = re.search(rb"(?<!\\)[\w.-]*\Z", data[max(0, start - 80) : start])
    return (before[0] if before else b"") + data[start:end]


def _needs_of(name: bytes) -> Needs | None:
    said = " ".join(words_of(name))
    return next((needs for ending, needs in _NEEDS if re.search(rf"\b(?:{ending})\Z", said)), None)


def _is_secret(value: bytes, needs: Needs) -> bool:
    if b" " in value:
        return needs == Needs.ANYTHING and is_passphrase(value)
    if is_placeholder(value) or (needs == Needs.LONG_RANDOMNESS and b"\\" in value):
        return False
    has_digit = re.search(rb"\d", value) is not None
    if not re.search(rb"[A-Za-z]", value):
        return needs == Needs.ANYTHING and value.isdigit() and len(value) >= 6
    if not is_name(value) or (has_digit and _changes_case_often(value)):
        is_mixed = has_digit or (value != value.lower() and len(value) >= 8)
        if needs <= Needs.A_DIGIT and re.fullmatch(rb"[a-z]{12,}|.*[a-z].*[&!#^*~].*", value):
            is_mixed = len(value) >= 8
        return is_mixed and len(value) >= (4, 6, 8, 16)[needs]
    if has_digit and (_is_chosen(value) or not is_wordy(value)):
        return needs <= Needs.A_DIGIT and len(value) >= 6
    # `Passwort` is a label, and `auth.views.login` and `password_field` are names in the program.
    is_label = re.search(
        rb"(?i:pass|pwd|secret|key|token)|[./:=\[\x80-\xff]|\A[A-Z][a-z]+\Z", value
    )
    return needs == Needs.ANYTHING and len(value) >= 6 and not is_label and not value.isupper()


def _is_chosen(value: bytes) -> bool:
    """Whether it is words that end on a number, or have a long one. Names in code seldom do."""
    numbers = set(re.findall(rb"\d{3,}", value)) - _NUMBERS_IN_NAMES
    is_plain = re.fullmatch(rb"[A-Za-z][\w-]*", value)
    ends_on_number = re.fullmatch(rb"[A-Za-z]+(?:[._-][A-Za-z]+)*[._-]?\d+", value)
    return bool(ends_on_number or (is_plain and numbers))


def _changes_case_often(value: bytes) -> bool:
    """Whether a word has capitals where no name would. A random one can be sayable by chance."""
    return len(re.findall(rb"[A-Z]{2}[a-z]|[a-z][A-Z]\d*\Z", value)) >= 2


def _secret_at(data: bytes, span: Span | None, needs: Needs, kind: str) -> Secret | None:
    """Returns the value as a secret if it is one; with a template, only the text around it."""
    if span is None:
        return None
    start, value = span[0], data[slice(*span)]
    if is_generated(value) and not is_filler(value) and b"$(" not in value and b"`" not in value:
        return Secret(kind, (span,))
    parts = outside_templates(value)
    if parts is None:
        return Secret(kind, (span,)) if _is_secret(value, needs) else None
    spans = tuple((start + first, start + last) for first, last in parts if last - first >= 3)
    rest = b"".join(data[slice(*part)] for part in spans)
    return Secret(kind, spans) if rest and _is_secret(rest, max(needs, Needs.RANDOMNESS)) else None


def _kind(name: bytes) -> str:
    return "password" if re.search(rb"(?i)(pass\w*|pwd?)\Z", name) else "secret"


def _quoted(at_least: Needs) -> Callable[[Any, bytes, Syntax], Secret | None]:
    """Return a function that judges whether a matched quoted value is a password."""

    def judge(found: Any, data: bytes, syntax: Syntax) -> Secret | None:
        name = _name_at(found, data)
        if (needs := _needs_of(name)) is None:
            return None
        if b"==" in found[0]:  # `if password == "always"` is about a mode.
            needs = max(needs, Needs.A_DIGIT)
        span = literals.quoted_span(data, found.start("value"), found["quote"])
        # In `"password="+word2+"&"` the quote ends a string.
        if span and re.fullmatch(rb"([+.,]).*\1", data[slice(*span)]):
            return None
        return _secret_at(data, span, max(needs, at_least), _kind(name))

    return judge


def _bare(found: Any, data: bytes, syntax: Syntax) -> Secret | None:
    """Judges a value without quotes. A plain word counts only as all that a setting's line says."""
    name, start = _name_at(found, data), found.start("value")
    if (needs := _needs_of(name)) is None or b"==" in data[found.start() : start + 1]:
        return None
    before = literals.line_before(data, found.end("name") - len(name))
    begins_line = re.fullmatch(rb"(?:\xef\xbb\xbf)?[\s#+-]*(?:(?:export|ENV|ARG|set) +)?", before)
    if not begins_line or not (syntax == "config" or (syntax == "text" and name.isupper())):
        needs = max(needs, Needs.A_DIGIT)
    if re.match(rb"[*&!][a-z][\w-]*(?:\s|\Z)", literals.line_after(data, start)):
        return None  # YAML's aliases, anchors and tags.
    may_run = syntax != "config" or (name.isupper() and b"=" in found[0])
    span = literals.bare_span(data, start, bool(begins_line) and syntax != "code", may_run)
    if (
        span
        and re.fullmatch(rb"[a-z]\w*(?:\.[a-z]\w*)+", word := data[slice(*span)])
        and is_name(word)
    ):
        return None  # An attribute, in a script or in quoted code.
    if span and needs == Needs.ANYTHING and re.match(rb" +\w", literals.line_after(data, span[1])):
        if is_passphrase(line := literals.line_after(data, start)):
            return Secret(_kind(name), ((start, start + len(line)),))
        needs = Needs.A_DIGIT  # It begins a sentence.
    return _secret_at(data, span, needs, _kind(name))


def _whole_value(found: Any, data: bytes, syntax: Syntax) -> Secret | None:
    """Judges a named value that the pattern has matched whole."""
    name = _name_at(found, data)
    needs = _needs_of(name)
    return None if needs is None else _secret_at(data, found.span("value"), needs, _kind(name))


def _placed(pattern: str, needs: Needs, kind: str) -> Rule:
    """Makes a rule for a place that needs no name. The pattern matches all of the value."""

    def judge(found: Any, data: bytes, syntax: Syntax) -> Secret | None:
        return _secret_at(data, found.span("value"), needs, kind)

    return Rule(pattern, judge)


def _random_argument(found: Any, data: bytes, syntax: Syntax) -> Secret | None:
    """Finds the random strings among the arguments of a call that connects, logs in or signs."""
    start = found.end("call")
    arguments = re.split(rb"\)(?:[;.]| *[{&|]|\\n)", literals.line_after(data, start))[0]
    strings = [*re.finditer(_ARGUMENT_STRING, arguments)]
    has_keywords = b"=" in re.sub(_ARGUMENT_STRING, b"", arguments)
    spans = []
    for number, argument in enumerate(strings, 1):
        # A password follows the user's name: it is the last of several, or the third.
        follows_user = number > 1 and number in (3, len(strings)) and not has_keywords
        needs = Needs.A_DIGIT if follows_user else Needs.RANDOMNESS
        is_address = re.search(rb"[:/()\s]|\A[a-z\d-]+(?:\.[a-z\d-]+)+\Z", argument[2])
        is_base64 = re.fullmatch(rb"[A-Za-z\d+/]{20,}=+", argument[2])
        if (is_base64 or not is_address) and _is_secret(argument[2], needs):
            spans.append((start + argument.start(2), start + argument.end(2)))
    return Secret("password", tuple(spans)) if spans else None


_ALL = f"{_SURE}|{_UNSURE}"
_ARGUMENT = r"""(?:\\*["'])?(?P<value>[^\s"'`;|&\\]+)"""
_SECOND_STRING = r"""\(\s*["'][^"'\n]*["']\s*,\s*["'](?P<value>[^\s"']+)["']"""
_ELEMENT = r"\s*(?P<value>[^\s<>]+)\s*</"
_NOT_CODE: tuple[Syntax, ...] = ("config", "text")
_ASSIGNED_STRING = rf"{_NAME_ENDS}{_ASSIGNS}{_WRAPPER}{_QUOTE}"
RULES = (
    _placed(r"""://[^\s/:"'`<>]*:(?P<value>[^\s/"'`<>]+)@[\w\[${%<]""", Needs.ANYTHING, "password"),
    # Base64 has slashes, which people do not always escape.
    _placed(r"://[\w.-]*:(?P<value>\d*[A-Za-z+][\w+]*/[\w+/=]*)@\w", Needs.RANDOMNESS, "password"),
    _placed(r"://(?P<value>[\w-]{16,})@\w", Needs.LONG_RANDOMNESS, "secret"),
    _placed(r""":(?P<value>[^\s:"'`]+)@(?:tcp|unix)\(""", Needs.ANYTHING, "password"),
    _placed(r"""jdbc:oracle:\w+:\w+/(?P<value>[^\s"'`@]+)@""", Needs.ANYTHING, "password"),
    _placed(
        r"""(?i:bearer", *"|bearer |basic |token )(?P<value>[\w.~+/|-]*\d[\w.~+/|-]*=*)""",
        Needs.RANDOMNESS,
        "secret",
    ),
    _placed(
        r"""(?i:authorization)\\*["']?\]?[ \t:=>,]+\\*["']?(?:\w+ )(?P<value>[\w.~+/-]{8,}=*)""",
        Needs.A_DIGIT,
        "secret",
    ),
    _placed(
        r"""(?i:cookie)["']?:(?:\s+-)? *["']?(?:[\w=-]*; )*[\w.-]+=(?P<value>[\w.%+/=-]{16,})""",
        Needs.LONG_RANDOMNESS,
        "secret",
    ),
    _placed(
        rf"""(?:curl (?:[^\n]* )?(?:-u|--user)[ =]?|\bauth[ =])["']?[\w.@-]+:{_ARGUMENT}""",
        Needs.A_DIGIT,
        "password",
    ),
    _placed(
        r"(?:(?:mysql|mariadb)\w* (?:[^\n]* )?-p"
        r"|(?:sshpass|(?:docker|az|oc) login|mongo\w*) (?:[^\n]* )?-p ?"
        rf"|redis-cli (?:[^\n]* )?-a |sqlcmd (?:[^\n]* )?-P ?){_ARGUMENT}",
        Needs.A_DIGIT,
        "password",
    ),
    _placed(
        r"""(?i:identified (?:with \w+ )?by) ['"](?P<value>[^\s'"]+)""", Needs.ANYTHING, "password"
    ),
    _placed(
        r"""(?i:password[`"]?\)\s*values)\s*\([^()\n]*'(?P<value>[^\s']+)'\)""",
        Needs.A_DIGIT,
        "password",
    ),
    _placed(
        rf"(?:[aA]uth(?: ?= ?)?|[lL]ogin|Credentials?){_SECOND_STRING}", Needs.A_DIGIT, "password"
    ),
    _placed(
        r"""echo ["']?(?:\w+:)?(?P<value>[^\s"']+)["']? *\| *"""
        r"""(?:sudo -S|(?:sudo )?chpasswd|[^\n]*--password-stdin)""",
        Needs.A_DIGIT,
        "password",
    ),
    _placed(
        r"""ConvertTo-SecureString (?:-String )?["'](?P<value>[^\s"']+)""",
        Needs.ANYTHING,
        "password",
    ),
    _placed(
        r"""(?i:password)[^\n]*\.(?:type|fill|send_?[kK]eys)\(["'](?P<value>[^\s"']+)""",
        Needs.A_DIGIT,
        "password",
    ),
    Rule(
        r"(?P<call>(?i:connect|connection|sequelize|pdo|login|jwt\.(?:sign|verify|encode|decode)"
        r"|auth|authenticate|credentials?|create_?\w*user|\bftp(?:_tls)?|wifi\.begin"
        r"""|hmac|fernet)\()[^\n]*["'][^\s"':]{6,}["']""",
        _random_argument,
    ),
    Rule(_named(_SURE) + _ASSIGNED_STRING + _ANY_VALUE, _quoted(Needs.ANYTHING)),
    Rule(_named(_UNSURE) + _ASSIGNED_STRING + _RICH_VALUE, _quoted(Needs.ANYTHING)),
    Rule(
        rf"""{_named(_ALL)}{_PRECEDES}{_WRAPPER}{_QUOTE}{_RICH_VALUE}""",
        _quoted(Needs.A_DIGIT),
    ),
    Rule(rf"{_named(_SURE)}{_ASSIGNS}{_ANY_VALUE}", _bare, _NOT_CODE),
    Rule(rf"{_named(_UNSURE)}{_ASSIGNS}{_BARE_RICH_VALUE}", _bare, _NOT_CODE),
    Rule(rf"{_named(_ALL)}(?:=|: ){_BARE_RICH_VALUE}", _bare, ("code",)),
    # `--password x`, `ENV PASSWORD x`, `requirepass x`, "the password is x", YAML's block scalars.
    Rule(rf"{_named(_ALL)}(?:[ \t]+(?:is )?`?|: *[|>][+-]?\r?\n[ \t]+){_BARE_RICH_VALUE}", _bare),
    # `<password>x</password>`, and a property list's `<key>password</key><string>x</string>`.
    Rule(rf"""{_named(_ALL)}(?:"(?: \w+="\w*")*)?>{_ELEMENT}""", _whole_value),
    Rule(rf"{_named(_ALL)}</(?:key|name)>\s*<(?:string|value)>{_ELEMENT}", _whole_value),
    # Spring's `${password:x}`, and Gradle's `"API_KEY", "\"x\""`.
    Rule(rf"""\$\{{[\w.-]*?{_named(_ALL)}:(?P<value>\w[^\s{{}}"']*)\}}""", _whole_value),
    Rule(rf"""{_named(_ALL)}["'], *["']\\*["'](?P<value>[^\s"'\\]+)\\*["']{{2}}""", _whole_value),
    # A name and a value as two fields: `key="password" value="x"`, and Kubernetes' `env`.
    Rule(
        rf"""{_named(_ALL)}(?:["'],\s*|["']\s+|": *\{{\s*|\r?\n +)"""
        rf"""["']?(?:\w+:)?(?i:value|default)["']? *[=:] *{_ARGUMENT}""",
        _whole_value,
    ),
    # Terraform's `variable "password" { default = "x" }`.
    Rule(rf"""{_named(_ALL)}" \{{[^{{}}]*default *= *"(?P<value>[^\s"]+)\"""", _whole_value),
)
