"""Random SIGKILLs across a review's life: python -m tests.soak [KILLS [SEED]]. Needs bubblewrap.

Each command is a real process, killed at a random moment of its usual running time. Only a kill
that found its victim alive counts. After each, the ledger is held against what the reviewer
really said and against every write that a command acknowledged.
"""

import json
import random
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing, suppress

import psutil

from benchmarks.harness import scratch_project
from tests.rig.project import until
from tests.rig.proofs import PROPER, TEST, TEST_FILE, edit, fixes, install, proves
from tests.rig.scripts import BUG, CALC, FAILS, PASSES
from xreview_tui.core.errors import XreviewError
from xreview_tui.runtime.identity import identify
from xreview_tui.workflow.queries.status import status
from xreview_tui.workflow.turns.detach import PROGRAM

FILES = 200
# Every review is told to say one of these. All but the first would be a false PASS.
SCRIPTS = {
    "PASS": PASSES,
    "FAIL": FAILS,
    "crash": [*PASSES, ["exit", 1]],
    "mutation": [["write", "calc.py", ""], *PASSES],
}
GIVES_UP = [["answer", {"message": "No more.", "command": None, "test": [], "fix": []}]]
# By the outcome that each must have. A killed test may also be inconclusive, or fail a fix.
PROOFS = {
    "proved": proves(),
    "not_reproduced": proves("assert True\n"),
    "inconclusive": proves("assert False\n"),
}
FIXES = {"verified": fixes(), "failed": fixes(edit("calc.py", f"{BUG}  # still wrong", BUG))}
VICTIMS = {"supervisor": PROGRAM, "both": PROGRAM, "reviewer": "fake_cli.py"}
VICTIMS["test"] = "tests.test_empty"
# A child that only a sweep can find, so that a leak has something to show.
STRAY = ["python", "os.posix_spawnp('sleep', ['sleep', '9999'], os.environ, setsid=True)"]


