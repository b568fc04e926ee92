"""From open rows to `Mistakes`."""

from collections.abc import Iterator, Sequence
from functools import partial
from numbers import Integral

import numpy as np

from cutline.analysis.measures.goal import PER_ROW, Goal
from cutline.analysis.mistakes.listing import KEYS, ListedKind, Mistake, Mistakes, Substitution
from cutline.analysis.mistakes.severity import BASELINE, Severity
from cutline.analysis.mistakes.shortlist import Shortlist
from cutline.analysis.rows.data import Data
from cutline.analysis.rows.weighing import weighted
from cutline.analysis.rules.rule import Decision
from cutline.errors import InputError, option
from cutline.sources.excerpts import plain_cell
from cutline.sources.rows import Cell, Excerpt, Layout, Rows
from cutline.summaries.parts import Columns
from cutline.types import Array

MOST_MISTAKES = 100_000


def check_wanted(mistakes: object, show: object) -> None:
    if mistakes is None and show is not None:
        raise InputError(
            f"{option('show')} adds columns to the list of mistakes. Say how many to list with "
            f"{option('mistakes')}, or leave it out."
        )
    is_whole = isinstance(mistakes, Integral) and not isinstance(mistakes, bool)
    if mistakes is not None and not (is_whole and mistakes in range(1, MOST_MISTAKES + 1)):
        raise InputError(
            f"{option('mistakes')} is {mistakes!r}. Give how many to list, such as 20, up to "
            f"{MOST_MISTAKES:,}."
        )


def mistakes_of(data: Data, size: int, decision: Decision, goal: Goal | None) -> Mistakes:
    """`goal` is that of the cut, whose costs then rank them."""
    has_costs = goal and goal.objective == "cost" and PER_ROW not in (goal.cost_fp, goal.cost_fn)
    costs = goal if has_costs else None
    found = _listed(data, size, [Severity(data.layout, decision, None, costs, _is_weighted(data))])
    if data.layout.task == "multilabel":
        found.substitutions = _substitutions(data, size, decision)
    return found


def changes_of(data: Data, size: int, decisions: Sequence[Decision]) -> Mistakes:
    """The rows that each later decision broke and fixed, against the first."""
    baseline, *others = decisions
    by_weight = _is_weighted(data)
    return _listed(
        data, size, [Severity(data.layout, x, baseline, None, by_weight) for x in others]
    )


def _is_weighted(data: Data) -> bool:
    """Weights that only say how a class or a stratum was sampled are no measure of a row."""
    return not data.sampling.even and data.layout.strata is None


def _listed(data: Data, size: int, severities: Sequence[Severity]) -> Mistakes:
    lists: list[Shortlist] = [
        data.parts.map(partial(each.shortlist, int(size))).total() for each in severities
    ]
    positions, ids = (
        [cell for each in lists if name in each.columns for cell in each.columns[name].tolist()]
        for name in ("position", "id")
    )
    assert data.excerpts is not None
    excerpts = iter(data.excerpts(positions, ids or None) if positions else ())
    kinds: list[ListedKind] = []
    mistakes: list[Mistake] = []
    for severity, shortlist in zip(severities, lists, strict=True):
        records = _records(severity, shortlist.columns)
        own = [_with_excerpt(each, next(excerpts), data.layout) for each in records]
        if severity.baseline is not None:
            own.sort(key=lambda mistake: mistake["kind"] == "fixed")
        mistakes += own
        kinds += [
            ListedKind(severity, kind, int(total), [each for each in own if each["kind"] == kind])
            for kind, total in zip(severity.kinds, shortlist.totals, strict=True)
        ]
    return Mistakes(mistakes, kinds)


def _records(severity: Severity, columns: Columns) -> Iterator[Mistake]:
    layout = severity.layout
    for at in range(len(columns["position"])):
        own = {name: column[..., at] for name, column in columns.items()}
        found: Mistake = {"id": plain_cell(own.get("id")), "kind": severity.kinds[int(own["kind"])]}
        found["truth"] = _label(own["truth"], layout)
        for whose in "", *([] if severity.baseline is None else [BASELINE]):
            answered, score = not own[whose + "unanswered"], own[whose + "score"][()]
            found[whose + "predicted"] = (
                _label(own[whose + "predicted"], layout) if answered else None
            )
            found[whose + "score"] = plain_cell(score) if answered else None
        if severity.baseline is not None:
            found["model"] = layout.models[severity.decision.model].name
        if severity.has_stakes:
            found["weight" if severity.costs is None else "cost"] = plain_cell(own["stake"])
        yield found


def _label(code: Array, layout: Layout) -> Cell:
    if layout.task == "multilabel":
        return [layout.classes[each] for each in np.flatnonzero(code)]
    return layout.answers[int(code)]


def _with_excerpt(record: Mistake, excerpt: Excerpt, layout: Layout) -> Mistake:
    places = {"item": excerpt.item, "file": excerpt.file, "line": excerpt.line}
    found: Mistake = {"row": excerpt.row, **record}
    found |= {key: place for key, place in places.items() if place is not None}
    for name, cell in excerpt.cells.items():
        is_the_id = name == "id" and (
            record["id"] is None or layout.models[0].columns.get("id") == name
        )
        found[name if is_the_id or name not in KEYS else f"{name} (shown)"] = cell
    return found


def _substitutions(data: Data, size: int, decision: Decision) -> list[Substitution]:
    """The commonest pairs of a label that a row lacks and one that it was wrongly given."""
    from scipy.sparse import csr_array

    def pairs(rows: Rows) -> csr_array:
        said, gaps = decision.answers(rows), rows.unanswered(decision.model)
        weight = np.where(gaps, 0, weighted(rows, None, 1).weight)
        return csr_array(rows.truth & ~said).multiply(weight) @ csr_array(said & ~rows.truth).T

    total, labels = data.parts.map(pairs).total().tocoo(), data.layout.classes
    order = np.lexsort([total.col, total.row, -total.data])[:size]
    cells = zip(*(each[order].tolist() for each in (total.row, total.col, total.data)), strict=True)
    return [
        Substitution(labels[missed], labels[given], rows) for missed, given, rows in cells if rows
    ]
