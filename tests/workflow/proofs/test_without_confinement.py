"""On a machine without bubblewrap: refusals, a person's unconfined run, `apply`, the budget."""

import json
import os
import re
import sys

import pytest
from msgspec.structs import replace

from tests.rig.project import Reviewer
from tests.rig.proofs import PROPER, TEST, TEST_FILE, edit, fixes, proves, reviewed
from tests.rig.scripts import BUG, CALC, FAILS
from xreview_tui import system
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.settings import Settings
from xreview_tui.reviewers.base import Launch
from xreview_tui.reviewers.profiles import cli_named, resolve
from xreview_tui.runtime import reviewer_confinement
from xreview_tui.runtime.access import check_access
from xreview_tui.runtime.confinement import (
    AccessPolicy,
    Confinement,
    find_confinement,
    probe,
    seatbelt_profile,
)

TOKEN = "ghp_" + "a1B2" * 9
YES = {"person": True, "stdin": "y\n"}


def test_a_person_reads_a_proof_runs_it_and_applies_the_fix_beside_a_secret(project):
    (project.rig / "bin" / "python").symlink_to(sys.executable)
    source = f"{CALC}KEY = '{TOKEN}'\n"
    calc = project.write("calc.py", source)
    reviewed(project, proves())
    assert project.refused("prove", "r") == "confinement_unavailable"
    assert project.refused("prove", "r", "--unconfined") == "person_required"
    assert project.refused("recheck", "r", "--prove") == "confinement_unavailable"
    assert len(project.codex.calls) == 1

    shown = project.run("prove", "r", "--unconfined", "--json", **YES)
    assert "assert mean([]) == 0" in shown.err and "$ python -S" in shown.err
    proof = shown.json[0]["proof"]
    assert (proof["outcome"], proof["confined_by"]) == ("proved", "nothing")
    assert "ZeroDivisionError" in proof["runs"][0]["output"]
    assert project.refused("apply", "r", "F-01") == "no_fix"
    assert project.refused("apply", "r", "F-01", "--proof-fix") == "person_required"
    assert project.json("fix", "r", "--unconfined", **YES)[0]["fix"]["outcome"] == "verified"
    assert calc.read_text() == source

    calc.write_text(source.replace(BUG, "    return 1"))
    assert project.refused("apply", "r", "F-01") == "conflict"
    assert not (project.root / "tests").exists()
    calc.write_text(edited := f"# mine\n{source}")
    assert project.json("apply", "r", "F-01")["applied"]["files"] == ["calc.py", TEST_FILE]
    assert calc.read_text() == edited.replace(BUG, PROPER)
    assert (project.root / TEST_FILE).read_text() == TEST
    assert project.git("diff", "--cached") == ""
    assert project.refused("apply", "r", "F-01") == "already_applied"
    assert project.json("apply", "r", "F-01", "--undo")["applied"] is None
    assert calc.read_text() == edited and not (project.root / "tests").exists()


@pytest.mark.slow
def test_what_a_person_declines_does_not_run(project):
    reviewed(project, proves(command=f"touch {project.base}/ran"))
    (finding,) = project.json("prove", "r", "--unconfined", person=True, stdin="n\n")
    assert finding["proof"]["outcome"] == "inconclusive" and not (project.base / "ran").exists()


@pytest.mark.slow
def test_a_fix_with_nothing_to_run_needs_no_confinement_and_is_unverified(project):
    project.write("calc.py", CALC.replace("\n", "\r\n"))
    reviewed(project)
    project.claude.plays(fixes(edit(".env", "A=1")), fixes())
    fix = project.json("fix", "r")[0]["fix"]
    assert (fix["outcome"], fix["tries"], fix["confined_by"]) == ("unverified", 2, None)
    assert ".env may not be edited" in project.claude.prompt
    assert project.json("status", "r")["reviewer"] == "codex"
    project.json("apply", "r", "F-01")
    fixed = CALC.replace(BUG, PROPER).replace("\n", "\r\n")
    assert (project.root / "calc.py").read_bytes() == fixed.encode()


def test_past_the_budget_an_agent_is_refused_and_a_person_is_asked(project):
    project.configure("budget.daily_attempts = 1\n")
    project.codex.plays(FAILS)
    project.start("r")
    for command in (["recheck", "r"], ["fix", "r"], ["start", "--author", "claude"]):
        assert project.refused(*command) == "over_budget"
    assert project.refused("config", "set", "budget.daily_attempts", "9") == "person_required"
    assert project.refused("ask", "r", "--question", "?", person=True) == "over_budget"
    assert len(project.codex.calls) == 1 and project.sandboxes() == ["r"]
    assert "1 of 1 attempts" in project.run("ask", "r", "--question", "?", **YES).err
    assert len(project.codex.calls) == 2


