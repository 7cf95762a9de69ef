"""What a confined test and a confined check can read, in homes and repositories as users have."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.rig.proofs import _REAL_PATH, COMMAND, install, proves, reviewed
from tests.rig.scripts import CALC
from xreview_tui.core.settings import Settings
from xreview_tui.runtime.access import check_access
from xreview_tui.runtime.confinement import find_confinement
from xreview_tui.workflow.proofs.execution.scratch import Scratch
from xreview_tui.workflow.queries.records import record_named

pytestmark = pytest.mark.slow

TOKEN = "ghp_" + "k3Jd9sLq2Xv8Bn4Mz7Rt1Wy6Pc5Hg0Fa3UeT"
CERTIFICATE = "-----BEGIN CERTIFICATE-----\nPUBLIC\n-----END CERTIFICATE-----\n"


def put(top, files):
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)
        if text.startswith("#!"):
            (top / name).chmod(0o755)


def on_path(*folders):
    os.environ["PATH"] = os.pathsep.join([*map(str, folders), os.environ["PATH"]])


def said(project, command):
    """The output of a model's command, on the review `r`."""
    if "r" not in project.sandboxes():
        reviewed(project)
    ctx = project.context()
    record = record_named(ctx, "r")
    copy = Scratch(ctx, record.review, record.turns[-1].snapshot, find_confinement(ctx.root))
    run = copy.run("test", command, {})
    assert not run.problem, run
    return run.output


def checked(project, folder, command):
    search_path = os.environ["PATH"]
    policy = check_access(
        project.root, project.state, Settings(), folder=folder, search_path=search_path
    )
    argv = find_confinement(project.root).argv(policy, command)
    done = subprocess.run(argv, cwd=folder, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    "folder",
    [
        *("bin", ".local/bin", "scripts", "dotfiles/bin", ".dotfiles/bin", ".config/mine/bin"),
        ".dotfiles/shell/bin",
    ],
)
def test_a_folder_of_the_users_own_gives_its_programs_and_nothing_else(confined, folder):
    own = confined.home / folder
    private = [".env", "token", "old/notes.txt", "../lib/notes.txt", "../include/notes.txt"]
    put(confined.home, {".dotfiles/.git/HEAD": ""})
    put(own, {"tool": "#!/bin/sh\necho tool ran"} | dict.fromkeys(private, "MARKER"))
    put(own, {".envrc": "#!/bin/sh\nMARKER"})
    on_path(own)
    command = f"tool; cd {own}; cat .envrc {' '.join(private)}"

    for output in (said(confined, command), checked(confined, confined.root, command)):
        assert "tool ran" in output and "MARKER" not in output


def test_a_link_to_another_projects_program_gives_only_that(confined):
    other = confined.home / "work/other"
    put(other, {"bin/tool": "#!/bin/sh\necho tool ran", "bin/deploy": "#!/bin/sh\nMARKER"})
    put(other, dict.fromkeys(["bin/notes.txt", "lib/billing.rb"], "MARKER"))
    (confined.home / "bin").mkdir()
    (confined.home / "bin/tool").symlink_to(other / "bin/tool")
    on_path(confined.home / "bin")

    assert said(confined, "tool; grep -r MARKER ~") == "tool ran\n"


def test_a_linked_program_of_an_npm_package_has_the_rest_of_its_package(confined):
    package = confined.home / "tools/node_modules/pnpm"
    put(package, {"bin/pnpm": f"#!/bin/sh\ncat {package}/dist/main", "dist/main": "it works"})
    (confined.home / "bin").mkdir()
    (confined.home / "bin/pnpm").symlink_to(package / "bin/pnpm")
    on_path(confined.home / "bin")

    assert said(confined, "pnpm") == "it works"


@pytest.mark.parametrize(
    ("prefix", "sign"),
    [
        ("envs/shop", "pyvenv.cfg"),
        ("miniconda3", "conda-meta/history"),
        ("opt/python", "lib/python3.13/os.py"),
        ("node-v22", "include/node/node.h"),
        ("jdk-21", "lib/jvm.cfg"),
        (".sdkman/candidates/kotlin/2", "build.txt"),
    ],
)
def test_a_toolchain_is_known_wherever_it_was_unpacked(confined, prefix, sign):
    top = confined.home / prefix
    put(top, {sign: "", "bin/tool": f"#!/bin/sh\ncat {top}/lib/data", "lib/data": "it works"})
    on_path(top / "bin")

    assert said(confined, "tool") == "it works"


