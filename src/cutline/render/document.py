"""What a result says, apart from how it is shown.

The terminal, Markdown, the notebook and the page all draw this one structure. Every string in it
is plain text that may come from a user: each renderer escapes it for its own medium.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Tone = Literal["plain", "good", "bad", "unsure"]


@dataclass(frozen=True)
class Table:
    """Rows of text under a header. `align` has one letter a column: l(eft) or r(ight)."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str
    caption: str = ""
    """Shown under the table, as in "The worst 10 of 10,000 slices"."""
    asides: int = 0
    """How many of the last columns only explain: dimmed, and left out where there is no room."""
    failing: Sequence[int] = ()
    """The rows to draw the eye to, by position."""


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
