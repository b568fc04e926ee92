"""One chart's Axes, with the labels, legend and movable markers that every chart needs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation

from cutline.formulas.counts import Counts
from cutline.render.charts import Point
from cutline.render.plots.lettering import lines_of, literal
from cutline.render.plots.style import Look
from cutline.render.text import cell_width, printable
from cutline.types import Values

_CELLS_PER_INCH = 13  # Of legend text, at its widest.
_TITLE_SCALE = 1.3
_LEGEND_KEY_CELLS = 7
LINE_INCHES = 0.16
_LEGEND_DROP_INCHES = 0.52  # Clear of the tick labels and the axis label.


class Track(NamedTuple):
    """Where a model's marker lies at any threshold, so that a slider can move it."""

    model: str
    color: str
    locate: Callable[[Values, Counts], tuple[Values, Values]]
    """From thresholds and their counts to x and y, in data coordinates."""
    is_rule: bool = False
    """A vertical line, rather than a ring."""


@dataclass
class Panel:
    ax: Axes
    tracks: list[Track] = field(default_factory=list)
    legend: dict[Artist, str] = field(default_factory=dict)

    def label(self, *, title: str, x: str, y: str = "", margin: float = 0) -> None:
        """`margin` is the inches that long names beside the plot will take from its width."""
        width, height = self.inches()
        labels: list[tuple[Callable[..., object], str, float]] = [
            (self.ax.set_title, title, (width - margin) / _TITLE_SCALE),
            (self.ax.set_xlabel, x, width - margin),
            (self.ax.set_ylabel, y, height),
        ]
        for write, text, inches in labels:
            lines = lines_of(text, inches * _CELLS_PER_INCH)
            write("\n".join(lines), **literal(*lines))

    def inches(self) -> tuple[float, float]:
        """The width and height of the plot, before any layout engine adjusts them."""
        box = self.ax.get_window_extent()
        return box.width / self.ax.figure.dpi, box.height / self.ax.figure.dpi

    def dot(self, x: Values, y: Values, color: Any, **overrides: Any) -> Artist:
        """A marker, with an edge that lifts it off the line beneath."""
        look: Look = {"marker": "o", "ms": 7, "mec": self.ax.get_facecolor()}
        (dot,) = self.ax.plot(x, y, color=color, linestyle="", zorder=4, **look | overrides)
        return dot

    def show_legend(self) -> None:
        """Under the plot, where it hides nothing; inside if no layout engine would make room."""
        if not self.legend:
            return
        figure = self.ax.figure
        place: Look = {"loc": "best"}
        if figure.figure.get_layout_engine() is not None:
            inches = _LEGEND_DROP_INCHES + LINE_INCHES * self.ax.get_xlabel().count("\n")
            drop = ScaledTranslation(0, -inches, figure.dpi_scale_trans)
            place = {
                "loc": "upper left",
                "bbox_to_anchor": (0, 0),
                "bbox_transform": self.ax.transAxes + drop,
                "ncols": self._legend_columns(),
                "frameon": False,
                "borderpad": 0,
                "borderaxespad": 0,
                "columnspacing": 1.4,
            }
        # A name keeps its line, and its figures in brackets go on the next.
        texts = [
            "\n(".join(text.rsplit(" (", 1)) if cell_width(text) > self._room else text
            for text in self.legend.values()
        ]
        legend = self.ax.legend(list(self.legend), texts, **place)
        for text in legend.get_texts():
            text.set(**literal(text.get_text()))

    def _legend_columns(self) -> int:
        """The most columns that fit under the plot."""
        widths = [cell_width(text) + _LEGEND_KEY_CELLS for text in self.legend.values()]
        for columns in range(len(widths), 1, -1):
            if sum(map(max, np.array_split(widths, columns))) <= self._room + _LEGEND_KEY_CELLS:
                return columns
        return 1

    @property
    def _room(self) -> int:
        """For a line of the legend, in characters."""
        return max(int(self.inches()[0] * _CELLS_PER_INCH), 20)


def cut_text(cut: Point) -> str:
    return f"Threshold {printable(cut.text) or format(cut.threshold, 'g')}"
