"""Putting a prompt together. Pure, apart from reading the templates."""

from collections.abc import Collection, Iterator
from functools import cache
from hashlib import sha256
from pathlib import Path
from string import Template
from typing import Literal

from msgspec import Struct, structs

from xreview_tui.core import marks
from xreview_tui.core.findings import Finding
from xreview_tui.core.proofs import Proof
from xreview_tui.core.reviews import Brief, Withheld
from xreview_tui.core.text import one_line
from xreview_tui.core.turn_kinds import TurnKind, kind_of

# Fixed, since some CLIs run a prompt that starts with a slash as a command.
OPENING = "Cross-provider code review, requested through xreview."
DIFF_FILE, FILES_FILE, BASE_FOLDER = ".xreview/review.diff", ".xreview/files.txt", ".xreview/base"
MASKS_FILE = ".xreview/masked.txt"
_MAX_LISTED = 200
_MAX_TRANSCRIPT = 100_000


class Document(Struct, frozen=True):
    """Material that is always a file in the workspace, and in the prompt too when it is small."""

    title: str
    file: str
    text: str
    inline: bool = True


class PromptInput(Struct, frozen=True, kw_only=True):
    """Everything that one member is told in one turn."""

    kind: TurnKind
    subject: str
    blocking: bool
    round: int | None = None
    last_round: bool = False
    plan_file: str | None = None
    part: str | None = None
    brief: Brief = Brief()
    first_question: str | None = None  # asked when the review started
    question: str | None = None
    position: str | None = None
    debated: Finding | None = None
    review_id: str = ""
    files: tuple[str, ...] = ()
    withheld: tuple[Withheld, ...] = ()
    diff: Document | None = None
    since_last_round: Document | None = None
    # In place of the diff: what is new since the conversation's last round, or since a PASS.
    since: Literal["round", "pass"] | None = None
    changes: str = ""
    removals: str = ""
    documents: tuple[Document, ...] = ()
    named: tuple[Document, ...] = ()  # in the copy, for the reviewer to read if it likes
    requests: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    earlier: tuple[Finding, ...] = ()
    settled: tuple[Finding, ...] = ()
    challenged: tuple[Finding, ...] = ()
    transcript: str = ""
    tests: tuple[str, ...] | None = None  # the project's commands; None where nothing may run


@cache
def templates(file: Path) -> dict[str, str]:
    """Return the sections of a Markdown file, by their headings."""
    sections = f"\n{file.read_text('utf-8')}".split("\n## ")[1:]
    return {name: text.strip() for name, _, text in (part.partition("\n") for part in sections)}


def _say(name: str, **values: object) -> str:
    """Fill in the template of this name, from the values and the other templates."""
    sections = templates(Path(__file__).with_name("templates.md"))
    return Template(sections[name]).substitute(sections, **values)


def fingerprint(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:10]


def fenced(title: str, text: str) -> str:
    """Wrap text in BEGIN and END lines. Their marker is its hash, so it cannot forge the END."""
    marker = fingerprint(text)
    return f"BEGIN {title} {marker}\n{text.removesuffix(chr(10))}\nEND {marker}"


def _listed(lines: list[str], whole: str = FILES_FILE) -> str:
    """Join the first lines, and say which file has the rest."""
    over = len(lines) - _MAX_LISTED
    more = f"\n... and {over:,} more, in {whole}" if over > 0 else ""
    return "\n".join(one_line(line, 400) for line in lines[:_MAX_LISTED]) + more


def describe(finding: Finding, review_id: str) -> str:
    """Return a finding as a prompt shows it, with its proof, marks and debate."""
    name = finding.id if finding.review_id == review_id else finding.key
    lines = [
        f"id {name} [{finding.severity}] {one_line(finding.title)} ({marks.mark_text(finding)})"
    ]
    if finding.place:
        lines.append(f"  at {one_line(finding.place)}: {one_line(finding.citation.quote or '')}")
    for words in dict.fromkeys((finding.statements[-1].explanation, finding.explanation)):
        lines.append(f"  {one_line(words, 1500 * max(1, len(finding.sources)))}")
    lines += _evidence(finding.proof) if finding.proof else []
    for entry in finding.marks[-3:]:
        why = one_line(entry.note or entry.ref or "no reason given", 1500)
        lines.append(f"  marked {entry.mark or 'open again'} by {entry.by}: {why}")
    for exchange in finding.debate:
        lines.append(f"  author: {one_line(exchange.position, 1500)}")
        lines.append(f"  reviewer ({exchange.status}): {one_line(exchange.reply, 1500)}")
    return "\n".join(lines)


