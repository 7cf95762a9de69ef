"""What happens when the user sends their agent a request."""

from xreview_tui.integrations.hooks import request_filing, session_rules
from xreview_tui.integrations.hooks.hook_input import HookInput
from xreview_tui.integrations.hooks.hook_reply import HookReply, context_reply, takes_context
from xreview_tui.workflow.context import open_context


def answer(prompt: HookInput, agent: str | None, directory: str = ".") -> HookReply:
    """Record the request and how the project stands, and pass on any background findings."""
    own = prompt.roots(directory)
    lines: list[str] = []
    for root in dict.fromkeys((*own, *prompt.visited_roots())):
        ctx = open_context(root)
        settings = ctx.settings.hook
        if not session_rules.is_project(ctx):
            continue
        if settings.send_requests and root == own[0]:
            request_filing.file_in_order(prompt, "prompt", root)
        if settings.require_check or settings.background:
            session_rules.begin_turn(ctx, prompt.session)
        if settings.background and takes_context(agent):
            from xreview_tui.integrations.hooks.turn_reviews import take_findings

            lines += take_findings(ctx, prompt.session)
    return context_reply(agent, "\n".join(lines))
