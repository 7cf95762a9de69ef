"""A throwaway git project with its own home, ledger and stand-in reviewers."""

import contextlib
import fcntl
import io
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import psutil

from tests.rig.scripts import CALC, PASSES
from xreview_tui.cli.dispatch import run
from xreview_tui.workflow.context import open_context

FAKE = Path(__file__).with_name("fake_cli.py")
XREVIEW = [sys.executable, "-P", "-m", "xreview_tui"]
DEADLINE_SEC = 60


def until(condition, what="the condition"):
    """Waits for something that another process brings about, and returns it."""
    give_up = time.monotonic() + DEADLINE_SEC
    while not (value := condition()):
        assert time.monotonic() < give_up, f"gave up waiting for {what}"
        threading.Event().wait(0.01)
    return value


def processes_under(base):
    """Those whose home is in this folder."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            ours = process.environ().get("HOME", "").startswith(f"{base}{os.sep}")
            if ours and process.pid != os.getpid() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def assert_all_end(processes):
    """Fails, and ends them, if any stay."""
    try:
        until(lambda: not processes(), "every process to end")
    except AssertionError as error:
        for process in processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                error.add_note(f"Left behind: {process.cmdline()}")
                process.kill()
        raise


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Latch:
    """Keeps a stand-in reviewer at a `hold` step until it is released."""

    def __init__(self, folder, name):
        self.step = ["hold", name]
        self._reached = folder / f"{name}.reached"
        self._file = (folder / f"{name}.latch").open("w")
        fcntl.flock(self._file, fcntl.LOCK_EX)

    def reached(self):
        """Waits until a reviewer is held here, and returns its pid."""
        return int(until(lambda: self._reached.exists() and self._reached.read_text(), "the hold"))

    def release(self):
        self._file.close()


class Reviewer:
    """A stand-in CLI on the project's PATH."""

    def __init__(self, folder, name, script=FAKE):
        self.name, self._folder = name, folder
        self.program = folder / "bin" / name
        self.program.write_text(
            f'#!/bin/sh\nexec "{sys.executable}" -IS "{script}" "{folder}" {name} "$@"\n'
        )
        self.program.chmod(0o755)
        self.plays(PASSES)

    def plays(self, *scripts):
        """One script for each coming call. The last one repeats."""
        (self._folder / f"{self.name}.queue").write_text(json.dumps(scripts))

    def uninstall(self):
        self.program.unlink()

    def log_out(self):
        (self._folder / f"{self.name}.logged-out").touch()

    @property
    def calls(self):
        log = self._folder / f"{self.name}.calls"
        return (
            [json.loads(line) for line in log.read_text().split("\n")[:-1]] if log.exists() else []
        )

    @property
    def prompt(self):
        return self.calls[-1]["prompt"]


NO_RUN = "run = false\n"  # A stand-in connects to no tool, and few tests have a sandbox on PATH.


def clean_environment(base):
    """Nothing of the real home, logins or agent session. PATH has git and the system's tools."""
    tools = base / "rig" / "bin"
    tools.mkdir(parents=True)
    (base / "home").mkdir()
    identity = {"NAME": "Dev", "EMAIL": "dev@example.invalid"}
    return {
        "HOME": str(base / "home"),
        "XREVIEW_HOME": str(base / "state"),
        "PATH": os.pathsep.join([str(tools), str(_system_tools(base.parent))]),
        "LANG": "C.UTF-8",
        "GIT_CONFIG_SYSTEM": str(Path(__file__).with_name("gitconfig")),
        **{f"GIT_{who}_{k}": v for who in ("AUTHOR", "COMMITTER") for k, v in identity.items()},
    }


_REAL_PATH = os.environ["PATH"]
_TOOLS = "git sh bash cat ls rm mv cp mkdir touch true false echo env sed grep dirname basename"
_TOOLS += " uname tr sleep"


def _system_tools(shared):
    """Links to chosen tools, since a system folder could also hold a real reviewer CLI."""
    folder = shared / "system-tools"
    if not folder.exists():
        folder.mkdir()
        for name in _TOOLS.split():
            (folder / name).symlink_to(shutil.which(name, path=_REAL_PATH))
    return folder


class Project:
    """Starts on `main` with one commit, and with calc.py as an uncommitted new file."""

    def __init__(self, base):
        self.base, self.root, self.rig = base, base / "project", base / "rig"
        self.home, self.state = base / "home", base / "state"
        self.claude, self.codex = Reviewer(self.rig, "claude"), Reviewer(self.rig, "codex")
        self._latches = []
        self.root.mkdir()
        self.configure("")
        self.git("init", "-q", "-b", "main", "--template=")
        self.write("README.md", "A tiny project.\n")
        self.commit()
        self.write("calc.py", CALC)

    def git(self, *args):
        done = subprocess.run(["git", *args], cwd=self.root, capture_output=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode(errors="surrogateescape").strip()

    def commit(self, message="work"):
        self.git("add", "-A")
        self.git("commit", "-q", "-m", message)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def configure(self, toml):
        """The user's own config.toml."""
        self.state.mkdir(exist_ok=True)
        (self.state / "config.toml").write_text(toml if "run =" in toml else NO_RUN + toml)

    def unconfigure(self):
        """As on a machine where xreview has never run."""
        shutil.rmtree(self.state)

    def latch(self):
        self._latches.append(Latch(self.rig, f"latch{len(self._latches)}"))
        return self._latches[-1]

    def context(self, person=False):
        return open_context(self.root, "control room" if person else "command line")

    def run(self, *args, person=False, env=None, stdin="", cwd=None):
        """The command line, in this process for speed. Supervisors are still real processes."""
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
        with (
            contextlib.chdir(cwd or self.root),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            mock.patch.dict(os.environ, env or {}),
            mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()), "utf-8")),
            mock.patch("os.isatty", lambda _: person),
        ):
            code = run([str(arg) for arg in args])
        return Result(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())

    def json(self, *args, code=0, **options):
        result = self.run(*args, "--json", **options)
        assert result.code == code, result.out + result.err
        return result.json

    def refused(self, *args, **options):
        """The code of the refusal that a command must end in."""
        return self.json(*args, code=2, **options)["error"]["code"]

    def start(self, name, *args, code=0, author="claude", **options):
        return self.json(
            "start", "--review-id", name, "--author", author, *args, code=code, **options
        )

    def spawn(self, *args, **options):
        """The command line as a process of its own."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [*XREVIEW, *map(str, args)], cwd=self.root, text=True, **(pipes | options)
        )

    def sandbox(self, name):
        return self.root / ".review-sandboxes" / name

    def workspace(self, name):
        return Path(self.json("status", name)["workspace"])

    def sandboxes(self):
        return sorted(path.name for path in (self.root / ".review-sandboxes").glob("[!.]*"))

    def processes(self):
        """Every live process that this project's commands started."""
        return processes_under(self.base)

    def assert_no_process_is_left(self):
        until(lambda: not self.processes(), "every process to end")

    def release_latches(self):
        for latch in self._latches:
            latch.release()

    def tear_down(self):
        """Reviewers that are held go on to their end. Whatever then stays is a leak."""
        self.release_latches()
        assert_all_end(self.processes)
