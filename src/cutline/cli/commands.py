"""The commands and their help. The library is imported only when one runs, so --help is quick."""

from collections.abc import Callable
from typing import Any, TypeAlias

import click

import cutline
from cutline.cli.options import (
    BETA,
    BY,
    COLUMNS,
    CONFIDENCE,
    FILES,
    INPUT,
    MISTAKES,
    OUTPUT,
    RUNNING,
    SCAN,
    SHOWING,
    SOURCE,
    TABLE,
    Command,
    Option,
    picked,
    share,
)
from cutline.cli.startup import load_libraries

ReadyToRun: TypeAlias = Callable[[], bool]
"""A command that is ready to run, and then says whether it passed."""

_SHARED = [BETA, CONFIDENCE, *SOURCE, *RUNNING, *SHOWING]
_FILES = (
    "FILE is CSV, TSV, gzip, Parquet, JSON, xlsx or NumPy; a folder; a pattern; or - for standard "
    "input."
)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(cutline.__version__, message="cutline %(version)s")
def app() -> None:
    """How good is your classifier, and where should its threshold be? Start with: cutline demo

    Exit status: 0 done, 1 a requirement or gate is not met, 2 bad input or usage, 3 a fault in
    cutline, 128 plus the signal if stopped.
    """


def _job(name: str, options: dict[str, Any]) -> ReadyToRun:
    given = {key: value for key, value in options.items() if value is not None}

    def run() -> bool:
        load_libraries()
        from cutline.cli import jobs

        return bool(getattr(jobs, name)(**given))

    return run


@app.command(
    cls=Command,
    short_help="Measure a classifier, with an interval on every metric.",
    epilog=_FILES,
    params=[
        INPUT,
        Option(
            "--threshold NUMBER",
            "Flag rows with at least this score. By default 0.5 for scores in [0, 1], and "
            "otherwise the best F1.",
        ),
        Option(
            "--cut FILE",
            "Recheck a saved cut. Exit 1 if these rows refute its requirements, its budget or its "
            "cost.",
        ),
        Option(
            "--require RULE",
            "Exit 1 unless the one-sided bound clears this, as in 'recall>=0.9', and no --by slice "
            "is shown to miss it. May be repeated.",
            repeatable=True,
        ),
        Option(
            "--strict",
            "Exit 1 also if a slice is too small to tell, or a cut's promise is not shown.",
        ),
        BY,
        SCAN,
        *MISTAKES,
        Option(
            "--metric NAME",
            "Report this metric, and rank slices by it, not by F1. If repeated, the first ranks.",
            repeatable=True,
        ),
        *_SHARED,
        Option("--matrix", "FILE is a confusion matrix, with the true classes in rows.", FILES),
        TABLE,
    ],
)
def evaluate(**options: Any) -> ReadyToRun:
    """Measure a classifier: the confusion matrix, and every metric with an interval.

    \b
      cutline evaluate preds.csv
      cutline evaluate preds.csv --truth kind --score p --positive spam
      cutline evaluate preds.csv --threshold 0.3 --by country --html report.html
      cutline evaluate preds.csv --mistakes 20 --show country
      cutline evaluate preds.csv --scan
      cutline evaluate new.csv --cut cut.json --require 'recall>=0.9'
      cutline evaluate pets.csv --score cat --score dog --score bird=p_bird
    """
    return _job("evaluate", options)


@app.command(
    cls=Command,
    short_help="Find the best threshold, or one certified for new data.",
    epilog=_FILES,
    params=[
        INPUT,
        Option(
            "--metric NAME",
            "What to optimise: f1 (the default), mcc, youden or another count metric; "
            "break_even; or knee.",
        ),
        Option(
            "--require RULE",
            "Certify this, as in 'precision>=0.9', 'recall>=0.95' or 'fpr<=0.01'. May be repeated.",
            repeatable=True,
        ),
        Option("--no-guarantee", "Meet the requirements and the budget on these rows only."),
        Option("--cost-fp COST", "What a false positive costs: a number or a column."),
        Option("--cost-fn COST", "What a false negative costs: a number or a column."),
        Option(
            "--budget ROWS",
            "Flag at most this many of these rows (counted by weight), or a share such as 5%, "
            "which is certified for new rows.",
        ),
        Option(
            "--by COLUMN",
            "One threshold whose requirements hold in every group of this. May be repeated.",
            repeatable=True,
        ),
        Option("--per COLUMN", "A threshold for each group of this, with all holding at once."),
        Option(
            "--review",
            "Send the doubtful rows to a person: the fewest that meet the requirements, or as "
            "many as --budget. With many classes, require accuracy.",
        ),
        *_SHARED,
        TABLE,
        Option("-o/--output FILE", "Save the cut as JSON.", OUTPUT),
    ],
)
def choose(**options: Any) -> ReadyToRun:
    """Find the best threshold, exactly, or one that is certified to hold on new data.

    \b
      cutline choose preds.csv
      cutline choose preds.csv --metric mcc --table thresholds.csv
      cutline choose preds.csv --require 'precision>=0.9' -o cut.json
      cutline choose preds.csv --cost-fp 5 --cost-fn amount --budget 2%
      cutline choose preds.csv --require 'recall>=0.9' --per country
      cutline choose preds.csv --require 'precision>=0.9,recall>=0.95' --review
    """
    return _job("choose", options)


