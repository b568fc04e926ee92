"""The options of `choose` as a `Goal`, or the reason that they cannot be had together."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from cutline.analysis.measures.goal import LANDMARKS, OF_FLAGS, OF_PASSES, PER_ROW, Goal
from cutline.analysis.measures.requirements import Requirement, parse_requirements
from cutline.errors import InputError
from cutline.formulas.counts import Share
from cutline.formulas.names import find, lookup, names, plain_name
from cutline.uncertainty.guarantees import is_certifiable

_OF_COUNTS = [name for name in names("binary") if lookup(name, "binary").family == "counts"]
_CERTIFIABLE = [
    name
    for name in _OF_COUNTS
    if isinstance(share := lookup(name, "binary").formula, Share) and is_certifiable(share)
]


def goal_of(
    metric: str | None,
    beta: float | None,
    require: str | Sequence[str] | None,
    costs: tuple[Any, Any],
    budget: float | str | None,
    confidence: float | None,
    review: bool = False,
) -> Goal:
    requirements = parse_requirements(require)
    for requirement in requirements:
        _check_requirement(requirement, certified=confidence is not None)
    limited = bool(requirements) or budget is not None
    if any(cost is not None for cost in costs):
        if any(cost is None for cost in costs) or metric is not None:
            raise InputError(
                "For the least cost, give both cost_fp= (--cost-fp) and cost_fn= (--cost-fn), "
                "and no metric."
            )
        objective = "cost"
    elif metric is not None or beta is not None or not limited:
        usual = "f1" if beta is None else "fbeta"
        objective = _objective_named(usual if metric is None else plain_name(metric), limited)
    elif requirements and {each.metric for each in requirements} <= {"recall", "npv"}:
        objective = "fewest_false_alarms"
    else:
        objective = "most_recall"
    texts = tuple(map(str, requirements))
    goal = Goal(
        objective, beta, texts, _cost(costs[0]), _cost(costs[1]), _budget(budget), confidence
    )
    if not isinstance(review, bool | np.bool):
        raise InputError(f"review is {review!r}. Give True, and any limit on it as budget=.")
    return _with_review(goal) if review else goal


def _with_review(goal: Goal) -> Goal:
    required = {requirement.metric for requirement in goal.requirements}
    if required != {"accuracy"} and not required <= {*OF_FLAGS, *OF_PASSES}:
        raise InputError(
            f"With review= (--review), require any of {', '.join(OF_FLAGS + OF_PASSES)}, or "
            "accuracy alone. For a limit on the reviews, use budget= (--budget)."
        )
    if goal.budget is None and (goal.is_tuned or not required):
        raise InputError(
            "Reviewing every row would be best. With review= (--review), give a budget= "
            "(--budget), or requirements and no other goal."
        )
    binds_one_end = required <= {*OF_FLAGS} or required <= {*OF_PASSES}
    if goal.objective == "accuracy" or not (goal.is_tuned or required):
        objective = "fewest_errors"
    elif goal.is_tuned or (goal.budget is not None and binds_one_end):
        objective = goal.objective
    else:
        objective = "fewest_reviews"
    return replace(goal, objective=objective, review=True)


def with_groups(goal: Goal, by: Sequence[str], per: str | None) -> Goal:
    if per is not None and goal.review:
        raise InputError(
            "A review is the same for every group, so cannot be had with per= (--per). For "
            "one whose requirements hold in each, use by= (--by)."
        )
    if by and not goal.require:
        raise InputError(
            "by= (--by) makes requirements hold in every group. Add one with require= "
            "(--require), or for a threshold in each group use per= (--per)."
        )
    if per is not None and goal.objective in LANDMARKS:
        raise InputError(f"{goal.objective} is a point on one curve. Leave out per= (--per).")
    return replace(goal, by=tuple(by), per=per)


def _check_requirement(requirement: Requirement, *, certified: bool) -> None:
    if requirement.metric == "reviewed":
        raise InputError(
            f"For '{requirement}', use review=True and budget={requirement.target:g} "
            "(--review, --budget)."
        )
    if requirement.metric not in _OF_COUNTS:
        raise InputError(
            f"No threshold changes whether '{requirement}'. Check it with evaluate, or "
            f"require one of: {', '.join(_OF_COUNTS)}."
        )
    if certified and requirement.metric not in _CERTIFIABLE:
        raise InputError(
            f"'{requirement}' cannot be certified; {', '.join(_CERTIFIABLE)} can. Require "
            "those, or do without a guarantee: confidence=None (--no-guarantee)."
        )


def _objective_named(name: str, limited: bool) -> str:
    name = name if (metric := find(name, "binary")) is None else metric.name
    if name not in (known := (*_OF_COUNTS, *LANDMARKS)):
        raise InputError(f"Cannot choose a threshold by {name!r}. Use one of: {', '.join(known)}.")
    if name in LANDMARKS and limited:
        raise InputError(f"{name} is one fixed point. Leave out the requirements and the budget.")
    return name


def _cost(cost: Any) -> float | str | None:
    if not isinstance(cost, Real):
        return cost if cost is None or isinstance(cost, str) else PER_ROW
    if not 0 <= float(cost) <= 1e100:
        raise InputError(f"A cost is {cost!r}. Give a number from 0 to 1e100, or a column.")
    return float(cost)


def _budget(budget: Any) -> float | None:
    if budget is None:
        return None
    percent = isinstance(budget, str) and budget.endswith("%")
    try:
        number = float(budget[:-1]) / 100 if percent else float(budget)
    except (TypeError, ValueError, OverflowError):
        number = -1.0
    whole = isinstance(budget, Integral) or (isinstance(budget, str) and budget.isdigit())
    if 0 <= number < np.inf and not percent and (whole or (number > 1 and number.is_integer())):
        return int(number)
    # 1.0 could be one row or all of them.
    if 0 <= number < 1 or (percent and number == 1):
        return number
    raise InputError(
        f"The budget is {budget!r}. Give a number of rows, or a share such as 0.05 or 5%."
    )
