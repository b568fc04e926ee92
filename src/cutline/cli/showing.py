"""Results to standard output and to files; notes to standard error."""

import os
import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from cutline.analysis.results.result import Printable, Result
from cutline.cli.streams import emit, in_color, remark, width
from cutline.errors import InputError
from cutline.render.document import Document
from cutline.render.output import OutputKind, check_output, expanded
from cutline.render.terminal import to_text
from cutline.types import FilePath


@dataclass(frozen=True)
class Showing:
    json: bool = False
    markdown: bool = False
    html: str | None = None
    plot: str | None = None
    kind: Sequence[str] = ()
    bands: bool = False

    def check(
        self,
        inputs: Sequence[FilePath],
        table: str | None = None,
        cut: str | None = None,
        mistakes: str | None = None,
    ) -> None:
        """Refuse, before any work, outputs that cannot be written or would destroy an input."""
        if self.json and self.markdown:
            raise InputError("Give --json or --markdown, not both.")
        if (self.kind or self.bands) and self.plot is None and self.html is None:
            raise InputError("--kind and --bands are for charts. Add --plot or --html.")
        outputs: dict[OutputKind, str | None]
        outputs = {"html": self.html, "plot": self.plot, "table": table, "cut": cut}
        outputs["mistakes"] = mistakes
        taken = set()
        for kind, path in outputs.items():
            if path is not None:
                check_output(path, kind, inputs)
                if (place := os.path.realpath(expanded(path))) in taken:
                    raise InputError(f"{path!r} is given for two outputs. Give each its own file.")
                taken.add(place)

    def show(self, result: Result, commands: Sequence[str]) -> None:
        if self.html is not None:
            result.to_html(self.html, command=commands, kinds=self.kind, bands=self.bands)
        if self.plot is not None:
            with warnings.catch_warnings(record=True) as caught:
                result.save_plots(self.plot, *self.kind, bands=self.bands)
            for message in dict.fromkeys(str(each.message) for each in caught):
                remark("Note", message)
        self.print(result)

    def print(self, result: Printable) -> None:
        document = result.document()
        if self.json:
            emit(result.to_json(indent=2) if sys.stdout.isatty() else result.json_pieces())
        else:
            emit(self.text_of(document))
        for note in () if self.markdown else document.notes:
            remark("Note", note)

    def text_of(self, document: Document) -> str:
        if not self.markdown:
            return to_text(document, width=width(), color=in_color(), notes=False)
        from cutline.render.markdown import to_markdown

        return to_markdown(document)
