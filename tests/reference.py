"""Writes docs/commands.md from the parsers themselves: `make reference`."""

import argparse
import textwrap

from tests.rig.paths import CHECKOUT
from xreview_tui.cli.commands import SECTIONS
from xreview_tui.cli.dispatch import parser_for

DOCS = CHECKOUT / "docs"
COMMON = {"--help", "--json", "-C", "--verbose"}
HEAD = """\
# Commands

`xreview` alone opens the [control room](control-room.md). `make reference` writes this page from
the parsers.

- Every command takes `--json` ([shapes and exit statuses](json.md)), `-C DIR`, and
  `--verbose`, which logs each git and reviewer command on stderr.
- `ID` is a review's handle or id, a unique prefix of its id, or `last`: an agent's own latest
  review, and for a person the project's. A command that changes something refuses if your own
  latest is another.
- A flag shown with `TEXT` also has a `--NAME-file PATH` form, where `-` is stdin.
- Results go to stdout, and progress to stderr."""


def _rows(name):
    for action in parser_for(name)._actions:
        from_file = (action.help or "").startswith("the same from a file")
        if COMMON & set(action.option_strings) or from_file or action.help == argparse.SUPPRESS:
            continue
        value = "|".join(map(str, action.choices or ())) or action.metavar or action.dest.upper()
        words = [*action.option_strings[-1:], *([value] if action.nargs != 0 else [])]
        usage = " ".join(words) + ("..." if action.nargs in ("*", "+") else "")
        yield usage, (action.help or "").replace("%%", "%")


def _arguments(name, first_under):
    """An argument is explained under the first command that has it. Later ones point there."""
    own, shared = [], {}
    for usage, meaning in _rows(name):
        if (first := first_under.setdefault((usage, meaning), name)) == name:
            own.append((f"`{usage}`", meaning))
        else:
            shared.setdefault(first, []).append(f"`{usage.split()[0]}`")
    if shared:
        groups = (
            ", ".join(names) + (f" as for [{first}](#{first})" if first else "")
            for first, names in shared.items()
        )
        yield textwrap.fill(f"Takes {'; '.join(groups)}.", 120, break_on_hyphens=False)
    if own:
        rows = ("| {} | {} |".format(*(cell.replace("|", "\\|") for cell in row)) for row in own)
        yield "\n".join(["| argument | meaning |", "|---|---|", *rows])


def commands_page():
    blocks = [HEAD]
    first_under = dict.fromkeys(_rows("show"))  # ID, which the head explains.
    for title, commands in SECTIONS.items():
        blocks.append(f"## {title}")
        for name, (about, example) in commands.items():
            blocks += [f"### {name}", f"{about[0].upper()}{about[1:]}: `xreview {example}`"]
            if name == "gate":
                blocks.append("Short for `start --mode gate`, with the same options.")
            elif arguments := list(_arguments(name, first_under)):
                if arguments[0].startswith("Takes"):
                    blocks[-1] += f".\n{arguments.pop(0)}"
                blocks += arguments
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    (DOCS / "commands.md").write_text(commands_page())
