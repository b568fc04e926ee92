"""Labels as integer codes."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from cutline.errors import InputError
from cutline.inputs.arrays import as_column, is_missing, library_of
from cutline.kernels.blocks import BLOCK, blocks
from cutline.kernels.coding import code_type, factorize, narrow
from cutline.kernels.counting import count_table
from cutline.types import Array, Bools, Floats, Ints, Label

_ARROW_TEXT = re.compile(r"(dictionary<values=)?(large_)?string")
_FEW = 256
"""Up to this many rows, a dictionary codes text faster than hashing it in NumPy."""


class Labels(NamedTuple):
    """Row `i` has the label `values[codes[i]]`, or is missing where its code is -1.

    `values` are distinct and in no set order, and some may have no row.
    """

    codes: Ints
    values: list[Label]

    def present(self) -> list[Label]:
        """The values that some row has. No row may be missing."""
        return list(itertools.compress(self.values, self.totals()))

    def without_absent(self) -> "Labels":
        """With only the values that some row has."""
        present = np.zeros(len(self.values) + 1, np.bool)
        for block in blocks(len(self.codes)):
            present[self.codes[block].astype(np.intp)] = True
        if present[:-1].all():
            return self
        table = present.cumsum(dtype=self.codes.dtype) - 1
        table[-1] = -1
        values = list(itertools.compress(self.values, present.tobytes()))
        return Labels(looked_up(table, self.codes), values)

    def totals(self, weight: Floats | None = None) -> list[float]:
        """How many rows have each value, or what they weigh. No row may be missing."""
        if weight is None and len(self.values) == 2:
            ones = int(np.count_nonzero(self.codes))
            return [len(self.codes) - ones, ones]
        totals: list[float] = count_table([self.codes], [len(self.values)], weight).tolist()
        return totals

    def recode(self, code_of: Mapping[Label, int]) -> Ints:
        """The rows under other codes. A missing row, or a value not in `code_of`, gets -1."""
        table = list(map(code_of.get, self.values, itertools.repeat(-1)))
        if table == list(range(len(table))):
            return self.codes
        return looked_up(np.array([*table, -1], code_type(max(table) + 1)), self.codes)

    def among(self, wanted: Iterable[Label]) -> Bools:
        """Which rows have one of the `wanted` labels."""
        chosen = set(wanted)
        codes = [code for code, value in enumerate(self.values) if value in chosen]
        rows: Bools = self.codes == codes[0] if codes else np.zeros(len(self.codes), np.bool)
        for code in codes[1:]:
            rows |= self.codes == code
        return rows


def encode(values: Any, name: str) -> Labels:
    """Code a column of numbers, booleans or text. Whole floats become ints: 1.0 is 1."""
    if isinstance(values, Labels):
        return values
    if type(values) is not np.ndarray:
        if isinstance(values, list | tuple) and values and isinstance(values[0], str):
            return _encode_objects(values, name)
        if coded := _native_codes(values):
            return _tidied(*coded, name)
    array = as_column(values, name)
    if array.dtype.kind == "b":
        return Labels(array.view(np.int8), [False, True])
    if array.dtype.kind == "f":
        array = whole_numbers(array)
    if array.dtype.kind in "iu" and (narrowed := narrow(array)):
        return Labels(narrowed[0], list(narrowed[1]))
    if array.dtype.kind in "OT" or len(array) <= _FEW:
        return _encode_objects(array.tolist(), name)
    codes, distinct = factorize(array)
    if array.dtype.kind in "iuU":
        return Labels(codes, distinct.tolist())
    return _tidied(codes, distinct.tolist(), name)


def relabel(labels: Labels, values: Sequence[Any], *, missing: Any = None) -> Labels:
    """With new `values` in place of the old. Equal ones merge, and None marks a missing one."""
    if missing is not None:
        values = [*values, missing]
    distinct = [value for value in dict.fromkeys(values) if value is not None]
    if len(distinct) == len(labels.values) and missing is None:
        return Labels(labels.codes.astype(code_type(len(distinct)), copy=False), distinct)
    code_of = {value: code for code, value in enumerate(distinct)}
    table = [code_of.get(value, -1) for value in (*values, missing)]
    return Labels(looked_up(np.array(table, code_type(len(distinct))), labels.codes), distinct)


def looked_up(table: Array, codes: Ints) -> Array:
    """`table[codes]`, without a copy of all the codes at eight bytes each."""
    if len(codes) <= BLOCK:
        return table.take(codes)
    return np.concatenate([table.take(codes[block]) for block in blocks(len(codes))])


def joined_labels(columns: Sequence[Labels]) -> Labels:
    """Their rows end to end."""
    places, values = code_objects([*itertools.chain(*(column.values for column in columns))])
    tables = np.split(places, np.cumsum([len(column.values) for column in columns[:-1]], dtype=int))
    missing = np.full(1, -1, places.dtype)
    codes = (
        looked_up(np.append(x, missing), c.codes) for x, c in zip(tables, columns, strict=True)
    )
    return Labels(np.concatenate([*codes]), values)


def code_objects(values: Sequence[Any]) -> tuple[Ints, list[Any]]:
    """Each value's place among the distinct values, and those."""
    code_of: dict[Any, int] = defaultdict(itertools.count().__next__)
    codes = np.fromiter(map(code_of.__getitem__, values), np.int32, len(values))
    return codes.astype(code_type(len(code_of)), copy=False), list(code_of)


