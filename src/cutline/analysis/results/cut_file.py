"""A cut as a JSON file. The format is in docs/reference.md."""

import dataclasses
import json
import math
from typing import Any, TypeVar, get_args

from cutline.analysis.measures.estimate import Estimate
from cutline.analysis.measures.goal import IMPLIED, Goal
from cutline.analysis.measures.options import Options
from cutline.analysis.results.choice import Choice
from cutline.analysis.results.score_scale import ScaleName, ScoreScale
from cutline.analysis.rules import saved_rule
from cutline.analysis.rules.rule import SavedRule, from_stored
from cutline.analysis.tuning.found import Single
from cutline.analysis.tuning.goal_options import goal_of, with_groups
from cutline.errors import InputError
from cutline.formulas.counts import Counts
from cutline.formulas.names import lookup
from cutline.inputs.classes import find_label
from cutline.render.output import atomic, expanded
from cutline.types import FilePath, Label

C = TypeVar("C", bound=Choice)

FORMAT = "cutline.cut"
VERSION = 2
_LABEL, _AMOUNT = (bool, int, str), (float, int, type(None))


def write_cut(cut: Choice, path: FilePath) -> None:
    text = json.dumps({"format": FORMAT, "version": VERSION} | cut.as_saved(), indent=2)
    with atomic(path) as file:
        file.write(f"{text}\n".encode())


def read_cut(kind: type[C], path: FilePath) -> C:
    name = repr(str(path))
    try:
        content = expanded(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Check the path.") from None
    try:
        stored = json.loads(content)
        if stored["format"] != FORMAT or _typed(stored["version"], int) < 1:
            raise ValueError("it is some other kind of file")
        if stored["version"] <= VERSION:
            return _cut(kind, stored)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = (
            f"it lacks {error}" if isinstance(error, KeyError) else str(error).partition(". ")[0]
        )
        raise InputError(
            f"{name} is damaged or is not a cut file: {cause}. Restore it, or make it again with "
            "cutline choose -o."
        ) from None
    raise InputError(
        f"{name} is a cut file of version {stored['version']}, and this cutline reads up to "
        f"version {VERSION}. Upgrade cutline."
    )


def _cut(kind: type[C], stored: dict[str, Any]) -> C:
    labels = {each["positive"]: _cut(kind, each) for each in stored.get("labels", [])}
    rule = saved_rule(stored)
    counts = None if labels else Counts(*(_number(stored["counts"][x]) for x in Counts._fields))
    single, logits, scale = (stored.get(key) for key in ("single", "logits", "scale"))
    cut = kind(
        rule=rule,
        positive=_typed(stored["positive"], *_LABEL if rule.task == "binary" else [type(None)]),
        goal=_goal(stored["goal"]),
        rows=_typed(stored["rows"], int),
        dropped=_typed(stored["dropped"], int),
        negatives_kept=_typed(stored["negatives_kept"], *_AMOUNT),
        counts=counts,
        metrics={lookup(name).name: _estimate(each) for name, each in stored["metrics"].items()},
        cost=_typed(stored["cost"], *_AMOUNT),
        cost_of_flagging_nothing=_typed(stored.get("cost_of_flagging_nothing"), *_AMOUNT),
        groups={by: _texts(names) for by, names in stored.get("groups", {}).items()},
        expected={name: _number(value) for name, value in stored["expected"].items()},
        single=None if single is None else _single(single),
        certified=_typed(stored["certified"], bool),
        thinned=_typed(stored["thinned"], bool),
        labels=labels,
        columns=_typed(stored.get("columns", {}), dict),
        logits=None if logits is None else _labels(logits),
        answers=_labels(stored.get("answers", [])),
        scale=None if scale is None else _scale(ScoreScale(**scale)),
    )
    _check_agreement(cut, rule)
    return cut


def _check_agreement(cut: Choice, rule: SavedRule) -> None:
    goal, counts = cut.goal, cut.counts
    if (goal.review, goal.per) != (rule.has_review, rule.per):
        raise ValueError("its rule does not fit its goal")
    if (cut.certified and not goal.certifies) or (cut.cost is not None and goal.cost_fp is None):
        raise ValueError("its evidence does not fit its goal")
    if goal.per is not None and [*cut.expected] != [goal.measure]:
        raise ValueError("it lacks what is expected of it")
    if cut.rows < 1 or not (counts is None or min(counts) >= 0 < sum(counts)):
        raise ValueError("its counts are impossible")
    needed = {"recall", "specificity"} if rule.task == "binary" else set()
    if not needed | ({"reviewed", "accuracy"} if goal.review else set()) <= cut.metrics.keys():
        raise ValueError("it lacks some metrics")
    scored = rule.classes if cut.positive is None else [cut.positive]
    if cut.logits and any(find_label(label, cut.logits) is None for label in scored):
        raise ValueError("one of its classes has no logit")
    if cut.scale is not None and (cut.scale.name == "log_odds") != (cut.logits is not None):
        raise ValueError("its scale does not fit its logits")
    if cut.answers and cut.answers[1:] != (cut.positive,):
        raise ValueError("its answers are not its two classes")


def _single(stored: dict[str, Any]) -> Single:
    return Single(from_stored(stored["threshold"]), _number(stored["expected"]))


def _labels(stored: Any) -> tuple[Label, ...]:
    return tuple(_typed(label, *_LABEL) for label in _typed(stored, list))


def _texts(stored: Any) -> tuple[str, ...]:
    return tuple(_typed(text, str) for text in _typed(stored, list))


def _scale(scale: ScoreScale) -> ScoreScale:
    if scale.name not in get_args(ScaleName) or not 0 <= _number(scale.share_in_0_to_1) <= 1:
        raise ValueError("its scale is impossible")
    return scale


def _goal(stored: dict[str, Any]) -> Goal:
    """It must be one that `choose` would have accepted."""
    stored = dict[str, Any](review=False, by=[], per=None) | stored
    goal = Goal(**{field.name: stored[field.name] for field in dataclasses.fields(Goal)})
    require, by = _texts(goal.require), _texts(goal.by)
    fp, fn = (_typed(cost, int, float, str, type(None)) for cost in (goal.cost_fp, goal.cost_fn))
    implied = _typed(goal.objective, str) in IMPLIED
    budget = "100%" if _typed(goal.budget, int, float, type(None)) == 1.0 else goal.budget
    Options.of(goal.confidence, goal.beta)
    metric = None if implied else goal.objective
    again = goal_of(metric, goal.beta, require, (fp, fn), budget, None, goal.review)
    with_groups(again, by, _typed(goal.per, str, type(None)))
    if (again.objective == "cost") != (goal.objective == "cost"):
        raise ValueError("its objective does not fit its costs")
    return dataclasses.replace(goal, require=require, by=by)


def _estimate(stored: dict[str, Any]) -> Estimate:
    value, low, high, error = (
        _number(stored[key]) for key in ("value", "low", "high", "standard_error")
    )
    return Estimate(value, low, high, error, stored.get("reason", ""))


def _number(stored: Any) -> float:
    number: float = math.nan if stored is None else _typed(stored, int, float)
    return number


def _typed(stored: Any, *types: type) -> Any:
    if type(stored) not in types:
        raise TypeError(f"{stored!r} is not what belongs there")
    return stored
