"""Checking every cell of a batch, once."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from cutline.errors import InputError
from cutline.inputs.arrays import MISSING_TEXT, as_array, as_column, as_numbers, is_missing
from cutline.inputs.checks import (
    Locate,
    by_position,
    check_lengths,
    checked_amounts,
    checked_labels,
    checked_scores,
    reject,
    reject_missing,
    reject_scores,
    with_advice,
)
from cutline.inputs.classes import check_class_count, spelling
from cutline.inputs.labels import Labels, encode, plain_label, relabel
from cutline.inputs.tags import Tags, advice_on_tags, split_tags
from cutline.sources.batches import (
    MISSING_ROLE,
    Batch,
    Column,
    Field,
    column_length,
)
from cutline.sources.requests import Form, Request, Rules
from cutline.sources.tables import option
from cutline.types import Array, Bools

MAX_SLICES = 100_000

_DECIMAL = re.compile(r"[+-]?(\d*[.,]\d*[1-9]\d*|\d+(\.\d*)?(?=e-))(e[+-]?\d+)?", re.IGNORECASE)
_FLAGS: dict[Any, bool] = {0: False, 1: True, "no": False, "yes": True}


def checked_batch(
    requests: Mapping[Field, Request], locate: Locate = by_position, *, from_file: bool = False
) -> Batch:
    """Check requests whose columns are all at hand."""
    batch: Batch = {}
    marks: Batch = {}
    for field, request in requests.items():
        checker = _Checker(locate, from_file)
        batch[field] = checker.checked(request)
        if request.rules.drop_missing:
            missing = np.zeros(column_length(batch[field]), np.bool)
            for gaps in checker.gaps:
                missing |= gaps
            marks[Field(MISSING_ROLE, field.owner, field.name or field.role)] = missing
    check_same_length(batch, requests)
    return batch | marks


def check_same_length(batch: Batch, requests: Mapping[Field, Request]) -> None:
    if len(set(map(column_length, batch.values()))) > 1:
        check_lengths({requests[key].title: range(column_length(batch[key])) for key in requests})


def check_slice_count(count: int, title: str) -> None:
    if count > MAX_SLICES:
        raise InputError(
            f"{title} has more than {MAX_SLICES:,} different values, which is the limit for "
            "slices. Group its values into fewer, or name another column with by= (--by)."
        )


class _Checker:
    """One method for each form of column. Cells that will be dropped are filled and noted."""

    def __init__(self, locate: Locate, from_file: bool) -> None:
        self.locate = locate
        self.from_file = from_file
        self.gaps: list[Bools] = []

    def checked(self, request: Request) -> Column:
        check, (first, *others) = _CHECKS[request.form], request.columns
        if request.classes is None:
            return check(self, first, request.title, request.rules)
        if not others and len(request.classes) > 1:
            matrix = as_array(first.toarray() if hasattr(first, "toarray") else first)
            if _is_clean(matrix, request.form):
                return matrix.T if request.form == "scores" else matrix.T.astype(np.bool)
            first, *others = matrix.T
        columns: dict[str, Any] = {}
        for label, values in zip(request.classes, (first, *others), strict=True):
            title = f"{request.title} of {label!r}"
            columns[title] = check(self, values, title, request.rules)
        check_lengths(columns)
        return np.stack(list(columns.values()))

    def labels(self, values: Any, title: str, rules: Rules) -> Labels:
        spelled = encode(values, title)
        try:
            labels = self._from_text(spelled, title, rules) if self.from_file else spelled
            return checked_labels(self._filled(labels, rules), title, self.locate)
        except InputError as error:
            advice = advice_on_tags(spelled.values)
            if self.from_file and (blanks := _blanks(_unnamed_texts(spelled, rules))):
                advice.append(
                    f"If {min(blanks)!r} is a class, list all the classes with {option('classes')}."
                )
            raise with_advice(error, advice) from None

    def indicators(self, values: Any, title: str, rules: Rules) -> Bools:
        labels = self.labels(values, title, rules)
        flags = {label: _FLAGS.get(spelling(label)) for label in labels.values}
        if (stray := labels.among(label for label in flags if flags[label] is None)).any():
            problem = f"{title} holds {labels.values[labels.codes[stray.argmax()]]!r}"
            reject(stray, problem, "With a column for each label, write 0 or 1.", self.locate)
        return labels.among(label for label in flags if flags[label])

    def tags(self, values: Any, title: str, rules: Rules) -> Labels:
        """Each row's tags as one label, a frozenset, so that they travel as other labels do."""
        code_of: dict[Any, int] = {}
        if isinstance(values, Labels):
            sets = [_tag_set(cell, title, rules) for cell in values.values]
            return relabel(values, sets, missing=frozenset())
        if isinstance(values, Tags):
            flat = np.array([*values.labels.values, None], object)[values.labels.codes].tolist()
            values = [flat[start:stop] for start, stop in pairwise(values.offsets.tolist())]
        cells = values if isinstance(values, list | tuple) else as_column(values, title).tolist()
        codes = [
            -1 if tags is None else code_of.setdefault(tags, len(code_of))
            for tags in (_tag_set(cell, title, rules) for cell in cells)
        ]
        return self._complete(Labels(np.array(codes, np.int32), list(code_of)), title, rules)

    def scores(self, values: Any, title: str, rules: Rules) -> Array:
        return checked_scores(self._numbers(values, title, rules), title, self.locate)

    def amounts(self, values: Any, title: str, rules: Rules) -> Array:
        return checked_amounts(self._numbers(values, title, rules), title, self.locate)

    def slices(self, values: Any, title: str, rules: Rules) -> Labels:
        """Text, which is empty where the value is missing."""
        labels = _any_labels(values, title)
        if len(labels.values) > MAX_SLICES:
            check_slice_count(len(np.unique(labels.codes[labels.codes >= 0])), title)
        return relabel(labels, [str(value).strip() for value in labels.values], missing="")

    def units(self, values: Any, title: str, rules: Rules) -> Labels:
        labels = _any_labels(values, title)
        return self._complete(
            _without_blanks(labels, rules) if self.from_file else labels, title, rules
        )

    def any_ids(self, values: Any, title: str, rules: Rules) -> Array:
        """Integers, or else objects that are all text, which is empty where an id is missing."""
        ids = as_column(values, title)
        if ids.dtype.kind in "iu" and ids.max(initial=0) < 2**63:
            return ids.astype(np.int64, copy=False)
        ids = ids.astype(object, copy=False)
        if set(map(type, ids)) != {str}:
            ids = np.array(["" if is_missing(i) else str(plain_label(i)) for i in ids], object)
        return ids

    def ids(self, values: Any, title: str, rules: Rules) -> Array:
        ids = self.any_ids(values, title, rules)
        if ids.dtype == object and (empty := ids == "").any():
            problem = (
                f"{title} is empty in {np.count_nonzero(empty):,} of {len(ids):,} rows checked:"
            )
            reject(empty, problem, "Give every row an id.", self.locate)
        return ids

    def _from_text(self, labels: Labels, title: str, rules: Rules) -> Labels:
        """In a file, 0.73 is a score and NA is missing, unless an option names it as a class."""
        texts = _unnamed_texts(labels, rules)
        if score := next(filter(_DECIMAL.fullmatch, texts), None):
            reject_scores(labels.among([score]), labels, title, self.locate)
        check_class_count(len(texts), title)
        return _without_blanks(labels, rules)

    def _numbers(self, values: Any, title: str, rules: Rules) -> Any:
        if not rules.drop_missing:
            return values
        numbers = as_numbers(values, title)
        if not (gaps := np.isnan(numbers)).any():
            return numbers
        self.gaps.append(gaps)
        return np.where(gaps, 0, numbers)

    def _filled(self, labels: Labels, rules: Rules, blank: Any = 0) -> Labels:
        if not rules.drop_missing or not (gaps := labels.codes < 0).any():
            return labels
        self.gaps.append(gaps)
        if gaps.all():
            return Labels(np.zeros_like(labels.codes), [blank])
        return Labels(np.where(gaps, labels.codes.max(), labels.codes), labels.values)

    def _complete(self, labels: Labels, title: str, rules: Rules) -> Labels:
        labels = self._filled(labels, rules, frozenset())
        if labels.codes.min(initial=0) < 0:
            reject_missing(labels.codes < 0, title, self.locate)
        return labels


