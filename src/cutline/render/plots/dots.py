"""Slices and differences, as dots with intervals."""

import math

from cutline.render.charts import DotChart
from cutline.render.plots.lettering import literal, name_texts, overhang
from cutline.render.plots.panel import LINE_INCHES, Panel
from cutline.render.plots.style import AMBER, BLUE, GREEN, MUTED, VERMILION, ink
from cutline.render.text import cell_width

_FEW_DOTS = 20
"""With no more than this, a long name may wrap."""

# A shape for each tone, so that colour is never the only sign.
_LOOKS = {
    "plain": (BLUE, "o", ""),
    "good": (GREEN, "o", "Pass"),
    "bad": (VERMILION, "X", "Fail"),
    "unsure": (AMBER, "D", "Inconclusive"),
}


def dots_height(chart: DotChart) -> float:
    """The inches that keep the names apart, under a title that may take several lines."""
    lines = sum(min(cell_width(text) // 25, 4) for text in (chart.title, chart.axis))
    breaks = max((name.count("\n") for name in _names(chart)), default=0)
    return 1.5 + (0.24 + LINE_INCHES * breaks) * len(chart.dots) + LINE_INCHES * lines


def _names(chart: DotChart) -> list[str]:
    return name_texts([dot.label for dot in chart.dots], 2 if len(chart.dots) <= _FEW_DOTS else 1)


def draw_dots(panel: Panel, chart: DotChart) -> None:
    ax, dots = panel.ax, chart.dots
    for row, dot in enumerate(dots):
        color, marker, meaning = _LOOKS[dot.tone]
        if math.isnan(dot.value):
            place = ax.get_yaxis_transform()
            backing = {"facecolor": ax.get_facecolor(), "edgecolor": "none", "pad": 1}
            ax.text(0.02, row, "undefined", transform=place, color=MUTED, va="center", bbox=backing)
        else:
            ax.plot([dot.low, dot.high], [row, row], color=color, solid_capstyle="butt")
            mark = panel.dot(dot.value, row, color, marker=marker, ms=9 if marker == "X" else 7)
            if meaning and meaning not in panel.legend.values():
                panel.legend[mark] = meaning
    for guide, color, dashes in ((chart.reference, ink(), "-"), (chart.limit, VERMILION, "--")):
        if guide and math.isfinite(guide.value):
            rule = ax.axvline(guide.value, color=color, linestyle=dashes, linewidth=0.9, zorder=1.9)
            if guide.label:
                panel.legend[rule] = name_texts([guide.label])[0]
    names = _names(chart)
    ax.set_yticks(range(len(dots)), names, **literal(*names))
    ax.set_ylim(max(len(dots), 1) - 0.4, -0.6)
    ax.autoscale(axis="x")
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.locator_params(axis="x", nbins=5)
    ax.grid(axis="x")
    panel.label(title=chart.title, x=chart.axis, margin=overhang(names))
