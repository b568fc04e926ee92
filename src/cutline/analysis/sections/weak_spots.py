"""What a scan of the other columns found, or how much it could have missed."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from cutline.analysis.measures import wording
from cutline.analysis.measures.estimate import defined
from cutline.analysis.measures.job import Job
from cutline.analysis.measures.scorecard import Scorecard
from cutline.analysis.scanning.catalogue import MOST_SLICES_OF_A_PAIR, Catalogue
from cutline.analysis.scanning.columns import columns_to_search, with_reasons
from cutline.analysis.scanning.detection_limit import SLICE_SHARE, DetectionLimit, detection_limit
from cutline.analysis.scanning.outcomes import ScannedRows
from cutline.analysis.scanning.search import MOST_SPOTS, Search
from cutline.analysis.scanning.weak_spot import WeakSpot, error_phrase, metric_of, weak_spot_of
from cutline.analysis.sections.section import Section
from cutline.formulas.names import lookup
from cutline.render.charts import Chart, DotChart, Guide
from cutline.render.document import Block


@dataclass(frozen=True, eq=False)
class WeakSpotsSection(Section):
    spots: tuple[WeakSpot, ...]
    columns: Sequence[str]
    skipped: Mapping[str, str]
    """Each column that was not searched, and why."""
    slices: int
    wide_pairs: int
    limits: Mapping[int | None, DetectionLimit]
    """If nothing was found: for each of two classes, or else for all the rows."""
    baseline: str | None

    @classmethod
    def of(cls, job: Job, card: Scorecard, baseline: Job | None = None) -> Self | None:
        """Against a `baseline`, the risk is shared among all the candidates."""
        if not job.options.scan:
            return None
        data, layout, jobs = job.data, card.layout, [baseline, job] if baseline else [job]
        assert job.options.risk is not None
        risk = job.options.risk / max(len(layout.models) - 1, 1)
        decisions = [each.decision for each in jobs]
        columns, skipped = columns_to_search(data, decisions, named=job.options.scan == "named")
        names = [column.name for column in columns]
        rows = data.parts.map(partial(ScannedRows.of, decisions=decisions, columns=names)).persist()
        catalogue = Catalogue(columns)
        search = Search(rows, catalogue, len(layout.classes), len(jobs), data.sampling, risk)
        spots = tuple(weak_spot_of(hit, columns, jobs) for hit in search.hits())
        of_all, *of_each = search.weaknesses
        told = [] if spots else of_each[::-1] if layout.task == "binary" else [of_all]
        limits = {weakness.label: detection_limit(search, weakness) for weakness in told}
        name = layout.models[baseline.decision.model].name if baseline else None
        sizes = catalogue.slices, catalogue.wide_pairs
        return cls(card, spots, names, skipped, *sizes, limits, name)

    def to_dict(self) -> dict[str, Any]:
        limits = [
            {"metric": metric_of(self.card.layout, label), "share_of_rows": SLICE_SHARE}
            | {"error_rate": defined(usual), "detectable_error_rate": defined(detectable)}
            for label, (usual, detectable) in self.limits.items()
        ]
        scan = {"columns": [*self.columns], "skipped": {**self.skipped}, "slices": self.slices}
        spots = [spot.to_dict() for spot in self.spots]
        return {"weak_spots": spots, "scan": scan | {"could_miss": limits}}

    def headline(self) -> str:
        if not self.spots:
            return "A scan found no weak spot."
        found = wording.counted(len(self.spots), "weak spot")
        which = "the strongest " if self.spots[1:] else ""
        return f"A scan found {found}, {which}where {self.spots[0].place}."

    def blocks(self) -> list[Block]:
        names = wording.joined(map(wording.quoted, self.columns))
        lead = f"Among {self.slices:,} slices of {names}"
        who = "the model" if self.baseline is None else self.card.name
        worse = "does worse" if self.baseline is None else f"falls further behind {self.baseline}"
        if not self.spots:
            return [
                f"{lead}, none shows that {who} {worse} than elsewhere. {self._could_miss(who)}"
            ]
        most = f" A scan stops at {MOST_SPOTS}." * (len(self.spots) == MOST_SPOTS)
        lead += (
            f", these show that {who} {worse} than elsewhere, strongest first.{most} They were "
            "picked as the worst, so may be a little milder on new rows."
        )
        return [lead, *(f"It {spot} ({_evidence(spot)})." for spot in self.spots)]

    def notes(self) -> list[str]:
        notes = [f"The scan skipped {with_reasons(self.skipped)}."] if self.skipped else []
        if self.wide_pairs:
            notes.append(
                f"The scan left out {wording.counted(self.wide_pairs, 'pair')} of columns that "
                f"would make more than {MOST_SLICES_OF_A_PAIR:,} slices."
            )
        return notes

    def charts(self) -> dict[str, Chart]:
        dots = wording.dots(
            (f"{place}: {lookup(spot.metric).title}", estimate)
            for spot in self.spots
            for place, estimate in ((spot.place, spot.estimate), ("elsewhere", spot.rest))
        )
        chart = DotChart(dots, "Value", "Weak spots")
        if self.baseline is not None:
            axis = f"{self.card.name} minus {self.baseline}"
            chart = chart._replace(axis=axis, reference=Guide(0))
        return {"weak_spots": chart} if dots else {}

    def _could_miss(self, who: str) -> str:
        layout, more = self.card.layout, "" if self.baseline is None else "a further "
        found, hidden = [], []
        for label, (usual, detectable) in self.limits.items():
            if not math.isnan(detectable):
                overall = "" if more else f" (against {wording.percent(usual)} overall)"
                found.append(
                    error_phrase(layout, label, more + wording.percent(detectable)) + overall
                )
            elif not math.isnan(usual):
                hidden.append(error_phrase(layout, label, "100%"))
        size = f"a slice with {SLICE_SHARE:.0%} of the rows"
        sure = (
            f"The scan would probably have found {size} in which {who} {' or '.join(found)}. "
            "A smaller or milder weakness could have been missed."
        )
        unsure = f"The rows are too few to show even {size} in which {who} {' or '.join(hidden)}."
        return " ".join([sure] * bool(found) + [unsure] * bool(hidden))


def _evidence(spot: WeakSpot) -> str:
    return f"{wording.counted(spot.rows, 'row')}, p {wording.p_text(spot.p_value, '= ')}"
