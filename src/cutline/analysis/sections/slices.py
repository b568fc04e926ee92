"""The other sections again, for each slice of each `by` column."""

from dataclasses import dataclass
from typing import Any, Self

from cutline.analysis.measures import wording
from cutline.analysis.measures.job import Job
from cutline.analysis.measures.scorecard import Scorecard
from cutline.analysis.sections.registry import findings_of
from cutline.analysis.sections.section import Findings, Section
from cutline.analysis.slices.gaps import Gap, Gaps
from cutline.analysis.slices.slice_map import SliceMap
from cutline.analysis.slices.slice_views import SliceView
from cutline.formulas.names import in_a_sentence
from cutline.render.charts import Chart, Guide
from cutline.render.document import Block, Table
from cutline.render.text import number


@dataclass(frozen=True, eq=False)
class GapSection(Section):
    """What only a slice has."""

    gaps: Gaps

    @property
    def gap(self) -> Gap:
        return self.gaps.at(self.card.group)

    def to_dict(self) -> dict[str, Any]:
        sizes = {} if self.card.tables is None else {"positives": self.card.positive_rows}
        return {**sizes, "gap": self.gap.to_dict()}


@dataclass(frozen=True, eq=False)
class SlicesSection(Section):
    columns: dict[str, tuple[SliceView, Findings]]
    """How each slicing is listed, and the findings on all its slices."""

    @classmethod
    def of(cls, job: Job, card: Scorecard) -> Self:
        columns = {}
        for by in card.layout.slicings:
            (own, sections), gaps = findings_of(job, by), Gaps.of([job], by)
            estimates = own.estimates[gaps.metric]
            view = SliceView(card, by, own.row_counts, estimates, gaps, gaps.worst_first)
            columns[by] = view, Findings(own, (*sections, GapSection(own, gaps)))
        return cls(card, columns)

    def to_dict(self) -> dict[str, Any]:
        each = self.columns.items()
        return {"slices": {by: SliceMap(view.groups, found.at) for by, (view, found) in each}}

    def blocks(self) -> list[Block]:
        return [_table(*column) for column in self.columns.values()]

    def charts(self) -> dict[str, Chart]:
        metric = self.card.main_metric
        whole = Guide(self.card.metrics[metric.name].value, "All rows")
        return {
            f"slices:{by}": view.chart(f"By {by}", metric.title, whole)
            for by, (view, _) in self.columns.items()
        }


def _table(view: SliceView, findings: Findings) -> Table:
    card, main = view.card, view.card.main_metric
    usual = ("precision", "recall") if card.layout.task == "binary" else ("accuracy",)
    spare = ("accuracy",) if main.name in usual else ()
    named = card.options.named[1:]
    others = [x for x in (*usual, *spare) if x not in (main.name, *named)]

    def cells(group: int) -> list[str]:
        metrics = findings.at(group).card.metrics
        first, *beside = (number(metrics[x].value) for x in (main.name, *named, *others))
        return [first, wording.interval(metrics[main.name]), *view.gap_cells(group), *beside]

    header = [main.title, wording.interval_heading(card), *view.gap_header()]
    header += [card.metric(name).title for name in (*named, *others)]
    ranked = f"worst {in_a_sentence(main.title)} first"
    asides = len(others) + (not named)
    return view.table(f"By {wording.quoted(view.by)}", ranked, header, cells, asides)
