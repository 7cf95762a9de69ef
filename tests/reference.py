"""Writes docs/commands.md and docs/keys.md from the code: `make reference`."""

import argparse
import textwrap

from tests.rig.paths import CHECKOUT
from xreview_tui.cli.commands import SECTIONS
from xreview_tui.cli.dispatch import parser_for
from xreview_tui.ui import keys

DOCS = CHECKOUT / "docs"
COMMON = {"--help", "--json", "-C", "--verbose"}
HEAD = """\
# Commands

Every command takes [`--json`](json.md), `-C DIR` and `--verbose`, and its `--help` has an example.
A flag with `TEXT` also has a `--NAME-file PATH` form, where `-` is stdin.

`ID` is a review's handle, its id or the start of that, or `last`: an agent's own latest review, and
for a person the project's. A command that changes something refuses `last` if that review is not
your own."""


def _rows(name):
    for action in parser_for(name)._actions:
        from_file = (action.help or "").startswith("the same from a file")
        if COMMON & set(action.option_strings) or from_file or action.help == argparse.SUPPRESS:
            continue
        value = "|".join(map(str, action.choices or ())) or action.metavar or action.dest.upper()
        words = [*action.option_strings[-1:], *([value] if action.nargs != 0 else [])]
        usage = " ".join(words) + ("..." if action.nargs in ("*", "+") else "")
        yield usage, (action.help or "").replace("%%", "%")


def _entry(name, about, explained):
    """An argument is explained under the first command that has it. Later ones only name it."""
    rows = list(_rows(name))
    own = [row for row in rows if row not in explained]
    shared = [f"`{usage.split()[0]}`" for usage, _ in (row for row in rows if row in explained)]
    explained.update(own)
    if name in ("gate", "finish", "refine"):
        shared = [f"{'most' if name == 'refine' else 'the'} options of `start`"]
    takes = f" Takes {', '.join(shared)}." if shared else ""
    yield textwrap.fill(f"**{name}**: {about}.{takes}", 120, break_on_hyphens=False)
    if own:
        yield "\n".join(f"- `{usage}`: {meaning}" for usage, meaning in own)


def commands_page():
    blocks, explained = [HEAD], set(_rows("show"))  # ID, which the head explains.
    for title, commands in SECTIONS.items():
        blocks.append(f"## {title}")
        for name, (about, _) in commands.items():
            blocks += _entry(name, about, explained)
    return "\n\n".join(blocks) + "\n"


def keys_page():
    keys.load_every_screen()
    blocks = [
        "# Keys",
        "Each action of [the control room](control-room.md#keys), by its name under `[keys]`.",
    ]
    for group in sorted({action.group for action in keys.ACTIONS.values()}):
        actions = sorted((a.name, a.keys) for a in keys.ACTIONS.values() if a.group == group)
        listed = ", ".join(f"`{name}` (`{pressed}`)" for name, pressed in actions)
        blocks.append(textwrap.fill(f"**{group}**: {listed}.", 120, break_on_hyphens=False))
    return "\n\n".join(blocks) + "\n"


GENERATED = {"commands.md": commands_page, "keys.md": keys_page}

if __name__ == "__main__":
    for name, page in GENERATED.items():
        (DOCS / name).write_text(page())
