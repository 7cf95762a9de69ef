"""One attempt, from its first receipt to its last."""

import os
import time
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui import __version__
from xreview_tui.core.answers import Answer, InvalidAnswer, parse_answer
from xreview_tui.core.errors import Refusal
from xreview_tui.core.family_rule import Guard, Reviewer, model_faults
from xreview_tui.core.outcomes import Fault, first_fault, unread_fault
from xreview_tui.core.receipts import Attempt, Ended, Progress, Started, Usage
from xreview_tui.core.redaction import secret_values
from xreview_tui.core.reviews import VERDICT_TURNS, Review, Turn
from xreview_tui.core.settings import Limits
from xreview_tui.core.text import clip, some
from xreview_tui.ledger.store import Ledger
from xreview_tui.prompts.schema import PROMPT_VERSION, answer_schema
from xreview_tui.reviewers.base import Launch
from xreview_tui.reviewers.profiles import cli_named, environment_for, program_path
from xreview_tui.runtime import clock
from xreview_tui.runtime.agent_process import Exit, Supervisor
from xreview_tui.runtime.live import Activity, Live
from xreview_tui.runtime.locks import Run
from xreview_tui.runtime.processes import Tree
from xreview_tui.runtime.provenance import cli_version, runtime_sha256, version_notice
from xreview_tui.runtime.recorder import Recorder
from xreview_tui.runtime.sandbox import Sandbox
from xreview_tui.runtime.tally import Tally
from xreview_tui.snapshot.removal import remove
from xreview_tui.snapshot.workspace import Workspace

_MAX_KEPT_TEXT = 200_000


class Stage(Struct, frozen=True, kw_only=True):
    """What all the attempts of one turn share."""

    ledger: Ledger
    review: Review
    turn: Turn
    sandbox: Sandbox
    run: Run
    guard: Guard
    limits: Limits
    changed: frozenset[str]
    cancelled: Callable[[], bool]
    adopting: bool
    notices: list[str]


class Ask(Struct, frozen=True, kw_only=True):
    member: str
    reviewer: Reviewer
    prompt: str
    material_inline: bool
    session: str | None = None
    session_usage: Usage = Usage()


def attempt(stage: Stage, ask: Ask) -> Attempt:
    reviewer = ask.reviewer
    live = Live(
        turn=stage.turn.number,
        reviewer=reviewer.name,
        began=time.monotonic(),
        timeout_sec=stage.turn.timeout_sec,
        progress=Progress(denials_lower_bound=cli_named(reviewer.cli).denials_lower_bound),
    )
    secrets = secret_values(environment_for(reviewer))
    tally = Tally(live, str(stage.sandbox.workspace), stage.changed, secrets)
    with Recorder(stage.sandbox.member_folder(ask.member), live) as recorder:
        started = _started(stage, ask)
        with stage.ledger.writing():
            stage.ledger.put_blob(ask.prompt.encode())
            seal = stage.ledger.add_receipt(stage.review.uid, started)
        recorder.flush(
            [Activity(time.time(), "attempt", tool=reviewer.name, status=stage.turn.kind)]
        )
        scratch = stage.run.scratch / started.attempt_id
        try:
            end = _run(stage, ask, started, scratch, tally, recorder)
        finally:
            remove(scratch)
        if recorder.fault:
            tally.fault(recorder.fault)
        ended = _judged(stage, ask, started.attempt_id, seal, end, tally)
        stage.ledger.add_receipt(stage.review.uid, ended)
        live.phase, live.usage = "ended", ended.usage
        recorder.flush([Activity(time.time(), "ended", tool=reviewer.name, status=ended.outcome)])
    return Attempt(started, ended)


def _started(stage: Stage, ask: Ask) -> Started:
    reviewer, prompt = ask.reviewer, ask.prompt.encode()
    version = cli_version(stage.ledger, reviewer)
    if notice := version_notice(reviewer, version):
        stage.notices.append(notice)
    return Started(
        attempt_id=os.urandom(12).hex(),
        review_id=stage.review.review_id,
        turn=stage.turn.number,
        member=ask.member,
        reviewer=reviewer.name,
        cli=reviewer.cli,
        family=reviewer.family,
        pool=reviewer.pool,
        same_family=stage.guard.is_kin(reviewer),
        started_at=clock.now(),
        timeout_sec=stage.turn.timeout_sec,
        content_digest=stage.turn.snapshot.content_digest,
        prompt_bytes=len(prompt),
        prompt_sha256=sha256(prompt).hexdigest(),
        prompt_version=PROMPT_VERSION,
        cli_version=version,
        model_requested=reviewer.model,
        resumed_session=ask.session,
        xreview_version=__version__,
        runtime_sha256=runtime_sha256(),
    )


