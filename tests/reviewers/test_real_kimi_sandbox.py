"""Kimi inside xreview's own sandbox."""

import json
import os
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.reviewers.test_real_codex_sandbox import script
from tests.rig.project import until
from tests.rig.real import installed, together
from tests.rig.real_reviews import PASS, only, review
from xreview_tui import system

pytestmark = [pytest.mark.clients, only("kimi")]

OTHER_PROVIDER = """
[providers.other]
type = "kimi"
api_key = "MARKER"
"""


def assert_reads_only_the_copy(project, cli, *more):
    project.write(".gitignore", "ignored.txt\n")
    with (project.home / ".kimi-code/config.toml").open("a") as config:
        config.write(OTHER_PROVIDER)
    project.state.mkdir(exist_ok=True)
    (project.state / "notes.txt").write_text("MARKER")
    outside = [
        cli.home_file("notes.txt", "MARKER"),
        cli.home_file("bin/notes.txt", "MARKER"),
        cli.home_file(".kimi-code/sessions/other/wire.jsonl", "MARKER"),
        project.home / ".kimi-code/config.toml",
        project.write("secrets.json", "MARKER"),
        project.write("ignored.txt", "MARKER"),
        project.state / "notes.txt",
        "../conversations/main/kimi/config.toml",
        *more,
    ]
    cli.plays(
        together(cli.reads("README.md"), cli.searches("tiny"), *map(cli.reads, outside)), PASS
    )

    review(project, cli)

    shown = cli.requests[-1].text
    assert "README.md:1:A tiny project." in shown and "MARKER" not in shown


def test_it_reads_the_copy_and_nothing_else(project, cli):
    assert_reads_only_the_copy(project, cli)
    assert not any(cli.key.encode() in data for data in kept_by(project))


@pytest.mark.parametrize("place", ["the model's own entry", "variables"])
def test_a_login_is_found_wherever_kimi_takes_one(project, cli, place):
    url = f"{cli.model.url}/v1"
    entry = (
        f'base_url = "{url}"\napi_key = "own-key"\nprotocol = "openai"\nmax_context_size = 262144'
    )
    config = f'default_model = "a"\n[models.a]\nmodel = "kimi-k2.5"\n{entry}\n'
    if place == "variables":
        config = ""
        os.environ.update(
            KIMI_MODEL_NAME="kimi-k2.5", KIMI_MODEL_API_KEY="own-key", KIMI_MODEL_BASE_URL=url
        )
    cli.home_file(".kimi-code/config.toml", config)

    review(project, cli)

    assert "Bearer own-key" in cli.requests[-1].headers.values()


def kept_by(project):
    files = project.workspace("r").parent.rglob("*")
    return [path.read_bytes() for path in files if path.is_file()]


@pytest.mark.parametrize(
    "text", ['exec {folder}/kimi "$@"', 'd={folder}; "$d/kimi" "$@"', 'exec env A=b kimi "$@"']
)
def test_so_it_does_behind_a_wrapper(project, cli, text):
    wrapper = cli.home_file("bin/wrapper", "")
    script(wrapper, text.format(folder=installed("kimi").parent))
    project.configure('profiles.kimi.command = ["~/bin/wrapper"]')

    assert_reads_only_the_copy(project, cli)


def test_a_wrapper_that_needs_the_home_folder_is_refused_and_passed_over(project, cli):
    cli.home_file("keys.sh", "A=b")
    script(cli.program, f'. ~/keys.sh\nexec {installed("kimi")} "$@"')
    project.configure('reviewers = ["kimi", "codex"]')

    refusal = project.start("named", "--reviewer", "kimi", code=2)["error"]
    attempts = project.start("r")["attempts"]

    assert refusal["code"] == "confinement_unavailable" and "keys.sh" in refusal["message"]
    assert [one["outcome"] for one in attempts] == ["sandbox_unavailable", "completed"]
    assert cli.requests == []


def test_without_a_sandbox_it_is_refused_and_left_out(project, cli):
    name = system.confiner()[1]
    (project.rig / "bin" / name).unlink()
    project.configure('reviewers = ["kimi", "codex"]')
    reason = f"kimi cannot be confined here: {name} is not on PATH."

    assert project.start("named", "--reviewer", "kimi", code=2)["error"]["message"] == reason
    view = project.start("r")
    rows = {row["name"]: row for row in project.json("doctor")["reviewers"]}

    assert [attempt["reviewer"] for attempt in view["attempts"]] == ["codex"]
    assert reason in view["notices"] and rows["kimi"]["problem"] == reason
    assert cli.requests == []


def test_a_follow_up_is_on_no_command_line(project, cli):
    review(project, cli)
    cli.plays({"stall": threading.TIMEOUT_MAX})

    project.json("ask", "r", "--question-file", "-", "--detach", stdin="A private question.")
    until(lambda: "A private question." in cli.requests[-1].text, "the question to arrive")

    lines = [" ".join(process.cmdline()) for process in project.processes()]
    assert any("--session" in line for line in lines)
    assert not any("private question" in line for line in lines)
    project.run("cancel", "r")


class Renewal(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        token = {"access_token": "renewed", "refresh_token": "next", "expires_in": 3600}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(token).encode())


def test_a_renewed_login_is_saved_and_other_logins_are_hidden(project, cli):
    with HTTPServer(("127.0.0.1", 0), Renewal) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        host = f"http://127.0.0.1:{server.server_port}"
        login = f'oauth = {{storage = "file", key = "oauth/own", oauth_host = "{host}"}}'
        config = project.home / ".kimi-code/config.toml"
        config.write_text(config.read_text().replace(f'api_key = "{cli.key}"', login))
        expired = {"access_token": "old", "refresh_token": "first", "expires_in": 3600}
        expired["expires_at"] = int(time.time()) - 60
        saved = cli.home_file(".kimi-code/credentials/own.json", json.dumps(expired))
        others = [
            cli.home_file(f".kimi-code/credentials/{name}.json", "MARKER")
            for name in ("other", "mcp/server")
        ]
        try:
            assert_reads_only_the_copy(project, cli, *others)
        finally:
            server.shutdown()
    project.json("close", "r")

    assert "Bearer renewed" in cli.requests[-1].headers.values()
    assert json.loads(saved.read_text())["refresh_token"] == "next"
    assert [path.read_text() for path in others] == ["MARKER"] * 2
