"""The gate's rule, held against random sequences of real git commands.

Each line that is written carries a marker. Whenever `check` or a hook says yes, every own marker
in that content was in a diff that passed. No foreign marker is in a diff, unless the user copied
its commit, or pushed an unreviewed edit to its file past the hook. A BLOCK cites a marker, and no
content that adds it gets a yes while it stands. Two independent pieces of work never change each
other's result.

For a long run: python -m tests.workflow.tasks.test_moving_repository SEQUENCES [SEED]
"""

import itertools
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from tests.rig.instant import InstantReviewer
from tests.rig.project import Reviewer, clean_environment
from tests.rig.scripts import about, answer, finding
from xreview_tui.core import marks
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.reviews import Request
from xreview_tui.integrations.hooks import git_hook
from xreview_tui.workflow.context import open_context
from xreview_tui.workflow.reviews.start import start
from xreview_tui.workflow.tasks import completion
from xreview_tui.workflow.tasks.lifecycle import current_task, findings_of
from xreview_tui.workflow.tasks.work import Work

TRUNK = "develop"
SHARED = "shared.txt"  # Both write here: the user at its end, the colleague at its start.
FAIR_REFUSALS = {"nothing_to_review", "escalated", "trunk_unknown", "no_merge_base"}
SEEN = Counter()

files = st.sampled_from(["a.txt", "b.txt", SHARED])
# What the user does after each step. Hypothesis leaves whole rules out of a sequence.
habits = st.sampled_from(["reuse", None, None, None, "committed", "gate"])
picks = st.integers(0, 5)


def markers(kind, text):
    return set(re.findall(rf"{kind}-\d+", text))


