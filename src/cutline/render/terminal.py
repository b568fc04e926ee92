"""A document as aligned text, for a terminal or a pipe."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from cutline.render.document import Block, Document, Matrix, Table
from cutline.render.text import cell_width, printable, wrap

_INDENT = "  "
_GAP = "  "
_NARROWEST_NAME = 24  # The longest float64, so that wrapping never splits a number.
_NARROWEST_TITLE = 17  # The usual metrics never wrap.

# Select Graphic Rendition codes, from the 16 colours that follow the terminal's own theme.
_PLAIN, _BOLD, _DIM = "", "1", "2"
_TONES = {"plain": _BOLD, "good": "1;32", "bad": "1;31", "unsure": "1;33"}


def to_text(document: Document, *, width: int = 80, color: bool = False, notes: bool = True) -> str:
    """Lay a document out in `width` columns. The text has no final newline."""
    pen = _Pen(width, color)
    sections = [
        pen.paragraph(document.title, _DIM),
        pen.paragraph(document.headline, _TONES[document.tone]),
        *map(pen.block, document.blocks),
        [line for note in document.notes for line in pen.note(note)] if notes else [],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def fits(matrix: Matrix, width: int = 80) -> bool:
    """Whether the matrix can be printed in one piece."""
    return _span(_matrix_columns(matrix)) <= width


class _Column(NamedTuple):
    cells: Sequence[str]
    """The header, then the rows."""
    width: int
    right: bool
    style: str

    @classmethod
    def of(cls, cells: Sequence[str], *, right: bool, style: str = _PLAIN) -> "_Column":
        shown = [printable(cell) for cell in cells]
        return cls(shown, max(map(cell_width, shown)), right, style)


class _Pen(NamedTuple):
    """Turns each part of a document into lines."""

    width: int
    color: bool

    def paint(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self.color and style and text else text

    def paragraph(self, text: str, style: str = _PLAIN, indent: str = "") -> list[str]:
        lines = wrap(printable(text).strip(), self.width - len(indent))
        return [indent + self.paint(line, style) for line in lines if line]

    def note(self, text: str) -> list[str]:
        lead = "Note:"
        lines = self.paragraph(text, indent=" " * (len(lead) + 1))
        if lines:
            lines[0] = self.paint(lead, _TONES["unsure"]) + lines[0][len(lead) :]
        return lines

    def block(self, block: Block) -> list[str]:
        if isinstance(block, str):
            return self.paragraph(block)
        if isinstance(block, Table):
            body = self.table(block)
        else:
            body = self.grid(_matrix_columns(block), above="Predicted")
        return self.paragraph(block.title, _BOLD) + body

    def table(self, table: Table) -> list[str]:
        essential = len(table.header) - table.asides
        columns = [
            _Column.of(cells, right=table.align[i] == "r", style=_PLAIN if i < essential else _DIM)
            for i, cells in enumerate(zip(table.header, *table.rows, strict=True))
        ]
        # A few long names wrap, rather than cost every row its aside.
        while len(columns) > essential and (excess := _span(columns) - self.width) > 0:
            names = columns[0]
            words = [word for cell in names.cells for word in cell.split(" ")]
            if names.width - excess >= max(_NARROWEST_TITLE, *map(cell_width, words)):
                columns[0] = names._replace(width=names.width - excess)
            else:
                columns.pop()
        caption = self.paragraph(table.footer, _DIM, _INDENT)
        return self.grid(columns, failing=table.failing) + caption

    def grid(
        self, columns: Sequence[_Column], above: str = "", failing: Sequence[int] = ()
    ) -> list[str]:
        """The columns side by side, with `above` written over all but the first."""
        lines: list[str] = []
        for panel in _panels(columns, self.width):
            if lines:
                lines.append("")
            if above:
                lines.append(" " * _span(panel[:1]) + _GAP + self.paint(above, _DIM))
            if any(column.cells[0] for column in panel):
                lines += self.row(panel, 0, _DIM)
            for index in range(1, len(panel[0].cells)):
                lines += self.row(panel, index, _TONES["bad"] if index - 1 in failing else _PLAIN)
        return lines

    def row(self, columns: Sequence[_Column], index: int, style: str) -> Iterator[str]:
        columns = [column._replace(style=style or column.style) for column in columns]
        wrapped = [wrap(column.cells[index], column.width, split_ascii=True) for column in columns]
        for texts in zip_longest(*wrapped, fillvalue=""):
            yield (_INDENT + _GAP.join(map(self.cell, texts, columns))).rstrip()

    def cell(self, text: str, column: _Column) -> str:
        padding = " " * (column.width - cell_width(text))
        painted = self.paint(text, column.style)
        return padding + painted if column.right else painted + padding


def _matrix_columns(matrix: Matrix) -> list[_Column]:
    actual = _Column.of(["Actual", *matrix.labels], right=False)
    predicted = zip(matrix.labels, *matrix.cells, strict=True)
    return [actual, *(_Column.of(cells, right=True) for cells in predicted)]


def _span(columns: Sequence[_Column]) -> int:
    return len(_INDENT) + sum(column.width for column in columns) + len(_GAP) * (len(columns) - 1)


def _panels(columns: Sequence[_Column], width: int) -> list[list[_Column]]:
    """Fit columns to the width without losing a character.

    The widest columns of text wrap first. What still does not fit goes on in another panel, which
    repeats the first column.
    """
    fitted = list(columns)
    for i in sorted(range(len(fitted)), key=lambda i: -fitted[i].width):
        column, excess = fitted[i], _span(fitted) - width
        if excess > 0 and column.width > _NARROWEST_NAME:
            fitted[i] = column._replace(width=max(column.width - excess, _NARROWEST_NAME))
    names, *others = fitted
    panels = [[names]]
    for column in others:
        if len(panels[-1]) > 1 and _span([*panels[-1], column]) > width:
            panels.append([names])
        panels[-1].append(column)
    return panels
