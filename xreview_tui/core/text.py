"""Making untrusted text safe to store and to show."""

import re

import msgspec

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")
_UNSAFE_IN_JSON = "[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]"
_SURROGATES = "[\ud800-\udfff]"
_CONTROLS = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def well_formed(text: str) -> str:
    """Replace lone surrogates, which neither JSON nor SQLite can store."""
    return text if text.isascii() else re.sub(_SURROGATES, "\ufffd", text)


def printable(text: str) -> str:
    """Replace control characters and bidi controls, which a terminal would obey.

    Newlines and tabs stay.
    """
    if text.isprintable():
        return text
    return re.sub(_CONTROLS, "\ufffd", text.replace("\r\n", "\n"))


def clip(text: str, limit: int) -> str:
    """Cut the text to `limit` characters, with an ellipsis if any are lost."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: str, limit: int = 200) -> str:
    """Return the text as one printable line of at most `limit` characters."""
    return clip(" ".join(printable(clip(text, limit * 8)).split()), limit)


def path_text(path: bytes) -> str:
    """Return a file's name as text, with each undecodable byte as a hex escape."""
    return path.decode("utf-8", "backslashreplace")


def quoted(name: str) -> str:
    """Return a name as it is, or in quotes with escapes if it is not printable."""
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
    """Split a long list of names, which is easier to read as one string."""
    return text.split()


def json_text(value: object) -> str:
    """Return the value as indented JSON that is safe to print on a terminal."""
    try:
        data = msgspec.json.encode(value)
    except UnicodeEncodeError:  # A path with undecodable bytes.
        import json

        data = well_formed(json.dumps(msgspec.to_builtins(value), ensure_ascii=False)).encode()
    text = msgspec.json.format(data, indent=2).decode()
    return (
        text if text.isascii() else re.sub(_UNSAFE_IN_JSON, lambda c: f"\\u{ord(c[0]):04x}", text)
    )


def without_colours(text: str) -> str:
    return re.sub(r"\x1b\[[\d;]*m", "", text)
