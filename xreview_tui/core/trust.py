"""Who may set each setting, and which of a project's values need a person's trust.

A project's file comes with a clone, or from the change under review. By itself it can only tighten.
Each setting has a function in `SAFE_VALUE`, from the user's own value and the project's to the one
that applies without trust. A project's value needs trust exactly when it is not that one. A setting
that is not listed keeps the user's value, so a new one is untrusted until someone classifies it.
"""

import operator
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from xreview_tui.core.settings import Section, Settings, SuggestRule, Words

Key = tuple[str, ...]

# Not even a trusted project chooses which program reviews, what it is given, or what it may spend.
USER_ONLY = (
    *("budget", "proof.agent", "proof.readable", "proof.env"),
    *("profiles", "allocator", "hook.turn_reviews", "keys"),
)
# Consent is given for one project at a time.
PROJECT_ONLY = ("hook.send_requests",)
# An agent must not loosen its own gate with `config set`.
PERSON_ONLY = (
    *("budget", "proof.agent", "proof.readable", "proof.env", "profiles"),
    *("trunk", "gate", "check", "approve", "run", "hook", "secrets", "limits.file_bytes"),
)

_PROSE = (".md", ".mdc", ".rst", ".txt", ".adoc")


class Loosening(Struct, frozen=True):
    """A value of the project's that needs trust."""

    path: Key
    value: Any
    safe: Any  # what applies without trust; None for the user's own value
    effect: str

    @property
    def key(self) -> str:
        return ".".join(self.path)


class Rule(Struct, frozen=True):
    """How to find a setting's safe value from the user's own and the project's."""

    safe: Callable[[Any, Any], Any]
    effect: str = ""  # of any other value, for the person who is asked


def _only(*harmless: str) -> Callable[[str, str], str]:
    """Return a rule that takes the project's value only if it is one of these."""

    def safe(own: str, theirs: str) -> str:
        if theirs in harmless:
            return theirs
        return own

    return safe


def _union(own: Words, theirs: Words) -> Words:
    return (*theirs, *(word for word in own if word not in theirs))


def _intersection(own: Words, theirs: Words) -> Words:
    return tuple(word for word in theirs if word in own)


def _fewer_files(own: Words, theirs: Words) -> Words:
    """Return the project's .gitignore patterns if they match no more, and else the user's."""
    is_subset = all(pattern in own or pattern.startswith("!") for pattern in theirs)
    if not theirs or (is_subset and not any(pattern.startswith("!") for pattern in own)):
        return theirs
    return own


def is_prose_pattern(pattern: str) -> bool:
    """Whether a pattern names only prose, so that `gate.rule_files` takes it without trust.

    One that spells out a hidden folder is meant for an agent's config, so a person is asked.
    """
    return pattern.lower().endswith(_PROSE) and not (pattern[0] in "!." or "/." in pattern)


def _more_rule_files(own: Words, theirs: Words) -> Words:
    """Return the user's rule files, with those of the project's that are prose."""
    prose = tuple(filter(is_prose_pattern, theirs))
    if {*own} <= {*theirs} <= {*own, *prose}:
        return theirs
    return _union(prose, own)


def _more_branches(own: Words, theirs: Words) -> Words:
    """Return the branches that either list guards. An empty list guards every branch."""
    if own and theirs:
        return _union(own, theirs)
    return ()


_HARMLESS = Rule(lambda own, theirs: theirs)
_LIMIT = Rule(min, "raises a limit")
_SUMMARISES = Rule(_fewer_files, "shows the reviewer only a summary of these files")
_UNCLASSIFIED = Rule(lambda own, theirs: own, "replaces your own value")