def test_toolchains_in_the_home_folder_work_without_their_secret_files(confined):
    node = ".nvm/versions/node/v22"
    beside = '#!/bin/sh\nme=$(/usr/bin/readlink -f "$0"); cat "${{me%/*}}/{}"'.format
    put(
        confined.home,
        {
            ".pyenv/shims/py": "#!/bin/sh\ncat ~/.pyenv/versions/3/lib/credentials.py",
            ".pyenv/versions/3/lib/credentials.py": "pyenv ",
            ".pyenv/versions/3/lib/.pypirc": "MARKER",
            f"{node}/lib/node_modules/npm/bin/cli.js": beside("../package.json"),
            f"{node}/lib/node_modules/npm/package.json": "nvm ",
            f"{node}/lib/node_modules/npm/.npmrc": "MARKER",
            f"{node}/bin/node": "#!/bin/sh",
            ".local/share/uv/tools/lint/bin/lint": beside("../lib/rules"),
            ".local/share/uv/tools/lint/lib/rules": "uv ",
            ".local/bin/user": beside("../lib/python3.11/site-packages/user.py"),
            ".local/lib/python3.11/site-packages/user.py": "pip ",
            ".cargo/bin/cargo": beside("../registry/crate.rs"),
            ".cargo/registry/crate.rs": "cargo ",
            ".cargo/credentials.toml": "MARKER",
        },
    )
    (confined.home / node / "bin/npm").symlink_to("../lib/node_modules/npm/bin/cli.js")
    (confined.home / ".local/bin/lint").symlink_to("../share/uv/tools/lint/bin/lint")
    folders = (".pyenv/shims", f"{node}/bin", ".local/bin", ".cargo/bin")
    on_path(*(confined.home / name for name in folders))

    output = said(confined, "py; npm; lint; user; cargo; grep -r MARKER ~")

    assert output == "pyenv nvm uv pip cargo "


def test_dependencies_come_without_their_secret_files(confined):
    confined.configure('secrets.patterns = ["*.license"]\n')
    confined.write(".gitignore", "node_modules/\n.venv/\n")
    secrets = [".npmrc", "a/.env", "a/.aws/config", "a/paid.license", "a/server.pem"]
    secrets += [".yarnrc.yml", "a/.git/config", "../.venv/pip.conf"]
    scripts = {"activate": "echo PUBLIC\n", "postactivate": f"export MARKER={TOKEN}\n"}
    put(confined.root / ".venv/bin", scripts)
    put(confined.root / "node_modules", dict.fromkeys(secrets, "MARKER"))
    key = "-----BEGIN PRIVATE KEY-----\nMARKER\n"
    honest = {"certifi/cacert.pem": CERTIFICATE, "auth/credentials.py": "PUBLIC"}
    put(confined.root / ".venv/lib", honest | {"both.pem": CERTIFICATE + key})

    output = said(confined, "grep -rh -e MARKER -e PUBLIC node_modules .venv")

    assert sorted(output.splitlines()) == ["PUBLIC", "PUBLIC", "echo PUBLIC"]


def test_thousands_of_test_keys_do_not_stop_a_run(confined):
    confined.write(".gitignore", "vendor/\n")
    keys = {f"tls/testdata/{number}.key": "MARKER" for number in range(4000)}
    put(confined.root / "vendor", keys | {"tls/tls.go": "PUBLIC", "tls/one.key": "MARKER"})

    assert said(confined, "grep -rh -e MARKER -e PUBLIC vendor") == "PUBLIC\n"


def test_the_run_on_the_base_gets_masked_text(confined):
    confined.write("calc.py", f"TOKEN = '{TOKEN}'\n")
    confined.commit()
    confined.write("calc.py", CALC)
    spaced = "sed 's/./& /g' calc.py"  # Which no masking of the output would know again.
    reviewed(confined, proves(command=f"{spaced}; {COMMAND}"))

    (finding,) = confined.json("prove", "r")

    on_base = finding["proof"]["runs"][-1]
    assert on_base["name"] == "on the base" and "T O K E N" in on_base["output"]
    assert " ".join(TOKEN[8:]) not in on_base["output"]


