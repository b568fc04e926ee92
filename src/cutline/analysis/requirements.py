"""Requirements such as "precision >= 0.9"."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from cutline.analysis.measures import higher_is_better
from cutline.errors import InputError
from cutline.summaries.search import ROUNDING
from cutline.types import Values

_REQUIREMENT = re.compile(r"\s*([a-z_0-9]+)\s*(>=?|<=?|≥|≤)\s*(-?\d*\.?\d+(?:e-?\d+)?)\s*(%?)\s*")


class Requirement(NamedTuple):
    metric: str
    target: float

    def __str__(self) -> str:
        return f"{self.metric} {'>=' if self.at_least else '<='} {self.target:.12g}"

    @property
    def at_least(self) -> bool:
        return higher_is_better(self.metric)

    def met_by(self, value: Values) -> Values:
        """False where the value is undefined."""
        return value >= self.target - ROUNDING if self.at_least else value <= self.target + ROUNDING


def parse_requirements(texts: str | Sequence[str] | None) -> tuple[Requirement, ...]:
    """From one text or several. Within a text, commas or "and" separate requirements."""
    joined = ",".join(map(str, texts)) if isinstance(texts, list | tuple) else str(texts)
    parts = re.split(r",| and ", joined.lower()) if texts else []
    return tuple(dict.fromkeys(map(_parse, parts)))


def _parse(text: str) -> Requirement:
    match = _REQUIREMENT.fullmatch(text)
    if match is None:
        raise InputError(
            f"Cannot read the requirement {text.strip()!r}. Write it like 'precision >= 0.9', and "
            "in a shell put it in quotes."
        )
    metric, relation, number, percent = match.groups()
    requirement = Requirement(metric, float(number) / (100 if percent else 1))
    if requirement.at_least != (relation[0] in ">≥"):
        raise InputError(f"{text.strip()!r} asks for a worse result. Write '{requirement}'.")
    if not 0 <= requirement.target <= 1:
        raise InputError(f"The target in {text.strip()!r} must be from 0 to 1, or end in %.")
    return requirement
