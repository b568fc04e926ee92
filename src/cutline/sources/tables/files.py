"""One or more files, read as one table."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from os import PathLike
from typing import Any

from cutline.errors import InputError
from cutline.inputs.arrays import is_missing
from cutline.inputs.checks import shifted
from cutline.inputs.lists import HEAD_ROWS, first_lists
from cutline.sources.batch import PIECE_BITS, Batch
from cutline.sources.files import DataFile, Kind, copy_pipe, find_files, is_pipe
from cutline.sources.files.cells import count_rows
from cutline.sources.files.paths import behind_pipe
from cutline.sources.flattening import read_batch
from cutline.sources.forms import Specs
from cutline.sources.storage.database import Database
from cutline.sources.storage.store import Store
from cutline.sources.storage.workspace import Workspace
from cutline.sources.tables.base import ColumnNames, InputTable, Picked
from cutline.summaries.parts import Parts
from cutline.types import ArrayLike, FilePath

_KINDS = dict.fromkeys(("scores", "chances", "amounts", "counts", "measures"), Kind.NUMBER)
_KINDS |= {"ids": Kind.ID, "optional_ids": Kind.ID}
_WIDEST_CELL = 40_000
"""How many values a cell is taken to have before any is seen, so that few rows are read."""


class FileTable(InputTable):
    """The first file says which columns there are. The others must have those that are used."""

    is_files = True

    def __init__(
        self,
        source: FilePath | Sequence[FilePath],
        owner: int,
        open_file: Callable[..., DataFile],
        space: Workspace,
    ) -> None:
        sources = [source] if isinstance(source, str | PathLike) else source
        if space.remote and any(map(is_pipe, sources)):
            raise InputError(
                "A cluster cannot read standard input or a pipe. Save it to a shared file."
            )
        copies = {s: copy_pipe(s, space.folder()) for s in dict.fromkeys(sources) if is_pipe(s)}
        paths = find_files([copies.get(one, one) for one in sources])
        self.paths = [path.absolute() for path in paths if path not in copies.values()]
        self.paths += filter(None, map(behind_pipe, copies))
        open_file = partial(open_file, database=space.database)
        first, *others = self._files = list(map(open_file, self.paths if space.remote else paths))
        name = f"{first.name} and {len(others):,} more" if sources is source else str(source)
        super().__init__(name if others else first.name, first.columns, owner)
        self.folder_columns, self.locate = first.folder_columns, None if others else first.locate
        self._space = space
        self.has_sheets = any(file.reader.has_sheets for file in self._files)

    def has_text_labels(self) -> bool:
        keys = [k for s in self.specs.values() if s.form in ("labels", "tags") for k in s.keys]
        return any(file.is_text(key) for file in self._files for key in keys)

    def attach(self, cells: ArrayLike, title: str) -> str:
        raise InputError(
            f"The rows are in {self.name}, so {title} must be the name of one of its columns. "
            "To use an array, read the file into a data frame first."
        )

    def cells(self, key: str) -> None:
        return None

    def first_lists(self, key: str, *, in_text: bool = False) -> list[Any] | None:
        if key not in (file := self._files[0]).list_columns:
            return None
        batches = file.batches(
            [(key, Kind.LISTS)],
            batch_rows=HEAD_ROWS,
            database=Database(),
            scratch=self._space.folder,
            width=_WIDEST_CELL,
        )
        cells = list(islice(chain.from_iterable(column for [column] in batches), HEAD_ROWS))
        return first_lists(cells, in_text=in_text) if not all(map(is_missing, cells)) else []

    def batches(self, store: Store) -> Parts[Batch]:
        reads = []
        for number, file in enumerate(self._files):
            shares = store.shares(file.rows) if file.reader.splittable else 1
            read = partial(_read, file, number << PIECE_BITS, self.specs, store.batch_rows)
            reads += [partial(read, (share, shares)) for share in range(shares)]
        rows = sum(file.rows for file in self._files)
        return store.read(reads, f"Reading {self.name}", rows)

    def sizes(self, store: Store) -> list[int]:
        for file in self._files:
            self._shown_in(file)
            if file.exact_rows is None:  # Only a cluster's workers have counted them.
                deque(_read(file, 0, self.specs, store.batch_rows, (0, 1), self._space), maxlen=0)
        return [file.exact_rows or 0 for file in self._files]

    def pick(self, rows: Mapping[int, Sequence[int]]) -> Iterator[Picked]:
        for number, own in rows.items():
            file, space = self._files[number], self._space
            found = file.pick(own, self._shown_in(file), space.database, space.folder)
            yield from ((file.name, line, cells) for line, cells in found)

    def _shown_in(self, file: DataFile) -> list[str]:
        names = ColumnNames(file.name, file.columns)
        return [names.require(key, "show") for key in self.shown.values()]


def _read(
    file: DataFile,
    first_unit: int,
    specs: Specs,
    batch_rows: int,
    share: tuple[int, int],
    space: Workspace,
) -> Iterator[Batch]:
    names, wanted, specs = ColumnNames(file.name, file.columns), {}, dict(specs)
    for field, spec in specs.items():
        title = field.name if field.role == "amount" else field.role
        columns = [names.require(key, title) for key in spec.keys]
        is_lists = (spec.form == "tags" or spec.shapes) and file.list_columns.issuperset(columns)
        kind = Kind.LISTS if is_lists else _KINDS.get(spec.form, Kind.LABEL)
        kind = kind if spec.decode is None else Kind.LABEL
        kind = Kind.SLICE if kind is Kind.LABEL and spec.binning != "each" else kind
        wanted[field] = [(column, kind) for column in columns]
        specs[field] = spec._replace(from_text=kind is Kind.ID or any(map(file.is_text, columns)))
    distinct = list(dict.fromkeys(key for keys in wanted.values() for key in keys))
    first_row = file.rows * share[0] // share[1]
    items = max(spec.width if spec.flatten else 1 for spec in specs.values())
    for read in file.batches(
        distinct,
        batch_rows=max(batch_rows // max(items, 1), 1),
        database=space.database,
        scratch=space.folder,
        share=share,
        width=sum(spec.width for spec in specs.values()),
    ):
        cells = dict(zip(distinct, read, strict=True))
        raw = {field: [cells[key] for key in keys] for field, keys in wanted.items()}
        yield read_batch(specs, raw, shifted(file.locate, first_row), first_unit + first_row)
        first_row += count_rows(read)
