"""Jobs that are no review. A job asks one model one thing, and brings a reader for the answer.

It runs in the caller's own process, in a scratch project.
"""

from hashlib import sha256

from msgspec import Struct

from xreview_tui.config.home import make_private_folder
from xreview_tui.core.activity import Activity
from xreview_tui.core.errors import over_limit_error
from xreview_tui.core.family_rule import FamilyRule, Reviewer
from xreview_tui.core.receipts import Attempt
from xreview_tui.core.reviews import SOLE_MEMBER
from xreview_tui.ledger.usage import add_job_receipt
from xreview_tui.prompts.compose import OPENING
from xreview_tui.runtime.attempt import AnswerReader, AttemptSpec, Message, run_attempt
from xreview_tui.runtime.live import read_activity
from xreview_tui.runtime.locks import RunFiles
from xreview_tui.runtime.sandbox import ACTIVITY, Sandbox
from xreview_tui.snapshot.removal import remove
from xreview_tui.snapshot.workspace import Workspace
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.reviewer_choice import require_usable
from xreview_tui.workflow.queries.quota import update_quota
from xreview_tui.workflow.queries.secrets import redacted


class Question(Struct, frozen=True, kw_only=True):
    """What a job asks of a model."""

    job: str
    prompt: str
    reader: AnswerReader
    files: dict[str, str] = {}  # the text of each file in its workspace
    timeout_sec: float


def run_job(
    scratch: Context, reviewer: Reviewer, rule: FamilyRule, question: Question
) -> tuple[Attempt, list[Activity]]:
    """Ask the reviewer once, with secrets redacted. Return the attempt, and what it did meanwhile.

    The receipts go to the scratch project's ledger, where the budget counts them. Nothing else is
    kept. A scratch project runs one job at a time.
    """
    require_usable(scratch, reviewer, rule)
    limits = scratch.settings.limits
    prompt, files = redacted(scratch, (f"{OPENING}\n\n{question.prompt}\n", question.files))
    if len(prompt) > limits.prompt_chars:
        setting = "limits.prompt_chars"
        raise over_limit_error("The prompt's length", len(prompt), setting, limits.prompt_chars)
    sandbox = Sandbox(scratch.root, question.job, scratch.root, inside=True)
    run_folder = scratch.home / "run" / question.job
    folders = (sandbox.path, run_folder)
    try:
        for folder in folders:
            remove(folder)  # What a crash left.
            make_private_folder(folder)
        spec = AttemptSpec(
            name=question.job,
            number=1,
            kind=question.job,
            timeout_sec=question.timeout_sec,
            content_digest=sha256(repr(files).encode()).hexdigest(),
            manifest_sha256=Workspace(sandbox.workspace, sandbox.manifest).create(files),
            keeps_prompt=False,  # Pruning goes by review, and would never reach it.
            save_receipt=lambda receipt: add_job_receipt(scratch.ledger, receipt),
            ledger=scratch.ledger,
            sandbox=sandbox,
            run=RunFiles(run_folder, 0),
            rule=rule,
            limits=limits,
            changed=frozenset(),
            cancelled=lambda: False,  # Ctrl-C reaches this process itself.
            adopting=False,
            notices=[],
        )
        message = Message(
            member=SOLE_MEMBER, reviewer=reviewer, prompt=prompt, reader=question.reader
        )
        attempt = run_attempt(spec, message)
        assert attempt.ended
        update_quota(scratch, reviewer.pool, attempt.ended)
        return attempt, read_activity(sandbox.path / ACTIVITY, None)[0]
    finally:
        for folder in folders:
            remove(folder)
