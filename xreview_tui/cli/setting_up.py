"""doctor, config and completion."""

import json
from argparse import ArgumentParser
from collections.abc import Iterator

from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, add_common, context
from xreview_tui.cli.commands import COMMANDS
from xreview_tui.core.errors import EXIT_NO, EXIT_OK, XreviewError
from xreview_tui.workflow.setup import configure, doctor


def configure_doctor(parser: ArgumentParser) -> None:
    about = (
        "ask each ready reviewer five times to write into a disposable project; spends allowance"
    )
    parser.add_argument("--probe", action="store_true", help=about)
    parser.add_argument(
        "--reviewer", action="append", default=[], metavar="NAME", help="probe only this one"
    )


def _doctor_lines(diagnosis: doctor.Diagnosis) -> Iterator[str]:
    yield from (f"project: {diagnosis.project}", f"ledger:  {diagnosis.ledger}", "")
    for health in diagnosis.reviewers:
        yield f"{health.name}: {health.problem or 'ready'}"
        if health.fix:
            yield f"  fix: {health.fix}"
        if health.installed:
            login = {True: "a login exists", False: "no login", None: "login unknown"}[
                health.logged_in
            ]
            model = health.model or "its default model"
            yield f"  {health.version}; {login}; {model}; family {health.family or 'unknown'}"
            yield f"  {health.read_only}"
        yield from (f"  note: {notice}" for notice in health.notices)
    yield from (f"note: {notice}" for notice in diagnosis.notices)
    yield from (f"problem: {problem}" for problem in diagnosis.problems)


def run_doctor(args: Args) -> int:
    from msgspec.structs import replace

    from xreview_tui.integrations.install.health import installation_notices

    ctx = context(args)
    if args.probe:
        from xreview_tui.cli.probing import run_probe

        return run_probe(ctx, args)
    diagnosis = doctor.diagnose(ctx)
    diagnosis = replace(diagnosis, notices=[*diagnosis.notices, *installation_notices(ctx)])
    output.result(args.json, diagnosis, _doctor_lines(diagnosis))
    return EXIT_OK if diagnosis.ok else EXIT_NO


def configure_config(parser: ArgumentParser) -> None:
    parser.add_argument(
        "action", nargs="?", choices=["list", "get", "set"], default="list", help="what to do"
    )
    parser.add_argument("key", nargs="?", metavar="KEY", help="such as gate.required")
    parser.add_argument(
        "value", nargs="?", metavar="VALUE", help="a word, a number, or a TOML list"
    )
    parser.add_argument(
        "--project", action="store_true", help="write .xreview.toml, not your own config.toml"
    )


def run_config(args: Args) -> int:
    if args.action == "set" and args.value is None:
        raise XreviewError(
            "bad_arguments", "`config set` needs a key and a value.", "See `xreview config`."
        )
    ctx = context(args)
    if args.action == "set":
        saved = configure.set_value(ctx, args.key, args.value, args.project)
        line = f"{saved.key} = {json.dumps(saved.value, ensure_ascii=False)} in {saved.file}"
        output.result(args.json, saved, [line, *saved.notices])
        return EXIT_OK
    prefix = f"{args.key.lower()}." if args.key else ""
    found = [
        s for s in configure.settings_with_sources(ctx) if f"{s.key.lower()}.".startswith(prefix)
    ]
    if not found:
        raise XreviewError("bad_config", f"Unknown setting {args.key}.", "See `xreview config`.")
    lines = (f"{s.key} = {json.dumps(s.value, ensure_ascii=False)}  ({s.source})" for s in found)
    output.result(args.json, {s.key: {"value": s.value, "source": s.source} for s in found}, lines)
    return EXIT_OK


def configure_completion(parser: ArgumentParser) -> None:
    parser.add_argument(
        "shell", choices=["bash", "zsh", "fish"], help="the shell that will read it"
    )


def run_completion(args: Args) -> int:
    import shtab

    from xreview_tui.cli.dispatch import configure as configure_command

    parser = ArgumentParser(prog="xreview")
    add_common(parser)
    commands = parser.add_subparsers()
    for name, (_, about, _) in COMMANDS.items():
        command = commands.add_parser(name, help=about, description=about)
        configure_command(command, name)
        for action in command._actions:
            if action.metavar in ("PATH", "FILE", "DIR"):
                action.complete = shtab.DIRECTORY if action.metavar == "DIR" else shtab.FILE  # type: ignore[attr-defined]
    script = shtab.complete(parser, args.shell)
    output.result(args.json, {"shell": args.shell, "script": script}, [script])
    return EXIT_OK
