"""What a cell means, and checking every cell of a batch once, whatever table it is from.

Text is trimmed everywhere, and is missing where empty. Only a column with no type of its own, in
CSV, JSON, a workbook or a folder's name, can spell a missing value as NA or a number as text.
"""

import re
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from cutline.errors import InputError, option
from cutline.inputs import checks
from cutline.inputs.arrays import (
    MISSING_TEXT,
    alike,
    as_array,
    as_column,
    as_numbers,
    is_missing,
    type_name,
)
from cutline.inputs.classes import check_class_count, spelling, typed_label
from cutline.inputs.labels import Labels, encode, plain_label, relabel
from cutline.inputs.lists import as_list, as_matrix
from cutline.inputs.slice_values import MANY, checked_times, slice_names, slice_values
from cutline.inputs.tags import advice_on_tags, split_tags
from cutline.inputs.values import as_ids, as_names, tidied, tidy
from cutline.sources.batch import FREE_TEXT, Batch, Column, ColumnSpec, Field, column_length
from cutline.sources.slicings import PERIODS
from cutline.types import Array, ArrayLike, Bools, Label

Specs: TypeAlias = Mapping[Field, ColumnSpec]
RawBatch: TypeAlias = Mapping[Field, Sequence[ArrayLike]]
"""For each field, the columns that its spec names, as they were given or read."""

_DECIMAL = re.compile(r"[+-]?(\d*[.,]\d*[1-9]\d*|\d+(\.\d*)?(?=e-))(e[+-]?\d+)?", re.IGNORECASE)
_FLAGS: dict[Label, int] = {0: 0, 1: 1, "no": 0, "yes": 1}
_TAG_TYPES = frozenset({str, int, bool})
_UNKNOWN = -1
"""A label of a multilabel truth that a row does not give."""


def checked_batch(
    specs: Specs,
    raw: RawBatch,
    locate: checks.Locate = checks.by_position,
    checked: Batch | None = None,
) -> Batch:
    """The fields of `specs`, of which those in `checked` are taken as they are."""
    check_order(specs, raw)
    batch, unused = Batch(checked or {}), None
    for field, spec in specs.items():
        if field not in batch:
            checker = _Checker(spec, spec.title, locate, [], field.role == "truth", unused)
            try:
                batch[field] = checker.checked(raw[field])
            except InputError as error:
                if spec.if_missing:
                    raise checks.without_dropping(error, spec.if_missing) from None
                raise
            if spec.drop_missing:
                none = np.zeros(column_length(batch[field]), bool)
                batch[field.gaps] = np.any([none, *checker.gaps], 0)
        if field.role == "truth" and (spec.ignore or spec.drop_missing):
            unused = _Unused(ignored_rows(batch[field], spec), batch[field], spec.column_classes)
    checks.check_lengths({specs[key].title: range(column_length(batch[key])) for key in specs})
    return batch


def ignored_rows(truth: Column, spec: ColumnSpec) -> Bools:
    """Those whose truth `ignore` names, or that give none of their labels."""
    if isinstance(truth, Labels):
        return truth.among(x for x in truth.values if typed_label(x) in (spec.ignore or ()))
    return np.asarray((truth == _UNKNOWN).all(axis=0))


def check_order(specs: Specs, raw: RawBatch) -> None:
    """Refuse pandas columns that would be paired by position against what their indexes say."""
    indexed = {}
    for field, columns in raw.items():
        for number, column in enumerate(columns):
            if hasattr(column, "iloc"):
                classes = specs[field].column_classes
                name = f"{field.role}[{classes[number]!r}]" if classes else field.role
                indexed[f"{name}_{field.owner + 1}" if field.owner else name] = column
    checks.check_indexes(indexed)


class _Unused(NamedTuple):
    """Where the truth leaves a row or a label out, the other columns may lack a value too."""

    rows: Bools
    truth: Any
    classes: tuple[Label, ...] | None

    def of(self, label: Label) -> "_Unused":
        if not self.classes or label not in self.classes:
            return self
        return self._replace(rows=self.truth[self.classes.index(label)] == _UNKNOWN)


