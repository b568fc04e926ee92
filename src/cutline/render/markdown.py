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
_LIVE = re.compile(r"[@$]|://|www\.|(?:#|gh-)\d|:[\w+-]+:", re.IGNORECASE)
# A word, or a name in quotes with its spaces.
_PHRASE = re.compile(r"""(?:(?<!\w)'[^']*'|(?<!\w)"[^"]*"|\S)+""")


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
        labels = [_cell(label) for label in block.labels]
        header = ["", *(f"Predicted {label}" for label in labels)]
        rows = [[f"Actual {label}", *row] for label, row in zip(labels, block.cells, strict=True)]
        return [heading, _table(header, rows, "l" + "r" * len(labels))]
    header, *rows = ([_cell(cell) for cell in row] for row in (block.header, *block.rows))
    for index in set(block.failing) & set(range(len(rows))):
        rows[index] = [cell and f"**{cell}**" for cell in rows[index]]
    return [heading, _table(header, rows, block.align), _paragraph(block.footer)]


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], align: str) -> str:
    rule = ["--:" if side == "r" else ":--" for side in align]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))


def _cell(text: str) -> str:
    return _literal(printable(text).strip()).replace("|", r"\|")


def _bold(text: str) -> str:
    return f"**{_escape(text)}**" if text.strip() else ""


def _paragraph(text: str) -> str:
    return _LIST_MARKER.sub(r"\1\\", _escape(text))


def _escape(text: str) -> str:
    return " ".join(map(_escape_phrase, _PHRASE.findall(printable(text))))


def _escape_phrase(phrase: str) -> str:
    """The sentence's own punctuation stays out of a code span."""
    if phrase[-1] in ",.;:" and _LIVE.search(phrase[:-1]):
        return _literal(phrase[:-1]) + phrase[-1]
    return _literal(phrase)


def _literal(text: str) -> str:
    if not _LIVE.search(text):
        return _INLINE_MARKUP.sub(r"\\\g<0>", text)
    if "`" not in text:
        return f"`{text}`"
    fence = "`" * (text.count("`") + 1)
    return f"{fence} {text} {fence}"
