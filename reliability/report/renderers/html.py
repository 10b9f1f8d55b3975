"""One HTML file that needs no network and runs no script, or a fragment for a notebook."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from reliability.report.charts.images import inline_svg
from reliability.report.document import Document, visible


def render_html(document: Document, *, fragment: bool = False) -> str:
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else visible(str(value)),
    )
    template = files(__package__).joinpath("report.html").read_text("utf-8")
    return environment.from_string(template).render(
        document=document,
        sections=document.shown("report"),
        fragment=fragment,
        kind=lambda block: type(block).__name__,
        svg=lambda chart: Markup(inline_svg(chart)),
    )
