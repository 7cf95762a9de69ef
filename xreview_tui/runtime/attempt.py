"""One run of an agent's CLI, from its first receipt to its last.

This module judges the run: the exit, the deadline, the models that answered, and whether the copy
stayed as it was. Whether the answer is any good is for the `AnswerReader` that the caller brings.
"""

import os
import time
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, Protocol

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui import __version__, clock
from xreview_tui.config.home import make_private_folder
from xreview_tui.core.activity import Activity
from xreview_tui.core.answer_parsing import InvalidAnswer
from xreview_tui.core.answers import Answer
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.family_rule import FamilyRule, Reviewer, model_faults, upgrade_notice
from xreview_tui.core.outcomes import OUTCOMES, Fault, first_fault
from xreview_tui.core.quotations import unquoted
from xreview_tui.core.reading import ReadTracker
from xreview_tui.core.receipts import Attempt, Ended, Progress, Sequel, Started, Usage
from xreview_tui.core.redaction import secret_values
from xreview_tui.core.settings import Limits
from xreview_tui.core.text import clip
from xreview_tui.core.wording import short_list
from xreview_tui.ledger.store import Ledger
from xreview_tui.reviewers.base import Launch
from xreview_tui.reviewers.profiles import cli_named, environment_for, program_path
from xreview_tui.runtime.agent_process import AgentProcess, Exit
from xreview_tui.runtime.live import LiveState
from xreview_tui.runtime.locks import RunFiles
from xreview_tui.runtime.processes import ProcessTree
from xreview_tui.runtime.provenance import cli_version, runtime_sha256, version_notice
from xreview_tui.runtime.recorder import Recorder
from xreview_tui.runtime.reviewer_confinement import confined
from xreview_tui.runtime.run_tool import Runner, RunServer
from xreview_tui.runtime.sandbox import Sandbox
from xreview_tui.runtime.tally import Tally
from xreview_tui.runtime.toolchains import private_folders
from xreview_tui.snapshot.removal import remove
from xreview_tui.snapshot.workspace import Workspace

_MAX_KEPT_TEXT = 200_000


class AnswerReader(Protocol):
    """What an agent was asked to give, and what counts as having given it."""

    prompt_version: str

    def schema(self, strict: bool) -> dict[str, Any]: ...

    def parse(self, text: str) -> Answer:
        """Read the agent's final text, or raise `InvalidAnswer`."""

    def fault(self, answer: Answer, progress: Progress) -> Fault | None:
        """Why a well-formed answer still does not count."""


class AttemptSpec(Struct, frozen=True, kw_only=True):
    """What all the attempts of one turn, or of one job that is no review, share."""

    name: str  # the review's id, or the job's name
    number: int  # the turn's
    kind: str  # shown in the activity log
    timeout_sec: float
    content_digest: str
    manifest_sha256: str  # of the workspace as it must stay
    is_hardlinked: bool = False
    is_alone: bool = True  # no other attempt runs in this process meanwhile
    keeps_prompt: bool = True  # in the ledger
    save_receipt: Callable[[Started | Ended], str]  # returns its seal
    ledger: Ledger
    sandbox: Sandbox
    run: RunFiles
    rule: FamilyRule
    limits: Limits
    changed: frozenset[str]
    cancelled: Callable[[], bool]
    adopting: bool
    notices: list[str]
    # Makes the `run` tool's runner, from a member's name and a function that says when to stop.
    runner_for: Callable[[str, Callable[[], bool]], Runner] | None = None


class Message(Struct, frozen=True, kw_only=True):
    """One prompt for one reviewer, with the reader for its answer."""

    member: str
    reviewer: Reviewer
    prompt: str
    reader: AnswerReader
    session: str | None = None
    session_usage: Usage = Usage()
    tracker: ReadTracker | None = None
    sequel: Sequel | None = None
    builds_on: tuple[int, int] | None = None
    private: tuple[str, ...] = ()  # texts of the prompt that an unreadable answer may not keep


def takes_run_tool(reviewer: Reviewer) -> bool:
    return cli_named(reviewer.cli).run_tool is not None


