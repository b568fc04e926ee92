"""What a section of a report can say. It says nothing that it does not override."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, TypeVar

from cutline.analysis.measures.job import Job
from cutline.analysis.measures.scorecard import Scorecard
from cutline.render.charts import Chart
from cutline.render.document import Block


@dataclass(frozen=True, eq=False)
class Section:
    """Its fields hold the data of all the groups of a slicing. It speaks of `card.group`."""

    card: Scorecard

    @classmethod
    def of(cls, job: Job, card: Scorecard) -> Self | None:
        """Work it out while the rows are open, for `card.by`. None where it does not apply."""
        return cls(card)

    def to_dict(self) -> dict[str, Any]:
        return {}

    def headline(self) -> str:
        return ""

    def blocks(self) -> list[Block]:
        return []

    def notes(self) -> list[str]:
        return []

    def charts(self) -> dict[str, Chart]:
        """By kind, with the most telling first."""
        return {}


S = TypeVar("S", bound=Section)


class Findings(NamedTuple):
    """The sections on all the rows, or on one slice."""

    card: Scorecard
    sections: tuple[Section, ...]

    def at(self, group: int) -> "Findings":
        card = replace(self.card, group=group)
        return Findings(card, tuple([replace(section, card=card) for section in self.sections]))

    def get(self, kind: type[S]) -> S | None:
        return next((section for section in self.sections if isinstance(section, kind)), None)

    def charts(self) -> dict[str, Chart]:
        return {kind: x for section in self.sections for kind, x in section.charts().items()}

    def to_dict(self) -> dict[str, Any]:
        found = {"rows": self.card.rows, "metrics": self.card.metric_dicts()}
        for section in self.sections:
            found |= section.to_dict()
        return found
