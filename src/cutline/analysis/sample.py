"""Which rows should I label to find out?"""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from cutline.analysis.design.drawing import Drawn, Urns
from cutline.analysis.design.forecast import FEWEST_LABELS, MOST_LABELS, forecast_widths, size_for
from cutline.analysis.design.pilot import AREA_AIMS, Aim, Pilot
from cutline.analysis.design.stratification import Stratification
from cutline.analysis.measures.options import Options, metric_names
from cutline.analysis.results.cut import Cut
from cutline.analysis.results.labelling_plan import LabellingPlan
from cutline.errors import InputError, option
from cutline.formulas.names import lookup
from cutline.sources.request import Request
from cutline.sources.samples.unlabelled import open_unlabelled
from cutline.summaries.thresholds import checked_threshold


def sample(
    source: Any = None,
    /,
    *,
    score: Any = None,
    size: int | None = None,
    width: float | None = None,
    threshold: float | Cut | Sequence[float | Cut] | None = None,
    metric: str | None = None,
    guide: Any = None,
    prevalence: float | None = None,
    seed: int = 0,
    id: Any = None,
    show: Any = None,
    confidence: float = 0.95,
    sheet: str | None = None,
    encoding: str | None = None,
    memory_limit: int | str | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> LabellingPlan:
    """Draw the unlabelled rows whose labels will say the most about a binary classifier.

    Args:
        source: A data frame or files, as for `Predictions`. Without, each role is an array.
        score: The model's score, of which only the order matters. Two, in a list or under their
            names in a mapping, aim the labels at the difference between the models.
        size: How many rows to label.
        width: In place of `size`: how wide the metric's interval should be, from end to end.
        threshold: Where the model will be cut, or a `Cut`; one for both models, or one for each.
            Without, the labels serve the whole curve.
        metric: What to narrow most. With a threshold, any count metric, and by default F1.
            Otherwise "average_precision", which is the default, or "roc_auc".
        guide: A better guess at the truth, such as a stronger model's score or a language
            model's yes or no. A poor one costs width, and adds no bias.
        prevalence: A rough guess at the share of positives, which likewise only steers the labels.
            By default up to 1.5 times the share that is flagged or, with no threshold, 1%.
        seed: The same seed draws the same rows from the same input.
        id: What identifies a row in the labelling file. By default a column called id.
        show: The columns that a person needs to label a row, or a mapping of arrays.
        confidence: The level of the intervals whose widths are forecast.
        sheet, encoding: As for `Predictions`.
        memory_limit, scheduler, progress: As for `evaluate`.
    """
    _check(size, width, prevalence, seed)
    if (tail := Options.of(confidence, None).tail) is None:
        raise InputError("A forecast of widths needs a confidence level, such as 0.95.")
    request = Request(memory_limit, scheduler, progress, show=show)
    with open_unlabelled(
        source, request, score=score, guide=guide, id=id, sheet=sheet, encoding=encoding
    ) as pool:
        aim = _aim(metric, len(pool.models), threshold)
        pilot = Pilot.of(pool.parts, aim, prevalence)
        if size is None:
            assert width is not None
            size = size_for(width, pilot, aim, tail)
        design = Stratification.of(pilot, aim, size)
        urns = Urns(pool.parts, design.stratum_of, design.strata)
        labels, rng = design.allocation(pilot, urns.rows, size), np.random.default_rng(seed)
        drawn = _shuffled(urns.draw(labels, rng), rng)
        cells = pool.shown_at(drawn.position.tolist())
    has_rows = labels > 0
    usual = ["precision", "recall", "f1"] if aim.thresholds else AREA_AIMS
    names = [*dict.fromkeys([aim.metric.name, *usual])]
    return LabellingPlan(
        _aim=aim,
        _drawn=drawn._replace(stratum=has_rows.cumsum()[drawn.stratum]),
        _population=urns.rows[has_rows],
        _cells=cells,
        _has_ids=pool.has_ids,
        _files=pool.files,
        source=pool.source,
        models=pool.models,
        prevalence=pilot.prevalence,
        seed=int(seed),
        confidence=float(confidence),
        widths=forecast_widths(pilot, design, urns.rows, labels, names, tail),
    )


def _check(size: object, width: object, prevalence: object, seed: object) -> None:
    if (size is None) == (width is None):
        raise InputError(
            f"Give either the number of labels, {option('size')}, or the width that the interval "
            f"should have, {option('width')}."
        )
    if width is None and not (
        isinstance(size, Integral) and FEWEST_LABELS <= int(size) <= MOST_LABELS
    ):
        raise InputError(
            f"{option('size')} is {size!r}. Give a whole number from {FEWEST_LABELS} to "
            f"{MOST_LABELS:,}."
        )
    for name, share in (("width", width), ("prevalence", prevalence)):
        if share is not None and not (isinstance(share, Real) and 0 < float(share) < 1):
            raise InputError(f"{option(name)} is {share!r}. Give a number between 0 and 1.")
    if not (isinstance(seed, Integral) and int(seed) >= 0):
        raise InputError(f"{option('seed')} is {seed!r}. Give a whole number from 0 up.")


def _aim(name: str | None, models: int, threshold: Any) -> Aim:
    given = threshold if isinstance(threshold, list | tuple) else [threshold] * models
    if len(given) != models:
        raise InputError(f"There are {len(given)} thresholds. Give one, or one for each model.")
    given = [] if threshold is None else [x.threshold if isinstance(x, Cut) else x for x in given]
    first, *others = metric_names(name) or ["f1" if given else AREA_AIMS[0]]
    metric = lookup(first, "binary", 1)
    if others or first == "fbeta" or not (metric.family == "counts" or first in AREA_AIMS):
        raise InputError(
            f"Labels cannot be aimed at {name!r}. Name one count metric, such as f1, or "
            f"{' or '.join(AREA_AIMS)}. Any metric can be evaluated on the sample."
        )
    if metric.family == "counts" and not given:
        raise InputError(f"{metric.title} depends on the threshold. Give {option('threshold')}.")
    return Aim(metric, models, [*map(checked_threshold, given)])


def _shuffled(drawn: Drawn, rng: np.random.Generator) -> Drawn:
    """At random, with each stratum spread evenly, so that any first part is a smaller sample."""
    drawn = drawn.take(rng.permutation(len(drawn.stratum)))
    sizes, turn = np.bincount(drawn.stratum), np.empty(len(drawn.stratum))
    turn[drawn.stratum.argsort(stable=True)] = np.concatenate([np.arange(n) / n for n in sizes])
    return drawn.take((turn + rng.random(len(turn)) / sizes[drawn.stratum]).argsort())
