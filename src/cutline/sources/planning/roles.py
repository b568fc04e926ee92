"""Working out what was passed for a role: which columns, and in what form."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from cutline.errors import InputError
from cutline.inputs.arrays import is_frame, library_of
from cutline.inputs.labels import plain_label
from cutline.sources.batch import ColumnSpec, Form
from cutline.sources.planning.shapes import as_one_matrix, with_items, with_lists
from cutline.sources.samples.labelling import as_filled_in, is_labelling, score_spec
from cutline.sources.samples.strata import NEEDED_FOR_WEIGHTS
from cutline.sources.tables.base import InputTable
from cutline.sources.tables.frames import FrameTable


class Role(NamedTuple):
    form: Form
    usual_names: tuple[str, ...] = ()
    """A column with one of these names fills the role unasked."""
    form_by_class: Form | None = None
    """The form of a column for each class, if the role can be given so."""


_TRUTHS = "y_true label target truth actual gold true_label ground_truth y_test"
_ANSWERS = "y_pred predicted prediction predict pred pred_label prediction_label predicted_label"
_SCORES = "y_score score probability y_prob y_proba prob proba"

ROLES = {
    "truth": Role("labels", tuple(_TRUTHS.split()), "indicators"),
    "predicted": Role("labels", tuple(_ANSWERS.split()), "indicators"),
    "score": Role("scores", tuple(_SCORES.split()), "scores"),
    "top_score": Role("chances"),
    "count": Role("counts"),
    "weight": Role("amounts"),
    "amount": Role("amounts"),
    "by": Role("slices"),
    "unit": Role("units"),
    "stratum": Role("units"),
    "stratum_rows": Role("counts"),
    "id": Role("ids"),
}


def column_spec(
    role: str, value: Any, table: InputTable, options: ColumnSpec, title: str = ""
) -> ColumnSpec:
    """`options` applied to a column's name, an array-like, or one of either for each class."""
    (form, _, form_by_class), title = ROLES[role], title or role
    if role.startswith("stratum"):
        options = options._replace(drop_missing=False, if_missing=NEEDED_FOR_WEIGHTS)
    is_plain = type(value) is np.ndarray and value.ndim == 1 and value.dtype.kind in "biuf"
    if is_plain and not options.flatten:
        # The commonest case, in which there is nothing to find out.
        return options._replace(form=form, title=title, keys=(table.attach(value, title),))
    if is_name(value) and is_labelling(table):
        if role == "score" and (exact := score_spec(value, table, options)):
            return exact
        options = as_filled_in(role, options)
    if role == "score" and not options.flatten:
        value = as_one_matrix(value)
    columns = (
        several_columns(value := _with_classes(role, value, table), table)
        if form_by_class
        else None
    )
    if columns is None:
        columns = {None: value}
    elif not columns:
        raise InputError(f"{role} has no columns. Pass one for each class.")
    keys = tuple(column_key(column, table, title) for column in columns.values())
    if form_by_class and (len(keys) > 1 or isinstance(value, Mapping)):
        classes = tuple(map(plain_label, columns))
        spec = options._replace(form=form_by_class, title=title, keys=keys, column_classes=classes)
    else:
        [value] = columns.values()
        name = getattr(value, "name", None) if library_of(value) in ("pandas", "polars") else None
        if is_name(value):
            name, title = keys[0], f"{title} column {keys[0]!r}"
        name = name if name and isinstance(name, str) else None
        spec = options._replace(form=form, title=title, keys=keys, name=name)
    if options.flatten:
        return with_items(spec, role, table)
    return with_lists(spec, role, table) if form_by_class and not spec.column_classes else spec


def is_name(value: object) -> bool:
    return isinstance(value, str | int)


def is_table(value: object) -> bool:
    return isinstance(value, Mapping) or is_frame(value)


def several_columns(value: Any, table: InputTable) -> Mapping[Any, Any] | None:
    """The columns under their names, if `value` is a mapping, a frame or a list of names."""
    if isinstance(value, Mapping):
        return value
    if is_frame(value):
        frame = FrameTable(value)
        return {name: frame.cells(key) for key, name in frame.names.items()}
    return {name: name for name in value} if _are_names(value, table) else None


def possible_columns(entry: object) -> list[str]:
    """The entry itself, then each COLUMN that it has if it is CLASS=COLUMN, as in <=50K=p."""
    text = str(entry)
    return [text, *(text[at + 1 :] for at in range(1, len(text)) if text[at] == "=")]


def column_key(value: object, table: InputTable, title: str) -> str:
    return table.require(value, title) if is_name(value) else table.attach(value, title)


def _meant_column(entry: object, table: InputTable) -> str | None:
    return next(filter(table.find, possible_columns(entry)), None)


def _are_names(value: object, table: InputTable) -> bool:
    """Whether `value` lists column names, as opposed to the text of each row."""
    if not (table.name and isinstance(value, list | tuple) and value and isinstance(value[0], str)):
        return False
    if len(value) != table.rows:
        return True
    return len(set(value)) == len(value) and all(_meant_column(text, table) for text in value)


def _with_classes(role: str, value: Any, table: InputTable) -> Any:
    """One or more names as a mapping from class to column, unless there is one plain name."""
    is_one_name = isinstance(value, str) and bool(table.name)
    if not (is_one_name or _are_names(value, table)):
        return value
    entries, by_class = [value] if is_one_name else value, {}
    for entry in entries:
        if (column := _meant_column(entry, table)) is None:
            raise table.no_column(possible_columns(entry), role)
        label = entry if column == str(entry) else entry.removesuffix(f"={column}")
        if label in by_class:
            raise InputError(f"The class {label!r} is given twice in {role}. Give it one column.")
        by_class[label] = column
    return entries[0] if len(entries) == 1 and entries[0] in by_class else by_class
