"""Opening scored rows that have no truth yet."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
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
from cutline.sources.planning.guessing import guessed_columns
from cutline.sources.planning.plan import open_source
from cutline.sources.planning.roles import ROLES, column_spec, is_name
from cutline.sources.request import Request
from cutline.sources.rows import Cell
from cutline.sources.samples.labelling import NO_AND_YES, is_labelling
from cutline.sources.tables.base import InputTable
from cutline.summaries.parts import InMemory, Parts
from cutline.types import Array, ArrayLike

_VERDICTS = {word: side for pair in NO_AND_YES for side, word in enumerate(pair)}
_SCORE = ColumnSpec(if_missing="Score every row, or take the others out of the input.")
_GUIDE = ColumnSpec(
    binning="auto",  # So a file gives it as numbers or as text, whichever it holds.
    if_missing="Fill it in with any guess: a guide only steers the labels.",
)


class Unlabelled(NamedTuple):
    parts: Parts[Sequence[Array]]
    """Each model's scores, and then the guide's."""
    models: list[str]
    source: str
    files: Sequence[Path]
    has_ids: bool
    shown_at: Callable[[Sequence[int]], dict[str, list[Cell]]]
    """The ids, and then the columns to show, of the rows at some positions."""


@contextmanager
def open_unlabelled(
    source: Any, request: Request, *, score: Any, guide: Any, id: Any, **reading: str | None
) -> Iterator[Unlabelled]:
    """The options are those of `sample`. `reading` has the sheet and the encoding."""
    with request.workspace(has_dask=is_dask(source)) as space:
        models = _models(score)
        named = [str(column) for _, column in models if is_name(column)]
        table = open_source(source, 0, [named or ROLES["score"].usual_names], space, **reading)
        if reading["sheet"] is not None and not table.has_sheets:
            raise InputError(f"{table.name or 'The data'} is not a workbook. Leave out the sheet.")
        if is_labelling(table):
            raise InputError(f"{table.name} is a sample already. Draw from all the scored rows.")
        space.source = table.name or space.source
        names = _select_scores(table, models)
        if guide is not None:
            spec = column_spec("amount", guide, table, _GUIDE, "guide")
            table.specs[Field("guide")] = spec._replace(form="scores", decode=_Verdicts(spec.title))
        ids = _ids(table, id)
        shown = {**ids, **named_columns(request.show, table)}
        excerpts, fields = Excerpts([table], shown), [*table.specs]
        store = store_for([table], len(fields), space, request.scheduler)
        sized = table.batches(store).map(lambda batch: (batch, length(batch)))
        batches, rows = store.keep(sized, 0)
        if not rows:
            raise table.no_rows()
        arrays = {name: x for name, x in shown.items() if not (is_name(x) or is_dask(x))}
        check_lengths({"score": range(rows)} | arrays)
        whole = InMemory([concatenate(batches)]) if rows <= store.capacity else None
        parts: Parts[Sequence[Array]] = (whole or store.resized(batches)).map(
            lambda batch: [np.asarray(batch[field]) for field in fields]
        )

        def shown_at(positions: Sequence[int]) -> dict[str, list[Cell]]:
            found = [each.cells for each in excerpts.at(store, positions)] if shown else [{}]
            return {name: [cells[name] for cells in found] for name in found[0]}

        name = table.name if table.is_files else ""
        yield Unlabelled(parts, names, name, table.paths, bool(ids), shown_at)


def _models(score: Any) -> list[tuple[str | None, Any]]:
    """One column or array, or two, each with the name that it was given, if any."""
    models: list[tuple[str | None, Any]] = [(None, score)]
    if isinstance(score, Mapping):
        models = [(str(name), column) for name, column in score.items()]
    elif isinstance(score, list | tuple) and score and _is_column(score[0]):
        models = [(None, column) for column in score]
    if not 1 <= len(models) <= 2:
        raise InputError(
            f"{option('score')} takes one model's scores, or two to compare, with one score a row."
        )
    return models


def _is_column(entry: object) -> bool:
    return isinstance(entry, str) or bool(np.ndim(entry))  # type: ignore[arg-type]


def _select_scores(table: InputTable, models: Sequence[tuple[str | None, Any]]) -> list[str]:
    """Returns the models' names."""
    names, by_place = [], ["baseline", "candidate"] if len(models) == 2 else ["model"]
    for number, (name, column) in enumerate(models):
        spec = column_spec(
            "score", _usual_score(table) if column is None else column, table, _SCORE
        )
        if spec.column_classes or spec.shapes:
            raise InputError(f"{option('score')} takes one score a row: the positive class's.")
        table.specs[Field("score", number)] = spec
        names.append(name or spec.name or by_place[number])
    return names if len({*names}) == len(names) else by_place


def _usual_score(table: InputTable) -> str:
    if not table.name:
        raise InputError("sample needs scores: a file or a data frame, or an array as score=.")
    if not table.fitting(ROLES["score"].usual_names):
        raise table.ask(f"Which column of {table.name} is the score?", "", score="COLUMN")
    return guessed_columns(["score"], table, ())["score"]


def _ids(table: InputTable, given: Any) -> dict[str, Any]:
    """The column or array under its name, if there is one."""
    if (ids := table.find("id") if given is None else given) is None:
        return {}
    return {table.require(ids, "id") if is_name(ids) else "id": ids}


@dataclass(frozen=True)
class _Verdicts:
    """Reads a guide's yes and no as 1 and 0, and leaves its numbers as they are."""

    title: str

    def __call__(self, cells: ArrayLike) -> ArrayLike:
        if is_dask(cells) or getattr(getattr(cells, "dtype", None), "kind", "O") in "biuf":
            return cells
        codes, values = encode(cells, self.title)
        # A language model ends even one word with a full stop.
        words = (spelling(x.rstrip(". ") if isinstance(x, str) else x) for x in values)
        return np.array([*(_VERDICTS.get(word, word) for word in words), np.nan], object)[codes]