def _claim(finding: Finding) -> str:
    """Return what a finding claims and where, without the case for it."""
    place = f"\n  at {one_line(finding.place)}: {one_line(finding.citation.quote or '')}"
    return one_line(finding.title, 500) + (place if finding.place else "")


def _challenged(finding: Finding) -> str:
    """Return a claim with what is said to trigger it, and without its author, rank or marks."""
    lines = [f"id {finding.id} {_claim(finding)}"]
    for words in dict.fromkeys((finding.statements[-1].explanation, finding.explanation)):
        lines.append(f"  {one_line(words, 1500)}")
    return "\n".join(lines)


def _settlement(finding: Finding) -> str:
    """Return a settled finding with the mark that settled it."""
    entry = finding.marks[-1]
    why = one_line("; ".join(filter(None, (entry.ref, entry.note))), 600)
    return (
        f"[{finding.severity}] {_claim(finding)}\n  {one_line(finding.explanation, 400)}\n"
        f"  marked {entry.mark} by {entry.by}: {why}"
    )


def _evidence(proof: Proof) -> list[str]:
    lines = [f"  proof, run by xreview: {proof.outcome}: {one_line(proof.reason, 500)}"]
    if proof.runs:
        lines.append(f"  its command: {one_line(proof.command or '', 500)}")
    if proof.outcome == "not_reproduced":
        lines.append(f"  its test: {one_line(proof.diff, 3000)}")
    if run := proof.retest:
        result = run.gap or ("it passes" if run.passed else "it still fails")
        lines.append(
            f"  run again on the latest copy, {result}: {one_line(run.output[-1500:], 1500)}"
        )
    return lines


def _instructions(packet: PromptInput) -> Iterator[str]:
    """Yield the instructions for a verdict that are the same in every round."""
    yield _say("attack")
    yield _say("blocking" if packet.blocking else "advisory")
    if packet.round:
        yield _say("gate")
    if packet.plan_file:
        yield _say("plan", file=packet.plan_file)
    if packet.part:
        yield _say(f"part {packet.part}")


def _running(packet: PromptInput) -> Iterator[str]:
    """Yield the paragraphs on the `run` tool and the project's tests."""
    if packet.tests is not None:
        yield _say("run")
        if kind_of(packet.kind).answer == "review":
            yield _say("try")
    if packet.tests:
        yield fenced("how the project's tests and checks run", "\n".join(packet.tests))


def _this_round(packet: PromptInput) -> Iterator[str]:
    if packet.round:
        yield _say("round", round=packet.round)
    if packet.last_round:
        yield _say("last_round")
    if own := kind_of(packet.kind).prompt:
        yield _say(own)


def _brief(packet: PromptInput) -> Iterator[str]:
    for name, value in structs.asdict(packet.brief).items():
        if value:
            text = value if isinstance(value, str) else "\n".join(value)
            yield fenced(f"the author's brief: {name.replace('_', ' ')}", text)
    if packet.first_question:
        question = fenced("question", packet.first_question)
        yield f"The developer asks you to answer this as well:\n\n{question}"


def _requests(packet: PromptInput) -> Iterator[str]:
    if packet.requests:
        yield _say("requests")
        yield from (fenced("request", text) for text in packet.requests)


def _change(packet: PromptInput) -> Iterator[str]:
    """Yield the list of files and their diff, or what is new in them."""
    if packet.since:
        whole = packet.plan_file or DIFF_FILE
        yield f"{_say(f'since_{packet.since}')}\n{_say('changes', whole=whole)}"
    if packet.files:
        if kind_of(packet.kind).gives_verdict:
            yield _say("files", diff=DIFF_FILE, base=BASE_FOLDER)
        title = "files with something new" if packet.since else "files under review"
        yield fenced(title, _listed(list(packet.files)))
    if packet.changes:
        yield fenced("what is new", packet.changes)
    yield from map(_document, filter(None, (packet.diff, packet.since_last_round)))
    if packet.removals:
        yield fenced("lines that were only removed, from the files not shown", packet.removals)


def _place(document: Document) -> str:
    return f"{one_line(document.title)}, in the file {one_line(document.file)}"


