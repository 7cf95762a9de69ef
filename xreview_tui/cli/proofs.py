"""Running `prove` or `fix`, and showing its results as text."""

from collections.abc import Callable, Iterator

from xreview_tui.api import Interrupted
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.cli.render import step_lines
from xreview_tui.cli.render_proofs import fix_lines, proof_lines
from xreview_tui.cli.turns import Console
from xreview_tui.core.errors import EXIT_INTERRUPTED
from xreview_tui.core.standing import evidence_steps
from xreview_tui.core.text import one_line
from xreview_tui.core.views import FindingView


def run_proof_turn(args: Args, turn: Callable[[Console], list[FindingView]], fixes: bool) -> int:
    try:
        findings = turn(Console(args.json))
    except Interrupted as interrupt:
        output.result(args, interrupt.review.findings, ["Cancelled."])
        return EXIT_INTERRUPTED
    output.transient("")
    return output.result(args, findings, _lines(args, findings, fixes))


def _lines(args: Args, findings: list[FindingView], fixes: bool) -> Iterator[str]:
    if not findings:
        yield "No BLOCK or WARN is open. To take another finding, name it."
        return
    name = args.id
    if args.detach:
        yield f"Watch it in `xreview`, or `xreview wait {name}`."
        return
    for finding in findings:
        yield f"{finding.id} {finding.severity} {one_line(finding.title, 500)}"
        if fixes and finding.fix:
            yield from fix_lines(finding.fix)
        elif finding.proof and not fixes:
            yield from proof_lines(finding.proof)
        yield ""
    yield from step_lines(evidence_steps(name, findings))
