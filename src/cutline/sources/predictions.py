"""A model's predictions, and where to find them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from functools import cached_property
from numbers import Real
from typing import Any, Self, cast

from cutline.errors import InputError, option
from cutline.inputs.arrays import as_column, is_dask
from cutline.inputs.classes import ignored_labels, typed_label
from cutline.inputs.labels import plain_label
from cutline.inputs.lists import labels_and_top_scores
from cutline.inputs.values import tidy
from cutline.sources.adding import Stacked, is_plainly_sound, stacked
from cutline.sources.batch import OUTPUT_ROLES, ColumnSpec, Field
from cutline.sources.planning.guessing import guessed_columns
from cutline.sources.planning.roles import column_spec, is_name
from cutline.sources.planning.shapes import with_class_axis
from cutline.sources.samples.labelling import is_labelling, select_design, unnamed_columns
from cutline.sources.tables.base import InputTable
from cutline.sources.tables.frames import FrameTable
from cutline.types import Label

ROW_ROLES = ("weight", "unit", "count", "stratum", "stratum_rows")
"""They may stand beside the predictions, or in a truth file."""


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    """What one model said about some rows, and what was true of them.

    >>> Predictions(truth=[0, 1, 1], score=[0.1, 0.4, 0.8])
    Predictions(truth=<list>, score=<list>)
    >>> Predictions("preds.csv", truth="label", score="p", positive="spam")
    Predictions('preds.csv', truth='label', score='p', positive='spam')

    With a source, each role is the name of a column; one with a usual name, such as `y_true`,
    `y_score` or `y_pred`, is found by itself. Without, each role is a list, array, series or
    tensor. Values in memory are checked at once and are not copied, so leave them unchanged.
    Files and Dask collections are read when they are analysed. Predictions of arrays or tensors
    add up: `a + b` and `sum(batches)` hold a copy of all the rows, in order.

    Args:
        source: A pandas, Polars, PyArrow or Dask data frame; a dict of columns; a list of
            dicts; or a file, several files, a folder, a pattern, or "-" for standard input.
        truth: Each row's class. Where a row can have several: lists of tags, or a 0/1 column
            for each label, given as for `score`.
        score: Higher means more likely positive. For a score per class, give a list of column
            names, a mapping from class to column, a data frame, or a matrix or a column
            of lists, with `classes` unless they are 0, 1, 2 and so on.
            A name that no column has is read as "CLASS=COLUMN".
        predicted: The model's answer, in the same form as `truth`. Here or as `score`, a Hugging
            Face pipeline's list of {"label", "score"} gives the answers and their `top_score`.
        top_score: The model's confidence in its own `predicted` label, in place of `score`.
        logits: Whether to read a score for each class through softmax: by default, if they leave
            [0, 1]. True for one column, or with several labels a row, makes them log-odds.
        multilabel: Whether a row can have several labels, where the truth leaves it in doubt.
        flatten: Each row holds many items, such as tokens or pixels. The items are evaluated,
            and each row is their unit.
        ignore: A truth, such as -100, or a list of them, whose rows are left out and counted.
        count: How many identical rows each row stands for.
        positive: The class to detect. It is known for 0/1, -1/1, true/false and yes/no.
        weight: How many rows of the population each row stands for.
        unit: What rows that are not independent share, such as a patient.
        stratum: In a stratified sample, the stratum that each row was drawn from.
        stratum_rows: How many rows of the population that stratum has.
        id: What identifies a row, and pairs it with another model's or with `truth_file`.
        prevalence: The share of positives in the population, if the rows have another.
        negatives_kept: The share of negatives that sampling kept.
        drop_missing: Leave out the rows that lack a value, where otherwise they are an error.
        classes: All the classes, in the order of a matrix's columns and of the results. A
            mapping such as {0: "ham", 1: "spam"} also names the labels that are numbers.
        name: What to call the model.
        truth_file: A file that holds the truth, joined by `id`.
        tag_separator: What separates the tags in a text cell, such as "|".
        sheet: The sheet of a workbook.
        encoding: The encoding of a text file that is not UTF-8.
    """

    source: Any = None
    _: KW_ONLY
    truth: Any = None
    score: Any = None
    predicted: Any = None
    top_score: Any = None
    logits: bool | None = None
    multilabel: bool | None = None
    flatten: bool = False
    ignore: Any = None
    count: Any = None
    positive: Label | None = None
    weight: Any = None
    unit: Any = None
    stratum: Any = None
    stratum_rows: Any = None
    id: Any = None
    prevalence: float | None = None
    negatives_kept: float | None = None
    drop_missing: bool = False
    classes: Sequence[Label] | Mapping[Any, Label] | None = None
    name: str | None = None
    truth_file: Any = None
    tag_separator: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    _options: ColumnSpec = field(init=False)

    def __post_init__(self) -> None:
        if (self.score is None) != (self.predicted is None) and self.top_score is None:
            output = self.predicted if self.score is None else self.score
            if split := labels_and_top_scores(output):
                vars(self).update(score=None, predicted=split[0], top_score=split[1])
        self._check_options()
        options = ColumnSpec(
            drop_missing=self.drop_missing,
            classes=None if self.classes is None else _distinct(self.classes),
            names_numbers=isinstance(self.classes, Mapping),
            positive=plain_label(self.positive),
            tag_separator=self.tag_separator,
            flatten=self.flatten,
            ignore=ignored_labels(self.ignore),
            multilabel=self.multilabel,
        )
        object.__setattr__(self, "_options", options)
        # A training loop's batch is only added up, so it is spared a table of its own.
        if not is_plainly_sound(vars(self), options):
            self._table  # noqa: B018 - values in memory are checked at once

    @cached_property
    def _table(self) -> FrameTable | None:
        """The columns, already checked, if they are in memory."""
        if is_path(self.source) or is_dask(self.source):
            return None
        if isinstance(self.truth, Stacked):
            roles = {k: v.whole() for k, v in self._given().items() if isinstance(v, Stacked)}
            return replace(self, **cast(Any, roles))._table
        select_roles(self, table := FrameTable(self.source), 0, self._options)
        if is_name(self.id):
            table.require(self.id, "id")
        # What flattened scores hold depends on the truth, which a truth file has yet to give.
        if table.is_dask or (self.flatten and self.truth_file is not None):
            return None
        table.check()
        return table

    def __add__(self, other: Self) -> Self:
        return self._with(other) if isinstance(other, Predictions) else NotImplemented

    def __radd__(self, other: int) -> Self:
        return self._with(None) if other == 0 else NotImplemented

    def _with(self, other: Self | None) -> Self:
        total = object.__new__(type(self))
        roles = stacked(self._to_add(), None if other is None else other._to_add())
        vars(total).update(vars(self), **roles)
        vars(total).pop("_table", None)
        return total

    def _to_add(self) -> dict[str, Any]:
        return self._given() | {"classes": (self._options.classes, self._options.names_numbers)}

    def _given(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _ARGUMENTS}

    def __repr__(self) -> str:
        shown = [
            _brief(value) if name == "source" else f"{name}={_brief(value)}"
            for name, value in self._given().items()
            if value is not None and not (name in ("drop_missing", "flatten") and not value)
        ]
        return f"Predictions({', '.join(shown)})"

    def _check_options(self) -> None:
        kept, prevalence = self.negatives_kept, self.prevalence
        if kept is not None and prevalence is not None:
            raise InputError(
                f"Give {option('negatives_kept')} or {option('prevalence')}, not both: "
                "each implies the other."
            )
        if kept is not None and not (isinstance(kept, Real) and 0 < kept <= 1):
            raise InputError(
                f"{option('negatives_kept')} is {kept!r}. "
                "Give a share above 0 and at most 1, such as 0.05 for one in twenty."
            )
        if prevalence is not None and not (isinstance(prevalence, Real) and 0 < prevalence < 1):
            raise InputError(
                f"{option('prevalence')} is {prevalence!r}. "
                "Give a share between 0 and 1, such as 0.005 for half a percent."
            )
        if (self.stratum is None) != (self.stratum_rows is None):
            raise InputError(
                f"Give {option('stratum')} and {option('stratum_rows')} together: each row's "
                "stratum, and that stratum's size in the population."
            )
        if not isinstance(plain_label(self.positive), int | float | str | None):
            raise InputError(f"{option('positive')} is {self.positive!r}. Name a single class.")
        if self.top_score is not None and (self.score is not None or self.logits):
            raise InputError(f"Give {option('top_score')} or scores of the classes, not both.")
        for name in ("logits", "multilabel", "flatten"):
            if not isinstance(getattr(self, name), bool | None):
                raise InputError(f"{name}= is True or False. Scores go in {option('score')}.")
        if self.tag_separator == "":
            raise InputError(f"{option('tag_separator')} is empty. Give a character, such as '|'.")
        # An array has no room for ids, so its rows go by position.
        is_array = str(self.truth_file).lower().endswith(".npy")
        if self.truth_file is not None and not is_name(self.id) and not is_array:
            raise InputError(
                f"A truth file is joined by id. Name the column that both have with {option('id')}."
            )


_ARGUMENTS = [each.name for each in fields(Predictions) if each.init]


def column_options(model: Predictions) -> ColumnSpec:
    """Its options that say how to read a column, checked. They are no part of the public class."""
    return model._options


def checked_table(model: Predictions) -> FrameTable | None:
    return model._table


def select_roles(model: Predictions, table: InputTable, owner: int, options: ColumnSpec) -> None:
    """Ask the model's table for the roles that it fills, and that a truth file does not."""
    roles = {role: getattr(model, role) for role in ("truth", *OUTPUT_ROLES)}
    unnamed = ["truth"] if model.truth is None and model.truth_file is None else []
    if model.predicted is None and model.score is None:
        unnamed += ["predicted", *["score"] * (model.top_score is None)]
    if is_labelling(table):
        roles |= unnamed_columns(unnamed, table)
    elif unnamed:
        roles |= guessed_columns(unnamed, table, [*roles.values(), model.weight, model.count])
    if model.truth_file is not None:
        del roles["truth"]
    for role in ROW_ROLES:
        value = getattr(model, role)
        if model.truth_file is None or not is_name(value) or table.find(value):
            roles[role] = value
    specs = {r: column_spec(r, v, table, options) for r, v in roles.items() if v is not None}
    if "truth" in specs:
        _refuse_shared_column(specs, table)
        if model.flatten and "score" in specs:
            specs["score"] = with_class_axis(specs["score"], specs["truth"])
    if model.flatten and model.unit is None:
        specs["unit"] = ColumnSpec("units", "the row")
    for role, spec in specs.items():
        table.select(Field(role, owner), spec)
    select_design(table, owner, model.stratum)


