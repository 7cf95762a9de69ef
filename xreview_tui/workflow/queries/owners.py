"""Whose review it is. An agent neither answers for another's sandbox nor closes it."""

from xreview_tui.core.actors import Actor
from xreview_tui.core.views import ReviewView
from xreview_tui.runtime.caller import Caller
from xreview_tui.runtime.identity import is_alive


def is_someone_elses(view: ReviewView, caller: Caller) -> bool:
    """Whether, to an agent, the review is a person's, taken over, or another live session's.

    Where that is unknown, it is not.
    """
    owner = view.owner
    if view.taken_over or owner.is_person:
        return True
    # The process of the owner's kind of agent that this call runs under, if there is one.
    here = Caller(Actor("agent"), (owner.agent or "",)).owner().process
    if owner.session and caller.session:
        differs = owner.session != caller.session
    else:
        differs = bool(owner.agent and caller.agents and owner.agent not in caller.agents)
        differs |= bool(owner.agent and owner.process and here and owner.process != here)
    if not differs:
        return False
    # One process can serve session after session, and then its being alive proves nothing.
    return is_alive(owner.process) if owner.process and owner.process != here else not view.orphan
