"""What all results can do: print, plot and save themselves."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cutline.analysis.measures.tidy import Measured, Tidy, tidy
from cutline.analysis.sections.line_charts import line_charts, why_not
from cutline.analysis.sections.section import Findings
from cutline.analysis.sections.slider import slider_of
from cutline.analysis.sections.sweep import CurveSection
from cutline.analysis.slices.slice_map import SliceMap
from cutline.errors import InputError
from cutline.render.charts import Chart, PrecisionRecallChart, RocChart
from cutline.render.document import Document
from cutline.render.output import atomic, check_output
from cutline.render.page import Slider, to_fragment, to_page
from cutline.render.plots import draw, save_figure
from cutline.render.rewriting import for_any_reader, rewritten
from cutline.render.terminal import to_text
from cutline.types import FilePath

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Printable(ABC):
    """As text, Markdown or JSON."""

    @abstractmethod
    def document(self) -> Document: ...

    @abstractmethod
    def _tree(self) -> dict[str, Any]:
        """As `to_dict`, but with slices still to be built."""

    def __repr__(self) -> str:
        return to_text(self.document())

    def _repr_html_(self) -> str:
        return to_fragment(self.document())

    def to_dict(self) -> dict[str, Any]:
        """Plain values that make strict JSON, with None for what is undefined."""
        return {key: _built(value) for key, value in self._tree().items()}

    def to_json(self, indent: int | None = None) -> str:
        return json.dumps(self.to_dict(), indent=indent, allow_nan=False)

    def json_pieces(self) -> Iterator[str]:
        """The text of `to_json()`, with one slice in memory at a time."""
        return _pieces(self._tree())

    def to_markdown(self) -> str:
        """The result as Markdown, fit for a pull request."""
        from cutline.render.markdown import to_markdown

        return to_markdown(self.document())


class Result(Printable):
    """One that has a verdict is true only if that is a pass."""

    @abstractmethod
    def __bool__(self) -> bool: ...

    @abstractmethod
    def _measured(self) -> Iterator[Measured]: ...

    @abstractmethod
    def _charts(self) -> dict[str, Chart]: ...

    @abstractmethod
    def _findings(self) -> Sequence[Findings]:
        """Each model's."""

    def _model_names(self) -> list[str]:
        """What the charts call each, if there are several."""
        return [""]

    def _sliders(self, commands: Iterator[str]) -> list[Slider]:
        """There is a command for each model in turn."""
        curves = (findings.get(CurveSection) for findings in self._findings())
        each = zip(curves, commands, self._model_names(), strict=False)
        return [slider_of(curve, *words) for curve, *words in each if curve and curve.outline]

    def _inputs(self) -> Sequence[Path]:
        """The files that it was worked out from, which no output may replace."""
        return next((findings.card.layout.files for findings in self._findings()), ())

    def table(self) -> Tidy:
        """Every estimate as a row of tidy columns, for `pandas.DataFrame` or `polars.DataFrame`.

        `metric`, `value`, `low` and `high` follow whichever of `model`, `minus` (the baseline, in
        a difference), `by`, `slice` and `class` apply. Those are None in a row on the whole.
        """
        return tidy(self._measured())

    def to_html(
        self,
        path: FilePath | None = None,
        *,
        command: str | Sequence[str] = (),
        kinds: Sequence[str] = (),
        bands: bool = False,
    ) -> str:
        """A page that works offline, with a threshold slider. It is also written to `path`.

        `command` is shown under each model's slider, with `{}` where the threshold goes.
        `kinds` and `bands` are as for `save_plots`.
        """
        if path is not None:
            check_output(path, "html", self._inputs())
        commands = chain([command] if isinstance(command, str) else command, repeat(""))
        kinds = [kinds] if isinstance(kinds, str) else kinds
        charts = self._charts_named(kinds, bands) if kinds or bands else [*self._charts().values()]
        content = self.document(), charts, self._sliders(commands)
        page = to_page(*rewritten(content, for_any_reader(self._inputs())))
        if path is not None:
            with atomic(path) as file:
                file.write(page.encode())
        return page

    def plot(
        self, kind: str | None = None, *, ax: "Axes | None" = None, bands: bool = False
    ) -> "Axes":
        """Draw one chart, by default the most telling, and return its Axes.

        Kinds, where they apply: "pr", "roc", "thresholds", "scores", "cost", "confusion",
        "classes", "differences", "slices" (or "slices:COLUMN"), "calibration", "gain" and
        "net_benefit". `bands` shades the intervals around "pr" and "roc".
        """
        return draw(self._charts_named([kind] if kind else [], bands)[0], ax)

    def save_plots(
        self, path: FilePath, *kinds: str, dpi: float = 200, bands: bool = False
    ) -> None:
        """Write these kinds of chart as one figure: .png, .svg or .pdf.

        By default that is all but "calibration", "gain" and "net_benefit".
        """
        check_output(path, "plot", self._inputs())
        save_figure(self._charts_named(kinds, bands), path, dpi)

    def _charts_named(self, kinds: Sequence[str], bands: bool) -> list[Chart]:
        if not (charts := self._charts()):
            raise InputError("A saved cut holds no curve. Plot evaluate(rows, threshold=cut).")
        names, further = [] if kinds else list(charts), line_charts(self._findings())
        every = [*charts, *further]
        for kind in kinds:
            matching = [name for name in every if kind in (name, name.partition(":")[0])]
            if not matching:
                missing = f"This result has no {kind!r} plot. {why_not(kind, self._findings())}"
                raise InputError(f"{missing.strip()} It has: {', '.join(every)}.")
            names += matching
        found = [charts[name] if name in charts else further[name]() for name in names]
        return _with_bands(found) if bands else found


def _with_bands(charts: Sequence[Chart]) -> list[Chart]:
    curved = PrecisionRecallChart, RocChart
    sweeps = [sweep for chart in charts if isinstance(chart, curved) for sweep in chart.sweeps]
    if not sweeps or any(sweep.band is None for sweep in sweeps):
        raise InputError(
            "bands (--bands) is for the 'pr' and 'roc' plots of two classes, with a confidence "
            "level. Leave it out."
        )
    return [chart._replace(bands=True) if isinstance(chart, curved) else chart for chart in charts]


def _built(value: Any) -> Any:
    if type(value) is dict:
        return {key: _built(each) for key, each in value.items()}
    if type(value) is list:
        return [_built(each) if type(each) is dict else each for each in value]
    return {x: value[x].to_dict() for x in value} if type(value) is SliceMap else value


def _pieces(value: Any) -> Iterator[str]:
    if isinstance(value, dict | SliceMap) and value:
        for opening, (key, each) in zip(chain("{", repeat(", ")), value.items(), strict=False):
            yield f"{opening}{json.dumps(key)}: "
            if isinstance(value, dict):
                yield from _pieces(each)
            else:
                yield json.dumps(each.to_dict(), allow_nan=False)
        yield "}"
    elif type(value) is list and value and type(value[0]) is dict:
        for opening, each in zip(chain("[", repeat(", ")), value, strict=False):
            yield opening
            yield from _pieces(each)
        yield "]"
    else:
        yield json.dumps(value, allow_nan=False)
