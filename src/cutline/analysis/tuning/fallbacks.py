"""The nearest goals that can be had, where no threshold meets a goal's limits."""

import bisect
import math
from collections.abc import Callable, Sequence

from cutline.analysis.requirements import Requirement
from cutline.formulas.names import lookup

Feasible = Callable[[Sequence[Requirement]], bool]

_STEPS = 1000


def fallbacks(limits: Sequence[Requirement], feasible: Feasible) -> tuple[str, ...]:
    """How far each limit can go while the others are kept, and then how far alone.

    Each is a whole value for `require`, which starts with the limit that gave way.
    """
    kept = [(x, [other for other in limits if other != x]) for x in limits]
    found = []
    for wanted, others in [*kept, *((x, []) for x in limits if limits[1:])]:
        if (strongest := _strongest(wanted, others, feasible)) is not None:
            found.append(" and ".join(map(str, [strongest, *others])))
    return tuple(found)


def _strongest(
    wanted: Requirement, others: Sequence[Requirement], feasible: Feasible
) -> Requirement | None:
    if feasible([wanted, *others]):
        return wanted
    lowest, highest = lookup(wanted.metric).range
    target = wanted.target * _STEPS
    if wanted.at_least:
        steps = range(round(lowest * _STEPS) + 1, math.ceil(target))
    else:
        steps = range(math.ceil(min(highest, wanted.target + 1) * _STEPS) - 1, int(target), -1)

    def too_strong(step: int) -> bool:
        return not feasible([wanted._replace(target=step / _STEPS), *others])

    index = bisect.bisect_left(steps, True, key=too_strong)
    return wanted._replace(target=steps[index - 1] / _STEPS) if index else None
