"""Pairing the rows of several tables, and making sure that they describe the same cases."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from cutline.errors import InputError
from cutline.inputs.classes import listed, spelling, two_classes
from cutline.inputs.labels import Labels
from cutline.sources.batches import Batch, Field, length, take
from cutline.sources.cells import MISSING
from cutline.sources.plan import shared
from cutline.sources.requests import Request
from cutline.types import Array, Bools, Ints

_EXAMPLES = 3


class Mismatch(InputError):
    """Rows that do not pair up. The parts are kept apart, so that counts can be added."""

    def __init__(self, problem: str, count: int, examples: str, remedy: str) -> None:
        super().__init__(problem, count, examples, remedy)
        self.problem, self.count, self.examples, self.remedy = problem, count, examples, remedy

    def __str__(self) -> str:
        return f"{self.problem}: {self.count:,} in all, such as {self.examples}. {self.remedy}"


def paired(batches: Sequence[Batch], names: Sequence[str]) -> Batch:
    """The tables side by side, in the first one's order: by id, or else by position."""
    ids: list[Any] = [batch[field] for batch in batches for field in batch if field.role == "id"]
    if not ids:
        check_equal_lengths([length(batch) for batch in batches], names)
        return {field: column for batch in batches for field, column in batch.items()}
    if len({column.dtype for column in ids}) > 1:
        ids = [as_text(column) for column in ids]
    whole = dict(batches[0])
    for batch, other_ids, name in zip(batches[1:], ids[1:], names[1:], strict=True):
        rows = _matching_rows(ids[0], other_ids)
        if rows is None:
            rows = _matching_rows_slowly(ids[0].tolist(), other_ids.tolist(), names[0], name)
        whole |= take({field: batch[field] for field in batch if field.role != "id"}, rows)
    return whole


def as_text(ids: Array) -> Array:
    return ids if ids.dtype == object else ids.astype(str).astype(object)


def check_equal_lengths(lengths: Sequence[int], names: Sequence[str]) -> None:
    if len(set(lengths)) > 1:
        found = ", ".join(f"{name} has {n:,}" for name, n in zip(names, lengths, strict=True))
        raise InputError(
            f"The numbers of rows differ: {found}. Give the models the same rows, and name the "
            "column that identifies a row with id= (--id)."
        )


def reconciled(
    batch: Batch, requests: Mapping[Field, Request], names: Mapping[int, str], first_row: int = 0
) -> Batch:
    """Paired rows without those to be dropped, and with one copy of each shared column."""
    ids: Any = next((batch[field] for field in batch if field.role == "id"), None)
    gaps: list[Any] = [batch[field] for field in batch if field.role == MISSING.role]
    kept = ~np.logical_or.reduce(gaps) if gaps else None
    firsts: dict[Field, Field] = {}
    for field in batch:
        if field.role in ("id", MISSING.role):
            continue
        if (first := firsts.setdefault(shared(field), field)) is field:
            continue
        differs = _differences(batch[first], batch[field], requests[first], requests[field])
        rows = np.flatnonzero(differs if kept is None else differs & kept)
        if len(rows):
            owners = f"{names[first.owner]} and {names[field.owner]}"
            raise _disagreement(
                f"{owners} disagree on the {field.name or field.role}", rows, ids, first_row
            )
    batch = {name: batch[field] for name, field in firsts.items()}
    return batch if kept is None or kept.all() else take(batch, np.flatnonzero(kept))


def _disagreement(problem: str, rows: Ints, ids: Array | None, first_row: int) -> Mismatch:
    if ids is None:
        examples = f"rows {listed((first_row + rows[:_EXAMPLES]).tolist())} (counting from 0)"
        remedy = "If the orders differ, name the column that identifies a row with id= (--id)."
    else:
        examples = f"ids {listed(map(str, ids[rows[:_EXAMPLES]]))}"
        remedy = "Correct them, or give that column in one place only."
    return Mismatch(f"There are rows where {problem}", len(rows), examples, remedy)


def _matching_rows(ids: Array, others: Array) -> Ints | slice | None:
    """Where each id is among the others, or None if sorting their hashes cannot tell."""
    if len(ids) != len(others):
        return None
    keys = _keys(ids)
    ordered = np.sort(keys)
    if (ordered[1:] == ordered[:-1]).any():
        return None
    if (ids[:100] == others[:100]).all() and (ids == others).all():
        return slice(None)
    rows = np.empty(len(ids), np.intp)
    rows[keys.argsort()] = _keys(others).argsort()
    return rows if (ids == others[rows]).all() else None


def _keys(ids: Array) -> Ints:
    return np.fromiter(map(hash, ids), np.int64, len(ids)) if ids.dtype == object else ids


def _matching_rows_slowly(ids: list[Any], others: list[Any], name: str, other_name: str) -> Ints:
    """As `_matching_rows`, but it says what is wrong, and hashes that collide do not stop it."""
    counts = {name: Counter(ids), other_name: Counter(others)}
    for owner, count in counts.items():
        if repeated := [key for key, times in count.items() if times > 1]:
            remedy = "Give each row an id of its own, or remove the repeats."
            raise _bad_ids(f"There are repeated ids in {owner}", repeated, remedy)
    for holder, lacker in ((name, other_name), (other_name, name)):
        if absent := [key for key in counts[holder] if key not in counts[lacker]]:
            remedy = "Give both the same rows. Ids are compared as text, so 007 is not 7."
            raise _bad_ids(
                f"There are ids in {holder} that are missing from {lacker}", absent, remedy
            )
    row_of = {key: row for row, key in enumerate(others)}
    return np.array([row_of[key] for key in ids], np.intp)


def _bad_ids(problem: str, ids: list[Any], remedy: str) -> Mismatch:
    return Mismatch(problem, len(ids), listed(map(str, ids[:_EXAMPLES])), remedy)


def _differences(first: Any, second: Any, wanted: Request, other: Request) -> Bools:
    if wanted.form != other.form or set(wanted.classes or ()) != set(other.classes or ()):
        raise InputError(
            f"The models give the {wanted.title} in different forms or for different labels. "
            "Give them the same columns."
        )
    differs: Bools
    if isinstance(first, Labels) and isinstance(second, Labels):
        key = _comparison_key(wanted, [*first.values, *second.values])
        codes: dict[Any, int] = {}
        code_of = {v: codes.setdefault(key(v), len(codes)) for v in (*first.values, *second.values)}
        differs = first.recode(code_of) != second.recode(code_of)
    elif wanted.classes and other.classes:
        order = [other.classes.index(label) for label in wanted.classes]
        differs = np.any(first != second[order], axis=0)
    else:
        differs = np.not_equal(first, second)
    return differs


def _comparison_key(wanted: Request, values: list[Any]) -> Callable[[Any], Any]:
    """What must be equal, given that one table may hold as text what another holds as numbers."""
    if wanted.form == "tags":
        return lambda tags: frozenset(map(str, tags))
    if wanted.form == "labels" and two_classes(set(values)) and len(set(map(spelling, values))) > 1:
        return spelling
    return lambda value: value if isinstance(plain := spelling(value), str) else plain
