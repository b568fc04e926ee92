"""Charts drawn with Matplotlib, which is loaded only when something is drawn."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cutline.render.charts import Chart
from cutline.render.output import atomic, check_output
from cutline.types import FilePath

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Each format, with the metadata to leave out so that the same charts give the same bytes.
_FORMATS: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}


def draw(chart: Chart, ax: "Axes | None" = None) -> "Axes":
    """Draw on `ax` in the caller's Matplotlib style, or on a new pyplot figure in cutline's."""
    from cutline.render.plots.figure import chart_size, draw_on
    from cutline.render.plots.style import DRAWING, PAPER, house_style

    with DRAWING:
        if ax is not None:
            return draw_on(ax, chart).ax

        from matplotlib import pyplot

        # Outside the style, which would undo the settings a notebook's backend makes as it starts.
        figure = pyplot.figure(figsize=chart_size(chart), layout="constrained", facecolor=PAPER)
        with house_style():
            return draw_on(figure.add_subplot(), chart).ax


def save_figure(charts: Sequence[Chart], path: FilePath, dpi: float = 200) -> None:
    """Write the charts as one figure, in PNG, SVG or PDF. Needs no display."""
    check_output(path, "plot")
    ending = Path(path).suffix.lower().removeprefix(".")
    from cutline.render.plots.figure import compose
    from cutline.render.plots.style import house_style

    with house_style(svg=ending == "svg"), atomic(path) as file:
        compose(charts).savefig(file, format=ending, dpi=dpi, metadata=_FORMATS[ending])
