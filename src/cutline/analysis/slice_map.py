"""Results by slice, built only as they are asked for, since there may be 100,000."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from cutline.inputs.classes import find_label
from cutline.inputs.labels import plain_label
from cutline.sources.slicings import crossed_name

T = TypeVar("T")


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
