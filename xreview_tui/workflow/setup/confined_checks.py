"""Trying the project's checks as a proof would run them, to learn early what is missing there."""

import tempfile
from pathlib import Path

from xreview_tui.config.home import make_private_folder
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.gate import check_name
from xreview_tui.core.proofs import Run
from xreview_tui.runtime.confinement import find_confinement
from xreview_tui.snapshot.content import no_progress
from xreview_tui.snapshot.removal import remove
from xreview_tui.snapshot.workspace import Workspace
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import SILENT, Observer
from xreview_tui.workflow.proofs.execution.scratch import ConfinedCopy
from xreview_tui.workflow.queries import content
from xreview_tui.workflow.queries.selections import selected
from xreview_tui.workflow.tasks import check_lists


def try_checks(ctx: Context, observer: Observer = SILENT) -> list[Run]:
    """Run each trusted check, confined, on a masked copy of the working tree. No model is asked."""
    ctx.require_unconfined()
    if not check_lists.is_file_trusted(ctx):
        cause = "No person has trusted the project's checks."
        raise XreviewError("checks_untrusted", cause, "Run `xreview trust`.")
    if not (checks := check_lists.standing_checks(None, check_lists.in_project_file(ctx))):
        raise XreviewError("no_checks", "There is no check.", "Add a [[check]] to .xreview.toml.")
    confinement = find_confinement(ctx.root)
    make_private_folder(ctx.home)
    folder = Path(tempfile.mkdtemp(prefix="checks-", dir=ctx.home)).resolve()
    try:
        place, manifest = folder / "workspace", folder / "manifest"
        selection, _ = selected(ctx, content.present(ctx), None)
        digest = Workspace(place, manifest).freeze(selection, {}, False, no_progress)
        copy, runs = ConfinedCopy(ctx, place, manifest, digest, confinement), []
        for check in checks:
            observer.notice(f"Running check, confined: {check_name(check)}")
            runs.append(copy.run(check_name(check), check.command, {}, check.timeout_sec))
        return runs
    finally:
        remove(folder)
