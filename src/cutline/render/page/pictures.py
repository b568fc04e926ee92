"""Charts as inline SVG that takes its colours from the page."""

import io
import math
import re
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure

from cutline.formulas.counts import Counts
from cutline.render.charts import Chart, MatrixChart
from cutline.render.page.packing import packed_numbers
from cutline.render.plots.figure import LARGE, chart_size, draw_on
from cutline.render.plots.panel import Panel, Track
from cutline.render.plots.style import BLUE, FAINT, INK, MUTED, PAPER, VERMILION, house_style
from cutline.render.text import printable
from cutline.types import Floats

_POINTS_PER_INCH = 72  # SVG's unit here, and so the figure's resolution.
_SETTINGS = {"path.simplify_threshold": 0.25}
_THEMED = {
    INK: "var(--ink)",
    MUTED: "var(--muted)",
    FAINT: "var(--faint)",
    PAPER: "var(--paper)",
    BLUE: "var(--blue)",
    VERMILION: "var(--vermilion)",
}
_COLOR = re.compile(r"#[0-9a-f]{6}\b")
_FONT_FAMILY = re.compile(r"font-family: [^;]*;? ?")
_COORDINATE_TAIL = re.compile(r"(?<=\.\d\d)\d+")


@dataclass(frozen=True, eq=False)
class Picture:
    """A drawn chart, which still knows where any threshold lies on it."""

    chart: Chart
    svg: Markup
    width: float
    """In points, as are all places in the picture."""
    height: float
    panel: Panel

    @classmethod
    def of(cls, chart: Chart, key: str) -> "Picture":
        """`key` keeps the ids in this picture apart from the rest of the page's."""
        drawing = io.StringIO()
        with house_style(_SETTINGS | {"svg.hashsalt": key}, svg=True):
            figure = Figure(chart_size(chart), dpi=_POINTS_PER_INCH, layout="constrained")
            panel = draw_on(figure.add_subplot(), chart)
            figure.savefig(drawing, format="svg", dpi=110, transparent=True)
        width, height = figure.bbox.size
        return cls(chart, _inline(drawing.getvalue()), width, height, panel)

    @property
    def is_wide(self) -> bool:
        return self.width > LARGE * _POINTS_PER_INCH

    @property
    def plot_box(self) -> dict[str, float]:
        x, y, width, height = self.panel.ax.bbox.bounds
        box = {"x": x, "y": self.height - y - height, "width": width, "height": height}
        return {name: round(float(value), 2) for name, value in box.items()}

    @property
    def cells(self) -> dict[str, object] | None:
        """What `cells.js` reads of a confusion matrix."""
        if not isinstance(chart := self.chart, MatrixChart):
            return None
        return {"labels": [*map(printable, chart.labels)], "counts": packed_numbers(chart.counts)}

    def places(self, track: Track, thresholds: Floats, counts: Counts) -> list[str]:
        """Each threshold's marker as "x y", or "" where its value is undefined."""
        ax = self.panel.ax
        transform = ax.get_xaxis_transform() if track.is_rule else ax.transData
        data = np.column_stack(np.broadcast_arrays(*track.locate(thresholds, counts)))
        return [
            f"{x:.1f} {self.height - y:.1f}" if math.isfinite(x + y) else ""
            for x, y in transform.transform(data).tolist()
        ]


def themed(css: str) -> str:
    """Replace the fixed colours that must change in dark mode with the page's variables."""
    return _COLOR.sub(lambda color: _THEMED.get(color[0], color[0]), css)


def _inline(document: str) -> Markup:
    """What is inside an SVG file's root, less whatever would leak into or clash with the page."""
    root = ElementTree.fromstring(document)
    for element in list(root.iter()):
        element.tag = _local(element.tag)
        element.attrib = {_local(name): value for name, value in element.attrib.items()}
        element[:] = [child for child in element if _local(child.tag) not in ("metadata", "style")]
        element.tail = None
        if element.tag != "text":
            element.text = None
        if element.tag == "g":
            element.attrib.pop("id", None)
        if css := element.get("style"):
            element.set("style", themed(_FONT_FAMILY.sub("", css)))
        if path := element.get("d"):
            element.set("d", " ".join(_COORDINATE_TAIL.sub("", path).split()))
    return Markup("".join(ElementTree.tostring(child, encoding="unicode") for child in root))


def _local(name: str) -> str:
    """A name without its XML namespace, which HTML does not use."""
    return name.rpartition("}")[2]
