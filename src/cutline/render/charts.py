"""What each chart shows, apart from how it is drawn. Nothing here loads Matplotlib."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import nan
from typing import TypeAlias

from cutline.formulas.counts import Counts
from cutline.render.document import Tone
from cutline.summaries.thresholds import flags
from cutline.types import Array, Values

Interval: TypeAlias = tuple[float, float]


@dataclass(frozen=True)
class Point:
    """A threshold to mark, and what it flags."""

    threshold: float
    counts: Counts
    text: str = ""
    """The threshold as the result prints it."""
    precision_interval: Interval = (nan, nan)
    recall_interval: Interval = (nan, nan)


@dataclass(frozen=True, eq=False)
class Sweep:
    """One model's counts as the threshold falls, thinned to a few thousand stops.

    `tp` and `fp` are cumulative, and the last stop flags every row. The areas are given rather than
    derived, since a thinned curve would only approximate them.
    """

    thresholds: Array
    tp: Array
    fp: Array
    name: str = ""
    average_precision: float = nan
    roc_auc: float = nan
    cut: Point | None = None
    knee: Point | None = None

    def counts(self) -> Counts:
        return Counts.from_running(self.tp, self.fp)

    def at(self, threshold: float) -> Counts:
        """The counts at the last stop that the threshold reaches."""
        reached = flags(self.thresholds, threshold).sum()
        tp, fp = (self.tp[reached - 1], self.fp[reached - 1]) if reached else (0, 0)
        return Counts(tp, fp, self.tp[-1] - tp, self.fp[-1] - fp)


@dataclass(frozen=True)
class ThresholdChart:
    """Precision, recall and F1 against the threshold."""

    sweep: Sweep
    title: str = "Metrics by threshold"


@dataclass(frozen=True)
class PrecisionRecallChart:
    """One curve per model or class. Beyond the first seven they are grey and unnamed."""

    sweeps: Sequence[Sweep]
    title: str = "Precision against recall"


@dataclass(frozen=True)
class RocChart:
    """One curve per model or class. Beyond the first seven they are grey and unnamed."""

    sweeps: Sequence[Sweep]
    title: str = "ROC curve"


@dataclass(frozen=True)
class ScoreChart:
    """Where each class's scores lie."""

    sweep: Sweep
    positive: str = "Positive"
    negative: str = "Negative"
    title: str = "Scores by class"


@dataclass(frozen=True)
class CostChart:
    """Cost against the threshold. Like any count metric, `cost` must accept arrays."""

    sweep: Sweep
    cost: Callable[[Counts], Values]
    title: str = "Cost by threshold"


@dataclass(frozen=True, eq=False)
class MatrixChart:
    """A confusion matrix: `counts[i, j]` rows are truly `labels[i]` and predicted `labels[j]`."""

    labels: Sequence[str]
    counts: Array
    title: str = "Confusion matrix"


@dataclass(frozen=True)
class Dot:
    """An estimate and its interval. Any of the three numbers may be NaN."""

    label: str
    value: float
    low: float = nan
    high: float = nan
    tone: Tone = "plain"
    """What a gate makes of it."""


@dataclass(frozen=True)
class Guide:
    """A line to read the dots against. It is in the legend if it has a label."""

    value: float
    label: str = ""


@dataclass(frozen=True)
class DotChart:
    """Slices or differences, from the top down."""

    dots: Sequence[Dot]
    axis: str
    title: str = ""
    reference: Guide | None = None
    """No difference, or the value over all rows."""
    limit: Guide | None = None
    """The largest drop allowed."""


Chart: TypeAlias = (
    ThresholdChart
    | PrecisionRecallChart
    | RocChart
    | ScoreChart
    | CostChart
    | MatrixChart
    | DotChart
)
