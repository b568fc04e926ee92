"""What each row weighs, and what the weights say of how the rows were sampled."""

import math

import numpy as np

from cutline.analysis.rows.stratum_ranges import strata_of
from cutline.formulas.counts import ratio
from cutline.sources.rows import Layout, Rows
from cutline.summaries.crosstab import Crosstab
from cutline.summaries.parts import Parts
from cutline.types import Floats
from cutline.uncertainty.influence import WeightedRows
from cutline.uncertainty.sampling import Sampling


def weighted(rows: Rows, by: str | None, groups: int) -> WeightedRows:
    length = rows.length
    count = np.broadcast_to(1, length) if rows.count is None else rows.count
    weight = count if rows.weight is None else count * rows.weight
    squares = count if rows.weight is None else weight * rows.weight
    group = np.broadcast_to(0, length) if by is None else rows.groups[by]
    return WeightedRows(group, groups, count, weight, squares, rows.unit, rows.stratum)


def heaviest_row(rows: Rows, sampling: Sampling, *, pooled: bool) -> Floats:
    """The most that one of the rows behind each could weigh, with class weights divided out."""
    weight = np.ones(rows.length) if rows.weight is None else rows.weight
    if pooled and rows.count is not None and not sampling.even:
        weight = weight * np.sqrt(rows.count)
    kept = sampling.negatives_kept
    return weight if kept == 1 else weight * np.where(rows.truth, 1, kept)


def sampling_of(layout: Layout, parts: Parts[Rows], batches: int) -> Sampling:
    """Weights that are the same throughout each class are taken for that class's sampling rate."""
    declared = Sampling(layout.units or 0, True, layout.negatives_kept or 1.0, batches)
    if layout.strata is not None:
        if declared.has_units:
            return declared._replace(even=False)
        strata = strata_of(layout, parts)
        heaviest = float(strata.weights.max())
        return declared._replace(even=False, strata=strata, heaviest=(heaviest, heaviest))
    if next(iter(parts.map(lambda rows: rows.weight is None))):
        return declared
    classes = 1 if layout.task == "multilabel" else len(layout.classes)

    def by_class(rows: Rows) -> Crosstab:
        truth = rows.truth if rows.truth.ndim == 1 else np.zeros(rows.truth.shape[1], np.int8)
        return Crosstab.of([truth], [classes], rows.weight, rows.count)

    table = parts.map(by_class).total()
    one_row = ratio(table.squares, table.weight)
    if not np.allclose(one_row * table.rows, table.weight, rtol=1e-9, atol=0):
        return declared._replace(even=False)
    if layout.task != "binary" or len(one_row) < 2:
        return declared
    kept = float(one_row[1] / one_row[0])
    if math.isclose(kept, declared.negatives_kept):
        return declared
    # Strata by score look just like this if the model happens to part the classes perfectly.
    if _parts_the_classes(parts):
        return declared._replace(even=False)
    return declared._replace(negatives_kept=kept)


def _parts_the_classes(parts: Parts[Rows]) -> bool:
    def ends(rows: Rows) -> list[tuple[float, float]]:
        outputs = (
            np.asarray(said if score is None else score, float) for score, said, *_ in rows.outputs
        )
        truth = rows.truth
        return [
            (-each[truth].min(initial=np.inf), each[~truth].max(initial=-np.inf))
            for each in outputs
        ]

    below_positives, top_negative = np.max(parts.map(ends).collect(), axis=0).T
    return bool((-below_positives > top_negative).any())
