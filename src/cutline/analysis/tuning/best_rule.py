"""Which search a goal needs."""

import math

from cutline.analysis.measures.goal import Goal
from cutline.analysis.measures.wording import percent
from cutline.analysis.rows.data import Data
from cutline.analysis.tuning.bands import BandSearch
from cutline.analysis.tuning.budget import value_under, within_budget
from cutline.analysis.tuning.found import Found, Unmet
from cutline.analysis.tuning.per_group import PerGroupSearch
from cutline.analysis.tuning.regions import regions_for
from cutline.analysis.tuning.surest_rows import SurestRows
from cutline.analysis.tuning.tuner import Tuner


def best_rule(data: Data, goal: Goal) -> Found:
    """Raises `Unmet` if there is none."""
    if goal.review:
        return _with_review(data, goal)
    if goal.per is not None:
        return PerGroupSearch(data, goal, goal.per).found()
    if goal.by:
        return _one_for_every_group(data, goal)
    tuner = Tuner(data, goal)
    if (found := tuner.best()) is None:
        raise tuner.unmet()
    return found


def _one_for_every_group(data: Data, goal: Goal) -> Found:
    (region,) = regions_for(data, goal, [goal.requirements])
    if (found := Tuner(data, goal).best(region)) is None:
        within = " within the budget" if goal.budget is not None and region else ""
        raise Unmet(
            obstacle=f"Each group can meet it alone, but no one threshold serves them all{within}. "
            "For a threshold in each, use per= (--per)."
        )
    return found


def _with_review(data: Data, goal: Goal) -> Found:
    is_by_accuracy = any(wanted.metric == "accuracy" for wanted in goal.requirements)
    has_two_ends = data.layout.task == "binary" and not is_by_accuracy
    search = BandSearch(data, goal) if has_two_ends else SurestRows(data, goal)
    found, _ = within_budget(data, goal, search.best, search.thresholds)
    if found is not None:
        return found
    if (needed := search.best(math.inf)) is None:
        raise Unmet(obstacle="Each group can meet it alone, but no one rule serves them all.")
    if goal.objective != "fewest_reviews":
        raise Unmet(obstacle="Allow more rows to be reviewed, or give more rows to choose on.")
    share = percent(value_under(data, needed.rule, "reviewed"))
    raise Unmet(
        obstacle=f"The requirements alone send {share} of these rows to review. Raise the budget "
        "to well above that, or lower them."
    )
