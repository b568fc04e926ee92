"""The result of `compare`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Literal, NamedTuple, TypeAlias

from cutline.analysis.results.base import Context, Result
from cutline.analysis.results.estimate import Difference, to_dicts
from cutline.analysis.results.report import Report
from cutline.uncertainty.paired import Status

Place: TypeAlias = tuple[str | None, str | None]
"""A column and one of its slices, or (None, None) for all the rows."""


class Contrast(NamedTuple):
    """A candidate against the baseline, on all the rows or on one slice."""

    rows: int
    fixed: int
    """Rows that the baseline got wrong and the candidate gets right."""
    broken: int
    differences: Mapping[str, Difference]
    status: Status | None
    """What the gate makes of these rows, if there is a gate."""

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"differences": to_dicts(self.differences)}


class Curves(NamedTuple):
    """How two PR curves lie."""

    leader: Literal["baseline", "candidate"] | None
    """Whose is higher at the lowest recall where they differ. None if they never do."""
    crossings: tuple[float, ...]
    """The recalls at which the lead changes. With none, the leader's lies outside the other."""

    def to_dict(self) -> dict[str, Any]:
        outside = None if self.crossings else self.leader
        return {"outside": outside, "leader": self.leader, "crossings": list(self.crossings)}


class Gate(NamedTuple):
    """Whether the metric fell by more than `max_drop`."""

    metric: str
    max_drop: float
    failed: tuple[Place, ...]
    undecided: tuple[Place, ...]
    """Where the rows are too few to tell."""

    @property
    def status(self) -> Status:
        return "fail" if self.failed else "inconclusive" if self.undecided else "pass"

    def to_dict(self) -> dict[str, Any]:
        places = {
            key: [{"column": column, "slice": name} for column, name in getattr(self, key)]
            for key in ("failed", "undecided")
        }
        return {"status": self.status, "metric": self.metric, "max_drop": self.max_drop, **places}


class Candidate(NamedTuple):
    report: Report
    overall: Contrast
    slices: Mapping[str, Mapping[str, Contrast]]
    curves: Curves | None
    gate: Gate | None

    @property
    def name(self) -> str:
        return self.report.context.name

    def to_dict(self) -> dict[str, Any]:
        return self.overall.to_dict() | {
            "name": self.name,
            "candidate": self.report.to_dict(),
            "slices": {column: to_dicts(slices) for column, slices in self.slices.items()},
            "curves": None if self.curves is None else self.curves.to_dict(),
            "gate": None if self.gate is None else self.gate.to_dict(),
        }


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(Result):
    """Candidates against a baseline. `comparison["f1"]` is a `Difference`.

    `differences`, `fixed`, `broken`, `slices` and `curves` are the first candidate's, and
    `candidates` has them for each. `gate` and `verdict` cover them all.
    """

    context: Context
    baseline: Report
    candidates: tuple[Candidate, ...]

    def __iter__(self) -> Iterator[str]:
        return iter(self.differences)

    def __getitem__(self, metric: str) -> Difference:
        return self.differences[metric]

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
    def slices(self) -> Mapping[str, Mapping[str, Contrast]]:
        return self.candidates[0].slices

    @property
    def curves(self) -> Curves | None:
        return self.candidates[0].curves

    @property
    def gate(self) -> Gate | None:
        gates = [candidate.gate for candidate in self.candidates if candidate.gate]
        if not gates:
            return None
        failed = dict.fromkeys(place for gate in gates for place in gate.failed)
        undecided = dict.fromkeys(place for gate in gates for place in gate.undecided)
        return gates[0]._replace(failed=tuple(failed), undecided=tuple(undecided))

    @property
    def verdict(self) -> str:
        """One plain sentence for each candidate."""
        return " ".join(self._view().verdict(self, candidate) for candidate in self.candidates)

    def to_dict(self) -> dict[str, Any]:
        each = [candidate.to_dict() for candidate in self.candidates]
        found = each[0] | {
            "baseline": {"name": self.context.name} | self.baseline.to_dict(),
            "metric": self.context.metric,
            "confidence": self.context.settings.confidence,
            "verdict": self.verdict,
            "gate": None if self.gate is None else self.gate.to_dict(),
        }
        return found | {"candidates": each} if len(each) > 1 else found

    def _view(self) -> ModuleType:
        from cutline.analysis.views import comparison

        return comparison
