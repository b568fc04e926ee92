"""The order, table and chart of a slicing, whether of one model's metric or of a change in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cutline.analysis.measures import wording
from cutline.analysis.measures.scorecard import Scorecard
from cutline.analysis.slices.gaps import Gaps
from cutline.formulas.names import in_a_sentence
from cutline.inputs.times import parsed_times
from cutline.render.charts import Band, Chart, Dot, DotChart, Guide, Line, LineChart
from cutline.render.document import Table, Tone
from cutline.render.text import number
from cutline.sources.slicings import EachValue, Periods, Scale, Slicing, crossed_name
from cutline.types import Array, Ints, Status
from cutline.uncertainty.estimates import Estimates

GATE_TONES: dict[Status | None, Tone] = {
    "pass": "good",
    "fail": "bad",
    "inconclusive": "unsure",
    None: "plain",
}
_MOST_IN_ORDER, _MOST_LINES = 60, 7
_LONGEST_LINE = np.timedelta64(500 * 365, "D")
_HOURS = {"hour": 1, "day": 24, "week": 7 * 24, "month": 31 * 24, "year": 366 * 24}


@dataclass(frozen=True, eq=False)
class SliceView:
    card: Scorecard
    by: str
    row_counts: Array
    """All the rows of each group, and the positive ones."""
    estimates: Estimates
    gaps: Gaps
    worst_first: Ints
    statuses: Array | None = None
    """What a gate makes of each group."""

    @property
    def _slicing(self) -> Slicing:
        return self.card.layout.slicings[self.by]

    @cached_property
    def groups(self) -> dict[str, int]:
        """Each slice's group: bins and periods in their own order, and others worst first."""
        names = self._slicing.names
        order = range(len(names)) if self._slicing.is_ordered else self.worst_first.tolist()
        return {names[group]: group for group in order}

    def table(
        self,
        title: str,
        worst: str,
        header: Sequence[str],
        cells: Callable[[int], Sequence[str]],
        asides: int,
    ) -> Table:
        """`header` and `cells` are the columns after the sizes. `worst` ends a ranked title."""
        names, is_binary = self._slicing.names, self.card.layout.task == "binary"
        in_order = self._slicing.is_ordered and len(names) <= _MOST_IN_ORDER
        order = np.arange(len(names)) if in_order else self.worst_first
        fails = np.zeros(0) if self.statuses is None else self.statuses[order] == "fail"

        def row(group: int) -> list[str]:
            rows, positives = self.row_counts[:, group].tolist()
            return [names[group], f"{rows:,}", f"{positives:,}" * is_binary, *cells(group)]

        return wording.table(
            title if in_order else f"{title}, {worst}",
            [self.by, "Rows", "Positives" * is_binary, *header],
            map(row, order.tolist()),
            "lrr" + "".join("l" if name == "Gate" else "r" for name in header),
            caption=self._caption(),
            asides=asides,
            failing=np.flatnonzero(fails).tolist(),
            of=(len(names), "slices"),
            shown=_MOST_IN_ORDER if in_order else wording.SHOWN,
        )

    def gap_header(self) -> list[str]:
        header = ["Gap", wording.interval_heading(self.card)]
        return ["", ""] if np.isnan(self.gaps.estimates.value).all() else header

    def gap_cells(self, group: int) -> list[str]:
        gap = self.gaps.at(group)
        return ["" if gap.reason else number(gap, signed=True), wording.interval(gap, signed=True)]

    def chart(self, title: str, axis: str, *guides: Guide | None) -> Chart:
        """Lines over time where there are periods, and otherwise dots."""
        if lines := self._lines(axis):
            return self._over_time(lines, title, axis, [guide for guide in guides if guide])
        names = self._slicing.names
        in_order = self._slicing.is_ordered and len(names) <= wording.MOST_DOTS
        order = range(len(names)) if in_order else self.worst_first[: wording.MOST_DOTS].tolist()
        value, low, high, _ = self.estimates
        dots = [Dot(names[at], value.item(at), low.item(at), high.item(at)) for at in order]
        if (statuses := self.statuses) is not None:
            dots = [
                replace(x, tone=GATE_TONES[statuses[at]]) for x, at in zip(dots, order, strict=True)
            ]
        return DotChart(dots, axis, wording.dots_title(title, len(names)), *guides)

    def _over_time(self, lines: list[Line], title: str, axis: str, guides: list[Guide]) -> Chart:
        times = np.concatenate([line.x for line in lines])
        ends = np.array([times.min(), times.max()])
        levels = [Line(x.label or "No change", ends, np.full(2, x.value)) for x in guides]
        bands = [end for line in lines if line.band for end in (line.band.low, line.band.high)]
        shown = np.concatenate([*(line.y for line in (*lines, *levels)), *bands])
        shown = shown[np.isfinite(shown)]
        low, high = (shown.min(), shown.max()) if shown.size else (0, 1)
        margin, band = (high - low) / 20 or 0.05, wording.interval_heading(self.card)
        return LineChart(lines, levels, self.by, axis, title, (low - margin, high + margin), band)

    def _caption(self) -> str:
        gaps, names, found = self.gaps, self._slicing.names, []
        worse = gaps.worst_first[: np.count_nonzero(gaps.surely_worse)].tolist()
        if not np.isnan(gaps.estimates.value).all():
            own = (
                "change"
                if len(self.card.layout.models) > 1
                else in_a_sentence(self.card.main_metric.title)
            )
            found.append(f"The gap is a slice's {own} less that of all the other rows.")
        if not np.isnan(gaps.estimates.low).all():
            named = wording.joined(
                f"{wording.quoted(names[at])} ({wording.interval(gaps.at(at), signed=True)})"
                for at in worse
            )
            found.append(f"Surely worse than the rest: {named or 'none'}.")
            _, low, high, _ = gaps.estimates
            looks_worse = high < 0 if self.card.main_metric.higher_is_better else low > 0
            if (looks_worse & ~gaps.surely_worse).any():
                found.append("Among so many slices, a gap's interval may leave out 0 by luck.")
        if not gaps.is_measured.all():
            count = np.count_nonzero(gaps.is_measured)
            which = f"only the worst {count:,} have" if count else "with so many rows none has"
            found.append(f"This metric's gaps are slow to work out, so {which} one.")
        if self._slicing.is_plain and len(names) > _MOST_IN_ORDER and names[0].isdecimal():
            found.append(f"To group these numbers, slice by {self._slicing.scales[0].column}:10.")
        return " ".join(found)

    def _lines(self, name: str) -> list[Line]:
        """One for each slice of the columns that a period is crossed with, if those are few."""
        slicing = self._slicing
        starts = [_starts(scale) for scale in slicing.scales]
        timed = [at for at, each in enumerate(starts) if each is not None]
        if not timed:
            return []
        at, parts = timed[0], slicing.parts()
        times = np.asarray(starts[at])[slicing.scale_codes()[at]]
        groups: dict[str, list[int]] = {}
        for group in np.flatnonzero(~np.isnat(times)).tolist():
            others = [each[group] for place, each in enumerate(parts) if place != at]
            groups.setdefault(crossed_name(others) or name, []).append(group)
        known = np.unique(times[~np.isnat(times)]).astype("M8[s]")
        # A date such as 9999-12-31 stands for none, and would squash all the others.
        if len(groups) > _MOST_LINES or len(known) < 2 or np.ptp(known) > _LONGEST_LINE:
            return []
        scale, lines = slicing.scales[at], []
        for label, own in groups.items():
            x, values = times[own].astype("M8[s]"), np.array(self.estimates[:3])[:, own]
            if isinstance(scale, Periods):
                # The line breaks where a period has no rows.
                breaks = np.flatnonzero(np.diff(x) > np.timedelta64(_HOURS[scale.period], "h")) + 1
                x, values = np.insert(x, breaks, x[breaks]), np.insert(values, breaks, np.nan, 1)
            band = None if np.isnan(values[1]).all() else Band(x, *values[1:])
            lines.append(Line(label, x, values[0], band))
        return lines


def _starts(scale: Scale) -> Array | None:
    if isinstance(scale, EachValue) and scale.is_ordered:
        return parsed_times(scale.values)
    return scale.starts if isinstance(scale, Periods) else None