def run_attempt(spec: AttemptSpec, message: Message) -> Attempt:
    """Send the message, wait for the CLI to end, and store and return both receipts."""
    reviewer = message.reviewer
    live = LiveState(
        turn=spec.number,
        reviewer=reviewer.name,
        began=time.monotonic(),
        timeout_sec=spec.timeout_sec,
        progress=Progress(denials_lower_bound=cli_named(reviewer.cli).denials_lower_bound),
    )
    secrets = secret_values(environment_for(reviewer))
    tally = Tally(live, str(spec.sandbox.workspace), spec.changed, secrets, message.tracker)
    with Recorder(spec.sandbox.member_folder(message.member), live) as recorder:
        started = _started_receipt(spec, message)
        with spec.ledger.writing():
            if spec.keeps_prompt:
                spec.ledger.put_blob(message.prompt.encode())
            seal = spec.save_receipt(started)
        recorder.flush([Activity(time.time(), "attempt", tool=reviewer.name, status=spec.kind)])
        scratch = spec.run.scratch / started.attempt_id
        server = None
        if started.run_tool and spec.runner_for:
            server = RunServer(scratch, partial(spec.runner_for, message.member))
        try:
            end = _run(spec, message, started, scratch, tally, recorder, server)
        finally:
            if server:
                server.stop()
            remove(scratch)
        if recorder.fault:
            tally.fault(recorder.fault)
        ended = _conclude(spec, message, started.attempt_id, seal, end, tally)
        if server:
            ended = _with_commands(spec, message, ended, server)
        spec.save_receipt(ended)
        live.phase, live.usage = "ended", ended.usage
        recorder.flush([Activity(time.time(), "ended", tool=reviewer.name, status=ended.outcome)])
    return Attempt(started, ended)


def _with_commands(spec: AttemptSpec, message: Message, ended: Ended, server: RunServer) -> Ended:
    """Add what the `run` tool did to the receipt, and a notice to `spec` if it did not connect."""
    if failed := ended.output_valid and not server.connected:
        spec.notices.append(
            f"{message.reviewer.name} did not connect to the `run` tool, and went on without it."
        )
    commands = (
        replace(
            ran,
            command=unquoted(ran.command, message.private),
            output=unquoted(ran.output, message.private),
        )
        for ran in server.commands
    )
    return replace(ended, run_tool_failed=failed, commands=tuple(commands))


def _started_receipt(spec: AttemptSpec, message: Message) -> Started:
    """Build an attempt's Started receipt, adding any CLI version notice to `spec`."""
    reviewer, prompt = message.reviewer, message.prompt.encode()
    version = cli_version(spec.ledger, reviewer)
    if notice := version_notice(reviewer, version):
        spec.notices.append(notice)
    return Started(
        attempt_id=os.urandom(12).hex(),
        review_id=spec.name,
        turn=spec.number,
        member=message.member,
        reviewer=reviewer.name,
        cli=reviewer.cli,
        family=reviewer.family,
        pool=reviewer.pool,
        paid_by=reviewer.paid_by,
        same_family=spec.rule.is_same_family(reviewer),
        started_at=clock.now(),
        timeout_sec=spec.timeout_sec,
        content_digest=spec.content_digest,
        prompt_bytes=len(prompt),
        prompt_sha256=sha256(prompt).hexdigest(),
        prompt_version=message.reader.prompt_version,
        cli_version=version,
        model_requested=reviewer.model,
        effort=reviewer.effort or "default",
        resumed_session=message.session,
        sequel=message.sequel,
        builds_on=message.builds_on,
        run_tool=spec.runner_for is not None and takes_run_tool(reviewer),
        xreview_version=__version__,
        runtime_sha256=runtime_sha256(),
    )


