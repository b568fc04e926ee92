"""The options that the commands share, each declared once and named as in Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

COLUMNS, ROWS, FILES, OUTPUT = "Columns", "How the rows were sampled", "Files", "Output"


class Option(click.Option):
    """An option under a heading in --help. One without a placeholder is a flag."""

    def __init__(
        self, usage: str, text: str, section: str = "Options", type: Any = None, **more: Any
    ) -> None:
        names, _, placeholder = usage.partition(" ")
        more |= {"metavar": placeholder, "type": type} if placeholder else {"is_flag": True}
        super().__init__(names.split("/"), help=text, **more)
        self.section = section


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections.setdefault(getattr(parameter, "section", OUTPUT), []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)


def share(text: str) -> float:
    """A share, typed as 0.05 or as 5%."""
    return float(text[:-1]) / 100 if str(text).endswith("%") else float(text)


def take(options: dict[str, Any], group: Sequence[Option]) -> dict[str, Any]:
    """Remove a group's options, and return those that were given."""
    taken = {str(option.name): options.pop(str(option.name)) for option in group}
    return {
        name: value
        for name, value in taken.items()
        if value is not False and value not in (None, ())
    }


INPUT = click.Argument(["files"], nargs=-1, required=True, metavar="FILE...")
BY = Option("--by COLUMN", "Slice by this column. May be repeated.", multiple=True)
BETA = Option(
    "--beta B", "Use the F-score that counts recall B times as much as precision.", type=float
)
CONFIDENCE = Option(
    "--confidence LEVEL",
    "The level of intervals and guarantees.",
    type=share,
    default=0.95,
    show_default=True,
)
TABLE = Option("--table FILE", "Write the metrics at every threshold as CSV.", OUTPUT, Path)

SOURCE = [
    Option(
        "--truth COLUMN",
        "The true class. Found by itself if it is y_true, label, target or truth. Repeat it for "
        "multilabel 0/1 columns.",
        COLUMNS,
        multiple=True,
    ),
    Option(
        "--score COLUMN",
        "The model's score. Found by itself if it is y_score, score, probability, y_prob or "
        "y_proba. Repeat it "
        "for a score per class, as CLASS=COLUMN where the names differ.",
        COLUMNS,
        multiple=True,
    ),
    Option(
        "--predicted COLUMN",
        "The model's label. Found by itself if it is y_pred or predicted.",
        COLUMNS,
        multiple=True,
    ),
    Option(
        "--positive CLASS",
        "The class to detect. Known for 0/1, -1/1, true/false and yes/no.",
        COLUMNS,
    ),
    Option(
        "--classes CLASS", "Name every class, in order, by repeating this.", COLUMNS, multiple=True
    ),
    Option("--tag-separator TEXT", "What separates the tags in a multilabel cell.", COLUMNS),
    Option("--id COLUMN", "What pairs the rows of different files.", COLUMNS),
    Option("--drop-missing", "Leave out rows with an empty, NA, NaN or ? cell.", COLUMNS),
    Option("--weight COLUMN", "Sampling weights.", ROWS),
    Option("--unit COLUMN", "What dependent rows share, such as a patient.", ROWS),
    Option("--negatives-kept SHARE", "The share of negatives that sampling kept.", ROWS, share),
    Option("--prevalence SHARE", "The share of positives in the population.", ROWS, share),
    Option("--truth-file FILE", "A file with the truth, joined by --id.", FILES),
    Option("--sheet NAME", "The sheet of a workbook.", FILES),
    Option("--encoding NAME", "The encoding if not UTF-8, such as cp1251.", FILES),
]
"""What becomes `Predictions`."""

RUNNING = [
    Option("--memory-limit SIZE", "Stay within this much memory, such as 2GB.", FILES),
    Option("--scheduler ADDRESS", "Run on this Dask cluster.", FILES),
]

SHOWING = [
    Option("--json", "Print the result as JSON.", OUTPUT),
    Option("--markdown", "Print the result as Markdown.", OUTPUT),
    Option("--html FILE", "Write a one-file report with a threshold slider.", OUTPUT, Path),
    Option("--plot FILE", "Write the charts as .png, .svg or .pdf.", OUTPUT, Path),
]
