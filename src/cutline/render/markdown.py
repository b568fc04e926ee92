"""A document as GitHub-flavoured Markdown, for a pull request."""

import re
from collections.abc import Iterable, Sequence

from cutline.render.document import Block, Document, Matrix
from cutline.render.text import printable

# An underscore inside a word means nothing, so names such as roc_auc are left as they are.
_INLINE_MARKUP = re.compile(r"[\\`*\[\]<>~&#]|(?<![^\W_])_|_(?![^\W_])")
_LIST_MARKER = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+](?:[- ]|$)))")
# GitHub finds mentions, math, links, issues and emoji after it has read the Markdown, so a
# backslash does not stop them. A code span does.
_LIVE_WORD = re.compile(r"[@$]|://|www\.|(?:#|gh-)\d|:[\w+-]+:", re.IGNORECASE)


def to_markdown(document: Document) -> str:
    """The headline first, then the tables and the notes. The text has no final newline."""
    parts = [
        _bold(document.headline),
        _paragraph(document.title),
        *(part for block in document.blocks for part in _block(block)),
        *(f"> **Note:** {_escape(note)}" for note in document.notes),
    ]
    return "\n\n".join(filter(None, parts))


def _block(block: Block) -> list[str]:
    if isinstance(block, str):
        return [_paragraph(block)]
    heading = f"#### {_escape(block.title)}" if block.title else ""
    if isinstance(block, Matrix):
        header = ["", *(f"Predicted {label}" for label in block.labels)]
        rows = [
            [f"Actual {label}", *cells]
            for label, cells in zip(block.labels, block.cells, strict=True)
        ]
        return [heading, _table(header, rows, "l" + "r" * len(block.labels))]
    return [heading, _table(block.header, block.rows, block.align), _paragraph(block.caption)]


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], align: str) -> str:
    rule = ["--:" if side == "r" else ":--" for side in align]
    head, *body = ([_escape(cell).replace("|", r"\|") for cell in row] for row in (header, *rows))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (head, rule, *body))


def _bold(text: str) -> str:
    return f"**{_escape(text)}**" if text.strip() else ""


def _paragraph(text: str) -> str:
    return _LIST_MARKER.sub(r"\1\\", _escape(text))


def _escape(text: str) -> str:
    return " ".join(map(_escape_word, printable(text).split()))


def _escape_word(word: str) -> str:
    if not _LIVE_WORD.search(word):
        return _INLINE_MARKUP.sub(r"\\\g<0>", word)
    if "`" not in word:
        return f"`{word}`"
    fence = "`" * (word.count("`") + 1)
    return f"{fence} {word} {fence}"
