"""How wide the intervals will be: those of a sample whose labels are made up from the guess."""

import bisect
import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from cutline.analysis.design.pilot import Aim, Pilot
from cutline.analysis.design.stratification import Stratification
from cutline.analysis.measures.job import Job
from cutline.analysis.measures.options import Options
from cutline.analysis.rows.data import Data
from cutline.analysis.rules.rule import Decision
from cutline.analysis.rules.threshold import Threshold
from cutline.errors import InputError, option
from cutline.formulas.names import lookup
from cutline.kernels.ordering import falling_order
from cutline.sources.rows import Layout, Model, Output, Rows
from cutline.sources.samples.strata import StratumSizes
from cutline.summaries.parts import InMemory
from cutline.types import Ints

FEWEST_LABELS, MOST_LABELS = 20, 1_000_000
_OFFSETS = (0.25, 0.75)
"""Where the made-up positives start, so that a stratum with half of one has it half the time."""
_SIZES = sorted({int(float(f"{FEWEST_LABELS * 1.04**step:.2g}")) for step in range(277)})
"""Round numbers about 4% apart, up to `MOST_LABELS`."""


def forecast_widths(
    pilot: Pilot,
    design: Stratification,
    rows: Ints,
    labels: Ints,
    names: Sequence[str],
    tail: float,
) -> dict[str, float]:
    """Of those metrics or, with two models, of the differences in them.

    Each is the wider of a fair model's and a good one's.
    """
    aim, stratum, used = design.aim, design.stratum_of(pilot.scores), np.flatnonzero(labels)
    rising = falling_order(-pilot.chance, stratum)
    each = np.split(rising, np.bincount(stratum, minlength=len(labels)).cumsum())
    typical = np.concatenate([_spread(each[code], labels[code]) for code in used])
    strata = StratumSizes([*map(str, used)], rows[used], labels[used])
    code = np.arange(len(used)).repeat(strata.labelled)
    outputs = tuple(Output(score[typical]) for score in pilot.scores[: aim.models])
    models = (Model("", (-math.inf, math.inf), has_labels=False),) * aim.models
    layout = Layout("binary", (0, 1), models, len(code), strata=strata)
    found = []
    for chance, offset in product([pilot.chance, pilot.chance_if_good], _OFFSETS):
        truth = np.diff(np.floor(chance[typical].cumsum() + offset), prepend=0) > 0
        data = Data(layout, InMemory([Rows(truth, outputs, strata.weights[code], stratum=code)]))
        found.append(_widths(data, aim, names, tail))
    widest = np.fmax(*np.reshape(found, (2, len(_OFFSETS), -1)).mean(axis=1))
    return dict(zip(names, widest.tolist(), strict=True))


def size_for(width: float, pilot: Pilot, aim: Aim, tail: float) -> int:
    """About the fewest labels that make the aim's interval that narrow."""
    total = round(pilot.weight.sum())

    def width_at(size: int) -> float:
        design = Stratification.of(pilot, aim, size)
        rows = np.rint(np.bincount(design.stratum_of(pilot.scores), pilot.weight, design.strata))
        labels = design.allocation(pilot, rows, size)
        name = aim.metric.name
        return forecast_widths(pilot, design, rows.astype(np.int64), labels, [name], tail)[name]

    sizes = [*(size for size in _SIZES if size < min(total, MOST_LABELS)), min(total, MOST_LABELS)]
    found = bisect.bisect_left(sizes, True, key=lambda size: width_at(size) <= width)
    if found == len(sizes):
        raise InputError(
            f"Even {sizes[-1]:,} labels would leave the interval about {width_at(sizes[-1]):.2g} "
            f"wide. Ask for a larger {option('width')}, or score more rows."
        )
    return sizes[found]


def _spread(rows: Ints, count: int) -> Ints:
    """So many of a stratum's pilot rows, evenly from the least likely to the most."""
    return rows[((np.arange(count) + 0.5) * len(rows) / count).astype(np.intp)]


def _widths(data: Data, aim: Aim, names: Sequence[str], tail: float) -> list[float]:
    thresholds, options = aim.thresholds or [0.0] * aim.models, Options(1 - 2 * tail)
    *baseline, job = jobs = [
        Job(data, Decision(Threshold(at), model), options) for model, at in enumerate(thresholds)
    ]
    for each in jobs:
        each.metrics = [*map(lookup, names)]
    if baseline:
        found = {name: x.estimates(tail) for name, x in job.against(baseline[0], None).items()}
    else:
        found = job.estimates(None)
    return [(found[name].high - found[name].low).item() for name in names]