class Soak:
    def __init__(self, project, seed):
        self.project, self.random = project, random.Random(seed)
        self.kills, self.states = Counter(), Counter()
        self.usual_sec = {}
        self.reviews = self.edits = self.notes = 0
        self.marks, self.verdicts = [], {}  # what commands acknowledged
        self.outcomes = Counter()
        install(project, "bwrap")
        (project.rig / "bin" / "python").symlink_to(sys.executable)
        for number in range(FILES):
            project.write(f"src/{number % 10}/file{number}.py", f"VALUE = {number}\n")
        project.commit()
        self.edit()
        project.codex.plays(FAILS)
        project.start("marked")

    def edit(self):
        self.edits += 1
        for number in self.random.sample(range(FILES), 20):
            self.project.write(f"src/{number % 10}/file{number}.py", f"VALUE = -{self.edits}\n")
        self.project.write("edits.txt", str(self.edits))

    def run(self, *args, victim="caller"):
        """The command's JSON if it ended by itself. The first of each kind is only timed."""
        kind, began = args[0], time.monotonic()
        with self.project.spawn(*args, "--json") as caller:
            if kind in self.usual_sec:
                with suppress(subprocess.TimeoutExpired):
                    # The first half of a command is Python's start, where a kill shows little.
                    caller.wait(self.usual_sec[kind] * self.random.uniform(0.4, 1.05))
            hit = kind in self.usual_sec and self.strike(caller, victim)
            while victim == "test" and not hit and caller.poll() is None:  # It is short-lived.
                hit = self.strike(caller, victim)
            out, err = caller.communicate()
        assert "Traceback" not in err, err
        if hit := hit or caller.returncode == -signal.SIGKILL:
            self.kills[kind if victim == "caller" else f"{kind} ({victim})"] += 1
        if caller.returncode == -signal.SIGKILL:
            self.usual_sec[kind] *= 1.02
            return None
        assert caller.returncode in ((0, 3) if kind in ("start", "prove", "fix") else (0,)), (
            out + err
        )
        if not hit:
            took = time.monotonic() - began
            self.usual_sec[kind] = (self.usual_sec.get(kind, took) + took) / 2
        return json.loads(out)

    def strike(self, caller, victim):
        """Whether a process other than the caller was killed."""
        hit = False
        for process in self.project.processes() if victim != "caller" else ():
            with suppress(psutil.NoSuchProcess):
                if VICTIMS[victim] in " ".join(process.cmdline()) and identify(process.pid):
                    process.kill()
                    hit = True
        if victim in ("caller", "both"):
            caller.kill()
        return hit

    def view(self, name):
        try:
            return status(self.project.context(), name)
        except XreviewError as refusal:
            assert refusal.code == "unknown_review", refusal
            return None

    def check_verdict(self, name, play):
        view = self.view(name)
        assert view.verdict in (None, play), f"false success: {name} was to {play}: {view}"
        assert view.verdict == self.verdicts.get(name, view.verdict), f"{name} lost its verdict"
        assert not view.running, f"{name} shows as running"
        if view.verdict:
            assert [attempt for attempt in view.attempts if attempt.turn == 1][-1].eligible
            assert len(view.findings) == (play == "FAIL"), f"{name} lost its finding"
        return view

    def start(self, name, play):
        self.project.codex.plays([STRAY, *SCRIPTS[play]])
        victim = self.random.choice(["caller", "caller", "supervisor", "both", "reviewer"])
        names = ("--review-id", name, "--author", "claude", "--reviewer", "codex")
        answered = self.run("start", *names, victim=victim)
        if answered and answered["verdict"]:
            self.verdicts[name] = answered["verdict"]
        if self.view(name) is None:
            assert not answered and name not in self.project.sandboxes()
            self.states["never recorded"] += 1
            return False
        waited = self.project.run("wait", name)
        view = self.check_verdict(name, play)
        assert waited.code == (0 if view.verdict else 3)
        self.states[view.state] += 1
        return True

    def evidence(self, command, name, wanted):
        """What became of F-01's proof or fix. Only a killed test may change the outcome."""
        field, victim = (
            {"prove": "proof", "fix": "fix"}[command],
            self.random.choice(["caller", "supervisor", *VICTIMS]),
        )
        answered = self.run(command, name, "F-01", victim=victim)
        self.project.run("wait", name)
        kept = getattr(self.check_verdict(name, "FAIL").findings[0], field)
        outcome = kept and kept.outcome
        spoilt = {"prove": "inconclusive", "fix": "failed"}[command] if victim == "test" else None
        assert outcome in (None, wanted, spoilt), f"false evidence: {name} was {wanted}: {kept}"
        if isinstance(answered, list):
            assert outcome == answered[0][field]["outcome"], f"{name} lost its {field}"
        assert (self.project.root / "calc.py").read_text() == CALC
        self.outcomes[f"{field} {outcome or 'cut short'}"] += 1
        return outcome

    def prove_and_fix(self, name):
        wanted = self.random.choice(["proved", "proved", *PROOFS])
        self.project.codex.plays([STRAY, *PROOFS[wanted]], GIVES_UP)
        if self.evidence("prove", name, wanted) is None:  # What a kill left must not be in the way.
            self.project.codex.plays(PROOFS[wanted], GIVES_UP)
            assert self.project.json("prove", name, "F-01")[0]["proof"]["outcome"] == wanted
        if not self.view(name).findings[0].is_proved:
            return
        wanted = self.random.choice(["verified", *FIXES])
        self.project.claude.plays([STRAY, *FIXES[wanted]], GIVES_UP)
        if self.evidence("fix", name, wanted) == "verified":
            self.apply(name)

    def apply(self, name):
        """No file is left half written, and applying again finishes the patch."""
        calc, test = self.project.root / "calc.py", self.project.root / TEST_FILE
        fixed = CALC.replace(BUG, PROPER)
        if self.run("apply", name, "F-01"):
            assert self.view(name).findings[0].applied, f"{name} forgot what it applied"
        else:
            assert calc.read_text() in (CALC, fixed)
            self.project.run("apply", name, "F-01")
        assert (calc.read_text(), test.read_text()) == (fixed, TEST)
        calc.write_text(CALC)
        test.unlink()

    def sync(self, name):
        self.edit()
        self.run("sync", name) or self.project.json("sync", name)
        workspace = self.project.workspace(name)
        for file in (self.project.root / "edits.txt", *self.project.root.glob("src/*/*")):
            copy = workspace / file.relative_to(self.project.root)
            assert copy.read_bytes() == file.read_bytes(), f"{copy} is out of date"

    def mark(self):
        self.notes += 1
        if self.run("mark", "marked", "F-01", "refuted", "--note", f"note {self.notes}"):
            self.marks.append(f"note {self.notes}")
        kept = {entry.note for entry in self.view("marked").findings[0].history}
        assert kept >= set(self.marks), f"lost marks: {set(self.marks) - kept}"

    def close(self, name):
        self.run("close", name) or self.project.json("close", name)
        assert self.project.sandboxes() == ["marked"]
        assert self.view(name).status == "closed"

    def cycle(self):
        self.reviews += 1
        name, play = f"r{self.reviews}", self.random.choice([*SCRIPTS, "FAIL", "FAIL"])
        if self.start(name, play):
            if self.view(name).verdict == "FAIL":
                self.prove_and_fix(name)
            self.sync(name)
            self.mark()
            self.close(name)
            self.check_verdict(name, play)
        until(lambda: not self.project.processes(), f"the processes of {name} to end")

    def finish(self):
        assert self.project.json("close", "--all")["checkpoint"] == 0
        assert self.project.json("verify")["ok"]
        for name, verdict in self.verdicts.items():
            assert self.view(name).verdict == verdict
        with closing(sqlite3.connect(self.project.state / "ledger.sqlite3")) as ledger:
            assert ledger.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        self.project.assert_no_process_is_left()


def listed(counts):
    return ", ".join(f"{name} {count}" for name, count in sorted(counts.items()))


def main(kills=500, seed=1):
    with scratch_project() as project:
        soak = Soak(project, seed)
        while soak.kills.total() < kills:
            soak.cycle()
            if soak.reviews % 25 == 0:
                print(f"{soak.kills.total()} of {kills} kills", file=sys.stderr, flush=True)
        soak.finish()
    assert kills < 200 or soak.kills["start (supervisor)"], "no kill found a supervisor"
    print(f"{soak.kills.total()} kills, seed {seed}: {listed(soak.kills)}.")
    print(f"{soak.reviews} starts: {listed(soak.states)}.")
    print(f"Evidence: {listed(soak.outcomes)}.")
    print(f"Acknowledged and kept: {len(soak.verdicts)} verdicts, {len(soak.marks)} marks.")
    print("No false success, no lost acknowledged write, no leftover process.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
