"""config: show each setting with its source, or set one."""

import json
import shlex
from argparse import ArgumentParser
from collections.abc import Iterator

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.results import Setting


def configure(parser: ArgumentParser) -> None:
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


def _entry(setting: Setting) -> dict[str, object]:
    entry = {"value": setting.value, "source": setting.source}
    if setting.untrusted is not None:
        entry["untrusted"] = setting.untrusted
    return entry


def _lines(settings: list[Setting]) -> Iterator[str]:
    for setting in settings:
        yield f"{setting.key} = {json.dumps(setting.value, ensure_ascii=False)}  ({setting.source})"
        if setting.untrusted is not None:
            value = json.dumps(setting.untrusted, ensure_ascii=False)
            yield f"    .xreview.toml has {value}, which waits for `xreview trust`"


def run(project: Project, args: Args) -> int:
    if args.action != "set":
        if args.value is not None:
            words = shlex.join([args.key, args.value, *["--project"] * args.project])
            cause = f"`config {args.action}` takes no value."
            raise XreviewError("bad_arguments", cause, f"Run `xreview config set {words}`.")
        found = project.config.list(args.key)
        if args.project:
            output.note("--project has no effect without `set`. Each setting names its source.")
        return output.result(args, {s.key: _entry(s) for s in found}, _lines(found))
    if args.value is None:
        cause = "`config set` needs a key and a value."
        raise XreviewError("bad_arguments", cause, "See `xreview config`.")
    saved = project.config.set(args.key, args.value, project=args.project)
    line = f"{saved.key} = {json.dumps(saved.value, ensure_ascii=False)} in {saved.file}"
    return output.result(args, saved, [line, *saved.notices])
