"""The thresholds at which a goal's requirements hold, in all the rows or in every group."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cutline.analysis.data import Data
from cutline.analysis.requirements import Requirement
from cutline.analysis.subsets import each_group
from cutline.analysis.tuning.goal import Goal
from cutline.analysis.tuning.tuner import Found, Tuner, Unmet
from cutline.summaries.search import Region


def one_for_every_group(data: Data, goal: Goal) -> Found:
    (region,) = regions_for(data, goal, [goal.requirements])
    if (tuned := Tuner(data, goal).best(region)) is None:
        within = " within the budget" if goal.budget is not None and region else ""
        raise Unmet(
            obstacle=f"Each group can meet it alone, but no one threshold serves them all{within}. "
            "For a threshold in each, use per= (--per)."
        )
    return tuned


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
            tuner = Tuner(own, only(goal, wanted, looks))
            if region := tuner.region():
                found[index] &= region
                continue
            lacking += [place] if place else []
            advice = advice or tuner.unmet()
            break
    if advice is not None:
        raise replace(advice, groups=tuple(lacking))
    return found


def only(goal: Goal, wanted: Sequence[Requirement], looks: int = 1) -> Goal:
    """Some of its requirements, with their share of its risk, split again among so many looks."""
    confidence = goal.confidence
    if confidence is not None and wanted:
        confidence = 1 - (1 - confidence) * len(wanted) / len(goal.limits) / looks
    return replace(goal, require=tuple(map(str, wanted)), budget=None, confidence=confidence)


def _groups(data: Data, columns: Sequence[str]) -> Iterator[tuple[tuple[str, str], Data]]:
    for by in columns:
        names = data.layout.slices[by]
        for code, own in each_group(data, by, np.arange(len(names))):
            yield (by, names[code]), own
