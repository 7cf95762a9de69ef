import tomllib

import pytest
from textual.color import Color

from tests.ui.driver import control_room
from xreview_tui.config.home import bundled
from xreview_tui.ui.theming import load_themes, read_theme

BUNDLED = ["dark", "colour-blind", "high-contrast", "light", "terminal"]


def own_theme(project, name, content):
    path = project.state / "themes" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def contrast(first, second):
    """As WCAG 2 defines it."""

    def luminance(colour):
        shares = Color.parse(colour).normalized
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in shares]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    low, high = sorted(map(luminance, (first, second)))
    return high / low


@pytest.mark.parametrize(
    ("name", "least"), [("dark", 4.5), ("light", 4.5), ("colour-blind", 4.5), ("high-contrast", 7)]
)
def test_text_can_be_read_on_every_background(name, least):
    theme = read_theme(bundled("themes") / f"{name}.toml").theme
    colours = theme.to_color_system().generate() | theme.variables
    colours["cursor"] = Color.parse(theme.background).blend(Color.parse(theme.primary), 0.25).hex
    for text in ("foreground", "text-primary", "text-success", "text-warning", "text-error"):
        for ground in ("background", "surface", "panel", "cursor"):
            assert contrast(colours[text], colours[ground]) >= least, (text, ground)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('extends = "dark"\nprimary = "#12345"', "primary is not a colour"),
        ('extends = "dark"\nprimary = 7', "primary is not a colour"),
        ('extends = "dark"\nprimry = "red"', "primry is not a theme key. Did you mean primary?"),
        ('extends = "dark"\ndark = "maybe"', "dark has the wrong type"),
        ('extends = "nowhere"', "extends names no bundled theme"),
        ('primary = "red"', "success is missing"),
        ('extends = "dark"\nvariables = 1', "variables is not a table"),
        ('extends = "dark"\nvariables.border = "red; }"', "variables.border is not a colour"),
        ('extends = "dark"\nvariables.link-style = "loud"', "link-style is not a text style"),
        ("primary = ", "line 1"),
    ],
)
def test_a_broken_theme_names_its_file_and_key(project, content, cause):
    path = own_theme(project, "dark.toml", content)
    catalogue = load_themes()
    (warning,) = catalogue.warnings
    assert str(path) in warning and cause in warning
    assert list(catalogue.themes) == BUNDLED and catalogue.themes["dark"].path != path


def test_a_theme_saved_on_windows_reads_like_a_clean_one(project):
    text = 'Extends = "Light"\r\nPRIMARY = " #AA3300"\r\n[Variables]\r\nBorder_Blurred = "Red"\r\n'
    own_theme(project, "My Theme.TOML", text.encode("utf-16"))
    theme = load_themes().themes["my-theme"].theme
    assert (theme.primary, theme.dark) == ("#AA3300", False)
    assert theme.variables["border-blurred"] == "#FF0000"


@pytest.mark.slow
async def test_a_broken_choice_falls_back_and_the_picker_previews_and_saves(project):
    project.configure('author = "human"\n[ui]\ntheme = "mine"\nbell = false\n')
    own_theme(project, "mine.toml", 'extends = "dark"\nerror = "blod"')
    own_theme(
        project,
        "sparse.toml",
        "".join(f'{key} = "red"\n' for key in ("primary", "success", "warning", "error"))
        + 'description = "[@click=app.quit]x[/]"',
    )
    async with control_room(project.context(person=True)) as user:
        await user.sees("'blod'")
        assert user.app.theme == "dark"
        await user.presses("T")
        await user.sees("Themes")
        for name in [*BUNDLED[1:], "sparse"]:
            await user.presses("j")
            await user.waits_until(lambda name=name: user.app.theme == name)
        await user.presses("escape")
        assert user.app.theme == "dark"

        await user.presses("T")
        await user.sees("Themes")
        await user.presses("down", "enter")
        await user.sees("The theme is now colour-blind.")
    saved = tomllib.loads((project.state / "config.toml").read_text())
    assert (saved["author"], saved["ui"]) == ("human", {"theme": "colour-blind", "bell": False})
