"""A working day in the real agents, set up by `xreview init`."""

import os
import shlex
import subprocess

import pytest

from tests.integrations.install.test_real_agents import HEADLESS, reviewer, runs, work
from tests.rig.project import DEADLINE_SEC, until
from tests.rig.real_reviews import only
from tests.rig.scripts import CALC, FAILS, PASSES, about, says
from xreview_tui.integrations.hooks import transcript

pytestmark = pytest.mark.clients
__all__ = ["reviewer"]


def write(name, text):
    return f"echo -n {shlex.quote(text)} > {name}"


@only("claude", "codex")
def test_ten_requests_have_no_needless_hold_or_model_run(project, cli, reviewer):
    (project.root / "calc.py").unlink()
    project.json("init", "--yes", person=True)
    project.commit()
    reviewer.plays(FAILS, says("PASS", about("F-01", "fixed")), PASSES)
    said = []

    def asks(request, *commands, reviews=0):
        """One more request of the same session. A hold would cost the agent's model another."""
        before, calls = len(cli.requests), len(reviewer.calls)
        cli.plays(*(runs(cli, command) for command in commands), {"text": "Done."})
        words = HEADLESS[cli.name].split()
        if said:
            words += ["--continue"] if cli.name == "claude" else ["resume", "--last"]
        said.append(request)
        subprocess.run(
            [cli.program, *words, request],
            cwd=project.root,
            env=os.environ | {"PWD": str(project.root)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=DEADLINE_SEC * 3,
            check=True,
        )
        assert "do not finish yet" not in cli.requests[-1].text, request
        assert len(cli.requests) > before and len(reviewer.calls) - calls == reviews, request

    commit, fixed = "git add -A && git commit -qm work", CALC + "# An empty list has no mean.\n"
    asks("What is this project?", "cat README.md")
    steps = (write("calc.py", CALC), "xreview finish", write("calc.py", fixed), "xreview finish")
    asks("Add a mean.", *steps, commit, reviews=2)
    assert "Add a mean." in reviewer.calls[0]["prompt"] and project.json("check")["completed"]
    asks("Is it done?")
    asks("Mend the typo.", write("README.md", "A small project.\n"))
    asks("Wrap that up.", f"xreview finish && {commit}", reviews=1)
    assert "Mend the typo." in reviewer.prompt and "Add a mean." not in reviewer.prompt
    asks("Try an idea.", f"git switch -qc side; {write('idea.py', 'A = 1')}; {commit}")
    asks("Back to main.", "git switch -q main")
    second = f"git worktree add -qb hotfix ../second && {write('../second/hot.py', 'B = 2')}"
    asks("Do a hotfix elsewhere.", second, "xreview -C ../second finish", reviews=1)
    assert "+B = 2" in reviewer.prompt and "A = 1" not in reviewer.prompt
    asks("Finish the idea.", "git switch -q side; xreview finish; git switch -q main", reviews=1)
    assert "Try an idea." in reviewer.prompt and "hot.py" not in reviewer.prompt
    asks("Is anything left?", "xreview finish && touch ../finished")
    assert (project.base / "finished").exists() and project.json("task", "list") == []
    assert "What is this project?" in cli.requests[-1].text and project.git("status", "-s") == ""


@only("claude", "codex", "gemini")
def test_background_findings_reach_the_agent_with_its_next_request(project, cli, reviewer):
    project.json("init", "--yes", "--when", "background", person=True)
    project.commit()
    cli.plays(runs(cli, write("calc.py", CALC + "# More.")), {"text": "Done."})
    work(project, cli)
    until(lambda: reviewer.calls, "the review")
    project.assert_no_process_is_left()
    assert "Add mean() to calc.py." in reviewer.prompt

    again = {"claude": "{} --continue", "codex": "{} resume --last", "gemini": "--resume latest {}"}
    cli.plays({"text": "Done."})
    work(project, cli, "Go on.", again[cli.name].format(HEADLESS[cli.name]))
    assert "divides by zero" in cli.requests[-1].text and len(reviewer.calls) == 1


@only("claude", "codex")
def test_a_transcript_shows_whether_and_where_the_agent_could_write(project, cli):
    def latest():
        found = [*project.home.glob(".claude/projects/*/*.jsonl")]
        found += project.home.glob(".codex/sessions/**/*.jsonl")
        return str(max(found, key=os.path.getmtime))

    cli.plays(*[cli.reads(project.root / "calc.py")] * (cli.name == "claude"), {"text": "A mean."})
    work(project, cli)
    assert transcript.only_read(latest(), 0, "A mean.")

    new = str(project.root / "new.py")
    patch = f"*** Begin Patch\n*** Add File: {new}\n+x\n*** End Patch"
    edit = {"tools": [{"name": "apply_patch", "input": patch}]}
    cli.plays(cli.writes(new) if cli.name == "claude" else edit, {"text": "Done."})
    work(project, cli)
    assert not transcript.only_read(latest(), 0, "Done.")
    assert [*transcript.edited_files(latest())] == [new]
