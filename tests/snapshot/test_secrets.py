"""Secret files reach no workspace, diff, prompt or record."""

import sqlite3
import zlib

import pytest

KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\nTOPSECRET\n-----END OPENSSH PRIVATE KEY-----\n"
SECRETS = {
    ".env": "A=TOPSECRET",
    "svc/.env.local": "A=TOPSECRET",
    "svc/.ENV": "A=TOPSECRET",
    "prod.env": "A=TOPSECRET",
    "tls/server.pem": "TOPSECRET",
    "id_ed25519": "TOPSECRET",
    ".aws/config": "TOPSECRET",
    ".npmrc": "TOPSECRET",
    "credentials.json": "TOPSECRET",
    "auth.json": "TOPSECRET",
    "deploy": KEY,
    ".claude/settings.local.json": "TOPSECRET",
    "pkg/.mcp.json": "TOPSECRET",
}


def leaks(project):
    files = [
        *project.root.glob(".review-sandboxes/**/*"),
        *project.state.rglob("*"),
        *project.rig.glob("*.calls"),
    ]
    found = [str(file) for file in files if file.is_file() and b"TOPSECRET" in file.read_bytes()]
    ledger = sqlite3.connect(project.state / "ledger.sqlite3")
    blobs = ledger.execute("SELECT data FROM blobs").fetchall()
    ledger.close()
    return found + ["a blob" for (data,) in blobs if b"TOPSECRET" in zlib.decompress(data)]


def plant(project):
    for name, text in SECRETS.items():
        project.write(name, text)


@pytest.mark.parametrize("state", ["untracked", "staged", "committed", "deleted", "at sync"])
@pytest.mark.slow
def test_secret_files_are_withheld_and_named(project, state):
    subject = {"staged": ["--staged"], "committed": ["--commit", "HEAD"]}.get(state, [])
    if state == "at sync":
        project.start("r")
    plant(project)
    if state == "staged":
        project.git("add", "-A")
    if state in ("committed", "deleted"):
        project.commit()
    if state == "deleted":
        project.git("rm", "-q", *SECRETS, "README.md")
    review = project.json("sync", "r") if state == "at sync" else project.start("r", *subject)
    assert {item["path"] for item in review["withheld"] if item["changed"]} == SECRETS.keys()
    assert any("withheld" in notice and ".env" in notice for notice in review["notices"])
    assert leaks(project) == []


def test_a_key_that_a_change_overwrites_is_not_in_the_diff(project):
    project.write("deploy", KEY)
    project.commit()
    project.write("deploy", "now harmless\n")
    project.start("r")
    assert "+now harmless" in project.codex.prompt and leaks(project) == []


def test_samples_and_source_stay_in_and_config_adds_and_allows(project):
    project.configure('secrets.patterns = ["*.vault"]')
    project.write(".xreview.toml", '[secrets]\npatterns = ["private/"]\nallow = ["tests/*.pem"]')
    project.json("trust", "--yes", person=True)
    shown = [
        ".env.example",
        "id_rsa.pub",
        "secrets.py",
        "credentials.py",
        "tests/fake.pem",
        "src/env/x.py",
    ]
    for name in (*shown, "a.VAULT", "private/notes.md"):
        project.write(name, "x\n")
    preview = project.start("r", "--dry-run")
    assert {item["path"] for item in preview["withheld"]} == {"a.VAULT", "private/notes.md"}
    assert set(shown) <= {change["path"] for change in preview["changes"]}


@pytest.mark.parametrize(
    "flags", [[".env"], ["--plan", ".env"], ["--evidence", ".env"], ["--plan", "plan.md"]]
)
def test_naming_a_secret_does_not_send_it(project, flags):
    plant(project)
    (project.root / "plan.md").symlink_to(".env")
    assert project.start("r", *flags, code=2)["error"]["code"] in (
        "secret_file",
        "nothing_to_review",
    )
    assert project.codex.calls == []


def test_the_report_lists_what_the_gate_did_not_see(project):
    project.write(".env", "A=TOPSECRET")
    project.start("g", "--mode", "gate", "--close")
    project.json("complete")
    assert "- .env (secret file)" in (project.root / "final-report.md").read_text()


@pytest.mark.parametrize("name", ["config/prod.yml", ".kube/config", ".codex/auth.json"])
def test_evidence_is_judged_by_its_whole_path(project, name):
    project.configure('secrets.patterns = ["config/prod.yml"]')
    project.write(name, "TOPSECRET")
    assert project.start("r", "--evidence", name, code=2)["error"]["code"] == "secret_file"


def test_secret_rule_files_long_keys_and_claims_are_kept_back_too(project):
    project.configure('secrets.patterns = [".claude/rules/private.md"]')
    project.write(".claude/rules/private.md", "TOPSECRET")
    project.commit()
    project.write("bundle.txt", KEY + "certificate\n" * 3000)
    project.write("visible.py", "x\n")
    project.git("add", "-A")
    project.start("r", "--mode", "gate", "--staged", "--claims", "I used ghp_TOPSECRET0123456789")
    assert leaks(project) == []


def test_a_pattern_matches_a_name_that_is_no_utf_8(project):
    project.configure('secrets.patterns = ["private/"]')
    project.write("private/caf\udce9.txt", "TOPSECRET")
    assert [item["reason"] for item in project.start("r")["withheld"]] == ["secret file"]
