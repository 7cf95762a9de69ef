"""Checking the keywords of the methods that run a reviewer, by the rows of `core/options.py`."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.options import Option, options_of
from xreview_tui.core.reviews import Brief, Request
from xreview_tui.core.text import well_formed
from xreview_tui.core.views import ReviewView

StrPath = str | os.PathLike[str]
Names = str | Sequence[str]  # A flag that can be repeated takes one value or several.


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during the wait for a turn, which has been cancelled."""

    def __init__(self, review: ReviewView) -> None:
        self.review = review


def as_list(given: Any) -> list[str]:
    several = [given] if isinstance(given, str | os.PathLike) else given
    return [os.fspath(item) for item in several]


def to_request(options: Mapping[str, Any], command: str, mode: str = "advisory") -> Request:
    """Check the keywords that a command's method was called with, and make its `Request`."""
    known = options_of(command)
    if command == "refine":  # The method also takes the options that only `start` has as flags.
        known |= options_of("start")
    if unknown := sorted(options.keys() - known.keys() - {"observer"}):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    brief: dict[str, object] = {}
    fields: dict[str, object] = {"mode": mode, "brief": brief}
    for name, option in known.items():
        if not option.in_request or options.get(name) is None:
            continue
        field = option.field or name
        if field in Brief.__struct_fields__:
            brief[field] = _field_value(option, options[name])
        elif field in Request.__struct_fields__:
            fields[field] = _field_value(option, options[name])
        else:  # msgspec would drop it without a word.
            raise LookupError(f"Request has no field {field!r} for {option.flag}")
    if options.get("verdict_file"):  # It needs the receipts of a reviewer that saw this content.
        fields["whole"] = True
    if fields.get("whole"):
        fields["reuse"] = False
    try:
        return msgspec.convert(fields, Request)
    except msgspec.ValidationError as error:
        raise XreviewError("bad_arguments", f"{error}.", "Correct that argument.") from error


def _field_value(option: Option, given: Any) -> object:
    """Convert a keyword's value to the shape of its field, whose type is checked afterwards."""
    if option.splits_at_commas:
        names = [name for words in as_list(given) if words for name in words.split(",")]
        return [name.strip().lower() for name in names]
    if option.several and option.kind == "text":
        return [well_formed(item) for item in as_list(given)]
    if option.several:
        return as_list(given)
    if isinstance(given, os.PathLike):
        return os.fspath(given)
    is_number = option.kind in ("count", "seconds") and isinstance(given, int | float)
    if is_number and not 0 < given < float("inf"):
        raise XreviewError("bad_arguments", f"{option.name} is not above 0.", "Correct it.")
    return given
