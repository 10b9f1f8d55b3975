"""One HTML file that needs no network, or a fragment for a notebook.

A page with listings has one script, which its policy allows by hash. The script is the same for
every report: users' text reaches it only as JSON, and the page only as text nodes.
"""

import re
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup, escape

from reliability.render.charts.images import inline_svg
from reliability.render.charts.kinds import Heat
from reliability.render.document import (
    RIGHT_TO_LEFT,
    Document,
    Excerpt,
    Listing,
    Marked,
    visible,
    visible_lines,
)
from reliability.render.renderers.page_data import page_data

_SCRIPTS = ("elements.js", "listing.js", "choices.js", "answers.js", "sheet.js", "start.js")


def render_html(document: Document, *, fragment: bool = False) -> str:
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else visible(str(value)),
    )
    environment.filters["line"] = lambda text: _isolated(visible(text))
    environment.filters["lines"] = _whole_cell
    sections = document.shown("report")
    listed = any(isinstance(block, Listing) for section in sections for block in section.blocks)
    script = "\n".join(map(_asset, _SCRIPTS)) if listed and not fragment else ""
    return environment.from_string(_asset("report.html")).render(
        document=document,
        sections=sections,
        fragment=fragment,
        style=Markup(_asset("report.css") + ("" if fragment else _asset("page.css"))),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        kind=lambda block: "Listing" if isinstance(block, Listing) else type(block).__name__,
        svg=lambda chart, narrow=False: Markup(inline_svg(chart, narrow=narrow)),
        # A grid of figures cannot be drawn narrower, so on a phone it scrolls.
        narrows=lambda chart: not fragment and not isinstance(chart.plot, Heat),
        data=lambda listing, rows: Markup(page_data(listing, rows)),
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _whole_cell(text: str) -> Markup:
    if isinstance(text, Marked):
        # The bars keep the spaces at a part's ends, which `visible` would drop.
        parts = (_isolated(visible(f"|{part}|")[1:-1]) for part in text.parts)
        return Markup('<span dir="auto">{}<mark>{}</mark>{}</span>').format(*parts)
    return _isolated(visible_lines(text.whole if isinstance(text, Excerpt) else text))


def _isolated(text: str) -> Markup:
    """Escaped text, in which right-to-left words cannot displace the figures beside them."""
    return Markup(re.sub(RIGHT_TO_LEFT, r"<bdi>\g<0></bdi>", str(escape(text))))
