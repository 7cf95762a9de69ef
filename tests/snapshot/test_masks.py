"""A secret inside a file reaches no workspace, diff, prompt or record."""

import pytest

from tests.snapshot.test_secrets import leaks

TOKEN = "ghp_TOPSECRET" + "a1B2c3D4e" * 3
KEY = f"-----BEGIN PRIVATE KEY-----\nTOPSECRET{'A1b2C' * 11}\n-----END PRIVATE KEY-----\n"


def preview(project, *args):
    return project.json("start", "--author", "claude", "--dry-run", *args)


def test_secrets_are_masked_everywhere_and_still_count_in_the_digest(project):
    project.write("notes.md", f"The key:\n{KEY}")
    project.write("AGENTS.md", f"Deploy with:\n{KEY}")
    project.write("old.py", f"x = '{TOKEN}'\n")
    project.commit()
    project.git("checkout", "-qb", "work")
    project.write("old.py", "x = None\n")
    project.write("run.sh", f"echo\nT={TOKEN} deploy\n").chmod(0o755)
    told = project.json("gate", "--review-id", "g", "--author", "claude")
    assert "run.sh:2 (GitHub token), old.py:1 (GitHub token, before" in " ".join(told["notices"])
    assert "notes.md:3 (private key)" in " ".join(told["notices"])
    assert "+T=ghp_*masked:" in project.codex.prompt
    assert (project.workspace("g") / "run.sh").stat().st_mode & 0o100
    project.write("run.sh", f"echo\nT={TOKEN[:-1]}X deploy\n")
    assert project.json("show", "g")["stale"]
    project.write("old.py", f"x = '{TOKEN}'\ny = 1\n")
    project.json("recheck", "g")
    assert "-T=ghp_*masked:" in (project.workspace("g") / ".xreview/fix.diff").read_text()
    assert leaks(project) == []
    assert TOKEN in (project.root / "old.py").read_text()


@pytest.mark.parametrize("scope", [["--staged"], ["--commit", "HEAD"], ["--plan", "../plan.md"]])
@pytest.mark.slow
def test_every_scope_is_masked(project, scope):
    project.write("notes.md", f"The key:\n{KEY}")
    project.write("../plan.md", f"Log in with {TOKEN}.\n")
    project.commit()
    project.write("more.py", f"x = '{TOKEN}'\n" if "--staged" in scope else "x = 1\n")
    project.git("add", "-A")
    project.start("r", *scope)
    assert leaks(project) == []


def test_the_user_can_lift_a_mask_and_an_agents_change_cannot(project):
    project.write("app.py", f"x = '{TOKEN}'\n")
    project.write(".xreview.toml", 'secrets.allow = ["app.py"]\n')
    assert TOKEN not in preview(project)["prompt"]
    project.json("trust", "--yes", person=True)
    assert TOKEN in preview(project)["prompt"]


def test_a_file_that_the_repository_keeps_encrypted_is_withheld(project):
    project.git("config", "filter.git-crypt.clean", "tr A-Z N-ZA-M")
    project.write(".gitattributes", "vault/* filter=git-crypt\n")
    project.write("vault/prod.yml", "password: TOPSECRET\n")
    (hidden,) = project.start("r")["withheld"]
    assert (hidden["path"], hidden["changed"]) == ("vault/prod.yml", True)
    assert leaks(project) == []


def test_taking_the_filter_away_does_not_expose_it(project):
    project.write("prod.yml", b"\0GITCRYPT\0 ciphertext")
    project.commit()
    project.write("prod.yml", "password: TOPSECRET\n")
    project.write("calc.py", "x = 1\n")
    project.start("r")
    assert leaks(project) == []
