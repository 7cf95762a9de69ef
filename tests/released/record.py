"""Pins what this checkout offers and stores: `python -m tests.released.record NAME`.

Run it once, on the commit that is released, from a virtual environment in `story.INSTALLED`.
Its folder is never written again.
"""

import json
import os
import shutil
import sqlite3
import sys
import tarfile
from contextlib import closing
from pathlib import Path
from unittest import mock

from msgspec import inspect

from tests.released import sequel, story
from tests.released.story import BASE, INSTALLED
from tests.rig.project import Project, clean_environment
from xreview_tui.cli.commands import COMMANDS
from xreview_tui.cli.dispatch import parser_for
from xreview_tui.core.findings import Finding
from xreview_tui.core.gate import Task
from xreview_tui.core.receipts import Ended, Started
from xreview_tui.core.reviews import Review, Turn

RELEASES = Path(__file__).parent.parent / "data" / "released"


def flags():
    return {
        name: {
            "/".join(action.option_strings) or action.metavar or action.dest: {
                "takes": action.nargs,
                "required": action.required,
                "choices": list(action.choices or ()),
            }
            for action in parser_for(name)._actions
        }
        for name in COMMANDS
    }


def stored_names():
    """The names under which each record's fields are stored, whatever the code calls them."""
    stored = {
        "tasks": Task,
        "reviews": Review,
        "turns": Turn,
        "started": Started,
        "ended": Ended,
        "findings": Finding,
    }
    return {table: _names(inspect.type_info(record)) for table, record in stored.items()}


def _names(kind):
    match kind:
        case inspect.StructType():
            return {field.encode_name: _names(field.type) for field in kind.fields}
        case inspect.LiteralType():
            return dict.fromkeys(kind.values, True)
        case inspect.UnionType():
            return _names(kind.types[0])
        case inspect.CollectionType():
            return _names(kind.item_type)
    return type(kind).__name__


def _anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def _record_story(teller, folder, kept, **pages):
    """Saves what a story's commands print, and the files and folders in `kept` that they leave."""
    folder.mkdir(parents=True)
    with mock.patch.dict(os.environ, clean_environment(BASE), clear=True):
        project = Project(BASE)
        pages |= {"told": teller.tell(project), "looked": teller.look(project)}
        if teller is story:
            pages["schema"] = project.json("schema")
        project.assert_no_process_is_left()
    with closing(sqlite3.connect(project.state / "ledger.sqlite3")) as ledger:
        ledger.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    with tarfile.open(folder / "stored.tar.gz", "w:gz") as archive:
        for name in kept:
            archive.add(BASE / name, name, filter=_anonymous)
    for name, page in pages.items():
        entries = ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in page.items())
        (folder / f"{name}.json").write_text(f"{{\n{entries}\n}}\n")
    shutil.rmtree(BASE)


def record(folder):
    kept = ("project", "state", "log.txt")
    _record_story(story, folder, (*kept, "verdict.json"), flags=flags(), names=stored_names())
    _record_story(sequel, folder / "sequel", (*kept, "home"))


if __name__ == "__main__":
    if Path(sys.prefix) != INSTALLED:
        sys.exit(f"Run this from a virtual environment in {INSTALLED}: hooks keep its path.")
    try:
        record(RELEASES / sys.argv[1])
    finally:
        shutil.rmtree(BASE, ignore_errors=True)
