"""The thresholds at which a goal's requirements hold, in all the rows or in every group."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cutline.analysis.measures.goal import Goal
from cutline.analysis.measures.requirements import Requirement
from cutline.analysis.rows.data import Data
from cutline.analysis.rows.subsets import each_group
from cutline.analysis.tuning.tuner import Tuner
from cutline.summaries.search import Region


def regions_for(data: Data, goal: Goal, sets: Sequence[Sequence[Requirement]]) -> list[Region]:
    """For each set of the goal's requirements, where they all hold in every group of `goal.by`.

    The groups need not share the risk. A threshold that is too low for any is too low for the
    hardest, whose own test it then has to pass. Accuracy can miss at either end, so has two.
    """
    found, lacking, advice = [Region.everywhere()] * len(sets), [], None
    looks = 2 if goal.by and any(x.metric == "accuracy" for x in goal.requirements) else 1
    for place, own in _groups(data, goal.by) if goal.by else [(None, data)]:
        for index, wanted in enumerate(sets):
            if not wanted:
                continue
            tuner = Tuner(own, goal.only(wanted, looks))
            if region := tuner.region():
                found[index] &= region
                continue
            lacking += [place] if place else []
            advice = advice or tuner.unmet()
            break
    if advice is not None:
        raise replace(advice, groups=tuple(lacking))
    return found


def _groups(data: Data, columns: Sequence[str]) -> Iterator[tuple[tuple[str, str], Data]]:
    for by in columns:
        names = data.layout.slices[by]
        for code, own in each_group(data, by, np.arange(len(names))):
            yield (by, names[code]), own
