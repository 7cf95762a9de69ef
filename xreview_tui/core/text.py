"""Making untrusted text safe to store and to show."""

import re
from collections.abc import Sequence

import msgspec

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")
_UNSAFE_IN_JSON = "[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]"
_SURROGATES = "[\ud800-\udfff]"
_CONTROLS = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def well_formed(text: str) -> str:
    """Replace lone surrogates, which neither JSON nor SQLite can hold."""
    return text if text.isascii() else re.sub(_SURROGATES, "\ufffd", text)


def printable(text: str) -> str:
    """Disarm escape sequences and bidi controls. Newlines and tabs stay."""
    if text.isprintable():
        return text
    return re.sub(_CONTROLS, "\ufffd", text.replace("\r\n", "\n"))


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: str, limit: int = 200) -> str:
    return clip(" ".join(printable(clip(text, limit * 8)).split()), limit)


def path_text(path: bytes) -> str:
    """A file name as records hold it: undecodable bytes become \\xNN."""
    return path.decode("utf-8", "backslashreplace")


def quoted(name: str) -> str:
    """In quotes, with escapes, if it could otherwise pass for more than a name on one line."""
    return name if name.isprintable() else repr(name)


def decode(data: bytes) -> str:
    """Read a text file as people save it: any BOM, any line ends, or a Western legacy encoding."""
    encoding = "ascii"
    if not data.isascii():  # Importing chardet takes as long as all of `xreview status`.
        import chardet

        found = chardet.detect(
            data, max_bytes=len(data), include_encodings=_ENCODINGS, no_match_encoding="utf-8"
        )
        encoding = found["encoding"] or "utf-8"
    text = data.decode(encoding, "replace")
    # Beside line feeds a lone CR is no line end, to git or to the reviewer's tools.
    return text.replace("\r\n" if "\n" in text else "\r", "\n")


def words(text: str) -> list[str]:
    """For a long list of names, which is easier to read as one string."""
    return text.split()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def short_list(names: Sequence[str], limit: int = 8) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(map(quoted, names[:limit])) + more


def size_text(size: float) -> str:
    for unit in ("B", "kB", "MB"):
        if size < 999.5:
            return f"{size:.1f} {unit}" if unit != "B" and size < 9.95 else f"{size:.0f} {unit}"
        size /= 1000
    return f"{size:.1f} GB"


def clock_text(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def age_text(seconds: float) -> str:
    for unit, span in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= span:
            return f"{int(seconds // span)}{unit}"
    return f"{int(seconds)}s"


def json_text(value: object) -> str:
    try:
        data = msgspec.json.encode(value)
    except UnicodeEncodeError:  # A path with undecodable bytes.
        import json

        data = well_formed(json.dumps(msgspec.to_builtins(value), ensure_ascii=False)).encode()
    text = msgspec.json.format(data, indent=2).decode()
    return (
        text if text.isascii() else re.sub(_UNSAFE_IN_JSON, lambda c: f"\\u{ord(c[0]):04x}", text)
    )
