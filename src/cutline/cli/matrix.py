"""A file that holds a confusion matrix."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cutline.errors import InputError, as_typed
from cutline.inputs.checks import checked_counts
from cutline.inputs.classes import listed, typed_label
from cutline.inputs.lists import as_cells
from cutline.sources.files import Kind, copy_pipe, is_pipe, open_table
from cutline.sources.files.reader import numbered_columns
from cutline.sources.planning.roles import ROLES
from cutline.sources.predictions import Predictions
from cutline.sources.storage.budget import default_limit
from cutline.sources.storage.workspace import Workspace

_READING = ("sheet", "encoding")
_APPLYING = ("positive", "classes", "ignore", "prevalence", "negatives_kept")


def read_matrix(files: Sequence[str], source: Mapping[str, Any]) -> Predictions:
    """Its first column and its header name the classes. Without them, they are 0, 1, 2..."""
    if extra := [
        *files[1:],
        *as_typed({x: source[x] for x in source if x not in _READING + _APPLYING}),
    ]:
        raise InputError(f"--matrix reads one file of counts. Leave out {' '.join(extra)}.")
    with Workspace(default_limit()) as space:
        path = copy_pipe(files[0], space.folder()) if is_pipe(files[0]) else Path(files[0])
        table = open_table(path, needed=[], **{name: source.get(name) for name in _READING})
        header = [table.reader.header[0], *filter(None, table.reader.header[1:])]
        wanted = [(name, Kind.LABEL) for name in header]
        read = table.batches(
            wanted, batch_rows=2**20, database=space.database, scratch=space.folder
        )
        cells = np.hstack(
            [np.array([*map(as_cells, batch)]) for batch in read] or [np.empty((len(header), 0))]
        ).T
    is_bare = header == numbered_columns(len(cells))
    truths = [*range(len(cells))] if is_bare else [*map(typed_label, cells[:, 0])]
    answers, cells = (truths, cells) if is_bare else ([*map(typed_label, header[1:])], cells[:, 1:])
    if not (set(truths) & set(answers)) or len(set(truths)) < len(truths):
        raise InputError(
            f"The rows of {table.name} are {listed(truths)} and its columns {listed(answers)}. "
            "Name the true classes in the first column, and the predicted ones alike in the "
            "header. Transpose a table that has the test's results in its rows."
        )
    # Papers usually have the test in rows, which would swap precision and recall.
    if header[0].casefold() in ("test", *ROLES["predicted"].usual_names):
        raise InputError(
            f"The first column of {table.name} is headed {header[0]!r}, so its rows may be the "
            "predictions. Put the true classes in the rows, and head that column 'truth'."
        )
    counts = checked_counts(cells.ravel(), "A count", lambda at: table.locate(at // len(answers)))
    grid = counts.reshape(cells.shape)
    for sums in (grid, grid.T):
        if len(sums) > 2 and sums[-1].any() and (sums[-1] == sums[:-1].sum(axis=0)).all():
            raise InputError(f"The last row or column of {table.name} holds totals. Delete it.")
    return Predictions(
        truth=[label for label in truths for _ in answers],
        predicted=answers * len(truths),
        count=counts,
        name=table.name,
        **{name: source[name] for name in _APPLYING if name in source},
    )
