"""The commands. Each imports the library when it runs, so that --help is quick."""

from pathlib import Path
from typing import Annotated

import typer

import cutline
from cutline.cli.options import (
    OUTPUT,
    Beta,
    By,
    Confidence,
    Files,
    Running,
    Showing,
    Source,
    Table,
    option,
    with_shared_options,
)

NOT_MET = 1

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"cutline {cutline.__version__}")
        raise typer.Exit


@app.callback()
def overview(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_print_version)
    ] = False,
) -> None:
    """How good is your classifier, and where should its threshold be? Start with `cutline demo`.

    Exit status: 0 done, 1 a requirement or gate is not met, 2 bad input.
    """


@app.command()
@with_shared_options
def evaluate(
    files: Files,
    *,
    threshold: Annotated[
        str | None,
        option(
            None,
            "NUMBER",
            "Flag rows with at least this score. By default 0.5 for scores in [0, 1], and "
            "otherwise the best F1.",
        ),
    ] = None,
    cut: Annotated[Path | None, option(None, "FILE", "Recheck a saved cut on these rows.")] = None,
    require: Annotated[
        list[str] | None,
        option(
            None,
            "RULE",
            "Exit 1 unless the one-sided bound clears this, as in 'recall>=0.9'. May be repeated.",
        ),
    ] = None,
    by: By = None,
    metric: Annotated[str | None, option(None, "NAME", "Rank slices by this metric (f1).")] = None,
    beta: Beta = None,
    confidence: Confidence = 0.95,
    source: Source,
    running: Running,
    showing: Showing,
    table: Table = None,
) -> None:
    """Measure a classifier: the confusion matrix, and every metric with an interval.

    ```
    cutline evaluate preds.csv
    cutline evaluate preds.csv --truth kind --score p --positive spam
    cutline evaluate preds.csv --threshold 0.3 --by country --html report.html
    cutline evaluate new.csv --cut cut.json --require 'recall>=0.9'
    cutline evaluate pets.csv --score cat --score dog --score bird=p_bird
    ```
    """
    from cutline.cli.arguments import Model, thresholds
    from cutline.cli.showing import check_outputs, show

    check_outputs(showing, [*files, source.truth_file, cut], table)
    model = Model(files, source)
    given = thresholds([threshold] if threshold is not None else [], [cut] if cut else [])
    report = cutline.evaluate(
        model.predictions(),
        threshold=given[0] if given else None,
        by=by,
        metric=metric,
        beta=beta,
        require=require,
        confidence=confidence,
        table=table,
        **running.keywords(),
    )
    show(report, showing, [model.command(report.positive)])
    if not report.passed:
        raise typer.Exit(NOT_MET)


