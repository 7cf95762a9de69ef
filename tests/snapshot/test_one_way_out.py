"""Whatever goes to a provider, or into a file that people share, has passed the masker."""

from unittest import mock

import pytest

from tests.rig.scripts import finding, says
from tests.snapshot.test_secrets import leaks
from xreview_tui.snapshot import scan_jobs

VALUE = "TOPSECRET9x4Qa7"
TOKEN = "ghp_TOPSECRET" + "a1B2c3D4e" * 3
ENV = f"DB_HOST=db.internal\nDB_USER=shop_writer\nMAILER={VALUE}\n"


def gate(project, *args, code=0):
    return project.json("gate", "--review-id", "g", "--author", "claude", *args, code=code)


def withheld(review):
    return {item["path"]: item["reason"] for item in review["withheld"]}


def test_passwords_are_masked_in_every_file_and_on_removed_lines(project):
    project.write("untouched.py", f"x = '{TOKEN}'\nURL = 'postgres://app:TOPSECRET1@db/shop'\n")
    project.write("old.yml", "POSTGRES_PASSWORD: TOPSECRET2\nport: 1\n")
    project.commit()
    project.write("old.yml", "port: 1\n")
    project.write("settings.py", 'DB = {"PASSWORD": "TOPSECRET3"}\n')
    project.write("env.production", "A=TOPSECRET")
    project.write(".docker/config.json", '{"a": "TOPSECRET"}')
    gate(project)
    assert leaks(project) == []
    assert 'DB = {"PASSWORD": "*masked:' in project.codex.prompt
    assert "postgres://app:*masked:" in (project.workspace("g") / "untouched.py").read_text()


def test_the_brief_and_the_questions_are_masked(project):
    project.write("settings.py", f'PASSWORD = "{VALUE}"\n')
    brief = ("--task", f"Use {TOKEN}", "--goal", f"Keep {VALUE}", "--question", f"Is {TOKEN} ok?")
    assert "TOPSECRET" not in project.start("r", *brief, "--dry-run")["prompt"]
    project.codex.plays(says("FAIL", finding()))
    project.start("r", *brief)
    project.json("ask", "r", "--question", f"And {VALUE}?")
    project.json("debate", "r", "--issue", "F-01", "--position", f"No: {TOKEN}")
    assert len(project.codex.calls) == 3 and "Keep [redacted]" in project.codex.calls[0]["prompt"]
    assert not [call for call in project.codex.calls if "TOPSECRET" in call["prompt"]]


def test_a_secret_of_the_environment_is_masked_unless_everybody_knows_it(project):
    env = {"DB_PASSWORD": "postgres", "MAIL_PASSWORD": "swordfish"}
    project.start("r", "--task", "Move swordfish to postgres", env=env)
    assert "Move [redacted] to postgres" in project.codex.prompt


def test_a_value_of_an_ignored_secret_file_is_masked_in_code_and_in_check_output(project):
    project.write(".gitignore", ".env\n")
    project.write("mail.py", f'mailer("{VALUE}")\n')
    project.commit()
    project.write(".env", f"MAILER={VALUE}\n")
    project.write("more.py", "x = 1\n")
    gate(project, "--check", "sed s/.*=// .env")
    assert "[redacted]\n" in project.codex.prompt and leaks(project) == []


def test_a_new_secret_is_masked_in_a_file_that_was_clean_before(project):
    project.write("mail.py", f'mailer("{VALUE}")\n')
    project.commit()
    project.write("more.py", "x = 1\n")
    copy = project.workspace(project.start("r")["review_id"]) / "mail.py"
    assert VALUE in copy.read_text()
    project.write("more.py", f'password = "{VALUE}"\n')
    project.json("sync", "r")
    assert VALUE not in copy.read_text()
    project.write("more.py", f'use("{VALUE}")\n')  # No name gives it away any more.
    project.json("sync", "r")
    assert VALUE not in copy.read_text() + copy.with_name("more.py").read_text()


@pytest.mark.parametrize("value", [VALUE, "TOPSECRET!plain", "qwrtzpsdfghjk"])
def test_a_first_snapshot_finds_a_copy_of_any_kind_of_value(project, value):
    project.write("mail.py", f'mailer("{value}")\n')
    project.write("settings.py", f'PASSWORD = "{value}"\n')
    project.commit()
    project.write("more.py", "x = 1\n")
    project.start("r")
    assert value not in (project.workspace("r") / "mail.py").read_text()


def test_a_known_value_is_masked_in_a_commit_that_nobody_reviewed(project):
    project.write("more.py", f'password = "{VALUE}"\n')
    project.start("first")
    project.write("more.py", f'login_with("{VALUE}")\n')
    project.commit()
    project.write("other.py", "x = 1\n")
    project.start("second")
    assert leaks(project) == []


