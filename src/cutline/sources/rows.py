"""Checked rows, in the one form that analyses read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from cutline.sources.samples.strata import StratumSizes
from cutline.sources.slicings import Scale, Slicing
from cutline.summaries.parts import Parts
from cutline.types import Array, Bools, Floats, Ints, Label

Task = Literal["binary", "multiclass", "multilabel"]
Cell: TypeAlias = "bool | int | float | str | list[Cell] | dict[str, Cell] | None"
"""Whatever strict JSON can hold."""


class Output(NamedTuple):
    """What one model said: scores, labels or both."""

    score: Array | None
    """One per row in a binary task, otherwise of the shape (classes, rows). Never NaN."""
    predicted: Array | None = None
    """In the same form as `Rows.truth`."""
    top_score: Array | None = None
    """If the model `has_top_score`, its confidence in its own label."""
    unanswered: Bools | None = None
    """If it is judged, the rows for which it gave nothing, and whose output is made up."""


@dataclass(frozen=True)
class Rows:
    """A batch of rows, with every model's output paired to its truth."""

    truth: Array
    """Binary: is the row positive? Multiclass: its class's code. Multilabel: (classes, rows)."""
    outputs: tuple[Output, ...]
    weight: Floats | None = None
    """Each row's weight in the population, with any declared sampling multiplied in."""
    unit: Ints | None = None
    """Codes from 0 to `Layout.units` - 1, which hold for every batch."""
    groups: dict[str, Ints] = field(default_factory=dict)
    """For each `by` column, codes into `Layout.slices`."""
    scanned: dict[str, Ints] = field(default_factory=dict)
    """For each of `Layout.scanned`, codes into its names."""
    amounts: dict[str, Floats] = field(default_factory=dict)
    """Further checked columns, such as costs."""
    position: Ints | None = None
    """With `identify`, each row's number in the first model's input, from 0."""
    id: Array | None = None
    """With `identify`, each row's id as text, if the models name one."""
    count: Array | None = None
    """How many identical rows each one stands for, each of them with that weight."""
    known: Bools | None = None
    """Where a multilabel truth has gaps, which of its cells count. The others are False in it."""
    stratum: Ints | None = None
    """Codes into `Layout.strata`."""

    @property
    def length(self) -> int:
        return int(self.truth.shape[-1])

    def size(self) -> int:
        """How many rows they stand for."""
        return self.length if self.count is None else int(self.count.sum())

    def score(self, model: int = 0) -> Array:
        score = self.outputs[model].score
        assert score is not None
        return score

    def group(self, by: str | None) -> Ints | None:
        return None if by is None else self.groups[by]

    def unanswered(self, model: int) -> Bools | bool:
        return False if (rows := self.outputs[model].unanswered) is None else rows

    def only_known(self) -> "Rows":
        """Of one label's rows, those that give it."""
        return self if self.known is None else replace(self.take(self.known), known=None)

    def take(self, chosen: Array | slice) -> "Rows":
        def kept(cells: Any) -> Any:
            if isinstance(cells, dict):
                return {name: column[..., chosen] for name, column in cells.items()}
            return None if cells is None else cells[..., chosen]

        found = {name: kept(cells) for name, cells in vars(self).items() if name != "outputs"}
        outputs = tuple(Output(*map(kept, output)) for output in self.outputs)
        return Rows(**found, outputs=outputs)


class Model(NamedTuple):
    """What is known of one model's output before any of it is analysed."""

    name: str
    score_range: tuple[float, float] | None
    """The lowest and highest score, or None if the model gave only labels."""
    has_labels: bool
    unanswered: int = 0
    """Rows for which a judged model gave nothing. They have the worst output there could be."""
    columns: Mapping[str, Any] = {}
    """The column that filled each role, or each class's column, where they have names."""
    logits: tuple[Label, ...] | None = None
    """None unless the scores are log-odds. If softmax gave them, the classes of its columns."""
    is_bfloat16: bool = False
    has_top_score: bool = False
    """Whether it gave a label of many, and its confidence in that."""
    is_from_top_score: bool = False
    """Whether its score was worked out from a label of two, and its confidence in that."""

    @property
    def even_odds(self) -> float:
        """The score that stands for a probability of 0.5, if its scores stand for any."""
        return 0.5 if self.logits is None else 0.0

    @property
    def can_be_cut(self) -> bool:
        return self.score_range is not None or self.has_top_score


@dataclass(frozen=True)
class Layout:
    """What the codes in `Rows` mean, and the facts that hold for all batches together."""

    task: Task
    classes: tuple[Label, ...]
    """In a binary task, the negative class and then the positive one."""
    models: tuple[Model, ...]
    rows: int
    dropped: int = 0
    """Rows left out by `drop_missing`."""
    slicings: dict[str, Slicing] = field(default_factory=dict)
    """Under each name in `by`. Every slice has a row."""
    of_cuts: dict[str, Slicing] = field(default_factory=dict)
    """Further ones that a saved cut goes by. They are in `Rows.groups`, but in no report."""
    scanned: dict[str, Scale] = field(default_factory=dict)
    """The columns that were opened to be scanned."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Why each of the others cannot be, as in "holds lists"."""
    negatives_kept: float | None = None
    """The sampling rate that was declared, or that a declared prevalence implies."""
    units: int | None = None
    strata: StratumSizes | None = None
    source: str = ""
    """The file or files, for a title."""
    notes: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()
    """The absolute path of every file that was read, which no output may replace."""
    has_gaps: bool = False
    """Whether `Rows.known` is filled."""
    has_other: bool = False
    """Whether some answers name no class. They have the code after the last class's."""

    @property
    def slices(self) -> dict[str, list[str]]:
        return {key: slicing.names for key, slicing in self.slicings.items()}

    def grouping(self, key: str) -> Slicing:
        return (self.slicings | self.of_cuts)[key]

    @property
    def answers(self) -> tuple[Label, ...]:
        return (*self.classes, "(other)") if self.has_other else self.classes


class Excerpt(NamedTuple):
    """Where a person finds a row, and its cells in the columns that are to be shown."""

    row: int
    """In the first model's input, from 0."""
    item: int | None
    """With `flatten`, the place in that row, from 0."""
    file: str | None
    line: int | None
    """From 1: in a workbook the sheet's row, and in a file with no lines the row."""
    cells: dict[str, Cell]


LookUp: TypeAlias = Callable[[Sequence[int], Sequence[str] | None], list[Excerpt]]
"""From some rows' `position` and `id`."""


class Dataset(NamedTuple):
    layout: Layout
    parts: Parts[Rows]
    excerpts: LookUp | None = None
    """With `identify`."""
