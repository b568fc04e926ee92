"""Requirements such as "precision >= 0.9"."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from cutline.errors import InputError
from cutline.formulas.names import lookup
from cutline.summaries.search import ROUNDING
from cutline.types import Values

_REQUIREMENT = re.compile(
    r"\s*([a-z_0-9]+(?:@[\w=.%-]+)?)\s*(>=?|<=?|≥|≤)\s*(-?\d*\.?\d+(?:e-?\d+)?)\s*(%?)\s*"
)


class Requirement(NamedTuple):
    metric: str
    target: float

    def __str__(self) -> str:
        return f"{self.metric} {'>=' if self.at_least else '<='} {self.target:.12g}"

    @property
    def at_least(self) -> bool:
        return lookup(self.metric).higher_is_better

    def met_by(self, value: Values) -> Values:
        """False where the value is undefined."""
        return value >= self.target - ROUNDING if self.at_least else value <= self.target + ROUNDING


def parse_requirements(texts: str | Sequence[str] | None) -> tuple[Requirement, ...]:
    """From one text or several. Within a text, commas or "and" separate requirements."""
    if texts is None:
        return ()
    each = texts if isinstance(texts, list | tuple) else [texts]
    parts = (part for text in each for part in re.split(r",| and ", str(text).lower()))
    return tuple(dict.fromkeys(map(_parse, parts)))


def _parse(text: str) -> Requirement:
    match = _REQUIREMENT.fullmatch(text)
    if match is None:
        raise InputError(
            f"Cannot read the requirement {text.strip()!r}. Write it like 'precision >= 0.9', and "
            "in a shell put it in quotes."
        )
    name, relation, number, percent = match.groups()
    metric = lookup(name)
    requirement = Requirement(metric.name, float(number) / (100 if percent else 1))
    if requirement.at_least != (relation[0] in ">≥"):
        raise InputError(f"{text.strip()!r} asks for a worse result. Write '{requirement}'.")
    lowest, highest = metric.range
    if not lowest <= requirement.target <= highest:
        raise InputError(
            f"The target in {text.strip()!r} must be from {lowest:g} to {highest:g}, or end in %."
        )
    return requirement
