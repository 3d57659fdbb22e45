"""The style sheet, with its colours written out: slide programs do not know CSS variables."""

import re
from functools import cache
from importlib.resources import files
from typing import Literal

Theme = Literal["light", "dark", "auto"]
_OF_A_COLOUR = """\
.gpulab-svg .NAME, .gpulab-svg text.NAME { fill: var(--NAME); }
.gpulab-svg .edge-NAME { stroke: var(--NAME); }
"""


@cache
def asset(name: str) -> str:
    """The text of a file in static/."""
    return files("gpulab.views.render").joinpath("static", name).read_text(encoding="utf-8")


@cache
def palette(theme: Literal["light", "dark"]) -> dict[str, str]:
    """Each colour's name and value."""
    light, dark = re.findall(r"\{\s+--[^}]*\}", asset("picture.css"))
    return dict(re.findall(r"--([\w-]+): (#\w+)", light if theme == "light" else dark))


@cache
def sheet() -> str:
    """picture.css, with the classes of each colour."""
    classes = (_OF_A_COLOUR.replace("NAME", name) for name in palette("light"))
    return asset("picture.css") + "".join(classes)


def _written_out(rules: str, colours: dict[str, str]) -> str:
    return re.sub(r"var\(--([\w-]+)\)", lambda name: colours[name[1]], rules).replace(".gpulab-svg ", "")


def style(classes: set[str], theme: Theme) -> str:
    """The rules that these classes need. "auto" follows the page that shows the picture."""
    rules = re.findall(r"^\.gpulab-svg (?:text|\.).*", sheet(), re.MULTILINE)
    needed = "".join(rule for rule in rules if set(re.findall(r"\.([\w-]+)", rule.split("{")[0])) <= classes)
    light, dark = _written_out(needed, palette("light")), _written_out(needed, palette("dark"))
    return {"light": light, "dark": dark, "auto": f"{light}@media (prefers-color-scheme: dark) {{{dark}}}"}[theme]
