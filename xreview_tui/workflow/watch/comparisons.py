"""What the control room's reader reads: two versions of the project, one file at a time.

Making a comparison reads its diff and no more. A file's text is read, and its findings placed,
when it is opened.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from hashlib import sha256

from msgspec import Struct

from xreview_tui.core import diffs
from xreview_tui.core.diffs import DiffLine
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.grounding import locate_removed
from xreview_tui.core.reviews import Review
from xreview_tui.core.text import path_text
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.core.views import FindingView
from xreview_tui.core.wording import short_list
from xreview_tui.snapshot.content import within
from xreview_tui.snapshot.diff import unified
from xreview_tui.snapshot.git import FILE, SUBMODULE
from xreview_tui.snapshot.policy import Policy
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.findings.places import between, cited_text, live_text, masked, place_in
from xreview_tui.workflow.prepare.attachments import PLAN_FILE
from xreview_tui.workflow.queries import content
from xreview_tui.workflow.queries.lookup import get_review
from xreview_tui.workflow.queries.records import stored_diff
from xreview_tui.workflow.queries.selections import masker_for
from xreview_tui.workflow.watch.frozen_files import FrozenFiles

CHANGE, LAST_ROUND, LIVE = KINDS = ("Change", "Since last round", "Live")
GAP = "~"  # the sign of a line that stands for lines which are no longer kept
_HEADING = re.compile(r"(?m)^(?:Binary|rename from|deleted file|old mode|new mode|Only the).*")
_NEW_ID = re.compile(r"\nindex \w+\.\.(\w+)")

Read = Callable[[str], str | None]


class ChangedFile(Struct, frozen=True):
    diff: str
    added: int
    removed: int
    version: str  # of the new side, so that a "viewed" mark lapses when the file changes


class Pin(Struct, frozen=True):
    """Where a finding is among an open file's lines, as indexes."""

    first: int
    last: int
    edited: bool = False  # since the finding was made


class OpenFile(Struct, frozen=True, kw_only=True):
    path: str
    lines: list[DiffLine]  # the whole file, with the change in it
    text: str | None  # of the new side
    partners: dict[int, int]
    pins: dict[str, Pin]  # by key; a finding that has none cannot be placed
    remarks: list[str]


def _changed_file(diff: str) -> ChangedFile:
    found = _NEW_ID.search(diff, 0, 10_000)
    version = found[1] if found else sha256(diff.encode()).hexdigest()[:12]
    return ChangedFile(diff, *diffs.counts(diff), version)


