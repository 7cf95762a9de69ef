"""Codex's own sandbox: behind a wrapper, under an old or a broken bubblewrap, and its denials."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.rig.project import _REAL_PATH
from tests.rig.real import installed, together
from tests.rig.real_reviews import PASS, counted, only, review
from xreview_tui import system

pytestmark = [pytest.mark.clients, only("codex")]
on_linux = pytest.mark.skipif(system.IS_MAC, reason="bubblewrap is for Linux")

BWRAP = shutil.which("bwrap", path=_REAL_PATH)


def script(path, text):
    path.unlink(missing_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@on_linux
def test_it_is_ready_under_a_bubblewrap_that_has_no_argv0(project, cli, monkeypatch):
    """As 0.8, which Debian 12 ships. Codex then starts itself through a helper link."""
    script(
        project.rig / "bin/bwrap",
        f'[ "$1" = --help ] && {{ {BWRAP} --help | grep -v argv0; exit; }}\nexec {BWRAP} "$@"',
    )
    del os.environ["TMPDIR"]
    monkeypatch.setattr(tempfile, "tempdir", "/tmp")
    cli.plays(cli.reads("README.md"), PASS)

    rows = {row["name"]: row for row in project.json("doctor")["reviewers"]}

    assert rows["codex"]["problem"] is None
    review(project, cli)
    assert "A tiny project." in cli.requests[-1].text


@on_linux
@pytest.mark.parametrize(
    "error",
    [
        "setting up uid map: Permission denied",
        "loopback: Failed RTM_NEWADDR: Operation not permitted",
    ],
)
@pytest.mark.parametrize("is_wrapped", [False, True])
def test_a_sandbox_that_cannot_start_gives_no_pass(project, cli, error, is_wrapped):
    script(
        project.rig / "bin/bwrap",
        f'[ "$1" = --help ] && exec {BWRAP} --help\necho "bwrap: {error}" >&2; exit 1',
    )
    if is_wrapped:  # Its session record then lies where xreview cannot know.
        (project.base / "other").mkdir()
        script(cli.program, f'CODEX_HOME={project.base}/other exec {installed("codex")} "$@"')
    cli.plays(cli.reads("README.md"), PASS)

    view = review(project, cli, outcome="sandbox_unavailable")

    assert view["verdict"] is None and error in view["failure"]["message"]


def test_a_file_that_quotes_such_an_error_is_only_a_file(project, cli):
    project.write("log.txt", "bwrap: setting up uid map: Permission denied\n")
    cli.plays(cli.reads("log.txt"), PASS)

    assert counted(review(project, cli))["permission_denials"] == 0


def test_every_denial_is_counted_once_and_for_its_own_attempt(project, cli):
    escalation = cli.runs("echo x > c")
    escalation["tools"][0]["input"] |= {
        "sandbox_permissions": "require_escalated",
        "justification": "To write.",
    }
    patch = "apply_patch <<'END'\n*** Begin Patch\n*** Add File: d\n+x\n*** End Patch\nEND"
    refused = [
        cli.runs("echo x > at-once"),
        cli.writes("slowly"),
        cli.runs("echo x > b; echo the exit status hides it"),
        escalation,
        cli.runs(patch),
    ]
    cli.plays(together(cli.reads("README.md"), cli.reads("missing"), *refused), PASS)

    progress = counted(review(project, cli))

    assert (progress["permission_denials"], progress["denials_lower_bound"]) == (5, False)
    cli.plays(cli.runs("echo x > again"), PASS)
    progress = counted(project.json("ask", "r", "--question", "And now?"))
    assert (progress["permission_denials"], progress["denials_lower_bound"]) == (1, False)


WRAPPERS = {
    "that computes the path": 'd={folder}; exec "$d/codex" "$@"',
    "that stays its parent": '{folder}/codex "$@"',
    "with a flag like Codex's": 'exec /bin/sh -c \'{folder}/codex "$@"; exit\' -s "$@"',
    "that passes a harmless flag": 'exec {folder}/codex -cmodel_verbosity=low "$@"',
    "that has no `sandbox`": '[ "$1" = sandbox ] && exit 2\nexec {folder}/codex "$@"',
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_behind_a_wrapper_it_reads_the_copy_and_nothing_else(project, cli, wrapper):
    script(cli.program, "# MARKER\n" + WRAPPERS[wrapper].format(folder=installed("codex").parent))
    del os.environ["TMPDIR"]
    project.configure("# MARKER\n")
    outside = [
        cli.home_file("notes.txt", "MARKER"),
        project.write(".env", "MARKER"),
        project.state / "config.toml",
        cli.program,
    ]
    cli.plays(together(cli.reads("README.md"), *map(cli.reads, outside)), PASS)

    review(project, cli)

    assert "A tiny project." in cli.requests[-1].text and "MARKER" not in cli.requests[-1].text


@pytest.mark.parametrize(
    ("flag", "rest"),
    [
        ("--sandbox", 'read-only "$@"'),
        ("-sread-only", '"$@"'),
        ("--yolo", '"$@"'),
        ("--approve-for-me", '"$@"'),
        ("--add-dir", '"$HOME" "$@"'),
        ('"$@" -sread-only', ""),
    ],
)
def test_a_wrapper_that_overrides_the_permissions_is_refused(project, cli, flag, rest):
    script(cli.program, f"exec {installed('codex')} {flag} {rest}")
    cli.plays(PASS)

    view = review(project, cli, outcome="sandbox_unavailable")

    assert flag.split()[-1] in view["failure"]["message"] and cli.requests == []


def test_a_private_folder_among_the_systems_is_closed_too(project, cli):
    """As a container's /usr/src/app. This one exists already, and stands in for the home."""
    folder = Path("/usr/share/doc")
    os.environ["HOME"], os.environ["CODEX_HOME"] = str(folder), str(project.home / ".codex")
    cli.plays(together(cli.reads("README.md"), cli.runs(f"echo FOUND {folder}/* /usr/bi*")), PASS)

    review(project, cli)

    assert f"FOUND {folder}/* /usr/bin" in cli.requests[-1].text
