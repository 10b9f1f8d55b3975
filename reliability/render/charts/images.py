"""A chart as the bytes of a file, or as SVG to stand inside a page."""

import warnings
from io import BytesIO
from typing import Any
from xml.etree import ElementTree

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


def image(chart: Chart, format: str, *, narrow: bool = False) -> bytes:
    from matplotlib import style

    from reliability.render.charts.draw import GREY, draw
    from reliability.render.charts.fonts import with_fonts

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