def _document(document: Document) -> str:
    if document.inline:
        return fenced(f"{_place(document)},", document.text)
    ask = f"Read all of this, which is too long to show here: {_place(document)}."
    return f"{ask} Its hash is {fingerprint(document.text)}."


def _context(packet: PromptInput) -> Iterator[str]:
    """Yield the paragraphs on withheld files, masks and the documents beside the diff."""
    if packet.withheld:
        lines = [
            f"{w.path}: {w.reason}{' (CHANGED)' if w.changed else ''}" for w in packet.withheld
        ]
        yield fenced("files withheld from the copy", _listed(lines, ".xreview/withheld.txt"))
    yield "Agent instruction files such as AGENTS.md have .as-text added to their names here."
    if any(document.file == MASKS_FILE for document in packet.documents):
        yield _say("masks")
    yield from map(_document, packet.documents)
    if packet.missing:
        yield "No evidence was supplied for: " + "; ".join(packet.missing) + "."


def _settled(packet: PromptInput) -> Iterator[str]:
    if packet.settled:
        listing = "\n".join(map(_settlement, packet.settled))
        yield f"{_say('settled')}\n\n{fenced('settled findings', listing)}"


def lasting(packet: PromptInput) -> set[str]:
    """Return the hashes of a round's paragraphs that its conversation need not be sent again."""
    parts = (_instructions, _running, _brief, _context, _settled)
    return {fingerprint(paragraph) for part in parts for paragraph in part(packet)}


def compose(packet: PromptInput, resumed: bool, told: Collection[str] = ()) -> str:
    """Return a member's prompt. If `resumed`, leave out what its conversation already has.

    For a round that is `told`, which `lasting` gave for the one before.
    """
    judging = kind_of(packet.kind).gives_verdict
    is_short = resumed and (bool(told) or not judging)
    form = kind_of(packet.kind).answer
    sections = [OPENING]
    if form == "opinions":  # Also in a conversation that began with an attack.
        sections.append(_say("neutral"))
    elif not is_short:
        sections.append(_say("role"))
    sections.append(_say("again" if is_short else "copy"))
    if judging:
        sections += [*_instructions(packet), *_this_round(packet)]
    if judging or not resumed:
        sections += _running(packet)
        sections.append(f"Under review: {one_line(packet.subject, 2000)}.")
        sections += [*_brief(packet), *_requests(packet), *_change(packet), *_context(packet)]
        sections += [f"You may also read {_place(document)}." for document in packet.named]
    if packet.transcript and not resumed:
        # Its end matters most, and the findings are given apart from it.
        latest = packet.transcript[-_MAX_TRANSCRIPT:]
        sections += [_say("transcript"), fenced("transcript", latest)]
    if packet.earlier and not packet.debated:
        listing = "\n".join(describe(finding, packet.review_id) for finding in packet.earlier)
        sections += [*([_say("earlier")] if judging else []), fenced("earlier findings", listing)]
    sections += _settled(packet)
    if not judging:
        debated = packet.debated.id if packet.debated else ""
        sections.append(_say(kind_of(packet.kind).prompt, finding=debated))
    if packet.challenged:
        claims = "\n".join(map(_challenged, packet.challenged))
        sections.append(fenced("the claims", claims))
    if packet.debated:
        sections.append(fenced("the finding", describe(packet.debated, packet.review_id)))
    if packet.position:
        sections.append(fenced("the author's position", packet.position))
    if packet.question:
        sections.append(fenced("question", packet.question))
    sections = [section for section in sections if fingerprint(section) not in told]
    sections.append(_say("same_form" if is_short and form == "review" else f"form {form}"))
    if form == "opinions" and not is_short:
        sections.append(_say("severities"))
    return "\n\n".join(sections) + "\n"


def repair(problem: str, kind: TurnKind) -> str:
    """Return the prompt that asks for an unreadable answer again."""
    form = _say(f"form {kind_of(kind).answer}")
    sections = [OPENING, _say("repair", problem=one_line(problem, 1000)), form]
    return "\n\n".join(sections) + "\n"


def follow_up(files: list[str]) -> str:
    """Return the prompt that sends a reviewer back to the files that it has not seen."""
    sections = [OPENING, _say("follow_up", diff=DIFF_FILE), fenced("unseen files", _listed(files))]
    return "\n\n".join(sections) + "\n"
