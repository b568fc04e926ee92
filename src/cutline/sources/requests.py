"""Working out what was passed for a role: which columns, and in what form."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from cutline.errors import InputError
from cutline.inputs.arrays import as_array, is_missing, library_of
from cutline.inputs.labels import plain_label
from cutline.sources.tables import Frame, Table, is_dask, is_frame, option
from cutline.types import Label

Form = Literal[
    "labels", "tags", "indicators", "scores", "amounts", "slices", "units", "ids", "any_ids"
]

USUAL_NAMES = {
    "truth": ("y_true", "label", "target", "truth"),
    "score": ("y_score", "score", "probability", "y_prob", "y_proba"),
    "predicted": ("y_pred", "predicted"),
}

_FORMS: dict[str, Form] = {
    "truth": "labels",
    "predicted": "labels",
    "score": "scores",
    "weight": "amounts",
    "amount": "amounts",
    "by": "slices",
    "unit": "units",
    "id": "ids",
}
_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


class Rules(NamedTuple):
    """The options that bear on reading a cell."""

    drop_missing: bool = False
    classes: tuple[Label, ...] | None = None
    positive: Label | None = None
    tag_separator: str | None = None


class Request(NamedTuple):
    """The column, or the column of each class, that fills a role."""

    form: Form
    title: str
    """What messages call it."""
    columns: tuple[Any, ...]
    """Array-likes, or the names of columns that have yet to be read. One may be a matrix."""
    rules: Rules
    classes: tuple[Label, ...] | None = None
    """Whose the columns are, if there is one for each class."""
    name: str | None = None
    """The column's own name, if it is a single one and has a name."""


def request(role: str, value: Any, table: Table, rules: Rules, title: str = "") -> Request:
    """Interpret `value`: a column's name, an array-like, or one of either for each class."""
    title = title or role
    if type(value) is np.ndarray and value.ndim == 1 and value.dtype.kind in "biuf":
        # The commonest case, in which there is nothing to find out.
        return Request(_FORMS[role], title, (value,), rules)
    if role in USUAL_NAMES:
        value = _with_classes(role, value, table)
    if role in USUAL_NAMES and (by_class := several_columns(value, table)) is not None:
        if len(by_class) == 1 and not isinstance(value, Mapping):
            return request(role, next(iter(by_class.values())), table, rules)
        if not by_class:
            raise InputError(f"{role} has no columns. Pass one for each class.")
        columns = tuple(_column(role, column, table)[0] for column in by_class.values())
        return _class_request(role, columns, rules, tuple(map(plain_label, by_class)))

    column, name = _column(title, value, table)
    if is_name(value):
        title = f"{title} column {name!r}"
    form = _FORMS[role]
    if form == "labels" and _holds_tags(column, table, rules):
        form = "tags"
    elif role in USUAL_NAMES and (matrix := _matrix(column, role)) is not None:
        return _class_request(role, (matrix,), rules, _matrix_classes(matrix, role, rules))
    return Request(form, title, (column,), rules, name=name)


def is_name(value: object) -> bool:
    return isinstance(value, str | int)


def _are_names(value: object, table: Table) -> bool:
    """Whether `value` lists column names, as opposed to the text of each row."""
    if not (table.name and isinstance(value, list | tuple) and value and isinstance(value[0], str)):
        return False
    if len(value) != table.rows:
        return True
    return len(set(value)) == len(value) and all(_meant_column(text, table) for text in value)


def possible_columns(entry: object) -> list[str]:
    """The entry itself, then each COLUMN that it has if it is CLASS=COLUMN, as in <=50K=p."""
    text = str(entry)
    return [text, *(text[at + 1 :] for at in range(1, len(text)) if text[at] == "=")]


def _meant_column(entry: object, table: Table) -> str | None:
    return next(filter(table.find, possible_columns(entry)), None)


def _with_classes(role: str, value: Any, table: Table) -> Any:
    """One or more names as a mapping from class to column, unless there is one plain name."""
    if isinstance(value, str) and table.name:
        entries = [value]
    elif _are_names(value, table):
        entries = value
    else:
        return value
    by_class = {}
    for entry in entries:
        if (column := _meant_column(entry, table)) is None:
            raise table.no_column(possible_columns(entry), role)
        label = entry if column == str(entry) else entry.removesuffix(f"={column}")
        if label in by_class:
            raise InputError(f"The class {label!r} is given twice in {role}. Give it one column.")
        by_class[label] = column
    return entries[0] if len(entries) == 1 and entries[0] in by_class else by_class


