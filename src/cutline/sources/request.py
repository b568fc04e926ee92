"""What a job wants of the rows besides each model's own roles, and where it is to be done."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from cutline.sources.storage.budget import limit_in_bytes
from cutline.sources.storage.workspace import Workspace
from cutline.types import Label


class Request(NamedTuple):
    """A field with no note is the option of `evaluate`, as it was given."""

    memory_limit: int | str | None = None
    scheduler: str | None = None
    progress: bool = False
    by: Any = None
    scan: Any = None
    """Columns to open for a search of slices, or True for all that fill no role."""
    amounts: Mapping[str, Any] = {}
    """Further numbers for each row, such as costs: column names or arrays."""
    judged: Collection[int] = ()
    """The numbers of the models that a verdict is passed on. With `drop_missing`, a row that lacks
    only such a model's output is kept, and counts against that model."""
    identify: bool = False
    """Fill `Rows.position`, and `Rows.id` if the models name an id."""
    show: Any = None
    """With `identify`, the columns whose cells `Dataset.excerpts` gives."""
    of_cuts: Sequence[str] = ()
    """The slicings that saved cuts go by. Any that `by` lacks go to `Layout.of_cuts`."""
    positive: Label | None = None
    """The positive class of a saved cut. The models may not name another."""
    known_truth: object = None
    """The column that was the truth when that cut was chosen, so is not in doubt."""

    def workspace(self, *, has_dask: bool) -> Workspace:
        remote = has_dask or self.scheduler is not None
        return Workspace(limit_in_bytes(self.memory_limit), progress=self.progress, remote=remote)
