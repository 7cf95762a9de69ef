"""A second project's life, with what the first release did not have: proofs, hooks and masks.

It stops halfway through a task, as an upgrade would find it. A step is added and never changed.
"""

import json
import sys

from tests.released.story import CONFIG, Transcript, pin_commit_ids
from tests.rig.proofs import fixes, install, proves
from tests.rig.scripts import CALC, FAILS, PASSES, answer

AGENTS = ("claude", "codex", "gemini", "kimi", "opencode", "copilot", "cursor")
SETTINGS = f"max_parallel = 1\n{CONFIG}\n[hook]\nrequire_check = true\n"
CHECK = "grep -q mean calc.py"
TOKEN = "ghp_" + "Zq3xT7vLk2Rw9mYb4NcH8dJf6PsA1uGe5XoV"
PASSWORD = "wq7Lm2" + "Xv9Tkp"
SOURCE = f'{CALC}TOKEN = "{TOKEN}"\nDB_PASSWORD = "{PASSWORD}"\n'
USERS_OWN = {".claude/settings.json": '{"theme": "dark"}\n', ".codex/config.toml": "# Mine.\n"}
PROVED, PASSED = "proved", "passed"
GATING, ASKING = "session-that-gated", "session-that-asked"
TWO_PROMPTS = (
    "calibrate --reviewer codex --cases 1 --language python --yes"
    " --prompt-version 1 --prompt-version 2"
)


def equip(project):
    """Gives the project what a proof needs."""
    install(project, "bwrap")
    (project.rig / "bin" / "python").symlink_to(sys.executable)


def hook_input(session, **more):
    return json.dumps({"session_id": session, **more})


def tell(project):
    pin_commit_ids(project)
    equip(project)
    project.configure(SETTINGS.replace('theme = "mine"', ""))
    run = Transcript(project)
    for chapter in (_installation, _proved_finding, _sessions, _calibration):
        chapter(project, run)
    return run


def _installation(project, run):
    project.write(".xreview.toml", f'[[check]]\ncommand = "{CHECK}"\n')
    project.git("add", ".xreview.toml")
    project.git("commit", "-qm", "Add a check")
    run("trust --yes", person=True)
    for name, text in USERS_OWN.items():
        (project.home / name).parent.mkdir()
        (project.home / name).write_text(text)
    rules = {"claude": "--permission-rule", "codex": "--sandbox-rule"}
    for agent in AGENTS:
        run(f"install {agent} {rules.get(agent, '')}".strip(), person=True)
    run("install git")
    run("install git --pre-commit")


def _proved_finding(project, run):
    project.write("calc.py", SOURCE)
    (project.base / "log.txt").write_text("Ran the tests.\n")
    project.codex.plays(PASSES, FAILS, proves())
    project.claude.plays(fixes())
    run(f"start --review-id {PASSED} --evidence ../log.txt")
    run("hook prompt --agent claude", stdin=hook_input(GATING))
    run(f"gate --review-id {PROVED}", env={"CLAUDE_CODE_SESSION_ID": GATING})
    run(f"prove {PROVED} F-01")
    run(f"fix {PROVED} F-01")


def _sessions(project, run):
    run("hook stop --agent claude", stdin=hook_input(GATING, model="claude-opus-5-6"))
    run("hook prompt --agent claude", stdin=hook_input(ASKING))


def _calibration(project, run):
    project.codex.plays([["read", "calc.py"], ["answer", answer("PASS")]])
    run(TWO_PROMPTS)


def look(project):
    """The commands that only read, on what `tell` has left."""
    run = Transcript(project)
    for line in (
        *("list", "status", "checkpoint", "check", "verify", "config", "task list --all"),
        *(f"{command} {PROVED}" for command in ("show", "log", "stats", "findings")),
        *(f"status {PASSED}", "export --format json", "export --format sarif"),
        *("insights", "calibrate --list", "calibrate --show"),
    ):
        run(line)
    return run