def usual_column(role: str, table: Table, taken: Iterable[Any] = ()) -> str | None:
    """The column with a usual name for the role, if exactly one has and no other role names it."""
    named = {table.find(value) for value in taken if is_name(value)}
    fits = [column for column in table.fitting(USUAL_NAMES[role]) if column not in named]
    # A folder called score=0.91 or target=churn names a run. Only label=1 may be the truth.
    stored = [column for column in fits if column not in table.folder_columns]
    fits = stored or (fits if role == "truth" else [])
    return fits[0] if len(fits) == 1 else None


def several_columns(value: Any, table: Table) -> Mapping[Any, Any] | None:
    """The columns under their names, if `value` is a mapping, a frame or a list of names."""
    if isinstance(value, Mapping):
        return value
    if is_frame(value):
        if is_dask(value):
            return {name: value[name] for name in value.columns}
        frame = Frame(value)
        return {key: frame.values(column) for column, key in frame.keys.items()}
    return {name: name for name in value} if _are_names(value, table) else None


def _column(role: str, value: Any, table: Table) -> tuple[Any, str | None]:
    if is_name(value):
        name = table.require(value, role)
        values = table.values(name)
        return name if values is None else values, name
    own_name = getattr(value, "name", None) if library_of(value) in ("pandas", "polars") else None
    return value, own_name if own_name and isinstance(own_name, str) else None


def _class_request(
    role: str, columns: tuple[Any, ...], rules: Rules, classes: tuple[Label, ...]
) -> Request:
    return Request("scores" if role == "score" else "indicators", role, columns, rules, classes)


def _holds_tags(column: Any, table: Table, rules: Rules) -> bool:
    if isinstance(column, str):
        return rules.tag_separator is not None or table.holds_lists(column)
    if len(getattr(column, "shape", ())) > 1:
        return False
    if rules.tag_separator is not None:
        return True
    if isinstance(column, list | tuple):
        return _starts_with_collection(column) and not _is_grid(column)
    return _is_nested(column)


def _is_nested(column: Any) -> bool:
    """Whether the cells of an array or series are lists."""
    kind = str(getattr(column, "dtype", None) or getattr(column, "type", "")).lower()
    if kind == "object":
        return not is_dask(column) and _starts_with_collection(column)
    return kind.startswith(("list", "large_list", "fixed_size_list", "array"))


def _starts_with_collection(column: Any) -> bool:
    return isinstance(next((cell for cell in column if not is_missing(cell)), None), _COLLECTIONS)


def _is_grid(rows: Sequence[Any]) -> bool:
    """Whether nested lists are a matrix of 0 and 1, as opposed to each row's tags."""
    grid = as_array(rows)
    return grid.ndim == 2 and grid.size > 0 and bool(((grid == 0) | (grid == 1)).all())


def _matrix(column: Any, role: str) -> Any:
    """`column` as a matrix, if it has several values a row."""
    if isinstance(column, list | tuple):
        column = as_array(column) if _starts_with_collection(column) else None
    elif role == "score" and len(getattr(column, "shape", ())) < 2 and _is_nested(column):
        column = as_array(list(as_array(column)))
    return column if _width(column) > 1 else None


def _matrix_classes(matrix: Any, role: str, rules: Rules) -> tuple[Label, ...]:
    width = matrix.shape[1]
    if rules.classes is None:
        raise InputError(
            f"{role} has {width:,} columns. Say whose they are, in order, with "
            f"{option('classes')}, or pass the one column that you mean."
        )
    if len(rules.classes) != width:
        raise InputError(
            f"{role} has {width:,} columns but classes names {len(rules.classes):,}. "
            "Pass one row per case and one column per class."
        )
    return rules.classes


def numbered_classes(truth: Any) -> tuple[Label, ...] | None:
    """0, 1, 2 and so on, if `truth` is a matrix whose columns have no names to be matched by."""
    if isinstance(truth, list | tuple) and _starts_with_collection(truth) and _is_grid(truth):
        truth = as_array(truth)
    return tuple(range(_width(truth))) if _width(truth) > 1 and not is_frame(truth) else None


def _width(values: Any) -> int:
    """How many columns a matrix has, and 0 for anything else."""
    shape = getattr(values, "shape", ())
    return int(values.shape[1]) if len(shape) == 2 else 0
