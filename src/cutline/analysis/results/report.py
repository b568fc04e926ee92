"""The result of `evaluate`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from cutline.analysis.checks.verdicts import Check
from cutline.analysis.measures.estimate import Estimate, defined, named_in
from cutline.analysis.measures.scorecard import Scorecard
from cutline.analysis.measures.tidy import Measured
from cutline.analysis.measures.wording import describe_rows, input_notes
from cutline.analysis.mistakes.listing import Mistakes
from cutline.analysis.results.result import Result
from cutline.analysis.rules.rule import Origin, ThresholdValue
from cutline.analysis.scanning.weak_spot import WeakSpot
from cutline.analysis.sections.by_class import ClassesSection
from cutline.analysis.sections.mistaken_rows import MistakesSection
from cutline.analysis.sections.section import Findings
from cutline.analysis.sections.slices import GapSection, SlicesSection
from cutline.analysis.sections.two_classes import MatrixSection
from cutline.analysis.sections.verdict import VerdictSection
from cutline.analysis.sections.weak_spots import WeakSpotsSection
from cutline.analysis.slices.gaps import Gap
from cutline.analysis.slices.slice_map import Slices, Slicings
from cutline.formulas.counts import Counts
from cutline.render.charts import Chart
from cutline.render.document import Document, Tone
from cutline.types import Array, Label


@dataclass(frozen=True, eq=False, repr=False)
class Report(Result):
    """How good a classifier is. `report["f1"]` is an `Estimate`. It is false if a check failed."""

    findings: Findings

    def __bool__(self) -> bool:
        return self.passed

    def __iter__(self) -> Iterator[str]:
        return iter(self.metrics)

    def __getitem__(self, metric: str) -> Estimate:
        return named_in(self.metrics, metric)

    @property
    def card(self) -> Scorecard:
        return self.findings.card

    @property
    def metrics(self) -> Mapping[str, Estimate]:
        return self.card.metrics

    @property
    def rows(self) -> int:
        return self.card.rows

    @property
    def columns(self) -> Mapping[str, Any]:
        """The column that filled each role, or each class's column, where they have names."""
        return self.card.layout.models[self.card.decision.model].columns

    @property
    def total_weight(self) -> float:
        """What the rows stand for: the same as `rows` without weights or sampling."""
        return self.card.total_weight

    @property
    def threshold(self) -> ThresholdValue:
        """A number, one for each label in a multilabel task, or None where labels were used."""
        return self.card.decision.rule.threshold

    @property
    def threshold_rule(self) -> Origin:
        return self.card.decision.origin

    @property
    def positive(self) -> Label | None:
        return self.card.positive

    @property
    def counts(self) -> Counts | None:
        """`tp`, `fp`, `fn` and `tn`, in a binary task."""
        return self.card.counts

    @property
    def prevalence(self) -> float:
        """The share of positives, in a binary task."""
        return self.card.prevalence

    @property
    def labels(self) -> tuple[Label, ...]:
        """The classes in the order of `matrix`: in a binary task, negative and then positive."""
        return self._table.labels

    @property
    def matrix(self) -> Array:
        """`matrix[i, j]` rows are truly `labels[i]` and predicted `labels[j]`."""
        return self._table.matrix

    @property
    def majority(self) -> tuple[Label, float]:
        """The commonest class, and the accuracy of always answering it."""
        return self._table.majority

    @property
    def classes(self) -> Mapping[Label, Mapping[str, Estimate]]:
        """With many classes or labels, the metrics of each that is ever true or predicted."""
        return many.classes if (many := self.findings.get(ClassesSection)) else {}

    @property
    def support(self) -> Mapping[Label, float]:
        return many.support if (many := self.findings.get(ClassesSection)) else {}

    @property
    def confusions(self) -> Mapping[tuple[Label, Label], float]:
        """With many classes, the count of each (true, predicted) pair that occurs."""
        return many.confusions if (many := self.findings.get(ClassesSection)) else {}

    @property
    def slices(self) -> Slicings["Report"]:
        columns = section.columns.items() if (section := self.findings.get(SlicesSection)) else ()
        return Slicings(
            (by, Slices(by, view.groups, partial(_of_slice, found), _measure))
            for by, (view, found) in columns
        )

    @property
    def gap(self) -> Gap | None:
        """In a slice: its value of the first metric, less that of all the other rows."""
        return section.gap if (section := self.findings.get(GapSection)) else None

    @property
    def weak_spots(self) -> tuple[WeakSpot, ...]:
        """What `scan` found, strongest first."""
        return scan.spots if (scan := self.findings.get(WeakSpotsSection)) else ()

    @property
    def mistakes(self) -> Mistakes | None:
        """The worst rows, if `mistakes` asked for some."""
        return section.mistakes if (section := self.findings.get(MistakesSection)) else None

    @property
    def checks(self) -> tuple[Check, ...]:
        return verdict.checks if (verdict := self.findings.get(VerdictSection)) else ()

    @property
    def passed(self) -> bool:
        """Whether every requirement is shown, no slice misses one, and a cut keeps its promises."""
        return verdict.passed if (verdict := self.findings.get(VerdictSection)) else True

    @property
    def notes(self) -> list[str]:
        own = (note for section in self.findings.sections for note in section.notes())
        return [*input_notes(self.card.layout), *own]

    def document(self) -> Document:
        sections, verdict = self.findings.sections, self.findings.get(VerdictSection)
        headline = " ".join(filter(None, (section.headline() for section in sections)))
        blocks = [block for section in sections for block in section.blocks()]
        tone: Tone = "plain"
        if verdict is not None and verdict.headline():
            tone = "bad" if not self.passed else "unsure" if verdict.undecided else "good"
        return Document(describe_rows(self.card), headline, blocks, self.notes, tone)

    @property
    def _table(self) -> MatrixSection | ClassesSection:
        section = self.findings.get(MatrixSection) or self.findings.get(ClassesSection)
        assert section is not None
        return section

    def _tree(self) -> dict[str, Any]:
        layout, confidence = self.card.layout, self.card.options.confidence
        found: dict[str, Any] = {"task": layout.task, "confidence": confidence}
        found |= {"dropped": layout.dropped, "columns": dict(self.columns)}
        if layout.task != "multilabel":
            label, accuracy = self.majority
            found["majority"] = {"label": label, "accuracy": defined(accuracy)}
        found |= {"threshold_rule": self.threshold_rule, "slices": {}, "notes": self.notes}
        return found | self.findings.to_dict()

    def _measured(self) -> Iterator[Measured]:
        return measured_in(self)

    def _charts(self) -> dict[str, Chart]:
        return self.findings.charts()

    def _findings(self) -> Sequence[Findings]:
        return [self.findings]


def _of_slice(findings: Findings, group: int) -> Report:
    return Report(findings.at(group))


def _measure(report: Report) -> tuple[int, Iterator[Measured]]:
    return report.rows, measured_in(report)


def measured_in(report: Report) -> Iterator[Measured]:
    yield Measured(report.metrics)
    if report.gap is not None:
        yield Measured(report.gap.named())
    yield from (Measured(own, {"class": label}) for label, own in report.classes.items())
    yield from report.slices.measured()
    yield from (spot.as_measured(report.card.layout) for spot in report.weak_spots)
