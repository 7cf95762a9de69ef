"""The cases of a calibration, each one change in two variants. The shipped ones are in cases/.

Each line of a file in a case starts with a marker that says which versions have it: a space for
all, `-` for the base alone, `+` for both variants, `=` for the control and `!` for the defect.

A case is one TOML file with `language`, `kind`, `task`, `defect`, `proof`, `[files]` and optionally
`also`. Its proof fails on the defect and passes on the control. Only the tests run it.
"""

import tomllib
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

Variant = Literal["defect", "control"]
VARIANTS: tuple[Variant, ...] = ("defect", "control")
Files = dict[str, str]

FOLDER = Path(__file__).with_name("cases")
AUTHOR = "anthropic"  # the family of the model that wrote the shipped cases


class Twin(Struct, frozen=True):
    """One variant. With the task, it is all that a reviewer is given."""

    before: Files
    after: Files


class Case(Struct, frozen=True, kw_only=True):
    name: str
    language: str
    kind: str
    about: str  # what is wrong in the defective variant
    task: str | None
    twins: dict[Variant, Twin]
    also: tuple[str, ...] = ()  # a line that contains one of these is a fair place to cite too
    surroundings: str | None = None  # the commit that supplies every other file


class CaseSource(Struct, frozen=True, forbid_unknown_fields=True):
    """A case as its file has it. The proof goes no further than this."""

    language: str
    kind: str
    task: str
    defect: str
    proof: str
    files: Files
    also: tuple[str, ...] = ()


def sources() -> dict[str, CaseSource]:
    return {
        file.stem: msgspec.convert(tomllib.loads(file.read_text("utf-8")), CaseSource)
        for file in sorted(FOLDER.glob("*.toml"))
    }


def _version(files: Files, markers: str) -> Files:
    version = {}
    for path, marked in files.items():
        lines = [line or " " for line in marked.splitlines()]
        if unmarked := [line for line in lines if line[0] not in " -+=!"]:
            raise ValueError(f"{path} has a line without a marker: {unmarked[0]}")
        version[path] = "".join(f"{line[1:]}\n" for line in lines if line[0] in markers)
    return version


def _case(name: str, source: CaseSource) -> Case:
    base = _version(source.files, " -")
    return Case(
        name=name,
        language=source.language,
        kind=source.kind,
        about=source.defect,
        task=source.task,
        twins={
            "defect": Twin(base, _version(source.files, " +!")),
            "control": Twin(base, _version(source.files, " +=")),
        },
        also=source.also,
    )


@cache
def shipped() -> tuple[Case, ...]:
    """Return the shipped cases with their languages alternating, so the first few are a sample."""
    cases = [_case(name, source) for name, source in sources().items()]
    ranks = [
        sum(earlier.language == case.language for earlier in cases[:number])
        for number, case in enumerate(cases)
    ]
    return tuple(cases[number] for number in sorted(range(len(cases)), key=ranks.__getitem__))
