"""A cut as a JSON file. The format is in docs/reference.md."""

import dataclasses
import json
import math
from pathlib import Path
from typing import Any

from cutline.analysis.goal import Goal
from cutline.analysis.requirements import parse_requirements
from cutline.analysis.results.cut import Cut
from cutline.analysis.results.estimate import Estimate
from cutline.errors import InputError
from cutline.formulas.counts import Counts
from cutline.render.output import atomic
from cutline.types import FilePath

FORMAT = "cutline.cut"
VERSION = 1


def write_cut(cut: Cut, path: FilePath) -> None:
    cut.usable_threshold()
    text = json.dumps({"format": FORMAT, "version": VERSION} | cut.to_dict(), indent=2)
    with atomic(path) as file:
        file.write(f"{text}\n".encode())


def read_cut(path: FilePath) -> Cut:
    name = repr(str(path))
    try:
        content = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Check the path.") from None
    try:
        stored = json.loads(content)
        if stored["format"] != FORMAT or _typed(stored["version"], int) < 1:
            raise ValueError("it is some other kind of file")
        if stored["version"] <= VERSION:
            return _cut(stored)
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


def _cut(stored: dict[str, Any]) -> Cut:
    labels = {cut.positive: cut for cut in map(_cut, stored.get("labels", []))}
    if labels:
        threshold: Any = {label: cut.threshold for label, cut in labels.items()}
        if [*map(_threshold, stored["threshold"].values())] != [*threshold.values()]:
            raise ValueError("its thresholds disagree with those under 'labels'")
    else:
        threshold = _threshold(stored["threshold"])
        _typed(stored["positive"], bool, int, str)
    goal = {field.name: stored["goal"][field.name] for field in dataclasses.fields(Goal)}
    goal["require"] = tuple(_typed(text, str) for text in _typed(goal["require"], list))
    parse_requirements(goal["require"])
    return Cut(
        threshold=threshold,
        positive=stored["positive"],
        goal=Goal(**goal),
        rows=_typed(stored["rows"], int),
        dropped=_typed(stored["dropped"], int),
        negatives_kept=_typed(stored["negatives_kept"], float, int, type(None)),
        counts=None
        if labels
        else Counts(*(_number(stored["counts"][cell]) for cell in Counts._fields)),
        metrics={name: _estimate(estimate) for name, estimate in stored["metrics"].items()},
        cost=_typed(stored["cost"], float, int, type(None)),
        expected={name: _number(value) for name, value in stored["expected"].items()},
        thinned=_typed(stored["thinned"], bool),
        labels={label: cut for label, cut in labels.items() if label is not None},
    )


def _estimate(stored: dict[str, Any]) -> Estimate:
    value, low, high, error = (
        _number(stored[key]) for key in ("value", "low", "high", "standard_error")
    )
    return Estimate(value, low, high, error, stored.get("reason", ""))


def _threshold(stored: Any) -> float:
    threshold = float(stored) if stored in ("Infinity", "-Infinity") else _number(stored)
    if math.isnan(threshold):
        raise ValueError("it has no threshold")
    return threshold


def _number(stored: Any) -> float:
    number: float = math.nan if stored is None else _typed(stored, int, float)
    return number


def _typed(stored: Any, *types: type) -> Any:
    if type(stored) not in types:
        raise TypeError(f"{stored!r} is not what belongs there")
    return stored