def _refuse_shared_column(specs: Mapping[str, ColumnSpec], table: InputTable) -> None:
    outputs = {key for role in OUTPUT_ROLES if role in specs for key in specs[role].keys}
    if both := outputs.intersection(specs["truth"].keys, table.columns):
        raise InputError(
            f"The column {min(both)!r} is given as both the truth and the model's output. If the "
            f"truth is in another file, name it with {option('truth_file')} and {option('id')}."
        )


def is_path(source: object) -> bool:
    """Whether `source` names one or more files."""
    if isinstance(source, list | tuple):
        return bool(source) and all(map(is_path, source))
    return isinstance(source, str | os.PathLike)


def _distinct(classes: Any) -> tuple[Label, ...]:
    if isinstance(classes, str | set | frozenset):
        raise InputError(f"{option('classes')} needs an order. Pass a list of the classes.")
    classes = _by_number(classes) if isinstance(classes, Mapping) else classes
    cells = classes if isinstance(classes, Sequence) else as_column(classes, "classes").tolist()
    labels = tuple(map(tidy, cells))
    is_plain = all(isinstance(label, int | float | str) for label in labels)
    if not (labels and is_plain) or len(set(labels)) < len(labels):
        raise InputError(f"{option('classes')} must name each class exactly once.")
    return labels


def _by_number(classes: Mapping[Any, Label]) -> list[Label]:
    names = {typed_label(plain_label(key)): name for key, name in classes.items()}
    is_crossed = any(names.get(typed_label(name), name) != name for name in names.values())
    if is_crossed or names.keys() != {*range(len(classes))}:
        raise InputError(
            "A mapping in classes= goes from each of 0, 1, 2 and so on to a name, as id2label "
            "does. No name may be another class's number."
        )
    return [names[number] for number in range(len(names))]


def _brief(value: object) -> str:
    if isinstance(value, list | tuple):
        is_short = len(value) <= 8 and is_path(value)
    else:
        is_short = isinstance(value, Real) or is_path(value)
    return repr(value) if is_short else f"<{type(value).__name__}>"
