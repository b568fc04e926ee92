"""The commands and their help. The library is imported only when one runs, so --help is quick."""

import sys
from pathlib import Path
from typing import Any

import click

import cutline
from cutline.cli.options import (
    BETA,
    BY,
    CONFIDENCE,
    INPUT,
    OUTPUT,
    RUNNING,
    SHOWING,
    SOURCE,
    TABLE,
    Command,
    Option,
    share,
)

NOT_MET = 1
INTERRUPTED = 130

_SHARED = [BETA, CONFIDENCE, *SOURCE, *RUNNING, *SHOWING]
_FILES = (
    "FILE is CSV, TSV, gzip, Parquet, JSON Lines or xlsx; a folder; a pattern; or - for standard "
    "input."
)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(cutline.__version__, message="cutline %(version)s")
def app() -> None:
    """How good is your classifier, and where should its threshold be? Start with: cutline demo

    Exit status: 0 done, 1 a requirement or gate is not met, 2 bad input.
    """


def _run(name: str, options: dict[str, Any]) -> None:
    try:
        from cutline.cli import jobs

        met = getattr(jobs, name)(**options)
    except KeyboardInterrupt:
        # Click would exit with 1, which here means that a requirement is not met.
        sys.exit(INTERRUPTED)
    sys.exit(0 if met else NOT_MET)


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
            multiple=True,
        ),
        Option(
            "--cut FILE",
            "Recheck a saved cut. Exit 1 if these rows refute what it certified.",
            type=Path,
            multiple=True,
        ),
        Option(
            "--require RULE",
            "Exit 1 unless the one-sided bound clears this, as in 'recall>=0.9'. May be repeated.",
            multiple=True,
        ),
        BY,
        Option("--metric NAME", "Rank slices by this metric, and not by F1."),
        *_SHARED,
        TABLE,
    ],
)
def evaluate(**options: Any) -> None:
    """Measure a classifier: the confusion matrix, and every metric with an interval.

    \b
      cutline evaluate preds.csv
      cutline evaluate preds.csv --truth kind --score p --positive spam
      cutline evaluate preds.csv --threshold 0.3 --by country --html report.html
      cutline evaluate new.csv --cut cut.json --require 'recall>=0.9'
      cutline evaluate pets.csv --score cat --score dog --score bird=p_bird
    """
    _run("evaluate", options)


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
            multiple=True,
        ),
        Option("--no-guarantee", "Meet the requirements on these rows only."),
        Option("--cost-fp COST", "What a false positive costs: a number or a column."),
        Option("--cost-fn COST", "What a false negative costs: a number or a column."),
        Option(
            "--budget ROWS",
            "Flag at most this many rows (counted by weight), or a share such as 5%.",
        ),
        *_SHARED,
        TABLE,
        Option("-o/--output FILE", "Save the cut as JSON.", OUTPUT, Path),
    ],
)
def choose(**options: Any) -> None:
    """Find the best threshold, exactly, or one that is certified to hold on new data.

    \b
      cutline choose preds.csv
      cutline choose preds.csv --metric mcc --table thresholds.csv
      cutline choose preds.csv --require 'precision>=0.9' -o cut.json
      cutline choose preds.csv --cost-fp 5 --cost-fn amount --budget 2%
    """
    _run("choose", options)


@app.command(
    cls=Command,
    short_help="Say which model is better, and where.",
    epilog=_FILES,
    params=[
        INPUT,
        Option(
            "--threshold NUMBER", "One for all the models, or repeated for each.", multiple=True
        ),
        Option(
            "--cut FILE",
            "A saved cut for all the models, or repeated for each.",
            type=Path,
            multiple=True,
        ),
        BY,
        Option(
            "--metric NAME",
            "What the verdict and the gate go by: by default f1 given thresholds or labels, and "
            "otherwise average_precision.",
        ),
        Option(
            "--max-drop AMOUNT",
            "Exit 1 if the metric is shown to drop by more than this, overall or in a slice.",
            type=share,
        ),
        Option("--strict", "Exit 1 also if the gate is inconclusive."),
        *_SHARED,
    ],
)
def compare(**options: Any) -> None:
    """Say which model is better, and where. The first is the baseline.

    Each file is a model. Given one file, each --score or --predicted column is.

    \b
      cutline compare old.csv new.csv --id id
      cutline compare preds.csv --score old --score new
      cutline compare old.csv new.csv --id id --truth-file labels.csv
      cutline compare old.csv new.csv --id id --cut cut.json --by country \\
          --metric recall --max-drop 0.02 --markdown
    """
    _run("compare", options)


@app.command(cls=Command, short_help="See it at work on handwritten digits.", params=[*SHOWING])
def demo(**options: Any) -> None:
    """See cutline at work on 450 handwritten digits: is each one a nine?

    \b
      cutline demo
      cutline demo --html report.html
    """
    _run("demo", options)
