"""How fast the reader opens and moves in a large diff, and how fast many findings are marked."""

from collections.abc import Iterator

from benchmarks import control_room_rig as rig
from benchmarks.harness import Row, milliseconds, scratch_project
from tests.rig.project import Project
from tests.rig.scripts import answer, finding
from tests.ui.terminal import Terminal

_OPENINGS, _KEYS = 5, 200
_CURSOR, _OPEN_FINDING = "▌", "    ╭ "


def _module(name: str, lines: int, factor: int) -> str:
    body = "def {0}_{1}(values):\n    return sum(values) * {2} + len('{0}')  # <{0}:{1}>\n"
    return "".join(body.format(name, number, factor) for number in range(lines // 2))


def _change(project: Project, files: int, lines: int) -> None:
    """Every other line is edited, so the diff has `lines` added and removed lines in all."""
    project.configure("[limits]\nchanged_bytes = 100_000_000\n")
    (project.root / "calc.py").unlink()
    for factor in (2, 3):
        for number in range(files):
            project.write(f"m{number:03}.py", _module(f"m{number}", lines // files, factor))
        if factor == 2:
            project.commit()
    middle = lines // files // 4
    found = finding("Halfway", file="m000.py", line=2 * middle + 2, quote=f"<m0:{middle}>")
    project.codex.plays([["read", "m000.py"], ["answer", answer("FAIL", found)]])
    project.start("large")


def _timed(room: Terminal, keys: str, text: str) -> float:
    def press() -> None:
        room.presses(keys)
        room.sees(text)

    took = milliseconds(press)
    room.drains(0.04)
    return took


def _reading(files: int, lines: int, target: float | None) -> Iterator[Row]:
    size = f"a diff of {lines:,} lines in {files} file{'s' * (files > 1)}"
    with scratch_project() as project:
        _change(project, files, lines)
        openings, hurried, keys = [], [], []
        for run in range(_OPENINGS):
            with rig.room(project) as room:
                room.sees("raised by")
                hurried.append(_timed(room, "O", _OPEN_FINDING))
            with rig.room(project) as room:
                room.sees("raised by")
                room.drains(1.5)
                openings.append(_timed(room, "O", _OPEN_FINDING))
                room.drains(0.3)
                if run == 0:
                    script = ["j", "j", "j", "}", "\x04", "j", "k", ">" if files > 1 else "\x04"]
                    keys = [_timed(room, key, _CURSOR) for key in script * (_KEYS // len(script))]
        yield Row(f"reader opens {size}", openings, target=target)
        yield Row("the same, pressed as the control room first appears", hurried)
        yield Row("the same, key to paint, 95th percentile", rig.percentile_95(keys), target=50)


def _marking() -> Iterator[Row]:
    with scratch_project() as project:
        rig.start_answered(project, "many", 1000)
        with rig.room(project) as room:
            room.sees("1,000 findings open")
            samples = []
            for _ in range(5):
                _timed(room, "2*", "selected")
                samples.append(_timed(room, "mr", "resolved, unverified"))
                _timed(room, "u", "1,000 findings open")
                room.drains(1)
        yield Row("marking 1,000 findings, until the screen shows it", samples, target=1000)


def measure() -> Iterator[Row]:
    yield from _reading(40, 20_000, target=150)
    yield from _reading(1, 20_000, target=150)
    yield from _reading(400, 200_000, target=None)
    yield from _marking()
