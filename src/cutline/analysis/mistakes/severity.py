"""Which rows of a batch are mistakes, of what kind, and how bad."""

from typing import NamedTuple

import numpy as np

from cutline.analysis.measures.goal import Goal
from cutline.analysis.mistakes.shortlist import Shortlist
from cutline.analysis.rows.chances import in_range
from cutline.analysis.rules.rule import Decision
from cutline.inputs.logits import chance_from
from cutline.sources.rows import Layout, Rows
from cutline.summaries.parts import Columns
from cutline.types import Array, Bools, Floats, Ints

BASELINE = "baseline_"
"""What the names of the baseline's columns start with."""


class Severity(NamedTuple):
    """With a `baseline`, the rows that only one of the two gets wrong, ranked by that one."""

    layout: Layout
    decision: Decision
    baseline: Decision | None
    costs: Goal | None
    by_weight: bool

    @property
    def kinds(self) -> tuple[str, ...]:
        if self.baseline is not None:
            return "broken", "fixed"
        if self.layout.task == "binary":
            return "false positive", "false negative"
        return ("wrong class" if self.layout.task == "multiclass" else "wrong labels",)

    @property
    def has_stakes(self) -> bool:
        return self.costs is not None or self.by_weight

    @property
    def has_scores(self) -> bool:
        models = (self.layout.models[x.model] for x in (self.decision, self.baseline) if x)
        return any(model.can_be_cut for model in models)

    def shortlist(self, size: int, rows: Rows) -> Shortlist:
        answers = self.decision.answers(rows)
        is_listed = wrong = _is_wrong(answers, rows)
        if self.baseline is not None:
            earlier = self.baseline.answers(rows)
            is_listed = wrong != _is_wrong(earlier, rows)
        at = np.flatnonzero(is_listed)
        found = self._said(self.decision, answers, rows, at)
        kind = rows.truth[at] if self.layout.task == "binary" else np.zeros(len(at), bool)
        if self.baseline is not None:
            kind, old = ~wrong[at], self._said(self.baseline, earlier, rows, at)
            for key in "margin", "signed_score":
                found[key] = np.where(kind, old[key], found[key])
            found |= {BASELINE + key: old[key] for key in ("predicted", "score", "unanswered")}
        carried = {"truth": rows.truth, "position": rows.position, "id": rows.id}
        found |= {name: cells[..., at] for name, cells in carried.items() if cells is not None}
        found |= {"kind": kind, "stake": self._stakes(answers, rows, at)}
        found["queue"] = self._queues(found)
        count = None if rows.count is None else rows.count[at]
        return Shortlist.of(size, found, np.bincount(kind, count, len(self.kinds)))

    def _queues(self, found: Columns) -> Array:
        """What takes turns: the kinds, or with no score to go by, each confusion."""
        if self.baseline is None and self.has_stakes:
            return np.zeros_like(found["kind"])
        if self.baseline is None and self.layout.task == "multiclass" and not self.has_scores:
            classes = len(self.layout.answers)
            return np.asarray(found["truth"].astype(np.int64) * classes + found["predicted"])
        return found["kind"]

    def _stakes(self, answers: Array, rows: Rows, at: Ints) -> Floats:
        stake = np.ones(len(at))
        if self.costs is not None:
            costs = self.costs.stakes(rows)[..., at] * (answers[..., at] != rows.truth[..., at])
            stake = np.atleast_2d(costs).sum(axis=0, dtype=np.float64)
        for factor in (rows.weight, rows.count) if self.has_stakes else ():
            stake = stake if factor is None else stake * factor[at]
        return stake

    def _said(self, decision: Decision, answers: Array, rows: Rows, at: Ints) -> Columns:
        said = answers[..., at]
        score, margin, signed_score = self._scores(decision, said, rows, at)
        # These have an answer that the model did not give.
        reviewed = decision.rule.reviews(rows, decision.model)
        unanswered = (reviewed | rows.unanswered(decision.model))[at]
        found = {"predicted": said, "score": score, "unanswered": unanswered}
        ranks = {"margin": margin, "signed_score": signed_score}
        return found | {key: np.where(unanswered, -np.inf, rank) for key, rank in ranks.items()}

    def _scores(self, decision: Decision, said: Array, rows: Rows, at: Ints) -> list[Array]:
        """The score to show, and two measures of confidence. The second is free of rounding."""
        scores, truth = rows.outputs[decision.model].score, rows.truth[..., at]
        if (top := rows.outputs[decision.model].top_score) is not None:
            return [top[at]] * 3
        wrong = np.atleast_2d(said != truth)
        if scores is None:
            return [np.full(len(at), np.nan), wrong.sum(axis=0), wrong.sum(axis=0)]
        if self.layout.task == "multiclass":
            names_a_class = said < len(scores)
            score = scores[np.where(names_a_class, said, 0), at]
            margin = np.where(names_a_class, score, -np.inf)
            if self.layout.models[decision.model].logits is not None:
                score = chance_from(score)
            return [np.where(names_a_class, score, np.nan), margin, margin]
        own, way = np.atleast_2d(scores[..., at]), np.atleast_2d(np.where(said, 1.0, -1.0))
        margins = way * (own.astype(np.float64) - self._middle(decision))
        worst: int | tuple[Ints, Ints] = 0
        if len(own) > 1:  # Of many labels, the one that is most confidently wrong.
            worst = np.where(wrong, margins, -np.inf).argmax(axis=0), np.arange(len(at))
        return [own[worst], margins[worst], way[worst] * own[worst]]

    def _middle(self, decision: Decision) -> Floats:
        """The score at which the model is least sure: even odds, or else the threshold."""
        model, threshold = self.layout.models[decision.model], decision.rule.threshold
        middle: list[float] = [0]
        if in_range(model):
            middle = [model.even_odds]
        elif isinstance(threshold, int | float):
            middle = [threshold]
        elif threshold is not None and self.layout.task == "multilabel":
            middle = [*threshold.values()]
        return np.nan_to_num(np.array(middle, np.float64)[:, None], posinf=0, neginf=0)


def _is_wrong(answers: Array, rows: Rows) -> Bools:
    return np.asarray(np.atleast_2d(answers != rows.truth).any(axis=0))
