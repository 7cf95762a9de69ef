"""Who is calling: a person, an agent, or an agent inside its own sandbox.

A person is whoever sits at the control room, or runs a command at a terminal that no agent has
marked. A script is never one, wherever it runs.
"""

import os
from typing import Literal

from msgspec import Struct

from xreview_tui.config.home import state_dir
from xreview_tui.core.actors import Actor, Owner, ProcessId
from xreview_tui.core.agents import AGENT_FAMILIES, AGENTS
from xreview_tui.core.families import family_of_model
from xreview_tui.runtime.identity import describe, identify

Front = Literal["command line", "control room", "script"]


class Caller(Struct, frozen=True):
    actor: Actor
    agents: tuple[str, ...] = ()
    session: str | None = None

    @property
    def families(self) -> list[str]:
        """The families of the calling agents that have one, and of the models set for those."""
        known = [agent for agent in self.agents if agent in AGENT_FAMILIES]
        of_models = [family_of_model(model_set_for(agent)) for agent in known]
        return [*(AGENT_FAMILIES[agent] for agent in known), *filter(None, of_models)]

    def owner(self) -> Owner:
        agent = self.agents[0] if self.agents else None
        process = _agent_process(agent) if agent else _terminal()
        return Owner(agent, self.session, process, self.actor.kind == "person")


def model_set_for(agent: str) -> str:
    """The model that the agent's variable names, or "" if there is none."""
    if agent not in AGENTS:
        return ""
    return os.environ.get(AGENTS[agent].model_variable, "")


def _is_marked_by(agent: str) -> bool:
    return any(map(os.environ.get, AGENTS[agent].markers))


def detect(front: Front) -> Caller:
    agents = tuple(filter(_is_marked_by, AGENTS))
    names = (name for agent in agents for name in AGENTS[agent].markers if name.endswith("_ID"))
    session = next(filter(None, map(os.environ.get, names)), None)
    at_terminal = os.isatty(0) and not agents and not os.environ.get("AI_AGENT")
    if front == "control room" or (front == "command line" and at_terminal):
        return Caller(Actor("person"), agents, session)
    return Caller(Actor("agent", agents[0] if agents else ""), agents, session)


def of_client(client: str) -> Caller:
    """Return the caller behind an MCP client's name. It has no session: a server outlives one."""
    agents = tuple(agent for agent in AGENTS if agent in client.lower())[:1]
    return Caller(Actor("agent", next(iter(agents), "")), agents or ("this MCP client",))


def is_confined() -> bool:
    """Whether this runs in Codex's sandbox, which cannot write to the ledger."""
    is_offline = os.environ.get("CODEX_SANDBOX_NETWORK_DISABLED", "") not in ("", "0")
    return is_offline or is_state_out_of_reach()


def is_state_out_of_reach() -> bool:
    """Whether Codex calls and the state is unwritable: its sandbox's only sign if online."""
    if not _is_marked_by("codex"):
        return False
    folder = state_dir()
    return not os.access(next(p for p in (folder, *folder.parents) if p.exists()), os.W_OK)


def _agent_process(agent: str) -> ProcessId | None:
    """The outermost ancestor of that name: the nearer ones may last for one command only."""
    pid, found = os.getppid(), None
    stated = os.environ.get(f"{agent.upper()}_PID")  # On macOS, Claude's name is its version.
    while pid > 1 and (ancestor := describe(pid)):
        process, pid, name = ancestor
        if str(process.pid) == stated:
            return process
        found = process if name.lower().startswith(agent) else found
    return found


def _terminal() -> ProcessId | None:
    leader = os.getsid(0)
    return identify(leader) if os.isatty(0) and leader != os.getpid() else None
