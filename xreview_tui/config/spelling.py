"""Accepting settings as people write them: any letter case, `1h`, one word for a list."""

import re
from functools import cache
from typing import Any

from msgspec import inspect

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.settings import DERIVED, Settings

_UNITS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_IN_SECONDS = ("_sec", "_after")  # how the key of a duration ends
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NAME_KEYS = ("author", "reviewers", "cli", "family", "pool", "effort")


def canonical(table: dict[str, Any], source: str) -> Any:
    return _spelled(table, _shape(), (), source)


@cache
def _shape() -> inspect.Type:
    return inspect.type_info(Settings)


def _plain(kind: inspect.Type) -> inspect.Type:
    if isinstance(kind, inspect.UnionType):
        return next(option for option in kind.types if not isinstance(option, inspect.NoneType))
    return kind


def plain_key(key: str) -> str:
    return key.strip().lower().replace("-", "_")


def _unknown(path: tuple[str, ...], known: list[str], source: str) -> XreviewError:
    from difflib import get_close_matches

    near = get_close_matches(plain_key(path[-1]), known, 1)
    hint = f"Did you mean {'.'.join((*path[:-1], near[0]))}?" if near else "See `xreview config`."
    return XreviewError("bad_config", f"{source}: unknown setting {'.'.join(path)}.", hint)


def _spelled(value: Any, kind: inspect.Type, path: tuple[str, ...], source: str) -> Any:
    """Return a config value with its keys and values normalised. Refuse bad keys."""
    kind = _plain(kind)
    if isinstance(value, dict) and isinstance(kind, inspect.StructType | inspect.DictType):
        result = {}
        for key, item in value.items():
            name, inner = _child(kind, key, path, source)
            if name in result:
                where = ".".join((*path, name))
                raise XreviewError(
                    "bad_config", f"{source} sets {where} twice.", "Keep one of them."
                )
            result[name] = _spelled(item, inner, (*path, name), source)
        return result
    if isinstance(kind, inspect.VarTupleType):
        if isinstance(value, str) and path[-1] in _NAME_KEYS:
            value = [word for word in value.split(",") if word.strip()]
        items = value if isinstance(value, list) else [value]
        return [_spelled(item, kind.item_type, path, source) for item in items]
    return _scalar(value, kind, path[-1]) if isinstance(value, str) else value


def _child(
    kind: inspect.StructType | inspect.DictType, key: str, path: tuple[str, ...], source: str
) -> tuple[str, inspect.Type]:
    """Return a config key's normalised name and its type. Refuse an unknown key."""
    if isinstance(kind, inspect.DictType):
        return (key if path[-1] == "env" else key.strip().lower()), kind.value_type
    fields = {f.name: f.type for f in kind.fields if ".".join((*path, f.name)) not in DERIVED}
    if plain_key(key) not in fields:
        raise _unknown((*path, key), list(fields), source)
    return plain_key(key), fields[plain_key(key)]


def _scalar(text: str, kind: inspect.Type, key: str) -> Any:
    word = text.strip().lower()
    if isinstance(kind, inspect.BoolType):
        return _TRUTH.get(word, text)
    if isinstance(kind, inspect.IntType) and re.fullmatch(r"\d[\d_]{0,30}", word):
        return int(word.replace("_", ""))
    span = re.fullmatch(r"(\d+(?:\.\d+)?) ?(|s|m|min|h|d)", word)
    if isinstance(kind, inspect.FloatType) and span and (key.endswith(_IN_SECONDS) or not span[2]):
        number = float(span[1]) * _UNITS[span[2]]
        return int(number) if number.is_integer() else number
    is_name = isinstance(kind, inspect.StrType) and key in _NAME_KEYS
    return word if isinstance(kind, inspect.LiteralType) or is_name else text