SAFE_VALUE: dict[str, Rule] = {
    "author": Rule(_union, "lets a family review that you have named as an author"),
    # If none is left there is no review: the project may be keeping its code from the others.
    "reviewers": Rule(_intersection, "sends the code to a reviewer that is not in your own list"),
    "copy_mode": Rule(_only("copy"), "lets a reviewer that writes change your own files"),
    "workspace": Rule(_only("outside"), "puts the reviewer's copy inside the project"),
    "max_parallel": Rule(min, "runs more reviewers at once"),
    "repair": Rule(operator.and_, "spends a second attempt on an invalid answer"),
    "run": Rule(operator.and_, "lets a reviewer run the project's code, confined"),
    "gate.required": Rule(operator.or_, "lets a task complete without a PASS"),
    "gate.max_rounds": Rule(min, "gives an agent more rounds before you are asked"),
    "gate.require": Rule(_union, "drops evidence that you require"),
    "gate.rule_files": Rule(_more_rule_files, "changes which files are sent as the rules"),
    "gate.generated_files": _SUMMARISES,
    "gate.vendored_files": _SUMMARISES,
    "gate.push_branches": Rule(_more_branches, "lets a push to any other branch through"),
    "gate.allow_skip": Rule(operator.and_, "lets some changes through with no review"),
    "gate.require_plan": Rule(operator.or_, "drops the plan review that you require"),
    "gate.dropped_checks": Rule(_intersection, "lets a change drop these checks"),
    "gate.report": Rule(_only("off", ""), "writes to this file, and keeps it out of every review"),
    "secrets.allow": Rule(_fewer_files, "sends these files unmasked, whatever secrets they have"),
    "secrets.agent_files": Rule(_fewer_files, "sends this agent and editor config"),
    "limits.file_bytes": Rule(min, "sends larger files"),
    "limits.snapshot_files": _LIMIT,
    "limits.snapshot_bytes": _LIMIT,
    "limits.changed_bytes": _LIMIT,
    "limits.prompt_chars": _LIMIT,
    "limits.line_bytes": _LIMIT,
    "limits.output_bytes": _LIMIT,
    "limits.findings": _LIMIT,
    "ui.desktop_notifications": Rule(operator.and_, "runs your desktop's notifier"),
    "hook.background": Rule(operator.and_, "has a reviewer read each change that an agent makes"),
    "hook.send_requests": Rule(operator.and_, "sends your requests to your agent to the reviewer"),
    # These only add to the user's own. A gate refuses to run checks until their list is trusted.
    "approve": _HARMLESS,
    "hook.require_check": _HARMLESS,
    "secrets.patterns": _HARMLESS,
    "check": _HARMLESS,
    # It is read from the remote's default branch, and counts only if it names a remote's branch.
    "trunk": _HARMLESS,
    "limits.inline_diff_chars": _HARMLESS,  # What is not in the prompt must still be read.
    "timeout_sec": _HARMLESS,
    "proof.timeout_sec": _HARMLESS,
    "quiet_after": _HARMLESS,
    "orphan_after": _HARMLESS,
    "ui.theme": _HARMLESS,
    "ui.ascii": _HARMLESS,
    "ui.bell": _HARMLESS,
}


def loosenings(own: Settings, project: dict[str, Any]) -> list[Loosening]:
    """Return the values in a project's valid table that need trust, given the user's settings."""
    theirs = msgspec.convert(project, type(own))
    found = list(_in_section(own, theirs, project, ()))
    for name, rule in theirs.suggest.items():
        if not _asks_for_more_reviews(own, name, rule):
            effect = "advises fewer reviews, which gate.allow_skip and gate.require_plan follow"
            found.append(Loosening(("suggest", name), project["suggest"][name], None, effect))
    return found


def _in_section(
    own: Section, theirs: Section, table: dict[str, Any], parent: Key
) -> Iterator[Loosening]:
    """Yield the values that need trust in one section of the settings, and in those below it."""
    for name, written in table.items():
        path, mine, value = (*parent, name), getattr(own, name), getattr(theirs, name)
        if isinstance(mine, Section):
            yield from _in_section(mine, value, written, path)
        elif value != mine and path != ("suggest",):
            rule = SAFE_VALUE.get(".".join(path), _UNCLASSIFIED)
            if (safe := rule.safe(mine, value)) != value:
                yield Loosening(path, written, None if safe == mine else safe, rule.effect)


def _asks_for_more_reviews(own: Settings, name: str, change: SuggestRule) -> bool:
    """Whether this change to a rule of `suggest` can only turn a skip into a review."""
    from xreview_tui.core.suggest import rules_from

    if change == own.suggest.get(name):
        return True
    old = rules_from(own.suggest).get(name)
    if old is None:
        return change.advice != "skip" and (change.advice is not None or name not in own.suggest)
    if old.advice == "skip":
        is_reworded = change == SuggestRule(why=change.why)
        return change.advice in ("review", "off") or is_reworded
    return (
        change.advice in (None, "review")
        and (change.paths is None or _fewer_files(change.paths, old.paths) == old.paths)
        and (change.words is None or {*old.words} <= {*change.words})
        and (change.lines is None or old.lines is None or change.lines <= old.lines)
    )
