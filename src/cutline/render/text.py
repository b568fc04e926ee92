"""Make a user's text safe to show, and measure it as a terminal would."""

import math
import re

_UNPRINTABLE = re.compile(
    "["
    r"\x00-\x1f\x7f-\x9f"  # Control characters, which start every escape code.
    r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"  # These reorder the text around them.
    r"\u2028\u2029"  # Line and paragraph separators.
    r"\u200b\ufeff"  # Invisible, so two different labels would look alike.
    r"\ud800-\udfff\ufffe\uffff"  # Left by undecodable file names; not valid in UTF-8 or XML.
    "]"
)


def printable(text: str) -> str:
    r"""Spell out control and direction characters as Python does: `\n`, `\x1b`, `\u202e`."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def cell_width(text: str) -> int:
    """How many terminal cells the text fills. A Chinese character fills two."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def wrap(text: str, width: int, *, split_ascii: bool = False) -> list[str]:
    """Break text into lines of at most `width` cells.

    An overlong ASCII word stays whole unless `split_ascii`: it is a number, a path or an option,
    which someone may copy. Other words are split, since Chinese has no spaces to break at.
    """
    if cell_width(text) <= width:
        return [text]
    lines: list[str] = []
    for word in filter(None, text.split(" ")):
        if lines and cell_width(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        elif word.isascii() and not split_ascii:
            lines.append(word)
        else:
            lines += _split(word, width)
    return lines or [""]


def _split(word: str, width: int) -> list[str]:
    pieces = [""]
    for character in word:
        if cell_width(pieces[-1] + character) > width:
            pieces.append("")
        pieces[-1] += character
    return pieces


def shorten(text: str, width: int) -> str:
    """Cut the middle out of a long name: names that look alike tend to differ at an end."""
    if cell_width(text) <= width:
        return text
    half = width // 2
    return _split(text, half)[0] + "…" + _split(text[::-1], width - half - 1)[0][::-1]


def number(value: float, *, signed: bool = False, target: float | None = None) -> str:
    """Three decimals, or more where three would pass a value off as 0, as 1 or as its target."""
    if math.isnan(value):
        return "undefined"
    gap = min(abs(value), abs(1 - abs(value)))
    decimals = min(math.ceil(-math.log10(gap)), 7) if 1e-9 < gap < 0.0005 else 3
    if target is not None and abs(value - target) > 1e-11:
        while (round(value, decimals) - target) * (value - target) <= 0:
            decimals += 1
    return f"{round(value, decimals) + 0.0:{'+' if signed else ''}.{decimals}f}"


def count_text(count: float) -> str:
    """A number of rows, which weights can make fractional."""
    return f"{count:,.0f}" if abs(count) >= 100 else f"{count:.3g}"