@app.command()
@with_shared_options
def choose(
    files: Files,
    *,
    metric: Annotated[
        str | None,
        option(
            None,
            "NAME",
            "What to optimise: f1 (the default), mcc, youden or another count metric; "
            "break_even; or knee.",
        ),
    ] = None,
    beta: Beta = None,
    require: Annotated[
        list[str] | None,
        option(
            None,
            "RULE",
            "Certify this, as in 'precision>=0.9', 'recall>=0.95' or 'fpr<=0.01'. May be repeated.",
        ),
    ] = None,
    confidence: Confidence = 0.95,
    no_guarantee: Annotated[
        bool, option(None, None, "Meet the requirements on these rows only.", "--no-guarantee")
    ] = False,
    cost_fp: Annotated[
        str | None, option(None, "COST", "What a false positive costs: a number or a column.")
    ] = None,
    cost_fn: Annotated[
        str | None, option(None, "COST", "What a false negative costs: a number or a column.")
    ] = None,
    budget: Annotated[
        str | None, option(None, "ROWS", "Flag at most this many rows, or a share such as 5%.")
    ] = None,
    source: Source,
    running: Running,
    output: Annotated[
        Path | None, option(OUTPUT, "FILE", "Save the cut as JSON.", "--output", "-o")
    ] = None,
    showing: Showing,
    table: Table = None,
) -> None:
    """Find the best threshold, exactly, or one that is certified to hold on new data.

    ```
    cutline choose preds.csv
    cutline choose preds.csv --metric mcc --table thresholds.csv
    cutline choose preds.csv --require 'precision>=0.9' -o cut.json
    cutline choose preds.csv --cost-fp 5 --cost-fn amount --budget 2%
    ```
    """
    from cutline.cli.arguments import Model, number_or_text
    from cutline.cli.showing import check_outputs, note, show

    check_outputs(showing, [*files, source.truth_file], table, output)
    model = Model(files, source)
    cut = cutline.choose(
        model.predictions(),
        metric,
        beta=beta,
        require=require,
        cost_fp=number_or_text(cost_fp),
        cost_fn=number_or_text(cost_fn),
        budget=budget,
        confidence=None if no_guarantee else confidence,
        table=table,
        **running.keywords(),
    )
    if output is not None and cut.threshold is not None:
        cut.save(output)
    show(cut, showing, [model.command(cut.positive)])
    if cut.threshold is None:
        if output is not None:
            note(f"There is no cut to save, so {str(output)!r} was not written.")
        raise typer.Exit(NOT_MET)


@app.command()
@with_shared_options
def compare(
    files: Files,
    *,
    threshold: Annotated[
        list[str] | None, option(None, "NUMBER", "One for all the models, or repeated for each.")
    ] = None,
    cut: Annotated[
        list[Path] | None,
        option(None, "FILE", "A saved cut for all the models, or repeated for each."),
    ] = None,
    by: By = None,
    metric: Annotated[
        str | None,
        option(
            None,
            "NAME",
            "What the verdict and the gate go by. By default average_precision, or f1 given a "
            "threshold.",
        ),
    ] = None,
    max_drop: Annotated[
        float | None,
        option(
            None,
            "AMOUNT",
            "Exit 1 if the metric is shown to drop by more than this, overall or in a slice.",
        ),
    ] = None,
    strict: Annotated[
        bool, option(None, None, "Exit 1 also if the gate is inconclusive.", "--strict")
    ] = False,
    beta: Beta = None,
    confidence: Confidence = 0.95,
    source: Source,
    running: Running,
    showing: Showing,
) -> None:
    """Say which model is better, and where. The first is the baseline.

    Each file is a model. Given one file, each --score or --predicted column is.

    ```
    cutline compare old.csv new.csv --id id
    cutline compare preds.csv --score old --score new
    cutline compare old.csv new.csv --id id --truth-file labels.csv
    cutline compare old.csv new.csv --id id --cut cut.json --by country \\
        --metric recall --max-drop 0.02 --markdown
    ```
    """
    from cutline.cli.arguments import models_to_compare, thresholds
    from cutline.cli.showing import check_outputs, show

    check_outputs(showing, [*files, source.truth_file, *(cut or [])])
    if strict and max_drop is None:
        raise cutline.InputError("--strict is for a gate. Add --max-drop, such as --max-drop 0.02.")
    models = models_to_compare(files, source)
    given = thresholds(threshold or [], cut or []) or [None]
    comparison = cutline.compare(
        *(model.predictions() for model in models),
        threshold=given[0] if len(given) == 1 else given,
        by=by,
        metric=metric,
        beta=beta,
        max_drop=max_drop,
        confidence=confidence,
        **running.keywords(),
    )
    show(comparison, showing, [model.command(comparison.baseline.positive) for model in models])
    gate = comparison.gate
    if gate and (gate.failed or (strict and gate.undecided)):
        raise typer.Exit(NOT_MET)


@app.command()
@with_shared_options
def demo(*, showing: Showing) -> None:
    """See cutline at work on 450 handwritten digits: is each one a nine?

    ```
    cutline demo
    cutline demo --html report.html
    ```
    """
    from cutline.cli.demo import run

    run(showing)