class Comparison:
    def __init__(
        self,
        ctx: Context,
        review: Review,
        frozen: FrozenFiles | None,
        diff: dict[str, str],
        note: str | None = None,
        read: Read | None = None,
    ) -> None:
        self._ctx, self._frozen, self._read = ctx, frozen, read or (frozen.read if frozen else None)
        self._owner = f"task {review.task_id}" if review.task_id else review.review_id
        self.files = {path: _changed_file(diff[path]) for path in sorted(diff, key=tree_order)}
        self.note = note
        marked = ctx.ledger.facts(self._scope, "viewed", str)
        self.viewed = {path for path in self.files if self._mark(path) in marked}

    @property
    def _scope(self) -> str:
        return f"{self._ctx.project_id} {self._owner}"

    def _mark(self, path: str) -> str:
        return f"{self.files[path].version} {path}"

    def save_viewed(self, path: str, is_viewed: bool) -> None:
        ledger = self._ctx.ledger
        with ledger.writing():
            if is_viewed:
                ledger.save_fact(self._scope, "viewed", self._mark(path), "")
            else:
                ledger.delete_fact(self._scope, "viewed", self._mark(path))

    def paths(self) -> list[str]:
        """Lists every file of the snapshot."""
        return sorted({*self.files, *(self._frozen.ids if self._frozen else ())})

    def text(self, path: str) -> str | None:
        return self._read(path) if self._read and path else None

    def find(self, name: str) -> str:
        """Returns the file that a name in someone's text means. It may be the end of a path."""
        name = name.removeprefix("./")
        if name in self.files or self.text(name) is not None:
            return name
        for known in (self.files, self.paths()):
            found = [path for path in known if path.endswith(f"/{name}")]
            if len(found) == 1:
                return found[0]
            if found:
                cause = f"{name} could be {short_list(found)}."
                raise XreviewError("ambiguous_file", cause, "Give more of its path.")
        raise XreviewError("no_such_file", f"The snapshot has no file {name}.", "Check the path.")

    def check_place(
        self, name: str, first: int | None, last: int | None, seen_in: str | None = None
    ) -> tuple[str, int | None, int | None]:
        """Checks a file and its lines, and returns them as the snapshot has them.

        `seen_in` is another text of the file, which the lines are of.
        """
        path = self.find(name)
        text = self.text(path) or ""
        if seen_in is not None:
            hunks = between(seen_in, text)
            first, last = (number and diffs.follow(hunks, number).line for number in (first, last))
        total = len(diffs.split_lines(text))
        if first is not None and not 0 < first <= (last or first) <= total + (seen_in is not None):
            cause = f"{path} has lines 1 to {total:,} in the snapshot."
            raise XreviewError("no_such_line", cause, "Give a line or a range among those.")
        return path, first, last

    def open(self, path: str, findings: Sequence[FindingView]) -> OpenFile:
        diff = self.files[path].diff if path in self.files else ""
        hunks, remarks = diffs.parse(diff), _HEADING.findall(diff.partition("\n@@")[0])
        try:
            text = None if any(r.startswith("Binary") for r in remarks) else self.text(path)
        except XreviewError as refusal:
            text, remarks = None, [*remarks, str(refusal)]
        if text is None and path and not (hunks or remarks):
            remarks = ["There is no such file in this version."]
        elif text == "" and not hunks:
            remarks.append("It is empty.")
        lines = (
            _gapped(hunks) if text is None else diffs.with_context(hunks, diffs.split_lines(text))
        )
        at = {ln.new: n for n, ln in enumerate(lines) if ln.sign in "+ "} if findings else {}
        pins = {f.key: self._pin(f, lines, at, text) for f in findings}
        return OpenFile(
            path=path,
            lines=lines,
            text=text,
            partners=diffs.partners(lines),
            pins={key: pin for key, pin in pins.items() if pin},
            remarks=remarks,
        )

    def _pin(
        self, finding: FindingView, lines: list[DiffLine], at: dict[int, int], text: str | None
    ) -> Pin | None:
        if finding.anchor == "removed":
            index = locate_removed(lines, finding.quote or "", finding.line)
            if index is not None:
                return Pin(index, index)
        cited = cited_text(self._ctx, finding)
        if text is None:  # Only hunks are left, so the line must read as it did.
            index = at.get(finding.line or 0)
            was = finding.excerpt.split("\n")[max(0, (finding.line or 0) - finding.excerpt_start) :]
            return (
                Pin(index, index) if index is not None and [lines[index].text] == was[:1] else None
            )
        if (place := place_in(finding, cited, text)) is None or not at:
            return None
        first = at.get(place.line, len(lines) - 1 if place.changed else None)
        end = place_in(finding, cited, text, finding.end_line) if finding.end_line else None
        if first is None:
            return None
        return Pin(first, max(first, at.get(end.line, first) if end else first), place.changed)


def tree_order(path: str) -> tuple[list[str], str]:
    folder, _, name = path.rpartition("/")
    return folder.split("/"), name


def _gapped(hunks: list[DiffLine]) -> list[DiffLine]:
    """Return the diff's lines with a marker wherever lines were not kept."""
    lines, expected = [], 1
    for line in hunks:
        if line.new > expected:
            lines.append(
                DiffLine(GAP, line.old, expected, f"{line.new - expected:,} lines not kept")
            )
        lines.append(line)
        expected = line.new + (line.sign != "-")
    return lines