def test_evidence_does_not_send_what_the_copy_withholds(project):
    project.git("config", "filter.git-crypt.clean", "tr A-Z N-ZA-M")
    project.write(".gitattributes", "vault/* filter=git-crypt\n")
    project.write("vault/notes.txt", "TOPSECRET notes\n")
    project.write(".env", ENV)
    project.write("../prod.txt", ENV)
    for name in ("vault/notes.txt", "../prod.txt"):
        assert project.start("r", "--evidence", name, code=2)["error"]["code"] == "secret_file"
    project.start("r", "--evidence", "vault")
    assert leaks(project) == []


def test_a_charts_templates_are_no_copies_of_its_secret(project):
    heading = 'apiVersion: v1\nkind: %s\nmetadata:\n  name: {{ include "name" . }}\n  labels:\n'
    project.write("templates/secret.yaml", heading % "Secret" + "type: Opaque\n")
    project.commit()
    project.write("templates/account.yaml", heading % "ServiceAccount")
    assert withheld(project.start("r")).keys() == {"templates/secret.yaml"}


def test_each_content_is_scanned_once(project):
    project.write("settings.py", f'PASSWORD = "{VALUE}"\n')
    project.start("r")
    project.write("more.py", "x = 1\n")
    with mock.patch.object(scan_jobs, "secrets_in", wraps=scan_jobs.secrets_in) as scan:
        project.json("sync", "r")
    assert [call.args[0] for call in scan.call_args_list] == [b"x = 1\n"]
    assert leaks(project) == []


def test_what_a_reviewer_repeats_is_in_no_report_export_or_verdict_file(project):
    project.write("settings.py", f'SECRET_KEY = "{VALUE}_a"\n')
    said = f"It is {VALUE}_a"
    project.codex.plays(says("PASS", finding(said, "INFO", explanation=said), message=said))
    gate(project, "--close", "--verdict-file", "../verdict.json", "--task", f"Rotate {TOKEN}")
    texts = [project.run("export", "g", "--format", f).out for f in ("json", "sarif", "markdown")]
    project.json("complete")
    for file in (project.root / "final-report.md", project.base / "verdict.json"):
        texts.append(file.read_text())
    assert all("redacted" in text and "TOPSECRET" not in text for text in texts)


def test_the_prompt_and_the_report_list_each_mask_on_a_changed_line(project):
    project.write("run.py", 'password = "TOPSECRET1"\n')
    project.commit()
    project.write("run.py", 'password = "TOPSECRET1"\nsecret = "TOPSECRET2"\nexec(secret)\n')
    gate(project, "--close")
    prompt = project.codex.prompt
    assert "run.py:2 (secret), on a changed line\nrun.py:1 (password)\n" in prompt
    assert "if the masked value is executed" in prompt
    project.json("complete")
    report = (project.root / "final-report.md").read_text()
    assert "- run.py:2 (secret)" in report and "run.py:1" not in report


@pytest.mark.parametrize("how", ["moved", "moved and edited", "committed", "copied from ignored"])
def test_a_withheld_file_stays_withheld_under_another_name(project, how):
    project.write(".env", ENV)
    if how == "copied from ignored":
        project.write(".gitignore", ".env\n")
    else:
        project.commit()
        project.git("rm", "-q", ".env")
    project.write("config/production", ENV + "PORT=8080\n" * ("edited" in how))
    if how == "committed":
        project.commit()
    project.write("more.py", "x = 1\n")
    assert withheld(project.start("r"))["config/production"] == "copy of .env"
    assert leaks(project) == []


def test_a_copy_is_remembered_when_the_original_is_gone_until_it_is_allowed(project):
    project.write(".gitignore", ".env\n")
    project.write(".env", ENV)
    project.start("first")
    (project.root / ".env").rename(project.root / "production")
    project.start("moved")
    project.write("production", f"OTHER={VALUE}\n")
    assert "production" in withheld(project.start("rewritten")) and leaks(project) == []
    project.configure('secrets.allow = ["production"]')
    assert withheld(project.start("allowed")) == {}


def test_what_merely_resembles_a_withheld_file_is_shown(project):
    project.configure('secrets.patterns = ["prod.yml"]')
    settings = "workers: 4000\nregion: eu-west\nhost: %s\n"
    for name in ("prod", "staging"):
        project.write(f"{name}.yml", settings % name)
    project.commit()
    project.write("staging.yml", settings % "stage")
    for name in (".env", ".env.example"):
        project.write(name, "DB_HOST=localhost\n")
    for name in (".cursorrules", "AGENTS.md"):
        project.write(name, "Write tests first.\n")
    for name in ("empty.env", "pkg/__init__.py"):
        project.write(name, "")
    assert withheld(project.start("r")).keys() == {"prod.yml", ".env", ".cursorrules", "empty.env"}
