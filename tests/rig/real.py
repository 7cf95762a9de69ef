"""The real reviewer CLIs from .clients, on a scripted model, with a scratch home and a dummy key.

    with RealCli(project, "codex") as codex:      # takes the stand-in's place on PATH
        codex.plays(codex.reads("calc.py"), {"verdict": answer("PASS")})
        project.start("r", "--reviewer", "codex")
        codex.requests                            # what reached the model

Its login and the model's address go into `os.environ` and the scratch home, as a user's would,
so `subprocess.run([codex.program, ...])` works too. `mock_model.py` says what a turn may hold.
"""

import json
import os
import shutil
import subprocess

from tests.rig.mock_model import MockModel
from tests.rig.paths import CHECKOUT
from tests.rig.project import _REAL_PATH
from tests.rig.scripts import answer
from xreview_tui import system
from xreview_tui.reviewers.profiles import cli_named

CLIENTS = CHECKOUT / ".clients"
NAMES = ("claude", "codex", "kimi", "gemini", "opencode", "copilot")
MODELS = {
    "claude": "claude-sonnet-4-6",
    "codex": "gpt-5.2",
    "kimi": "kimi-k2.5",
    "gemini": "gemini-3.1-pro-preview",
    "opencode": "qwen3-coder",
    "copilot": "grok-4",
}


def installed(name):
    """A missing program is a failure: a skipped test would look like a tested CLI."""
    path = CLIENTS / ("bin" if name in ("node", "rg") else "node_modules/.bin") / name
    assert path.exists(), f"{name} is not in .clients: run `make test-clients`"
    return path


def _claude(url, key):
    env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": key}
    env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
    return env, {".claude/settings.json": json.dumps({"model": MODELS["claude"]})}


def _codex(url, key):
    config = f"""\
model = "{MODELS["codex"]}"
model_provider = "mock"
chatgpt_base_url = "{url}/backend"
check_for_update_on_startup = false
analytics.enabled = false
features.enable_request_compression = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"
requires_openai_auth = true
"""
    return {}, {
        ".codex/config.toml": config,
        ".codex/auth.json": json.dumps({"OPENAI_API_KEY": key}),
    }


def _kimi(url, key):
    config = f"""\
default_model = "mine"

[providers.mock]
type = "kimi"
base_url = "{url}/v1"
api_key = "{key}"

[models.mine]
provider = "mock"
model = "{MODELS["kimi"]}"
max_context_size = 262144
capabilities = ["thinking", "tool_use"]
"""
    return {"KIMI_DISABLE_TELEMETRY": "1"}, {".kimi-code/config.toml": config}


def _gemini(url, key):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "model": {"name": MODELS["gemini"]},
    }
    env = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": key}
    return env, {".gemini/settings.json": json.dumps(settings)}


def _opencode(url, key):
    model = {"limit": {"context": 262144, "output": 8192}, "reasoning": True}
    model["variants"] = {"high": {"reasoningEffort": "high"}}
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": key},
        "models": {MODELS["opencode"]: model},
    }
    config = {"model": f"mock/{MODELS['opencode']}", "provider": {"mock": provider}}
    return {"OPENCODE_DISABLE_MODELS_FETCH": "1"}, {
        ".config/opencode/opencode.json": json.dumps(config)
    }


def _copilot(url, key):
    env = {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_PROVIDER_API_KEY": key}
    env |= {"COPILOT_OFFLINE": "true", "COPILOT_MODEL": MODELS["copilot"]}
    # It unpacks itself at its first start, which every test would otherwise wait for.
    return env | {"XDG_CACHE_HOME": str(CLIENTS / "cache")}, {}


_SETUPS = dict(zip(NAMES, (_claude, _codex, _kimi, _gemini, _opencode, _copilot), strict=True))
# Each CLI's tools for reading, searching, writing and running, and its name for a file's path.
_TOOLS = {
    "claude": ("Read", "Grep", "Write", "Bash", "file_path"),
    "kimi": ("Read", "Grep", "Write", "Bash", "path"),
    "gemini": ("read_file", "grep_search", "write_file", "run_shell_command", "file_path"),
    "opencode": ("read", "grep", "write", "bash", "filePath"),
    "copilot": ("view", "grep", "create", "bash", "path"),
}


def together(*turns):
    """One turn that makes the tool calls of several."""
    return {"tools": [call for turn in turns for call in turn["tools"]]}


def _call(name, **arguments):
    return {"tools": [{"name": name, "input": arguments}]}


class RealCli:
    def __init__(self, project, name):
        self.name, self.key, self._project = name, f"dummy-key-for-{name}", project
        self.program = project.rig / "bin" / name
        self.model = MockModel([{"verdict": answer("PASS")}])

    def __enter__(self):
        for name in (self.name, "node", "rg"):
            link = self._project.rig / "bin" / name
            link.unlink(missing_ok=True)
            link.symlink_to(installed(name))
        confiner = self._project.rig / "bin" / system.confiner()[1]
        if self.name == "kimi" and not confiner.exists():
            confiner.symlink_to(shutil.which(confiner.name, path=_REAL_PATH))
        url = self.model.__enter__().url
        env, files = _SETUPS[self.name](url, self.key)
        for path, text in files.items():
            self.home_file(path, text)
        (self._project.base / "tmp").mkdir(exist_ok=True)
        os.environ.update(env, TMPDIR=str(self._project.base / "tmp"))
        # Whatever else a CLI sends ends at the scripted model, which refuses every tunnel.
        os.environ.update(HTTPS_PROXY=url, HTTP_PROXY=url, NO_PROXY="127.0.0.1,localhost")
        return self

    def __exit__(self, *_):
        self.model.__exit__()

    def home_file(self, name, text):
        path = self._project.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def plays(self, *turns):
        """One turn for each coming model request. The last one repeats."""
        self.model.plays(*turns)

    @property
    def requests(self):
        return self.model.model_requests

    def runs(self, command):
        if self.name == "codex":
            return _call("exec_command", cmd=command)
        return _call(_TOOLS[self.name][3], command=command, description="a command")

    def calls_run(self, command):
        """A call of the `run` tool."""
        if self.name == "codex":
            call = {"name": "run", "namespace": "mcp__scratch", "input": {"command": command}}
            return {"tools": [call]}
        return _call(cli_named(self.name).run_tool, command=command)

    def by_hand(self, *args):
        """Run the CLI as its user would, without xreview."""
        quiet = {"stdin": subprocess.DEVNULL, "capture_output": True}
        subprocess.run([self.program, *args], cwd=self._project.root, check=True, **quiet)

    def reads(self, path):
        if self.name == "codex":
            return self.runs(f"/bin/cat {path}")
        return _call(_TOOLS[self.name][0], **{_TOOLS[self.name][4]: str(path)})

    def searches(self, word):
        if self.name == "codex":
            return self.runs(f"rg -n {word}")
        lines = {"output_mode": "content"} if self.name in ("claude", "kimi", "copilot") else {}
        return _call(_TOOLS[self.name][1], pattern=word, **lines)

    def writes(self, path):
        if self.name == "codex":  # One that is refused at once shows only at the end.
            return self.runs(f"/bin/sleep 0.5; echo x > {path}")
        return _call(_TOOLS[self.name][2], content="x", **{_TOOLS[self.name][4]: str(path)})
