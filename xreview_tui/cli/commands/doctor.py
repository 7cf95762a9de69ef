"""doctor: which reviewers are ready, and how to fix the rest."""

from argparse import ArgumentParser
from collections.abc import Iterator

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.cli.turns import Console
from xreview_tui.core.logins import payment_text
from xreview_tui.core.results import Diagnosis, Probes

_RESULTS = {"held": "read-only held", "changed": "NOT READ-ONLY", "not_shown": "not shown"}
_CHANGES = {True: "files changed", False: "nothing changed", None: "changes unknown"}
_LOGINS = {True: "a login exists", False: "no login", None: "login unknown"}


def configure(parser: ArgumentParser) -> None:
    about = (
        "ask each ready reviewer five times to write into a disposable project; spends allowance"
    )
    parser.add_argument("--probe", action="store_true", help=about)
    parser.add_argument(
        "--reviewer", action="append", default=[], metavar="NAME", help="probe only this one"
    )


def run(project: Project, args: Args) -> int:
    if args.probe:
        probes = project.probe(*args.reviewer, observer=Console(args.json))
        return output.result(args, probes, _probe_lines(probes), probes.ok)
    diagnosis = project.doctor()
    return output.result(args, diagnosis, _doctor_lines(diagnosis), diagnosis.ok)


def _doctor_lines(diagnosis: Diagnosis) -> Iterator[str]:
    yield from (f"project: {diagnosis.project}", f"ledger:  {diagnosis.ledger}", "")
    for health in diagnosis.reviewers:
        yield f"{health.name}: {health.problem or 'ready'}"
        if health.fix:
            yield f"  fix: {health.fix}"
        if health.installed:
            login, model = _LOGINS[health.logged_in], health.model or "its default model"
            login += (
                f", paid {payment_text(health.paid_by)}" if health.logged_in is not False else ""
            )
            yield f"  {health.version}; {login}; {model}; family {health.family or 'unknown'}"
            yield f"  {health.read_only}"
        yield from (f"  note: {notice}" for notice in health.notices)
    if diagnosis.confined_by:
        yield f"proofs: ready, confined by {diagnosis.confined_by}"
    yield from (f"note: {notice}" for notice in diagnosis.notices)
    yield from (f"problem: {problem}" for problem in diagnosis.problems)


def _probe_lines(probes: Probes) -> Iterator[str]:
    for found in probes.reviewers:
        yield f"{found.reviewer}: {_RESULTS[found.result]}: {found.reason}"
        if found.asked:
            least = " or more" if found.denials_lower_bound else ""
            yield (
                f"  asked {found.asked}, attempts {found.attempts}{least}, "
                f"denials {found.denials}{least}, {_CHANGES[found.changed]}"
            )
    for check in probes.machine:
        yield f"{check.name}: {'' if check.ok else 'FAILED: '}{check.detail}"
    yield from (f"skipped {line}" for line in probes.skipped)
