"""Each model against the baseline and the best, with the risk spread over all the looks."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from cutline.analysis.measures.job import Job
from cutline.analysis.measures.scorecard import Scorecard
from cutline.analysis.results import contrast
from cutline.analysis.results.contrast import (
    Candidate,
    Cause,
    Contrasts,
    Curves,
    Gate,
    Objection,
    Standing,
)
from cutline.analysis.results.report import Report
from cutline.analysis.rows.data import Answers
from cutline.analysis.sections.registry import findings_of
from cutline.analysis.sections.sweep import CurveSection
from cutline.analysis.sections.weak_spots import WeakSpotsSection
from cutline.analysis.slices.gaps import Gaps, by_best_case
from cutline.analysis.slices.slice_views import SliceView
from cutline.errors import InputError
from cutline.sources.rows import Rows
from cutline.summaries.parts import Parts
from cutline.types import Array, Bools, Floats
from cutline.uncertainty.bands import GRID
from cutline.uncertainty.estimates import Estimates
from cutline.uncertainty.paired import Paired


class Judge:
    def __init__(self, baseline: Job, candidates: int, max_drop: float | None) -> None:
        assert baseline.options.risk is not None
        self._baseline, self._data, self._metrics = baseline, baseline.data, baseline.options.named
        self._risk, self._candidates, self._max_drop = baseline.options.risk, candidates, max_drop
        self.baseline_report = Report(findings_of(baseline))
        places = 1 + sum(map(len, self._data.layout.slices.values()))
        self._looks = candidates * places * len(self._metrics)

    def candidate(self, job: Job) -> Candidate:
        report, names, gate = Report(findings_of(job)), self._data.layout.slices, None
        if self._max_drop is not None:
            gate = Gate(self._metrics, self._max_drop, (), self._is_identical(job))
        contrasts, columns, card = {}, {}, self.baseline_report.card
        for by in (None, *names):
            paired, statuses = job.against(self._baseline, by), None
            answers = self._data.answers([self._baseline.decision, job.decision], by)
            if gate is not None:
                stuck = _gives_one_answer(answers)
                statuses, objections = np.full(len(stuck), "pass", object), []
                for name in self._metrics:
                    for group, cause in self._causes(paired, name, stuck, by, gate):
                        place = by, by and names[by][group]
                        objections.append(Objection(report.card.name, name, place, cause))
                        statuses[group] = "fail" if statuses[group] == "fail" else cause.status
                gate = gate._replace(objections=(*gate.objections, *objections))
            fields = {name: self._fields(each) for name, each in paired.items()}
            sizes = answers.map(_changes).total()
            gaps = None if by is None else Gaps.of([self._baseline, job], by)
            contrasts[by] = Contrasts(sizes, fields, statuses, gaps, card.tables is not None)
            if by is not None and gaps is not None:
                changes = Estimates(*fields[gaps.metric][:4])
                order = by_best_case(np.array(changes), card.main_metric)
                if statuses is not None:
                    order = order[np.argsort(statuses[order] != "fail", kind="stable")]
                view = SliceView(card, by, sizes[:2], changes, gaps, order, statuses)
                columns[by] = view, contrasts[by]
        old, new = (each.findings.get(CurveSection) for each in (self.baseline_report, report))
        curves = partial(_curve_relation, old, new) if old and new else None
        scan = WeakSpotsSection.of(job, report.card, self._baseline)
        self._data.release(job.decision.model)
        return Candidate(report, contrasts[None].at(0), columns, curves, gate, scan)

    def _fields(self, paired: Paired) -> list[Floats]:
        """Those of a `Difference`."""
        estimates = paired.estimates(self._risk / 2 / self._candidates)
        p_value = np.minimum(paired.p_value() * self._candidates, 1)
        return [*estimates, p_value, paired.baseline, paired.candidate]

    def _causes(
        self, every: Mapping[str, Paired], name: str, stuck: Bools, by: str | None, gate: Gate
    ) -> list[tuple[int, Cause]]:
        """The groups that do not pass, and why.

        A failure must stand out among all the looks. A pass need not, as each must earn its own.
        """
        paired, level = every[name], self._risk / self._looks
        # With positives alone average precision is 1, and like ROC AUC says nothing of a model.
        defining = every["roc_auc"] if paired.metric.family == "ranking" else paired
        had, has = ~np.isnan(defining.baseline), ~np.isnan(defining.candidate)
        if by is None and not (had or has):
            raise InputError(
                f"{paired.metric.title} is undefined for both models, as "
                f"{defining.metric.undefined_when}, so it cannot be gated. Check the rows and the "
                "threshold, or name another with metric= (--metric)."
            )
        # In a slice with few rows behind it, a metric may have vanished by chance.
        vanished = had & ~has & ((by is None) | (0.5 ** paired.sizes[0] < level))
        balanced = every.get("balanced_accuracy") or every["macro_f1"]
        collapsed = stuck & (vanished | balanced.shows_a_drop(0, level))
        tests: list[tuple[Any, Cause | None]] = [
            (gate.identical, None),
            (collapsed & (paired.metric.needs == "answers"), contrast.COLLAPSED),
            (vanished & (not paired.metric.may_be_infinite), contrast.VANISHED),
            (paired.shows_a_drop(gate.max_drop, level), contrast.DROPPED),
            (has & ~had, contrast.NO_BASELINE),
            (~has, contrast.UNDEFINED),
            (paired.rules_out_a_drop(gate.max_drop, self._risk), None),
            (True, contrast.TOO_FEW),
        ]
        first = np.argmax(np.broadcast_arrays(*(where for where, _ in tests)), axis=0).tolist()
        return [(group, cause) for group, test in enumerate(first) if (cause := tests[test][1])]

    def _is_identical(self, job: Job) -> bool:
        """Equal scores show the same model. Equal labels, or scores of two values, may be luck."""
        old, new = self._baseline.decision.model, job.decision.model
        ends = self._data.layout.models[old].score_range
        if ends is None or self._baseline.decision.rule != job.decision.rule:
            return False

        def likeness(rows: Rows) -> tuple[bool, bool]:
            before, after = rows.outputs[old][:2], rows.outputs[new][:2]
            between = (rows.score(old) > ends[0]) & (rows.score(old) < ends[1])
            return all(map(np.array_equal, before, after)), bool(between.any())  # type: ignore[arg-type]

        same, graded = zip(*self._data.parts.map(likeness).collect(), strict=True)
        return all(same) and any(graded)


def _gives_one_answer(answers: Parts[Answers]) -> Bools:
    """The groups in which the candidate says the same of every row."""

    def moments(part: Answers) -> Floats:
        said = np.atleast_2d(part.answers[1]).astype(np.float64)
        return part.rows.total(part.rows.rows * np.array([said**0, said, said**2]))

    rows, sums, squares = answers.map(moments).total()
    return np.asarray(np.isclose(rows * squares, sums**2, rtol=1e-12, atol=0).all(axis=0))


def _changes(part: Answers) -> Array:
    """All the rows, the positive ones, those that the candidate fixed, and those that it broke."""
    was, now, positive = part.right(0), part.right(1), np.atleast_2d(part.truth)[0] == 1
    kinds = np.array([np.ones_like(was), positive, now & ~was, was & ~now])
    return part.rows.total(part.rows.rows * kinds)


def standings(jobs: Sequence[Job], cards: Sequence[Scorecard]) -> tuple[Standing, ...]:
    """Best first. A model is tied unless the leader surely beats it, allowing for all its rivals.

    Any rival could have led by luck. So the truly best model is marked at the level of confidence.
    """
    metric, risk = cards[0].main_metric, jobs[0].options.risk
    assert risk is not None
    found = [card.metrics[metric.name] for card in cards]
    values = np.array([each.value for each in found])
    # Rounded, so that the order of a sum does not part two models that tie.
    keys = (-values if metric.higher_is_better else values).round(12)
    order = keys.argsort(kind="stable").tolist()

    def is_tied(model: int) -> bool:
        if np.isnan(values[model]) or model == order[0]:
            return not np.isnan(values[model])
        earlier, later = sorted([model, order[0]])
        paired = jobs[later].against(jobs[earlier], None, metric.family)[metric.name]
        return not np.abs(paired.value) > paired.reach(risk / (len(jobs) - 1))

    return tuple(Standing(cards[model].name, found[model], is_tied(model)) for model in order)


def _curve_relation(baseline: CurveSection, candidate: CurveSection) -> Curves:
    """By the best precision at each thousandth of recall, where it differs by more than noise."""
    old, new = baseline.best_precision, candidate.best_precision
    side = _surely_above(new, old) * 1 - _surely_above(old, new)
    if not len(sure := np.flatnonzero(side)):
        return Curves(None, ())
    crossings = []
    for turn in np.flatnonzero(np.diff(side[sure])):
        between = slice(sure[turn], sure[turn + 1])
        still_ahead = (new[1] - old[1])[between] * side[sure[turn]] > 0
        crossings.append(float(GRID[between][still_ahead][-1]))
    return Curves("candidate" if side[sure[0]] > 0 else "baseline", tuple(crossings))


def _surely_above(upper: Floats, lower: Floats) -> Bools:
    """Each is a low limit, a value and a high limit. Their reaches add in squares."""
    return np.asarray(upper[1] - lower[1] > np.hypot(upper[1] - upper[0], lower[2] - lower[1]))
