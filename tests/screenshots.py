"""`make screenshots`: plays the demo from start to completion, and photographs it on the way.

Some of the pictures, with captions, are also the frames of the README's recording.
"""

import asyncio
import os
import sys
import tempfile
from pathlib import Path

from tests.camera import develop, film, find_browser
from tests.rig.paths import CHECKOUT
from tests.ui.driver import control_room
from tests.ui.tour import select_review, tour
from xreview_tui.demo.stage import staged
from xreview_tui.ui.demo_room import DemoRoom

FOLDER = CHECKOUT / "screenshots"
SIZE = (120, 34)
CAPTIONS = {
    "live": "1. Reviewers of another family read a frozen copy",
    "reader": "2. Read each finding in the code",
    "debate": "3. Argue with the reviewer",
    "proof": "4. Have it prove the finding with a failing test",
    "apply": "5. The author's fix passes that test. Apply it",
    "completion-allowed": "6. The gate has passed, and no sandbox is left",
    "report": "7. The task is complete",
}
LIVE_FRAMES, LIVE_FRAME_MS, STILL_MS = 6, 600, 3800


async def photograph(demo, private):
    pictures, frames = {}, []
    async with control_room(demo.ctx, SIZE, make=DemoRoom) as user:

        async def shoot(name):
            while True:  # A reviewer may answer while the screen settles.
                user.app.clear_notifications()
                await asyncio.sleep(0.6)
                if not any(screen.query("Toast") for screen in user.app.screen_stack):
                    break
            assert not any(path in user.screen for path in private), user.screen
            pictures[name] = user.app.export_screenshot(title="xreview demo")
            for _ in range(LIVE_FRAMES if name == "live" else name in CAPTIONS):
                shown = LIVE_FRAME_MS if name == "live" else STILL_MS
                frames.append((user.app.export_screenshot(title=CAPTIONS[name]), shown))
                await asyncio.sleep(LIVE_FRAME_MS / 1000)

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
    return pictures, frames


def main(folder=FOLDER):
    browser, environment = find_browser(), dict(os.environ)
    with tempfile.TemporaryDirectory() as name:
        home = Path(name).resolve()
        os.environ.pop("NO_COLOR", None)
        os.environ.update(HOME=str(home), XREVIEW_HOME=str(home / "unused"))
        with staged(parent=home) as demo:
            private = [f"{home.parent}/", str(FOLDER.parent)]
            pictures, frames = asyncio.run(photograph(demo, private))
    os.environ.clear()
    os.environ.update(environment)
    Path(folder).mkdir(exist_ok=True)
    for name, svg in pictures.items():
        develop(svg, Path(folder) / f"{name}.png", browser)
        print(f"{name}.png")
    film(frames, Path(folder) / "demo.gif", browser)


if __name__ == "__main__":
    main(*sys.argv[1:])
