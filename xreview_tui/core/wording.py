"""Numbers, sizes, times and lists as a person reads them."""

from collections.abc import Sequence

from xreview_tui.core.text import quoted


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 file" or "2 files"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def short_list(names: Sequence[str], limit: int = 8) -> str:
    """Join the first few names, and say how many more there are."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(map(quoted, names[:limit])) + more


def size_text(size: float) -> str:
    """Return a number of bytes as "12 kB" or "1.5 MB"."""
    for unit in ("B", "kB", "MB"):
        if size < 999.5:
            return f"{size:.1f} {unit}" if unit != "B" and size < 9.95 else f"{size:.0f} {unit}"
        size /= 1000
    return f"{size:.1f} GB"


def clock_text(seconds: float) -> str:
    """Return a duration as "m:ss" or "h:mm:ss"."""
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def age_text(seconds: float) -> str:
    """Return a duration in its largest whole unit, such as "3h"."""
    for unit, span in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= span:
            return f"{int(seconds // span)}{unit}"
    return f"{int(seconds)}s"


def capitalised(text: str) -> str:
    """Return the text with a capital first letter. Unlike `str.capitalize`, it lowers no other."""
    return text[:1].upper() + text[1:]
