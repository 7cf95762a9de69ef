"""The flags of the commands that run a reviewer, made from the rows of `core/options.py`."""

from argparse import ArgumentParser
from typing import Any

from xreview_tui.cli.arguments import Args, add_text, positive, seconds, text
from xreview_tui.core.options import Option, options_of

_PARSERS = {"count": positive, "seconds": seconds}


def add_options(parser: ArgumentParser, command: str) -> None:
    """Give the parser a flag for each of the command's options."""
    for option in options_of(command).values():
        if option.has_file_flag:
            add_text(parser, option.flag.removeprefix("--"), option.help)
        elif option.kind == "switch":
            parser.add_argument(option.flag, action="store_true", help=option.help)
        elif option.several == "positional":
            parser.add_argument(option.name, nargs="*", **_value_settings(option))
        else:
            parser.add_argument(option.flag, **_value_settings(option))


def _value_settings(option: Option) -> dict[str, Any]:
    """Return the keywords of `add_argument` for an option that takes a value."""
    settings: dict[str, Any] = {"metavar": option.metavar, "help": option.help}
    if option.kind in _PARSERS:
        settings["type"] = _PARSERS[option.kind]
    if option.choices:
        spellings = {choice.lower(): choice for choice in option.choices}
        settings["type"] = lambda word: spellings.get(word.lower(), word)
        settings["choices"] = option.choices
    if option.several == "repeated":
        settings |= {"action": "append", "default": []}
    elif option.several == "listed":
        settings |= {"nargs": "*", "default": []}
    return settings


def options_from(args: Args, command: str) -> dict[str, Any]:
    """Return the parsed flags as keywords for `Project`, with each free text read from its file."""
    keywords = {}
    for name, option in options_of(command).items():
        value = getattr(args, name)
        if option.has_file_flag:
            value = text(args, option.flag.removeprefix("--"))
        if value is not None:
            keywords[name] = value
    return keywords
