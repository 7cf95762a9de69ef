"""A stand-in for any of the reviewer CLIs, set up as a user of that CLI would have it."""

import shutil

from tests.rig.project import _REAL_PATH, Reviewer
from xreview_tui import system

# What xreview looks for in the home folder before it takes these CLIs to be logged in.
_HOME_FILES = {
    "kimi": (
        ".kimi-code/config.toml",
        'default_model = "kimi-k2.5"\n'
        'models."kimi-k2.5" = {provider = "own", model = "kimi-k2.5"}\n'
        'providers.own.api_key = "dummy"\n',
    ),
    "gemini": (".gemini/oauth_creds.json", "{}"),
    "opencode": (".config/opencode/opencode.json", '{"model": "local/qwen3-coder"}'),
    "copilot": (".copilot/settings.json", '{"model": "grok-4"}'),
}


def stand_in(project, name):
    if name in _HOME_FILES:
        path = project.home / _HOME_FILES[name][0]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(_HOME_FILES[name][1])
    if name == "kimi":
        _let_out_of_the_sandbox(project, project.rig / "bin" / name)
    return Reviewer(project.rig, name)


def _let_out_of_the_sandbox(project, program):
    """A stand-in shares files and process ids with its test. All else is confined as usual."""
    name = system.confiner()[1]
    real = shutil.which(name, path=_REAL_PATH)
    assert real, f"this test needs {name}"
    confiner = project.rig / "bin" / name
    confiner.unlink(missing_ok=True)
    confiner.write_text(f"""#!/bin/sh
case " $* " in *" --version "* | *" --output-format "*) ;; *) exec {real} "$@" ;; esac
until [ "$2" = --version ] || [ "$2" = --output-format ]; do shift; done
shift
exec "{program}" "$@"
""")
    confiner.chmod(0o755)