@app.command(
    cls=Command,
    short_help="Say which model is better, and where.",
    epilog=_FILES,
    params=[
        INPUT,
        Option(
            "--threshold NUMBER", "One for all the models, or repeated for each.", repeatable=True
        ),
        Option(
            "--cut FILE",
            "A saved cut for all the models, or repeated for each.",
            repeatable=True,
        ),
        BY,
        SCAN,
        *MISTAKES,
        Option(
            "--metric NAME",
            "What the verdict and the gate go by: by default f1 given thresholds or labels, and "
            "otherwise average_precision. If repeated, all are gated and the first gives the "
            "verdict.",
            repeatable=True,
        ),
        Option(
            "--max-drop AMOUNT",
            "Exit 1 if a metric is shown to drop by more than this, overall or in a slice.",
            convert=share,
        ),
        Option("--strict", "Exit 1 also if the gate is inconclusive."),
        *_SHARED,
        Option(
            "--column-per-model",
            "Read a repeated --score or --predicted as one column for each model, not for each "
            "class.",
            COLUMNS,
        ),
    ],
)
def compare(**options: Any) -> ReadyToRun:
    """Say which model is better, and where. The first is the baseline.

    Each file is a model. Given one file, each --score or --predicted column is. Repeated columns
    that every file has are for classes, as in evaluate; otherwise each is its own file's.

    \b
      cutline compare old.csv new.csv --id id
      cutline compare preds.csv --score old --score new
      cutline compare old.csv new.csv --score old --score new --column-per-model
      cutline compare old.csv new.csv --id id --truth-file labels.csv
      cutline compare old.csv new.csv --id id --cut cut.json --by country \\
          --metric recall --max-drop 0.02 --markdown
    """
    return _job("compare", options)


@app.command(
    cls=Command,
    short_help="Say which rows to label, where labels are few.",
    epilog=_FILES,
    params=[
        INPUT,
        Option("--size N", "How many rows to label.", convert=int),
        Option("--width WIDTH", "Or how wide the interval should be, end to end.", convert=share),
        Option(
            "--threshold NUMBER",
            "Where the model will be cut; for two, perhaps repeated. Without, the labels serve the "
            "whole curve.",
            repeatable=True,
        ),
        Option("--cut FILE", "A saved cut, in place of a threshold.", repeatable=True),
        Option(
            "--metric NAME",
            "What to narrow most: with a threshold f1 or another count metric, and otherwise "
            "average_precision or roc_auc.",
        ),
        Option(
            "--prevalence SHARE",
            "A rough guess at the share of positives. It only steers the labels.",
            convert=share,
        ),
        Option("--seed N", "Draw other rows. By default 0.", convert=int),
        CONFIDENCE,
        Option(
            "--score COLUMN",
            "The model's score. Found by itself if it has a usual name. Give two to aim at the "
            "difference between two models.",
            COLUMNS,
            repeatable=True,
        ),
        Option(
            "--guide COLUMN",
            "A better guess at the truth: a stronger model's score, or a yes or no.",
            COLUMNS,
        ),
        Option("--id COLUMN", "What identifies a row. By default a column called id.", COLUMNS),
        Option(
            "--show COLUMN",
            "What a person needs to see to label a row. May be repeated.",
            COLUMNS,
            repeatable=True,
        ),
        *picked(SOURCE, "sheet", "encoding"),
        *RUNNING,
        Option("-o/--output FILE", "Write the rows as CSV, with a label column to fill.", OUTPUT),
        *picked(SHOWING, "json", "markdown"),
    ],
)
def sample(**options: Any) -> ReadyToRun:
    """Draw the unlabelled rows whose labels will say the most about a binary classifier.

    Fill in the file's label column, and give it to evaluate, choose or compare as it is.

    \b
      cutline sample scores.csv --size 1000 --threshold 0.8 -o to_label.csv
      cutline sample scores.csv --width 0.2 --metric precision --threshold 0.8
      cutline sample preds.csv --size 500 --score old --score new --show country
    """
    return _job("sample", options)


@app.command(cls=Command, short_help="See it at work on handwritten digits.", params=[*SHOWING])
def demo(**options: Any) -> ReadyToRun:
    """See cutline at work on 450 handwritten digits: is each one a nine?

    \b
      cutline demo
      cutline demo --html report.html
    """
    return _job("demo", options)
