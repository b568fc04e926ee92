"""What may be said of one column to pick out rows: a value, or a run of bins or periods."""

from typing import NamedTuple, Self, TypeAlias

import numpy as np

from cutline.analysis.wording import quoted
from cutline.sources.slicings import Bins, Periods, Scale
from cutline.types import Bools

Range: TypeAlias = dict[str, float | str | None]

_MOST_IN_RUNS = 32


class Conditions(NamedTuple):
    name: str
    scale: Scale
    runs: list[range]
    """The codes of each, shortest first."""

    @classmethod
    def of(cls, name: str, scale: Scale) -> Self:
        count, ordered = len(scale.names), _ordered(scale)
        lengths = range(2, min(ordered + 1, count) if ordered <= _MOST_IN_RUNS else 0)
        runs = [range(at, at + n) for n in lengths for at in range(ordered - n + 1)]
        return cls(name, scale, [*(range(code, code + 1) for code in range(count)), *runs])

    @property
    def members(self) -> Bools:
        """Shape (conditions, codes)."""
        start, stop = np.array([(run.start, run.stop) for run in self.runs]).T[..., None]
        codes = np.arange(len(self.scale.names))
        return np.asarray((start <= codes) & (codes < stop))

    def value(self, number: int) -> str | Range:
        """A value's name, the bounds of some bins, or the first and last of some periods."""
        scale, run = self.scale, self.runs[number]
        if run[0] >= _ordered(scale):
            return scale.names[run[0]]
        if isinstance(scale, Bins):
            return {"from": scale.bounds(run[0])[0], "under": scale.bounds(run[-1])[1]}
        return {"from": scale.names[run[0]], "to": scale.names[run[-1]]}

    def text(self, number: int) -> str:
        column, run, value = quoted(self.name), self.runs[number], self.value(number)
        name = self.scale.names[run[0]]
        # The name of a bin with one number is that number.
        if isinstance(value, str) or (len(run) == 1 and not ("under" in value and " " in name)):
            return f"{column} = {quoted(name)}"
        if len(run) == _ordered(self.scale):
            return f"{column} is not missing"
        if "to" in value:
            return f"{column} is from {value['from']} to {value['to']}"
        low, high = (x if x is None else repr(x).removesuffix(".0") for x in value.values())
        if high is None:
            return f"{column} >= {low}"
        return f"{column} < {high}" if low is None else f"{low} <= {column} < {high}"


def _ordered(scale: Scale) -> int:
    """How many of its codes are in order. That of a missing value comes after them."""
    if isinstance(scale, Bins):
        return len(scale.edges) + 1
    if isinstance(scale, Periods):
        return int(np.count_nonzero(~np.isnat(scale.starts)))
    return sum(map(bool, scale.values)) if scale.is_ordered else 0
