"""The options of the commands that run a reviewer, one row for each.

A row makes the flag, the keyword of `Project`'s method and the check of its value, and says whether
an agent may pass it unasked. The value goes to the field of `Request` or `Brief` that has its name.
"""

from typing import Literal, get_args

from msgspec import Struct

from xreview_tui.core.agents import AGENT_FAMILIES
from xreview_tui.core.findings import Severity
from xreview_tui.core.reviews import CopyMode

ValueKind = Literal[
    "switch",  # a flag without a value
    "string",
    "text",  # free text, which --NAME-file reads from a file
    "path",  # from an agent, only one in the project or in the temporary folder
    "name",  # it reaches a reviewer's command line, so from an agent only a plain name
    "count",  # a whole number above 0
    "seconds",
]


class Option(Struct, frozen=True):
    name: str  # the keyword and, with hyphens, the flag
    kind: ValueKind
    help: str
    metavar: str | None = None
    commands: tuple[str, ...] = ("start",)  # `gate` and `finish` take what `start` takes
    agent_may_pass: bool = False
    choices: tuple[str, ...] = ()
    # How several values are given: `--x A --x B`, `--x A B`, or with no flag.
    several: Literal["repeated", "listed", "positional"] | None = None
    splits_at_commas: bool = False  # into names, in lower case
    field: str | None = None  # of `Request`, if it has another name there
    in_request: bool = True  # False if `Project` acts on it itself

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def has_file_flag(self) -> bool:
        return self.kind == "text" and not self.several


_NEW_REVIEWS = ("start", "refine")
_ROUNDS = (*_NEW_REVIEWS, "recheck")
_TURNS = (*_ROUNDS, "ask", "debate", "challenge", "prove", "fix")


def _brief(name: str, about: str) -> Option:
    return Option(name, "text", about, commands=_NEW_REVIEWS, agent_may_pass=True)


