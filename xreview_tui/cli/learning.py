"""insights, escaped and adjudicate."""

import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path

from xreview_tui.cli import output, render
from xreview_tui.cli.arguments import (
    Args,
    add_review,
    add_text,
    context,
    positive,
    resolved,
    text,
)
from xreview_tui.core.actors import require_person
from xreview_tui.core.errors import EXIT_FAILED, EXIT_NO, EXIT_OK, XreviewError
from xreview_tui.core.text import counted, one_line, short_list, well_formed
from xreview_tui.insights import escapes, log, log_text
from xreview_tui.insights.figures import InsightsReport
from xreview_tui.insights.labels import MEANINGS
from xreview_tui.insights.packets import LabelSession, LabelSummary, Packet
from xreview_tui.insights.runs import ReviewFilter
from xreview_tui.insights.turns import recent_turn_reviews
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.views import ReviewView

_LISTED = 20


def only_with(args: Args, allowed: bool, what: str, *names: str) -> None:
    """An option that would be ignored is a mistake."""
    given = next((name for name in names if getattr(args, name) not in (None, False)), None)
    if given and not allowed:
        option = given.replace("_", "-")
        raise XreviewError(
            "bad_arguments", f"`{option}` has no effect here.", f"Use it with {what}."
        )


def _add_scope(parser: ArgumentParser) -> None:
    parser.add_argument("--here", action="store_true", help="only this project")
    parser.add_argument("--since", metavar="DAY", help="from this day on (YYYY-MM-DD, UTC)")
    parser.add_argument("--until", metavar="DAY", help="up to and including this day")


def _scope(args: Args) -> ReviewFilter:
    return ReviewFilter(here=args.here, since=args.since, until=args.until)


def configure_insights(parser: ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        choices=["export", "turns"],
        help="write metadata-only records; or show this project's latest turn reviews",
    )
    parser.add_argument(
        "--by",
        action="append",
        metavar="WHAT",
        help=f"group by {', '.join(log.DIMENSIONS)}; may be repeated (default: direction)",
    )
    parser.add_argument("--period", metavar="SPAN", help="group by day, week or month")
    _add_scope(parser)
    parser.add_argument("--format", choices=["jsonl", "csv"], type=str.lower, help="for export")
    parser.add_argument("-o", "--output", metavar="FILE", help="for export (default: stdout)")


def _report_lines(report: InsightsReport) -> Iterator[str]:
    real = [group for group in report.groups if not group.scripted]
    if len(real) > 1 or report.totals.escapes != (real[0].totals.escapes if real else {}):
        yield "All reviews"
        yield from (f"  {line}" for line in output.table([*log_text.totals_rows(report.totals)]))
        yield ""
    for group in report.groups:
        yield one_line(group.title)
        yield from (f"  {line}" for line in output.table([*log_text.totals_rows(group.totals)]))
        for quality in group.quality:
            rates = [(name, str(found)) for name, found in log_text.quality_rates(quality)]
            yield f"  {one_line(log_text.quality_heading(quality), 400)}"
            yield from (f"    {line}" for line in output.table(rates))
        yield ""
    yield from report.notes


def _turn_lines(views: list[ReviewView]) -> Iterator[str]:
    if not views:
        yield "No turn is reviewed yet. Turn that on: xreview config set hook.turn_reviews true"
    for view in views:
        yield f"{view.review_id}: {render.state_text(view)}, reviewed by {view.reviewer}"
        yield from (line for finding in view.findings for line in render.finding_lines(finding))
        yield from (*render.verdict_lines(view), "")


def run_insights(args: Args) -> int:
    only_with(args, args.action == "export", "`insights export`", "format", "output")
    only_with(args, not args.action, "plain `insights`", "by", "period")
    only_with(args, args.action != "turns", "`insights` or `insights export`", "since", "until")
    if args.action == "export":
        return _export(args)
    if args.action == "turns":
        views = recent_turn_reviews(context(args), _LISTED)
        output.result(args.json, views, _turn_lines(views))
        return EXIT_OK
    by = [name for names in args.by or () for name in names.split(",")]
    by += ["period"] if args.period else []
    report = log.report(context(args), by or ["direction"], args.period or "week", _scope(args))
    output.result(args.json, report, _report_lines(report))
    return EXIT_OK


