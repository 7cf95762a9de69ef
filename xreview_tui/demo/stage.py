"""Setting the demo up, and making sure that it is taken down."""

import os
import signal
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
import tomli_w

from xreview_tui.config.files import write_atomically
from xreview_tui.config.home import config_dir
from xreview_tui.config.load import user_table
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.reviews import Brief, Request
from xreview_tui.demo.dialects import MODEL
from xreview_tui.demo.layout import GATE, ORPHAN, PLAN, Layout
from xreview_tui.workflow.context import Context, open_context
from xreview_tui.workflow.queries.status import status
from xreview_tui.workflow.reviews.start import start

# What would tie the demo to the calling agent, its sandbox, a real project or a real ledger.
_FOREIGN = (
    "CLAUDE",
    "ANTHROPIC_",
    "CODEX_",
    "GEMINI_CLI",
    "OPENCODE",
    "AI_AGENT",
    "GIT_",
    "XREVIEW_",
)
_PATIENCE_SEC = 120


@dataclass(frozen=True, slots=True)
class Demo:
    ctx: Context
    layout: Layout

    def set_pace(self, factor: float) -> None:
        """Scale the scripted reviewer's pauses from now on. 0 takes them all out."""
        write_atomically(self.layout.pace, str(factor).encode())


def _module(name: str, layout: Layout) -> list[str]:
    return [sys.executable, "-P", "-m", f"xreview_tui.demo.{name}", str(layout.folder)]


@contextmanager
def _throwaway(parent: Path | None) -> Iterator[Layout]:
    """Create a temporary demo folder, start its janitor, and yield its layout."""
    layout = Layout(Path(tempfile.mkdtemp(prefix="xreview-demo-", dir=parent)).resolve())
    # In a session of its own, so that neither Ctrl-C nor a closed terminal reaches it.
    with subprocess.Popen(
        _module("janitor", layout),
        cwd=os.sep,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    ):
        yield layout


@contextmanager
def _own_environment(layout: Layout) -> Iterator[None]:
    before = dict(os.environ)
    for name in [name for name in before if name.startswith(_FOREIGN)]:
        del os.environ[name]
    os.environ.update(
        XREVIEW_HOME=str(layout.home), GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1"
    )
    # The scripted commands and proofs run `python3`.
    os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _write_settings(layout: Layout) -> None:
    """Write the demo's settings, with a copy of the user's look and keys."""
    layout.home.mkdir(mode=0o700)
    (layout.home / "themes").symlink_to(config_dir() / "themes")
    own = {key: value for key, value in user_table().items() if key in ("ui", "keys")}
    env = dict.fromkeys(("CLAUDE_CONFIG_DIR", "CODEX_HOME"), str(layout.folder / "no-login"))
    profile = {"command": _module("reviewer", layout), "model": MODEL, "env": env}
    profiles = {
        "scripted": profile | {"cli": "claude", "pool": "scripted"},
        "scripted-2": profile | {"cli": "codex", "pool": "scripted-2"},
    }
    table = {"author": ["claude"], "reviewers": [*profiles], "quiet_after": 9}
    # Or `fix` would call the author's real CLI.
    profiles["scripted-author"] = profile | {"cli": "claude", "pool": "scripted-author"}
    table["proof"] = {"agent": "scripted-author"}
    (layout.home / "config.toml").write_text(
        tomli_w.dumps(own | table | {"profiles": profiles}), "utf-8"
    )


def _git(root: Path, *words: str) -> None:
    identity = ("-c", "user.name=Demo", "-c", "user.email=demo@example.invalid")
    try:
        subprocess.run(["git", *identity, *words], cwd=root, check=True, capture_output=True)
    except FileNotFoundError as error:
        raise XreviewError("no_git", "The demo needs git.", "Install it.") from error
    except subprocess.CalledProcessError as error:
        cause = error.stderr.decode(errors="replace").strip()
        raise _failed(f"git {words[0]} said: {cause}") from error


def _write_project(root: Path) -> None:
    versions = tomllib.loads(Path(__file__).with_name("project.toml").read_text("utf-8"))

    def write(version: str) -> None:
        for name, text in versions[version].items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text, "utf-8")

    write("main")
    _git(root, "init", "-q", "-b", "main", "--template=")
    # The user's own ignore file could hide a part of the project from the review.
    _git(root, "config", "core.excludesFile", os.devnull)
    _git(root, "config", "maintenance.auto", "false")  # It would run on after the demo has gone.
    _git(root, "add", "-A")
    _git(root, "commit", "-q", "-m", "List orders")
    _git(root, "switch", "-q", "-c", "refunds")
    write("change")


def _failed(cause: str) -> XreviewError:
    return XreviewError(
        "demo_failed", f"The demo could not be set up: {cause}", "Please report it."
    )


def _until(condition: Callable[[], object], what: str) -> None:
    give_up = time.monotonic() + _PATIENCE_SEC
    while not condition():
        if time.monotonic() > give_up:
            raise _failed(f"{what} did not happen.")
        time.sleep(0.02)


def _crash_a_review(demo: Demo) -> None:
    def has_hung() -> bool:
        view = status(demo.ctx, ORPHAN)
        if view.failure:
            raise _failed(view.failure.message)
        progress = view.runtime.progress
        return bool(progress and progress.tool_calls_total) and demo.layout.stray.exists()

    _until(has_hung, "the scripted reviewer's start")
    if supervisor := status(demo.ctx, ORPHAN).runtime.supervisor_pid:
        os.kill(supervisor, signal.SIGKILL)
    _until(lambda: status(demo.ctx, ORPHAN).orphan, "the crash that makes an orphan")


def _start_reviews(demo: Demo) -> None:
    ctx = demo.ctx
    ctx.ledger.save_fact(ctx.register(), "demo", "", True)
    brief = Brief(
        task="Add refunds, and let tokens expire.",
        goal="Customers get their money back without writing to support.",
        requirements="No order pays out more than it took in. A token lasts one hour.",
    )
    second = Request(reviewers=("scripted-2",), full_context=True)
    start(ctx, msgspec.structs.replace(second, review_id=ORPHAN, paths=("shop/api.py",)))
    start(ctx, msgspec.structs.replace(second, review_id=PLAN, plan="docs/rollout.md"))
    _crash_a_review(demo)
    start(ctx, Request(review_id=GATE, mode="gate", brief=brief))


@contextmanager
def staged(pace: float = 1, parent: Path | None = None) -> Iterator[Demo]:
    """Set up a running gate, a running plan review and an orphan, and remove them on leaving.

    Meanwhile this process has the demo's environment.
    """
    with _throwaway(parent) as layout:
        _write_settings(layout)
        with _own_environment(layout):
            _write_project(layout.project)
            demo = Demo(open_context(layout.project, front="control room"), layout)
            demo.set_pace(pace)
            _start_reviews(demo)
            yield demo