def _run(
    spec: AttemptSpec,
    message: Message,
    started: Started,
    scratch: Path,
    tally: Tally,
    recorder: Recorder,
    server: RunServer | None,
) -> Exit:
    reviewer, cli = message.reviewer, cli_named(message.reviewer.cli)
    if spec.cancelled() or recorder.fault:
        return Exit("not_started")
    if (program := program_path(reviewer)) is None:
        tally.fault(Fault("not_installed", f"{reviewer.command[0]} is not on PATH"))
        return Exit("not_started")
    if started.cli_version is None:
        tally.fault(Fault("not_installed", f"`{reviewer.command[0]} --version` did not answer"))
        return Exit("not_started")
    launch = Launch(
        reviewer=replace(reviewer, command=(program, *reviewer.command[1:])),
        workspace=spec.sandbox.workspace,
        scratch=scratch,
        prompt=message.prompt,
        schema=message.reader.schema(strict=False),
        strict_schema=message.reader.schema(strict=True),
        session=message.session,
        environment=environment_for(reviewer),
        private=(spec.sandbox.root, *private_folders(spec.ledger.path.parent)),
        conversations=spec.sandbox.conversations(message.member),
    )
    try:
        make_private_folder(scratch)
        if server:
            launch = replace(launch, run_server=server.start())
        invocation = cli.invocation(launch)
        if cli.needs_confinement:
            invocation = confined(launch, invocation)
    except (XreviewError, OSError) as error:
        code = getattr(error, "code", None)
        outcome = next((outcome for outcome in OUTCOMES if outcome == code), None)
        tally.fault(Fault(outcome or "bad_invocation", str(error)))
        return Exit("not_started")
    spec.notices.extend(invocation.notices)
    tally.know_secrets(secret_values(invocation.environment))
    tree = ProcessTree(started.attempt_id, spec.run.register, spec.adopting, spec.is_alone)
    process = AgentProcess(
        cli.parser(launch), tally, recorder, spec.limits, spec.cancelled, server, cli.run_tool
    )
    end = process.run(invocation, launch.workspace, scratch, tree)
    if end.termination == "exit":
        try:
            tally.take(cli.aftermath(launch, tally.session))
        except OSError as error:
            tally.fault(Fault("stream_truncated", f"its session log cannot be read: {error}"))
    return end


def _answer(tally: Tally, reader: AnswerReader) -> Answer | None:
    """Parse the reviewer's answer, or add a fault to the tally and return None."""
    if not tally.answers:
        tally.fault(Fault("stream_truncated", "the output ended without a closing event"))
        return None
    try:
        answers = {reader.parse(text) for text in tally.answers}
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


def _conclude(
    spec: AttemptSpec, message: Message, attempt_id: str, seal: str, end: Exit, tally: Tally
) -> Ended:
    """Check a finished attempt, add its faults to the tally, and build its receipt."""
    live, answer, input_complete = tally.live, None, False
    tally.settle_reads()
    if end.termination in ("deadline", "overflow"):  # To the CLI, our signal looks like a cancel.
        tally.faults[:] = [fault for fault in tally.faults if fault.outcome != "cancelled"]
    for fault in _exit_faults(end, tally):
        tally.fault(fault)
    if end.termination != "not_started":
        answer = _answer(tally, message.reader)
        input_complete = tally.prompt_received if end.unread_input is None else not end.unread_input
        if not input_complete:
            tally.fault(Fault("input_incomplete", "the reviewer did not take in the whole prompt"))
    if upgraded := upgrade_notice(message.reviewer, list(tally.models)):
        spec.notices.append(upgraded)
    for fault in model_faults(message.reviewer, list(tally.models), spec.rule):
        tally.fault(fault)
    if answer and (unsound := message.reader.fault(answer, live.progress)):
        tally.fault(unsound)
    workspace = Workspace(spec.sandbox.workspace, spec.sandbox.manifest)
    if differences := workspace.differences(spec.manifest_sha256):
        drift = " (hard links also drift with edits to the project)" if spec.is_hardlinked else ""
        tally.fault(Fault("mutation", short_list(differences) + drift))
    # Asked last, so that a cancel during the reaping or the comparison still wins.
    if cancelled := end.termination == "cancel" or spec.cancelled():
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
        usage=tally.usage(message.session_usage),
        session_usage=tally.spent.session,
        progress=live.progress,
        stdout_bytes=live.stdout_bytes,
        stderr_bytes=live.stderr_bytes,
        answer=answer,
        answer_text="" if answer else unquoted(_kept_text(tally), message.private),
        coverage=message.tracker.coverage() if message.tracker else None,
    )
