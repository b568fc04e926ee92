"""Each row's influence on the areas: the second look that units, classes and pairs need."""

import numpy as np

from cutline.formulas.classes import mean_terms
from cutline.formulas.counts import ratio
from cutline.formulas.registry import AREAS
from cutline.kernels.ordering import block_starts
from cutline.summaries.parts import Columns, InMemory, Parts
from cutline.summaries.ranking import Place, Ranking
from cutline.summaries.tally import Tally
from cutline.types import Array, Bools, Floats
from cutline.uncertainty.areas import Areas
from cutline.uncertainty.classes import size_of_mean
from cutline.uncertainty.entries import Entries, finite_or_zero
from cutline.uncertainty.estimates import Estimates, Fit


def with_influence(
    rows: Parts[Columns], groups: int, sizes: Floats | None = None
) -> tuple[Areas, Parts[Columns]]:
    """The areas, and the rows in score order with each area's influence under its name.

    The rows have "truth" and "score", and may have "weight" (all above 0) and "group". Where
    they already have an influence, the new column is this one less that one.
    """
    ordered = rows.ordered()
    ranking = Ranking(ordered.map(_tally), groups)
    areas, below = Areas.of(ranking, sizes)
    totals = ranking.totals

    def annotated(part: Columns, place: Place, below: Floats) -> Columns:
        piece = place.piece(_tally(part), totals, count_ties_once=False)
        ties = np.diff(block_starts(part["score"], part.get("group")), append=len(part["score"]))
        found = dict(part)
        for name, sides in zip(AREAS, areas.influence(piece, below), strict=True):
            positive, negative = sides if ties.max() == 1 else np.repeat(sides, ties, axis=1)
            found[name] = np.where(part["truth"], positive, negative) - part.get(name, 0.0)
        return found

    return areas, ordered.map(annotated, ranking.places, below)


def class_sizes(entries: Entries, truth: Bools) -> Floats | None:
    """The effective positives and negatives, where units make them fewer than the rows suggest."""
    return None if entries.clusters is None else np.array([*map(entries.size, (truth, ~truth))])


def row_influence(entries: Entries, truth: Bools, score: Array) -> tuple[Areas, Floats]:
    """The areas of rows in memory, and their influences in the rows' own order.

    Given (classes, rows) matrices, all the pairs make one ranking and a row's pairs move together.
    """
    count = len(entries.rows)
    by_row = {"row": np.arange(count, dtype=np.min_scalar_type(count))}
    if entries.groups > 1:
        by_row["group"] = entries.group
    if entries.weight.dtype.kind == "f":
        by_row["weight"] = entries.weight
    columns = {
        name: np.broadcast_to(column, truth.shape).ravel()
        for name, column in {"truth": truth, "score": score, **by_row}.items()
    }
    sizes = class_sizes(entries, truth) if truth.ndim == 1 else None
    areas, parts = with_influence(InMemory([weighing(columns)]), entries.groups, sizes)
    influence = np.zeros((len(AREAS), count))
    for part in parts:
        for area, name in zip(influence, AREAS, strict=True):
            np.add.at(area, part["row"], part[name])
    return areas, influence


def weighing(rows: Columns) -> Columns:
    """The rows that weigh something."""
    if "weight" not in rows or rows["weight"].all():
        return rows
    return {name: column[rows["weight"] > 0] for name, column in rows.items()}


def class_areas(
    entries: Entries, truths: Bools, scores: Array, tail: float | None
) -> tuple[list[dict[str, Estimates]], dict[str, Fit]]:
    """Each class's areas against the rest, and their macro, weighted and micro averages."""
    support = np.array([entries.total(entries.weight * truth) for truth in truths])
    weightings = {"macro": np.ones(support.shape), "weighted": support}
    pulls = {kind: np.zeros((len(AREAS), truths.shape[1])) for kind in weightings}
    each, estimates = [], []
    for label, (truth, score) in enumerate(zip(truths, scores, strict=True)):
        areas, influence = row_influence(entries, truth, score)
        each.append(areas)
        estimates.append(areas.estimates(np.array([*map(entries.variance, influence)]), tail))
        for kind, weights in weightings.items():
            pulls[kind] += influence * entries.spread(mean_terms(areas.values, weights[label])[1])

    fits = {}
    slot_group = np.tile(np.arange(entries.groups), len(each))
    for kind, all_weights in weightings.items():
        for index, name in enumerate(AREAS):
            values = np.array([areas.values[index] for areas in each])
            terms, weights = mean_terms(values, all_weights)
            total = weights.sum(axis=0)
            mean, pull = ratio(terms.sum(axis=0), total), pulls[kind][index]
            if kind == "weighted":
                # A row also moves this average by making its own classes count for more.
                for truth, gap in zip(truths, finite_or_zero(values - mean), strict=True):
                    pull += truth * entries.spread(gap)
            pull *= entries.spread(finite_or_zero(ratio(1.0, total)))
            sizes = np.array([areas.size(name) for areas in each])
            size = size_of_mean(weights.ravel(), sizes.ravel(), slot_group, entries.groups)
            biases = finite_or_zero(np.array([areas.bias(name) for areas in each]))
            bias = ratio((biases * weights).sum(axis=0), total)
            fits[f"{kind}_{name}"] = Fit(mean, entries, pull.view, size, bias=bias)
    return estimates, fits | _micro_areas(entries, truths, scores)


def _micro_areas(entries: Entries, truths: Bools, scores: Array) -> dict[str, Fit]:
    areas, influence = row_influence(entries, truths, scores)
    size = entries.size(truths.sum(axis=0))
    return {
        f"micro_{name}": Fit(value, entries, pull.view, size, bias=areas.bias(name))
        for name, value, pull in zip(AREAS, areas.values, influence, strict=True)
    }


def _tally(rows: Columns) -> Tally:
    by_row = Tally.by_row(rows["truth"], rows["score"], rows.get("weight"), rows.get("group"))
    return by_row.collapsed()
