"""Results by slice, built only as they are asked for, since there may be 100,000."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import TypeVar

from cutline.analysis.measures.tidy import Measured, Tidy, tidy, within
from cutline.inputs.classes import find_label, listed
from cutline.inputs.labels import plain_label
from cutline.render.document import Document, Table
from cutline.render.page import to_fragment
from cutline.sources.slicings import crossed_name

T = TypeVar("T")
_SHOWN_IN_A_NOTEBOOK = 60


class SliceMap(Mapping[str, T]):
    """Each slice's result by name: bins and periods in their order, and others worst first."""

    def __init__(self, groups: Mapping[str, int], build: Callable[[int], T]) -> None:
        self._groups, self._build = groups, build

    def __getitem__(self, name: object) -> T:
        if not (isinstance(name, str) and name in self._groups):
            # The number 1.0 finds the slice "1", and a tuple finds a crossed slice.
            label = plain_label(name)
            if isinstance(name, tuple):
                label = crossed_name([str(plain_label(part)) for part in name])
            name = (
                str(label)
                if str(label) in self._groups
                else find_label(label, self._groups) or name
            )
        return self._build(self._groups[str(name)])

    def __iter__(self) -> Iterator[str]:
        return iter(self._groups)

    def __len__(self) -> int:
        return len(self._groups)

    def __repr__(self) -> str:
        return f"<{len(self):,} slices, from {list(self)[:5]}>"


class Slices(SliceMap[T]):
    """The slices of one column. `measure` gives a slice's rows and estimates, overall first."""

    def __init__(
        self,
        by: str,
        groups: Mapping[str, int],
        build: Callable[[int], T],
        measure: Callable[[T], tuple[int, Iterable[Measured]]],
    ) -> None:
        super().__init__(groups, build)
        self._by, self._measure = by, measure

    def table(self) -> Tidy:
        """Every estimate of every slice, as tidy columns."""
        return tidy(self.measured())

    def measured(self) -> Iterator[Measured]:
        for name, result in self.items():
            yield from within(self._measure(result)[1], {"by": self._by, "slice": name})

    def _repr_html_(self) -> str:
        header, rows = [self._by, "rows"], []
        for name, result in islice(self.items(), _SHOWN_IN_A_NOTEBOOK):
            size, (overall, *_) = self._measure(result)
            header[2:] = overall.estimates
            rows.append([name, f"{size:,}", *map(str, overall.estimates.values())])
        more = f"The first {len(rows)} of {len(self):,} slices. table() has all of them."
        table = Table("", header, rows, "l".ljust(len(header), "r"), more * (len(rows) < len(self)))
        return to_fragment(Document(f"By {self._by}", "", [table]))


class Slicings(dict[str, Slices[T]]):
    """The slices of each `by` column."""

    def __missing__(self, by: str) -> Slices[T]:
        has = f" This one has {listed(self)}." if self else ""
        raise KeyError(f"For slices of {by!r}, make the result with by={by!r}.{has}")

    def table(self) -> Tidy:
        """Every estimate of every slice, as tidy columns."""
        return tidy(self.measured())

    def measured(self) -> Iterator[Measured]:
        return (part for slices in self.values() for part in slices.measured())

    def _repr_html_(self) -> str | None:
        return "".join(slices._repr_html_() for slices in self.values()) or None
