"""One thing to do next. Each front words it: as a command, as a tool or as a key."""

import shlex
from typing import Literal

from msgspec import Struct

# Each is a command, except `decide`, which is a person's choice among three.
Action = Literal[
    "start",
    "gate",
    "finish",
    "approve",
    "wait",
    "cancel",
    "findings",
    "log",
    "recheck",
    "ask",
    "debate",
    "challenge",
    "mark",
    "prove",
    "fix",
    "apply",
    "decide",
    "close",
    "check",
    "complete",
]
_DECISIONS = ("task grant-round", "override --reason TEXT", "task abandon --reason TEXT")
# What whoever types the command has to fill in.
_BLANKS: dict[Action, str] = {"ask": "--question TEXT", "debate": "--position TEXT", "mark": "MARK"}
# The steps that `finish` takes by itself, in words.
FINISH_STEPS: dict[Action, str] = {
    "wait": "wait for a review that is running",
    "cancel": "record how a review that died has ended",
    "check": "run the checks",
    "gate": "run the checks, then the gate",
    "recheck": "run the checks, then a recheck",
    "close": "close the task's sandboxes",
    "complete": "complete the task",
}


class Step(Struct, frozen=True):
    """What to do, and to which review and findings."""

    action: Action
    review_id: str | None = None
    handle: str | None = None
    findings: tuple[str, ...] = ()  # their ids
    arguments: tuple[str, ...] = ()  # the rest of its command
    again: bool = False  # it repeats a turn that failed

    def command(self, program: str = "xreview") -> str:
        """Return it as a line for the shell, with capitals for what must be filled in."""
        if self.action == "decide":
            first, second, third = (f"{program} {decision}" for decision in _DECISIONS)
            return f"{first}, {second}, or {third}"
        name = self.handle or ""
        if self.action == "finish":  # It finds its review by itself.
            name = ""
        if not name.isprintable() or "\\" in name:  # A folder whose name cannot be typed.
            return f"{program} close --orphans"
        words = [program, self.action]
        if name.startswith("-"):
            words.append("--")
        if name:
            words.append(shlex.quote(name))
        if self.action == "debate":
            words += ["--issue", *(self.findings or ["FINDING"])]
        else:
            words += self.findings
        if self.action in _BLANKS:
            words.append(_BLANKS[self.action])
        return " ".join([*words, *self.arguments])


def finish_step(committed: bool) -> Step:
    """Return the step `finish`, for the working tree or for HEAD alone."""
    return Step("finish", arguments=("--committed",) * committed)


def decisions_text() -> str:
    """Return the commands with which a person moves an escalated gate on, for a sentence."""
    first, second, third = (f"`xreview {decision}`" for decision in _DECISIONS)
    return f"{first}, {second} or {third}"
