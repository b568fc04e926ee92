"""What the page's threshold slider shows at each of its stops."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cutline.formulas.counts import Counts


@dataclass(frozen=True)
class Stop:
    """One position of a slider."""

    threshold: float
    text: str
    """The threshold as the result prints it."""
    counts: Counts
    metrics: Mapping[str, tuple[str, str]]
    """From each metric's title to its value and its interval. Every stop has the same titles."""


@dataclass(frozen=True)
class Slider:
    """One model's stops, in any order. It moves the markers of the `Sweep` of the same `name`."""

    stops: Sequence[Stop]
    start: int
    """The index in `stops` of the threshold that the result is about."""
    command: str
    """What to run to get a stop's numbers. The last `{}` is where the threshold goes."""
    name: str = ""
    positive: str = "Positive"
    negative: str = "Negative"
    interval: str = "95% interval"
    """The heading over the intervals."""
