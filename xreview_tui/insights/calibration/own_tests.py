"""Running the tests that came with a fix, with it and without it, in a confined copy."""

import re
import shlex
import tempfile
from functools import cached_property
from pathlib import Path
from typing import Literal

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.proofs import Run
from xreview_tui.insights.calibration.corpus import Files
from xreview_tui.runtime.confinement import Confinement, find_confinement
from xreview_tui.snapshot.content import no_progress
from xreview_tui.snapshot.removal import remove
from xreview_tui.snapshot.workspace import Workspace
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.proofs.execution.scratch import ConfinedCopy
from xreview_tui.workflow.queries import content
from xreview_tui.workflow.queries.selections import selected

Showing = Literal["defect", "no difference", "reversed", "unknown"]

_TIMEOUT_SEC = 60
# Each prints one line for a test that fails or is skipped, then a count of those that passed.
_RUNNERS = {
    r"(^|/)(test_[^/]*|[^/]*_test)\.py$": (
        'PYTHONPATH="$PWD/src:$PWD" "$(command -v python || echo python3)" -m pytest '
        "-q -rfs --tb=no -p no:cacheprovider {}"
    ),
    r"\.[cm]?js$": "node --test --test-reporter=tap {} | grep -E '^ *not ok|# SKIP|^# pass'",
}
_FAILED = re.compile(r"(?m)^(?:FAILED (\S+)| *not ok \d+ - (.*))")
_RAN = re.compile(r"\b[1-9]\d* (passed|failed)\b|# pass [1-9]")


def _failures(run: Run) -> set[str]:
    return {"".join(groups) for groups in _FAILED.findall(run.output)}


def _is_whole(run: Run) -> bool:
    return run.gap is None and "bytes left out]" not in run.output


class OwnTests:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx

    @cached_property
    def _confinement(self) -> Confinement | None:
        """This machine's confinement, or None, since old code never runs unconfined."""
        try:
            return find_confinement(self._ctx.root)
        except XreviewError:
            return None

    def compare(self, commit: str, tests: list[str], undone: Files) -> Showing:
        """Run the tests at the commit and with the `undone` files, and say what that shows."""
        for pattern, command in _RUNNERS.items():
            names = [f"./{name}" for name in tests if re.search(pattern, name)]
            if names and self._confinement:
                runs = self._run(
                    self._confinement, commit, command.format(shlex.join(names)), undone
                )
                return _judged(*runs)
        return "unknown"

    def _run(
        self, confinement: Confinement, commit: str, command: str, undone: Files
    ) -> tuple[Run, Run]:
        ctx, folder = self._ctx, Path(tempfile.mkdtemp(prefix="xreview-")).resolve()
        try:
            source, manifest = folder / "workspace", folder / "manifest"
            selection, _ = selected(ctx, content.committed(ctx, commit), None)
            digest = Workspace(source, manifest).freeze(selection, {}, False, no_progress)
            copy = ConfinedCopy(ctx, source, manifest, digest, confinement)
            files = {name: text.encode() for name, text in undone.items()}
            return (
                copy.run("with the fix", command, {}, _TIMEOUT_SEC),
                copy.run("without it", command, files, _TIMEOUT_SEC),
            )
        finally:
            remove(folder)


def _judged(fixed: Run, undone: Run) -> Showing:
    """Compare the two runs test by test, since an old suite often has failures of its own."""
    if not (_is_whole(fixed) and _is_whole(undone)):
        return "unknown"
    with_it, without = _failures(fixed), _failures(undone)
    ran_fixed, ran_undone = (bool(_RAN.search(run.output)) for run in (fixed, undone))
    if ran_undone and with_it - without:
        return "reversed"
    if ran_fixed and without - with_it:
        return "defect"
    # A test that fails on both sides, or that is skipped here, may be the one that matters.
    is_clear = ran_fixed and ran_undone and not with_it and "SKIP" not in fixed.output
    return "no difference" if is_clear else "unknown"
