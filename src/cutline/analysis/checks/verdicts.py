"""Requirements, held against one-sided confidence bounds."""

from typing import Any, NamedTuple

import numpy as np

from cutline.analysis.measures.estimate import defined
from cutline.analysis.measures.job import Job
from cutline.analysis.measures.requirements import Requirement
from cutline.types import Array, Floats, Status


class Check(NamedTuple):
    requirement: str
    value: float
    bound: float
    status: Status
    binding: bool
    """Whether it has to be shown. What a saved cut promised only has to escape refutation."""

    @property
    def passed(self) -> bool:
        return self.status == "pass" if self.binding else self.status != "fail"

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"value": defined(self.value), "bound": defined(self.bound)}


class Checked(NamedTuple):
    """One requirement in every group."""

    requirement: str
    values: Floats
    bounds: Floats
    statuses: Array
    binding: bool

    def at(self, group: int) -> Check:
        numbers = self.values.item(group), self.bounds.item(group)
        return Check(self.requirement, *numbers, self.statuses.item(group), self.binding)


def checked(
    job: Job, wanted: Requirement, by: str | None, looks: int = 1, *, binding: bool = True
) -> Checked:
    """A failure must stand out among all the `looks` that were taken. A pass is earned alone."""

    def worst_and_best(risk: float | None) -> tuple[Floats, Floats, Floats]:
        value, low, high = job.bounds(wanted.metric, by, risk)
        return (value, low, high) if wanted.at_least else (value, high, low)

    value, worst, best = worst_and_best(risk := job.options.risk)
    if risk is not None and looks > 1 and not (wanted.met_by(best) | np.isnan(value)).all():
        _, _, best = worst_and_best(risk / looks)
    possible = wanted.met_by(best) | np.isnan(value)
    statuses = np.select([wanted.met_by(worst), possible], ["pass", "inconclusive"], "fail")
    return Checked(str(wanted), value, worst, statuses, binding)
