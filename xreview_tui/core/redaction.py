"""Replacing the secrets in text that is no file: prompts, output, reports and exports.

The rules are those that mask a file. Here nothing depends on a value's length or on telling two
values apart, so each becomes the same word.
"""

import re
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Struct, structs

from xreview_tui.core.secrets import REDACTED
from xreview_tui.core.text import without_colours

if TYPE_CHECKING:
    from xreview_tui.core.secrets.memory import SecretMemory

T = TypeVar("T")


def redact(text: str, known: Collection[str] = (), memory: "SecretMemory | None" = None) -> str:
    """Replace what the rules for secrets find, and the known and remembered values too."""
    if len(text) < 8:
        return text
    # Imported late, since the quick commands seldom have anything to redact.
    from xreview_tui.core.secrets import search

    # Colours would part a value from its name. And text may quote a config file, as output does.
    data = without_colours(text).encode(errors="surrogatepass")
    secrets = search.find(data, "config")
    values = search.repeatable(data, secrets) | {v.encode(errors="surrogatepass") for v in known}
    if memory:
        values |= memory.values_in(data)
    secrets += search.repeats(data, "config", frozenset(values))
    if not secrets:
        return text
    spans = search.disjoint(secrets)
    edges = [0, *(edge for start, end, _ in spans for edge in (start, end)), len(data)]
    kept = (data[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return REDACTED.encode().join(kept).decode(errors="surrogatepass")


def redact_all(value: T, known: Collection[str] = (), memory: "SecretMemory | None" = None) -> T:
    """Return a copy of a record, a list or a dict, with every string in it redacted."""
    copy: Any = value
    if isinstance(value, str):
        copy = redact(value, known, memory)
    elif isinstance(value, Struct):
        copy = structs.replace(value, **redact_all(structs.asdict(value), known, memory))
    elif isinstance(value, dict):
        copy = {key: redact_all(item, known, memory) for key, item in value.items()}
    elif type(value) in (list, tuple):
        copy = type(copy)(redact_all(item, known, memory) for item in copy)
    result: T = copy
    return result


def is_secret_variable(name: str, value: str) -> bool:
    """Whether an environment variable's name, or a password in its URL, marks it as secret."""
    named = r"KEY(?:$|_)|TOKEN(?:$|_)|SECRET|PASSW|CREDENTIAL|_PASS$|_PAT$|AUTH_SOCK|_DSN$"
    return bool(re.search(named, name.upper()) or re.search(r"://[^\s/@]+:[^\s/@]+@", value))


def secret_values(environment: Mapping[str, str]) -> tuple[str, ...]:
    """Return the values of the secret variables, except short ones and paths.

    Masking those would mask ordinary text.
    """
    return tuple(
        value
        for name, value in environment.items()
        if len(value) >= 8 and not value.startswith("/") and is_secret_variable(name, value)
    )


def redact_with(text: str, environment: Mapping[str, str]) -> str:
    """Redact the text, and the values of this environment's secret variables in it too."""
    return redact(text, secret_values(environment))
