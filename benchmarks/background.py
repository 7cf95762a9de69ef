"""What the reviewer's context adds to planning a review, on 5,000 files."""

import re
from collections.abc import Iterator

from benchmarks.harness import Row, interleaved, scratch_project
from benchmarks.snapshots import fill
from tests.rig.project import Project
from xreview_tui.core.reviews import Request, Scope
from xreview_tui.workflow.observer import SILENT
from xreview_tui.workflow.prepare import background, base_rules, evidence
from xreview_tui.workflow.prepare.scopes import read_snapshot

_FILES, _COMMITS, _RUNS = 5_000, 300, 7


def measure() -> Iterator[Row]:
    with scratch_project() as project:
        project.write("AGENTS.md", "Keep it small.\n")
        project.write(".gitattributes", "dist/** linguist-generated\n")
        files = fill(project, _FILES)
        for file in files[:_COMMITS]:
            file.write_bytes(file.read_bytes() + b"\n")
            project.git("commit", "-qm", "earlier", file)
        with_code = [file for file in files if file.read_bytes().count(b"        return ") > 3]
        for count in (1, 30):
            for file in with_code[:: len(with_code) // 31][:count]:
                file.write_bytes(re.sub(rb"   return ", b"   return  ", file.read_bytes(), count=3))
            yield _row(project)


def _row(project: Project) -> Row:
    ctx, request, scope = (
        project.context(),
        Request(),
        Scope("base", project.git("rev-parse", "HEAD")),
    )
    snapshot = read_snapshot(ctx, scope, request, SILENT)
    selection = snapshot.selection

    def prepare() -> None:
        kinds = base_rules.file_kinds(ctx, scope, None, selection.diff)
        evidence.rule_files(ctx, scope, None, snapshot)
        documents = background.gather(ctx, request, scope, None, selection, kinds)
        texts = "".join(document.text for document in documents)
        if "  uses" not in texts:
            raise RuntimeError(f"the time is not that of a map: {texts[:500]}")

    (times,) = interleaved(_RUNS, prepare)
    return Row(
        f"rules, map and history for {len(selection.diff)} of 5,000 files", times, target=500
    )
