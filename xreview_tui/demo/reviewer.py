"""The scripted reviewer: a program that stands where `claude` or `codex` would."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

from xreview_tui.config.roots import find_root
from xreview_tui.demo.defects import read
from xreview_tui.demo.dialects import MODEL, ClaudeDialect, CodexDialect, Dialect
from xreview_tui.demo.judge import files_under_review, judge
from xreview_tui.demo.layout import GATE, ORPHAN, PLAN, Layout
from xreview_tui.demo.proofs import proposal
from xreview_tui.demo.run_client import Run, run_tool

_TESTS = "python3 -m unittest discover tests"
_OLD_TOKEN = (
    "python3 -c \"from shop.auth import *; token = issue('ada', b'k', now=0); "
    "assert not verify(token, b'k', now=10**9), 'valid for 31 years'\""
)
_NEGATIVE_REFUND = (
    'python3 -c "from shop import orders, refund; '
    "refund.refund(orders.Order(1, 100), -500, lambda _, cents: print('paid', cents))\""
)

# A step is what to do, what with, and how many seconds it takes.
Step = tuple[str, str, float]
_FIRST_TURNS: dict[str, list[Step]] = {
    GATE: [
        ("Grep", "exp", 0.6),
        ("run", _TESTS, 1.5),
        ("think", "No test lets a token grow old, or refunds less than nothing.", 1.5),
        ("Write", "tests/test_expiry.py", 0.5),
        ("run", _NEGATIVE_REFUND, 1.5),
        ("run", _OLD_TOKEN, 1.5),
        ("think", "The clock is never used. A test can show that.", 3),
    ],
    ORPHAN: [("Grep", "orders", 0), ("hang", "", 0)],
    PLAN: [
        ("Grep", "refund", 1),
        ("retry", "", 2),
        ("Read", "shop/refund.py", 1),
        ("Read", "shop/api.py", 2),
        ("think", "Step 3 is the last one. What happens if the payouts are wrong?", 20),
        ("Grep", "refunded", 3),
    ],
}
_LATER_TURN: list[Step] = [("Grep", "amount", 0.5)]
_RECHECK: list[Step] = [("run", _TESTS, 1)]


def _pause(layout: Layout, seconds: float) -> None:
    began = time.monotonic()
    while time.monotonic() - began < seconds * float(layout.pace.read_text()):
        time.sleep(0.1)


def _output(tool: str, target: str, root: Path) -> str | None:
    if tool != "Grep":
        return None if tool == "Write" else read(root, target) or ""
    files = (str(path.relative_to(root)) for path in sorted(root.glob("[!.]*/*")))
    return "".join(
        f"{file}:{number}:{line}\n"
        for file in files
        for number, line in enumerate((read(root, file) or "").split("\n"), 1)
        if target in line
    )


def _hang(layout: Layout) -> None:
    """Start a process outside the group, as a crashed reviewer leaves, and wait to be killed."""
    watch = ["/bin/sh", "-c", 'while [ -d "$0" ]; do sleep 5; done', str(layout.folder)]
    quiet = subprocess.DEVNULL
    subprocess.Popen(watch, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
    layout.stray.touch()
    while layout.folder.exists():
        time.sleep(1)


def _play(cli: Dialect, run: Run | None, steps: list[Step], layout: Layout, root: Path) -> None:
    for action, target, seconds in steps:
        if action == "hang":
            _hang(layout)
        elif action == "think":
            cli.think(target)
            _pause(layout, seconds)
        elif action == "retry":
            cli.retry(1, seconds)
            _pause(layout, seconds)
        elif action == "run":
            if run:
                cli.call(action, target)
                cli.result(run(target))
            _pause(layout, seconds)
        else:
            cli.call(action, target)
            _pause(layout, seconds)
            cli.result(_output(action, target, root))


def _after(argv: list[str], *flags: str) -> str | None:
    return next((argv[argv.index(flag) + 1] for flag in flags if flag in argv[:-1]), None)


def main(folder: str, *words: str) -> int:
    layout, argv, root = Layout(Path(folder)), list(words), Path.cwd()
    if "--version" in argv:
        print(MODEL)
        return 0
    if {"status", "sandbox"} & set(argv):  # A probe of its login or its sandbox.
        print('{"loggedIn": true}')
        return 0
    # Codex's stream names no model, so behind a shim nothing else would give the script away.
    in_demo = layout.pace.exists() and find_root(str(root)) == str(layout.project) != str(root)
    if not in_demo or _after(argv, "--model", "-m") != MODEL:
        print("The scripted reviewer works only in `xreview demo`.", file=sys.stderr)
        return 2
    prompt, resumed = sys.stdin.read(), _after(argv, "--resume", "resume")
    cli = (CodexDialect if "exec" in argv else ClaudeDialect)(resumed or f"scripted-{os.getpid()}")
    proposed = proposal(prompt, root)
    is_first = not (resumed or proposed) and not re.search(r"(?m)^BEGIN transcript ", prompt)
    scene = _RECHECK if "of the final gate" in prompt else _LATER_TURN
    if is_first:
        scene = _FIRST_TURNS.get(root.parent.name, scene)
    files = files_under_review(prompt, root) or ["README.md"]
    steps: list[Step] = [("Read", file, 0 if is_first else 0.3) for file in files]
    cli.begin()
    with run_tool(argv) as run:
        _play(cli, run, steps + scene, layout, root)
    cli.answer(proposed or judge(prompt, root))
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
