"""A finding's proof and fix, and the patch that `refine` made, in a row and on a page."""

import re
from collections.abc import Iterator, Sequence

from textual.content import Content

from xreview_tui.core import diffs
from xreview_tui.core.proof_text import INTRODUCED, confinement_text, output_tail, patch_fate
from xreview_tui.core.proof_views import FixView, PatchPreview, ProofView, RefinementView
from xreview_tui.core.proofs import Run
from xreview_tui.core.receipts import RanCommand
from xreview_tui.core.standing import commands_about
from xreview_tui.core.turn_kinds import TurnKind, kind_of
from xreview_tui.core.views import FindingView
from xreview_tui.core.wording import counted, short_list
from xreview_tui.ui.render import syntax
from xreview_tui.ui.render.blocks import BLANK, Block, CodeBlock, labelled, paragraph
from xreview_tui.ui.render.markdown import markdown_blocks, under
from xreview_tui.ui.render.source import diff_blocks
from xreview_tui.ui.text import ACCENT, BAD, CODE_TINT, GOOD, MUTED, WARN, dotted, line, prose

_FIX_STYLES = {"verified": GOOD, "unverified": WARN, "failed": BAD}
_FILE_NAME = re.compile(r'(?m)^diff --git "?a/(.*?)"? "?b/\1"?$')
_FILLER = re.compile(r"|[-=_]{20,}")
_INDENT = Content("  ")
_COMMANDS_SHOWN, _COMMAND_CHARS, _OUTPUT_LINES = 2, 300, 3
_MAX_ON_A_PAGE = 1000  # lines of one diff; the preview has them all


def _proof_label(proof: ProofView) -> Content:
    """Returns a proof's outcome in colour. A failing test is bad news, and no proof is no good."""
    if proof.outcome == "proved":
        return line(proof.label, f"bold {BAD}" if proof.failing else GOOD)
    return line(proof.label, MUTED if proof.outcome == "untestable" else WARN)


def _fix_label(fix: FixView) -> Content:
    return line(fix.label, _FIX_STYLES[fix.outcome])


def evidence_tag(finding: FindingView, turn_kind: TurnKind | None = None) -> Content:
    """Returns the tag for a finding's furthest step among proof, fix and apply.

    `turn_kind` is that of a turn which is at work on it.
    """
    if turn_kind:
        return line(kind_of(turn_kind).working, ACCENT)
    if finding.applied and finding.in_inbox:
        return line("applied", ACCENT)
    if finding.fix and finding.in_inbox:
        return line(f"fix {finding.fix.label}", _FIX_STYLES[finding.fix.outcome])
    if finding.proof is None or finding.marked_by == "test":
        return Content()
    return _proof_label(finding.proof)


def evidence_summary(finding: FindingView) -> Content:
    return dotted(
        _proof_label(finding.proof) if finding.proof else None,
        Content("fix ") + _fix_label(finding.fix) if finding.fix else None,
        line("applied", ACCENT) if finding.applied else None,
    )


def _diffs_of(finding: FindingView) -> list[str]:
    proof = [finding.proof.diff, finding.proof.fix_diff] if finding.proof else []
    return [*proof, finding.fix.diff if finding.fix else ""]


def patch_kinds(*patches: str) -> set[str]:
    return {syntax.kind_of(name) for patch in patches for name in _FILE_NAME.findall(patch)[:10]}


def evidence_kinds(finding: FindingView) -> set[str]:
    return patch_kinds(*_diffs_of(finding))


def patch_blocks(patch: str, limit: int | None = _MAX_ON_A_PAGE) -> list[Block]:
    """Draws a patch, each file under its name and coloured as its language."""
    blocks: list[Block] = []
    lines = patch.split("\n")
    for section in re.split(r"(?m)^(?=diff --git )", "\n".join(lines[:limit]))[1:]:
        heading, *hunks = re.split(r"(?m)^(?=@@ )", section)
        name = found[1] if (found := _FILE_NAME.match(heading)) else heading.partition("\n")[0]
        is_new = "\nnew file" in heading
        blocks.append(Block(dotted(line(name, ACCENT), line("new", MUTED) if is_new else None)))
        for number, hunk in enumerate(hunks):
            blocks += [Block(line("…", MUTED), _INDENT)] * bool(number)
            blocks += diff_blocks(diffs.parse(hunk), syntax.kind_of(name), "new")
    if limit and (more := len(lines) - 1 - limit) > 0:
        blocks.append(paragraph(f"{counted(more, 'more line')}: `xreview export` has all.", WARN))
    return blocks


def _exit_look(exit_code: int | None) -> tuple[str, str]:
    return {0: ("✓", GOOD), None: ("?", WARN)}.get(exit_code, ("✗", BAD))