_CHECKS: dict[Form, Callable[[_Checker, Any, str, Rules], Column]] = {
    "labels": _Checker.labels,
    "indicators": _Checker.indicators,
    "tags": _Checker.tags,
    "scores": _Checker.scores,
    "amounts": _Checker.amounts,
    "slices": _Checker.slices,
    "units": _Checker.units,
    "ids": _Checker.ids,
    "any_ids": _Checker.any_ids,
}


def _unnamed_texts(labels: Labels, rules: Rules) -> list[str]:
    named = {*map(str, rules.classes or ()), str(rules.positive)}
    return [cell for cell in labels.values if isinstance(cell, str) and cell not in named]


def _without_blanks(labels: Labels, rules: Rules) -> Labels:
    if blanks := _blanks(_unnamed_texts(labels, rules)):
        return relabel(labels, [None if cell in blanks else cell for cell in labels.values])
    return labels


def _blanks(texts: list[str]) -> set[str]:
    return {text for text in texts if text.lower() in MISSING_TEXT}


def _is_clean(matrix: Array, form: Form) -> bool:
    """Whether a matrix passes as a whole, which is much faster than column by column."""
    if matrix.dtype.kind not in "biuf":
        return False
    if form == "indicators":
        return bool(((matrix == 0) | (matrix == 1)).all())
    return matrix.dtype.kind != "b" and not np.isnan(matrix.min(initial=0))


def _tag_set(cell: Any, title: str, rules: Rules) -> frozenset[Any] | None:
    if rules.tag_separator is not None and not isinstance(cell, list | tuple | set | np.ndarray):
        text = "" if is_missing(cell) else str(plain_label(cell))
        return split_tags(text, rules.tag_separator, title)
    if is_missing(cell):
        return None
    if isinstance(cell, Sequence | set | frozenset | np.ndarray) and not isinstance(cell, str):
        tags = [tag if type(tag) is str else plain_label(tag) for tag in cell]
        if all(isinstance(tag, str | int) for tag in tags):
            return frozenset(tags)
    raise InputError(
        f"{title} holds {cell!r} where a list of tags is expected. Tags are whole numbers or "
        "text, and scores go in score= (--score)."
    )


def _any_labels(values: Any, title: str) -> Labels:
    """As `encode`, but dates, intervals and the like are taken as their text."""
    if getattr(getattr(values, "dtype", None), "kind", None) not in ("m", "M"):
        try:
            return encode(values, title)
        except InputError:
            pass
    cells = as_column(values, title)
    if cells.dtype.kind == "M":
        text = np.where(np.isnat(cells), "", np.datetime_as_string(cells, unit="auto"))
        return encode(text, title)
    return encode([None if is_missing(cell) else str(cell) for cell in cells], title)