# In the order of `--help`.
OPTIONS = (
    # Proofs and fixes
    Option(
        "min_severity",
        "string",
        "leave milder findings alone (WARN)",
        commands=("refine",),
        choices=get_args(Severity),
        in_request=False,
    ),
    Option(
        "unconfined",
        "switch",
        "for a person: show each answer, and on your word run it with your own rights",
        commands=("prove", "fix"),
        in_request=False,
    ),
    Option(
        "agent",
        "name",
        "the CLI that writes the fixes, in place of the author's; it then counts as an author",
        "NAME",
        commands=("fix", "refine"),
        in_request=False,
    ),
    # What is reviewed
    Option(
        "paths", "path", "review these alone", "PATH", agent_may_pass=True, several="positional"
    ),
    Option(
        "base",
        "string",
        "review everything since the merge base with REF",
        "REF",
        commands=_NEW_REVIEWS,
        agent_may_pass=True,
    ),
    Option("staged", "switch", "review the index", agent_may_pass=True),
    Option("commit", "string", "review one commit", "REF", agent_may_pass=True),
    Option(
        "branch",
        "string",
        "review all that REF adds to the trunk, without checking it out",
        "REF",
        agent_may_pass=True,
    ),
    Option("plan", "path", "attack a plan before any code exists", "FILE", agent_may_pass=True),
    Option(
        "committed",
        "switch",
        "gate: judge what is committed, whatever else lies in the working tree",
        agent_may_pass=True,
    ),
    Option(
        "reuse",
        "switch",
        "gate: run the checks and ask no model, if this very change has passed",
        agent_may_pass=True,
    ),
    Option(
        "full_context",
        "switch",
        "with PATHs, copy the whole project all the same",
        agent_may_pass=True,
    ),
    # Who reviews it, and how
    Option(
        "reviewer",
        "name",
        "never replaced by another; repeat it for a panel",
        "NAME",
        commands=_NEW_REVIEWS,
        agent_may_pass=True,
        several="repeated",
        splits_at_commas=True,
        field="reviewers",
    ),
    Option(
        "model", "name", "the reviewer's model", "NAME", commands=_NEW_REVIEWS, agent_may_pass=True
    ),
    Option(
        "effort",
        "name",
        "the reviewer's reasoning effort (high)",
        "LEVEL",
        commands=_NEW_REVIEWS,
        agent_may_pass=True,
    ),
    Option(
        "allow_same_family",
        "switch",
        "accept an advisory review by the author's own family",
        commands=_NEW_REVIEWS,
        agent_may_pass=True,
    ),
    Option(
        "parts",
        "string",
        "split into separate reviews, as the change calls for",
        "auto",
        commands=_NEW_REVIEWS,
        agent_may_pass=True,
        splits_at_commas=True,
    ),
    Option(
        "cold",
        "switch",
        "leave out the brief, plan, claims, evidence, commit messages and earlier findings",
        commands=_NEW_REVIEWS,
        agent_may_pass=True,
    ),
    Option(
        "review_id", "string", "name the review", "ID", commands=_NEW_REVIEWS, agent_may_pass=True
    ),
    Option(
        "copy_mode",
        "string",
        "a hard link is not frozen",
        commands=_NEW_REVIEWS,
        choices=get_args(CopyMode),
    ),
    # A round
    Option(
        "author",
        "string",
        f"{', '.join(AGENT_FAMILIES)}, human or a family; repeatable",
        "WHO",
        commands=_ROUNDS,
        agent_may_pass=True,
        several="repeated",
        field="authors",
    ),
    Option(
        "question",
        "text",
        "something that the reviewer should also answer",
        commands=_ROUNDS,
        agent_may_pass=True,
    ),
    Option(
        "check",
        "string",
        "must pass in the real project first; repeatable",
        "CMD",
        commands=_ROUNDS,
        several="repeated",
        field="checks",
    ),
    Option(
        "trust_checks",
        "switch",
        "run the project's checks without `xreview trust`; for CI and people",
        commands=_ROUNDS,
    ),
    Option("claims", "text", "the author's draft report", commands=_ROUNDS, agent_may_pass=True),
    Option(
        "evidence",
        "path",
        "an action log or other evidence; repeatable",
        "PATH",
        commands=_ROUNDS,
        agent_may_pass=True,
        several="repeated",
    ),
    Option(
        "whole",
        "switch",
        "send the whole change, and not only what is new since the last round",
        commands=("start", "recheck"),
        agent_may_pass=True,
    ),
    Option(
        "no_run",
        "switch",
        "give the reviewer no `run` tool, and run no proof that a finding brings",
        commands=_ROUNDS,
        agent_may_pass=True,
    ),
    Option(
        "verdict_file",
        "path",
        "write a gate's verdict there, for `check --verdict-file`",
        "PATH",
        commands=("start", "recheck"),
        in_request=False,
    ),
    Option(
        "prove",
        "switch",
        "go on to prove each open BLOCK and WARN",
        commands=("start", "recheck"),
        agent_may_pass=True,
    ),
    # Any turn
    Option(
        "timeout_sec",
        "seconds",
        "each attempt's deadline (1800)",
        "N",
        commands=_TURNS,
        agent_may_pass=True,
    ),
    Option(
        "detach",
        "switch",
        "return at once; `wait` gets the answer",
        commands=_TURNS,
        agent_may_pass=True,
        in_request=False,
    ),
    Option(
        "close", "switch", "close the sandbox on every ending", commands=_TURNS, agent_may_pass=True
    ),
    # The author's brief
    _brief("task", "what was asked for"),
    _brief("goal", "why it was asked for"),
    _brief("requirements", "what must be true"),
    _brief("constraints", "what the work had to respect"),
    _brief("artifact_type", "what kind of thing this is"),
    _brief("primary_target", "where to look hardest"),
    _brief("open_concerns", "what the author is unsure of"),
    _brief("review_ask", "what the author wants checked"),
    Option(
        "changed_files",
        "text",
        "the files that the author says changed",
        "FILE",
        commands=_NEW_REVIEWS,
        agent_may_pass=True,
        several="listed",
    ),
)


def options_of(command: str) -> dict[str, Option]:
    """Return the options that a command takes, by name."""
    if command in ("gate", "finish"):
        command = "start"
    return {option.name: option for option in OPTIONS if command in option.commands}
