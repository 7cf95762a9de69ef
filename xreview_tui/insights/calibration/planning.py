"""What a calibration would run. Making a plan spends nothing and keeps nothing."""

import os
import random
from collections import Counter
from hashlib import sha256

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from xreview_tui import clock
from xreview_tui.core.actors import require_person
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.family_rule import FamilyRule
from xreview_tui.core.reviews import Request
from xreview_tui.core.text import path_text
from xreview_tui.core.wording import counted
from xreview_tui.insights.calibration import corpus, history, oracle, records
from xreview_tui.insights.calibration.corpus import VARIANTS, Case
from xreview_tui.insights.calibration.records import Calibration, CaseNote, Setup, Slot
from xreview_tui.prompts.schema import PROMPT_VERSION
from xreview_tui.runtime.confinement import find_confinement
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import SILENT
from xreview_tui.workflow.prepare.reviewer_choice import choose
from xreview_tui.workflow.tasks.budget import require_budget

HISTORY_CASES = 20
MOST_REPETITIONS = 20


class CalibrationPreview(Struct, frozen=True, kw_only=True):
    dry_run: bool = True
    resumes: int | None
    setup: Setup
    runs: int
    runs_by_reviewer: dict[str, int]
    cases: tuple[CaseNote, ...]
    skipped: dict[str, int]


class CalibrationPlan(Struct, frozen=True, kw_only=True):
    calibration: Calibration  # with id 0 if it is new
    cases: dict[str, Case]
    oracle: oracle.Oracle
    pending: list[Slot]
    skipped: dict[str, int] = {}

    def preview(self) -> CalibrationPreview:
        return CalibrationPreview(
            resumes=self.calibration.id or None,
            setup=self.calibration.setup,
            runs=len(self.pending),
            runs_by_reviewer=dict(Counter(slot.reviewer for slot in self.pending)),
            cases=self.calibration.cases,
            skipped=self.skipped,
        )


def require_may_spend(ctx: Context) -> None:
    ctx.require_unconfined()
    if ctx.actor.kind != "person":  # A person is asked about a calibration anyway.
        require_budget(ctx, SILENT)
    if ctx.settings.approve:
        require_person(ctx.actor, "spend an allowance on a calibration while `approve` is set")


def _project(ctx: Context, setup: Setup) -> str | None:
    return path_text(os.fsencode(ctx.root)) if setup.corpus == "history" else None


def _digest(cases: list[Case]) -> str:
    return sha256(msgspec.json.encode([oracle.VERSION, cases], order="sorted")).hexdigest()


def _ready(ctx: Context, setup: Setup) -> tuple[str, ...]:
    """Return the reviewers' own names. Refuse one that is unknown or not installed."""
    if not setup.reviewers:
        hint = "Pass --reviewer NAME, once for each; `xreview doctor` lists them."
        raise XreviewError("bad_arguments", "Name the reviewers to measure.", hint)
    if setup.model and len(setup.reviewers) > 1:
        hint = "Give each model a profile."
        raise XreviewError("bad_arguments", "--model cannot serve several reviewers.", hint)
    if setup.prove:
        find_confinement(ctx.root)
    request = Request(reviewers=setup.reviewers, model=setup.model, effort=setup.effort)
    return tuple(
        candidates[0].name
        for candidates in choose(ctx, request, FamilyRule((), gate=False)).fallback_orders
    )


def cases_for(ctx: Context, setup: Setup) -> history.Harvest:
    if setup.corpus == "history":
        found = history.harvest(ctx, setup.cases or HISTORY_CASES, setup.language)
        if not found.cases:
            raise _no_fixes(found.skipped, setup.language)
        return found
    cases = [case for case in corpus.shipped() if setup.language in (None, case.language)]
    if not cases:
        known = ", ".join(sorted({case.language for case in corpus.shipped()}))
        raise XreviewError("no_cases", f"No shipped case is in {setup.language}.", f"Use: {known}.")
    return history.Harvest(cases[: setup.cases], {})


def skipped_text(skipped: dict[str, int]) -> str:
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in skipped.items())
    return f"Passed over {counted(sum(skipped.values()), 'fix commit')} ({reasons})."


def _no_fixes(skipped: dict[str, int], language: str | None) -> XreviewError:
    wanted = f"{language} fix" if language else "fix"
    return XreviewError(
        "no_cases",
        f"The last {history.MOST_COMMITS:,} commits have no {wanted} to turn around."
        + (f" {skipped_text(skipped)}" if skipped else ""),
        f'It takes a subject with "fix" or "bug", and at most {history.MOST_LINES} changed lines '
        f"in {history.MOST_FILES} source files. Without --from-history, the shipped cases run.",
    )


