"""A stratified sample's strata: how large each is, and so what each of its rows stands for."""

from collections import Counter
from typing import NamedTuple, Self

import numpy as np

from cutline.errors import InputError, option
from cutline.inputs.classes import listed
from cutline.inputs.labels import Labels
from cutline.kernels.coding import factorize
from cutline.kernels.counting import count_cells
from cutline.sources.batch import Batch, Field
from cutline.types import Array, Bools, Floats, Ints

STRATUM, STRATUM_ROWS = Field("stratum"), Field("stratum_rows")
NEEDED_FOR_WEIGHTS = "Fill it in: the weights of the other rows depend on it."
_MOST_STRATA = 1000


class StratumSizes(NamedTuple):
    names: list[str]
    population: Ints
    labelled: Ints

    @classmethod
    def of(cls, counted: dict[tuple[str, int], int]) -> Self:
        """From what `count_strata` gives."""
        keys = sorted(counted, key=lambda key: (len(key[0]), key))
        names, population = zip(*keys, strict=True)
        for name, times in Counter(names).most_common(1):
            if times > 1:
                raise InputError(
                    f"The stratum {name!r} has several sizes: "
                    f"{listed([size for own, size in keys if own == name])}. In "
                    f"{option('stratum_rows')}, give each row its stratum's size in the population."
                )
        for (name, size), times in Counter((x.casefold(), size) for x, size in keys).most_common(1):
            if times > 1:
                raise InputError(
                    f"The stratum {name!r} is written in several letter cases, so its {size:,} "
                    "rows would count more than once. Write it one way."
                )
        if not any(counted.values()):
            raise InputError("No row has a label yet. Fill in the truth, and save the file.")
        if empty := [name for name, size in keys if not counted[name, size]]:
            raise empty_strata(empty)
        for name, size in keys:
            if counted[name, size] > size:
                raise InputError(
                    f"The stratum {name!r} has {counted[name, size]:,} rows here, but only "
                    f"{size:,} in the population. Check {option('stratum_rows')}."
                )
        return cls([*names], np.array(population), np.array([counted[key] for key in keys]))

    @property
    def weights(self) -> Floats:
        return self.population / self.labelled

    def codes(self, strata: Labels) -> Ints:
        code_of = {name: code for code, name in enumerate(self.names)}
        return strata.recode({value: code_of.get(str(value), -1) for value in strata.values})

    def note(self, *, has_units: bool) -> str:
        return (
            f"A stratified sample: {self.labelled.sum():,} labelled rows in {len(self.names):,} "
            f"strata stand for {self.population.sum():,}, and counts and metrics are those of all. "
            + ("Intervals go by the units." if has_units else "Intervals use the strata.")
        )


def count_strata(batch: Batch, dropped: Bools | bool) -> dict[tuple[str, int], int]:
    """The rows of each stratum and size that are not dropped. The others stand in for those.

    Ignored rows count, since they stand for rows of the population that would be ignored too.
    """
    strata, sizes = batch[STRATUM], np.asarray(batch[STRATUM_ROWS])
    assert isinstance(strata, Labels)
    (size, distinct), is_kept = factorize(sizes), ~np.broadcast_to(dropped, len(strata.codes))
    codes, shape = [strata.codes, size], [len(strata.values), len(distinct)]
    (stratum, size), (_, kept) = count_cells(codes, shape, [None, is_kept])
    if len(kept) > _MOST_STRATA:
        raise InputError(
            f"There are over {_MOST_STRATA:,} strata or sizes of strata. Check "
            f"{option('stratum')} and {option('stratum_rows')}, or give {option('weight')} instead."
        )
    counted = Counter[tuple[str, int]]()
    for code, population, rows in zip(stratum, distinct[size], kept, strict=True):
        counted[str(strata.values[code]), int(population)] += int(rows)
    return dict(counted)


def empty_strata(names: list[str]) -> InputError:
    return InputError(
        f"No row has a label in the {'strata' if names[1:] else 'stratum'} {listed(names)}, so "
        "nothing is known of that part of the population. Label some rows of every stratum."
    )


def ranks_within(stratum: Ints, values: Array) -> Ints:
    """Each row's place among those of its stratum, from 1 at the lowest value."""
    sizes = np.bincount(stratum)
    before = sizes.cumsum() - sizes
    return np.asarray(np.lexsort((values, stratum)).argsort() - before[stratum] + 1)
