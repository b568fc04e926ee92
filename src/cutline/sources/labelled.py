"""Whether the rows of a labelling file that have a label are still a random sample."""

from collections.abc import Iterator

import numpy as np

from cutline.errors import InputError
from cutline.formulas.counts import ratio
from cutline.sources.labelling import AMOUNTS, DRAW
from cutline.sources.rows import Dataset
from cutline.sources.strata import unlabelled
from cutline.types import Array

_BEYOND_CHANCE = 4.0
"""In standard errors. Rows that were skipped at random pass over 99.9% of the time."""
_REMEDY = f"Label the other rows too, or at least all up to some draw in the column {DRAW!r}."


def on_labelling(dataset: Dataset) -> Iterator[str]:
    """Raise where they plainly are not, and give a note where that must be taken on trust."""
    strata = dataset.layout.strata
    assert strata is not None
    columns = dataset.parts.map(lambda rows: [rows.stratum, *map(rows.amounts.get, AMOUNTS)])
    stratum, draw, draws, rank, ranks, count = np.hstack(columns.collect())
    distinct, times = np.unique(draw, return_counts=True)
    if times.max() > 1 or np.ptp(draws) or np.ptp(count):
        problem = f"Draw {distinct[times.argmax()]} is labelled more than once"
        raise InputError(
            f"{problem if times.max() > 1 else 'The rows are of different samples'}. Keep each "
            "row once, and evaluate each file that cutline sample wrote on its own."
        )
    if lost := sorted({*map(str, range(1, count[0] + 1))} - {*strata.names}):
        raise unlabelled(lost)
    labelled = strata.labelled.sum()
    if draw.max() <= labelled:
        if labelled < draws[0]:
            yield f"The first {labelled:,} of {draws[0]:,} rows are labelled: a fair sample."
        return
    if len({*np.concatenate(dataset.parts.map(lambda rows: np.unique(rows.truth)).collect())}) < 2:
        raise InputError(
            "All the labels are the same, and rows between them have none. An empty label means "
            "that the row was not looked at, so write the other class too."
        )
    if _leaning(stratum, rank, ranks) > _BEYOND_CHANCE:
        raise InputError(
            "The labelled rows have higher or lower scores than the unlabelled ones of their "
            f"strata, as if the file was sorted first, so they are no fair sample. {_REMEDY}"
        )
    yield (
        f"Only {labelled:,} of {draws[0]:,} rows are labelled, and not the first that were drawn. "
        "That is fair only if the others were passed over at random: if they are harder, or of one "
        f"kind, every number here is biased. {_REMEDY}"
    )


def _leaning(stratum: Array, rank: Array, ranks: Array) -> float:
    """The largest of Wilcoxon's statistics, in each stratum and over all of them."""
    labelled = np.bincount(stratum)[stratum]
    excess = np.bincount(stratum, rank / (ranks + 1) - 0.5)
    variance = np.bincount(stratum, (ranks - labelled) / (ranks + 1) / 12)
    each = ratio(np.append(excess, excess.sum()) ** 2, np.append(variance, variance.sum()))
    return float(np.sqrt(np.nan_to_num(each, posinf=0).max()))
