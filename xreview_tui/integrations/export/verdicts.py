"""The verdict file, which takes a gate's result from one CI job to another."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from xreview_tui import __version__, clock
from xreview_tui.config.load import project_table
from xreview_tui.core.answers import Verdict
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.receipts import Attempt, is_eligible
from xreview_tui.core.redaction import redact
from xreview_tui.core.results import GateDenied
from xreview_tui.core.reviews import CheckResult, Member, Turn
from xreview_tui.core.text import decode, one_line, well_formed
from xreview_tui.core.views import ReviewView
from xreview_tui.core.wording import counted, short_list
from xreview_tui.integrations.export.output_files import output_path, write_output
from xreview_tui.integrations.export.verdict_format import (
    FORMAT,
    CheckEntry,
    FindingEntry,
    Part,
    Problem,
    Round,
    VerdictFile,
    objections,
)
from xreview_tui.runtime.live import read_small
from xreview_tui.snapshot.git import Git
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries import content
from xreview_tui.workflow.queries.records import record_named
from xreview_tui.workflow.queries.secrets import redacted
from xreview_tui.workflow.queries.verify import turn_problems
from xreview_tui.workflow.tasks.bases import fork_point

_MAX_BYTES = 16_000_000
_OPENING = re.compile(rf'\s*(\Z|\{{\s*"format"\s*:\s*"{FORMAT}")')
_UNFINISHED = "The gate was refused, died, or is still running."


def _text(path: Path) -> str:
    return decode(read_small(path, limit=_MAX_BYTES))


def _is_ours(text: str) -> bool:
    """Whether the text is a verdict file, even one cut short, or is empty as mktemp leaves it."""
    try:
        return bool(msgspec.json.decode(text, type=dict).get("format") == FORMAT)
    except (ValueError, RecursionError):
        return _OPENING.match(text) is not None


def _replaceable(path: str) -> Path:
    """Resolve the path, and refuse it if a file is there that is no verdict file."""
    real = output_path(path)
    if real.exists() and not _is_ours(_text(real)):
        raise XreviewError(
            "bad_output",
            f"{path} exists and is not a verdict file, so it is left as it is.",
            "Give --verdict-file another name.",
        )
    return real


def _save(
    path: str,
    verdict: Verdict | None,
    reason: str | None,
    checks: Iterable[CheckResult] = (),
    judged: Round | None = None,
) -> None:
    found = VerdictFile(
        format=FORMAT,
        version=1,
        xreview_version=__version__,
        written_at=clock.now(),
        verdict=verdict,
        reason=reason and redact(well_formed(reason)),
        checks=tuple(msgspec.convert(c, CheckEntry, from_attributes=True) for c in checks),
        round=judged,
    )
    write_output(_replaceable(path), msgspec.json.format(msgspec.json.encode(found)) + b"\n")


def withdraw(path: str) -> None:
    """Void an older verdict. It needs no project, so that it can come before any refusal."""
    if _replaceable(path).exists():
        _save(path, None, _UNFINISHED)


def reserve(ctx: Context, path: str) -> None:
    """Write "no verdict" before the gate runs, and keep the file out of the content."""
    withdraw(path)
    content.register_output(ctx, Path(path))
    _save(path, None, _UNFINISHED)


def write_denied(path: str, denial: GateDenied) -> None:
    """Write a FAIL for a gate that its checks have stopped."""
    causes = " ".join(f"`{check.name}`: {check.detail}." for check in denial.failed)
    _save(path, "FAIL", causes or denial.message, denial.checks)


def write(ctx: Context, path: str, view: ReviewView) -> None:
    """Write the review's latest round, with its verdict, into the verdict file."""
    record = record_named(ctx, view.review_id)
    review, turn = record.review, record.judged
    reason = view.failure.message if view.failure else view.verdict_reason
    if turn is None:
        _save(path, None, reason or f"{view.review_id} waits for a person's approval.")
        return
    finals = record.final_attempts(turn)
    judged = Round(
        review_id=review.review_id,
        mode=review.mode,
        scope="base" if review.scope.kind == "branch" else review.scope.kind,
        base=review.scope.base,
        content_digest=turn.snapshot.content_digest,
        iteration=turn.iteration,
        authors=review.authors,
        parts=tuple(_part(member, finals.get(member.name), turn) for member in turn.members),
        findings=tuple(
            FindingEntry(
                id=finding.id,
                severity=finding.severity,
                title=finding.title,
                file=finding.file,
                line=finding.line,
                mark=finding.mark,
                blocks=finding.stands,
            )
            for finding in view.findings
        ),
        withheld_changes=tuple(item.path for item in turn.snapshot.withheld if item.changed),
        not_assessed=turn.not_assessed,
        receipt_problems=tuple(turn_problems(ctx, record, turn)),
        escalate_to_user=view.escalate_to_user,
        dispute_summary=view.dispute_summary,
    )
    _save(path, view.verdict, *redacted(ctx, (reason, turn.checks, judged)))


