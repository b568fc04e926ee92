"""Charts with the score along the bottom: metrics, cost and the scores' distribution."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from matplotlib.artist import Artist
from matplotlib.ticker import FuncFormatter

from cutline.formulas.counts import Counts, ratio
from cutline.formulas.names import lookup
from cutline.render.charts import CostChart, ScoreChart, Sweep, ThresholdChart
from cutline.render.plots.lettering import name_texts
from cutline.render.plots.panel import Panel, Track, cut_text
from cutline.render.plots.style import BLUE, COLORS, DASHES, INK, VERMILION, Look, ink
from cutline.types import Floats, Values

_LARGEST = 1e300  # Matplotlib's own arithmetic overflows on wider axes.


def draw_metrics(panel: Panel, chart: ThresholdChart) -> None:
    axis = _ScoreAxis.on(panel, chart.sweep)
    for name, color, dashes in zip(("precision", "recall", "f1"), COLORS, DASHES, strict=False):
        metric = lookup(name)
        panel.legend[axis.plot(metric.formula, color, dashes)] = metric.title
    axis.mark_cut()
    panel.ax.set_ylim(-0.03, 1.03)
    panel.label(title=chart.title, x="Threshold", y="Value")


def draw_cost(panel: Panel, chart: CostChart) -> None:
    axis = _ScoreAxis.on(panel, chart.sweep)
    axis.plot(chart.cost, BLUE, "-")

    # A slider counts rows, whereas this sweep may weigh each by its own cost.
    def locate(thresholds: Values, _: Counts) -> tuple[Values, Values]:
        costs = [chart.cost(chart.sweep.at(threshold)) for threshold in thresholds.tolist()]
        return axis.place(thresholds), costs

    panel.tracks[-1] = panel.tracks[-1]._replace(locate=locate)
    axis.mark_cut()
    panel.ax.yaxis.set_major_formatter(FuncFormatter(lambda cost, _: f"{cost:,.10g}"))
    panel.label(title=chart.title, x="Threshold", y="Total cost")


def draw_scores(panel: Panel, chart: ScoreChart) -> None:
    """Each class as shares of itself, so that a rare one is as visible as a common one."""
    sweep = chart.sweep
    axis = _ScoreAxis.on(panel, sweep)
    bins = 40 if sweep.thresholds.size > 1000 else 20
    edges = np.linspace(axis.low, axis.high, bins + 1)
    scores = np.clip(axis.place(sweep.thresholds), axis.low, axis.high)
    negative, positive = name_texts([chart.negative, chart.positive])
    for name, cumulative, color, dashes in (
        (negative, sweep.fp, BLUE, DASHES[1]),
        (positive, sweep.tp, VERMILION, DASHES[0]),
    ):
        if cumulative[-1] > 0:
            rows, _ = np.histogram(scores, edges, weights=np.diff(cumulative, prepend=0))
            shares = ratio(rows, cumulative[-1])
            look: Look = {"facecolor": (color, 0.2), "edgecolor": color, "linestyle": dashes}
            bars = panel.ax.stairs(shares, edges, fill=True, linewidth=1.2, **look)
            panel.legend[bars] = name
    axis.mark_cut()
    panel.ax.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
    panel.ax.locator_params(axis="y", steps=[1, 2, 5, 10])
    panel.label(title=chart.title, x="Score", y="Share of the class")


@dataclass(frozen=True)
class _ScoreAxis:
    """The range of the finite scores, with a margin at whose ends the infinite ones sit."""

    panel: Panel
    sweep: Sweep
    low: float
    high: float

    @classmethod
    def on(cls, panel: Panel, sweep: Sweep) -> "_ScoreAxis":
        scores = np.append(sweep.thresholds, [sweep.cut.threshold] if sweep.cut else [])
        finite = np.clip(scores[np.isfinite(scores)], -_LARGEST, _LARGEST)
        low, high = (finite.min(), finite.max()) if finite.size else (0.0, 0.0)
        if high - low <= abs(high) * 1e-12:
            spread = abs(high) / 2 or 1.0
            low, high = low - spread, high + spread
        axis = cls(panel, sweep, float(low), float(high))
        panel.ax.set_xlim(*axis.place([-np.inf, np.inf]))
        panel.ax.ticklabel_format(axis="x", scilimits=(-3, 4))
        panel.ax.locator_params(axis="x", nbins=6)
        panel.ax.grid(axis="y")
        return axis

    def place(self, thresholds: Values) -> Floats:
        margin = (self.high - self.low) * 0.03
        return np.clip(np.asarray(thresholds, np.float64), self.low - margin, self.high + margin)

    def plot(self, formula: Callable[[Counts], Values], color: str, dashes: Values) -> Artist:
        """Steps, since a value holds from its score down to the next one."""
        sweep, panel = self.sweep, self.panel
        # Above the highest score nothing is flagged, and below the lowest everything is.
        whole = Sweep(
            thresholds=np.r_[np.inf, sweep.thresholds, -np.inf],
            tp=np.r_[0, sweep.tp, sweep.tp[-1]],
            fp=np.r_[0, sweep.fp, sweep.fp[-1]],
        )

        def locate(thresholds: Values, counts: Counts) -> tuple[Values, Values]:
            return self.place(thresholds), formula(counts)

        x, y = locate(whole.thresholds, whole.counts())
        (line,) = panel.ax.step(x, y, where="post", color=color, linestyle=dashes)
        if sweep.cut:
            panel.dot(*locate(sweep.cut.threshold, sweep.cut.counts), color)
        panel.tracks.append(Track(sweep.name, color, locate))
        return line

    def mark_cut(self) -> None:
        cut, panel = self.sweep.cut, self.panel
        if cut:
            x = float(self.place(cut.threshold))
            rule = panel.ax.axvline(x, color=ink(), linewidth=0.9, linestyle=(0, (3, 2)))
            panel.legend[rule] = cut_text(cut)
        track = Track(self.sweep.name, INK, lambda at, _: (self.place(at), 0), is_rule=True)
        panel.tracks.insert(0, track)
