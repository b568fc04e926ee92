"""What may be said of one column to pick out rows: a value, or a run of bins or periods."""

from typing import NamedTuple, Self

import numpy as np

from cutline.analysis.measures.wording import quoted
from cutline.sources.slicings import Scale, Span, number_text
from cutline.types import Bools

_MOST_IN_RUNS = 32


class Conditions(NamedTuple):
    name: str
    scale: Scale
    runs: list[range]
    """The codes of each, shortest first."""

    @classmethod
    def of(cls, name: str, scale: Scale) -> Self:
        count, ordered = len(scale.names), scale.in_order
        lengths = range(2, min(ordered + 1, count) if ordered <= _MOST_IN_RUNS else 0)
        runs = [range(at, at + n) for n in lengths for at in range(ordered - n + 1)]
        return cls(name, scale, [*(range(code, code + 1) for code in range(count)), *runs])

    @property
    def members(self) -> Bools:
        """Shape (conditions, codes)."""
        start, stop = np.array([(run.start, run.stop) for run in self.runs]).T[..., None]
        codes = np.arange(len(self.scale.names))
        return np.asarray((start <= codes) & (codes < stop))

    def value(self, number: int) -> str | Span:
        scale, run = self.scale, self.runs[number]
        return scale.span(run[0], run[-1]) if run[0] < scale.in_order else scale.names[run[0]]

    def text(self, number: int) -> str:
        column, run, value = quoted(self.name), self.runs[number], self.value(number)
        name = self.scale.names[run[0]]
        is_one_number = len(run) == 1 and "under" in value and " " not in name
        if isinstance(value, str) or is_one_number or value == {"from": name, "to": name}:
            return f"{column} = {quoted(name)}"
        if len(run) == self.scale.in_order:
            return f"{column} is not missing"
        if "to" in value:
            return f"{column} is from {value['from']} to {value['to']}"
        low, high = (number_text(x) if isinstance(x, float) else None for x in value.values())
        if high is None:
            return f"{column} >= {low}"
        return f"{column} < {high}" if low is None else f"{low} <= {column} < {high}"
