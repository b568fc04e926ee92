"""What each chart and slider shows, apart from how it is drawn.

Every run imports this, so it loads no Matplotlib, and prefers named tuples, which are several times
quicker to define than dataclasses.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import nan
from typing import NamedTuple, TypeAlias

from cutline.formulas.counts import Counts
from cutline.render.document import Tone
from cutline.summaries.thresholds import flags
from cutline.types import Array, Values


class Band(NamedTuple):
    """NaN leaves a gap."""

    x: Array
    low: Array
    high: Array


class Point(NamedTuple):
    """A threshold to mark, and what it flags."""

    threshold: float
    counts: Counts
    text: str = ""
    """The threshold as the result prints it."""
    precision_interval: tuple[float, float] = (nan, nan)
    recall_interval: tuple[float, float] = (nan, nan)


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
    average_precision_interval: tuple[float, float] = (nan, nan)
    roc_auc_interval: tuple[float, float] = (nan, nan)
    band: Callable[[str, str], Band] | None = None
    """From the names of the metrics across and up. None without a level of confidence."""

    def counts(self) -> Counts:
        return Counts.from_running(self.tp, self.fp)

    def at(self, threshold: float) -> Counts:
        """The counts at the last stop that the threshold reaches."""
        reached = flags(self.thresholds, threshold).sum()
        tp, fp = (self.tp[reached - 1], self.fp[reached - 1]) if reached else (0, 0)
        return Counts(tp, fp, self.tp[-1] - tp, self.fp[-1] - fp)


class ThresholdChart(NamedTuple):
    """Precision, recall and F1 against the threshold."""

    sweep: Sweep
    title: str = "Metrics by threshold"


class PrecisionRecallChart(NamedTuple):
    """One curve per model or class. Beyond the first seven they are grey and unnamed."""

    sweeps: Sequence[Sweep]
    title: str = "Precision against recall"
    bands: bool = False


class RocChart(NamedTuple):
    """One curve per model or class. Beyond the first seven they are grey and unnamed."""

    sweeps: Sequence[Sweep]
    title: str = "ROC curve"
    bands: bool = False


class ScoreChart(NamedTuple):
    """Where each class's scores lie."""

    sweep: Sweep
    positive: str = "Positive"
    negative: str = "Negative"
    title: str = "Scores by class"


class CostChart(NamedTuple):
    """Cost against the threshold. Like any count metric, `cost` must accept arrays."""

    sweep: Sweep
    cost: Callable[[Counts], Values]
    title: str = "Cost by threshold"


class MatrixChart(NamedTuple):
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


class Guide(NamedTuple):
    """A line to read the dots against. It is in the legend if it has a label."""

    value: float
    label: str = ""


class DotChart(NamedTuple):
    """Slices or differences, from the top down."""

    dots: Sequence[Dot]
    axis: str
    title: str = ""
    reference: Guide | None = None
    """No difference, or the value over all rows."""
    limit: Guide | None = None
    """The largest drop allowed."""


class Line(NamedTuple):
    name: str
    x: Array
    y: Array
    band: Band | None = None


class LineChart(NamedTuple):
    """One line per model, and up to two grey guides. Beyond the first seven, lines are unnamed."""

    lines: Sequence[Line]
    guides: Sequence[Line]
    x: str
    y: str
    title: str
    y_range: tuple[float, float] = (-0.03, 1.03)
    band_name: str = ""


Chart: TypeAlias = (
    ThresholdChart
    | PrecisionRecallChart
    | RocChart
    | ScoreChart
    | CostChart
    | MatrixChart
    | DotChart
    | LineChart
)


@dataclass(frozen=True, eq=False)
class Slider:
    """One model's stops, falling. It moves the markers of the `Sweep` of the same `name`."""

    thresholds: Array
    highest: Array
    """The highest threshold that flags each stop's rows."""
    above: Array
    """Any from there down to just above this is known to flag no others."""
    counts: Counts
    metrics: Mapping[str, tuple[Sequence[str], Sequence[str]]]
    """From each metric's title to its values and its intervals."""
    start: int
    """The stop that the result is about."""
    command: str = ""
    """What to run to get a stop's numbers. The last `{}` is where the threshold goes."""
    name: str = ""
    positive: str = "Positive"
    negative: str = "Negative"
    interval: str = "95% interval"
    """The heading over the intervals."""
    caveat: str = ""
    """Where the result's own rule is not one threshold, how the slider differs from it."""

    @property
    def is_complete(self) -> bool:
        """Whether it skips no threshold."""
        return bool((self.above[:-1] == self.highest[1:]).all())
