"""The precision-recall and ROC curves, for one model or several."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from cutline.formulas.counts import Counts, f1_from, false_positive_rate, precision, recall
from cutline.render.charts import Line, Point, PrecisionRecallChart, RocChart, Sweep
from cutline.render.plots.lettering import name_texts
from cutline.render.plots.lines import draw_band
from cutline.render.plots.panel import Panel, Track, cut_text
from cutline.render.plots.style import COLORS, DASHES, MUTED, Look, ink
from cutline.render.text import cell_width
from cutline.types import Floats, Values

_ISO_F1 = (0.2, 0.4, 0.6, 0.8)
# What is only background is drawn coarsely, to keep vector files small.
_STOPS_IN_SHADING = 500
_STOPS_IN_GREY_CURVES = 6000  # Shared among them all.


@dataclass(frozen=True)
class _Plane:
    """What differs between the two kinds of curve."""

    x: Callable[[Counts], Values]
    y: Callable[[Counts], Values]
    drawstyle: str
    area_name: str
    area: Callable[[Sweep], tuple[float, float, float]]
    """With its interval."""
    metrics: tuple[str, str]

    def locate(self, _thresholds: Values, counts: Counts) -> tuple[Values, Values]:
        return self.x(counts), self.y(counts)

    def path(self, sweep: Sweep) -> tuple[Floats, Floats]:
        x, y = self.locate(sweep.thresholds, sweep.counts())
        defined = ~np.isnan(x + y)
        x, y = x[defined], y[defined]
        if not x.size:
            return x, y
        # Steps start level with their first point, and straight lines at the origin.
        return np.r_[0, x], np.r_[0 if self.drawstyle == "default" else y[0], y]


# Steps enclose the average precision, which straight lines would overstate.
_PR = _Plane(
    recall,
    precision,
    "steps-pre",
    "AP",
    lambda sweep: (sweep.average_precision, *sweep.average_precision_interval),
    ("recall", "precision"),
)
_ROC = _Plane(
    false_positive_rate,
    recall,
    "default",
    "AUC",
    lambda sweep: (sweep.roc_auc, *sweep.roc_auc_interval),
    ("fpr", "recall"),
)


def legend_height(curves: Sequence[Sweep] | Sequence[Line]) -> float:
    """The extra inches that the names of several curves take. A long one has two lines."""
    long = sum(cell_width(curve.name) > 16 for curve in curves[: len(COLORS)])
    return 0.18 * (min(max(len(curves) - 1, 0), len(COLORS)) + long)


def draw_precision_recall(panel: Panel, chart: PrecisionRecallChart) -> None:
    ax, sweeps = panel.ax, chart.sweeps
    _draw_iso_f1(ax)
    _draw_curves(panel, sweeps, _PR, bands=chart.bands)
    if len(sweeps) == 1 and not chart.bands:
        outline = _thin(*_PR.path(sweeps[0]), _STOPS_IN_SHADING)
        ax.fill_between(*outline, step="pre", color=COLORS[0], alpha=0.08, linewidth=0)
    # Flagging every row scores the share of positives. Classes each have their own, so get no line.
    chances = [precision(sweep.counts())[-1] for sweep in sweeps]
    if chances and np.allclose(chances, chances[0]):
        _draw_chance(panel, [chances[0]] * 2, f"Chance {chances[0]:.3g}")
    for sweep, color in zip(sweeps, COLORS, strict=False):
        if sweep.cut:
            _draw_intervals(ax, sweep.cut, color if len(sweeps) > 1 else ink())
    knees = [_PR.locate(None, sweep.knee.counts) for sweep in sweeps[: len(COLORS)] if sweep.knee]
    if knees:
        hollow = {"marker": "D", "mfc": "none", "mec": ink()}
        x, y = zip(*knees, strict=True)
        panel.legend[panel.dot(x, y, ink(), **hollow)] = "Knee"
    panel.label(title=chart.title, x="Recall", y="Precision")


def draw_roc(panel: Panel, chart: RocChart) -> None:
    _draw_curves(panel, chart.sweeps, _ROC, bands=chart.bands)
    _draw_chance(panel, [0, 1], "Chance")
    panel.ax.grid(visible=True)
    panel.label(title=chart.title, x="False positive rate", y="True positive rate (recall)")


def _draw_curves(panel: Panel, sweeps: Sequence[Sweep], plane: _Plane, *, bands: bool) -> None:
    ax = panel.ax
    named, others = sweeps[: len(COLORS)], sweeps[len(COLORS) :]
    names = name_texts([sweep.name for sweep in named])
    for index, (sweep, color) in enumerate(zip(named, COLORS, strict=False)):
        dashes = DASHES[index % len(DASHES)]
        (line,) = ax.plot(*plane.path(sweep), color=color, ls=dashes, drawstyle=plane.drawstyle)
        panel.legend[line] = _curve_text(names[index], sweep, plane)
        panel.tracks.append(Track(sweep.name, color, plane.locate))
        if sweep.cut:
            dot = panel.dot(*plane.locate(None, sweep.cut.counts), color if sweeps[1:] else ink())
            if len(sweeps) == 1:
                panel.legend[dot] = cut_text(sweep.cut)
    if len(sweeps) > 1 and any(sweep.cut for sweep in named):
        panel.legend[panel.dot([], [], MUTED)] = "At its threshold"
    for sweep, color in zip(named if bands else (), COLORS, strict=False):
        assert sweep.band is not None
        draw_band(panel, sweep.band(*plane.metrics), color, "Intervals at each threshold")
    for sweep in others:
        x, y = _thin(*plane.path(sweep), max(_STOPS_IN_GREY_CURVES // len(others), 20))
        grey: Look = {"color": MUTED, "alpha": 0.3, "linewidth": 0.6, "zorder": 1.8}
        (line,) = ax.plot(x, y, drawstyle=plane.drawstyle, **grey)
    if others:
        panel.legend[line] = f"{len(others):,} more"
    ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))


def _thin(x: Floats, y: Floats, stops: int) -> tuple[Floats, Floats]:
    """About `stops` of the points, evenly spaced along the curve."""
    if x.size <= stops:
        return x, y
    length = np.cumsum(np.abs(np.diff(x, prepend=0)) + np.abs(np.diff(y, prepend=0)))
    kept = np.searchsorted(length, np.linspace(0, length[-1], stops))
    return x[kept], y[kept]


def _curve_text(name: str, sweep: Sweep, plane: _Plane) -> str:
    area, low, high = plane.area(sweep)
    text = f"{plane.area_name} {'undefined' if np.isnan(area) else format(area, '.3f')}"
    text += "" if np.isnan(low) else f", {low:.3f} to {high:.3f}"
    return f"{name} ({text})" if name else text


def _draw_chance(panel: Panel, heights: Sequence[float], text: str) -> None:
    (line,) = panel.ax.plot([0, 1], heights, color=MUTED, lw=0.9, ls=(0, (3, 2)), zorder=1.9)
    panel.legend[line] = text


def _draw_intervals(ax: Axes, cut: Point, color: Values) -> None:
    x, y = _PR.locate(None, cut.counts)
    for xs, ys, cap in ((cut.recall_interval, (y, y), "|"), ((x, x), cut.precision_interval, "_")):
        ax.plot(xs, ys, color=color, linewidth=1, marker=cap, markersize=5, zorder=3)


def _draw_iso_f1(ax: Axes) -> None:
    """Faint lines of equal F1, named in the margin where no curve can cross the names."""
    grid = np.linspace(0, 1, 60)
    f1 = f1_from(precision=grid[:, None], recall=grid)
    lines = ax.contour(grid, grid, f1, _ISO_F1, colors=MUTED, alpha=0.3, linewidths=0.6, zorder=1)
    for level, (points,) in zip(_ISO_F1, lines.allsegs, strict=True):
        ax.text(1.035, points[:, 1].min(), f"F1 {level}", color=MUTED, fontsize=7, va="center")
