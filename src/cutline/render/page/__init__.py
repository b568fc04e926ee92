"""A document as HTML: a page in one file, or a fragment for a notebook."""

from collections.abc import Sequence

from cutline.render.charts import Chart, MatrixChart
from cutline.render.document import Document
from cutline.render.page.slider import Slider, Stop

__all__ = ["Slider", "Stop", "to_fragment", "to_page"]


def to_page(document: Document, charts: Sequence[Chart], sliders: Sequence[Slider] = ()) -> str:
    """A page that works offline, with one slider per model if any are given.

    A slider has its own confusion matrix, so a `MatrixChart`, which cannot follow it, is left out.
    """
    from cutline.render.page.controls import Control
    from cutline.render.page.pictures import Picture
    from cutline.render.page.templating import fill

    pictures = [
        Picture.of(chart, key=f"chart{number}")
        for number, chart in enumerate(charts)
        if not (sliders and isinstance(chart, MatrixChart))
    ]
    controls = [Control.of(slider, pictures) for slider in sliders]
    return fill("page.html", document=document, pictures=pictures, controls=controls)


def to_fragment(document: Document) -> str:
    """The document as tables for `_repr_html_`, in the notebook's own font and colours."""
    from cutline.render.page.templating import fill

    return fill("fragment.html", document=document)