def plain_label(value: Any) -> Any:
    """A label as a built-in Python value."""
    if isinstance(value, np.generic) or getattr(value, "shape", None) == ():
        value = value.item()
    elif type(value).__name__ == "Decimal":
        value = int(value) if value.is_finite() and value == int(value) else float(value)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else value


def in_order(labels: Iterable[Label]) -> list[Label]:
    """Numbers first, then text, each ascending."""
    return sorted(labels, key=lambda label: (isinstance(label, str), label))


def whole_numbers(array: Array) -> Array:
    """Floats as integers if all are whole, or else as they are."""
    with np.errstate(invalid="ignore"):
        whole = array.astype(np.int32)
    return whole if (whole == array).all() else array


def _native_codes(values: Any) -> tuple[Ints, list[Any]] | None:
    """Let a data-frame library code its own text, which never has to become Python strings."""
    library = library_of(values)
    if library == "pandas" and values.ndim == 1 and not hasattr(values, "levels"):
        column = getattr(values, "array", values)
        if values.dtype.name == "category":
            return column.codes, column.categories.tolist()
        if values.dtype.kind in "OU":
            try:
                codes, distinct = column.factorize()
            except TypeError:
                return None
            return codes, distinct.tolist()
    if library == "polars" and str(getattr(values, "dtype", "")).startswith(("Str", "Cat", "Enum")):
        import polars

        names = values.unique().drop_nulls().cast(polars.String)
        physical = values.cast(polars.Enum(names)).to_physical()
        return physical.cast(polars.Int32).fill_null(-1).to_numpy(), names.to_list()
    if library == "pyarrow" and _ARROW_TEXT.match(str(getattr(values, "type", ""))):
        whole = values.combine_chunks() if hasattr(values, "chunks") else values
        coded = whole.dictionary_encode()
        codes, texts = coded.indices.cast("int32").fill_null(-1), coded.dictionary.to_pylist()
        return relabel(Labels(codes.to_numpy(), texts), texts)  # A dictionary may repeat a value.
    return None


def _encode_objects(values: Sequence[Any], name: str) -> Labels:
    try:
        coded = code_objects(values)
    except TypeError:
        raise InputError(f"{name} holds lists or the like. Pass one label per row.") from None
    return _tidied(*coded, name)


def _tidied(codes: Ints, values: list[Any], name: str) -> Labels:
    """Make the values plain, merge those that are then equal, and mark the missing ones."""
    if set(map(type, values)) == {str}:
        return Labels(codes.astype(code_type(len(values)), copy=False), values)
    plain = [value if type(value) is str else _checked(value, name) for value in values]
    return relabel(Labels(codes, values), plain)


def _checked(value: Any, name: str) -> Label | None:
    if is_missing(value) or is_missing(label := plain_label(value)):
        return None
    if not isinstance(label, int | float | str):
        raise InputError(
            f"{name} holds {label!r}. Convert its labels to numbers, booleans or text."
        )
    return label
