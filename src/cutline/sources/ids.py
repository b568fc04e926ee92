"""Matching ids. They are text, though a column that holds only integers is kept as such."""

import zlib
from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np

from cutline.errors import InputError
from cutline.inputs.classes import listed
from cutline.sources.batches import ID, Batch, compacted, shared, take
from cutline.types import Array, Bools, Ints

EXAMPLES = 3


class Mismatch(InputError):
    """Rows that do not pair up. Those found in separate batches add up to one message."""

    def __init__(self, problem: str, count: int, examples: str, remedy: str) -> None:
        super().__init__(problem, count, examples, remedy)
        self.problem, self.count, self.examples, self.remedy = problem, count, examples, remedy

    def __str__(self) -> str:
        return f"{self.problem}: {self.count:,} in all, such as {self.examples}. {self.remedy}"

    def __add__(self, other: "Mismatch") -> "Mismatch":
        more = other.count if other.problem == self.problem else 0
        return Mismatch(self.problem, self.count + more, self.examples, self.remedy)


def has_ids(batch: Batch) -> bool:
    return ID in map(shared, batch)


def ids_of(batch: Batch) -> Array:
    return np.asarray(next(batch[field] for field in batch if shared(field) == ID))


def matching_rows(ids: Array, others: Array, name: str, other_name: str) -> Ints | slice:
    """Where each id is among the others. Each must be in both exactly once."""
    ids, others = _comparable(ids, others)
    rows = _match_by_sorting(ids, others)
    if rows is None:
        return _match_by_lookup(ids.tolist(), others.tolist(), name, other_name)
    return rows


def differing_ids(ids: Array, others: Array) -> Bools:
    return np.asarray(np.not_equal(*_comparable(ids, others)))


def split_by_id(batch: Batch, count: int) -> list[Batch]:
    """`count` pieces. An id goes to the same one in any batch and in any process."""
    ids = _as_text(ids_of(batch))
    buckets = np.fromiter(map(zlib.crc32, map(str.encode, ids)), np.uint32, len(ids)) % count
    order = buckets.astype(np.min_scalar_type(count)).argsort(kind="stable")
    bounds = np.bincount(buckets, minlength=count).cumsum().tolist()
    return [compacted(take(batch, order[start:stop])) for start, stop in pairwise([0, *bounds])]


def _comparable(ids: Array, others: Array) -> tuple[Array, Array]:
    return (ids, others) if ids.dtype == others.dtype else (_as_text(ids), _as_text(others))


def _as_text(ids: Array) -> Array:
    return ids if ids.dtype == object else np.fromiter(map(str, ids.tolist()), object, len(ids))


def _match_by_sorting(ids: Array, others: Array) -> Ints | slice | None:
    """Pair the ids by the ranks of their hashes, and verify it. None if that fails."""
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


def _match_by_lookup(ids: list[Any], others: list[Any], name: str, other_name: str) -> Ints:
    """Slower, but it says what is wrong, and hashes that collide do not stop it."""
    first, second = (name, Counter(ids)), (other_name, Counter(others))
    for owner, counts in (first, second):
        if repeated := [key for key, times in counts.items() if times > 1]:
            remedy = "Give each row an id of its own, or remove the repeats."
            raise _bad_ids(f"There are repeated ids in {owner}", repeated, remedy)
    for (holder, held), (lacker, counts) in ((first, second), (second, first)):
        if absent := [key for key in held if key not in counts]:
            problem = f"There are ids in {holder} that are missing from {lacker}"
            remedy = "Give both the same rows. Ids are compared as text, so 007 is not 7."
            raise _bad_ids(problem, absent, remedy)
    row_of = {key: row for row, key in enumerate(others)}
    return np.array([row_of[key] for key in ids], np.intp)


def _bad_ids(problem: str, ids: list[Any], remedy: str) -> Mismatch:
    return Mismatch(problem, len(ids), listed(map(str, ids[:EXAMPLES])), remedy)
