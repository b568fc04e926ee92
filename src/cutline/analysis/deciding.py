"""Which rule a model is judged by."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from cutline.analysis.measures.goal import Goal
from cutline.analysis.results.cut import Cut
from cutline.analysis.rows.chances import in_range
from cutline.analysis.rows.data import Data
from cutline.analysis.rules.label_thresholds import LabelThresholds
from cutline.analysis.rules.own_answer import OwnAnswer
from cutline.analysis.rules.rule import Decision, SavedRule
from cutline.analysis.rules.threshold import Threshold
from cutline.analysis.tuning.found import Found
from cutline.analysis.tuning.tuner import Tuner
from cutline.errors import InputError
from cutline.formulas.counts import Counts
from cutline.inputs.classes import agreed_positive
from cutline.sources.request import Request
from cutline.sources.rows import Layout, Model
from cutline.summaries.thresholds import checked_threshold, to_bfloat16

GivenRule: TypeAlias = float | Cut | Mapping[Any, float] | Sequence[float] | None


def decide(data: Data, given: GivenRule, model: int = 0) -> Decision:
    layout, own = data.layout, data.layout.models[model]
    if given is not None:
        abstains = isinstance(given, Cut) and given.usable_rule().task == "multiclass"
        if not own.can_be_cut:
            raise InputError(
                "A threshold needs scores, and these predictions are labels. "
                "Name a column of scores with score= (--score), or leave the threshold out."
            )
        if layout.task == "multiclass" and not abstains:
            raise InputError(
                "A threshold is for one class against the rest. "
                "Name that class with positive= (--positive), or leave the threshold out."
            )
        if isinstance(given, Cut):
            _check_scale(given, own, layout.rows)
        elif own.is_bfloat16 and isinstance(given, float):
            given = to_bfloat16(given)
        rule = _rule(given, layout).fitted_to(layout)
        return Decision(rule, model, notes=(*_on_sampling(given, layout), *rule.notes(layout)))
    if own.has_labels or own.score_range is None:
        return Decision(OwnAnswer(), model, "labels")
    if layout.task == "multiclass":
        return Decision(OwnAnswer(), model, "top_score")
    if in_range(own):
        return Decision(_rule(own.even_odds, layout), model, "default")
    return tuned_for_f1(data, model)


def tuned_for_f1(data: Data, model: int) -> Decision:
    if data.layout.task == "binary":
        found = [Tuner(data, Goal("f1"), model).best()]
    else:
        found = data.for_each_label(lambda own: Tuner(own, Goal("f1")).best(), model)
    each = [*filter(None, found)]
    whole = each[0] if data.layout.task == "binary" else for_all_labels(each, data.layout)
    return Decision(whole.rule, model, "best_f1", whole.held_out)


def for_all_labels(found: Sequence[Found], layout: Layout) -> Found:
    """From each label's search."""
    rule = LabelThresholds(layout.classes, tuple(each.threshold for each in found))
    held_out, costs = [each.held_out for each in found], [each.cost for each in found]
    cost = sum(filter(None, costs), 0.0) if any(cost is not None for cost in costs) else None
    return Found(rule, cost, None if None in held_out else Counts(*np.array(held_out).T))


def for_cuts(request: Request, given: Sequence[GivenRule], *, to_recheck: bool = False) -> Request:
    """With what the saved cuts among the models' rules need of the rows, and say of them."""
    cuts = [each for each in given if isinstance(each, Cut)]
    goals = [cut.goal for cut in cuts if to_recheck or cut.goal.per is not None]
    return request._replace(
        of_cuts=[key for goal in goals for key in goal.grouped_by],
        positive=agreed_positive((cut.positive for cut in cuts), "cuts"),
        known_truth=given[0].columns.get("truth") if isinstance(given[0], Cut) else None,
    )


def _rule(given: GivenRule, layout: Layout) -> SavedRule:
    if isinstance(given, Cut):
        return given.usable_rule()
    if isinstance(given, Mapping):
        return LabelThresholds(tuple(given), tuple(map(checked_threshold, given.values())))
    labels = layout.classes
    if layout.task == "binary":
        return Threshold(checked_threshold(given))
    if isinstance(given, list | tuple | np.ndarray) and len(given) == len(labels):
        return LabelThresholds(labels, tuple(map(checked_threshold, given)))
    return LabelThresholds(labels, (checked_threshold(given),) * len(labels))


def _check_scale(cut: Cut, model: Model, rows: int) -> None:
    if cut.logits and model.logits is None:
        raise InputError(
            "The cut was chosen on logits, and these scores are not read as logits. Give the same "
            "columns, or their log-odds with logits=True (--logits)."
        )
    if cut.logits is None and model.logits:
        raise InputError(
            "These scores are read as logits, through softmax, but the cut was chosen on plain "
            "scores. Choose it again, or take the scores as they are.",
            logits=False,
        )
    if cut.scale is None:
        return
    if model.logits is None or cut.scale.name == "probability":
        low, high = model.score_range or (0, 1)
        cut.scale.check(low, high, rows)


def _on_sampling(cut: GivenRule, layout: Layout) -> tuple[str, ...]:
    """Warn where a cut was chosen on down-sampled rows, and these rows declare no sampling."""
    if not isinstance(cut, Cut) or cut.negatives_kept is None or layout.negatives_kept is not None:
        return ()
    return (
        f"The cut was chosen on rows that kept {cut.negatives_kept:.3g} of the negatives. If "
        "these were sampled too, precision here is too high: declare it with "
        "negatives_kept= (--negatives-kept).",
    )
