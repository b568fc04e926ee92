"""Whether the requirements are met, overall and in each slice, and a saved cut's promises kept."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import starmap
from typing import Any, NamedTuple, Self

import numpy as np

from cutline.analysis.checks.recheck import Recheck, recheck
from cutline.analysis.checks.verdicts import Check, Checked, checked
from cutline.analysis.measures.job import Job
from cutline.analysis.measures.scorecard import Scorecard
from cutline.analysis.measures.wording import SHOWN, joined, level, percent, place_text, table
from cutline.analysis.sections.section import Section
from cutline.render.document import Block, Table
from cutline.render.text import number

_VERBS = {"flagged": ("flagged", "flags"), "reviewed": ("held back", "holds back")}
_OUTCOMES = {"pass": "met", "fail": "not met", "inconclusive": "not shown"}


class SliceCheck(NamedTuple):
    column: str
    slice: str
    check: Check

    def to_dict(self) -> dict[str, Any]:
        return {"column": self.column, "slice": self.slice, "requirement": self.check.requirement}


@dataclass(frozen=True, eq=False)
class VerdictSection(Section):
    required: list[Checked]
    recheck: Recheck | None = None
    failed: tuple[SliceCheck, ...] = ()
    """The slices that are shown to miss a requirement."""
    undecided: tuple[SliceCheck, ...] = ()

    @classmethod
    def of(cls, job: Job, card: Scorecard) -> Self | None:
        required = _required(job, card.by)
        if card.by is not None:
            return cls(card, required) if required else None
        if not required and not job.promises:
            return None

        def slices(status: str) -> Iterator[SliceCheck]:
            for by, names in card.layout.slices.items():
                for each in _required(job, by):
                    for group in np.flatnonzero(each.statuses == status).tolist():
                        yield SliceCheck(by, names[group], each.at(group))

        rechecked = recheck(job) if job.promises else None
        return cls(card, required, rechecked, (*slices("fail"),), (*slices("inconclusive"),))

    @property
    def checks(self) -> tuple[Check, ...]:
        return (*(each.at(self.card.group) for each in self.required), *self._promised)

    @property
    def passed(self) -> bool:
        in_slices = not self.failed and not (self.card.options.strict and self.undecided)
        return in_slices and all(check.passed for check in self.checks)

    def to_dict(self) -> dict[str, Any]:
        found = {"requirements": [check.to_dict() for check in self.checks], "passed": self.passed}
        if self.required and self.card.by is None and self.card.layout.slices:
            found["failed"] = [each.to_dict() for each in self.failed]
            found["undecided"] = [each.to_dict() for each in self.undecided]
        if self.recheck is not None:
            found[self.recheck.spent_on] = {"then": self.recheck.then, "now": self.recheck.now}
        return found

    def headline(self) -> str:
        found = []
        if refuted := [check.requirement for check in self._promised if check.status == "fail"]:
            found.append(
                f"The cut's promise no longer holds: these rows rule out {joined(refuted)}."
            )
        unmet = (check.requirement for check in self.checks if not check.passed)
        if not_shown := [text for text in unmet if text not in refuted]:
            found.append(f"These rows do not show {joined(not_shown)}.")
        if self.failed:
            found.append(f"The model misses {_named(self.failed)}.")
        if self.required and self.passed:
            sliced = self.card.by is None and self.card.layout.slices
            where = (
                " overall" if self.undecided else ", overall and in every slice" if sliced else ""
            )
            found.append(f"Every requirement is met{where}.")
        if few := [each for each in self.undecided if not math.isnan(each.check.value)]:
            found.append(f"There are too few rows to tell whether {_named(few)}.")
        if undefined := [each for each in self.undecided if math.isnan(each.check.value)]:
            found.append(f"Its metric is undefined, so nothing shows {_named(undefined)}.")
        return " ".join(found)

    def blocks(self) -> list[Block]:
        found: list[Block] = [self._table()] if self.checks else []
        if self.recheck is not None:
            per = " for the average label" if self.card.layout.task == "multilabel" else ""
            did, does = _VERBS[self.recheck.spent_on]
            found.append(
                f"The cut {did} {percent(self.recheck.then)} of the rows it was chosen "
                f"on{per}, and {does} {percent(self.recheck.now)} of these."
            )
        if (
            self.recheck
            and self._promised
            and self.card.layout.slices
            and not self.recheck.in_groups
        ):
            found.append("The cut's promises are for all the rows together, not for each slice.")
        return found

    @property
    def _promised(self) -> list[Check]:
        return [] if self.recheck is None else self.recheck.checks

    def _table(self) -> Table:
        confidence, own = self.card.options.confidence, len(self.required)
        listed = [(check, "") for check in self.checks[:own]]
        promised = [(check, "the saved cut's goal") for check in self._promised]
        in_slices = [(each.check, place_text(*each[:2])) for each in self.failed]
        listed += sorted([*promised, *in_slices], key=lambda pair: pair[0].passed)
        targets = {str(each): each.target for each in self.card.options.required}

        def row(check: Check, whose: str) -> list[str]:
            target = targets.get(check.requirement)
            value, bound = (number(each, target=target) for each in (check.value, check.bound))
            bound = bound.replace("undefined", "") if confidence else ""
            return [check.requirement, value, bound, _OUTCOMES[check.status], whose]

        header = [
            "Requirement",
            "Value",
            f"{level(confidence)} bound" if confidence else "",
            "Result",
            "",
        ]
        statuses, captions = [check.status for check, _ in listed], []
        if "inconclusive" in statuses:
            captions.append('"Not shown" may be true, but these rows cannot tell.')
        if confidence:
            captions.append("A bound is one-sided, so it is tighter than the end of an interval.")
        return table(
            "",
            header,
            starmap(row, listed),
            "lrrll",
            caption=" ".join(captions),
            asides=int(not self.failed),
            failing=[index for index, status in enumerate(statuses) if status == "fail"],
            of=(len(listed), "checks"),
            which="first",
            shown=own + SHOWN,
        )


def _required(job: Job, by: str | None) -> list[Checked]:
    required, slices = job.options.required, job.data.layout.slices.values()
    looks = 1 if by is None else len(required) * sum(map(len, slices))
    key = ("required", job.decision.rule, required, by)
    return job.data.once(key, lambda: [checked(job, wanted, by, looks) for wanted in required])


def _named(slices: Iterable[SliceCheck]) -> str:
    places: dict[str, list[str]] = {}
    for column, name, check in slices:
        places.setdefault(check.requirement, []).append(place_text(column, name))
    return "; ".join(f"{requirement} {joined(each)}" for requirement, each in places.items())
