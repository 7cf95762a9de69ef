"""adjudicate: label findings blind."""

import sys
from argparse import ArgumentParser
from collections.abc import Iterator

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, only_with, positive
from xreview_tui.cli.commands.insights import add_filter, filter_from
from xreview_tui.core.actors import require_person
from xreview_tui.core.errors import EXIT_FAILED, EXIT_OK, XreviewError
from xreview_tui.core.text import one_line
from xreview_tui.core.wording import counted, short_list
from xreview_tui.insights import log_text, model_labels
from xreview_tui.insights.labels import MEANINGS
from xreview_tui.insights.packets import LabelSession, LabelSummary, Packet

_LISTED = 20


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("packet", nargs="?", metavar="PACKET", help="show or label one packet")
    parser.add_argument("label", nargs="?", metavar="LABEL", help=", ".join(MEANINGS))
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--list", action="store_true", help="print the waiting packets")
    how.add_argument("--agreement", action="store_true", help="count labels, compare labellers")
    how.add_argument("--reviewer", metavar="NAME", help="let a third-family reviewer label")
    parser.add_argument("--limit", type=positive, metavar="N", help="at most N packets")
    parser.add_argument("--yes", action="store_true", help="with --reviewer: do not ask")
    add_filter(parser)


def run(project: Project, args: Args) -> int:
    only_with(args, args.packet is None, "no packet named", "list", "agreement", "reviewer")
    only_with(args, args.reviewer is not None, "--reviewer", "yes")
    if args.reviewer is not None:
        return _by_model(project, args)
    session = LabelSession(project.context, filter_from(args))
    if args.label is not None:
        label = session.label(args.packet, args.label)
        output.result(args, {"id": args.packet, "label": label}, [f"{args.packet}: {label}"])
    elif args.packet is not None:
        packet = session.packet(args.packet)
        output.result(args, packet, [*_packet_lines(packet), "", output.indented(packet.diff)])
    elif args.list or (args.json and not args.agreement):
        packets = [session.packet(name) for name in session.waiting[: args.limit or _LISTED]]
        lines = [line for packet in packets for line in (*_packet_lines(packet), "")]
        output.result(args, packets, [*lines, f"{len(session.waiting):,} waiting in all."])
    else:
        if not args.agreement and session.waiting:
            require_person(project.actor, "label packets without --reviewer")
            _ask_for_labels(session, session.waiting[: args.limit])
        summary = session.summary()
        output.result(args, summary, _summary_lines(summary))
    return EXIT_OK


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


def _ask_for_labels(session: LabelSession, waiting: list[str]) -> None:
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


def _by_model(project: Project, args: Args) -> int:
    label_plan = model_labels.plan(project.context, args.reviewer, filter_from(args), args.limit)
    offer = (
        f"{counted(len(label_plan.batches), 'run')} of {label_plan.reviewer} would label "
        f"{counted(label_plan.packets, 'packet')}, "
        f"with source from {short_list(label_plan.projects)}."
    )
    if label_plan.batches and not args.yes:
        if project.actor.kind != "person":
            raise XreviewError("confirmation_required", offer, "Add --yes to spend that.")
        output.note(offer)
        if not output.confirm("Go ahead?"):
            return output.result(args, {"declined": True}, ["Nothing was spent."], ok=False)
    outcome = model_labels.run(
        project.context,
        label_plan,
        lambda done, total: output.note(f"Run {done + 1:,} of {total:,}..."),
    )
    failure, labelled = outcome.failure, counted(sum(outcome.labels.values()), "packet")
    lines = {
        f"{labelled}, {log_text.labeller_text(outcome.reviewer, outcome.source)}.": True,
        f"{outcome.unlabelled:,} got no label. Run it again for those.": outcome.unlabelled,
        f"It is no third family for {outcome.not_third_family:,} more.": outcome.not_third_family,
        f"A run failed. {failure.message} {failure.hint}" if failure else "": failure,
    }
    told = [one_line(line, 1000) for line, applies in lines.items() if applies]
    output.result(args, outcome, told)
    return EXIT_FAILED if outcome.unlabelled else EXIT_OK
