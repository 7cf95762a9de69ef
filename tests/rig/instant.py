"""A reviewer that answers inside the test's process, for tests of rules that need many rounds."""

import os
from pathlib import Path
from unittest import mock

import msgspec

from tests.rig.scripts import answer
from xreview_tui import clock
from xreview_tui.core.answers import Answer
from xreview_tui.core.receipts import Ended, Started
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.records import stored_diff
from xreview_tui.workflow.reviews.closing import close_locked
from xreview_tui.workflow.turns.job import Job
from xreview_tui.workflow.turns.record_result import record_result


class InstantReviewer:
    """Takes the supervisor's place. All before the handover and after the receipts is real."""

    def __init__(self):
        self.says = answer("PASS")
        self.receipt = {}  # further fields of each ending
        self.diffs = []  # of each round, by file
        self.patch = mock.patch("xreview_tui.workflow.turns.launch.hand_over", self._answer)

    def _answer(self, handed, lock, log):
        job = msgspec.msgpack.decode(handed, type=Job)
        root = Path(os.fsdecode(job.root))
        ctx = Context(root, root, Path(os.fsdecode(job.home)), job.settings, job.caller)
        review = ctx.ledger.review(job.review_uid)
        turn, (assignment,) = ctx.ledger.turns(review.uid)[-1], job.assignments
        reviewer, prompt = job.candidates[assignment.member.name][0], assignment.prompt.encode()
        self.diffs.append(stored_diff(ctx, turn.snapshot))
        started = Started(
            attempt_id=os.urandom(12).hex(),
            review_id=review.review_id,
            turn=turn.number,
            member=assignment.member.name,
            reviewer=reviewer.name,
            cli=reviewer.cli,
            family=reviewer.family,
            pool=reviewer.pool,
            started_at=clock.now(),
            timeout_sec=turn.timeout_sec,
            content_digest=turn.snapshot.content_digest,
            prompt_bytes=len(prompt),
            prompt_sha256=ctx.ledger.put_blob(prompt),
            model_requested=reviewer.model,
            **dict.fromkeys(
                ("prompt_version", "cli_version", "xreview_version", "runtime_sha256"), "1"
            ),
        )
        ended = Ended(
            attempt_id=started.attempt_id,
            started_sha256=ctx.ledger.add_receipt(review.uid, started),
            outcome="completed",
            ended_at=clock.now(),
            exit_code=0,
            termination="exit",
            input_complete=True,
            output_valid=True,
            workspace_unchanged=True,
            answer=msgspec.convert(self.says, Answer),
            **self.receipt,
        )
        ctx.ledger.add_receipt(review.uid, ended)
        record_result(ctx, review, [], cancelled=False)
        close_locked(ctx, review)
        ctx.ledger.close()
