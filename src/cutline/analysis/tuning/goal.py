"""What a threshold is being chosen for."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from cutline.analysis.requirements import Requirement, parse_requirements
from cutline.errors import InputError
from cutline.formulas.counts import Counts, Share
from cutline.formulas.names import find, lookup, names, plain_name
from cutline.formulas.registry import Metric
from cutline.sources.rows import Rows
from cutline.summaries.search import ROUNDING, Objective
from cutline.types import Floats, Values
from cutline.uncertainty.guarantees import is_certifiable

LANDMARKS = ("knee", "break_even")
PER_ROW = "per row"
"""Stands for an array of costs, which is not saved."""

OF_FLAGS, OF_PASSES = ("precision", "specificity", "fpr"), ("recall", "npv")
"""With a review band, what depends on its upper end alone, and what on its lower."""
IMPLIED = ("cost", "most_recall", "fewest_false_alarms", "fewest_reviews", "fewest_errors")
"""The objectives that follow from the other options."""

_OF_COUNTS = [name for name in names("binary") if lookup(name, "binary").family == "counts"]
_CERTIFIABLE = [
    name
    for name in _OF_COUNTS
    if isinstance(share := lookup(name, "binary").formula, Share) and is_certifiable(share)
]


@dataclass(frozen=True)
class Goal:
    """An objective, and the limits within which it is sought."""

    objective: str
    """A count metric, a landmark, or one of `IMPLIED`."""
    beta: float | None = None
    require: tuple[str, ...] = ()
    cost_fp: float | str | None = None
    """A number, or the name of a column."""
    cost_fn: float | str | None = None
    budget: float | None = None
    """A number of rows if it is an int, and otherwise a share."""
    confidence: float | None = None
    review: bool = False
    """Whether some rows may go to a person. The budget is then for those."""
    by: tuple[str, ...] = ()
    """The slicings in whose every group the requirements must hold."""
    per: str | None = None
    """The column whose groups each get a threshold."""

    @classmethod
    def of(
        cls,
        metric: str | None,
        beta: float | None,
        require: str | Sequence[str] | None,
        costs: tuple[Any, Any],
        budget: float | str | None,
        confidence: float | None,
        review: bool = False,
    ) -> Self:
        requirements = parse_requirements(require)
        for requirement in requirements:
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
            if confidence is not None and requirement.metric not in _CERTIFIABLE:
                raise InputError(
                    f"'{requirement}' cannot be certified; {', '.join(_CERTIFIABLE)} can. Require "
                    "those, or do without a guarantee: confidence=None (--no-guarantee)."
                )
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
        goal = cls(
            objective, beta, texts, _cost(costs[0]), _cost(costs[1]), _budget(budget), confidence
        )
        if not isinstance(review, bool | np.bool):
            raise InputError(f"review is {review!r}. Give True, and any limit on it as budget=.")
        return goal._with_review() if review else goal

    def _with_review(self) -> Self:
        required = {requirement.metric for requirement in self.requirements}
        if required != {"accuracy"} and not required <= {*OF_FLAGS, *OF_PASSES}:
            raise InputError(
                f"With review= (--review), require any of {', '.join(OF_FLAGS + OF_PASSES)}, or "
                "accuracy alone. For a limit on the reviews, use budget= (--budget)."
            )
        if self.budget is None and (self.is_tuned or not required):
            raise InputError(
                "Reviewing every row would be best. With review= (--review), give a budget= "
                "(--budget), or requirements and no other goal."
            )
        objective = self.objective
        if objective == "accuracy" or not (self.is_tuned or required):
            objective = "fewest_errors"
        elif not self.is_tuned and not (
            self.budget is not None and (required <= {*OF_FLAGS} or required <= {*OF_PASSES})
        ):
            objective = "fewest_reviews"
        return replace(self, objective=objective, review=True)

    def in_groups(self, by: Sequence[str], per: str | None) -> Self:
        if per is not None and self.review:
            raise InputError(
                "A review is the same for every group, so cannot be had with per= (--per). For "
                "one whose requirements hold in each, use by= (--by)."
            )
        if by and not self.require:
            raise InputError(
                "by= (--by) makes requirements hold in every group. Add one with require= "
                "(--require), or for a threshold in each group use per= (--per)."
            )
        if per is not None and self.objective in LANDMARKS:
            raise InputError(f"{self.objective} is a point on one curve. Leave out per= (--per).")
        return replace(self, by=tuple(by), per=per)

    def to_dict(self) -> dict[str, Any]:
        """Without the options for groups and review, where they are not used."""
        found = asdict(self) | {"require": list(self.require), "by": list(self.by)}
        return {key: x for key, x in found.items() if x or key not in ("review", "by", "per")}

    @property
    def grouped_by(self) -> tuple[str, ...]:
        return self.by if self.per is None else (self.per,)

    @property
    def spent_on(self) -> str:
        """The metric that a budget limits."""
        return "reviewed" if self.review else "flagged"

    @property
    def is_tuned(self) -> bool:
        """Whether it seeks the best of a metric or a cost, and not just the edge of its limits."""
        return self.metric is not None or self.objective == "cost"

    @property
    def ties_go_low(self) -> bool:
        """Of thresholds that tie on one kind of error, take the one that is better on the other.

        But go as far as a guarantee or a budget lets: on new rows the last step gains too.
        """
        to_the_limit = self.certifies or not self.require
        return {"most_recall": to_the_limit, "fewest_false_alarms": not to_the_limit}.get(
            self.objective,
            self.objective in ("precision", "lift", "specificity", "fpr") or self.cost_fn == 0,
        )

    @property
    def measure(self) -> str:
        """The metric that shows how well the objective is met, or "cost"."""
        implied = {"most_recall": "recall", "fewest_false_alarms": "specificity"}
        return implied.get(self.objective, self.objective)

    def measured(self, counts: Counts) -> Values:
        if self.objective == "cost":
            return self.cost(counts)
        return lookup(self.measure, "binary", self.beta).formula(counts)

    @property
    def requirements(self) -> tuple[Requirement, ...]:
        return parse_requirements(self.require)

    @property
    def limits(self) -> tuple[Requirement, ...]:
        """What must hold on new rows: the requirements, and a budget that is a share."""
        share = self.budget if isinstance(self.budget, float) and self.budget < 1 else None
        return (*self.requirements, *([] if share is None else [Requirement(self.spent_on, share)]))

    @property
    def binds(self) -> bool:
        """Whether it makes a promise, which rows with no score must then count against."""
        return bool(self.require) or self.budget is not None or self.objective == "cost"

    @property
    def certifies(self) -> bool:
        return self.confidence is not None and bool(self.limits)

    @property
    def metric(self) -> Metric | None:
        """The count metric that is being tuned, if one is."""
        return find(self.objective, "binary", self.beta)

    @property
    def per_row_costs(self) -> bool:
        return isinstance(self.cost_fp, str) or isinstance(self.cost_fn, str)

    @property
    def cost_columns(self) -> dict[str, str]:
        costs = {"cost_fp": self.cost_fp, "cost_fn": self.cost_fn}
        return {key: x for key, x in costs.items() if isinstance(x, str) and x != PER_ROW}

    def cost(self, counts: Counts) -> Values:
        """The total cost. Per-row costs must already be multiplied into the counts."""
        if self.per_row_costs:
            return counts.fp + counts.fn
        return self.cost_fp * counts.fp + self.cost_fn * counts.fn

    def stakes(self, rows: Rows) -> Floats:
        """What it costs to get each row wrong."""
        missed, alarm = (
            rows.amounts.get(name, getattr(self, name)) for name in ("cost_fn", "cost_fp")
        )
        return np.where(rows.truth, missed, alarm)

    def to_maximise(self) -> Objective:
        if (metric := self.metric) is not None:
            return metric.formula if metric.higher_is_better else lambda at: -metric.formula(at)
        objectives: dict[str, Objective] = {
            "cost": lambda at: -self.cost(at),
            "break_even": lambda at: np.where(at.tp > 0, -abs(at.fp - at.fn), -np.inf),
            "most_recall": lambda at: at.tp,
            "fewest_errors": lambda at: -at.fp - at.fn,
            "fewest_false_alarms": lambda at: -at.fp,
        }
        return objectives[self.objective]

    def within_budget(self, counts: Counts) -> Values:
        return counts.tp + counts.fp <= self._allowance(sum(counts))

    def most(self, total: float, rows: int) -> float:
        """The weight that the budget allows, of so many rows with that total."""
        if isinstance(self.budget, int) and total <= self.budget < rows:
            raise InputError(
                f"A budget of {self.budget:,} rows counts them by weight, and all the weights come "
                f"to only {total:.4g}. Give the budget as a share, such as 5%."
            )
        return float(self._allowance(total))

    def _allowance(self, total: Values) -> Values:
        if self.budget is None:
            return math.inf
        return self.budget * (1 if isinstance(self.budget, int) else total) * (1 + ROUNDING)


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
