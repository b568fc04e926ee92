"""Whether the rows of a labelling file that have a label are still a random sample."""

from collections.abc import Iterator

import numpy as np

from cutline.errors import InputError
from cutline.formulas.counts import ratio
from cutline.sources.rows import Dataset, Rows
from cutline.sources.samples.labelling import AMOUNTS, CHECKSUMS, DRAW
from cutline.sources.samples.strata import empty_strata, ranks_within
from cutline.types import Array

_BEYOND_CHANCE = 4.0
"""In standard errors. Rows that were skipped at random pass about 99.9% of the time."""
_LABEL_MORE = f"Label the other rows too, or at least all up to some draw in the column {DRAW!r}."
_WRITE_BOTH = "An empty label means that the row was not looked at, so write the other class too."


def fairness_notes(dataset: Dataset) -> Iterator[str]:
    """Raise where they plainly are not, and give a note where that must be taken on trust."""
    strata = dataset.layout.strata
    assert strata is not None
    columns = np.hstack(dataset.parts.map(_columns).collect()).astype(np.int64)
    truth, stratum, draw, draws, rank, ranks, strata_drawn, *checksums = columns
    _check_one_sample(draw, draws, strata_drawn, np.array([stratum, rank]))
    if checksums:
        _check_rows_are_whole(*checksums)
    if lost := sorted({*map(str, range(1, strata_drawn[0] + 1))} - {*strata.names}):
        raise empty_strata(lost)
    labelled = strata.labelled.sum()
    if draw.max() <= labelled:
        if labelled < draws[0]:
            yield f"The first {labelled:,} of {draws[0]:,} rows are labelled: a fair sample."
        return
    if not np.ptp(truth):
        raise InputError(
            f"All the labels are the same, and rows between them have none. {_WRITE_BOTH}"
        )
    if _are_uneven(stratum, rank, ranks):
        raise InputError(
            "The labelled rows have higher or lower scores than the unlabelled ones of their "
            f"strata, as if the file was sorted first, so they are no fair sample. {_LABEL_MORE}"
        )
    one_class = (stratum, ranks_within(stratum, draw), np.bincount(stratum)[stratum])
    if _are_uneven(*(column[truth == truth[0]] for column in one_class)):
        raise InputError(
            "In one part of the file, one class has been filled in far more often than in the "
            f"rest, and rows between have no label. {_WRITE_BOTH}"
        )
    yield (
        f"Only {labelled:,} of {draws[0]:,} rows are labelled, and not the first that were drawn. "
        "That is fair only if the others were passed over at random: if they are harder, or of one "
        f"kind, every number here is biased. {_LABEL_MORE}"
    )


def _columns(rows: Rows) -> Array:
    amounts = [rows.amounts[name] for name in (*AMOUNTS, *CHECKSUMS) if name in rows.amounts]
    return np.array([np.atleast_2d(rows.truth)[0], rows.stratum, *amounts])


def _check_one_sample(draw: Array, draws: Array, strata_drawn: Array, places: Array) -> None:
    distinct, times = np.unique(draw, return_counts=True)
    if times.max() > 1:
        problem = f"Draw {distinct[times.argmax()]} is labelled more than once"
    elif np.ptp(draws) or np.ptp(strata_drawn) or np.unique(places, axis=1).size < places.size:
        problem = "The rows are of different samples"
    else:
        return
    raise InputError(
        f"{problem}. Keep each row once, and evaluate each file that cutline sample wrote on its "
        "own."
    )


def _check_rows_are_whole(written: Array, found: Array) -> None:
    """An id that was only rewritten matches no row's check, and does no harm."""
    if np.isin(found[found != written], written).sum() > 1:
        raise InputError(
            "Some ids stand beside the cutline_ columns of other rows, as if only a part of the "
            "columns was sorted or pasted. Undo that, or draw the file again with the same seed "
            "and copy each label to its id."
        )


def _are_uneven(stratum: Array, rank: Array, ranks: Array) -> bool:
    """Whether some of the rows of each stratum lie too high or too low in it, by Wilcoxon's test.

    Each has that `rank` among so many `ranks`. The strata are tested one by one, and together.
    """
    chosen = np.bincount(stratum)[stratum]
    excess = np.bincount(stratum, rank / (ranks + 1) - 0.5)
    variance = np.bincount(stratum, (ranks - chosen) / (ranks + 1) / 12)
    each = ratio(np.append(excess, excess.sum()) ** 2, np.append(variance, variance.sum()))
    return bool(np.nan_to_num(each, posinf=0).max() > _BEYOND_CHANCE**2)
