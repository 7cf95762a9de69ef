"""doctor: which reviewers are ready, and how to fix the rest."""

from argparse import ArgumentParser
from collections.abc import Iterator

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.cli.turns import Console
from xreview_tui.core.logins import payment_text
from xreview_tui.core.proofs import Run
from xreview_tui.core.results import Diagnosis, Probes
from xreview_tui.workflow.setup.confined_checks import try_checks

_OUTPUT_LINES = 20
_RESULTS = {"held": "read-only held", "changed": "NOT READ-ONLY", "not_shown": "not shown"}
_CHANGES = {True: "files changed", False: "nothing changed", None: "changes unknown"}
_LOGINS = {True: "a login exists", False: "no login", None: "login unknown"}


def configure(parser: ArgumentParser) -> None:
    about = (
        "ask each ready reviewer five times to write into a disposable project; spends allowance"
    )
    either = parser.add_mutually_exclusive_group().add_argument
    either("--probe", action="store_true", help=about)
    either("--checks", action="store_true", help="run the checks confined, as a proof would")
    parser.add_argument(
        "--reviewer", action="append", default=[], metavar="NAME", help="probe only this one"
    )


def run(project: Project, args: Args) -> int:
    if args.probe:
        probes = project.probe(*args.reviewer, observer=Console(args.json))
        return output.result(args, probes, _probe_lines(probes), probes.ok)
    if args.checks:
        runs = try_checks(project.context, Console(args.json))
        is_ok = all(one.passed for one in runs)
        return output.result(args, {"ok": is_ok, "checks": runs}, check_lines(runs), is_ok)
    diagnosis = project.doctor()
    return output.result(args, diagnosis, _doctor_lines(diagnosis), diagnosis.ok)


def check_lines(runs: list[Run]) -> Iterator[str]:
    """Yield how each check ran confined, with the end of its output if it failed."""
    for one in runs:
        if one.passed:
            yield f"{one.name}: passes confined, so proofs and fixes can use it"
        else:
            yield f"{one.name}: fails confined: {one.problem or f'it exited with {one.exit_code}'}"
            yield output.indented("\n".join(one.output.split("\n")[-_OUTPUT_LINES:]))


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
