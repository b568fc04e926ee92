"""A document as HTML: a page in one file, or a fragment for a notebook."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from cutline.render.charts import Chart, MatrixChart, Slider
from cutline.render.document import Document, Matrix
from cutline.render.text import printable

if TYPE_CHECKING:
    from jinja2 import Environment

__all__ = ["Slider", "to_fragment", "to_page"]


def to_page(document: Document, charts: Sequence[Chart], sliders: Sequence[Slider] = ()) -> str:
    """A page that works offline, with one slider per model if any are given.

    A slider has its own confusion matrix, so a `MatrixChart`, which cannot follow it, is left out.
    """
    from cutline.render.page.controls import Control
    from cutline.render.page.pictures import Picture

    pictures = [
        Picture.of(chart, key=f"chart{number}")
        for number, chart in enumerate(charts)
        if not (sliders and isinstance(chart, MatrixChart))
    ]
    controls = [Control.of(slider, pictures) for slider in sliders]
    moving = [x for x in pictures if any(on is x for each in controls for on, _ in each.markers)]
    still = [picture for picture in pictures if picture not in moving]
    template = _templates().get_template("page.html")
    return template.render(document=document, controls=controls, moving=moving, still=still)


def to_fragment(document: Document) -> str:
    """The document as tables for `_repr_html_`, in the notebook's own font and colours."""
    return _templates().get_template("fragment.html").render(document=document)


@cache
def _templates() -> "Environment":
    """The templates, which escape every value on its way in."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("cutline.render.page"),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["matrix"] = lambda block: isinstance(block, Matrix)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment


def _as_text(value: object) -> object:
    is_markup = hasattr(value, "__html__")
    return printable(value) if isinstance(value, str) and not is_markup else value
