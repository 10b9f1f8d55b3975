"""A chart as the bytes of a file, or as SVG to stand inside a page."""

import warnings
from collections.abc import Iterator
from dataclasses import fields, is_dataclass, replace
from functools import cache
from io import BytesIO
from typing import Any
from xml.etree import ElementTree

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from reliability.core.errors import require_choice
from reliability.render.document import Chart, visible

IMAGE_FORMATS = ("svg", "png", "pdf")
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "reliability",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e3e6ea",
    "legend.fontsize": 9.5,
    "savefig.dpi": 200,
}
# A chart of this width has text of 11 px on a phone.
_NARROW_INCHES = 4.2
# Without dates, the same chart has the same bytes.
_UNDATED: dict[str, dict[str, Any]] = {
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
    "png": {},
}
_DEFAULT = "DejaVu Sans"
_NO_FONT = "No installed font has the characters shown as U+ codes. The SVG format keeps them."


def image(chart: Chart, format: str, *, narrow: bool = False) -> bytes:
    from matplotlib import style

    from reliability.render.charts.draw import GREY, draw

    require_choice("chart_format", format, IMAGE_FORMATS)
    file = BytesIO()
    fonts: dict[Any, Any] = {}
    if format != "svg":
        chart, fonts["font.family"] = with_fonts(chart)
    with style.context(["default", _STYLE, fonts]), warnings.catch_warnings():
        if format == "svg":  # a browser has fonts that Matplotlib lacks
            warnings.filterwarnings("ignore", "Glyph")
        figure = draw(chart.plot)
        if narrow:
            figure.set_figwidth(_NARROW_INCHES)
            warnings.filterwarnings("ignore", "constrained_layout not applied")
        if chart.stamp:
            figure.text(0, 0, chart.stamp, fontsize=8, color=GREY, va="top")
        figure.savefig(file, format=format, metadata=_UNDATED[format], bbox_inches="tight")
    return file.getvalue()


def inline_svg(chart: Chart, *, narrow: bool = False) -> str:
    """Scales with the page, has a text alternative, and shares no id with another chart."""
    root = ElementTree.fromstring(image(chart, "svg", narrow=narrow))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        if element.tag == "style":
            element.text = ""
        element.attrib = {
            name.rpartition("}")[2]: _scoped(
                name, value, f"{chart.name}-narrow" if narrow else chart.name
            )
            for name, value in element.items()
        }
    del root.attrib["width"], root.attrib["height"]
    root.attrib |= {"role": "img", "aria-label": visible(f"{chart.title} {chart.description}")}
    return ElementTree.tostring(root, encoding="unicode", method="html")


def _scoped(attribute: str, value: str, name: str) -> str:
    if attribute == "id":
        return f"{name}-{value}"
    if attribute.endswith("href"):
        return value.replace("#", f"#{name}-")
    return value.replace("url(#", f"url(#{name}-").replace("'DejaVu Sans'", "'DejaVu Sans', Arial")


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
