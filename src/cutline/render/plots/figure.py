"""Send each chart to the code that draws it, and lay several out as one figure."""

from collections.abc import Callable, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cutline.render import charts as kinds
from cutline.render.charts import Chart
from cutline.render.plots.dots import dots_height, draw_dots
from cutline.render.plots.lines import draw_lines
from cutline.render.plots.matrix import draw_matrix, matrix_side
from cutline.render.plots.panel import Panel
from cutline.render.plots.pr_and_roc import draw_precision_recall, draw_roc, legend_height
from cutline.render.plots.score_axis import draw_cost, draw_metrics, draw_scores

WIDTH, HEIGHT = 4.6, 4.0
"""The inches that most charts take."""
LARGE = 6.2
"""The inches beyond which a chart needs a row to itself."""

_DRAWERS: dict[type[Chart], Callable[[Panel, Any], None]] = {
    kinds.ThresholdChart: draw_metrics,
    kinds.CostChart: draw_cost,
    kinds.ScoreChart: draw_scores,
    kinds.PrecisionRecallChart: draw_precision_recall,
    kinds.RocChart: draw_roc,
    kinds.MatrixChart: draw_matrix,
    kinds.DotChart: draw_dots,
    kinds.LineChart: draw_lines,
}


def draw_on(ax: Axes, chart: Chart) -> Panel:
    panel = Panel(ax)
    _DRAWERS[type(chart)](panel, chart)
    panel.show_legend()
    return panel


def chart_size(chart: Chart) -> tuple[float, float]:
    """The width and height in inches at which the chart reads well."""
    match chart:
        case kinds.MatrixChart():
            side = matrix_side(chart)
            return max(side, WIDTH), max(side, HEIGHT)
        case kinds.DotChart():
            return WIDTH, dots_height(chart)
        case kinds.PrecisionRecallChart() | kinds.RocChart():
            return WIDTH, HEIGHT + legend_height(chart.sweeps)
        case kinds.LineChart():
            return WIDTH, HEIGHT + legend_height(chart.lines)
        case _:
            return WIDTH, HEIGHT


def compose(charts: Sequence[Chart]) -> Figure:
    """A grid of the usual-sized charts, then a row for each that needs more room."""
    large = [chart for chart in charts if max(chart_size(chart)) > LARGE]
    usual = [chart for chart in charts if max(chart_size(chart)) <= LARGE]
    across = 2 if len(usual) == 4 else min(max(len(usual), 1), 3)
    rows = [usual[start : start + across] for start in range(0, len(usual), across)]
    columns = [across] * len(rows) + [1] * len(large)
    rows += [[chart] for chart in large]

    heights = [max(chart_size(chart)[1] for chart in row) for row in rows]
    width = max(len(row) * chart_size(chart)[0] for row in rows for chart in row)
    figure = Figure(figsize=(width, sum(heights)), layout="constrained")
    strips = figure.subfigures(len(rows), squeeze=False, height_ratios=heights)
    for strip, row, count in zip(strips.flat, rows, columns, strict=True):
        grid = strip.add_gridspec(1, count)
        for column, chart in enumerate(row):
            draw_on(strip.add_subplot(grid[column]), chart)
    return figure
