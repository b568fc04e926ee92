"""The result of `compare`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from cutline.analysis.measures.estimate import Difference
from cutline.analysis.measures.tidy import Measured, within
from cutline.analysis.measures.wording import dots
from cutline.analysis.mistakes.listing import Mistakes
from cutline.analysis.results.comparison_text import comparison_document, verdict_on
from cutline.analysis.results.contrast import Candidate, Contrast, Curves, Gate, Standing
from cutline.analysis.results.report import Report, measured_in
from cutline.analysis.results.result import Result
from cutline.analysis.scanning.weak_spot import WeakSpot
from cutline.analysis.sections.section import Findings
from cutline.analysis.sections.sweep import CurveSection, overlaid
from cutline.analysis.slices.slice_map import Slicings
from cutline.inputs.classes import listed
from cutline.render.charts import Chart, DotChart, Guide
from cutline.render.document import Document
from cutline.render.rewriting import by_what_differs, rewritten

T = TypeVar("T")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """Candidates against a baseline. With a gate, it is true only if that passes.

    With one candidate, `comparison["f1"]` is a `Difference`; with several, that is
    `comparison[name]["f1"]`. `differences`, `fixed`, `broken`, `slices`, `weak_spots` and
    `curves` are the first candidate's. The others cover them all.
    """

    baseline: Report
    candidates: tuple[Candidate, ...]
    ranking: tuple[Standing, ...]
    """Every model, best first."""
    mistakes: Mistakes | None = None
    """The rows that each candidate broke and fixed, if `mistakes` asked for some."""

    def __bool__(self) -> bool:
        return self.gate is None or bool(self.gate)

    def __iter__(self) -> Iterator[str]:
        return iter(self.differences)

    def __getitem__(self, key: str) -> Any:
        """A metric's `Difference`; or by name, a `Candidate` or the baseline's report."""
        models: dict[str, Candidate | Report] = {self.baseline.card.name: self.baseline}
        models |= {candidate.name: candidate for candidate in self.candidates}
        if len(self.candidates) == 1 and (key not in models or key in self.differences):
            return self.candidates[0][key]
        if key not in models:
            raise KeyError(
                f"With several candidates, name the model first: comparison[name][{key!r}]. "
                f"The names are {listed(models)}."
            )
        return models[key]

    @property
    def differences(self) -> Mapping[str, Difference]:
        return self.candidates[0].overall.differences

    @property
    def fixed(self) -> int:
        return self.candidates[0].overall.fixed

    @property
    def broken(self) -> int:
        return self.candidates[0].overall.broken

    @property
    def slices(self) -> Slicings[Contrast]:
        return self.candidates[0].slices

    @property
    def weak_spots(self) -> tuple[WeakSpot, ...]:
        return self.candidates[0].weak_spots

    @property
    def curves(self) -> Curves | None:
        return self.candidates[0].curves

    @property
    def gate(self) -> Gate | None:
        if not (gates := [each.gate for each in self.candidates if each.gate is not None]):
            return None
        objections = tuple(each for gate in gates for each in gate.objections)
        return gates[0]._replace(objections=objections, identical=all(g.identical for g in gates))

    @property
    def verdict(self) -> str:
        """One plain sentence for each candidate."""
        return " ".join(verdict_on(self.baseline.card, each) for each in self.candidates)

    def document(self) -> Document:
        whole = comparison_document(self.baseline, self.candidates, self.ranking, self.gate)
        brief, rows = self._with_brief_names(whole), self.mistakes
        blocks = [*brief.blocks, *([] if rows is None else rows.blocks())]
        return replace(brief, title=whole.title, blocks=blocks)

    def _tree(self) -> dict[str, Any]:
        each, card, gate = [one.tree() for one in self.candidates], self.baseline.card, self.gate
        found = each[0] | {
            "baseline": {"name": card.name} | self.baseline.to_dict(),
            "columns": dict(self.baseline.columns),
            "metric": card.main_metric.name,
            "confidence": card.options.confidence,
            "verdict": self.verdict,
            "ranking": [standing.to_dict() for standing in self.ranking],
            "gate": None if gate is None else gate.to_dict(),
        }
        found |= {} if self.mistakes is None else self.mistakes.to_dict()
        return found | {"candidates": each} if len(each) > 1 else found

    def _measured(self) -> Iterator[Measured]:
        for report in self._reports():
            yield from within(measured_in(report), {"model": report.card.name})
        for each in self.candidates:
            changes = [Measured(each.overall.differences), *each.slices.measured()]
            changes += [spot.as_measured(self.baseline.card.layout) for spot in each.weak_spots]
            yield from within(changes, {"model": each.name, "minus": self.baseline.card.name})

    def _charts(self) -> dict[str, Chart]:
        curves = (report.findings.get(CurveSection) for report in self._reports())
        found = overlaid([curve.sweep(curve.card.name) for curve in curves if curve])
        for index, candidate in enumerate(self.candidates):
            suffix = f":{candidate.name}" if index else ""
            found |= {kind + suffix: chart for kind, chart in self._changes(candidate)}
        return {kind: self._with_brief_names(chart) for kind, chart in found.items()}

    def _changes(self, candidate: Candidate) -> Iterator[tuple[str, Chart]]:
        card, gate, limit = self.baseline.card, candidate.gate, None
        axis, metric = f"{candidate.name} minus {card.name}", card.main_metric
        overall = (
            (card.metric(x).title, each) for x, each in candidate.overall.differences.items()
        )
        yield "differences", DotChart(dots(overall), axis, "Differences", Guide(0))
        yield from candidate.scan.charts().items() if candidate.scan else ()
        if gate is not None:
            limit = Guide(-gate.max_drop if metric.higher_is_better else gate.max_drop, "Limit")
        for by, (view, _) in candidate.columns.items():
            yield f"slices:{by}", view.chart(f"{metric.title} by {by}", axis, Guide(0), limit)

    def _findings(self) -> Sequence[Findings]:
        return [report.findings for report in self._reports()]

    def _model_names(self) -> list[str]:
        return self._with_brief_names([report.card.name for report in self._reports()])

    def _with_brief_names(self, shown: T) -> T:
        return rewritten(shown, by_what_differs([each.card.name for each in self._reports()]))

    def _reports(self) -> list[Report]:
        return [self.baseline, *(candidate.report for candidate in self.candidates)]
