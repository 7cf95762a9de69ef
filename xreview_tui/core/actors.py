"""Who did something."""

from typing import Literal

from msgspec import Struct

from xreview_tui.core.errors import XreviewError

ActorKind = Literal["person", "agent", "reviewer", "test"]


class Actor(Struct, frozen=True):
    """Who made a mark, a decision or a turn."""

    kind: ActorKind
    name: str = ""

    def __str__(self) -> str:
        return f"{self.name} ({self.kind})" if self.name else self.kind


class ProcessId(Struct, frozen=True):
    """A process, told apart from any later one that is given the same number."""

    pid: int
    started: str


class Owner(Struct, frozen=True):
    """The agent session or terminal that a review belongs to."""

    agent: str | None = None
    session: str | None = None
    process: ProcessId | None = None
    is_person: bool = False

    def same_as(self, other: "Owner") -> bool:
        """Whether both are one session, or else one agent in one process."""
        if self.session and other.session:
            return self.session == other.session
        return (self.agent, self.process) == (other.agent, other.process)


def require_person(actor: Actor, decision: str) -> None:
    """Refuse unless the actor is a person. `decision` completes "Only a person may ..."."""
    if actor.kind != "person":
        raise XreviewError(
            "person_required",
            f"Only a person may {decision}.",
            "Ask the developer to do it in their own terminal or in the control room.",
        )