def _export(args: Args) -> int:
    from xreview_tui.insights import export

    ctx, to_file = context(args), args.output not in (None, "-")
    only_with(args, to_file or not args.json, "--output, or without --json", "format")
    records = export.records(ctx, _scope(args))
    chosen = args.format or ("csv" if (args.output or "").lower().endswith(".csv") else "jsonl")
    if to_file:
        export.write(ctx, records, chosen, Path(resolved(args, args.output)))
        written = {"output": args.output, "format": chosen, "records": len(records)}
        line = f"Wrote {counted(len(records), 'record')} to {args.output}."
        output.result(args.json, written, [line])
    elif args.json:
        output.result(True, records, ())
    else:
        sys.stdout.buffer.write(export.render(records, chosen))
        sys.stdout.buffer.flush()
    if not records:
        output.note("There is no review to export.")
    return EXIT_OK


def configure_escaped(parser: ArgumentParser) -> None:
    add_review(parser, optional=True)
    parser.add_argument(
        "--class",
        dest="defect_class",
        metavar="CLASS",
        help=f"{', '.join(escapes.CLASSES)}. Without it, lists this project's escapes",
    )
    add_text(parser, "note", "what the defect was")
    parser.add_argument("--ref", metavar="ID", help="its fix, or where it is tracked")
    parser.add_argument("--withdraw", type=positive, metavar="N", help="take back escape N")


def _escape_lines(found: list[escapes.Escape]) -> list[str]:
    rows = [
        [str(e.id), e.at[:10], e.defect_class, e.review_id or "-", e.ref or "-", e.note or "-"]
        for e in found
    ]
    heading = ["escape", "recorded", "class", "review", "ref", "note"]
    if not rows:
        return ["No escape is recorded. Add one with `xreview escaped ID --class CLASS`."]
    return output.table([heading, *([one_line(cell) for cell in row] for row in rows)])


def run_escaped(args: Args) -> int:
    ctx, recording = context(args), args.defect_class is not None
    classes = f"--class, one of: {', '.join(escapes.CLASSES)}"
    only_with(args, recording, classes, "id", "note", "note_file", "ref")
    only_with(args, not recording, "nothing else", "withdraw")
    if recording:
        ref = args.ref and well_formed(args.ref)
        escape = escapes.record_escape(ctx, args.defect_class, args.id, text(args, "note"), ref)
        whose = f"past {escape.review_id}" if escape.review_id else "with no review named"
        output.result(args.json, escape, [f"Escape {escape.id}: {escape.defect_class}, {whose}."])
    elif args.withdraw:
        escape = escapes.withdraw_escape(ctx, args.withdraw)
        output.result(args.json, escape, [f"Escape {escape.id} is withdrawn."])
    else:
        found = escapes.escapes(ctx, ReviewFilter(here=True))
        output.result(args.json, found, _escape_lines(found))
    return EXIT_OK


def configure_adjudicate(parser: ArgumentParser) -> None:
    parser.add_argument("packet", nargs="?", metavar="PACKET", help="show or label one packet")
    parser.add_argument("label", nargs="?", metavar="LABEL", help=", ".join(MEANINGS))
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--list", action="store_true", help="print the waiting packets")
    how.add_argument("--agreement", action="store_true", help="count labels, compare labellers")
    how.add_argument("--reviewer", metavar="NAME", help="let a third-family reviewer label")
    parser.add_argument("--limit", type=positive, metavar="N", help="at most N packets")
    parser.add_argument("--yes", action="store_true", help="with --reviewer: do not ask")
    _add_scope(parser)


def _packet_lines(packet: Packet) -> Iterator[str]:
    yield f"Packet {packet.id}"
    yield output.indented(f"{packet.title}\n{packet.explanation}")
    yield f"Cites {one_line(packet.place) or 'no file'}: {packet.anchor_text}"
    source = "\n".join(packet.source_lines())
    if packet.quote and packet.quote.strip() not in packet.excerpt:
        yield output.indented(packet.quote)
    if source:
        yield output.indented(source)


