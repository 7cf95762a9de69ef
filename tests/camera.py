"""A picture of the control room's screen, as a PNG.

It needs Chromium and the Fira Code font. With pngquant, the file is a third of the size.
"""

import math
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from PIL import Image

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
STYLE = "body{margin:0} svg{display:block;width:%dpx} text{font-variant-ligatures:none}"


def find_browser():
    if found := next(filter(None, map(shutil.which, BROWSERS)), None):
        return found
    raise SystemExit(f"Screenshots need one of these on PATH: {', '.join(BROWSERS)}.")


def develop(svg, target, browser):
    svg = re.sub(r"@font-face\s*{[^}]*}", "", svg)  # They point at the network.
    size = re.search(r'viewBox="0 0 ([\d.]+) ([\d.]+)"', svg)
    width, height = (math.ceil(float(side)) for side in size.groups())
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        page = Path(folder) / "page.html"
        page.write_text(f'<meta charset="utf-8"><style>{STYLE % width}</style>{svg}', "utf-8")
        options = (
            *("--headless", "--hide-scrollbars", "--disable-lcd-text"),
            *(["--no-sandbox"] if os.geteuid() == 0 else []),  # It will not start as root without.
            *("--disable-gpu", "--run-all-compositor-stages-before-draw"),
            *("--disable-background-networking", "--disable-component-update"),
            *("--default-background-color=00000000", f"--user-data-dir={folder}/profile"),
            *(f"--window-size={width},{height}", f"--screenshot={target}"),
        )
        subprocess.run([browser, *options, page.as_uri()], check=True, capture_output=True)
    if shutil.which("pngquant"):
        subprocess.run(["pngquant", "--nofs", "--force", "--output", target, target], check=True)


def film(frames, target, browser):
    """`frames` are pairs of an SVG and how many milliseconds it is shown."""
    stills = []
    with tempfile.TemporaryDirectory() as folder:
        for svg, _ in frames:
            develop(svg, still := Path(folder) / "still.png", browser)
            picture = Image.open(still).convert("RGBA")
            opaque = Image.alpha_composite(Image.new("RGBA", picture.size, "black"), picture)
            stills.append(opaque.convert("RGB").quantize(dither=Image.Dither.NONE))
    durations = [duration for _, duration in frames]
    stills[0].save(target, save_all=True, append_images=stills[1:], duration=durations, loop=0)
