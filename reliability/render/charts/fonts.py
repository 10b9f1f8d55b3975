"""Fonts for the characters that Matplotlib's own font lacks, such as those of Chinese names."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass, replace
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from reliability.render.document import Chart

_DEFAULT = "DejaVu Sans"
_NO_FONT = "No installed font has the characters shown as U+ codes. The SVG format keeps them."


def with_fonts(chart: Chart) -> tuple[Chart, list[str]]:
    """A chart that can be drawn without empty boxes, and the font families to draw it in.

    A character that no installed font has is spelled as its code point, and the chart says so.
    """
    default = FT2Font(font_manager.findfont(_DEFAULT))
    lacking = {c for c in set(repr(chart.plot)) if not default.get_char_index(ord(c))}
    families = [_DEFAULT]
    for path, font in _installed() if lacking else ():
        if found := {c for c in lacking if font.get_char_index(ord(c))}:
            families.append(_registered(path, font.family_name))
            if not (lacking := lacking - found):
                break
    if lacking:
        codes = {ord(c): f"U+{ord(c):04X} " for c in lacking}
        stamp = f"{chart.stamp}\n{_NO_FONT}".strip()
        chart = replace(chart, plot=_translated(chart.plot, codes), stamp=stamp)
    return chart, families


def _installed() -> Iterator[tuple[str, FT2Font]]:
    """The system's fonts that scale, with the plain sans-serif ones first."""

    def plainness(path: str) -> tuple[bool, bool, str]:
        return "sans" not in path.lower(), "regular" not in path.lower(), path

    for path in sorted(font_manager.findSystemFonts(), key=plainness):
        try:
            font = FT2Font(path)
        except (OSError, RuntimeError):
            continue
        # A font of last resort has a box for every character.
        if font.scalable and not font.num_fixed_sizes and "resort" not in font.family_name.lower():
            yield path, font


@cache
def _registered(path: str, family: str) -> str:
    """Matplotlib's list of fonts is a cache, which lacks any that were installed since."""
    font_manager.fontManager.addfont(path)
    return family


def _translated(part: Any, codes: dict[int, str]) -> Any:
    """A plot, or any part of one, with characters replaced in all its text."""
    if isinstance(part, str):
        return part.translate(codes)
    if is_dataclass(part) and not isinstance(part, type):
        changes = {f.name: _translated(getattr(part, f.name), codes) for f in fields(part)}
        return replace(part, **changes)
    if isinstance(part, list | tuple):
        members = [_translated(member, codes) for member in part]
        return part._make(members) if hasattr(part, "_make") else members
    return part
