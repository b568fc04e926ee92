"""Colours, fonts and the settings that all charts share."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import matplotlib
import matplotlib.style

Look: TypeAlias = dict[str, Any]
"""Keyword arguments for Matplotlib."""

INK, MUTED, FAINT, PAPER = "#1f2328", "#6a737d", "#e3e6ea", "#ffffff"

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, VERMILION, GREEN, AMBER = "#0072b2", "#d55e00", "#009e73", "#e69f00"
COLORS = (BLUE, VERMILION, GREEN, "#cc79a7", AMBER, "#56b4e9", "#8c6d31")
# Dashes tell the same lines apart in black and white.
DASHES = ("-", (0, (4, 1.2)), (0, (1.2, 1)), (0, (5, 1.2, 1.2, 1.2)))

_SETTINGS = {
    "font.size": 9,
    "text.color": INK,
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titlepad": 9,
    "axes.labelcolor": INK,
    "axes.edgecolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.labelsize": 8.5,
    "ytick.labelsize": 8.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.6,
    "legend.fontsize": 8.5,
    "figure.constrained_layout.h_pad": 0.1,
    "figure.constrained_layout.w_pad": 0.1,
    "pdf.fonttype": 42,  # Many journals refuse the default, Type 3.
    "svg.hashsalt": "cutline",  # Otherwise ids are random.
}

DRAWING = threading.RLock()
"""Held while drawing, since all threads share Matplotlib's settings."""


@contextmanager
def house_style(overrides: dict[str, Any] | None = None, *, svg: bool = False) -> Iterator[None]:
    """cutline's settings in place of the user's, which come back afterwards.

    An `svg` holds real text: small, searchable, and in any script that its viewer has.
    """
    settings = _SETTINGS | (overrides or {}) | ({"svg.fonttype": "none"} if svg else {})
    with DRAWING, matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        if svg:
            warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def ink() -> Any:
    """The colour of text in the current style, which may be the user's dark one."""
    return matplotlib.rcParams["text.color"]
