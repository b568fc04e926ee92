"""What all results can do: print, plot and save themselves."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from cutline.analysis.measures import Settings
from cutline.errors import InputError
from cutline.inputs.labels import plain_label
from cutline.render.document import Document
from cutline.render.output import atomic
from cutline.sources.rows import Layout
from cutline.types import FilePath

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from cutline.render.charts import Chart

T = TypeVar("T")


class Context(NamedTuple):
    """What a result was computed from, and how."""

    layout: Layout
    settings: Settings
    name: str
    metric: str | None
    """What slices are ranked by, and what a comparison is judged by."""


class Slices(Mapping[str, T]):
    """Each slice's result by name, worst first. They are built as they are asked for."""

    def __init__(self, names: Sequence[str], order: Sequence[int], build: Callable[[int], T]):
        self._groups = {names[group]: group for group in order}
        self._build = build

    def __getitem__(self, name: object) -> T:
        return self._build(self._groups[str(plain_label(name))])

    def __iter__(self) -> Iterator[str]:
        return iter(self._groups)

    def __len__(self) -> int:
        return len(self._groups)

    def __repr__(self) -> str:
        return f"<{len(self):,} slices, worst first: {list(self)[:5]}>"


class Result(ABC):
    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Plain values that make strict JSON, with None for what is undefined."""

    @abstractmethod
    def _view(self) -> ModuleType:
        """The module of `views` with this result's `document`."""

    def document(self) -> Document:
        document: Document = self._view().document(self)
        return document

    def __repr__(self) -> str:
        from cutline.render.terminal import to_text

        return to_text(self.document())

    def _repr_html_(self) -> str:
        from cutline.render.page import to_fragment

        return to_fragment(self.document())

    def to_json(self, indent: int | None = None) -> str:
        return json.dumps(self.to_dict(), indent=indent, allow_nan=False)

    def to_markdown(self) -> str:
        """The result as Markdown, fit for a pull request."""
        from cutline.render.markdown import to_markdown

        return to_markdown(self.document())

    def to_html(self, path: FilePath | None = None, *, command: str | Sequence[str] = ()) -> str:
        """A page that works offline, with a threshold slider. It is also written to `path`.

        `command` is what the slider shows for each model, with `{}` where the threshold goes.
        """
        from cutline.analysis.views.charts import charts_of
        from cutline.analysis.views.sliders import sliders_of
        from cutline.render.page import to_page

        commands = [command] if isinstance(command, str) else command
        page = to_page(self.document(), [*charts_of(self).values()], sliders_of(self, commands))
        if path is not None:
            with atomic(path) as file:
                file.write(page.encode())
        return page

    def plot(self, kind: str | None = None, *, ax: "Axes | None" = None) -> "Axes":
        """Draw one chart, by default the most telling, and return its Axes.

        Kinds, where they apply: "pr", "roc", "thresholds", "scores", "cost", "confusion",
        "classes", "differences" and "slices" (or "slices:COLUMN").
        """
        from cutline.render.plots import draw

        return draw(self._charts([kind] if kind else [])[0], ax)

    def save_plots(self, path: FilePath, *kinds: str, dpi: float = 200) -> None:
        """Write these kinds of chart, by default all, as one figure: .png, .svg or .pdf."""
        from cutline.render.plots import save_figure

        save_figure(self._charts(kinds), path, dpi)

    def _charts(self, kinds: Sequence[str]) -> "list[Chart]":
        from cutline.analysis.views.charts import charts_of

        charts = charts_of(self)
        if not charts:
            raise InputError("A saved cut holds no curve. Plot evaluate(rows, threshold=cut).")
        names = [] if kinds else list(charts)
        for kind in kinds:
            matching = [name for name in charts if kind in (name, name.partition(":")[0])]
            if not matching:
                raise InputError(f"This result has no {kind!r} plot. It has: {', '.join(charts)}.")
            names += matching
        return [charts[name] for name in names]


def threshold_for_json(threshold: Any) -> Any:
    """Strict JSON has no infinity, so that is written as text which `float` reads back."""
    if isinstance(threshold, Mapping):
        return {str(label): threshold_for_json(each) for label, each in threshold.items()}
    if threshold is None or math.isfinite(threshold):
        return threshold
    return "Infinity" if threshold > 0 else "-Infinity"
