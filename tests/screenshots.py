"""`make screenshots`: plays the demo from start to completion, and photographs it on the way."""

import asyncio
import os
import sys
import tempfile
from pathlib import Path

from tests.camera import develop, find_browser
from tests.ui.driver import control_room
from tests.ui.tour import select_review, tour
from xreview_tui.demo.stage import staged
from xreview_tui.ui.demo_room import DemoRoom

FOLDER = Path(__file__).resolve().parent.parent / "screenshots"
SIZE = (120, 34)


async def photograph(demo, private):
    pictures = {}
    async with control_room(demo.ctx, SIZE, make=DemoRoom) as user:

        async def shoot(name):
            user.app.clear_notifications()
            screens = user.app.screen_stack
            await user.waits_until(lambda: not any(screen.query("Toast") for screen in screens))
            await asyncio.sleep(0.6)
            assert not any(path in user.screen for path in private), user.screen
            pictures[name] = user.app.export_screenshot(title="xreview demo")

        await user.sees("order-paging")
        await select_review(user, "order-paging")
        await user.sees("Read", "rate limited", "quiet")
        await shoot("live")
        await user.presses("l", "/")
        await user.types("no such tool")
        await user.presses("enter")
        await user.sees("at byte")
        await shoot("raw-log")
        await user.presses("escape")
        await select_review(user, "refund-gate")
        await asyncio.sleep(2)  # The source is highlighted once its lexer has loaded.
        for theme in sorted(path.stem for path in FOLDER.with_name("themes").glob("*.toml")):
            user.app.theme = theme
            await shoot(f"theme-{theme}")
        user.app.theme = "dark"
        await tour(user, demo, shoot)
    return pictures


def main(folder=FOLDER):
    browser, environment = find_browser(), dict(os.environ)
    with tempfile.TemporaryDirectory() as name:
        home = Path(name).resolve()
        os.environ.pop("NO_COLOR", None)
        os.environ.update(HOME=str(home), XREVIEW_HOME=str(home / "unused"))
        with staged(parent=home) as demo:
            pictures = asyncio.run(photograph(demo, [f"{home.parent}/", str(FOLDER.parent)]))
    os.environ.clear()
    os.environ.update(environment)
    Path(folder).mkdir(exist_ok=True)
    for name, svg in pictures.items():
        develop(svg, Path(folder) / f"{name}.png", browser)
        print(f"{name}.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
