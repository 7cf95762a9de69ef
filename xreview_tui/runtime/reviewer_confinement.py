"""Running a reviewer's CLI inside xreview's own sandbox, for one that cannot limit its own reads.

It sees the system, its install, the copy and what its adapter gives it. A wrapper runs inside too.
"""

import os
import tempfile
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.family_rule import Reviewer
from xreview_tui.core.settings import Settings
from xreview_tui.core.text import one_line
from xreview_tui.reviewers import installs
from xreview_tui.reviewers.base import Environment, Invocation, Launch, run_local
from xreview_tui.reviewers.environment import filtered
from xreview_tui.reviewers.profiles import cli_named, environment_for
from xreview_tui.runtime.confinement import AccessPolicy, Confinement, find_confinement, is_system
from xreview_tui.runtime.secret_files import secret_files
from xreview_tui.runtime.toolchains import containing_none_of, link_steps, neighbours
from xreview_tui.snapshot.policy import Policy

_CERTIFICATES = ("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR")


def require_confinable(reviewer: Reviewer, private: tuple[Path, ...]) -> None:
    """Refuse a CLI that needs the sandbox and fails in it. `private` starts with the project."""
    if cli_named(reviewer.cli).needs_confinement:
        _install(reviewer, find_confinement(private[0], reviewer.name), private)


def confined(launch: Launch, invocation: Invocation) -> Invocation:
    """Return the same run inside the sandbox, or raise `sandbox_unavailable`."""
    try:
        confinement = find_confinement(launch.private[0], launch.reviewer.name)
        install = _install(launch.reviewer, confinement, launch.private)
    except XreviewError as refusal:
        raise XreviewError("sandbox_unavailable", refusal.message, refusal.hint) from refusal
    policy = _policy(launch.workspace, launch.scratch, install, launch.private)
    policy = replace(
        policy,
        readable=(*policy.readable, *invocation.readable),
        writable=(*policy.writable, *invocation.writable),
        hidden=(*policy.hidden, *invocation.hidden),
    )
    return replace(
        invocation,
        argv=confinement.around(policy, invocation.argv),
        environment=invocation.environment | {"TMPDIR": str(launch.scratch)},
    )


def _policy(
    copy: Path, scratch: Path, install: list[Path], private: tuple[Path, ...]
) -> AccessPolicy:
    hidden = (*private, *secret_files(install, private[0], Policy(Settings())))
    return AccessPolicy(copy, copy, scratch, tuple(install), hidden, (scratch,), is_reviewer=True)


def _install(reviewer: Reviewer, confinement: Confinement, private: tuple[Path, ...]) -> list[Path]:
    environment = filtered(environment_for(reviewer), (), reviewer.env)
    variables = tuple(environment.items())
    return _found_install(reviewer.name, reviewer.command, variables, confinement, private)


@cache
def _found_install(
    name: str,
    command: tuple[str, ...],
    variables: tuple[tuple[str, str], ...],
    confinement: Confinement,
    private: tuple[Path, ...],
) -> list[Path]:
    """Return the paths that the command needs to start in the sandbox.

    That is tried, except for a plain npm install with /proc. If what a wrapper names is not enough,
    it is watched to see what else it runs.
    """
    environment, argv = dict(variables), [*command, "--version"]
    programs = installs.programs_named([*command, "rg"], environment)
    certificates = [Path(environment[key]) for key in _CERTIFICATES if environment.get(key)]
    given = [path for path in certificates if path.is_absolute()]
    install = containing_none_of([*given, *_files_of(programs, ("lib", "lib64"))], private)
    is_plain = len(command) == 1 and programs and installs.node_modules_of(programs[0].resolve())
    if is_plain and confinement.has_proc:
        return install
    if not _why_it_fails(argv, environment, confinement, install, private):
        return install
    seen = [word for process in installs.watch(argv, environment).processes for word in process]
    programs += installs.programs_named(seen, environment)
    install = containing_none_of([*given, *_files_of(programs, None)], private)
    if cause := _why_it_fails(argv, environment, confinement, install, private):
        fix = f"Set profiles.{name}.command to the CLI itself, and put its variables in `env`."
        if not confinement.has_proc:
            fix = "It may need /proc, which is masked here. Unmask it, or use another reviewer."
        raise XreviewError(
            "confinement_unavailable",
            f"{name} cannot be confined here: its command fails in the sandbox ({cause}).",
            fix,
        )
    return install


def _files_of(programs: list[Path], beside: tuple[str, ...] | None) -> list[Path]:
    """The programs with their packages, and of their neighbours those named `beside`, or all."""
    found = []
    for program in programs:
        real = program.resolve()
        found += [program, *link_steps(program), installs.node_modules_of(real) or real]
        around = neighbours(real.parent, Path.home())
        found += [path for path in around if beside is None or path.name in beside]
    return [path for path in dict.fromkeys(found) if os.path.exists(path) and not is_system(path)]


def _why_it_fails(
    argv: list[str],
    environment: Environment,
    confinement: Confinement,
    install: list[Path],
    private: tuple[Path, ...],
) -> str | None:
    with tempfile.TemporaryDirectory(prefix="xreview-") as folder:
        copy, scratch = (Path(folder).resolve() / name for name in ("copy", "scratch"))
        copy.mkdir()
        scratch.mkdir()
        policy = _policy(copy, scratch, install, private)
        result = run_local(confinement.around(policy, argv), environment, copy)
    if result is None:
        return "no answer"
    if result.returncode:
        return one_line(result.stderr, 200) or f"exit status {result.returncode}"
    return None
