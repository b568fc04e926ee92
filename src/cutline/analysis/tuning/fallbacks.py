"""What would help where no threshold meets a goal's limits: a weaker goal, or more rows."""

import bisect
import math
from collections.abc import Callable, Sequence

from cutline.analysis.measures.requirements import Requirement
from cutline.formulas.names import lookup

Feasible = Callable[[Sequence[Requirement]], bool]

_STEPS = 1000
_GROWTHS = [1.02**step for step in range(1, 500)]
"""The multiples of today's rows that are tried, up to about 20,000."""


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


def more_rows_needed(rows: int, is_enough: Callable[[float], bool]) -> int | None:
    """Roughly, from whether each multiple of the rows would be enough."""
    index = bisect.bisect_left(_GROWTHS, True, key=is_enough)
    return _roughly((_GROWTHS[index] - 1) * rows) if index < len(_GROWTHS) else None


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


def _roughly(count: float) -> int:
    """Rounded up to two significant digits."""
    step = 10 ** max(math.floor(math.log10(max(count, 1))) - 1, 0)
    return int(math.ceil(count / step) * step)
