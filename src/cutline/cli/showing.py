"""Results to standard output and to files; notes to standard error."""

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from cutline.analysis.results.base import Result
from cutline.cli.options import Showing
from cutline.errors import InputError
from cutline.render.document import Document
from cutline.render.plots import check_figure_path
from cutline.render.terminal import to_text
from cutline.render.text import printable

_PIPED_WIDTH, _WIDEST = 80, 100


def check_outputs(showing: Showing, inputs: Sequence[object], *more: Path | None) -> None:
    """Refuse, before any work is done, outputs that cannot be written or would destroy an input."""
    if showing.json and showing.markdown:
        raise InputError("Give --json or --markdown, not both.")
    if showing.plot is not None:
        check_figure_path(showing.plot)
    taken = {Path(str(path)).resolve() for path in inputs if path}
    for path in filter(None, (showing.html, showing.plot, *more)):
        if path.resolve() in taken:
            raise InputError(
                f"{str(path)!r} is already an input or an output. Write to another file."
            )
        if not path.parent.is_dir():
            raise InputError(
                f"There is no folder {str(path.parent)!r} to write in. Create it first."
            )
        taken.add(path.resolve())


def show(result: Result, showing: Showing, commands: Sequence[str] = ()) -> None:
    if showing.html is not None:
        result.to_html(showing.html, command=commands)
    if showing.plot is not None:
        result.save_plots(showing.plot)
    document = result.document()
    if showing.json:
        print(result.to_json(indent=2 if sys.stdout.isatty() else None))
    elif showing.markdown:
        print(result.to_markdown())
    else:
        print_document(document)
    for text in () if showing.markdown else document.notes:
        note(text)


def print_document(document: Document) -> None:
    on_terminal = sys.stdout.isatty()
    width = min(shutil.get_terminal_size().columns, _WIDEST) if on_terminal else _PIPED_WIDTH
    color = on_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    print(to_text(document, width=width, color=color, notes=False))


def note(text: str) -> None:
    sys.stdout.flush()
    print(f"Note: {printable(text)}", file=sys.stderr)