def _run(
    stage: Stage, ask: Ask, started: Started, scratch: Path, tally: Tally, recorder: Recorder
) -> Exit:
    reviewer, cli = ask.reviewer, cli_named(ask.reviewer.cli)
    if stage.cancelled() or recorder.fault:
        return Exit("not_started")
    if (program := program_path(reviewer)) is None:
        tally.fault(Fault("not_installed", f"{reviewer.command[0]} is not on PATH"))
        return Exit("not_started")
    if started.cli_version is None:
        tally.fault(Fault("not_installed", f"`{reviewer.command[0]} --version` did not answer"))
        return Exit("not_started")
    launch = Launch(
        reviewer=replace(reviewer, command=(program, *reviewer.command[1:])),
        workspace=stage.sandbox.workspace,
        scratch=scratch,
        prompt=ask.prompt,
        schema=answer_schema(strict=False),
        strict_schema=answer_schema(strict=True),
        session=ask.session,
        environment=environment_for(reviewer),
    )
    try:
        scratch.mkdir(parents=True, mode=0o700)
        invocation = cli.invocation(launch)
    except (Refusal, OSError) as error:
        tally.fault(Fault("bad_invocation", str(error)))
        return Exit("not_started")
    stage.notices.extend(invocation.notices)
    tally.know_secrets(secret_values(invocation.environment))
    tree = Tree(
        started.attempt_id, stage.run.register, stage.adopting, len(stage.turn.members) == 1
    )
    supervisor = Supervisor(cli.parser(launch), tally, recorder, stage.limits, stage.cancelled)
    end = supervisor.run(invocation, launch.workspace, scratch, tree)
    if end.termination == "exit":
        try:
            tally.take(cli.aftermath(launch, tally.session))
        except OSError as error:
            tally.fault(Fault("stream_truncated", f"its session log cannot be read: {error}"))
    return end


def _answer(tally: Tally, limits: Limits) -> Answer | None:
    if not tally.answers:
        tally.fault(Fault("stream_truncated", "the output ended without a closing event"))
        return None
    try:
        answers = {parse_answer(text, limits.findings) for text in tally.answers}
        if len(answers) > 1:
            raise InvalidAnswer("the reviewer gave two answers that differ")
    except InvalidAnswer as error:
        tally.fault(Fault("invalid_output", str(error)))
        return None
    return answers.pop()


def _kept_text(tally: Tally) -> str:
    # Redacted before the last cut, since half a token no longer looks like one.
    return clip(tally.redacted("\n".join(tally.answers)[: 2 * _MAX_KEPT_TEXT]), _MAX_KEPT_TEXT)


def _exit_faults(end: Exit, tally: Tally) -> list[Fault]:
    if end.termination == "deadline":
        return [Fault("timeout", f"no answer within {tally.live.timeout_sec:g} s")]
    if end.code and end.termination in ("exit", "signal"):
        how = f"killed by signal {-end.code}" if end.code < 0 else f"exit status {end.code}"
        last_lines = tally.redacted(end.stderr_tail).strip().split("\n")[-3:]
        return [Fault("nonzero_exit", f"{how}. {' '.join(last_lines)[-900:]}")]
    return []


def _judged(stage: Stage, ask: Ask, attempt_id: str, seal: str, end: Exit, tally: Tally) -> Ended:
    live, answer, input_complete = tally.live, None, False
    if end.termination in ("deadline", "overflow"):  # To the CLI, our signal looks like a cancel.
        tally.faults[:] = [fault for fault in tally.faults if fault.outcome != "cancelled"]
    for fault in _exit_faults(end, tally):
        tally.fault(fault)
    if end.termination != "not_started":
        answer = _answer(tally, stage.limits)
        input_complete = tally.prompt_received if end.unread_input is None else not end.unread_input
        if not input_complete:
            tally.fault(Fault("input_incomplete", "the reviewer did not take in the whole prompt"))
    for fault in model_faults(ask.reviewer, list(tally.models), stage.guard):
        tally.fault(fault)
    if answer and answer.verdict == "PASS" and stage.turn.kind in VERDICT_TURNS:
        reads = (live.progress.reads_ok, live.progress.reads_failed)
        if unread := unread_fault(*reads, ask.material_inline):
            tally.fault(unread)
    workspace = Workspace(stage.sandbox.workspace, stage.sandbox.manifest)
    if differences := workspace.differences(stage.turn.snapshot.manifest_sha256):
        linked = stage.review.request.copy_mode == "hardlink"
        drift = " (hard links also drift with edits to the project)" if linked else ""
        tally.fault(Fault("mutation", some(differences) + drift))
    # Asked last, so that a cancel during the reaping or the comparison still wins.
    if cancelled := end.termination == "cancel" or stage.cancelled():
        tally.fault(Fault("cancelled", "cancelled on request"))
    first = first_fault(tally.faults)
    return Ended(
        attempt_id=attempt_id,
        started_sha256=seal,
        outcome=first.outcome if first else "completed",
        faults=tuple(tally.faults),
        ended_at=clock.now(),
        elapsed_sec=round(time.monotonic() - live.began, 3),
        exit_code=end.code,
        termination=end.termination,
        deadline_hit=end.termination == "deadline",
        cancelled=cancelled,
        input_complete=input_complete,
        output_valid=answer is not None,
        workspace_unchanged=not differences,
        models_reported=tuple(tally.models),
        model_evidence=tuple(tally.models.values()),
        session_id=tally.session,
        usage=tally.usage(ask.session_usage),
        session_usage=tally.spent.session,
        progress=live.progress,
        stdout_bytes=live.stdout_bytes,
        stderr_bytes=live.stderr_bytes,
        answer=answer,
        answer_text="" if answer else _kept_text(tally),
    )