class _Checker(NamedTuple):
    """A method for each `Form`. Cells that will be dropped are filled, and noted in `gaps`."""

    spec: ColumnSpec
    title: str
    locate: checks.Locate
    gaps: list[Bools]
    is_truth: bool
    unused: _Unused | None

    def checked(self, columns: Sequence[ArrayLike]) -> Any:
        spec, classes = self.spec, self.spec.column_classes
        columns = columns if spec.decode is None else [*map(spec.decode, columns)]
        if spec.shapes:
            matrix = as_matrix(columns[0], classes or [0], self.title, self.locate)
            # A matrix is checked much faster as a whole than column by column.
            if classes and spec.form == "scores":
                if matrix.dtype.kind in "iuf" and not np.isnan(matrix.min(initial=0)):
                    return matrix.T
            elif classes and matrix.dtype.kind in "biuf" and ((matrix == 0) | (matrix == 1)).all():
                return matrix.T.astype(np.bool)
            columns = list(matrix.T)
        if classes is None:
            return getattr(self, spec.form)(columns[0])
        checked = {}
        for label, cells in zip(classes, columns, strict=True):
            title, unused = f"{self.title} of {label!r}", self.unused and self.unused.of(label)
            checked[title] = getattr(self._replace(title=title, unused=unused), spec.form)(cells)
        checks.check_lengths(checked)
        return np.stack(alike([*checked.values()]))

    def scores(self, cells: ArrayLike) -> Array:
        return checks.checked_scores(self._numbers(cells), self.title, self.locate)

    def chances(self, cells: ArrayLike) -> Array:
        if (odd := ((chances := self.scores(cells)) < 0) | (chances > 1)).any():
            problem = f"{self.title} is {chances[odd.argmax()]:g}"
            checks.reject(odd, problem, "Give a probability, from 0 to 1.", self.locate)
        return chances

    def counts(self, cells: ArrayLike) -> Array:
        # A row whose count is missing is one dropped row.
        return checks.checked_counts(self._numbers(cells, filler=1), self.title, self.locate)

    def amounts(self, cells: ArrayLike) -> Array:
        return checks.checked_amounts(self._numbers(cells), self.title, self.locate)

    def labels(self, cells: ArrayLike) -> Labels:
        labels = cells if isinstance(cells, Labels) else tidied(encode(cells, self.title))
        if self.spec.names_numbers and self.spec.form == "labels":
            names: dict[Label, Label] = dict(enumerate(self.spec.classes or ()))
            labels = relabel(labels, [names.get(typed_label(x), x) for x in labels.values])
        texts = self._unnamed_texts(labels)
        is_named = self.spec.name and not self.is_truth
        retry = {"predicted": None, "score": self.spec.name} if is_named else {}
        try:
            if score := next(filter(_DECIMAL.fullmatch, texts), None):
                checks.reject_scores(
                    labels.among([score]), labels, self.title, self.locate, **retry
                )
            check_class_count(len(texts), self.title)
            return checks.checked_labels(
                self._complete(labels, texts), self.title, self.locate, **retry
            )
        except InputError as error:
            advice = advice_on_tags(labels.values)
            if blanks := _blanks(texts):
                advice.append(
                    f"If {min(blanks)!r} is a class, list all the classes with {option('classes')}."
                )
            raise error.reworded(after=" ".join(advice)) from None

    def indicators(self, cells: ArrayLike) -> Array:
        own = self._replace(gaps=[]) if self.is_truth else self
        labels = own.labels(cells)
        flags = [_FLAGS.get(spelling(label), 2) for label in labels.values]
        found = np.array(flags, np.int8).take(labels.codes)
        if self.is_truth:
            found[np.any([ignored_rows(labels, self.spec), *own.gaps], axis=0)] = _UNKNOWN
        if (stray := found == 2).any():
            problem = f"{self.title} holds {labels.values[labels.codes[stray.argmax()]]!r}"
            remedy = (
                "With a column for each label, write 0 or 1, and name any mark for an unknown "
                f"label with {option('ignore')}. For tokens or pixels, use {option('flatten')}."
            )
            checks.reject(stray, problem, remedy, self.locate)
        return found if found.min(initial=0) < 0 else found.view(np.bool)

    def tags(self, cells: ArrayLike) -> Labels:
        """Each row's tags as one label, a tuple, so that they travel as other labels do."""
        if isinstance(cells, Labels):
            return relabel(cells, list(map(self._tags_in, cells.values)), missing=())
        rows = list(cells if isinstance(cells, list | tuple) else as_array(cells))
        one_each = Labels(np.arange(len(rows)), rows)
        return self._complete(relabel(one_each, list(map(self._tags_in, rows))), filler=())

    def slices(self, cells: ArrayLike) -> Column:
        binning, wholes = self.spec.binning, self.spec.binning == "scan"
        if binning in PERIODS:
            return checked_times(cells, self.title, self.locate)
        if binning == "each":
            return slice_names(cells, self.title)
        # Free text shows in its first rows, and is slow to code.
        is_long = wholes and not isinstance(cells, Labels) and len(cells) > 4 * MANY
        for some in [cells[: 2 * MANY], cells] if is_long else [cells]:
            found = slice_values(some, self.title, wholes=wholes)
            if wholes and isinstance(found, Labels) and len(found.values) > MANY:
                rows = len(cells) if is_long else len(found.codes)
                return Labels(np.zeros(rows, np.int8), [FREE_TEXT])
        return found

    def measures(self, cells: ArrayLike) -> Array:
        if type_name(cells).startswith(("date", "timestamp")):
            raise InputError(f"{self.title} holds times. Name a period, as in COLUMN:week.")
        return as_numbers(cells, self.title)

    def units(self, cells: ArrayLike) -> Labels:
        names = as_names(cells, self.title)
        # A batch whose units all occur need not be recoded.
        return self._complete(names, self._unnamed_texts(names)).without_absent()

    def optional_ids(self, cells: ArrayLike) -> Array:
        """Integers, or else objects that are all text, or None where an id is missing."""
        ids = as_column(cells, self.title)
        if ids.dtype.kind in "iu" and ids.max(initial=0) < 2**63:
            return ids.astype(np.int64, copy=False)
        return ids if self.spec.from_text else as_ids(ids.tolist())

    def ids(self, cells: ArrayLike) -> Array:
        ids = self.optional_ids(cells)
        if ids.dtype == object and (empty := ~ids.astype(bool)).any():
            problem = f"{self.title} is empty in {empty.sum():,} of {len(ids):,} rows checked:"
            checks.reject(empty, problem, "Give every row an id.", self.locate)
        return ids

    def _unnamed_texts(self, labels: Labels) -> list[str]:
        """In a text file, 0.73 is a score and NA is missing, unless an option names it a class."""
        if not self.spec.from_text:
            return []
        named = {
            *map(str, self.spec.classes or ()),
            *map(str, [self.spec.positive, *(self.spec.ignore or ())]),
        }
        return [cell for cell in labels.values if isinstance(cell, str) and cell not in named]

    def _numbers(self, cells: ArrayLike, filler: int = 0) -> Array:
        numbers = as_numbers(cells, self.title)
        may_lack = self.spec.drop_missing or self.unused
        if may_lack and (gaps := np.isnan(numbers)).any() and self._allows(gaps):
            return np.where(gaps, filler, numbers)
        return numbers

    def _allows(self, gaps: Bools) -> bool:
        if self.unused and len(gaps) == len(self.unused.rows):
            gaps = gaps & ~self.unused.rows
        self.gaps.append(gaps)
        return self.spec.drop_missing or not gaps.any()

    def _complete(self, labels: Labels, texts: Sequence[str] = (), filler: Any = 0) -> Labels:
        """Refuse or fill the missing labels, and those of `texts` that spell a missing value."""
        if blanks := _blanks(texts):
            labels = relabel(labels, [None if cell in blanks else cell for cell in labels.values])
        if labels.codes.min(initial=0) >= 0:
            return labels
        gaps = labels.codes < 0
        if not self._allows(gaps):
            checks.reject_missing(self.gaps[-1], self.title, self.locate)
        if gaps.all():
            return Labels(np.zeros_like(labels.codes), [filler])
        return Labels(np.where(gaps, labels.codes.max(), labels.codes), labels.values)

    def _tags_in(self, cell: Any) -> tuple[Label, ...] | None:
        tags = cell.tolist() if type(cell) is np.ndarray else cell
        if type(tags) is not list:
            separator = self.spec.tag_separator
            if is_missing(cell):
                return () if separator is not None or self.spec.from_text else None
            tags = None if isinstance(cell, str) else as_list(cell)
            if tags is None and separator is not None:
                tags = split_tags(str(plain_label(cell)), separator, self.title)
        if (
            tags is None
            or isinstance(tags, Mapping)
            or not _TAG_TYPES.issuperset(map(type, tags := tuple(map(tidy, tags))))
        ):
            raise InputError(
                f"{self.title} holds {reprlib.repr(cell)} where a list of tags is expected. Tags "
                f"are whole numbers or text, and scores go in {option('score')}."
            )
        if self.is_truth and not self.spec.multilabel and len(set(tags)) < len(tags):
            raise InputError(
                f"{self.title} holds {reprlib.repr(tags)}, which repeats a label, so it looks like "
                "a sequence of tokens or pixels. If each is a whole batch, join the batches. If "
                f"it is a set of tags, say so with {option('multilabel')}.",
                flatten=True,
            )
        return tuple(tags)


def _blanks(texts: Sequence[str]) -> set[str]:
    return {text for text in texts if text.lower() in MISSING_TEXT}
