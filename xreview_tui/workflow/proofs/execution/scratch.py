"""A scratch copy of a review's workspace, in which commands run.

Every run starts from the workspace's own content. A compiled file or a cache that one run left
behind would otherwise answer for the code of the next.
"""

import copy
import os
import re
import shlex
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.families import SCRIPTED
from xreview_tui.core.proofs import Cases, Run
from xreview_tui.core.redaction import is_secret_variable
from xreview_tui.core.reviews import Review, SnapshotRecord
from xreview_tui.core.text import words
from xreview_tui.core.wording import short_list
from xreview_tui.runtime.access import named_readable, proof_access
from xreview_tui.runtime.caps import Caps
from xreview_tui.runtime.command import CommandResult, run_command
from xreview_tui.runtime.confinement import UNCONFINED, AccessPolicy, Confinement, find_confinement
from xreview_tui.runtime.toolchains import (
    dependencies,
    poetry_environment,
    runner_variables,
    toolchains,
)
from xreview_tui.snapshot import bulk
from xreview_tui.snapshot.content import Content, FileEntry, no_progress
from xreview_tui.snapshot.copy import Copy
from xreview_tui.snapshot.git import LINK
from xreview_tui.snapshot.masks import Masking
from xreview_tui.snapshot.policy import AS_TEXT, MATERIAL, workspace_name
from xreview_tui.snapshot.removal import remove
from xreview_tui.snapshot.selection import Selection
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.other_branch import is_in_this_tree
from xreview_tui.workflow.proofs.execution.changes import read_plain
from xreview_tui.workflow.proofs.execution.ignored_files import explain_failure, generated_files
from xreview_tui.workflow.proofs.rules.junit import read_report
from xreview_tui.workflow.proofs.rules.proposals import RefusedEdit, named_files
from xreview_tui.workflow.queries.secrets import redacted

Files = Mapping[str, bytes | None]  # laid over the workspace's; None deletes

_NOT_THE_PROJECTS = (b".git/", b".rgignore", MATERIAL.encode() + b"/")
_PASSED_ON = words(
    "LANG LC_ALL LC_CTYPE TZ USER LOGNAME VIRTUAL_ENV CONDA_PREFIX PYTHONPATH NODE_PATH "
    "LD_LIBRARY_PATH JAVA_HOME GOROOT GOPATH CARGO_HOME RUSTUP_HOME PYENV_ROOT PYENV_VERSION CC CXX"
)
_KEPT_OUTPUT = (2_000, 6_000)
_REPORT = ".xreview-junit.xml"  # where pytest is asked to write one
_REPORT_NOTE = re.compile(rf"(?m)^.*generated xml file: .*{re.escape(_REPORT)}.*\n")
_MAX_REPORT = 20_000_000


def confinement_for(ctx: Context, families: set[str | None]) -> Confinement:
    """Return the confinement for code that `families` wrote. Only the demo's scripts need none."""
    try:
        return find_confinement(ctx.root)
    except XreviewError:
        if families == {SCRIPTED} and ctx.ledger.fact(ctx.project_id, "demo", "", bool):
            return UNCONFINED
        raise


