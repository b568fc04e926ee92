"""Charts drawn with Matplotlib, which is loaded only when something is drawn."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cutline.errors import InputError
from cutline.render.output import atomic
from cutline.types import FilePath

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from cutline.render.charts import Chart

# Each format, with the metadata to leave out so that the same charts give the same bytes.
_FORMATS: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}


def check_figure_path(path: FilePath) -> str:
    """The format that the path's ending asks for. Raises `InputError` if there is none."""
    ending = Path(path).suffix.lower().removeprefix(".")
    if ending not in _FORMATS:
        endings = ", ".join(f".{name}" for name in _FORMATS)
        raise InputError(f"Cannot save a plot as {str(path)!r}. End its name in one of: {endings}.")
    return ending


def draw(chart: "Chart", ax: "Axes | None" = None) -> "Axes":
    """Draw on `ax` in the caller's Matplotlib style, or on a new pyplot figure in cutline's."""
    from cutline.render.plots.figure import chart_size, draw_on
    from cutline.render.plots.style import PAPER, house_style

    if ax is not None:
        draw_on(ax, chart)
        return ax

    from matplotlib import pyplot

    # Outside the style, which would undo the settings a notebook's backend makes as it starts.
    figure = pyplot.figure(figsize=chart_size(chart), layout="constrained", facecolor=PAPER)
    with house_style():
        return draw(chart, figure.add_subplot())


def save_figure(charts: Sequence["Chart"], path: FilePath, dpi: float = 200) -> None:
    """Write the charts as one figure, in PNG, SVG or PDF. Needs no display."""
    ending = check_figure_path(path)
    from cutline.render.plots.figure import compose
    from cutline.render.plots.style import house_style

    with house_style(), atomic(path) as file:
        compose(charts).savefig(file, format=ending, dpi=dpi, metadata=_FORMATS[ending])
