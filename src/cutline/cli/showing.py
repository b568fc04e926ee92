"""Results to standard output and to files; notes to standard error."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cutline.analysis.results.base import Result
from cutline.cli import streams
from cutline.errors import InputError
from cutline.render.document import Document
from cutline.render.terminal import to_text


@dataclass(frozen=True)
class Showing:
    json: bool = False
    markdown: bool = False
    html: Path | None = None
    plot: Path | None = None

    def check(self, inputs: Iterable[Path], *more: Path | None) -> None:
        """Refuse, before any work, outputs that cannot be written or would destroy an input."""
        if self.json and self.markdown:
            raise InputError("Give --json or --markdown, not both.")
        if self.plot is not None:
            from cutline.render.plots import check_figure_path

            check_figure_path(self.plot)
        taken = {path.resolve() for path in inputs}
        for path in map(Path.expanduser, filter(None, (self.html, self.plot, *more))):
            if path.resolve() in taken:
                raise InputError(
                    f"{str(path)!r} is already an input or an output. Write to another file."
                )
            if not path.parent.is_dir():
                raise InputError(
                    f"There is no folder {str(path.parent)!r} to write in. Create it first."
                )
            taken.add(path.resolve())

    def show(self, result: Result, commands: Sequence[str]) -> None:
        if self.html is not None:
            result.to_html(self.html, command=commands)
        if self.plot is not None:
            result.save_plots(self.plot)
        document = result.document()
        if self.json:
            streams.emit(result.to_json(indent=2 if sys.stdout.isatty() else None))
        else:
            streams.emit(self.text_of(document))
        for note in () if self.markdown else document.notes:
            streams.remark("Note", note)

    def text_of(self, document: Document) -> str:
        if not self.markdown:
            return to_text(document, width=streams.width(), color=streams.in_color(), notes=False)
        from cutline.render.markdown import to_markdown

        return to_markdown(document)
