"""How wide the intervals will be: those of a sample whose labels are made up from the guess."""

import bisect
import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from cutline.analysis.data import Data
from cutline.analysis.design.guess import Aim, Pilot
from cutline.analysis.design.stratification import Stratification
from cutline.analysis.job import Job
from cutline.analysis.options import Options
from cutline.analysis.rules.rule import Decision
from cutline.analysis.rules.threshold import Threshold
from cutline.errors import InputError, option
from cutline.sources.rows import Layout, Model, Output, Rows
from cutline.sources.strata import StratumSizes
from cutline.summaries.parts import InMemory
from cutline.types import Bools, Ints

FEWEST_LABELS, MOST_LABELS = 20, 1_000_000
_OFFSETS = (0.25, 0.75)
"""Where the made-up positives start, so that a stratum with half of one has it half the time."""
_SIZES = sorted({int(float(f"{FEWEST_LABELS * 1.04**step:.2g}")) for step in range(277)})


def widths(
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
    typical = np.concatenate([_typical(pilot, stratum == code, labels[code]) for code in used])
    strata = StratumSizes([*map(str, used)], rows[used], labels[used])
    code = np.arange(len(used)).repeat(strata.labelled)
    outputs = tuple(Output(score[typical], None) for score in pilot.scores[: aim.models])
    models = (Model("", (-math.inf, math.inf), has_labels=False),) * aim.models
    layout = Layout("binary", (0, 1), models, len(code), strata=strata)
    options, found = Options(1 - 2 * tail, named=tuple(names)), []
    for chance, offset in product([pilot.chance, pilot.if_good], _OFFSETS):
        truth = np.diff(np.floor(chance[typical].cumsum() + offset), prepend=0) > 0
        data = Data(layout, InMemory([Rows(truth, outputs, strata.weights[code], stratum=code)]))
        found.append([_width(_jobs(data, aim, options), name, tail) for name in names])
    widest = np.fmax(*np.reshape(found, (2, len(_OFFSETS), -1)).mean(axis=1))
    return dict(zip(names, widest.tolist(), strict=True))


def size_for(width: float, pilot: Pilot, aim: Aim, tail: float) -> int:
    """About the fewest labels that make the aim's interval that narrow."""
    total = round(pilot.weight.sum())

    def width_at(size: int) -> float:
        design = Stratification.of(pilot, aim, size)
        rows = np.rint(np.bincount(design.stratum_of(pilot.scores), pilot.weight, design.strata))
        labels = design.labels(pilot, rows, size)
        name = aim.metric.name
        return widths(pilot, design, rows.astype(np.int64), labels, [name], tail)[name]

    sizes = [*(size for size in _SIZES if size < min(total, MOST_LABELS)), min(total, MOST_LABELS)]
    found = bisect.bisect_left(sizes, True, key=lambda size: width_at(size) <= width)
    if found == len(sizes):
        raise InputError(
            f"Even {sizes[-1]:,} labels would leave the interval about {width_at(sizes[-1]):.2g} "
            f"wide. Ask for a larger {option('width')}, or score more rows."
        )
    return sizes[found]


def _typical(pilot: Pilot, own: Bools, count: int) -> Ints:
    """So many of a stratum's pilot rows, spread evenly over their chances."""
    rows = np.flatnonzero(own)
    places = (np.arange(count) + 0.5) * len(rows) / count
    return np.asarray(rows[pilot.chance[rows].argsort(stable=True)[places.astype(np.intp)]])


def _jobs(data: Data, aim: Aim, options: Options) -> list[Job]:
    thresholds = aim.thresholds or [0.0] * aim.models
    return [Job(data, Decision(Threshold(at), n), options) for n, at in enumerate(thresholds)]


def _width(jobs: Sequence[Job], name: str, tail: float) -> float:
    metric = jobs[0].fitted_as(name)
    if len(jobs) > 1:
        found = jobs[1].against(jobs[0], None, metric.family)[name].estimates(tail)
    else:
        family = jobs[0].narrowed(metric, jobs[0].data).family(metric.family, None)
        (found,) = family.estimates(tail)
    return float((found.high - found.low)[0])
