"""The same rows seen another way: some of their groups, merged groups, or right against wrong."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from cutline.analysis.rows.data import Data
from cutline.kernels.ordering import top_of
from cutline.sources.rows import Layout, Output, Rows
from cutline.sources.slicings import EachValue, Slicing
from cutline.summaries.parts import Parts
from cutline.types import Array, Bools, Ints

MERGED = "merged groups"
_BRANCHES = 8


def in_groups(data: Data, by: str, codes: Ints) -> Data:
    """The rows of some groups, in a binary task."""
    wanted = np.zeros(data.groups(by), np.bool)
    wanted[codes] = True
    parts = data.parts.map(lambda rows: rows.take(np.flatnonzero(wanted.take(rows.groups[by]))))
    parts = parts.persist()
    own = _for_searching(data, replace(data.layout, rows=parts.map(Rows.size).total()), parts)
    own.sampling = data.sampling
    return own


def each_group(data: Data, by: str, codes: Ints) -> Iterator[tuple[int, Data]]:
    """One at a time, and by repeated splitting, so that the rows are not read once for each."""
    for some in np.array_split(codes, min(len(codes), _BRANCHES)) if len(codes) else ():
        own = in_groups(data, by, some)
        yield from each_group(own, by, some) if len(some) > 1 else [(some.item(), own)]


def sliced(data: Data, by: str, names: Sequence[str], groups_of: Callable[[Rows], Ints]) -> Data:
    """With one slicing, of the caller's own making."""
    layout = replace(data.layout, slicings={by: Slicing((EachValue(by, list(names)),))})
    parts = data.parts.map(lambda rows: replace(rows, groups=rows.groups | {by: groups_of(rows)}))
    return Data(layout, parts, parent=data)


def regrouped(data: Data, by: str, codes: Ints, names: Sequence[str]) -> Data:
    """With one slicing, `MERGED`, in which the groups of `by` have new codes."""
    return sliced(data, MERGED, names, lambda rows: codes.take(rows.groups[by]))


def right_against_wrong(data: Data, judged: Callable[[Rows], tuple[Bools, Array]]) -> Data:
    """A binary task, in which a row is positive if it is answered right, and scores its confidence.

    Accuracy among the rows that are answered is then precision.
    """

    def as_binary(rows: Rows) -> Rows:
        right, confidence = judged(rows)
        return replace(rows, truth=right, outputs=(Output(confidence),))

    layout = replace(data.layout, task="binary", classes=("wrong", "right"), negatives_kept=None)
    layout = replace(layout, models=layout.models[:1], has_other=False)
    return _for_searching(data, layout, data.parts.map(as_binary).persist())


def with_top_answers(data: Data) -> Data:
    """Many classes' scores as just the top class and its score, which spares a report the areas."""

    def reduced(rows: Rows) -> Rows:
        if (score := rows.outputs[0].score) is None:
            return rows
        return replace(rows, outputs=(Output(None, *top_of(score)),))

    model = data.layout.models[0]._replace(score_range=None, has_labels=True)
    return Data(replace(data.layout, models=(model,)), data.parts.map(reduced).persist())


def _for_searching(data: Data, layout: Layout, parts: Parts[Rows]) -> Data:
    own = Data(layout, parts, pooled=data.pooled)
    own.needs_influence = False
    return own