def _summary_lines(summary: LabelSummary) -> Iterator[str]:
    if not summary.packets:
        yield "There is nothing to label: packets are the findings of reviews that answered."
        return
    yield f"You have labelled {summary.packets - summary.waiting:,} of {summary.packets:,} packets."
    for who in summary.labellers:
        tally = ", ".join(f"{who.labels.get(value, 0):,} {value}" for value in MEANINGS)
        yield f"{log_text.labeller_text(who.labeller, who.source)}: {tally}"
    yield from map(log_text.agreement_text, summary.agreements)
    if summary.labellers and not summary.agreements:
        yield "Agreement needs two labellers on the same packets: you, and --reviewer NAME."


def _sit(session: LabelSession, waiting: list[str]) -> None:
    if waiting:
        output.say(*(f"{value}: {meaning}." for value, meaning in MEANINGS.items()))
    for number, packet in enumerate(map(session.packet, waiting), 1):
        output.say("", *_packet_lines(packet))
        keys = "[m]aterial, [n]on-material, [u]ncertain, [d]iff, [s]kip, [q]uit:"
        while True:
            print(f"{number} of {len(waiting):,}. {keys}", end=" ", file=sys.stderr, flush=True)
            word = (sys.stdin.readline() or "q").strip().lower()
            if word in ("q", "quit"):
                return
            if word in ("s", "skip"):
                break
            if word in ("d", "diff"):
                output.say(output.indented(packet.diff or "(the change did not touch this file)"))
                continue
            try:
                session.label(packet.id, word)
                break
            except XreviewError as refusal:
                if refusal.code != "unknown_label":
                    raise


def _by_model(ctx: Context, args: Args) -> int:
    from xreview_tui.insights import model_labels

    label_plan = model_labels.plan(ctx, args.reviewer, _scope(args), args.limit)
    offer = (
        f"{counted(len(label_plan.batches), 'run')} of {label_plan.reviewer} would label "
        f"{counted(label_plan.packets, 'packet')}, "
        f"with source from {short_list(label_plan.projects)}."
    )
    if label_plan.batches and not args.yes:
        if ctx.actor.kind != "person":
            raise XreviewError("confirmation_required", offer, "Add --yes to spend that.")
        output.note(offer)
        if not output.confirm("Go ahead?"):
            output.result(args.json, {"declined": True}, ["Nothing was spent."])
            return EXIT_NO
    outcome = model_labels.run(
        ctx, label_plan, lambda done, total: output.note(f"Run {done + 1:,} of {total:,}...")
    )
    failure, labelled = outcome.failure, counted(sum(outcome.labels.values()), "packet")
    lines = {
        f"{labelled}, {log_text.labeller_text(outcome.reviewer, outcome.source)}.": True,
        f"{outcome.unlabelled:,} got no label. Run it again for those.": outcome.unlabelled,
        f"It is no third family for {outcome.not_third_family:,} more.": outcome.not_third_family,
        f"A run failed. {failure.message} {failure.hint}" if failure else "": failure,
    }
    told = [one_line(line, 1000) for line, applies in lines.items() if applies]
    output.result(args.json, outcome, told)
    return EXIT_FAILED if outcome.unlabelled else EXIT_OK


def run_adjudicate(args: Args) -> int:
    ctx = context(args)
    only_with(args, args.packet is None, "no packet named", "list", "agreement", "reviewer")
    only_with(args, args.reviewer is not None, "--reviewer", "yes")
    if args.reviewer is not None:
        return _by_model(ctx, args)
    session = LabelSession(ctx, _scope(args))
    if args.label is not None:
        label = session.label(args.packet, args.label)
        output.result(args.json, {"id": args.packet, "label": label}, [f"{args.packet}: {label}"])
    elif args.packet is not None:
        packet = session.packet(args.packet)
        output.result(args.json, packet, [*_packet_lines(packet), "", output.indented(packet.diff)])
    elif args.list or (args.json and not args.agreement):
        packets = [session.packet(name) for name in session.waiting[: args.limit or _LISTED]]
        lines = [line for packet in packets for line in (*_packet_lines(packet), "")]
        output.result(args.json, packets, [*lines, f"{len(session.waiting):,} waiting in all."])
    else:
        if not args.agreement and session.waiting:
            require_person(ctx.actor, "label packets without --reviewer")
            _sit(session, session.waiting[: args.limit])
        summary = session.summary()
        output.result(args.json, summary, _summary_lines(summary))
    return EXIT_OK
