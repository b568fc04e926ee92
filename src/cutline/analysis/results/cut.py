"""The result of `choose`: a decision rule, with its goal and its evidence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self, cast

from cutline.analysis.measures.estimate import Estimate, named_in
from cutline.analysis.measures.job import Promise
from cutline.analysis.measures.tidy import Measured
from cutline.analysis.measures.wording import amount
from cutline.analysis.results.choice import Choice
from cutline.analysis.results.cut_file import read_cut, write_cut
from cutline.analysis.results.cut_groups import group_charts
from cutline.analysis.results.cut_text import cut_document
from cutline.analysis.results.new_scores import (
    from_top_scores,
    is_one_row,
    of_class,
    score_columns,
    through_softmax,
)
from cutline.analysis.results.result import Result
from cutline.analysis.rules.rule import SavedRule
from cutline.analysis.sections.section import Findings
from cutline.analysis.sections.slices import SlicesSection
from cutline.analysis.sections.slider import with_cost
from cutline.analysis.sections.sweep import CurveSection, overlaid, sweep_of
from cutline.errors import InputError
from cutline.inputs.lists import is_top_answer, labels_and_top_scores
from cutline.render.charts import Chart, CostChart, LineChart, Point
from cutline.render.document import Document
from cutline.render.output import check_output
from cutline.render.page import Slider
from cutline.summaries.thresholds import threshold_text
from cutline.types import Array, Bools, FilePath, Label


class Cut(Choice, Result):
    """Rows with `score >= threshold` are flagged. `cut["recall"]` is an `Estimate`.

    It is false if no threshold qualifies.
    """

    labels: Mapping[Label, "Cut"]

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read a file that `save` or `cutline choose -o` wrote."""
        return read_cut(cls, path)

    def save(self, path: FilePath) -> None:
        """Write the cut as JSON, atomically."""
        self.usable_rule()
        check_output(path, "cut", self._inputs())
        write_cut(self, path)

    def __bool__(self) -> bool:
        return self.rule is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self.metrics)

    def __getitem__(self, metric: str) -> Estimate:
        return named_in(self.metrics, metric, "evaluate(..., threshold=cut, {})")

    def apply(self, scores: Any, per: Any = None, *, predicted: Any = None) -> Array:
        """Which rows are flagged or, with many classes, each row's top class.

        A cut with a threshold for each group needs `per`: each row's group, or one for them all.
        A multilabel cut takes a data frame or mapping with a column named for each label, or a
        matrix in the order of `labels`, and returns a matrix in that order. A cut that was chosen
        on a logit for each class takes those likewise, in the order of `logits`. Scores that are
        on another scale than the cut's are refused.

        A cut for two classes that was chosen on top scores needs the model's labels too: as
        `predicted`, or in a pipeline's list of {"label", "score"}. One score gives a plain value,
        and several give an array.
        """
        rule, columns = self.usable_rule(), self._columns(scores, predicted)
        answers = rule.apply(columns) if per is None else rule.apply_per(columns, per)
        return cast(Array, answers.item()) if is_one_row(scores) else answers

    def review(self, scores: Any, *, predicted: Any = None) -> Bools:
        """Which rows go to a person, from the same scores as for `apply`."""
        reviewed = self.usable_rule().review(self._columns(scores, predicted))
        return cast(Bools, reviewed.item()) if is_one_row(scores) else reviewed

    @property
    def classes(self) -> tuple[Label, ...]:
        """Those that `apply` takes a score for, in the order of a matrix's columns."""
        return self.logits or self.usable_rule().classes

    def usable_rule(self) -> SavedRule:
        if self.rule is None:
            raise InputError(
                "This cut has no threshold, since none met its goal. "
                "Print it to see what would work, and choose again."
            )
        return self.rule

    def promises(self) -> list[Promise]:
        """What `evaluate` rechecks: its own, or each label's."""
        if self.counts is None:
            return [promise for own in self.labels.values() for promise in own.promises()]
        cost = None if self.cost is None else max(self.cost, self.expected.get("cost", 0))
        evidence = self.rows, self.counts, cost, self.metrics
        return [Promise(self.positive, self.goal, *evidence, self.groups)]

    def document(self) -> Document:
        return cut_document(self)

    def _columns(self, scores: Any, predicted: Any) -> Sequence[Array]:
        """New scores as the rule takes them, if they are on the cut's scale."""
        classes = self.usable_rule().classes
        if split := labels_and_top_scores([scores] if is_top_answer(scores) else scores):
            predicted, scores = split
        if self.answers:
            return [from_top_scores(scores, predicted, self.answers)]
        if predicted is not None and (classes or self.positive is not None):
            raise InputError(
                "The cut was chosen on the classes' own scores, not on a label and the confidence "
                "in that. Give those scores alone, as a pipeline does with top_k=None."
            )
        if not self.logits:
            scores = scores if classes else of_class(scores, self.positive)
            return score_columns(scores, classes, self.scale)
        own = classes if self.positive is None else [self.positive]
        return through_softmax(scores, self.logits, tuple(own))

    def _tree(self) -> dict[str, Any]:
        slices = self.report and self.report.findings.get(SlicesSection)
        return self.as_saved() | (slices.to_dict() if slices else {})

    def _measured(self) -> Iterator[Measured]:
        yield Measured(self.metrics)
        yield from (Measured(own.metrics, {"class": label}) for label, own in self.labels.items())
        # The report also has metrics that say nothing of a cut with review, or with no threshold.
        for estimates, of in self.report.slices.measured() if self.report is not None else ():
            yield Measured(
                {name: estimates[name] for name in self.metrics if name in estimates}, of
            )

    def _charts(self) -> dict[str, Chart]:
        if self.report is None:
            return {}
        if self.labels:
            sweeps = [
                replace(own._curve().sweep(str(label), with_cut=bool(own)), knee=None)
                for label, own in self.labels.items()
            ]
            # Only the first few are named, so those in trouble go first.
            sweeps.sort(key=lambda sweep: (sweep.cut is not None, sweep.average_precision))
            return overlaid(sweeps) | (
                {"classes": self.report.findings.charts()["classes"]} if self else {}
            )
        found = self.report.findings.charts()
        own = {kind: found[kind] for kind in {"review"} & {*found}} | group_charts(self, found)
        if self.positive is None:
            chart = own["review"]
            assert isinstance(chart, LineChart)
            return own if self else {"review": chart._replace(guides=[])}
        if not isinstance(threshold := self.threshold, int | float):
            return own | self._curve().charts(with_cut=False)
        found = own | {"thresholds": found["thresholds"]} | found | own
        if self.cost is None or self.searched is None:
            return found
        sweep = sweep_of(self.searched)
        point = Point(threshold, sweep.at(threshold), threshold_text(threshold))
        return {"cost": CostChart(replace(sweep, cut=point), self.goal.cost), **found}

    def _findings(self) -> Sequence[Findings]:
        return () if self.report is None else [self.report.findings]

    def _sliders(self, commands: Iterator[str]) -> list[Slider]:
        sliders = super()._sliders(commands) if self else []
        if self.cost is None or (searched := self.searched) is None:
            return sliders
        sweep = sweep_of(searched)
        # Per-row costs have a curve of their own, which a large file thins at other stops.
        rough = "≈" if self.goal.per_row_costs and not searched.is_whole else ""

        def cost(threshold: float) -> str:
            if threshold == self.threshold:
                return amount(self.cost or 0)
            return rough + amount(self.goal.cost(sweep.at(threshold)))

        return [with_cost(slider, cost) for slider in sliders]

    def _curve(self) -> CurveSection:
        curve = None if self.report is None else self.report.findings.get(CurveSection)
        assert curve is not None
        return curve
