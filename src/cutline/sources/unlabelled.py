"""Opening scored rows that have no truth yet."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cutline.errors import InputError, option
from cutline.inputs.arrays import is_dask
from cutline.inputs.checks import check_lengths
from cutline.inputs.classes import spelling
from cutline.inputs.labels import encode
from cutline.sources.batch import ColumnSpec, Field, concatenate, length
from cutline.sources.dataset import store_for
from cutline.sources.excerpts import Excerpts, named_columns
from cutline.sources.guessing import guessed_columns
from cutline.sources.labelling import is_labelling
from cutline.sources.plan import open_source
from cutline.sources.request import Request
from cutline.sources.roles import ROLES, column_spec, is_name
from cutline.sources.rows import Excerpt
from cutline.sources.tables.base import InputTable
from cutline.summaries.parts import InMemory, Parts
from cutline.types import Array, ArrayLike

_VERDICTS = {"no": 0, "n": 0, "yes": 1, "y": 1}


class Unlabelled(NamedTuple):
    parts: Parts[Sequence[Array]]
    """Each model's scores, and then the guide's."""
    models: list[str]
    source: str
    files: Sequence[Path]
    id: str | None
    """The name of the first cell of an excerpt, if that identifies the row."""
    excerpts: Callable[[Sequence[int]], list[Excerpt]] | None


@contextmanager
def open_unlabelled(
    source: Any, request: Request, *, score: Any, guide: Any, id: Any, **reading: str | None
) -> Iterator[Unlabelled]:
    """The options are those of `sample`. `reading` has the sheet and the encoding."""
    with request.workspace(has_dask=is_dask(source)) as space:
        models = _models(score)
        needed = [*map(str, filter(is_name, models.values()))] or ROLES["score"].usual_names
        table = open_source(source, 0, [needed], space, **reading)
        if reading["sheet"] is not None and not table.has_sheets:
            raise InputError(f"{table.name or 'The data'} is not a workbook. Leave out the sheet.")
        if is_labelling(table):
            raise InputError(f"{table.name} is a sample already. Draw from all the scored rows.")
        space.source = table.name or space.source
        names = _select(table, models, guide)
        id = table.find("id") if id is None else id
        id_name = table.require(id, "id") if is_name(id) else None if id is None else "id"
        shown = {**({id_name: id} if id_name else {}), **named_columns(request.show, table)}
        excerpts, fields = Excerpts([table], shown), [*table.specs]
        store = store_for([table], len(fields), space, request.scheduler)
        sized = table.batches(store).map(lambda batch: (batch, length(batch)))
        batches, rows = store.keep(sized, 0)
        if not rows:
            raise table.no_rows()
        given = {name: cells for name, cells in shown.items() if not is_name(cells)}
        check_lengths({"score": range(rows)} | {k: v for k, v in given.items() if not is_dask(v)})
        whole = InMemory([concatenate(batches)]) if rows <= store.capacity else None
        parts: Parts[Sequence[Array]] = (whole or store.resized(batches)).map(
            lambda batch: [np.asarray(batch[field]) for field in fields]
        )
        look_up = partial(excerpts.at, store) if shown else None
        yield Unlabelled(parts, names, table.name * table.is_files, table.paths, id_name, look_up)


def _models(score: Any) -> dict[str, Any]:
    """One column or array, or two, each under a name that serves if it has none of its own."""
    are_several = isinstance(score, list | tuple) and score and len(score) <= 8
    if are_several and all(isinstance(each, str) or np.ndim(each) for each in score):
        names = ["model"] if len(score) == 1 else ["baseline", "candidate", *"345678"]
        score = dict(zip(names, score, strict=False))
    models = score if isinstance(score, Mapping) else {"model": score}
    if not 1 <= len(models) <= 2:
        raise InputError(f"{option('score')} takes one model's scores, or two to compare.")
    return {str(name): column for name, column in models.items()}


def _select(table: InputTable, models: dict[str, Any], guide: Any) -> list[str]:
    """Returns the models' names."""
    names = []
    for number, (name, column) in enumerate(models.items()):
        if column is None and not table.name:
            raise InputError("sample needs scores: a file or a data frame, or an array as score=.")
        if column is None:
            column = _usual_score(table)
        spec = table.specs[Field("score", number)] = column_spec(
            "score", column, table, ColumnSpec()
        )
        if spec.column_classes or spec.shapes:
            raise InputError(f"{option('score')} takes one score a row: the positive class's.")
        names.append(spec.name or name if name in ("model", "baseline", "candidate") else name)
    if guide is not None:
        spec = column_spec("amount", guide, table, ColumnSpec(), "guide")._replace(form="scores")
        table.specs[Field("guide")] = spec._replace(decode=_Verdicts(spec.title), binning="auto")
    return names if len({*names}) == len(names) else [*models]


def _usual_score(table: InputTable) -> str:
    if not table.fitting(ROLES["score"].usual_names):
        raise table.ask(f"Which column of {table.name} is the score?", "", score="COLUMN")
    return guessed_columns(["score"], table, ())["score"]


@dataclass(frozen=True)
class _Verdicts:
    """Reads a guide's yes and no as 1 and 0, and leaves its numbers as they are."""

    title: str

    def __call__(self, cells: ArrayLike) -> ArrayLike:
        if is_dask(cells) or getattr(getattr(cells, "dtype", None), "kind", "O") in "biuf":
            return cells
        codes, values = encode(cells, self.title)
        plain = (_VERDICTS.get(str(spelling(x)), spelling(x)) for x in values)
        return np.array([*plain, np.nan], object)[codes]
