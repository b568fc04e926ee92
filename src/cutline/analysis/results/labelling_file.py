"""Writing the labelling file that `sources.labelling` describes, and never over anyone's labels."""

import csv
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from cutline.errors import InputError
from cutline.render.output import check_output, expanded
from cutline.sources.samples.labelling import CELLS, DRAW, LABEL, RANK, SCORE, STRATUM, STRATUM_ROWS
from cutline.sources.samples.strata import ranks_within
from cutline.summaries.thresholds import flags
from cutline.types import Array, FilePath, Ints


def design_columns(
    scores: Mapping[str, Array], thresholds: Sequence[float], stratum: Ints, stratum_rows: Ints
) -> Iterator[tuple[str, Iterable[str]]]:
    """Each one's name and cells. `scores` are under their models' names."""
    for model, (name, score) in enumerate(scores.items()):
        yield SCORE + name, map(CELLS[SCORE].format, _exact(score, thresholds[model : model + 1]))
    size, first_score = len(stratum), next(iter(scores.values()))
    for name, numbers in {
        STRATUM: (stratum, stratum.max()),
        STRATUM_ROWS: (stratum_rows,),
        RANK: (ranks_within(stratum, first_score), np.bincount(stratum)[stratum]),
        DRAW: (np.arange(size) + 1, size),
    }.items():
        yield name, map(CELLS[name].format, *(np.broadcast_to(x, size).tolist() for x in numbers))


def check_labelling_file(
    path: FilePath, inputs: Iterable[FilePath], columns: Collection[str] | None = None
) -> None:
    """Refuse to replace labels. They may be in any column but the `columns` to be written."""
    check_output(path, "labelling", inputs)
    target = expanded(path)
    if target.is_file() and target.stat().st_size and not _is_blank(target, columns):
        raise InputError(
            f"{str(path)!r} holds labels, or has been edited or has other columns, and is never "
            "replaced. Write to another file."
        )


def _is_blank(path: Path, columns: Collection[str] | None) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        try:
            header, *rows = csv.reader(file, strict=True)
            label = header.index(LABEL)
        except (csv.Error, ValueError):
            return False
    if columns is not None and any(x not in columns and x[:8] != "cutline_" for x in header):
        return False
    return all(len(row) == len(header) and not row[label] for row in rows)


def _exact(score: Array, thresholds: Sequence[float]) -> list[float]:
    """A float32 in its own shortest form, unless that would take a row across the threshold."""
    short = np.array([float(str(each)) for each in score])
    is_alike = all((flags(short, at) == flags(score, at)).all() for at in thresholds)
    return [*map(float, short if is_alike else score)]
