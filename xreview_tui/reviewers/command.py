"""Any program that takes the prompt on stdin and prints the answer."""

import shutil
from collections.abc import Iterable
from hashlib import file_digest

from xreview_tui.core.family_rule import Reviewer
from xreview_tui.core.outcomes import Fault
from xreview_tui.reviewers import events
from xreview_tui.reviewers.base import Environment, Invocation, Launch, Parser, ReviewerAdapter
from xreview_tui.reviewers.environment import filtered
from xreview_tui.reviewers.events import Event

_MAX_ANSWER_BYTES = 32_000_000


class PlainParser(Parser):
    def __init__(self) -> None:
        self._output = bytearray()

    def line(self, line: bytes) -> tuple[str, Iterable[Event]]:
        if len(self._output) <= _MAX_ANSWER_BYTES:
            self._output += line + b"\n"
        return "text", ()

    def finish(self, exit_code: int, stderr_tail: str) -> Iterable[Event]:
        if len(self._output) > _MAX_ANSWER_BYTES:
            return [Fault("output_overflow", "the answer is over 32 MB")]
        return [events.Finished(self._output.decode("utf-8-sig", "replace"))]


class Command(ReviewerAdapter):
    name = "command"
    family = None
    tested_version = None
    install_hint = "correct `command` in its profile"
    login_hint = "give it its key through `env` in its profile"
    enforced = "Nothing keeps it read-only. A change to the workspace is detected afterwards."
    can_resume = False
    denials_lower_bound = True

    def invocation(self, launch: Launch) -> Invocation:
        return Invocation(
            argv=list(launch.reviewer.command),
            environment=filtered(launch.environment, (), launch.reviewer.env),
            stdin=launch.prompt.encode(),
        )

    def parser(self, launch: Launch) -> Parser:
        return PlainParser()

    def version(self, reviewer: Reviewer, environment: Environment) -> str | None:
        """Return a hash of the program, which need not know `--version`."""
        if (program := shutil.which(reviewer.command[0], path=environment.get("PATH"))) is None:
            return None
        with open(program, "rb") as file:
            return f"sha256:{file_digest(file, 'sha256').hexdigest()[:16]}"


CLI = Command()
