"""Any lines in one plane, with bands around them and guides to read them against."""

from typing import Any

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from cutline.render.charts import Band, LineChart
from cutline.render.plots.lettering import name_texts
from cutline.render.plots.panel import Panel
from cutline.render.plots.style import COLORS, DASHES, MUTED, Look

_GUIDE_DASHES = ((0, (3, 2)), (0, (1, 1.5)))


def draw_lines(panel: Panel, chart: LineChart) -> None:
    ax, named, others = panel.ax, chart.lines[: len(COLORS)], chart.lines[len(COLORS) :]
    names = name_texts([line.name for line in named])
    over_time = any(line.x.dtype.kind == "M" for line in named)
    for index, (line, color) in enumerate(zip(named, COLORS, strict=False)):
        # A period between two without a value has only its marker to show.
        is_sparse = len(line.x) < 6 or (over_time and np.isnan(line.y).any())
        look: Look = {"ls": DASHES[index % len(DASHES)], "marker": "o" if is_sparse else ""}
        (drawn,) = ax.plot(line.x, line.y, color=color, ms=4, **look)
        panel.legend[drawn] = names[index]
    for line in others:
        (drawn,) = ax.plot(line.x, line.y, color=MUTED, alpha=0.3, lw=0.6, zorder=1.8)
    if others:
        panel.legend[drawn] = f"{len(others):,} more"
    for guide, dashes in zip(chart.guides, _GUIDE_DASHES, strict=False):
        (drawn,) = ax.plot(guide.x, guide.y, color=MUTED, lw=0.9, ls=dashes, zorder=1.9)
        panel.legend[drawn] = guide.name
    for line, color in zip(named, COLORS, strict=False):
        if line.band is not None:
            draw_band(panel, line.band, color, chart.band_name)
    if over_time:
        # In UTC, which leaves the times as they are, whatever zone Matplotlib is set to.
        locator = AutoDateLocator("UTC", minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, "UTC"))  # type: ignore[no-untyped-call]
    ax.set_ylim(*chart.y_range)
    ax.grid(visible=True)
    panel.label(title=chart.title, x=chart.x, y=chart.y)


def draw_band(panel: Panel, band: Band, color: Any, name: str) -> None:
    """Only the first of several is in the legend."""
    # A band at a single place has only its edge to show.
    edge = 4 if len(band.x) == 1 else 0
    drawn = panel.ax.fill_between(*band, color=color, alpha=0.16, linewidth=edge, zorder=1.5)
    if name not in panel.legend.values():
        panel.legend[drawn] = name
