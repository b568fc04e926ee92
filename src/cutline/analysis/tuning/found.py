"""What a search returns, or raises."""

from dataclasses import dataclass
from typing import NamedTuple

from cutline.analysis.rules.rule import SavedRule
from cutline.analysis.rules.threshold import Threshold
from cutline.formulas.counts import Counts
from cutline.summaries.outline import Outline


class Single(NamedTuple):
    """The one threshold that would keep the same promises as one for each group."""

    threshold: float
    expected: float


class Found(NamedTuple):
    rule: SavedRule
    cost: float | None = None
    held_out: Counts | None = None
    """The counts that cross-fitting expects, where a metric or fixed costs were tuned."""
    expected: float | None = None
    """What it expects of the goal's `measure`."""
    searched: Outline | None = None
    """The curve that was searched, with any per-row costs multiplied in."""
    single: Single | None = None

    @property
    def threshold(self) -> float:
        assert isinstance(self.rule, Threshold)
        return self.rule.value


@dataclass
class Unmet(Exception):
    """No rule meets the goal. The fields are those of `Shortfall`."""

    certifiable: tuple[str, ...] = ()
    more_rows: int | None = None
    attainable: tuple[str, ...] = ()
    groups: tuple[tuple[str, str], ...] = ()
    are_pooled: bool = False
    obstacle: str = ""
