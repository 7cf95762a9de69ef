"""What a task sends in all: a gate that fails, a recheck of the fix, and a gate after a typo."""

from collections.abc import Iterator

from benchmarks.harness import Row, scratch_project
from tests.rig.project import Project
from tests.rig.scripts import BUG, CALC, FAILS, PASSES, about, says

_MODULES, _FUNCTIONS = 12, 34  # about 59 kB of diff


def _module(number: int) -> str:
    return "".join(
        f'def total_{number}_{step}(values):\n    """Add up the values, times {step}."""\n'
        f"    scaled = [value * {step} for value in values]\n    return sum(scaled)\n\n\n"
        for step in range(_FUNCTIONS)
    )


def run_task(project: Project) -> tuple[int, list[int]]:
    """Take the task to its second PASS, and return the size of its diff and of each prompt."""
    project.git("checkout", "-qb", "work")
    for number in range(_MODULES):
        project.write(f"totals/part_{number}.py", _module(number))
    project.write("README.md", "A tiny project, with totlas.\n")
    project.codex.plays(FAILS, says("PASS", about("F-01", "fixed")), PASSES)
    gate = ("gate", "--author", "claude", "--task", "Add totals and a mean.")
    project.json(*gate, "--review-id", "first", code=1)
    change = (project.workspace("first") / ".xreview/review.diff").stat().st_size
    project.write("calc.py", CALC.replace(BUG, f"{BUG} if values else 0"))
    project.json("recheck", "first", "--close")
    project.write("README.md", "A tiny project, with totals.\n")
    project.json(*gate, "--review-id", "second", "--close")
    return change, [len(call["prompt"].encode()) for call in project.codex.calls]


def measure() -> Iterator[Row]:
    with scratch_project() as project:
        change, prompts = run_task(project)
    sizes = " + ".join(f"{size / 1000:.1f}" for size in prompts)
    work = f"a gate, a recheck and a gate after a typo: {len(prompts)} runs, {sizes}"
    yield Row(work, [sum(prompts) / 1000], "kB", "the change", [change / 1000], target=1.5)
