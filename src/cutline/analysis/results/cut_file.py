"""A cut as a JSON file. The format is in docs/reference.md."""

import dataclasses
import json
import math
from typing import Any, TypeVar, get_args

from cutline.analysis.estimate import Estimate
from cutline.analysis.options import Options
from cutline.analysis.results.choice import Choice
from cutline.analysis.rules import SAVED_RULES
from cutline.analysis.rules.abstention import Abstention
from cutline.analysis.rules.group_thresholds import GroupThresholds
from cutline.analysis.rules.threshold import from_stored
from cutline.analysis.scale import Scale, ScaleName
from cutline.analysis.tuning.goal import IMPLIED, Goal
from cutline.errors import InputError
from cutline.formulas.counts import Counts
from cutline.formulas.names import lookup
from cutline.inputs.classes import find_label
from cutline.render.output import atomic, expanded
from cutline.types import FilePath

C = TypeVar("C", bound=Choice)

FORMAT = "cutline.cut"
VERSION = 2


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
    rule = next(filter(None, (rule.from_dict(stored) for rule in SAVED_RULES)))
    goal, is_binary = _goal(stored["goal"]), not (labels or isinstance(rule, Abstention))
    _typed(stored["positive"], *(bool, int, str) if is_binary else (type(None),))
    if (goal.review, goal.per is not None) != (rule.has_review, isinstance(rule, GroupThresholds)):
        raise ValueError("its rule does not fit its goal")
    if goal.per is not None and [*stored["expected"]] != [goal.measure]:
        raise ValueError("it lacks what is expected of it")
    counts = None if labels else Counts(*(_number(stored["counts"][x]) for x in Counts._fields))
    if _typed(stored["rows"], int) < 1 or not (counts is None or min(counts) >= 0 < sum(counts)):
        raise ValueError("its counts are impossible")
    needed = ["recall", "specificity"] * is_binary + ["reviewed", "accuracy"] * goal.review
    if not {*needed} <= stored["metrics"].keys():
        raise ValueError("it lacks some metrics")
    logits = _typed(stored.get("logits"), list, type(None))
    if logits and any(find_label(x, logits) is None for x in rule.classes or [stored["positive"]]):
        raise ValueError("one of its classes has no logit")
    answers = tuple(_typed(x, bool, int, str) for x in _typed(stored.get("answers", []), list))
    if answers and answers[1:] != (stored["positive"],):
        raise ValueError("its answers are not its two classes")
    single = stored.get("single")
    return kind(
        rule=rule,
        positive=stored["positive"],
        goal=goal,
        rows=stored["rows"],
        dropped=_typed(stored["dropped"], int),
        negatives_kept=_typed(stored["negatives_kept"], float, int, type(None)),
        counts=counts,
        metrics={lookup(name).name: _estimate(each) for name, each in stored["metrics"].items()},
        cost=_typed(stored["cost"], float, int, type(None)),
        expected={name: _number(value) for name, value in stored["expected"].items()},
        single=single and (from_stored(single["threshold"]), _number(single["expected"])),
        certified=_typed(stored["certified"], bool),
        thinned=_typed(stored["thinned"], bool),
        labels=labels,
        columns=_typed(stored.get("columns", {}), dict),
        logits=None if logits is None else tuple(_typed(x, bool, int, str) for x in logits),
        answers=answers,
        scale=None if stored.get("scale") is None else _scale(Scale(**stored["scale"])),
    )


def _scale(scale: Scale) -> Scale:
    if scale.name not in get_args(ScaleName) or not 0 <= _number(scale.share_in_0_to_1) <= 1:
        raise ValueError("its scale is impossible")
    return scale


def _goal(stored: dict[str, Any]) -> Goal:
    """It must be one that `choose` would have accepted."""
    stored = dict[str, Any](review=False, by=[], per=None) | stored
    goal = Goal(**{field.name: stored[field.name] for field in dataclasses.fields(Goal)})
    require, by = (tuple(_typed(x, str) for x in _typed(y, list)) for y in (goal.require, goal.by))
    fp, fn = (_typed(cost, int, float, str, type(None)) for cost in (goal.cost_fp, goal.cost_fn))
    implied = _typed(goal.objective, str) in IMPLIED
    budget = "100%" if _typed(goal.budget, int, float, type(None)) == 1.0 else goal.budget
    Options.of(goal.confidence, goal.beta)
    metric = None if implied else goal.objective
    again = Goal.of(metric, goal.beta, require, (fp, fn), budget, None, goal.review)
    again.in_groups(by, _typed(goal.per, str, type(None)))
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
