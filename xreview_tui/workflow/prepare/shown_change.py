"""How much of the change one prompt shows: all that fits, or only what is new."""

from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.core import reading
from xreview_tui.core.coverage import FileKind
from xreview_tui.core.file_kinds import SUMMARISED
from xreview_tui.core.reviews import Member
from xreview_tui.core.text import quoted
from xreview_tui.prompts import filling
from xreview_tui.prompts.compose import DIFF_FILE, Document, PromptInput
from xreview_tui.snapshot.policy import MATERIAL
from xreview_tui.workflow.prepare.attachments import PLAN_FILE
from xreview_tui.workflow.prepare.turn_input import Baseline, TurnInput

_SMALL = 2000


class ShownChange(Struct, frozen=True, kw_only=True):
    """The change as one prompt gives it."""

    listing: tuple[str, ...]
    unshown: dict[str, FileKind]  # the files that the reviewer must read for itself
    diff: Document | None = None
    since_last_round: Document | None = None  # beside the whole diff
    changes: str = ""  # in its place
    removals: str = ""  # of the unshown files, so that reading those is enough
    builds_on: tuple[int, int] | None = None

    def added_to(self, packet: PromptInput, resumed: bool) -> PromptInput:
        """Return a prompt's input with this change in it."""
        packet = replace(packet, files=self.listing, diff=self.diff, changes=self.changes)
        packet = replace(packet, removals=self.removals)
        if self.builds_on:
            return replace(
                packet,
                since="round" if resumed else "pass",
                documents=tuple(one for one in packet.documents if one.file != packet.plan_file),
                named=tuple(one for one in packet.documents if one.file == packet.plan_file),
            )
        if not (since := self.since_last_round):
            return packet
        if since.inline:
            return replace(packet, since_last_round=since)
        return replace(packet, named=(since,))


def diff_document(turn: TurnInput, member: Member, paths: Sequence[str]) -> Document:
    text = "".join(turn.diff[path] for path in paths)
    some = "" if len(paths) == len(member.files or turn.diff) else ", without the files not shown"
    if not member.part:
        return Document(f"the diff{some}", DIFF_FILE, text)
    return Document(f"the diff of your part{some}", f"{MATERIAL}/parts/{member.name}.diff", text)


def show_change(
    turn: TurnInput, member: Member, baseline: Baseline | None, budget: int
) -> ShownChange:
    """Choose what to show of a member's share: what is new since the baseline, if that is less."""
    is_plan = turn.scope.kind == "plan"
    share = {path: turn.diff[path] for path in member.files or turn.diff}
    if is_plan:
        share = {PLAN_FILE: turn.documents[0].text}
    sections = share
    if baseline and _size(news := baseline.news(share, turn.diff)) < _size(share):
        sections = news
    else:
        baseline = None
    kinds = {path: turn.kinds.get(path, "source") for path in sections}
    shown = filling.fitting(sections, kinds, budget)
    unshown = {
        path: kind
        for path, kind in kinds.items()
        if path in share and path not in shown and (is_plan or filling.needs_reading(share[path]))
    }
    paths = [path for path in sections if path in shown]
    removed = {path: reading.removals(path, share[path]) for path in unshown if not is_plan}
    given = filling.fitting(removed, kinds, budget - sum(len(sections[path]) for path in paths))
    removals = "".join(text for path, text in removed.items() if path in given)
    listing = () if is_plan else _listing(turn, kinds, shown, removed.keys() - given)
    if baseline:
        return ShownChange(
            listing=listing,
            unshown=unshown,
            removals=removals,
            changes="".join(sections[p] for p in paths) if sections else "Nothing has changed.",
            builds_on=(baseline.review_uid, baseline.turn.number),
        )
    if since := turn.since_last_round:  # Much of it would only repeat the diff.
        since = replace(since, inline=len(since.text) <= min(budget, _SMALL + _size(share) // 2))
    diff = diff_document(turn, member, paths) if paths and not is_plan else None
    return ShownChange(
        listing=listing, unshown=unshown, removals=removals, diff=diff, since_last_round=since
    )


def _size(sections: Mapping[str, str]) -> int:
    return sum(map(len, sections.values()))


def _listing(
    turn: TurnInput, kinds: Mapping[str, FileKind], shown: set[str], only_in_diff: set[str]
) -> tuple[str, ...]:
    """Return a line for each file, first for those that are left to read."""
    summaries = filling.summaries(turn.diff, turn.kinds)

    def line(path: str) -> str:
        if path not in summaries:
            return f"{quoted(path)}: no longer in the diff"
        if path in only_in_diff:
            return f"{summaries[path]}, NOT SHOWN, read it in the diff"
        return summaries[path] + ("" if path in shown else ", NOT SHOWN")

    return tuple(map(line, sorted(kinds, key=lambda p: (p in shown, kinds[p] in SUMMARISED))))
