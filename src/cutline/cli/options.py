"""The options that the commands share, each declared once and named as in Python."""

from collections.abc import Callable, Sequence
from typing import Any

import click

COLUMNS, ROWS, FILES, OUTPUT = "Columns", "How the rows were sampled", "Files", "Output"


class Option(click.Option):
    """An option under a heading in --help. One without a placeholder is a flag.

    One whose placeholder is in brackets may be given bare, which is read as "*".
    """

    def __init__(
        self,
        usage: str,
        text: str,
        section: str = "Options",
        convert: Callable[[str], object] = str,
        *,
        repeatable: bool = False,
    ) -> None:
        names, _, placeholder = usage.partition(" ")
        # Click is always asked for every value, since it would silently keep only the last.
        valued = {"metavar": placeholder, "multiple": True, "callback": self._read}
        settings: dict[str, Any] = valued if placeholder else {"is_flag": True, "default": None}
        settings |= {"is_flag": False, "flag_value": "*"} if placeholder.startswith("[") else {}
        super().__init__(names.split("/"), help=text, **settings)
        self.section, self.convert, self.repeatable = section, convert, repeatable

    def _read(self, _context: click.Context, _option: object, texts: Sequence[str]) -> object:
        if "" in texts:
            raise click.BadParameter("it is empty. Is a shell variable unset?")
        if len(texts) > 1 and not self.repeatable:
            raise click.BadParameter(f"it is given {len(texts)} times. Give it once.")
        try:
            values = tuple(map(self.convert, texts))
        except ValueError:
            raise click.BadParameter(
                f"{texts[0]!r} is not a{' whole' * (self.convert is int)} number."
            ) from None
        return (values if self.repeatable else values[0]) if values else None


class Switch(click.Option):
    """A flag with an opposite, --no-NAME. It is None if neither is given."""

    section = COLUMNS

    def __init__(self, flag: str, text: str) -> None:
        super().__init__([f"{flag}/--no-{flag[2:]}"], help=text, default=None)


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections.setdefault(getattr(parameter, "section", OUTPUT), []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)
        if any(parameter.name == "metric" for parameter in self.params):
            from cutline.formulas.names import names

            with formatter.section("Metrics"):
                formatter.write_text(
                    f"{', '.join(names())}. With many classes or labels, write an average such as "
                    "macro_f1, weighted_recall or micro_roc_auc."
                )


def share(text: str) -> float:
    """A share, typed as 0.05 or as 5%."""
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def picked(group: Sequence[click.Option], *names: str) -> list[click.Option]:
    return [option for option in group if option.name in names]


def take(options: dict[str, Any], group: Sequence[click.Option]) -> dict[str, Any]:
    """Remove a group's options, and return them."""
    names = (str(option.name) for option in group)
    return {name: options.pop(name) for name in names if name in options}


INPUT = click.Argument(["files"], nargs=-1, required=True, metavar="FILE...")
BY = Option(
    "--by COLUMN",
    "Slice by this column, by bins (amount:10), by periods (time:week; also hour, day, month, "
    "year) or by several crossed (country+channel). May be repeated.",
    repeatable=True,
)
SCAN = Option(
    "--scan [COLUMN]",
    "Search the other columns, alone and in pairs, for slices that do worse than the rest. Give "
    "it after the files, or repeat it with the columns to search.",
    repeatable=True,
)
BETA = Option(
    "--beta B", "Use the F-score that counts recall B times as much as precision.", convert=float
)
CONFIDENCE = Option(
    "--confidence LEVEL",
    "The level of intervals and guarantees. By default 0.95.",
    convert=share,
)
MISTAKES = [
    Option(
        "--mistakes N",
        "List the N worst rows: the most confident errors of each kind, or the costliest. In "
        "compare, those that were broken and fixed.",
        convert=int,
    ),
    Option("--show COLUMN", "Show this column beside them. May be repeated.", repeatable=True),
    Option("--save-mistakes FILE", "Write them as CSV.", OUTPUT),
]
TABLE = Option("--table FILE", "Write the metrics at every threshold as CSV.", OUTPUT)

SOURCE = [
    Option(
        "--truth COLUMN",
        "The true class. Found by itself if it has a usual name, such as y_true, label or actual. "
        "Repeat it for multilabel 0/1 columns.",
        COLUMNS,
        repeatable=True,
    ),
    Option(
        "--score COLUMN",
        "The model's score. Found by itself if it has a usual name, such as score or "
        "probability. Repeat it for a score per class, as CLASS=COLUMN where the names differ.",
        COLUMNS,
        repeatable=True,
    ),
    Option(
        "--predicted COLUMN",
        "The model's label. Found by itself if it has a usual name, such as y_pred or prediction.",
        COLUMNS,
        repeatable=True,
    ),
    Option(
        "--top-score COLUMN", "The model's confidence in its own label.", COLUMNS, repeatable=True
    ),
    Switch(
        "--logits", "Read scores as logits. By default a score per class is, if it leaves [0, 1]."
    ),
    Switch("--multilabel", "Whether a row can have several labels, where that is in doubt."),
    Option("--flatten", "Each row lists items, such as tokens, and is their unit.", COLUMNS),
    Option(
        "--ignore CLASS", "Leave out rows with this truth, such as -100.", COLUMNS, repeatable=True
    ),
    Option(
        "--positive CLASS",
        "The class to detect. Known for 0/1, -1/1, true/false and yes/no.",
        COLUMNS,
    ),
    Option(
        "--classes CLASS",
        "Name every class, in order, by repeating this.",
        COLUMNS,
        repeatable=True,
    ),
    Option("--tag-separator TEXT", "What separates the tags in a multilabel cell.", COLUMNS),
    Option("--id COLUMN", "What pairs the rows of different files.", COLUMNS),
    Option("--drop-missing", "Leave out rows with an empty, NA, NaN or ? cell.", COLUMNS),
    Option("--count COLUMN", "How many identical rows each row stands for.", ROWS),
    Option("--weight COLUMN", "Sampling weights.", ROWS),
    Option("--unit COLUMN", "What dependent rows share, such as a patient.", ROWS),
    Option("--stratum COLUMN", "In a stratified sample, each row's stratum.", ROWS),
    Option("--stratum-rows COLUMN", "That stratum's size in the population.", ROWS),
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
    Option("--html FILE", "Write a one-file report with a threshold slider.", OUTPUT),
    Option("--plot FILE", "Write the charts as .png, .svg or .pdf.", OUTPUT),
    Option(
        "--kind CHART",
        "Draw this chart in place of the usual ones, such as pr, roc, calibration, gain or "
        "net_benefit. May be repeated.",
        OUTPUT,
        repeatable=True,
    ),
    Option("--bands", "Shade the intervals around the PR and ROC curves.", OUTPUT),
]
