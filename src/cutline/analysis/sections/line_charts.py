"""The charts that are drawn only when they are asked for by kind, with a line for each model."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from cutline.analysis.measures.wording import level
from cutline.analysis.rows.chances import as_chance, in_range
from cutline.analysis.sections.calibration import CalibrationSection
from cutline.analysis.sections.section import Findings
from cutline.analysis.sections.sweep import CurveSection, sweep_of
from cutline.formulas.counts import flagged, recall
from cutline.render.charts import Band, Line, LineChart
from cutline.summaries.isotonic import fitted_along, pool_violators

_DIAGONAL = np.array([0.0, 1.0])


def line_charts(models: Sequence[Findings]) -> dict[str, Callable[[], LineChart]]:
    """Each is for those of the models that have what it needs."""
    judged = [found for each in models if (found := each.get(CalibrationSection))]
    curves = [own for each in models if (own := each.get(CurveSection)) and own.outline]
    risks = [curve for curve in curves if in_range(curve.model)]
    named = len(models) > 1
    charts = {
        "calibration": partial(_calibration, judged, named),
        "gain": partial(_gain, curves, named),
        "net_benefit": partial(_net_benefit, risks, named),
    }
    return {kind: chart for kind, chart in charts.items() if chart.args[0]}


def why_not(kind: str, models: Sequence[Findings]) -> str:
    """What is lacking, for a plot of probabilities."""
    model = models[0].card.layout.models[0]
    if kind not in ("calibration", "net_benefit"):
        return ""
    if model.score_range is None or in_range(model):
        return "That is drawn by evaluate and compare, from probabilities."
    low, high = model.score_range
    return (
        f"That needs probabilities, and the scores run from {low:.3g} to {high:.3g}. If they are "
        "log-odds, say so with logits=True (--logits)."
    )


def _calibration(sections: Sequence[CalibrationSection], named: bool) -> LineChart:
    card, lines = sections[0].card, []
    confidence = card.options.confidence or 0.95
    for section in sections:
        tally, found = section.tally, section.reliability
        ends = np.quantile(found.by_chance[0], [0.5 - confidence / 2, 0.5 + confidence / 2], axis=0)
        name, fitted = section.card.name, fitted_along(pool_violators(tally), tally)
        band = Band(found.bins.score, *ends)
        lines.append(Line(name if named else "Isotonic fit", tally.score, fitted, band))
    axes = ("Probability given", "Share that are positive")
    if card.layout.task != "binary":
        axes = ("Probability given to the top class", "Share that are right")
    # Only as far as the probabilities go, which is not far for a rare event.
    diagonal = _DIAGONAL * (max(line.x[0] for line in lines) or 1)
    top = max(diagonal[1], *(max(x.y[0], x.band.high[0]) for x in lines if x.band))
    guides, shaded = [Line("Calibrated", diagonal, diagonal)], f"{level(confidence)} if calibrated"
    return LineChart(lines, guides, *axes, "Calibration", (-0.03 * top, 1.03 * top), shaded)


def _gain(curves: Sequence[CurveSection], named: bool) -> LineChart:
    lines = []
    for curve in curves:
        assert curve.outline is not None
        counts, name = sweep_of(curve.outline).counts(), curve.card.name if named else "Model"
        lines.append(Line(name, np.append(0, flagged(counts)), np.append(0, recall(counts))))
    perfect = Line("Perfect", np.array([0, curves[0].card.prevalence, 1]), np.array([0, 1, 1]))
    guides = [Line("Chance", _DIAGONAL, _DIAGONAL), perfect]
    return LineChart(lines, guides, "Share of rows flagged", "Share of positives found", "Gain")


def _net_benefit(curves: Sequence[CurveSection], named: bool) -> LineChart:
    """Vickers and Elkin's: true positives per row, less false ones at the odds of the risk."""
    sweeps = [sweep_of(curve.outline) for curve in curves if curve.outline]
    pairs = [*zip(curves, sweeps, strict=True)]
    top = max(1e-6, *(as_chance(sweep.thresholds[:1], x.model)[0] for x, sweep in pairs))
    risk = np.arange(1, 1000) / 10 ** (3 - np.ceil(np.log10(top)))
    risk = risk[risk <= 1.1 * top]
    odds, prevalence, lines = risk / (1 - risk), curves[0].card.prevalence, []
    for curve, sweep in pairs:
        thresholds = risk if curve.model.logits is None else np.log(odds)
        tp, fp, *_ = counts = np.array([*map(sweep.at, thresholds.tolist())]).T
        name = curve.card.name if named else "Model"
        lines.append(Line(name, risk, (tp - odds * fp) / counts.sum(axis=0)))
    everyone = Line("Flag every row", risk, prevalence - odds * (1 - prevalence))
    guides, most = [everyone, Line("Flag none", risk, 0 * risk)], prevalence or 1
    axes = "Probability from which a row is flagged", "Net true positives per row"
    return LineChart(lines, guides, *axes, "Net benefit", y_range=(-0.25 * most, 1.05 * most))
