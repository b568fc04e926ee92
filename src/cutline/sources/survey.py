"""What must be known of all the rows before any can be coded. Surveys add up."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from cutline.inputs.classes import check_class_count
from cutline.inputs.labels import Labels
from cutline.kernels.counting import count_table
from cutline.sources.batches import TRUTH, UNIT, WEIGHT, Batch, Field, length
from cutline.sources.cells import check_slice_count
from cutline.sources.requests import Request
from cutline.types import Floats


@dataclass(frozen=True)
class Survey:
    rows: int
    dropped: int
    labels: dict[Field, dict[Any, float]]
    """For each column of labels, how many rows have each one that occurs."""
    truth_weights: dict[Any, float]
    """What the rows of each true label weigh together. Indicator columns count as one label."""
    ranges: dict[Field, Any]
    """The lowest and highest of each model's scores, as an array of the scores' type."""

    @classmethod
    def of(cls, batch: Batch, dropped: int) -> Self:
        rows = length(batch)
        labels, ranges = {}, {}
        for field, column in batch.items():
            if isinstance(column, Labels):
                if field != UNIT:
                    labels[field] = _totals(column)
            elif field.role == "score" and rows:
                ranges[field] = np.array([column.min(), column.max()])
        truth, weight = batch[TRUTH], batch.get(WEIGHT)
        if not isinstance(weight, np.ndarray):
            weights = labels.get(TRUTH, {None: rows})
        else:
            weights = _totals(truth, weight) if isinstance(truth, Labels) else {None: weight.sum()}
        return cls(rows, dropped, labels, weights, ranges)

    def __add__(self, other: Self) -> Self:
        ranges = self.ranges | other.ranges
        for field in self.ranges.keys() & other.ranges.keys():
            ends = np.concatenate([self.ranges[field], other.ranges[field]])
            ranges[field] = np.array([ends.min(), ends.max()])
        return type(self)(
            self.rows + other.rows,
            self.dropped + other.dropped,
            {field: _added(totals, other.labels[field]) for field, totals in self.labels.items()},
            _added(self.truth_weights, other.truth_weights),
            ranges,
        )

    def check_limits(self, requests: Mapping[Field, Request]) -> None:
        for field, totals in self.labels.items():
            if requests[field].form == "slices":
                check_slice_count(len(totals), requests[field].title)
            elif requests[field].form == "labels":
                check_class_count(len(totals), requests[field].title)


def _totals(labels: Labels, weight: Floats | None = None) -> dict[Any, float]:
    if weight is None and len(labels.values) == 2:
        ones = int(np.count_nonzero(labels.codes))
        totals = [len(labels.codes) - ones, ones]
    else:
        totals = count_table([labels.codes], [len(labels.values)], weight).tolist()
    return {value: total for value, total in zip(labels.values, totals, strict=True) if total}


def _added(first: dict[Any, float], second: dict[Any, float]) -> dict[Any, float]:
    totals = Counter(first)
    totals.update(second)
    return dict(totals)