class ConfinedCopy:
    """Runs commands on a frozen workspace, one at a time, in a copy that lies beside it."""

    reads_reports = False

    def __init__(
        self,
        ctx: Context,
        workspace: Path,
        manifest: Path,
        manifest_sha256: str,
        confinement: Confinement,
        cancelled: Callable[[], bool] = lambda: False,
    ) -> None:
        self.ctx, self.workspace = ctx, workspace
        self.confinement, self._cancelled = confinement, cancelled
        self._manifest, self._manifest_sha256 = manifest, manifest_sha256
        self._folder = self.workspace.with_name("scratch")
        self._copy = Copy(self._folder / "copy", self._folder / "manifest.msgpack")
        self._is_fresh = False
        self._caps: Caps | None = None
        self.is_users_work = True  # If not, it learns nothing of the project's ignored files.

    def get_ready(self) -> None:
        """Make the copy ahead of time. The first run repeats and reports what fails here."""
        with suppress(OSError, XreviewError):
            self._reset()
            _ = self._policy

    def run(self, name: str, command: str, files: Files, timeout_sec: float | None = None) -> Run:
        """Run a command on the copy with `files` laid over it. The result is redacted."""
        return redacted(self.ctx, self._run(name, command, files, timeout_sec))

    def _run(self, name: str, command: str, files: Files, timeout_sec: float | None) -> Run:
        try:
            self._prepare(files)
            argv = self.confinement.argv(self._policy, command)
        except (OSError, RefusedEdit, XreviewError) as error:
            return Run(name, command, None, "", f"its copy could not be made ({error})")
        top = self.ctx.root if self.confinement.mounts else self._copy.path
        environment, reports = {**self._environment}, []
        if self.reads_reports:
            asked = shlex.quote(f"--junitxml={top / _REPORT}")
            environment["PYTEST_ADDOPTS"] = f"{environment.get('PYTEST_ADDOPTS', '')} {asked}"
            named = [name for name in named_files(command) if name.endswith(".xml")]
            reports = [n for n in (*named, _REPORT, "junit.xml") if self._report(n) is None]
        ran = run_command(
            argv,
            self._copy.path,
            environment,
            timeout_sec or self.ctx.settings.proof.timeout_sec,
            kept=_KEPT_OUTPUT,
            cancelled=self._cancelled,
            caps=self._caps,
        )
        if self._caps and self._caps.has_filled_disk:
            remove(self._folder)  # At once, since the ledger may be on that disk.
        if ran.exit_code and ran.output.startswith(("bwrap: ", "sandbox-exec: ")):
            return Run(name, command, None, ran.output, "its confinement could not start")
        # As paths from the root, they suit a model's edits and a report that is shared.
        output = self._with_notes(_REPORT_NOTE.sub("", ran.output.replace(f"{top}/", "")), ran)
        cases = next(filter(None, map(self._report, reports)), None)
        return Run(name, command, ran.exit_code, output, ran.problem, cases)

    def _report(self, name: str) -> Cases | None:
        """Read a JUnit report in the copy. None if there is none under that name."""
        try:
            if os.lstat(self._copy.path / name).st_size > _MAX_REPORT:
                return None
            return read_report(read_plain(self._copy.path, name) or b"")
        except (OSError, RefusedEdit):
            return None

    def _with_notes(self, output: str, ran: CommandResult) -> str:
        """Return the output, with the ignored files that the run had, and those that it missed."""
        notes = []
        if self._generated:
            names = short_list(list(self._generated), 20)
            notes.append(f"The copy has these generated files, which git ignores: {names}.")
        if ran.exit_code and self.is_users_work:
            notes += explain_failure(output, self.ctx.root, self._copy.path, self._policy.readable)
        return (
            "\n".join([output.rstrip("\n"), *(f"[xreview: {n}]" for n in notes)])
            if notes
            else output
        )

    @cached_property
    def _generated(self) -> dict[str, bytes]:
        if not self.is_users_work:
            return {}
        folders = {name.rpartition(b"/")[0] for name in self._content[1]}
        found = generated_files(self.ctx, folders)
        return {
            name: data for name, data in found.items() if os.fsencode(name) not in self._content[1]
        }

    @cached_property
    def _content(self) -> tuple[Selection, dict[bytes, bytes]]:
        """The workspace as something to copy, and its name for each of the project's files."""
        manifest = Copy(self.workspace, self._manifest).manifest(self._manifest_sha256)
        if manifest is None:
            raise OSError("the workspace's manifest is gone or altered")
        top, files, links, sources = os.fsencode(self.workspace) + b"/", {}, {}, {}
        for name, copied in manifest.copies.items():
            if name.startswith(_NOT_THE_PROJECTS):
                continue
            signature = bulk.signature(os.lstat(top + name))
            files[name] = FileEntry(copied.mode, copied.oid, signature[0], copied.oid, signature)
            if copied.mode == LINK:
                links[name] = os.readlink(top + name)
            own = name.removesuffix(AS_TEXT.encode())
            sources[own if workspace_name(own) == name else name] = name
        content = Content(self.workspace, files, manifest.algorithm)
        return Selection(content, files, links, [], [], [], {}, Masking()), sources

    def _reset(self) -> None:
        """Bring the copy back to the workspace's content."""
        self._folder.mkdir(exist_ok=True, mode=0o700)
        remove(self._folder / "temporary")
        (self._folder / "temporary").mkdir()
        generated = {os.fsencode(name): data for name, data in self._generated.items()}
        self._copy.fill(*self._content, generated, False, no_progress)
        self._caps = Caps(self._folder, sum(file.size for file in self._content[0].files.values()))
        self._is_fresh = True

    def _prepare(self, files: Files) -> None:
        """Reset the copy, lay `files` over it, and link the dependencies if nothing mounts them."""
        try:
            if not self._is_fresh:
                self._reset()
        except (OSError, RecursionError):  # The last run locked a folder, or nested too many.
            remove(self._folder)
            self._reset()
        self._is_fresh = False
        for name, data in files.items():
            path, exists = self._copy.path / name, read_plain(self._copy.path, name) is not None
            mode = stat.S_IMODE(path.stat().st_mode) if exists else 0o644
            path.unlink(missing_ok=True)
            if data is not None:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
                path.chmod(mode)
        for real in self._dependencies if not self.confinement.mounts else ():
            link = self._copy.path / real.relative_to(self.ctx.root)
            if real in self._policy.readable and link.parent.is_dir() and not os.path.lexists(link):
                link.symlink_to(real)

    @cached_property
    def _dependencies(self) -> list[Path]:
        """The project's installed dependencies, and the ignored paths in `proof.readable`."""
        root = self.ctx.root
        folders = {os.fsdecode(name.rpartition(b"/")[0]) for name in self._content[1]}
        named = named_readable(root, self.ctx.settings)
        return [
            *dependencies(root, sorted(folders | {""}), self.workspace),
            *filter(self._is_ignored, named),
        ]

    def _is_ignored(self, path: Path) -> bool:
        """Whether the path is in the project and not in the copy."""
        root = self.ctx.root
        if not path.is_relative_to(root) or not os.path.exists(path):
            return False
        return not os.path.lexists(self.workspace / path.relative_to(root))

    @cached_property
    def _bin_folders(self) -> list[Path]:
        """The folders for PATH, as if the project's environment were activated."""
        own = [path for path in self._dependencies if path.parent == self.ctx.root]
        folders = [path / "bin" for path in own if (path / "pyvenv.cfg").is_file()]
        if environment := poetry_environment(self.ctx.root):
            folders.append(environment / "bin")
        folders += [path / ".bin" for path in own if path.name == "node_modules"]
        return [*folders, *(Path(name) for name in os.get_exec_path() if os.path.isabs(name))]

    @cached_property
    def _policy(self) -> AccessPolicy:
        ctx = self.ctx
        found = [*toolchains(self._bin_folders, Path.home())]
        found += named_readable(ctx.root, ctx.settings)
        found += [path.resolve() for path in self._dependencies]
        wanted = [p for p in found if self._is_ignored(p) or not p.is_relative_to(ctx.root)]
        return proof_access(
            ctx.root,
            ctx.home,
            ctx.settings,
            copy=self._copy.path,
            temporary=self._folder / "temporary",
            wanted=[*self._dependencies, *wanted],
        )

    @cached_property
    def _environment(self) -> dict[str, str]:
        given = {
            name: value
            for name in (*_PASSED_ON, *self.ctx.settings.proof.env)
            if (value := os.environ.get(name)) and not is_secret_variable(name, value)
        }
        given |= {"PATH": os.pathsep.join(map(str, self._bin_folders)), "CI": "1", "NO_COLOR": "1"}
        given |= runner_variables(self.ctx.root)
        if self.confinement.mounts:
            if search := [*self._shadowed_sources(), *filter(None, [given.get("PYTHONPATH")])]:
                given["PYTHONPATH"] = os.pathsep.join(search)
            return given | {"HOME": str(Path.home())}
        # Ahead of an editable install, which points at the real project.
        sources = [self._copy.path / "src", self._copy.path, given.get("PYTHONPATH")]
        temporary = str(self._policy.temporary)
        search_path = os.pathsep.join(map(str, filter(None, sources)))
        return given | {"HOME": temporary, "TMPDIR": temporary, "PYTHONPATH": search_path}

    def _shadowed_sources(self) -> Iterator[str]:
        """Yield the project's source folders that have a package which is also installed.

        Python would import the installed one, and the test would not run the copy's code.
        """
        sites = [
            site for b in self._bin_folders for site in b.parent.glob("lib/python3*/*-packages")
        ]
        for folder in ("src", ""):
            packages = (self.workspace / folder).glob("*/__init__.py")
            own = [init.relative_to(init.parents[1]) for init in packages]
            own += [Path(module.name) for module in (self.workspace / folder).glob("*.py")]
            if any(os.path.exists(site / name) for site in sites for name in own):
                yield str(self.ctx.root / folder)


class Scratch(ConfinedCopy):
    """The confined copy of a review's workspace, for whoever owns its lock. `close` removes it."""

    reads_reports = True
    is_unasked = False  # If so, work from elsewhere gets no `proof.readable` or `proof.env`.

    def __init__(
        self,
        ctx: Context,
        review: Review,
        snapshot: SnapshotRecord,
        confinement: Confinement,
        cancelled: Callable[[], bool] = lambda: False,
    ) -> None:
        is_here = is_in_this_tree(ctx, review.scope)
        if self.is_unasked and not is_here:
            ctx = copy.copy(ctx)
            proof = replace(ctx.settings.proof, readable=(), env=())
            ctx.settings = replace(ctx.settings, proof=proof)
        sandbox, digest = ctx.sandbox_of(review), snapshot.manifest_sha256
        super().__init__(ctx, sandbox.workspace, sandbox.manifest, digest, confinement, cancelled)
        self.review, self.snapshot = review, snapshot
        self.is_users_work = is_here
