"""The confusion matrix, shaded by each cell's share of its actual class."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm, to_rgba
from matplotlib.ticker import PercentFormatter

from cutline.formulas.counts import ratio
from cutline.render.charts import MatrixChart
from cutline.render.plots.lettering import literal, name_texts, overhang
from cutline.render.plots.panel import Panel
from cutline.render.plots.style import BLUE, MUTED, Look, ink
from cutline.render.text import cell_width, count_text, wrap
from cutline.types import Floats

# From clear to solid, so that it suits a light or a dark background.
_SHADES = LinearSegmentedColormap.from_list("shares", [to_rgba(BLUE, 0.03), to_rgba(BLUE)])
_ON_SOLID = "#fdfdfd"  # Not the paper's white, which a dark page replaces.
_SMALLEST_TEXT = 5.5  # Points.
_CHARACTER_WIDTH = 0.64  # As a share of the font size.
_SHORTEST_LINE = 9  # In characters. With less room than this, names are turned and not wrapped.


def matrix_side(chart: MatrixChart) -> float:
    """The inches that give room for numbers in up to 25 classes, and for names in up to 150."""
    classes = len(chart.labels)
    cells = max(0.4 * classes, 2.2) if classes <= 25 else min(max(0.11 * classes, 8), 17)
    return 1.8 + cells + _overhang(chart.labels)


def draw_matrix(panel: Panel, chart: MatrixChart) -> None:
    ax = panel.ax
    shares = np.nan_to_num(ratio(chart.counts, chart.counts.sum(axis=1, keepdims=True)))
    # The square root keeps rare confusions visible beside a strong diagonal.
    image = ax.imshow(shares, cmap=_SHADES, norm=PowerNorm(0.5, 0, 1), interpolation="nearest")
    side = min(panel.inches())
    cell = max(side - _overhang(chart.labels), side / 2) * 72 / len(chart.labels)
    _name_classes(ax, chart.labels, cell)
    if _write_cells(ax, chart, shares, cell):
        panel.label(title=chart.title, x="Predicted", y="Actual (shares are of each row)")
    else:
        panel.label(title=chart.title, x="Predicted", y="Actual")
        key = ax.figure.colorbar(image, cax=ax.inset_axes((1.02, 0.6, 0.015, 0.4)))
        key.set_ticks([0, 0.01, 0.1, 0.25, 0.5, 1])
        key.ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        key.set_label("Share of the actual class")
    # Lines every ten classes lead the eye from a far cell to its names.
    for edge in np.arange(10, len(chart.labels) - 5, 10) - 0.5:
        for rule in (ax.axhline, ax.axvline):
            rule(edge, color=MUTED, alpha=0.3, linewidth=0.5)
    ax.spines[:].set_visible(False)
    ax.grid(visible=False)


def _overhang(labels: Sequence[str]) -> float:
    """A few classes' names wrap."""
    return overhang(name_texts(labels)) if len(labels) > 3 else 0


def _name_classes(ax: Axes, labels: Sequence[str], cell: float) -> None:
    """Name every class, or every nth where the names would collide."""
    stride = math.ceil(_SMALLEST_TEXT / (0.9 * cell))
    size = min(8.5, 0.9 * cell * stride)
    ticks = range(0, len(labels), stride)
    names = name_texts(labels)[::stride]
    room = int(0.9 * cell * stride / (_CHARACTER_WIDTH * size))
    fits_level = room >= min(max(map(cell_width, names)), _SHORTEST_LINE)
    if fits_level:
        names = ["\n".join(wrap(name, room, split_ascii=True)) for name in names]
    look = literal(*names)
    ax.set_xticks(ticks, names, fontsize=size, rotation=0 if fits_level else 90, **look)
    ax.set_yticks(ticks, names, fontsize=size, **look)
    ax.tick_params(length=0)


def _write_cells(ax: Axes, chart: MatrixChart, shares: Floats, cell: float) -> bool:
    """Write the counts if they fit, with the shares if those fit too. Says if the shares did."""
    if cell < 2.5 * _SMALLEST_TEXT:
        return False
    counts = {at: count_text(count) for at, count in np.ndenumerate(chart.counts)}
    room = 0.85 * cell / _CHARACTER_WIDTH
    longest = max(map(len, counts.values()))
    has_shares = room / max(longest, len("99.9%")) >= 7
    size = min(11, room / max(longest, len("99.9%") if has_shares else 3))
    if size < _SMALLEST_TEXT:
        return False
    for (row, column), text in counts.items():
        share = float(shares[row, column])
        if share == 0 and len(shares) > 4:
            continue
        color = _ON_SOLID if share > 0.6 else ink()
        look: Look = {"color": color, "ha": "center", "va": "center", "in_layout": False}
        lines = [(text, size, 0.0)]
        if has_shares:
            lines = [(text, size, 0.5 * size), (_share_text(share), 0.8 * size, -0.7 * size)]
        for line, fontsize, rise in lines:
            at = (column, row)
            ax.annotate(line, at, (0, rise), textcoords="offset points", fontsize=fontsize, **look)
    return has_shares


def _share_text(share: float) -> str:
    """A percentage that rounding never turns into all or none."""
    if share in (0, 1):
        return f"{share:.0%}"
    return "<0.1%" if share < 0.001 else ">99.9%" if share > 0.999 else f"{share:.1%}"
