"""What each mark means, what it needs, and when it settles a finding.

A finding keeps every mark that it was given, and the latest one counts. A stance (agree, partial,
disagree) leaves it open. A disposition ends it, or transfers it to the developer. Who gave the mark
matters too: the agent that wrote the code has a reason to wave findings away, so its word cannot
lift a gate's BLOCK. What it transfers, or dismisses against the reviewer's word, stays in the inbox
until a person has seen it. Nor does its word settle a finding whose proved test still fails.
"""

from itertools import takewhile
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.core.actors import Actor, require_person
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import Finding, MarkEntry

MarkKind = Literal["stance", "settled", "transferred"]


class MarkRule(Struct, frozen=True):
    kind: MarkKind
    needs: Literal["note", "ref"] | None = None


MARKS: dict[str, MarkRule] = {
    "agree": MarkRule("stance"),
    "partial": MarkRule("stance"),
    "disagree": MarkRule("stance"),
    "resolved": MarkRule("settled"),
    "refuted": MarkRule("settled", "note"),
    "out_of_scope": MarkRule("settled", "note"),
    "withdrawn": MarkRule("settled", "note"),
    "debt": MarkRule("transferred", "ref"),
    "accepted_risk": MarkRule("transferred", "note"),
    "mitigated": MarkRule("transferred", "note"),
    "escalated": MarkRule("transferred", "note"),
}
DISPOSITIONS = tuple(mark for mark, rule in MARKS.items() if rule.kind != "stance")
TRANSFERS = tuple(mark for mark, rule in MARKS.items() if rule.kind == "transferred")
DISMISSALS = ("refuted", "out_of_scope", "withdrawn")
DENIALS = (*DISMISSALS, "resolved")  # Each says that nothing is left to do.

_WITNESSES = ("reviewer", "test")  # Their marks say what was seen in the code.
_MISSING = {
    "note": "Add --note with the evidence or the reason.",
    "ref": "Add --ref with the identifier under which it is tracked.",
}


def apply_mark(
    finding: Finding, mark: str, by: Actor, at: str, note: str | None = None, ref: str | None = None
) -> Finding:
    """Return the finding with one more mark. Refuse one that is unknown, or lacks its note."""
    name = mark.strip().lower().replace("-", "_").replace(" ", "_")
    if name not in MARKS:
        raise XreviewError(
            "unknown_mark", f"Unknown mark {mark!r}.", f"Use one of: {', '.join(MARKS)}."
        )
    given = {"note": (note or "").strip() or None, "ref": (ref or "").strip() or None}
    if (needs := MARKS[name].needs) and not given[needs]:
        raise XreviewError(
            f"{needs}_required", f"The mark {name} needs a {needs}.", _MISSING[needs]
        )
    entry = MarkEntry(name, by, at, given["note"], given["ref"])
    fixes_seen_dispute = name == "resolved" and finding.disputed and finding.seen
    seen = by.kind == "person" or fixes_seen_dispute
    return replace(finding, history=(*finding.history, entry), seen=seen)


def reopen(finding: Finding, by: Actor, at: str, note: str) -> Finding:
    """Return the finding open again, with its earlier marks kept in its history."""
    return replace(finding, history=(*finding.history, MarkEntry(None, by, at, note)))


def undo_mark(finding: Finding, by: Actor) -> Finding:
    """Take back the latest mark. It stays in the history, struck out."""
    live = [index for index, entry in enumerate(finding.history) if not entry.undone]
    if not live or finding.history[live[-1]].by.kind in _WITNESSES:
        raise XreviewError(
            "nothing_to_undo",
            f"{finding.id} has no mark of yours to undo.",
            "Give it another mark instead.",
        )
    history = list(finding.history)
    if history[live[-1]].by.kind == "person":
        require_person(by, "undo a person's mark")
    history[live[-1]] = replace(history[live[-1]], undone=True)
    return replace(finding, history=tuple(history))


def settling(finding: Finding) -> list[MarkEntry]:
    """Return the dispositions given since the finding was last open, the latest first."""
    return list(takewhile(lambda entry: entry.mark in DISPOSITIONS, reversed(finding.marks)))


def is_open(finding: Finding) -> bool:
    """Whether it has no disposition, or one that its failing test contradicts."""
    return finding.mark not in DISPOSITIONS or _test_contradicts_mark(finding)


def _test_contradicts_mark(finding: Finding) -> bool:
    """Whether its proved test fails, and only an agent or an inherited mark settles it."""
    if not finding.test_fails or finding.mark in TRANSFERS:
        return False
    return all(entry.by.kind == "agent" or entry.carried_from for entry in settling(finding))


def is_settled_by_reviewer(finding: Finding) -> bool:
    return not is_open(finding) and finding.marks[-1].by.kind == "reviewer"


def needs_disposition(finding: Finding) -> bool:
    """Whether it is an open BLOCK or WARN, which keeps the task from completing."""
    return finding.severity != "INFO" and is_open(finding)


def is_unverified(finding: Finding) -> bool:
    """Whether it is marked resolved, and no reviewer or test has seen the fix."""
    return finding.mark == "resolved" and not any(
        entry.by.kind in _WITNESSES and entry.mark == "resolved" for entry in settling(finding)
    )


def stands(finding: Finding) -> bool:
    """Whether it is a gate's BLOCK that no reviewer, test or person has settled.

    An agent cannot.
    """
    blocks = finding.gate and finding.severity == "BLOCK"
    by_agents = all(entry.by.kind == "agent" for entry in settling(finding))
    return blocks and (by_agents or _test_contradicts_mark(finding))


def is_outstanding(finding: Finding) -> bool:
    """Whether it is open, or still blocks the gate."""
    return is_open(finding) or stands(finding)


def upheld(finding: Finding, in_debate: bool = False) -> Finding:
    """Return the finding as disputed, if the reviewer's "it stands" answers an argument."""
    if in_debate or finding.mark in (*DISMISSALS, "disagree"):
        return replace(finding, disputed=True)
    return finding


def is_disputed(finding: Finding) -> bool:
    """Whether the reviewer upheld it against an argument, and only an agent has settled it."""
    by_agents = all(entry.by.kind == "agent" for entry in settling(finding))
    return finding.disputed and finding.mark in DENIALS and by_agents


def awaits_person(finding: Finding) -> bool:
    """Whether an agent has transferred or disputed it, and no person has seen that yet."""
    return (finding.mark in TRANSFERS or is_disputed(finding)) and not finding.seen


def in_inbox(finding: Finding) -> bool:
    """Whether it waits for someone's decision or attention."""
    return is_outstanding(finding) or awaits_person(finding)


def mark_text(finding: Finding) -> str:
    """Return its mark in words, with whatever keeps that mark from settling it."""
    if finding.mark is None:
        return "open"
    if finding.mark in DISPOSITIONS and is_open(finding):
        return f"{finding.mark}, but its test fails"
    doubt = ", unverified" if is_unverified(finding) else ""
    blocking = ", still blocks" if stands(finding) and not is_open(finding) else ""
    if is_disputed(finding):
        doubt += ", but the reviewer says that it stands"
    inherited = ", carried over" if finding.marks[-1].carried_from else ""
    return finding.mark + inherited + doubt + blocking