def _telling_lines(output: str) -> list[str]:
    """Returns the lines of an output, without the blank ones and a test runner's rulers."""
    return [text for text in diffs.split_lines(output) if not _FILLER.fullmatch(text.strip())]


def command_blocks(ran: RanCommand) -> Iterator[Block]:
    """Draws a command that a reviewer ran, how it ended, and the last lines that it printed."""
    result = line(ran.result, _exit_look(ran.exit_code)[1])
    command = prose(ran.command, "bold", _COMMAND_CHARS)
    yield Block(dotted(command, result), Content.styled("ran $ ", MUTED))
    for text in _telling_lines(ran.output)[-_OUTPUT_LINES:]:
        yield CodeBlock(Content(f" {syntax.shown(text)}"), Content(" " * 5), tint=CODE_TINT)


def ran_blocks(finding: FindingView, ran: Sequence[RanCommand]) -> list[Block]:
    """Draws the latest commands that bear on a finding, and counts the rest."""
    shown = commands_about(finding, ran)[-_COMMANDS_SHOWN:]
    blocks = [block for one in shown for block in command_blocks(one)]
    if others := len(ran) - len(shown):
        blocks.append(paragraph(f"ran {counted(others, 'other command')}: see Receipt", MUTED))
    return blocks


def _run_blocks(runs: Sequence[Run], shown: Run | None) -> Iterator[Block]:
    command = None
    for run in runs:
        if run.command != command:
            command = run.command
            yield Block(prose(command, "bold"), Content.styled("$ ", MUTED))
        sign, style = _exit_look(run.exit_code)
        yield Block(dotted(run.name, line(run.result, style)), Content.styled(f"{sign} ", style))
        if run is shown:
            for text in _telling_lines(output_tail(run)):
                yield CodeBlock(Content(f" {syntax.shown(text)}"), _INDENT, tint=CODE_TINT)


def _signed(result: ProofView | FixView) -> Content:
    tries = f"try {result.tries}" if result.tries > 1 else None
    return dotted(f"by {result.by}", tries, confinement_text(result)).stylize(MUTED)


def _reason(result: ProofView | FixView) -> Content:
    return line(result.reason, limit=1000)


def _proof_blocks(proof: ProofView, file: str | None, has_fix: bool) -> Iterator[Block]:
    yield labelled("proof", dotted(_proof_label(proof), _reason(proof), _signed(proof)), "bold")
    runs = [*proof.runs, *([proof.retest] if proof.retest else [])]
    body = [*_run_blocks(runs, proof.telling_run)]
    body += markdown_blocks(proof.message, file) if proof.message else []
    body += patch_blocks(proof.diff)
    if proof.introduced:
        body.append(paragraph(f"{INTRODUCED}."))
    if proof.failing:
        body.append(paragraph("Read the test: it may expect the wrong thing.", MUTED))
    yield from under(body, _INDENT) if body else ()
    if proof.fix_diff and proof.outcome != "not_reproduced" and not has_fix:
        yield labelled("own fix", line("the reviewer's, only to make its test pass", MUTED))
        yield from under(patch_blocks(proof.fix_diff), _INDENT)


def _fix_blocks(fix: FixView, file: str | None) -> Iterator[Block]:
    yield labelled("fix", dotted(_fix_label(fix), _reason(fix), _signed(fix)), "bold")
    body = markdown_blocks(fix.message, file) if fix.message else []
    body += [*patch_blocks(fix.diff), *(paragraph(flag, WARN) for flag in fix.flags)]
    body += _run_blocks(fix.runs, fix.telling_run)
    yield from under(body, _INDENT) if body else ()


def evidence_blocks(finding: FindingView, gap: list[Block]) -> list[Block]:
    blocks: list[Block] = []
    if finding.proof:
        has_fix = finding.fix is not None and finding.fix.outcome != "failed"
        blocks += [*_proof_blocks(finding.proof, finding.file, has_fix), *gap]
    if finding.fix:
        blocks += [*_fix_blocks(finding.fix, finding.file), *gap]
    if applied := finding.applied:
        whose = line("the reviewer's own fix", WARN) if applied.proof_fix else None
        blocks += [labelled("applied", dotted(short_list(applied.files), whose), "bold"), *gap]
    return blocks


def preview_blocks(patch: PatchPreview) -> list[Block]:
    flags = [paragraph(flag, f"bold {WARN}") for flag in patch.flags]
    return [paragraph(patch.about), *flags, BLANK, *patch_blocks(patch.diff, None)]


def refinement_block(patch: RefinementView) -> Block:
    outcome = line(patch.outcome.replace("_", " "), GOOD if patch.outcome == "passed" else WARN)
    facts = dotted(outcome, line(patch.reason, limit=1000), counted(patch.rounds, "round"))
    return labelled("refine", dotted(facts, patch_fate(patch)), "bold")