def _diff(ctx: Context, paths: Iterable[str], old: Read, new: Read) -> dict[str, str]:
    names, masker = list(paths), masker_for(ctx)
    sides = [
        [
            (path.encode(), FILE, masked(masker, path, text).encode())
            for path in names
            if (text := read(path)) is not None
        ]
        for read in (old, new)
    ]
    return unified(*sides) if names else {}


def _previous(ctx: Context, review: Review, now: FrozenFiles) -> FrozenFiles | None:
    """Returns the files of the latest round on other content, of this review or of its task."""
    others = ctx.ledger.task_reviews(review.task_id) if review.scope.whole else []
    earlier = [other for other in others if other.uid < review.uid and other.scope.whole]
    for owner in (review, *reversed(earlier)):
        turns = ctx.ledger.turns(owner.uid)
        for turn in reversed(turns):
            is_other = turn.snapshot.content_digest != now.snapshot.content_digest
            if kind_of(turn.kind).gives_verdict and is_other:
                return FrozenFiles(ctx, owner, turn.snapshot, turn is turns[-1])
    return None


def _since_last_round(ctx: Context, review: Review, now: FrozenFiles) -> Comparison:
    if (then := _previous(ctx, review, now)) is None:
        return Comparison(ctx, review, now, {}, "No earlier round saw anything else.")
    named = (then.changes.keys() | now.changes.keys()) - then.withheld - now.withheld
    paths = [path for path in named if then.ids.get(path) != now.ids.get(path)]
    diff = _diff(ctx, [PLAN_FILE] if review.scope.plan else paths, then.read, now.read)
    note = None if diff else "Nothing that the reviewer could see has changed since the last round."
    if then.base != now.base:
        note = "The base has moved since, so some of this may be other people's work."
    return Comparison(ctx, review, now, diff, note)


def _live(ctx: Context, review: Review, frozen: FrozenFiles) -> Comparison:
    """Compare the snapshot with the working tree, leaving out withheld files."""
    policy, focus = Policy(ctx.settings), review.scope.paths
    entries = content.present(ctx).entries
    differing, hidden = {path for path in frozen.ids if within(path.encode(), focus)}, []
    for name, entry in entries.items():
        path = path_text(name)
        if entry.mode == SUBMODULE or not within(name, focus) or frozen.ids.get(path) == entry.oid:
            differing.discard(path)
        elif path in frozen.withheld or policy.withholds(name, entry.size, entry.is_key):
            differing.discard(path)
            hidden.append(path)
        else:
            differing.add(path)

    def read(path: str) -> str | None:
        return live_text(ctx, path)

    diff = _diff(ctx, differing, frozen.read, read)
    notes = [] if diff else ["The live tree reads as the snapshot does."]
    notes += [f"Withheld, and not compared: {short_list(hidden)}."] if hidden else []
    return Comparison(ctx, review, frozen, diff, " ".join(notes) or None, read)


def compare(ctx: Context, name: str, kind: str) -> Comparison:
    review = get_review(ctx, name, "read")
    if not (turns := ctx.ledger.turns(review.uid)):
        return Comparison(ctx, review, None, {}, "It has no snapshot yet.")
    frozen = FrozenFiles(ctx, review, turns[-1].snapshot, is_latest=True)
    if not ctx.ledger.has_blob(frozen.snapshot.diff_sha256):
        stored_diff(ctx, frozen.snapshot)  # It says whether the material was pruned or lost.
    if kind == LAST_ROUND:
        return _since_last_round(ctx, review, frozen)
    if kind == LIVE and not ctx.has_tasks:
        return Comparison(ctx, review, frozen, {}, "A background review has no live tree.")
    if kind == LIVE:
        return _live(ctx, review, frozen)
    diff = stored_diff(ctx, frozen.snapshot)
    if review.scope.plan:  # A plan is stored as its text.
        diff = _diff(ctx, [PLAN_FILE], lambda _: None, diff.get)
    withheld = [item.path for item in frozen.snapshot.withheld if item.changed]
    note = None if diff else "This review was given no diff."
    if withheld:
        note = f"Changed, and withheld from the reviewer: {short_list(withheld)}."
    return Comparison(ctx, review, frozen, diff, note)