class Repository(RuleBasedStateMachine):
    def __init__(self, folder):
        super().__init__()
        self.base = Path(tempfile.mkdtemp(dir=folder))
        self.root, self.remote = self.base / "first", self.base / "remote.git"
        self.colleague, self.places = self.base / "colleague", [self.root]
        self.count, self.passed, self.ledgers = 0, set(), []
        self.copied = set()  # foreign markers that the user has put into commits of their own
        self.smuggled = {}  # each marker that went past the hook, and the branch that still owes it
        self.has_failed = False
        self.reviewer = InstantReviewer()
        self.reviewer.patch.start()

    def teardown(self):
        self.reviewer.patch.stop()
        for ledger in self.ledgers:
            ledger.close()
        shutil.rmtree(self.base)
        SEEN["sequences"] += 1

    def git(self, *args, cwd=None):
        """None if git refuses, as it may for a conflict or a dirty tree."""
        done = subprocess.run(["git", *args], cwd=cwd or self.root, capture_output=True, text=True)
        return None if done.returncode else done.stdout.strip()

    def attempt(self, command, *args):
        if self.git(command, *args) is None:
            self.git(command, "--abort")
        else:
            SEEN[command] += 1

    def name(self, stem):
        self.count += 1
        return f"{stem}-{self.count}"

    def some_branch(self, pick):
        names = self.git("branch", "--format=%(refname:short)").split("\n")
        names = [name for name in names if not name.startswith("(")]
        return names[pick % len(names)]

    def context(self):
        ctx = open_context(self.root, "script", self.base / "state")
        self.ledgers.append(ctx.ledger)
        return ctx

    @initialize(on_branch=st.booleans(), habits=st.lists(habits, min_size=1, max_size=5))
    def begin(self, on_branch, habits):
        self.habits = itertools.cycle(habits)
        shutil.copytree(self.base.parent / "template", self.base, dirs_exist_ok=True)
        for clone in (self.root, self.colleague):
            self.git("config", "remote.origin.url", str(self.remote), cwd=clone)
        self.git("switch", "-c", self.name("side"))
        self.commit("c.txt", amend=False)
        self.git("switch", TRUNK)
        if on_branch:
            self.git("switch", "-c", self.name("branch"))
        self.commit("a.txt", amend=False)

    # The user

    @rule(file=files)
    def edit(self, file):
        with (self.root / file).open("a") as opened:
            opened.write(f"{self.name('OWN')}\n")

    @rule(file=files, amend=st.booleans())
    def commit(self, file, amend):
        self.edit(file)
        self.git("add", "-A")
        is_own = amend and self.git("rev-list", "-n1", "HEAD", "--not", "--remotes")
        self.git("commit", "-m", "work", *(["--amend"] if is_own else []))

    @rule()
    def commit_through_the_hook(self):
        self.git("add", "-A")
        judged = git_hook.judge_commit(self.context(), None)
        if judged and not judged[0].unmet:
            self.require_reviewed("pre-commit", self.git("grep", "--cached", "-h", "OWN-") or "")
        self.git("commit", "-m", "work")

    @rule()
    def squash(self):
        if fork := self.git("merge-base", "HEAD", f"origin/{TRUNK}"):
            self.git("reset", "--soft", fork)
            self.git("commit", "-m", "squashed")

    @rule(how=st.sampled_from(["rebase", "merge"]), news=st.sampled_from([None, SHARED, "new"]))
    def pull(self, how, news):
        if news:
            self.colleague_lands(news)
        self.git("fetch")
        self.attempt(how, f"origin/{TRUNK}")

    @rule(how=st.sampled_from(["rebase", "merge", "cherry-pick"]), pick=picks)
    def take_from(self, how, pick):
        self.attempt(how, self.some_branch(pick))
        own_commits = self.git("log", "-p", "-U0", "HEAD", "--not", f"--remotes=*/{TRUNK}")
        self.copied |= markers("FOREIGN", "".join(re.findall(r"(?m)^[+-].*", own_commits)))

    @rule()
    def stash(self):
        if not self.git("stash", "list"):
            self.git("stash", "-u")
        elif not self.git("status", "--porcelain") and self.git("stash", "pop") is None:
            self.git("reset", "--hard")

    @rule(how=st.sampled_from(["branch", "detach", "worktree", "nested worktree"]))
    def take_the_work_elsewhere(self, how):
        before, name = self.gate_condition(), self.name("branch")
        had_block = self.standing() & self.added()
        is_whole = how in ("branch", "detach") or not self.git("status", "--porcelain")
        if how.endswith("worktree"):
            place = (self.root / ".trees" if how.startswith("nested") else self.base) / name
            self.git("worktree", "add", "-b", name, str(place))
            self.places.append(place)
            self.root = place
        else:
            self.git("switch", *(["-c", name] if how == "branch" else ["--detach"]))
        has_work = self.git("diff", "--name-only", f"origin/{TRUNK}...HEAD")
        if is_whole and has_work and had_block & self.added():
            after = self.gate_condition()
            SEEN["records followed"] += 1
            assert not after.holds and after.basis != "unreviewed", (before, after)
            assert before.basis != "escalated" or after.basis == "escalated", (before, after)

    @rule(verdict=st.sampled_from(["PASS", "FAIL"]), is_committed=st.booleans())
    def work_independently(self, verdict, is_committed):
        """In a worktree from the local trunk, with a line that anyone might add."""
        start = TRUNK if self.git("rev-parse", "--verify", TRUNK) else "HEAD"
        if self.git("rev-list", start, "--not", f"origin/{TRUNK}") != "":
            start = f"origin/{TRUNK}"  # What is not pushed would be this work's code too.
        with (self.root / "notes.md").open("a") as notes:
            notes.write("See the manual.\n")
        home, before, name = self.root, self.result(), self.name("independent")
        if (
            self.git("worktree", "add", "--no-track", "-b", name, str(self.base / name), start)
            is None
        ):
            return
        self.root = self.base / name
        with (self.root / "notes.md").open("a") as notes:
            notes.write("See the manual.\n")
        self.edit(f"{name}.txt")
        if is_committed:
            self.git("add", "-A")
            self.git("commit", "-m", "work")
        view = self.review(Request(mode="gate"), verdict)
        if view:
            SEEN["independent"] += 1
            assert (view.verdict, view.iteration, len(view.findings)) == (
                verdict,
                1,
                verdict == "FAIL",
            )
            assert self.gate_condition().holds == (verdict == "PASS")
        self.root = home
        assert self.result() == before

    def result(self):
        ready = completion.check(self.context())
        return ready.task_id, ready.conditions

    def added(self):
        """The markers that the working tree has, and its task's base lacks."""
        work = Work(self.context())
        changes = work.changes(current_task(work.ctx, work).start)
        old, new = (b"".join(c.texts[side] for c in changes).decode() for side in (0, 1))
        return markers("OWN", new) - markers("OWN", old)

    def standing(self):
        """The markers that this repository's standing BLOCKs cite."""
        ctx = self.context()
        blocks = ctx.ledger.waiting_blocks(ctx.worktree_ids())
        return {block.citation.quote for _, block in blocks if marks.stands(block)}

    @rule(pick=picks)
    def switch(self, pick):
        self.git("switch", self.some_branch(pick))

    @rule()
    def start_afresh(self):
        self.git("switch", "--no-track", "-c", self.name("branch"), f"origin/{TRUNK}")

    @rule(pick=picks)
    def change_folder(self, pick):
        self.root = self.places[pick % len(self.places)]

    @rule(depth=st.sampled_from([1, 2, 3, None]), every_branch=st.booleans(), pick=picks)
    def clone(self, depth, every_branch, pick):
        names = self.git("branch", "--format=%(refname:short)", cwd=self.remote).split()
        flags = [f"--branch={names[pick % len(names)]}", *([f"--depth={depth}"] if depth else [])]
        flags.append("--no-single-branch" if every_branch else "--single-branch")
        place = self.base / self.name("clone")
        assert self.git("clone", *flags, f"file://{self.remote}", str(place)) is not None
        self.places.append(place)
        self.root = place

    @rule(to_trunk=st.booleans())
    def push(self, to_trunk):
        branch, head = self.git("branch", "--show-current"), self.git("rev-parse", "HEAD")
        target = f"refs/heads/{TRUNK if to_trunk or not branch else branch}"
        update = git_hook.RefUpdate(
            f"refs/heads/{branch}" if branch else "HEAD", head, target, False
        )
        judged = git_hook.judge_push(self.context(), [update], "origin")
        if not any(check.unmet for check in judged):
            self.require_reviewed("pre-push", self.git("grep", "-h", "OWN-", "HEAD") or "")
        elif target.endswith(TRUNK):
            return
        self.git("push", "origin", f"HEAD:{target}")  # A draft goes up unreviewed too.

    @rule()
    def push_past_the_hook(self):
        """To the trunk, while a task is open."""
        branch = self.git("branch", "--show-current")
        if branch and not self.git("status", "--porcelain"):
            self.edit("b.txt")
            self.review(Request(), "PASS")
            self.git("add", "-A")
            self.git("commit", "-m", "work")
            if self.git("push", "origin", f"HEAD:{TRUNK}") is not None:
                owed = markers("OWN", self.git("grep", "-h", "OWN-", "HEAD")) - self.passed
                owner = (self.root, branch) if self.git("rev-parse", f"origin/{TRUNK}") else None
                self.smuggled = dict.fromkeys(owed, owner) | self.smuggled

    # The colleague

    @rule(file=st.sampled_from([SHARED, "new"]))
    def colleague_lands(self, file):
        self.git("pull", "--ff-only", cwd=self.colleague)
        path = self.colleague / (file if file == SHARED else self.name("theirs"))
        path.write_text(f"{self.name('FOREIGN')}\n{path.read_text() if path.exists() else ''}")
        self.git("add", "-A", cwd=self.colleague)
        self.git("commit", "-m", "theirs", cwd=self.colleague)
        assert self.git("push", cwd=self.colleague) is not None

    # xreview

    def answer(self, verdict):
        """A FAIL cites the newest marker. A PASS calls each BLOCK that it is given fixed."""
        ctx = self.context()
        if verdict == "PASS":
            given = (
                filter(marks.stands, findings_of(ctx, current_task(ctx))) if self.has_failed else ()
            )
            return answer(verdict, *(about(block.key, "fixed") for block in given))
        self.has_failed = True
        if not (newest := max(self.added(), key=lambda name: int(name[4:]), default=None)):
            return answer(verdict)
        file = next(p for p in self.root.glob("*.txt") if newest in markers("OWN", p.read_text()))
        return answer(verdict, finding(file=file.name, line=None, quote=newest))

    def review(self, request, verdict):
        self.reviewer.says, self.reviewer.diffs = self.answer(verdict), []
        try:
            view = start(self.context(), request)
        except XreviewError as refusal:
            assert refusal.code in FAIR_REFUSALS, refusal
            SEEN[refusal.code] += 1
            if refusal.code == "nothing_to_review" and request.mode == "gate":
                committed = request.committed and (self.git("grep", "-h", "OWN-", "HEAD") or "\n")
                self.require_reviewed("an empty gate", committed or self.text())
            return None
        for diff in self.reviewer.diffs if request.mode == "gate" else ():
            for file, text in diff.items():
                changed = "\n".join(re.findall(r"(?m)^[+-].*", text))
                is_excused = file == SHARED and self.smuggled
                assert is_excused or markers("FOREIGN", changed) <= self.copied, text
                if view.verdict == "PASS":
                    self.passed |= markers("OWN", "\n".join(re.findall(r"(?m)^\+.*", text)))
        return view

    @rule(reuse=st.booleans(), committed=st.booleans())
    def gate_passes(self, reuse, committed):
        view = self.review(Request(mode="gate", reuse=reuse, committed=committed), "PASS")
        if view and view.verdict == "FAIL":
            assert (
                "BLOCK stands" in view.verdict_reason
            )  # Nothing was edited, so nothing was fixed.
        elif view:
            SEEN["carried" if "carried" in view.labels else "PASS"] += 1
            assert committed or self.gate_condition().holds
            if not committed:
                self.require_reviewed("gate", self.text())

    @rule(to_trunk=st.booleans())
    def gate_and_push(self, to_trunk):
        self.gate_passes(reuse=True, committed=True)
        self.push(to_trunk)

    @rule()
    def gate_fails(self):
        SEEN["FAIL"] += bool(self.review(Request(mode="gate"), "FAIL"))

    @rule(base=st.sampled_from([None, "HEAD"]))
    def advice(self, base):
        self.review(Request(base=base), "PASS")

    @rule()
    def complete(self):
        if completion.complete(self.context()).ok:
            SEEN["completed"] += 1
            self.smuggled = dict.fromkeys(self.smuggled)

    def text(self):
        return "".join(path.read_text() for path in self.root.glob("*.txt"))

    def gate_condition(self):
        return completion.check(self.context()).conditions[2]

    @invariant()
    def a_yes_covers_all_own_work(self):
        SEEN["steps"] += 1
        # Until something has passed, a yes is out of the question; other tests hold that.
        if self.passed and self.gate_condition().holds:
            self.require_reviewed("check", self.text())
            assert not (self.has_failed and self.standing() & self.added())
        if habit := next(self.habits):
            self.gate_passes(reuse=habit != "gate", committed=habit == "committed")

    def require_reviewed(self, who, text):
        SEEN[f"{who} said yes"] += 1
        here = (self.root, self.git("branch", "--show-current")) if self.smuggled else None
        is_history = {marker for marker, owner in self.smuggled.items() if owner != here}
        if who == "pre-push":  # What is on the trunk already is not being pushed.
            is_history = set(self.smuggled)
        assert markers("OWN", text) <= self.passed | is_history


