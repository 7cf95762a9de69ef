"""What a verdict file contains, and when it is a PASS that CI may rely on. No I/O."""

from collections.abc import Iterator
from typing import Annotated, Any, Final, Literal

import msgspec
from msgspec import Meta, Struct

from xreview_tui.core.answers import Verdict
from xreview_tui.core.families import SCRIPTED, family_of_model
from xreview_tui.core.findings import Severity
from xreview_tui.core.outcomes import Outcome
from xreview_tui.core.reviews import Mode
from xreview_tui.core.wording import short_list

FORMAT: Final = "xreview-verdict"

Digest = Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]
Commit = Annotated[str, Meta(pattern="^[0-9a-f]{40}([0-9a-f]{24})?$")]


# No field has a default and no other is allowed: what a file leaves out must not read as fine.
class Strict(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class CheckEntry(Strict, frozen=True, kw_only=True):
    """A mechanical check, which ran in the real project before any model was asked."""

    name: str
    command: str
    status: Literal["passed", "failed", "could_not_run", "untrusted", "changed_content"]
    exit_code: int | None


class Part(Strict, frozen=True, kw_only=True):
    """One reviewer's share of the round. A plain gate has one; a panel or a split has several."""

    name: str
    reviewer: str
    family: str | None
    same_family: bool
    models: tuple[str, ...]
    outcome: Outcome | None
    verdict: Verdict | None
    content_digest: Digest | None


class FindingEntry(Strict, frozen=True, kw_only=True):
    """A finding, as it stood when the verdict was written."""

    id: str
    severity: Severity
    title: str
    file: str | None
    line: int | None
    mark: str | None
    blocks: bool


class Round(Strict, frozen=True, kw_only=True):
    """The review behind a verdict. `scope` is "task" where it covered everything since `base`."""

    review_id: str
    mode: Mode
    scope: Literal["uncommitted", "base", "task", "staged", "commit", "paths", "plan"]
    base: Commit | None
    content_digest: Digest
    iteration: int | None
    authors: tuple[str, ...]
    parts: tuple[Part, ...]
    findings: tuple[FindingEntry, ...]
    withheld_changes: tuple[str, ...]
    not_assessed: tuple[str, ...]
    receipt_problems: tuple[str, ...]
    escalate_to_user: bool
    dispute_summary: str | None


class VerdictFile(Strict, frozen=True, kw_only=True):
    """A gate's result, for `xreview check --verdict-file`. A null verdict means none was given."""

    format: Literal["xreview-verdict"]
    version: Literal[1]
    xreview_version: str
    written_at: str
    verdict: Verdict | None
    reason: str | None
    checks: tuple[CheckEntry, ...]
    round: Round | None


class Problem(Struct, frozen=True):
    code: str
    message: str


def schema() -> dict[str, Any]:
    derived = msgspec.json.schema(VerdictFile)
    top = derived["$defs"].pop(VerdictFile.__name__)
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **top, "$defs": derived["$defs"]}


def objections(found: VerdictFile, digest: str, required: list[str]) -> Iterator[Problem]:
    """Yield each reason why the file is no PASS for the content with this digest.

    `required` are the check commands that the project lists.
    """
    if found.verdict != "PASS":
        said = ("fail", "The gate said FAIL.") if found.verdict else ("no_verdict", "No verdict.")
        yield Problem(said[0], f"{said[1]} {found.reason or ''}".strip())
    for check in found.checks:
        if (check.status, check.exit_code) != ("passed", 0):
            yield Problem("check_failed", f"The check `{check.name}` did not pass.")
    if found.round is None:
        if found.verdict == "PASS":
            yield Problem("part_missing", "No review stands behind the PASS.")
        return
    ran = {check.command for check in found.checks}
    for command in required:
        if command not in ran:
            yield Problem("check_missing", f"The project's check `{command}` did not run.")
    yield from _round_objections(found.round, digest, found.verdict == "PASS")


def _round_objections(judged: Round, digest: str, passed: bool) -> Iterator[Problem]:
    if judged.mode != "gate":
        yield Problem("advisory", "The review was advisory, not a gate.")
    elif judged.scope != "task":
        yield Problem("partial", f"The gate covered only part of the work ({judged.scope}).")
    # The digest of a review of some paths, or of a plan, is not the project's.
    if judged.content_digest != digest and judged.scope not in ("paths", "plan"):
        then, now = judged.content_digest[:12], digest[:12]
        yield Problem("other_content", f"The verdict is for other content: {then}, not {now}.")
    if blocks := [f"{f.id} {f.title}" for f in judged.findings if f.blocks]:
        yield Problem("block_stands", f"A BLOCK stands: {short_list(blocks, 5)}.")
    if not passed:
        return
    if judged.receipt_problems:
        problems = short_list(list(judged.receipt_problems), 3)
        yield Problem("receipt_invalid", f"The PASS has no valid receipt: {problems}.")
    if not judged.parts:
        yield Problem("part_missing", "No reviewer stands behind the PASS.")
    if not judged.authors:
        yield Problem("same_family", "The author is not named, and could be the reviewer.")
    for part in judged.parts:
        yield from _part_objections(part, judged)


def _part_objections(part: Part, judged: Round) -> Iterator[Problem]:
    if (part.outcome, part.verdict) != ("completed", "PASS"):
        ending = part.verdict if part.outcome == "completed" else part.outcome
        yield Problem("part_missing", f"Part {part.name} gave no PASS: {ending or 'it never ran'}.")
        return
    if part.content_digest != judged.content_digest:
        yield Problem("other_content", f"Part {part.name} reviewed other content.")
    families = {part.family, *map(family_of_model, part.models)}
    if SCRIPTED in families:
        yield Problem("scripted", f"{part.reviewer} is a scripted reviewer.")
    elif part.same_family or families & set(judged.authors):
        yield Problem("same_family", f"{part.reviewer} is of the author's own family.")
    elif part.family is None:
        yield Problem("same_family", f"The family of {part.reviewer} is unknown.")
