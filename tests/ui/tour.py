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


async def tour(user, demo, look, confined=True):
    """`look` is awaited at each screen worth seeing. The reviewers are held until it has begun."""
    await user.sees("DEMO, scripted", "close the orphan", "1 orphan", "checkpoint 3")
    await user.sees("2 running" if user.app.size.width > 80 else "rollout-plan")
    await user.sees("is running the code" if confined else "cannot run the code")
    await look("opening")
    demo.set_pace(0)
    await user.sees("F-01 is proved" if confined else "F-01 came with no proof")
    await at_rest(user, "refund-gate")
    await at_rest(user, "rollout-plan")
    await select_finding(user, "refund-gate/F-01")
    if confined:
        await user.sees("ran $ python3 -c", "exit 1", "AssertionError: valid for 31 years")
    else:
        await user.presses("p")
    await user.sees("F-01 is proved", "f fix")
    await at_rest(user, "refund-gate")
    await look("proof")
    await user.presses("O")
    await user.sees("╭ F-01", "viewed")
    await look("reader")
    await user.presses("escape", "f")
    await user.sees("Press F on F-01", "F apply")  # The guide can be ahead of the board.
    await user.presses("F")
    await user.sees("Apply the fix for refund-gate/F-01?")
    await look("apply")
    await user.presses("y")

    await user.sees("F-02 is a false alarm")
    await select_finding(user, "refund-gate/F-02")
    await user.presses("d")
    await user.types("The API checks the sign.")
    await user.presses("enter")
    await user.sees("withdrawn:", "left an orphan. Press o")
    await at_rest(user, "refund-gate")
    await look("debate")

    await user.presses("o")
    await user.sees("Still running")
    await user.presses("c")
    await user.sees("Close cache-spike?")
    await look("orphan")
    await user.presses("y")
    await user.sees("No orphans.")
    await user.presses("escape")

    await user.sees("Press C to finish")
    await user.presses("C")
    await user.sees("then a recheck", "That asks a model.")
    await look("finish")
    await user.presses("enter")
    await user.sees("Completed.", "Verdict: PASS")
    await user.waits_until(lambda: getattr(user.app.heading.headline, "next", None) == "nothing")
    await look("report")
    await user.presses("escape")
    await user.sees("H has the report", " ready  the task is complete", "checkpoint 0")
    await user.sees("PASS, closed")
