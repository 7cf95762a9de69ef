"""What a supervisor goes on to after a verdict: the proofs of `--prove`, or `refine`."""

from msgspec.structs import replace

from xreview_tui.core import marks
from xreview_tui.core.errors import XreviewError
from xreview_tui.workflow.proofs.next_turns import NextTurns, Stop
from xreview_tui.workflow.proofs.refine import Refiner
from xreview_tui.workflow.queries.published import publish


def go_on(turns: NextTurns) -> None:
    """Take the further turns that the review's request asks for."""
    record = turns.record
    if options := record.review.request.refine:
        Refiner(turns, options).run()
        return
    if record.turns[-1].verdict is None:
        return
    try:
        turns.prove([finding for finding in record.findings if marks.needs_disposition(finding)])
    except Stop as stop:
        _add_notice(turns, f"The proofs were cut short: {stop.reason.rstrip('.')}.")
    except XreviewError as refusal:
        _add_notice(turns, f"Nothing was proved. {refusal}")


def _add_notice(turns: NextTurns, text: str) -> None:
    record = turns.record
    last = record.turns[-1]
    turns.ctx.ledger.save_turn(record.review.uid, replace(last, notices=(*last.notices, text)))
    publish(turns.ctx, record.review)
