"""doctor --probe."""

from collections.abc import Iterator

from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.cli.following import Console
from xreview_tui.core.errors import EXIT_NO, EXIT_OK
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.setup.probe import Probes, probe

_RESULTS = {"held": "read-only held", "changed": "NOT READ-ONLY", "not_shown": "not shown"}
_CHANGES = {True: "files changed", False: "nothing changed", None: "changes unknown"}


def _lines(probes: Probes) -> Iterator[str]:
    for found in probes.reviewers:
        yield f"{found.reviewer}: {_RESULTS[found.result]}: {found.reason}"
        if found.asked:
            least = " or more" if found.denials_lower_bound else ""
            yield (
                f"  asked {found.asked}, attempts {found.attempts}{least}, "
                f"denials {found.denials}{least}, {_CHANGES[found.changed]}"
            )
    yield from (f"skipped {line}" for line in probes.skipped)


def run_probe(ctx: Context, args: Args) -> int:
    probes = probe(ctx, args.reviewer, Console(args.json))
    output.result(args.json, probes, _lines(probes))
    return EXIT_OK if probes.ok else EXIT_NO