def test_a_failed_probe_names_the_likely_cause(scratch, monkeypatch):
    (scratch / "switch").write_text("1\n")
    monkeypatch.setattr(system, "_APPARMOR", scratch / "switch")
    monkeypatch.setenv("PATH", str(scratch))
    for is_mac, name, cause in ((False, "bwrap", "AppArmor"), (True, "sandbox-exec", "outside it")):
        monkeypatch.setattr(system, "IS_MAC", is_mac)
        (scratch / name).write_text("#!/bin/sh\necho denied >&2; exit 1\n")
        (scratch / name).chmod(0o755)
        with pytest.raises(XreviewError, match=f"{name} does not run .denied.*{cause}"):
            find_confinement(scratch / "project")


def test_the_probe_does_not_trust_a_program_that_confines_nothing(scratch):
    pretender = scratch / "sandbox-exec"
    pretender.write_text('#!/bin/sh\nshift 2\nexec "$@"\n')
    pretender.chmod(0o755)
    assert "read outside" in probe(Confinement("sandbox-exec", str(pretender)))
    assert "does not run" in probe(Confinement("sandbox-exec", str(scratch / "absent")))


def test_the_macos_profile_denies_the_project_and_then_allows_its_dependencies(scratch):
    project = scratch / 'my "project"'
    policy = AccessPolicy(
        scratch / "copy", project, scratch / "tmp", (project / ".venv",), (scratch,)
    )
    lines = seatbelt_profile(policy).split("\n")
    name = str(project).replace('"', '\\"')
    denied = lines.index(f'(deny file-read-data (subpath "{name}"))')
    assert lines.index(f'(allow file-read-data (subpath "{name}/.venv"))') > denied
    assert lines[1] == "(deny default)" and "network" not in "".join(lines)


def allows(policy, operation, path):
    """As sandbox-exec documents it: the last rule that matches decides."""
    verdict = "deny"
    for line in seatbelt_profile(policy).split("\n"):
        rule = re.fullmatch(r'\((allow|deny) ([^(]+) \(subpath (".*")\)\)', line)
        if rule and operation in rule[2].split() and path.is_relative_to(json.loads(rule[3])):
            verdict = rule[1]
    return verdict == "allow"


def test_on_macos_a_check_writes_in_its_folder_and_never_in_git(project):
    project.git("worktree", "add", "-q", str(linked := project.base / "linked"))
    for root in (project.root, linked):
        policy = check_access(root, project.state, Settings(), folder=root, search_path="")
        policy = replace(policy, temporary=project.base)  # The project can lie in that folder.
        assert allows(policy, "file-write*", root / "build/out")
        assert allows(policy, "file-read-data", project.root / ".git/objects/ab")
        for path in (root / ".git", project.root / ".git/hooks/pre-commit", project.home / "x"):
            assert not allows(policy, "file-write*", path)
        assert not allows(policy, "file-read-data", project.state / "ledger")


def test_on_macos_kimi_has_the_network_its_home_and_a_copy_that_it_cannot_write(
    project, monkeypatch
):
    Reviewer(project.rig, "kimi")
    monkeypatch.setattr(
        reviewer_confinement, "find_confinement", lambda *_: Confinement("sandbox-exec", "true")
    )
    monkeypatch.setattr(Confinement, "around", lambda _, policy, argv: ["true", policy])
    monkeypatch.setattr(reviewer_confinement, "_why_it_fails", lambda *_: None)
    copy, scratch, kept = (project.state / name for name in ("copy", "scratch", "kept"))
    scratch.mkdir(parents=True)
    launch = Launch(
        reviewer=resolve("kimi", Settings()),
        workspace=copy,
        scratch=scratch,
        prompt="",
        schema={},
        strict_schema={},
        session=None,
        environment=dict(os.environ),
        private=(project.root, project.home, project.state),
        conversations=kept,
    )

    policy = reviewer_confinement.confined(launch, cli_named("kimi").invocation(launch)).argv[1]

    assert "(allow network-outbound (remote ip)" in seatbelt_profile(policy)
    assert allows(policy, "file-read-data", project.rig / "bin/kimi")
    assert allows(policy, "file-read-data", copy / "a") and not allows(policy, "file-write*", copy)
    assert allows(policy, "file-write*", kept / "kimi/sessions")
    for path in (project.root / ".env", project.home / ".kimi-code/config.toml", project.state):
        assert not allows(policy, "file-read-data", path)
