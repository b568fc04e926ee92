"""What a result says, apart from how it is shown.

The terminal, Markdown, the notebook and the page all draw this one structure. Every string in it
is plain text that may come from a user: each renderer escapes it for its own medium.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Literal

Tone = Literal["plain", "good", "bad", "unsure"]


MOST_ROWS = 2000
"""How far a page expands a table."""


@dataclass(frozen=True, eq=False)
class More:
    """The rest of a long table. Only a page shows it, so its rows are worked out on demand."""

    source: Iterable[Sequence[str]]
    total: int
    """How many rows the whole table has."""
    which: str
    """The rows that come first, as in "worst"."""
    nouns: str

    @cached_property
    def rows(self) -> list[Sequence[str]]:
        return [*islice(self.source, MOST_ROWS)]

    def excerpt(self, shown: int) -> str:
        return f"The {self.which} {shown:,} of {self.total:,} {self.nouns}."


@dataclass(frozen=True)
class Table:
    """Rows of text under a header. `align` has one letter a column: l(eft) or r(ight)."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str
    caption: str = ""
    """Shown under the table."""
    asides: int = 0
    """How many of the last columns only explain: dimmed, and left out where there is no room."""
    failing: Sequence[int] = ()
    """The rows to draw the eye to, by position, which runs on into `more`."""
    more: More | None = None

    @property
    def footer(self) -> str:
        """The caption, where the table cannot be expanded."""
        if self.more is None:
            return self.caption
        return (
            f"{self.more.excerpt(len(self.rows))} The JSON has all of them. {self.caption}".strip()
        )


@dataclass(frozen=True)
class Matrix:
    """A confusion matrix: `cells[i][j]` rows are truly `labels[i]` and predicted `labels[j]`."""

    title: str
    labels: Sequence[str]
    cells: Sequence[Sequence[str]]


Block = Table | Matrix | str
"""A plain string is a paragraph."""


@dataclass(frozen=True)
class Document:
    title: str
    """What was looked at, as in "preds.csv: 450 rows, 10.0% positive"."""
    headline: str
    """The answer, in a sentence."""
    blocks: Sequence[Block]
    notes: Sequence[str] = ()
    """Cautions. The command line sends them to standard error."""
    tone: Tone = "plain"
