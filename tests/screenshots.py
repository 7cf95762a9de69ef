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
from tests.ui.tour import tour
from xreview_tui.demo.stage import staged
from xreview_tui.ui.demo_room import DemoRoom

FOLDER = CHECKOUT / "screenshots"
SIZE = (120, 34)
HELD = 1e9  # the pace at which no reviewer gets anywhere
CAPTIONS = {
    "live": "1. A reviewer of another family runs the code in a sandbox",
    "proof": "2. Its finding arrives with a failing test",
    "apply": "3. The author's fix passes that test. Apply it",
    "debate": "4. Argue with a false alarm",
    "orphan": "5. Force closed what a crashed review left behind",
    "finish": "6. Finish: the fix is reviewed, and the sandboxes go",
    "report": "7. The task is complete",
}
KEPT = ("live", "proof", "reader")  # the docs show these, and the themes
LIVE_FRAME_MS, STILL_MS = 900, 3800


async def photograph(demo, private):
    pictures, frames = {}, []
    async with control_room(demo.ctx, SIZE, make=DemoRoom) as user:

        def picture(title="xreview demo"):
            assert not any(path in user.screen for path in private), user.screen
            return user.app.export_screenshot(title=title)

        async def settle():
            while True:  # A reviewer may answer while the screen settles.
                user.app.clear_notifications()
                await asyncio.sleep(0.6)
                if not any(screen.query("Toast") for screen in user.app.screen_stack):
                    break

        async def look(name):
            if name == "opening":
                name = "live"
                demo.set_pace(1)
                await user.sees("exit 0")
                while "The clock is never used" not in user.screen:
                    await user.sees("is running the code")
                    frames.append((picture(CAPTIONS[name]), LIVE_FRAME_MS))
                    await asyncio.sleep(LIVE_FRAME_MS / 1000)
            await settle()
            if name in CAPTIONS:
                frames.append((picture(CAPTIONS[name]), STILL_MS))
            if name in KEPT:
                pictures[name] = picture()
            if name == "proof":
                for theme in sorted(FOLDER.with_name("themes").glob("*.toml")):
                    user.app.theme = theme.stem
                    await settle()
                    pictures[f"theme-{theme.stem}"] = picture()
                user.app.theme = "dark"

        await tour(user, demo, look)
    return pictures, frames


def main(folder=FOLDER):
    browser, environment = find_browser(), dict(os.environ)
    with tempfile.TemporaryDirectory() as name:
        home = Path(name).resolve()
        os.environ.pop("NO_COLOR", None)
        os.environ.update(HOME=str(home), XREVIEW_HOME=str(home / "unused"))
        with staged(HELD, home) as demo:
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
