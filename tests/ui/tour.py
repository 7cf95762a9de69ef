"""The demo from its first screen to completion, by doing only what its guide line says."""


async def _select(user, pane, rows, key):
    await user.waits_until(lambda: key in rows().keys, key)
    await user.presses(pane, "g")
    while rows().key != key:
        assert rows().key != rows().keys[-1], user.screen
        await user.presses("j")


async def select_review(user, name):
    await _select(user, "1", lambda: user.app.state.reviews, name)


async def select_finding(user, key):
    await _select(user, "2", lambda: user.app.state.findings, key)


async def at_rest(user, name):
    """Waits until the board has the end of the review's turn. Before that, most keys refuse."""
    await user.waits_until(lambda: not user.app.state.board.review(name).running, f"{name} to rest")


async def argue(user, key, position, reply):
    await select_finding(user, key)
    await user.presses("d")
    await user.types(position)
    await user.presses("enter")
    await user.sees(reply)
    await at_rest(user, key.partition("/")[0])


async def agree(user, key, advice):
    await user.sees(advice)
    await select_finding(user, key)
    await user.presses("m", "a")
    await user.no_longer_sees(advice)


async def prove_and_fix(user, look):
    await user.presses("p")
    await user.sees("F-01 is proved", "f fix")
    await at_rest(user, "refund-gate")
    await user.presses("3", "z")
    await user.sees("test_token_expiry.py")
    await user.presses(*"JJ")
    await user.sees("Rejected not raised")
    await look("proof")
    await user.presses("z", "2", "f")
    await user.sees("Press F on F-01", "F apply")  # The guide can be ahead of the board.
    await user.presses("F")
    await user.sees("Apply the fix for refund-gate/F-01?")
    await look("apply")
    await user.presses("y")


async def tour(user, demo, look, proofs=True):
    """`look` is awaited at each screen worth seeing."""
    await user.sees("DEMO, scripted", "checkpoint 4", "2 running", "1 orphan")
    await user.presses("C")
    await user.sees("○ The checkpoint", "○ The gate")
    await look("completion-blocked")
    await user.presses("escape")

    demo.set_pace(0)
    await select_finding(user, "refund-gate/F-01")
    await user.presses("O")
    await user.sees("╭ F-01", "viewed")
    await look("reader")
    await user.presses("escape")
    await argue(user, "refund-gate/F-01", "The signature covers exp already.", "stands:")
    await look("debate")
    await user.sees("Is F-01 real?")
    await (prove_and_fix(user, look) if proofs else agree(user, "refund-gate/F-01", "Is F-01"))
    await agree(user, "refund-gate/F-02", "Go to F-02")
    await user.sees("Is F-03 real?")
    if proofs:
        await select_finding(user, "refund-gate/F-03")
        await user.presses("p")
        await user.sees("not reproduced", "F-03 is a false alarm")
    await argue(user, "refund-gate/F-03", "The API checks the sign.", "withdrawn:")
    await agree(user, "order-paging/F-01", "Go to order-paging/F-01")

    await user.sees("Select refund-gate and recheck with r")
    await at_rest(user, "refund-gate")
    await select_review(user, "refund-gate")
    await user.presses("r")
    await user.sees("Recheck refund-gate?")
    await user.presses("enter")
    await user.sees("left an orphan. Press o")
    await user.presses("o")
    await user.sees("Still running")
    await look("orphans")
    await user.presses("c")
    await user.sees("Close cache-spike?")
    await user.presses("y")
    await user.sees("No orphans.")
    await user.presses("escape")

    await user.sees("Close each review with c")
    for left, name in enumerate(["rollout-plan", "order-paging", "refund-gate"]):
        await at_rest(user, name)
        await select_review(user, name)
        await user.presses("c")
        await user.sees(f"Close {name}?")
        await user.presses("y")
        await user.sees(f"checkpoint {2 - left}")
    await user.sees("Press C to finish")
    await user.presses("C")
    await user.sees("Finish will complete the task")
    await look("completion-allowed")
    await user.presses("enter")
    await user.sees("Completed.", "Verdict: PASS")
    await look("report")
    await user.presses("escape")
    await user.sees("H has the report")
    await user.presses("H", "/")
    await user.types("expired")
    await user.presses("enter")
    await user.sees("2 results")
    await user.presses("j")
    await user.sees("1. start")
    await look("history")
