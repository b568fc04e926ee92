"""A user's text on a chart: short enough to fit, still told apart, and in a font that has it."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import zip_longest

import matplotlib
from matplotlib.font_manager import fontManager
from matplotlib.ft2font import FT2Font

from cutline.render.plots.style import Look
from cutline.render.text import cell_width, printable, shorten, wrap

_LONGEST_NAME = 28
_MOST_LINES = 4
_USUAL_FONT = "DejaVu Sans"


def name_texts(names: Sequence[str], lines: int = 1) -> list[str]:
    """Names of classes, slices or models. Those that shorten alike show where they differ."""
    room, distinct = lines * _LONGEST_NAME, {name: drawable(name) for name in names}
    short = {name: shorten(text, room) for name, text in distinct.items()}
    for repeated in _repeated(short.values()):
        alike = {name: text for name, text in distinct.items() if short[name] == repeated}
        columns = enumerate(zip_longest(*alike.values()))
        differs = next((place for place, letters in columns if len(set(letters)) > 1), 0)
        start = len(re.sub(r"[^\W_]{,8}$", "", next(iter(alike.values()))[:differs]))
        short |= {x: shorten("…" * bool(start) + text[start:], room) for x, text in alike.items()}
    twins = _repeated(short.values())
    short = {x: f"{y} ({n})" if y in twins else y for n, (x, y) in enumerate(short.items(), 1)}
    if lines == 1:
        return [short[name] for name in names]
    return ["\n".join(wrap(short[name], _LONGEST_NAME, split_ascii=True)) for name in names]


def overhang(texts: Sequence[str]) -> float:
    """The inches that long names take beyond an ordinary margin."""
    widths = (cell_width(line) for text in texts for line in text.split("\n"))
    return 0.07 * max(max(widths, default=0) - 10, 0)


def _repeated(texts: Iterable[str]) -> set[str]:
    return {text for text, count in Counter(texts).items() if text and count > 1}


def lines_of(text: str, width: float) -> list[str]:
    """A title or an axis's label, in lines of `width` characters."""
    room = max(int(width), 10)
    return wrap(shorten(drawable(text), _MOST_LINES * room), room, split_ascii=True)


def drawable(text: str) -> str:
    """With the characters that no font has spelled out, as their boxes would all look alike."""
    text = printable(text)
    # In SVG it is the viewer that draws the text.
    if text.isascii() or matplotlib.rcParams["svg.fonttype"] == "none":
        return text
    if not all(map(_font_with, text)):
        warnings.warn(
            "No installed font has some characters of the names, so the plot shows their codes. "
            "Save it as .svg, or install a font such as Noto Sans CJK and delete Matplotlib's "
            "font cache.",
            stacklevel=1,
        )
    return "".join(each if _font_with(each) else ascii(each)[1:-1] for each in text)


def literal(*texts: str) -> Look:
    """Properties for these texts, which a user may have written: never math or TeX."""
    needed = [*filter(None, map(_font_with, "".join(x for x in texts if not x.isascii())))]
    families = [*dict.fromkeys([*matplotlib.rcParams["font.family"], *needed])]
    # Many fonts for other scripts have no bold, which Matplotlib would complain of.
    weight = {"fontweight": "normal"} if set(needed) - {_USUAL_FONT} else {}
    return {"parse_math": False, "usetex": False, "fontfamily": families, **weight}


@cache
def _font_with(character: str) -> str | None:
    for name, path in _fonts().items():
        if ord(character) in _characters(path):
            return name
    return None


@cache
def _fonts() -> dict[str, str]:
    """One file of each family, with sans-serif ones first. A last resort only has boxes."""
    fonts = [x for x in fontManager.ttflist if x.style == "normal" and "Resort" not in x.name]
    fonts.sort(key=lambda x: (x.name != _USUAL_FONT, "Sans" not in x.name, x.name, x.weight != 400))
    files: dict[str, str] = {}
    for font in fonts:
        files.setdefault(font.name, font.fname)
    return files


@cache
def _characters(path: str) -> frozenset[int]:
    """None of a font that has gone since Matplotlib listed it."""
    try:
        return frozenset(FT2Font(path).get_charmap())
    except (OSError, RuntimeError):
        return frozenset()
