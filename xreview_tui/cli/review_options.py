"""The options of the commands that run a reviewer."""

from argparse import ArgumentParser
from typing import Any

from xreview_tui.cli.arguments import Args, add_text, seconds, text

_BRIEF = {
    "task": "what was asked for",
    "goal": "why it was asked for",
    "requirements": "what must hold",
    "constraints": "what the work had to respect",
    "artifact-type": "what kind of thing this is",
    "primary-target": "where to look hardest",
    "open-concerns": "what the author is unsure of",
    "review-ask": "what the author wants checked",
}


def add_turn_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--timeout-sec", type=seconds, metavar="N", help="each attempt's deadline (1800)"
    )
    parser.add_argument(
        "--detach", action="store_true", help="return at once; `wait` gets the answer"
    )
    parser.add_argument("--close", action="store_true", help="close the sandbox on every ending")


def add_evidence_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--author",
        action="append",
        default=[],
        metavar="WHO",
        help="claude, codex, kimi, gemini, human or a family; repeatable",
    )
    add_text(parser, "question", "something that the reviewer should also answer")
    add(
        "--check",
        action="append",
        default=[],
        metavar="CMD",
        help="must pass in the real project first; repeatable",
    )
    add(
        "--trust-checks",
        action="store_true",
        help="run the project's checks without `xreview trust`; for CI and people",
    )
    add_text(parser, "claims", "the author's draft report")
    add(
        "--evidence",
        action="append",
        default=[],
        metavar="PATH",
        help="an action log or other evidence; repeatable",
    )


def add_round_options(parser: ArgumentParser) -> None:
    add_evidence_options(parser)
    add = parser.add_argument
    add(
        "--verdict-file",
        metavar="PATH",
        help="write a gate's verdict there, for `check --verdict-file`",
    )
    add("--prove", action="store_true", help="go on to prove each open BLOCK and WARN")
    add_turn_options(parser)


def add_gate_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="review these alone")
    add("--base", metavar="REF", help="review everything since the merge base with REF")
    add("--staged", action="store_true", help="review the index")
    add("--commit", metavar="REF", help="review one commit")
    add("--plan", metavar="FILE", help="attack a plan before any code exists")
    about = "gate: judge what is committed, whatever else lies in the working tree"
    add("--committed", action="store_true", help=about)
    about = "gate: run the checks and ask no model, if this very change has passed"
    add("--reuse", action="store_true", help=about)
    add(
        "--full-context",
        action="store_true",
        help="with PATHs, copy the whole project all the same",
    )
    add_reviewer_options(parser)
    add("--dry-run", action="store_true", help="show what would be sent, and spend nothing")
    add_round_options(parser)
    add_brief_options(parser)


def add_reviewer_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--reviewer",
        action="append",
        default=[],
        metavar="NAME",
        help="never replaced by another; repeat it for a panel",
    )
    add("--model", metavar="NAME", help="the reviewer's model")
    add("--effort", metavar="LEVEL", help="the reviewer's reasoning effort (high)")
    add(
        "--allow-same-family",
        action="store_true",
        help="accept an advisory review by the author's own family",
    )
    add("--parts", metavar="auto", help="split into separate reviews, as the change calls for")
    about = "leave out the brief, plan, claims, evidence, commit messages and earlier findings"
    add("--cold", action="store_true", help=about)
    add("--review-id", metavar="ID", help="name the review")
    add(
        "--copy-mode",
        choices=["copy", "hardlink"],
        type=str.lower,
        help="a hard link is not frozen",
    )


def add_brief_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    for name, about in _BRIEF.items():
        add_text(parser, name, about)
    add(
        "--changed-files",
        nargs="*",
        default=[],
        metavar="FILE",
        help="the files that the author says changed",
    )


def options_from(args: Args, keywords: type) -> Any:
    """The flags that are among a method's keywords, each free text read from its file."""
    given = vars(args).copy()
    return {
        name: text(args, name.replace("_", "-")) if f"{name}_file" in given else given[name]
        for name in keywords.__annotations__
        if name in given
    }
