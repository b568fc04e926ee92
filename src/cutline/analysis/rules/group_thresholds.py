"""A threshold for each group of rows, and one for all the other groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from cutline.analysis.rules.rule import SavedRule, as_stored, from_stored
from cutline.errors import InputError
from cutline.inputs.classes import listed
from cutline.inputs.slice_values import slice_names
from cutline.kernels.blocks import blocks
from cutline.sources.rows import Layout, Rows
from cutline.summaries.thresholds import flags, flags_each, threshold_text
from cutline.types import Array, Bools, Ints, Label

_MISSING = "(missing)"


@dataclass(frozen=True)
class GroupThresholds(SavedRule):
    column: str
    groups: tuple[str, ...]
    """Those that have a threshold of their own."""
    values: tuple[float, ...]
    """Theirs, and last the one for the pooled groups and for any never seen."""
    pooled: tuple[str, ...] = ()
    covers_pool: bool = False
    """Whether the goal's requirements hold for the pooled groups together."""
    places: Ints = field(default_factory=lambda: np.empty(0, np.intp), compare=False, repr=False)
    """Once it is fitted to some rows: for each of their groups, its place in `values`."""

    kind = "groups"

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        pool, each = stored["pool"], stored["threshold"]
        if type(pool["groups"]) is not list or type(pool["covered"]) is not bool:
            raise TypeError("its pool is impossible")
        pooled = dict.fromkeys(pool["groups"])
        own = {name: value for name, value in each.items() if name not in pooled}
        if any(each[name] != pool["threshold"] for name in pooled):
            raise ValueError("its thresholds disagree with that of its pool")
        values = tuple(map(from_stored, [*own.values(), pool["threshold"]]))
        return cls(stored["goal"]["per"], tuple(own), values, tuple(pooled), pool["covered"])

    @property
    def threshold(self) -> dict[Label, float]:
        own: dict[Label, float] = dict(zip(self.groups, self.values, strict=False))
        return own | dict.fromkeys(self.pooled, self.values[-1])

    @property
    def per(self) -> str:
        return self.column

    def answers(self, rows: Rows, model: int) -> Bools:
        return self._flags(rows.score(model), self.places, rows.groups[self.column])

    def apply(self, columns: Sequence[Array]) -> Bools:
        raise InputError(
            f"This cut has a threshold for each {self.column!r}. Give each row's with per=, "
            'which is "" for a row that has none.'
        )

    def apply_per(self, columns: Sequence[Array], groups: Any) -> Bools:
        score, kind = columns[0], type(groups)
        if kind in (list, tuple, np.ndarray) and np.ndim(groups[:1]) == len(groups) == len(score):
            groups = groups[0]
        if isinstance(groups, str) or not hasattr(groups, "__iter__"):
            return flags(score, self._threshold_in(_name_of(groups)))
        names = slice_names(groups, "per")
        if len(names.codes) != len(score):
            raise InputError(
                f"There are {len(score):,} scores, and per has {len(names.codes):,} values. "
                "Give one for each score, or a single one for them all."
            )
        places = self._places([str(name) or _MISSING for name in names.values])
        return self._flags(score, places, names.codes)

    def fitted_to(self, layout: Layout) -> Self:
        super().fitted_to(layout)
        if not (slicing := layout.grouping(self.column)).is_plain:
            raise InputError(
                f"The cut has a threshold for each value of {self.column!r}, but here that has so "
                "many numbers or times that they were binned. Check that it is the same column."
            )
        return replace(self, places=self._places(slicing.names))

    def notes(self, layout: Layout) -> list[str]:
        seen = {*self.groups, *self.pooled}
        if not (new := [name for name in layout.grouping(self.column).names if name not in seen]):
            return []
        return [
            f"The cut never saw {listed(new)} in {self.column!r}, so cuts them at "
            f"{threshold_text(self.values[-1])}, and promised nothing for them."
        ]

    def promised_groups(self, names: Sequence[str]) -> tuple[Sequence[str], Ints, bool]:
        return self.groups, self._places(names), self.covers_pool

    def describe(self) -> str:
        return f"at a threshold for each {self.column!r}"

    def to_dict(self) -> dict[str, Any]:
        pool = {"groups": list(self.pooled), "threshold": as_stored(self.values[-1])}
        each = {name: as_stored(value) for name, value in self.threshold.items()}
        pool["covered"] = self.covers_pool
        return {"rule": self.kind, "threshold": each, "pool": pool}

    @cached_property
    def _place_of(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.groups)}

    def _flags(self, score: Array, places: Ints, group: Ints) -> Bools:
        flagged = np.empty(len(score), np.bool)
        for block in blocks(len(score)):
            flagged[block] = flags_each(score[block], self.values, places.take(group[block]))
        return flagged

    def _threshold_in(self, group: str) -> float:
        if group == self.column and group not in self.threshold:
            raise InputError(
                f"per is {group!r}, the name of the column. Give its values, as in "
                f"per=frame[{group!r}]."
            )
        return self.values[self._place_of.get(group, -1)]

    def _places(self, names: Sequence[str]) -> Ints:
        return np.array([self._place_of.get(name, len(self.groups)) for name in names], np.int32)


@lru_cache(maxsize=4096, typed=True)
def _name_of(group: object) -> str:
    """Naming a value as a column would takes far longer than the rest of a call on one row."""
    names = slice_names(np.array([group]) if isinstance(group, np.generic) else [group], "per")
    return str(names.values[names.codes[0]]) or _MISSING
