"""The options that the commands share, each declared once."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

COLUMNS, ROWS, FILES, OUTPUT = "Columns", "How the rows were sampled", "Files", "Output"


def option(panel: str | None, metavar: str | None, text: str, *names: str) -> Any:
    return typer.Option(
        *names, help=text, metavar=metavar, rich_help_panel=panel, show_default=False
    )


Files = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE...",
        help="CSV, TSV, gzip, Parquet, JSON Lines or xlsx; a folder; a pattern; or - for "
        "standard input.",
    ),
]
By = Annotated[list[str] | None, option(None, "COLUMN", "Slice by this column. May be repeated.")]
Beta = Annotated[
    float | None,
    option(None, "B", "Use the F-score that counts recall B times as much as precision."),
]
Confidence = Annotated[
    float, option(None, "LEVEL", "The level of intervals and guarantees (0.95).")
]
Table = Annotated[
    Path | None, option(OUTPUT, "FILE", "Write the metrics at every threshold as CSV.")
]


@dataclass(frozen=True)
class Source:
    """The options that become `Predictions`, under the same names."""

    truth: Annotated[
        list[str] | None,
        option(
            COLUMNS,
            "COLUMN",
            "The true class. Repeat it for multilabel 0/1 columns. Found by itself if it is "
            "y_true, label or target.",
        ),
    ] = None
    score: Annotated[
        list[str] | None,
        option(
            COLUMNS,
            "[CLASS=]COLUMN",
            "The model's score. Repeat it for a score per class. Found by itself if it is "
            "y_score, score or probability.",
        ),
    ] = None
    predicted: Annotated[
        list[str] | None,
        option(
            COLUMNS,
            "[CLASS=]COLUMN",
            "The model's label. Found by itself if it is y_pred or predicted.",
        ),
    ] = None
    positive: Annotated[
        str | None,
        option(
            COLUMNS, "CLASS", "The class to detect. Known for 0/1, -1/1, true/false and yes/no."
        ),
    ] = None
    classes: Annotated[
        list[str] | None, option(COLUMNS, "CLASS", "Name every class, in order, by repeating this.")
    ] = None
    tag_separator: Annotated[
        str | None, option(COLUMNS, "TEXT", "What separates the tags in a multilabel cell.")
    ] = None
    id: Annotated[
        str | None, option(COLUMNS, "COLUMN", "What pairs the rows of different files.")
    ] = None
    drop_missing: Annotated[
        bool,
        option(COLUMNS, None, "Leave out rows with an empty, NA, NaN or ? cell.", "--drop-missing"),
    ] = False
    weight: Annotated[str | None, option(ROWS, "COLUMN", "Sampling weights.")] = None
    unit: Annotated[
        str | None, option(ROWS, "COLUMN", "What dependent rows share, such as a patient.")
    ] = None
    negatives_kept: Annotated[
        float | None, option(ROWS, "SHARE", "The share of negatives that sampling kept.")
    ] = None
    prevalence: Annotated[
        float | None, option(ROWS, "SHARE", "The share of positives in the population.")
    ] = None
    truth_file: Annotated[
        str | None, option(FILES, "FILE", "A file with the truth, joined by --id.")
    ] = None
    sheet: Annotated[str | None, option(FILES, "NAME", "The sheet of a workbook.")] = None
    encoding: Annotated[
        str | None, option(FILES, "NAME", "The encoding if not UTF-8, such as cp1251.")
    ] = None


@dataclass(frozen=True)
class Running:
    memory_limit: Annotated[
        str | None, option(FILES, "SIZE", "Stay within this much memory, such as 2GB.")
    ] = None
    scheduler: Annotated[str | None, option(FILES, "ADDRESS", "Run on this Dask cluster.")] = None

    def keywords(self) -> dict[str, Any]:
        return dataclasses.asdict(self) | {"progress": True}


@dataclass(frozen=True)
class Showing:
    json: Annotated[bool, option(OUTPUT, None, "Print the result as JSON.", "--json")] = False
    markdown: Annotated[
        bool, option(OUTPUT, None, "Print the result as Markdown.", "--markdown")
    ] = False
    html: Annotated[
        Path | None, option(OUTPUT, "FILE", "Write a one-file report with a threshold slider.")
    ] = None
    plot: Annotated[
        Path | None, option(OUTPUT, "FILE", "Write the charts as .png, .svg or .pdf.")
    ] = None


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter as options, and pass them back gathered."""
    parameters: list[inspect.Parameter] = []
    groups = {}
    for parameter in inspect.signature(command).parameters.values():
        if parameter.annotation in (Source, Running, Showing):
            fields = inspect.signature(parameter.annotation).parameters
            groups[parameter.name] = parameter.annotation, list(fields)
            parameters += fields.values()
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def gathering(**options: Any) -> None:
        for name, (group, names) in groups.items():
            options[name] = group(*map(options.pop, names))
        command(**options)

    flat = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    gathering.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    gathering.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return gathering
