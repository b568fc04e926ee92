"""What `choose` found: the data of a `Cut`, which its text and its file are made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cutline.analysis.measures.estimate import Estimate, defined, to_dicts
from cutline.analysis.measures.goal import Goal
from cutline.analysis.results.report import Report
from cutline.analysis.results.score_scale import ScoreScale
from cutline.analysis.rules.rule import SavedRule, ThresholdValue, as_stored
from cutline.analysis.tuning.found import Single
from cutline.formulas.counts import Counts
from cutline.summaries.outline import Outline
from cutline.types import Label


class Shortfall(NamedTuple):
    """What can be said when no threshold qualifies."""

    certifiable: tuple[str, ...] = ()
    """Weaker values of `require` that these rows would certify: see `fallbacks`."""
    more_rows: int | None = None
    """Roughly how many more rows like these would give the guarantee four times in five."""
    best_guess: "Choice | None" = None
    """The cut that meets the goal on these rows alone. It is not certified."""
    attainable: tuple[str, ...] = ()
    """Where no guarantee was asked for, weaker values of `require` that these rows meet."""
    groups: tuple[tuple[str, str], ...] = ()
    """The column and value of each group that falls short. The advice is for the first."""
    are_pooled: bool = False
    """Whether they fall short together, and the advice is for them all."""
    obstacle: str = ""
    """What is in the way, where it is not the rows' evidence for one requirement."""

    def to_dict(self) -> dict[str, Any]:
        guess = None if self.best_guess is None else self.best_guess.as_saved()
        found: dict[str, Any] = {"certifiable": list(self.certifiable), "more_rows": self.more_rows}
        if self.groups:
            found["groups"] = [{"column": column, "slice": name} for column, name in self.groups]
        if self.obstacle:
            found["obstacle"] = self.obstacle
        return found | {"best_guess": guess, "attainable": list(self.attainable)}


@dataclass(frozen=True, repr=False, kw_only=True)
class Choice:
    rule: SavedRule | None
    """None if no threshold qualifies."""
    positive: Label | None
    goal: Goal
    rows: int
    dropped: int = 0
    negatives_kept: float | None = None
    """The sampling that was declared for those rows, which the counts allow for."""
    counts: Counts | None = None
    metrics: Mapping[str, Estimate] = field(default_factory=dict, compare=False)
    cost: float | None = None
    cost_of_flagging_nothing: float | None = field(default=None, compare=False)
    expected: Mapping[str, float] = field(default_factory=dict, compare=False)
    """Cross-fitted values: what the tuned metric or cost should come to on new rows."""
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)
    """Those of each `by` column, but for bins and periods, which new rows have their own of."""
    single: Single | None = field(default=None, compare=False)
    certified: bool = False
    """Whether the requirements, and a budget that is a share, hold on new rows."""
    thinned: bool = False
    """Whether a saved guarantee rests on a random draw of weighted rows or of units."""
    labels: Mapping[Label, "Choice"] = field(default_factory=dict, hash=False)
    """In a multilabel task, each label's own cut."""
    columns: Mapping[str, Any] = field(default_factory=dict, compare=False)
    logits: tuple[Label, ...] | None = None
    """As `Model.logits`: the threshold is on log-odds, under softmax of these classes if any."""
    answers: tuple[Label, ...] = ()
    """If it was chosen on a label of two and its top score: the negative and the positive."""
    scale: ScoreScale | None = None
    """None if it was saved in a file of version 1."""
    shortfall: Shortfall | None = None
    report: Report | None = field(default=None, compare=False)
    """What the charts are drawn from. It is not saved."""
    searched: Outline | None = field(default=None, compare=False)
    """The curve that was searched, which per-row costs weigh differently. It is not saved."""

    @property
    def threshold(self) -> ThresholdValue:
        """A number; one for each label or group, or to "review" and to "flag" from; or None."""
        return None if self.rule is None else self.rule.threshold

    def as_saved(self) -> dict[str, Any]:
        found: dict[str, Any] = {"threshold": None} if self.rule is None else self.rule.to_dict()
        found |= {
            "positive": self.positive,
            "goal": self.goal.to_dict(),
            "certified": self.certified,
            "thinned": self.thinned,
            "rows": self.rows,
            "dropped": self.dropped,
            "negatives_kept": self.negatives_kept,
            "counts": None if self.counts is None else self.counts._asdict(),
            "metrics": to_dicts(self.metrics),
            "cost": self.cost,
            "expected": {name: defined(value) for name, value in self.expected.items()},
        }
        if self.cost_of_flagging_nothing is not None:
            found["cost_of_flagging_nothing"] = self.cost_of_flagging_nothing
        if self.groups:
            found["groups"] = {by: list(names) for by, names in self.groups.items()}
        if self.single is not None:
            found["single"] = {
                "threshold": as_stored(self.single.threshold),
                "expected": defined(self.single.expected),
            }
        if self.columns or self.report is not None:
            found["columns"] = dict(self.columns)
        if self.logits is not None:
            found["logits"] = list(self.logits)
        if self.answers:
            found["answers"] = list(self.answers)
        if self.scale is not None:
            found["scale"] = self.scale._asdict()
        if self.labels:
            found["labels"] = [cut.as_saved() for cut in self.labels.values()]
        if self.shortfall is not None:
            found["shortfall"] = self.shortfall.to_dict()
        return found
