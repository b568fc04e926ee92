"""What one job may use: so much memory, a temporary folder and a progress bar."""

from dataclasses import dataclass

from cutline.errors import InputError
from cutline.sources.memory import readable_size
from cutline.sources.progress import ProgressBar
from cutline.sources.scratch import Scratch
from cutline.sources.tables import option

_BATCHES_IN_LIMIT = 8
_FEWEST_BATCH_ROWS = 1 << 12
_MOST_BATCH_ROWS = 1 << 20


@dataclass
class Workspace:
    limit: int
    bytes_per_row: int
    scratch: Scratch
    progress: ProgressBar
    source: str
    """What messages call the data."""
    needs_memory: str | None
    """The option, if any, that works only in memory, as the start of a sentence."""

    @property
    def capacity(self) -> int:
        """The most rows that can be analysed in memory."""
        return self.limit // self.bytes_per_row

    @property
    def batch_rows(self) -> int:
        return min(max(self.capacity // _BATCHES_IN_LIMIT, _FEWEST_BATCH_ROWS), _MOST_BATCH_ROWS)

    @property
    def engine_memory(self) -> int:
        """DuckDB's share. It overshoots, and the batches around it need room too."""
        return self.limit * 3 // 5

    def check_may_spill(self, rows: int, amount: str = "") -> None:
        """Refuse rows that do not fit, if an option needs them to."""
        if self.needs_memory is not None and rows > self.capacity:
            need = readable_size(rows * self.bytes_per_row)
            raise InputError(
                f"{self.needs_memory} needs all the rows in memory, but {self.source} has "
                f"{amount}{rows:,} rows, which take {need}, and the limit is "
                f"{readable_size(self.limit)}. Raise {option('memory_limit')}, use a sample of "
                "the rows, or do without it."
            )

    def disk_error(self, cause: object) -> InputError:
        return InputError(
            f"Cannot write temporary files for {self.source} in {self.scratch.parent()}: {cause}. "
            "Free some space there, name another folder in the environment variable TMPDIR, or "
            f"raise {option('memory_limit')}."
        )
