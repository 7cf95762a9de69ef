"""A stand-in for any of the reviewer CLIs, set up as a user of that CLI would have it."""

from tests.rig.project import Reviewer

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
    return Reviewer(project.rig, name)