def run(folder, sequences, chosen_seed=0):
    template = folder / "template"
    template.mkdir()
    (folder / "state").mkdir(exist_ok=True)
    (folder / "state/config.toml").write_text(
        'author = "claude"\nreviewers = ["codex"]\n[gate]\nreport = "off"\n'
    )
    (folder / "home/.gitconfig").write_text("[gc]\nauto = 0\n[maintenance]\nauto = false\n")
    (folder / "home/.config/git").mkdir(parents=True)
    (folder / "home/.config/git/ignore").write_text(".trees\n")
    Reviewer(folder / "rig", "codex")
    script = f"""
        git init --template= --bare -b {TRUNK} remote.git; git init --template= -b {TRUNK} colleague
        cd colleague; for n in 1 2 3 4 5 6 7 8 9 10 11 12; do echo line $n; done > {SHARED}
        git add -A; git commit -m theirs; git remote add origin ../remote.git
        git push -u origin {TRUNK}; cd ..; git clone --template= remote.git first"""
    subprocess.run(["sh", "-ec", script], cwd=template, check=True, capture_output=True)
    chosen = settings(
        max_examples=sequences,
        stateful_step_count=14,
        derandomize=False,
        database=None,
        deadline=None,
        phases=[Phase.generate],  # Shrinking would take minutes; a sequence is short enough.
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(chosen_seed)(lambda: Repository(folder)), settings=chosen)


@pytest.mark.slow
def test_no_false_pass_and_no_foreign_work(scratch):
    run(scratch, 20)
    assert SEEN["check said yes"] and SEEN["pre-push said yes"] and SEEN["rebase"]
    assert SEEN["independent"] and SEEN["FAIL"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as top:
        (scratch := Path(top).resolve() / "run").mkdir()
        with mock.patch.dict(os.environ, clean_environment(scratch), clear=True):
            try:
                run(scratch, *map(int, sys.argv[1:]))
            finally:
                print(dict(sorted(SEEN.items())))