def _slots(setup: Setup, cases: list[Case]) -> tuple[Slot, ...]:
    """Plan the reviews, shuffled, and with the reviewers in step so that a stop favours none."""
    slots = []
    for repetition in range(1, setup.repeat + 1):
        changes = [(case.name, variant) for case in cases for variant in VARIANTS]
        random.shuffle(changes)
        slots += [
            Slot(os.urandom(6).hex(), reviewer, name, variant, repetition)
            for name, variant in changes
            for reviewer in setup.reviewers
        ]
    return tuple(slots)


def _is_open(ctx: Context, calibration: Calibration) -> bool:
    left = records.pending(calibration, records.trials(ctx, calibration))
    return (bool(left) and not calibration.abandoned) or records.scratch(ctx, calibration).exists()


def plan(ctx: Context, setup: Setup) -> CalibrationPlan:
    """Plan a calibration, or the rest of an interrupted one that has the same setup."""
    if setup.repeat > MOST_REPETITIONS:
        hint = f"Pass at most {MOST_REPETITIONS}."
        raise XreviewError("bad_arguments", f"--repeat {setup.repeat} is too many.", hint)
    if setup.prompt_versions:
        cause = "Only the present prompt can be calibrated."
        raise XreviewError("bad_arguments", cause, "Leave out `prompt_versions`.")
    setup = replace(setup, reviewers=_ready(ctx, setup))
    for earlier in records.calibrations(ctx):
        is_same = (earlier.setup, earlier.project) == (setup, _project(ctx, setup))
        if is_same and _is_open(ctx, earlier):
            return resumption(ctx, earlier)
    found = cases_for(ctx, setup)
    calibration = Calibration(
        created_at=clock.now(),
        setup=setup,
        project=_project(ctx, setup),
        cases=tuple(
            CaseNote(c.name, c.language, c.kind, c.about, c.name in found.tested)
            for c in found.cases
        ),
        cases_sha256=_digest(found.cases),
        slots=_slots(setup, found.cases),
    )
    return CalibrationPlan(
        calibration=calibration,
        cases={case.name: case for case in found.cases},
        oracle=oracle.Oracle(found.cases),
        pending=list(calibration.slots),
        skipped=found.skipped,
    )


def unfinished(ctx: Context, name: str) -> Calibration:
    """Return the named calibration if it has runs left. `last` is the newest that has."""
    calibration = records.named(ctx, name)
    for candidate in records.calibrations(ctx) if name.lower() == "last" else [calibration]:
        if _is_open(ctx, candidate):
            return candidate
    raise XreviewError(
        "calibration_over",
        f"Calibration {calibration.id} is over.",
        f"See it with `xreview calibrate --show {calibration.id}`.",
    )


def resumption(ctx: Context, calibration: Calibration) -> CalibrationPlan:
    """Plan the runs that a calibration has left. Refuse if its cases or its prompt changed."""
    setup, names = calibration.setup, [note.name for note in calibration.cases]
    give_up = f"`xreview calibrate --abandon {calibration.id}`"
    if calibration.project != _project(ctx, setup):
        raise XreviewError(
            "other_project",
            f"Calibration {calibration.id} uses the history of {calibration.project}.",
            f"Name that project with -C, or give it up with {give_up}.",
        )
    if setup.corpus == "history":
        cases = history.cases_at(ctx, names)
    else:
        cases = [case for case in corpus.shipped() if case.name in names]
    if _digest(cases) != calibration.cases_sha256:
        raise XreviewError(
            "cases_changed",
            f"The cases or the oracle have changed since calibration {calibration.id} began.",
            f"Give it up with {give_up}, and start a new one.",
        )
    left = records.pending(calibration, records.trials(ctx, calibration))
    if any(slot.prompt_version not in (None, PROMPT_VERSION) for slot in left):
        raise XreviewError(
            "cases_changed",
            f"Calibration {calibration.id} needs a prompt that this xreview does not have.",
            f"Give it up with {give_up}. Its results stay.",
        )
    _ready(ctx, replace(setup, reviewers=tuple({s.reviewer: 0 for s in left}) or setup.reviewers))
    return CalibrationPlan(
        calibration=calibration,
        cases={case.name: case for case in cases},
        oracle=oracle.Oracle(cases),
        pending=left,
    )
