"""What a comparison finds for each candidate."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

from cutline.analysis.measures.estimate import Difference, Estimate, named_in, to_dicts
from cutline.analysis.measures.tidy import Measured
from cutline.analysis.results.report import Report
from cutline.analysis.scanning.weak_spot import WeakSpot
from cutline.analysis.sections.weak_spots import WeakSpotsSection
from cutline.analysis.slices.gaps import Gap, Gaps
from cutline.analysis.slices.slice_map import SliceMap, Slices, Slicings
from cutline.analysis.slices.slice_views import SliceView
from cutline.types import Array, Floats, Status

SlicePlace: TypeAlias = tuple[str | None, str | None]
"""A column and one of its slices, or (None, None) for all the rows."""


class Cause(NamedTuple):
    """Why a gate does not pass somewhere."""

    status: Status
    wording: str


DROPPED = Cause("fail", "{drop} {places}")
COLLAPSED = Cause(
    "fail", "the candidate has collapsed, and gives every row the same answer {places}"
)
VANISHED = Cause("fail", "{title} is undefined for the candidate alone {places}, where {why}")
NO_BASELINE = Cause("inconclusive", "{title} is undefined for the baseline {places}, where {why}")
UNDEFINED = Cause("inconclusive", "{title} is undefined {places}, where {why}")
TOO_FEW = Cause("inconclusive", "there are too few rows to tell whether {drop} {places}")


class Contrast(NamedTuple):
    """A candidate against the baseline, on all the rows or on one slice."""

    rows: int
    fixed: int
    """Rows that the baseline got wrong and the candidate gets right."""
    broken: int
    differences: Mapping[str, Difference]
    status: Status | None
    """What the gate makes of these rows, if there is a gate."""
    positives: int | None = None
    """In a slice of a binary task."""
    gap: Gap | None = None
    """In a slice: its change less the change in all the other rows."""

    def to_dict(self) -> dict[str, Any]:
        found = {
            key: each for key, each in self._asdict().items() if each is not None or key == "status"
        }
        gap = {} if self.gap is None else {"gap": self.gap.to_dict()}
        return found | {"differences": to_dicts(self.differences)} | gap


class Contrasts(NamedTuple):
    """The fields of a `Contrast`, and of its differences, as arrays over the groups."""

    sizes: Array
    differences: Mapping[str, Sequence[Floats]]
    statuses: Array | None
    gaps: Gaps | None
    is_binary: bool

    def at(self, group: int) -> Contrast:
        differences = {
            name: Difference.of(*[column.item(group) for column in fields])
            for name, fields in self.differences.items()
        }
        rows, positives, fixed, broken = self.sizes[:, group].tolist()
        status = None if self.statuses is None else self.statuses.item(group)
        found = Contrast(rows, fixed, broken, differences, status)
        if self.gaps is None:
            return found
        return found._replace(
            positives=positives if self.is_binary else None, gap=self.gaps.at(group)
        )


class Curves(NamedTuple):
    """How two PR curves lie, where they differ by more than noise."""

    leader: Literal["baseline", "candidate"] | None
    """Whose is higher at the lowest recall where they differ. None if they never do."""
    crossings: tuple[float, ...]
    """The recalls at which the lead changes. With none, the leader's is the outer one."""

    def to_dict(self) -> dict[str, Any]:
        outside = None if self.crossings else self.leader
        return {"outside": outside, "leader": self.leader, "crossings": list(self.crossings)}


class Standing(NamedTuple):
    """One model's place among all that were compared."""

    name: str
    estimate: Estimate
    tied_with_best: bool
    """Whether it leads, or these rows cannot tell it from the leader."""

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"estimate": self.estimate.to_dict()}


class Objection(NamedTuple):
    """A place where the gate did not pass."""

    candidate: str
    metric: str
    place: SlicePlace
    cause: Cause

    @property
    def fails(self) -> bool:
        return self.cause.status == "fail"


class Gate(NamedTuple):
    """Whether any metric fell by more than `max_drop`. It is true only if it passes."""

    metrics: tuple[str, ...]
    max_drop: float
    objections: tuple[Objection, ...]
    identical: bool = False
    """Whether every candidate has the baseline's very scores."""

    def __bool__(self) -> bool:
        return not self.objections

    @property
    def metric(self) -> str:
        return self.metrics[0]

    @property
    def failed(self) -> tuple[SlicePlace, ...]:
        return self._places(failing=True)

    @property
    def undecided(self) -> tuple[SlicePlace, ...]:
        """Where the rows are too few to tell."""
        return self._places(failing=False)

    @property
    def status(self) -> Status:
        return "fail" if self.failed else "inconclusive" if self.objections else "pass"

    def to_dict(self) -> dict[str, Any]:
        found = {"status": self.status, "metric": self.metric, "metrics": list(self.metrics)}
        places = {
            key: [{"column": column, "slice": name} for column, name in getattr(self, key)]
            for key in ("failed", "undecided")
        }
        return {**found, "max_drop": self.max_drop, **places}

    def _places(self, *, failing: bool) -> tuple[SlicePlace, ...]:
        return tuple(dict.fromkeys(each.place for each in self.objections if each.fails == failing))


@dataclass(frozen=True, eq=False)
class Candidate:
    """`candidate["f1"]` is its `Difference` from the baseline."""

    report: Report
    overall: Contrast
    columns: Mapping[str, tuple[SliceView, Contrasts]]
    """How each slicing is listed, and the contrasts of all its slices."""
    relate_curves: Callable[[], Curves] | None
    gate: Gate | None
    scan: WeakSpotsSection | None

    def __getitem__(self, metric: str) -> Difference:
        return named_in(self.overall.differences, metric, "compare(..., {})")

    @cached_property
    def curves(self) -> Curves | None:
        return None if self.relate_curves is None else self.relate_curves()

    @property
    def name(self) -> str:
        return self.report.card.name

    @property
    def slices(self) -> Slicings[Contrast]:
        return Slicings(
            (by, Slices(by, view.groups, each.at, _measure))
            for by, (view, each) in self.columns.items()
        )

    @property
    def weak_spots(self) -> tuple[WeakSpot, ...]:
        """Where `scan` found that it got worse, strongest first."""
        return self.scan.spots if self.scan else ()

    def tree(self) -> dict[str, Any]:
        columns = self.columns.items()
        return self.overall.to_dict() | {
            "name": self.name,
            "candidate": self.report.to_dict(),
            "slices": {by: SliceMap(view.groups, each.at) for by, (view, each) in columns},
            "curves": None if self.curves is None else self.curves.to_dict(),
            "gate": None if self.gate is None else self.gate.to_dict(),
            **(self.scan.to_dict() if self.scan else {}),
        }


def _measure(contrast: Contrast) -> tuple[int, list[Measured]]:
    gap = {} if contrast.gap is None else contrast.gap.named()
    return contrast.rows, [Measured(contrast.differences), Measured(gap)]