def test_a_known_secret_reaches_no_prompt_of_a_proof_or_a_fix(confined):
    password = "Ur7madeUp2Lk9x"
    confined.write("settings.py", f"URL = 'postgres://app:{password}@db/shop'\n")
    confined.write(".gitignore", ".venv/\n")
    confined.write(".venv/cache.txt", f"last used {password} at noon\n")
    confined.configure(f'[[check]]\ncommand = "true {password}"\n')
    reviewed(confined, proves(command=f"cat .venv/cache.txt settings.py; {COMMAND}"))

    confined.json("prove", "r")
    confined.json("fix", "r")

    assert "at noon" in confined.claude.prompt and "postgres://app:" in confined.claude.prompt
    assert not any(password in call["prompt"] for call in confined.codex.calls)
    assert password not in confined.claude.prompt


def test_no_link_setting_or_other_checkout_leads_to_the_real_text(confined):
    main = confined.root
    put(main, {"lib/keys.py": f"A = '{TOKEN}'", "bin/tool": "#!/bin/sh", "pyvenv.cfg": ""})
    confined.write(".gitignore", ".venv\nvenv\n")
    confined.commit()
    confined.git("worktree", "add", "-q", str(linked := confined.base / "linked"))
    confined.root = linked
    confined.write("calc.py", CALC + "\n")
    (linked / "venv").symlink_to(".")
    put(main, {".venv/bin/shared": "#!/bin/sh\necho shared ran"})
    on_path(main / "bin", main / ".venv/bin")
    confined.configure(f"proof.readable = {json.dumps(['.git', f'{main}/.git/objects'])}")

    output = said(
        confined,
        f"shared; ls .git {main}/.git; grep -lR {TOKEN[:30]} . venv/ {main} | sed s/^/FOUND/",
    )

    assert "shared ran" in output and "FOUND" not in output
    assert output.count("No such file") == 3


def test_a_copy_that_pip_installed_gives_no_secret_away(confined):
    confined.write(".gitignore", ".venv/\n")
    origin = json.dumps({"url": confined.root.as_uri(), "dir_info": {}})
    files = {
        "own-1.dist-info/direct_url.json": origin,
        "own-1.dist-info/RECORD": "own/keys.py,,\nown/plain.py,,\n",
        "own/keys.py": f"FOUND = '{TOKEN}'",
        "own/__pycache__/keys.cpython-311.pyc": f"\0FOUND {TOKEN}",
        "own/plain.py": "FOUND = 1",
    }
    put(confined.root / ".venv/lib/python3.11/site-packages", files)

    assert said(confined, "cd .venv/lib/*/*/own; grep -rl FOUND") == "plain.py\n"


@pytest.mark.parametrize("place", ["the project", "a linked worktree", "a clean checkout"])
def test_a_check_reads_git_and_has_a_temporary_folder(confined, place):
    install(confined, "mktemp")
    main = folder = confined.root
    if place == "a linked worktree":
        confined.git("worktree", "add", "-q", str(folder := confined.base / "other"))
        confined.root = folder
    elif place == "a clean checkout":
        confined.git("clone", "-q", "--shared", ".", str(folder := confined.base / "other"))
    os.environ["TMPDIR"] = tempfile.mkdtemp(dir=confined.base)

    output = checked(
        confined, folder, f"git show HEAD:README.md; mktemp; touch {main}/.git/objects/x"
    )

    assert output.startswith("A tiny project.\n/tmp/tmp.")
    assert not (main / ".git/objects/x").exists()


FIND = (
    "import pathlib, subprocess\n"
    "from xreview_tui.runtime.confinement import AccessPolicy, find_confinement\n"
    "here = pathlib.Path.cwd()\n"
    "argv = find_confinement(here).argv(AccessPolicy(here, here, here), 'echo ran')\n"
    "subprocess.run(argv)"
)


def in_a_system_with(project, *options):
    outer = [shutil.which("bwrap", path=_REAL_PATH), "--unshare-user", "--dev-bind", "/", "/"]
    argv = [*outer, *map(str, options), sys.executable, "-c", FIND]
    done = subprocess.run(argv, cwd=project.root, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


def test_it_works_in_a_container_that_masks_proc(confined):
    masked = ["--unshare-pid", "--proc", "/proc", "--ro-bind", os.devnull, "/proc/version"]

    assert in_a_system_with(confined, *masked) == "ran\n"


def test_it_works_where_the_system_has_no_program_but_the_shell(confined):
    """As on NixOS."""
    shell, tools = Path("/bin/sh").resolve(), confined.rig / "bin"
    real = (tools / "bwrap").resolve()
    (tools / "bwrap").unlink()
    shutil.copy(real, tools / "bwrap")
    options = ["--tmpfs", shell.parent, "--ro-bind", shell, shell.with_name("sh")]

    assert in_a_system_with(confined, *options) == "ran\n"
