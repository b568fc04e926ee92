"""Matching ids. They are text, though integers and a file's short texts keep faster forms."""

import zlib
from collections import Counter
from itertools import pairwise

import numpy as np

from cutline.errors import InputError, option
from cutline.inputs.classes import listed
from cutline.inputs.values import as_text, comparable
from cutline.kernels.blocks import blocks
from cutline.sources.batch import ID, Batch, take
from cutline.sources.coding.census import Mismatch
from cutline.types import Array, Ints

EXAMPLES = 3

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def ids_of(batch: Batch) -> Array:
    return np.asarray(batch.get(ID, np.arange(0)))


def matching_rows(ids: Array, others: Array, name: str, other_name: str) -> Ints | slice:
    """Where each id is among the others. Each must be in both exactly once."""
    ids, others = comparable([ids, others])
    if len(ids) == len(others):
        if (ids[:100] == others[:100]).all() and (ids == others).all():
            ordered = np.sort(ids if ids.dtype.kind == "i" else _keys(ids))
            if not (ordered[1:] == ordered[:-1]).any():
                return slice(None)
        else:
            rows = _paired(_keys(ids), _keys(others))
            # Different texts may share a key.
            if rows is not None and (ids.dtype.kind == "i" or (ids == others.take(rows)).all()):
                return rows
    return _match_by_lookup(as_text(ids).tolist(), as_text(others).tolist(), name, other_name)


def split_by_id(batch: Batch, count: int, name: str, no_ids: Array) -> dict[int, Batch]:
    """`count` pieces. An id goes to the same one in any batch and in any process.

    `no_ids` is empty, and has the form in which all the batches' ids can be compared.
    """
    ids, _ = comparable([ids_of(batch), no_ids])
    if ids.dtype == object:
        hashes = np.fromiter(map(zlib.crc32, map(str.encode, ids)), np.int64, len(ids))
    else:
        hashes = (_keys(ids) >> 32).view(np.int64)
    buckets = hashes * count >> 32
    sizes = np.bincount(buckets, minlength=count)
    if sizes.max() > 2 * sizes.mean() + 100:
        # An id that is repeated very often overfills its bucket. Say so before memory runs out.
        [(commonest, times)] = Counter(as_text(ids)).most_common(1)
        if times > 1:
            raise InputError(
                f"There are very many repeated ids in {name}, such as {commonest!r}. "
                f"Name a column that differs in every row with {option('id')}."
            )
    order = buckets.astype(np.min_scalar_type(count)).argsort(kind="stable")
    spans = enumerate(pairwise([0, *sizes.cumsum().tolist()]))
    return {bucket: take(batch, order[start:stop]) for bucket, (start, stop) in spans}


def _keys(ids: Array) -> Array:
    """Well-mixed hashes. No two integers share one. Those of objects differ between processes."""
    if ids.dtype == object:
        return np.fromiter(map(hash, ids), np.int64, len(ids)).view(np.uint64)
    if ids.dtype.kind == "S":
        ids = ids.astype(f"S{-(-ids.itemsize // 8) * 8}", copy=False)
    words = np.ascontiguousarray(ids).view(np.uint64).reshape(len(ids), ids.itemsize // 8)
    keys = np.zeros(len(ids), np.uint64)
    for block in blocks(len(ids)):
        for word in words[block].T:
            mixed = (keys[block] ^ word) * _GOLDEN
            mixed ^= mixed >> 32
            np.multiply(mixed, _GOLDEN, out=keys[block])
    return keys


def _paired(keys: Array, others: Array) -> Ints | None:
    """Where each key is among as many others, or None unless each is in both exactly once.

    Each of the others claims a slot in a table, and those that lose theirs go round again.
    """
    rows, waiting, places = np.empty(len(keys), np.intp), np.arange(len(keys)), np.arange(len(keys))
    while size := len(keys):
        keys, others, bits = keys * _GOLDEN, others * _GOLDEN, (2 * size).bit_length()
        owners = np.zeros(1 << bits, np.min_scalar_type(size))
        owners[(others >> 64 - bits).view(np.int64)] = np.arange(size, dtype=owners.dtype)
        found = owners.take((keys >> 64 - bits).view(np.int64)).astype(np.intp)
        rows[waiting] = places.take(found)
        is_hit, is_free = others.take(found) == keys, np.ones(size, np.bool)
        is_free[found.compress(is_hit)] = False
        missed, free = np.flatnonzero(~is_hit), np.flatnonzero(is_free)
        if not len(missed) == len(free) < size:
            return None
        keys, waiting, others, places = keys[missed], waiting[missed], others[free], places[free]
    return rows


def _match_by_lookup(ids: list[str], others: list[str], name: str, other_name: str) -> Ints:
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


def _bad_ids(problem: str, ids: list[str], remedy: str) -> Mismatch:
    return Mismatch(problem, len(ids), listed(ids[:EXAMPLES]), remedy)
