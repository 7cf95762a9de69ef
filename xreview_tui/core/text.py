"""Making untrusted text safe to store and to show."""

import codecs
import re
from collections.abc import Sequence

_SURROGATES = "[\ud800-\udfff]"
_CONTROLS = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_WIDE_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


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


def wide_encoding(data: bytes) -> str | None:
    return next((name for mark, name in _WIDE_MARKS if data.startswith(mark)), None)


def decode(data: bytes) -> str:
    """Read a text file as people save it: any BOM, CRLF, or a Western legacy encoding."""
    try:
        text = data.decode(wide_encoding(data) or "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode(wide_encoding(data) or "cp1252", "replace")
    return text.replace("\r\n", "\n")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def short_list(names: Sequence[str], limit: int = 8) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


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
