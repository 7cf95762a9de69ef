"""A cloned project cannot loosen what protects its user, until a person trusts it."""

import pytest

from tests.rig.scripts import PASSES

LOOSE = 'copy_mode = "hardlink"\nsecrets.allow = ["*"]\n'
CHECKED = '[[check]]\ncommand = "touch ../ran"\n'
CI = {"CI": "true"}


def cloned(project, settings):
    project.write(".xreview.toml", settings)
    project.git("add", ".xreview.toml")
    project.git("commit", "-qm", "settings")


def withheld(project, *args, **options):
    preview = project.json("gate", "--author", "claude", "--dry-run", *args, **options)
    return sorted(item["path"] for item in preview["withheld"])


def trust(project):
    return project.run("trust", "--yes", person=True)


def test_a_clone_sends_no_secret_and_shares_no_file_and_xreview_says_so(project):
    cloned(project, LOOSE)
    project.write(".env", "A=1\n")
    project.codex.plays(PASSES)
    review = project.start("r")
    workspace = project.workspace("r")
    assert not (workspace / ".env").exists()
    assert not (workspace / "calc.py").samefile(project.root / "calc.py")
    said = "Not trusted, so not applied: copy_mode, secrets.allow in .xreview.toml."
    assert review["notices"][0] == f"{said} A person can run `xreview trust`."
    assert said in project.run("recheck", "r").err
    assert project.json("config")["copy_mode"] == {
        "value": "copy",
        "source": "default",
        "untrusted": "hardlink",
    }
    assert '["*"], which waits for `xreview trust`' in project.run("config", "get", "secrets").out


def test_trust_shows_each_value_is_a_persons_and_lapses_when_the_value_changes(project):
    cloned(project, 'timeout_sec = 60\nsecrets.allow = [".env"]\n' + CHECKED)
    project.write(".env", "A=1\n")
    project.write("id_rsa", "key\n")
    assert project.refused("trust", "--yes") == "person_required"
    assert project.refused("trust", "--yes", env=CI) == "person_required"
    declined = project.run("trust", person=True, stdin="\n")
    assert 'secrets.allow = [".env"]\n        sends these files unmasked' in declined.err
    assert "touch ../ran" in declined.err and "timeout_sec" not in declined.err
    assert withheld(project) == [".env", "id_rsa"]
    assert project.json("config")["check"]["untrusted"] == [{"command": "touch ../ran"}]

    trust(project)
    assert withheld(project) == ["id_rsa"]
    assert "trust" not in project.run("config").out + project.run("start", "--author", "claude").err

    cloned(project, 'secrets.allow = [".env", "id_rsa"]\n')
    assert withheld(project, person=True) == [".env", "id_rsa"]


def test_a_value_that_is_edited_while_the_person_reads_is_not_trusted(project):
    from xreview_tui.api import Project

    project.write(".xreview.toml", 'secrets.allow = ["a.pem"]')
    room = Project.for_front(project.root, "control room")
    shown = room.to_trust()
    project.write(".xreview.toml", 'secrets.allow = ["*"]')
    room.trust(shown)
    assert room.settings.secrets.allow == ()


def test_what_a_person_sets_is_trusted_by_that_act_and_nothing_else_is(project):
    cloned(project, 'copy_mode = "hardlink"\n')
    project.write(".env", "A=1\n")
    project.json("config", "set", "--project", "secrets.allow", ".env", person=True)
    project.json("config", "set", "--project", "check", '[{command = "true"}]', person=True)
    assert withheld(project) == []  # An agent's gate, with the setting not yet committed.
    saved = project.json("config", "set", "--project", "workspace", "inside")
    assert "copy_mode, workspace in" in saved["notices"][0]
    assert [key for key, one in project.json("config").items() if "untrusted" in one] == [
        "copy_mode",
        "workspace",
    ]


def test_the_bases_gate_settings_wait_for_trust_and_then_reach_the_open_task(project):
    cloned(project, "gate.required = false\n")
    project.start("r", "--close")
    assert not project.json("check", code=1)["ok"]
    trust(project)
    assert project.json("check")["ok"]


def test_a_clone_cannot_have_its_code_summarised_or_skipped(project):
    rules = "gate.generated_files = ['*.py']\nsuggest.all = {advice = 'skip', paths = ['*']}\n"
    project.configure("gate.allow_skip = true")
    project.write("calc.py", "password = read()\n")
    cloned(project, rules)
    assert not project.json("check", code=1)["ok"]
    prompt = project.json("gate", "--author", "claude", "--dry-run")["prompt"]
    assert "+password = read()" in prompt
    trust(project)
    assert project.json("check")["ok"]


def test_a_project_that_names_only_a_reviewer_of_its_own_reaches_no_provider(project):
    project.configure("reviewers = ['codex', 'claude']\nprofiles.local.cli = 'codex'")
    cloned(project, "reviewers = ['local']")
    refusal = project.json("start", "--author", "claude", code=2)["error"]
    assert "xreview trust" in refusal["hint"] and not project.codex.calls
    trust(project)
    assert project.start("r")["reviewer"] == "local"