def _part(member: Member, attempt: Attempt | None, turn: Turn) -> Part:
    started, ended = (attempt.started, attempt.ended) if attempt else (None, None)
    answer = ended.answer if attempt and ended and is_eligible(attempt) else None
    return Part(
        name=member.name,
        reviewer=started.reviewer if started else member.reviewer,
        family=started.family if started else None,
        same_family=started.same_family if started else False,
        models=ended.models_reported if ended else (),
        outcome=ended.outcome if ended else None,
        verdict="PASS"
        if member.name in turn.counted_as_pass
        else answer.verdict
        if answer
        else None,
        content_digest=started.content_digest if started else None,
    )


class VerdictCheck(Struct, frozen=True, kw_only=True):
    """Whether a verdict file is a PASS for the present content, and if not, why."""

    ok: bool = False
    problems: list[Problem]
    verdict: Verdict | None = None  # the file's word; only `ok` says whether it counts
    review_id: str | None = None
    content_digest: str | None = None  # of the content here
    notes: list[str] = field(default_factory=list)

    def lines(self) -> Iterator[str]:
        yield from (f"BLOCKED {one_line(problem.message, 2000)}" for problem in self.problems)
        if self.ok:
            yield "ok      The gate said PASS on this content."
        yield from (f"        {one_line(note, 2000)}" for note in self.notes)
        if not self.ok:
            yield "        fix: xreview gate --base REF --verdict-file PATH, on this content"


def judge(ctx: Context, path: str, base: str | None = None) -> VerdictCheck:
    """Check a verdict file against the present content. It needs no ledger.

    With `base`, the verdict must cover everything since that ref.
    """
    real = Path(os.path.realpath(path))
    try:
        found = msgspec.json.decode(_text(real), type=VerdictFile)
    except FileNotFoundError:
        return VerdictCheck(problems=[Problem("missing", f"There is no verdict file at {path}.")])
    except (OSError, ValueError, RecursionError) as error:
        cause = getattr(error, "strerror", None) or error
        return VerdictCheck(problems=[Problem("invalid", f"{path} is no valid verdict: {cause}.")])
    digest = _digest_without(ctx, real)
    required = [redact(check["command"]) for check in project_table(ctx.root).get("check", ())]
    problems = list(objections(found, digest, required))
    if base is not None and found.round:
        problems += _uncovered(ctx, found.round, base)
    return VerdictCheck(
        ok=not problems,
        problems=problems,
        verdict=found.verdict,
        review_id=found.round.review_id if found.round else None,
        content_digest=digest,
        notes=list(_notes(found, found.round)) if found.round else [],
    )


def _digest_without(ctx: Context, verdict_file: Path) -> str:
    """Return the working tree's digest without the verdict file, which a new ledger would count."""
    here = content.present(ctx)
    own = os.fsencode(os.path.relpath(verdict_file, ctx.root))
    return replace(here, entries={p: e for p, e in here.entries.items() if p != own}).digest()


def _uncovered(ctx: Context, judged: Round, ref: str) -> list[Problem]:
    """Return a problem if the gate did not cover everything since `ref`."""
    if not ctx.is_git:
        raise XreviewError("not_git", "--base needs a git project.", "Leave it out.")
    git = Git(ctx.root)
    needed, base = fork_point(git, ref), judged.base
    if base is None or (git.commit(base) and git.is_ancestor(base, needed)):
        return []
    covered = f"The gate covered the work since {base[:10]}"
    return [Problem("partial", f"{covered}, not everything since {ref} ({needed[:10]}).")]


def _notes(found: VerdictFile, judged: Round) -> Iterator[str]:
    reviewers = "+".join(dict.fromkeys(part.reviewer for part in judged.parts))
    since = f"since {judged.base[:10]}" if judged.base else "from an empty start"
    waiting = sum(finding.mark is None for finding in judged.findings)
    counts = f"{counted(len(found.checks), 'check')}, {counted(waiting, 'unmarked finding')}"
    yield f"Review {judged.review_id} by {reviewers}, {since}: {counts}."
    if judged.withheld_changes:
        yield f"Changed, but withheld from the reviewer: {short_list(judged.withheld_changes)}."
    if judged.not_assessed:
        yield f"Not assessed: {'; '.join(judged.not_assessed)}."
