"""Writing to standard output and standard error."""

import os
import re
import shutil
import sys

from cutline.errors import InputError
from cutline.render.text import printable, wrap

_PIPED_WIDTH, _WIDEST = 80, 100
_BOTH_SPELLINGS = re.compile(r"\b[a-z_]+=(?:None|True)? \((--[^)]+)\)")


def width() -> int:
    return min(shutil.get_terminal_size().columns, _WIDEST) if sys.stdout.isatty() else _PIPED_WIDTH


def in_color() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.getenv("TERM") != "dumb"


def emit(text: str) -> None:
    """Print a result. A reader that stops early, as `head` does, leaves the exit status alone."""
    # A label that the terminal cannot encode is spelled out, and must not lose the result.
    encoding = sys.stdout.encoding
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"Cannot write the result: {error.strerror}.") from None


def remark(kind: str, text: str) -> None:
    """Print a note or an error, naming options as they are typed here and not as in Python."""
    line = f"{kind}: " + printable(_BOTH_SPELLINGS.sub(r"\1", text))
    print(*(wrap(line, width()) if sys.stderr.isatty() else [line]), sep="\n", file=sys.stderr)
