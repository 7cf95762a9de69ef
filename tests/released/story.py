"""One project's life, told in commands. It leaves every kind of record in the ledger.

Released programs may run these very commands, so a step is added and never changed.
"""

import json
import os
import sys
import tomllib
from pathlib import Path

from tests.rig.scripts import CALC, FAILS, PASSES, about, answer, finding, says

BASE = Path("/tmp/xreview-release/base")  # The ledger keeps paths, so they are nobody's own.
INSTALLED = BASE.with_name("venv")  # Hooks keep the program's path.
CONFIG = """\
# Saved by hand.
author = "claude"
reviewers = ["codex", "claude"]
orphan_after = 1000000000

[ui]
theme = "mine"

[keys]
mark = ["k"]

[profiles.third]
cli = "codex"
model = "qwen3-coder"
"""
SHARED = 'check = [\n    { command = "true" },\n]\n\n[gate]\nmax_rounds = 2\n'
THEME = 'extends = "dark"\nprimary = "#123456"\n'
OPEN = "still-open"
FIXED = CALC.replace("len(values)", "max(1, len(values))")


class Transcript(dict):
    """Each command's exit status and JSON, under its command line."""

    def __init__(self, project):
        self._project = project

    def __call__(self, line, *more, **options):
        words = [*line.split(), *more]
        result = self._project.run("--json", *words, **options)
        text = result.out.replace(str(self._project.base), str(BASE)).replace(sys.prefix, "PREFIX")
        name = line if line not in self else f"{line} #{len(self)}"
        self[name] = {"exit": result.code, "json": json.loads(text or "null")}
        return self[name]["json"]


def pin_commit_ids(project):
    os.environ.update(dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "1700000000 +0000"))
    project.git("commit", "-q", "--amend", "--reset-author", "--no-edit")


def tell(project):
    pin_commit_ids(project)
    project.configure(CONFIG)
    (project.state / "themes").mkdir()
    (project.state / "themes/mine.toml").write_text(THEME)
    run = Transcript(project)
    for chapter in (_completed_task, _abandoned_task, _open_task, _insights, _integrations):
        chapter(project, run)
    return run


def _completed_task(project, run):
    project.write(".xreview.toml", '[[check]]\ncommand = "true"\n')
    run("config set gate.max_rounds 2 --project", person=True)
    assert tomllib.loads((project.root / ".xreview.toml").read_text()) == tomllib.loads(SHARED)
    project.write(".xreview.toml", SHARED)  # Its layout is no promise, but it is in every digest.
    run("study freeze --baselines-only")
    run("suggest")
    run("start --dry-run")
    run("gate --review-id untrusted")
    run("trust --yes", person=True)
    second = finding("The name says too little", "WARN", line=1, quote="def mean(values):")
    stands, fixed = about("F-01", "stands"), about("F-01", "fixed")
    project.codex.plays(says("FAIL", finding(), second), says("FAIL", stands))
    run("gate --review-id gate --task", "Add a mean.", "--claims", "It is tested.")
    run("debate gate --issue F-01 --position", "No caller passes an empty list.")
    run("ask gate --question", "Is the sum safe?")
    run("recheck gate")
    run("recheck gate")
    run("task grant-round", person=True)
    run("mark gate F-02 agree")
    run("mark gate F-02 undo")
    run("mark gate F-02 debt --ref T-1")
    run("add gate --severity INFO --file calc.py --line 2 --title", "No docstring")
    project.write("calc.py", FIXED)
    project.codex.plays(says("PASS", fixed))
    run("sync gate")
    run("recheck gate --verdict-file verdict.json")
    run("check --verdict-file verdict.json")
    run("close gate --keep-sandbox --reason", "Worth a second look.")
    run("check")
    run("complete")
    (project.root / "verdict.json").rename(project.base / "verdict.json")
    (project.root / "final-report.md").unlink()  # Its date would change the commit's id.
    project.commit()


def _abandoned_task(project, run):
    project.write("notes.txt", "To do.\n")
    (project.base / "plan.md").write_text("# Plan\n\nAdd a median.\n")
    project.codex.plays([["read", "calc.py"], ["answer", "No JSON here."]])
    project.configure(f"repair = false\n{CONFIG}")  # The first release asked only once.
    run("start --review-id broken --close")
    project.configure(CONFIG)
    project.codex.plays(PASSES)
    run("start --review-id plan --close --plan ../plan.md")
    run("override --reason", "A note needs no review.", person=True)
    run("task abandon --reason", "The plan changed.", person=True)


def _open_task(project, run):
    project.write("calc.py", CALC)
    project.write(".env", "KEY=1\n")
    project.claude.plays(FAILS)
    project.codex.plays(FAILS)
    project.configure(CONFIG.replace('author = "claude"', 'author = "human"'))
    run("start --review-id panel --reviewer codex,claude --close")
    project.configure(CONFIG)
    (project.base / "log.txt").write_text("Ran the tests.\n")
    run(f"gate --review-id {OPEN} --evidence ../log.txt --detach")
    run(f"wait {OPEN}")
    run(f"cancel {OPEN}")
    run("config set approve true", person=True)
    run("start --review-id approved")
    run("approve approved", person=True)
    run("close approved")
    run("start --review-id proposed")
    project.configure(CONFIG)
    project.write(".review-sandboxes/debris/notes", "")
    run("close debris")
    run("mark nobody F-01 agree")


def _insights(project, run):
    run("escaped gate --class logic --note", "Off by one.")
    (packet, *_) = run("adjudicate --list --limit 1")
    Transcript(project)("adjudicate", packet["id"], "MATERIAL", person=True)
    project.codex.plays([["read", "calc.py"], ["answer", answer("PASS")]])
    run("calibrate --reviewer codex --cases 1 --language python --dry-run")
    run("calibrate --reviewer codex --cases 1 --language python --yes")
    run("study status")
    spent = {"type": "turn.failed", "error": {"message": "You’ve hit your usage limit."}}
    project.codex.plays([["stdout", json.dumps(spent) + "\n"], ["exit", 1]])
    run("start --review-id spent --reviewer third --close")


def _integrations(project, run):
    run("doctor")
    run("install git")
    run("hook pre-commit")
    run("uninstall git")
    project.codex.plays(PASSES)
    project.configure(f"{CONFIG}[hook]\nturn_reviews = true\n")
    transcript = project.base / "transcript.jsonl"
    transcript.write_text(json.dumps({"type": "user", "message": {"content": "Add a mean."}}))
    stop = json.dumps({"transcript_path": str(transcript), "last_assistant_message": "Done."})
    for _ in range(4):  # The hook holds the agent three times, and then reviews its turn.
        run("hook stop --agent claude", stdin=stop)
    project.assert_no_process_is_left()
    project.configure(CONFIG)
    run("completion bash")


def look(project):
    """Every command that only reads, on what `tell` has left."""
    run = Transcript(project)
    for line in (
        *("", "list", "status", "checkpoint", "check", "verify", "config", "archive list"),
        *("findings", "findings --open", "findings --register", "task list --all", "task report"),
        *(f"{command} gate" for command in ("show", "log", "stats", "findings")),
        *(f"status {name}" for name in (OPEN, "proposed")),
        *(f"export --format {form}" for form in ("json", "sarif", "markdown")),
        *("insights", "insights export", "insights turns", "escaped", "adjudicate --agreement"),
        *("calibrate --list", "calibrate --show", "study status", "study report"),
        f"skill codex show {OPEN}",
    ):
        run(line)
    return run
