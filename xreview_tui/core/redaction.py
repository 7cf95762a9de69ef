"""Removing credentials from text that is stored, reported or exported."""

import re
from collections.abc import Mapping
from functools import cache

from xreview_tui.core.masking import TOKENS, WORD_START

MASK = "[redacted]"

_WHOLE = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[\s\S]*?(?:-----END [A-Z ]+-----|\Z)"
    r"|\b(?:sk|rk|pk)[-_](?:ant|proj|live|test|or|kimi)[-_][\w-]{8,}"
    r"|\bsk-[A-Za-z0-9_-]{16,}"
    r"|\b(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|npm_|hf_|pypi-|ya29\.)[\w-]{16,}"
    r"|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"
    r"|Private-Lines: \d+[\s\S]*?(?:Private-MAC:|\Z)"
    r"|AGE-SECRET-KEY-1[A-Z0-9]{58}"
    r"|\bAIza[\w-]{30,}"
    r"|\beyJ[\w-]{8,4000}\.[\w-]{8,8000}\.[\w-]*"
)
_SECRET_NAME = r"(?:api[_-]?key|access[_-]?key|token|secret|passw(?:or)?d|signature)"
# Group 1 stays; what follows it is the secret.
_AFTER_PREFIX = (
    r"(://)[^\s/@]{1,500}(?=@)",
    r"(?i)(\b(?:bearer|authorization: basic) )(?=[\w.~+/=-]{0,200}[\d=])[\w.~+/=-]{8,}",
    rf"(?i)([?&]\w{{0,30}}(?:{_SECRET_NAME}|key|sig)=)[^\s&\"']+",
    # A digit is required so that code such as `token = next_token` stays readable.
    rf"(?i)({_SECRET_NAME}[\"']?\s?[=:]\s?[\"']?)(?=[\w+/-]{{0,200}}\d)[\w+/=-]{{8,}}+(?![(.\[])",
)
# Plain words, since one class of characters among them would make the search twice as slow.
_CUES = "://|key|private-lines|token|secret|passw|sig|bearer|basic|sk-|sk_|rk-|rk_|pk-|pk_|xox|pypi-|eyj"


@cache
def _cues() -> re.Pattern[str]:
    """Most text has none, and is spared the patterns."""
    prefixes = [prefix.lower() for _, prefixes, _ in TOKENS for prefix in prefixes.split()]
    further = [re.escape(prefix) for prefix in prefixes if not re.search(_CUES, prefix)]
    return re.compile("|".join([_CUES, *further]))


@cache
def _patterns() -> list[tuple[re.Pattern[str], str]]:
    """All that is masked in a file, and looser shapes: here a false alarm hides no code."""
    masked = [
        f"{WORD_START}{re.escape(one)}{body}" for _, names, body in TOKENS for one in names.split()
    ]
    prefixed = [(re.compile(pattern), rf"\1{MASK}") for pattern in _AFTER_PREFIX]
    return [(re.compile("|".join([_WHOLE, *masked])), MASK), *prefixed]


def redact(text: str, known: tuple[str, ...] = ()) -> str:
    """Mask anything shaped like a credential, and the `known` secret values wherever they occur."""
    for value in known:
        text = text.replace(value, MASK)
    if _cues().search(text.lower()):
        for pattern, replacement in _patterns():
            text = pattern.sub(replacement, text)
    return text


def is_secret_variable(name: str, value: str) -> bool:
    named = r"KEY(?:$|_)|TOKEN(?:$|_)|SECRET|PASSW|CREDENTIAL|_PASS$|_PAT$|AUTH_SOCK|_DSN$"
    return bool(re.search(named, name.upper()) or re.search(r"://[^\s/@]+:[^\s/@]+@", value))


def secret_values(environment: Mapping[str, str]) -> tuple[str, ...]:
    """Values to mask verbatim. Short ones and paths would mask ordinary text."""
    return tuple(
        value
        for name, value in environment.items()
        if len(value) >= 8 and not value.startswith("/") and is_secret_variable(name, value)
    )


def redact_with(text: str, environment: Mapping[str, str]) -> str:
    """Also masks the values of the environment's secret variables."""
    return redact(text, secret_values(environment))
