"""The steps of the pipeline that depend on where the batches are."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias, TypeVar

from cutline.sources.batch import Batch, cut, gathered, length
from cutline.sources.storage.budget import rows_per_batch
from cutline.sources.storage.disk import OnDisk, Spool
from cutline.sources.storage.workspace import Workspace
from cutline.summaries.parts import Parts

Total = TypeVar("Total", bound=Any)
Read: TypeAlias = Callable[[Workspace], Iterable[Batch]]


class Store:
    """This process: its memory while the rows fit, and then its temporary files."""

    def __init__(self, space: Workspace, row_bytes: int) -> None:
        self.space, self.row_bytes = space, row_bytes

    @property
    def capacity(self) -> int:
        """The most rows that are analysed as one batch in memory."""
        return self.space.limit // self.row_bytes

    @property
    def batch_rows(self) -> int:
        return rows_per_batch(self.space.limit, self.row_bytes)

    def shares(self, rows: int) -> int:
        """How many readers a file of so many rows is worth."""
        return 1

    def hold(self, batch: Batch) -> Parts[Batch]:
        """Rows that are in this process's memory already."""
        batches = [batch] if length(batch) <= self.capacity else cut(batch, self.batch_rows)
        return OnDisk(lambda: batches, self.space)

    def read(self, reads: Sequence[Read], step: str, rows: int) -> Parts[Batch]:
        """What the functions read, which is about so many `rows`."""

        def batches() -> Iterable[Batch]:
            every = (batch for read in reads for batch in read(self.space))
            tracked = self.space.progress.track(every, step, rows, length)
            yield from gathered(tracked, self.batch_rows)
            # Starting it again, for another file or for excerpts, takes longer than a small read.
            if rows > self.capacity // 8:
                self.space.database.release()

        return OnDisk(batches, self.space)

    def keep(self, parts: Parts[tuple[Batch, Total]], total: Total) -> tuple[Parts[Batch], Total]:
        """In one pass, put the batches by and add what comes with each to the `total`."""
        spool: Spool[Batch] = Spool(self.space, self.capacity)
        for batch, found in parts:
            total += found
            spool.append(batch, length(batch))
        return spool.parts(), total

    def enlarged(self, batches: Parts[Batch], rows: int) -> Parts[Batch]:
        """With neighbours joined up to so many rows, where that is cheap."""
        return OnDisk(lambda: gathered(batches, rows), self.space)

    def resized(self, batches: Parts[Batch]) -> Parts[Batch]:
        """With at most `batch_rows` rows in a batch, and none that is empty."""
        rows = self.batch_rows
        return OnDisk(lambda: (part for batch in batches for part in cut(batch, rows)), self.space)