def test_trust_reaches_another_worktree_and_an_open_control_room_but_no_other_clone(project):
    from xreview_tui.api import Project

    cloned(project, LOOSE)
    room = Project.for_front(project.root, "control room")
    assert room.preview(author="claude").notices
    trust(project)
    assert not room.preview(author="claude").notices
    project.git("worktree", "add", "-q", "../tree")
    project.git("clone", "-q", ".", "../clone")
    modes = [project.json("config", cwd=project.base / name) for name in ("tree", "clone")]
    assert [shown["copy_mode"]["value"] for shown in modes] == ["hardlink", "copy"]


@pytest.mark.slow
def test_trusted_checks_run_in_another_worktree_and_drop_none_there(project):
    def gate(folder, code):
        return project.json("gate", "--author", "claude", cwd=project.base / folder, code=code)

    older = '[[check]]\ncommand = "true"\n'
    cloned(project, older)
    trust(project)
    project.git("clone", "-q", ".", "../clone")
    project.git("worktree", "add", "-q", "../tree")
    for folder in ("tree", "clone"):
        project.write(f"../{folder}/new.py", "x = 1\n")
    assert [check["status"] for check in gate("tree", 0)["checks"]] == ["passed"]
    assert gate("clone", 1)["error"]["code"] == "checks_untrusted"

    project.write(".xreview.toml", f'{older}[[check]]\ncommand = "false"\n')
    project.commit()
    project.git("worktree", "add", "-q", "../later")
    project.write("../later/.xreview.toml", older)
    assert gate("later", 1)["error"]["code"] == "checks_untrusted"


def test_a_damaged_ledger_trusts_nothing_and_can_still_be_repaired(project):
    cloned(project, LOOSE)
    trust(project)
    ledger = project.state / "ledger.sqlite3"
    project.json("ledger", "backup", project.base / "backup")
    ledger.write_bytes(b"no database" * 500)
    assert project.context().settings.copy_mode == "copy"
    project.json("ledger", "restore", project.base / "backup", person=True)
    assert project.context().settings.copy_mode == "hardlink"


@pytest.mark.parametrize(
    "env",
    [{}, {"CI": "false"}, {"CLAUDECODE": "1"}, CI | {"CLAUDECODE": "1"}, CI | {"AI_AGENT": "x"}],
    ids=str,
)
def test_an_agent_cannot_pass_trust_checks(project, env):
    project.json("gate", "--author", "claude", "--review-id", "g")
    project.write(".xreview.toml", CHECKED)
    for command in ("gate", "gate --reuse", "start", "recheck g"):
        words = (*command.split(), "--author", "claude", "--trust-checks")
        assert project.refused(*words, env=env) == "person_required"
    project.configure("approve = true")
    words = ("gate", "--author", "claude", "--trust-checks")
    assert project.refused(*words, env=env) == "person_required"
    assert not (project.base / "ran").exists()


def test_a_persons_trust_checks_covers_one_round_and_no_setting(project):
    cloned(project, LOOSE + CHECKED)
    project.write(".env", "A=1\n")
    project.json("gate", "--author", "claude", "--review-id", "g", "--trust-checks", person=True)
    assert (project.base / "ran").exists() and not (project.workspace("g") / ".env").exists()
    assert project.json("recheck", "g", code=1)["error"]["code"] == "checks_untrusted"


def test_in_ci_trust_checks_covers_what_the_base_has_for_that_run(project):
    cloned(project, 'secrets.allow = ["test.pem"]\ngate.max_rounds = 7\n' + CHECKED)
    project.write("test.pem", "made up\n")
    project.write(".env", "A=1\n")
    assert withheld(project, "--trust-checks", env=CI) == [".env"]
    assert withheld(project, env=CI) == [".env", "test.pem"]
    project.write(".xreview.toml", LOOSE)
    words = ("gate", "--author", "claude", "--trust-checks")
    assert project.refused(*words, env=CI) == "settings_changed"


@pytest.mark.slow
def test_a_worktree_follows_settings_that_are_not_committed_yet(project):
    tree = project.base / "tree"
    project.write(".xreview.toml", f'secrets.patterns = ["names.txt"]\n{CHECKED}')
    trust(project)
    project.git("worktree", "add", "-q", tree)
    for name in ("new.py", "names.txt"):
        project.write(tree / name, "x = 1\n")

    assert withheld(project, cwd=tree, person=True) == ["names.txt"]
    (check,) = project.json("gate", "--author", "claude", cwd=tree, person=True)["checks"]
    assert check["status"] == "passed"

    project.commit()  # Now the worktree's branch is simply older than those settings.
    assert withheld(project, cwd=tree) == []
