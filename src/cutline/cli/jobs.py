"""What each command does with the options that were given. Each returns whether it passed."""

import shlex
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import cutline
from cutline.cli.arguments import number_or_text, one_or_many, thresholds
from cutline.cli.matrix import read_matrix
from cutline.cli.models import Lineup, ModelOptions
from cutline.cli.options import SHOWING, SOURCE, take
from cutline.cli.showing import Showing
from cutline.cli.streams import emit, remark
from cutline.errors import InputError, as_typed


def evaluate(
    files: Sequence[str],
    threshold: str | None = None,
    cut: str | None = None,
    matrix: bool = False,
    save_mistakes: str | None = None,
    **options: Any,
) -> bool:
    _check_mistakes_are_listed(save_mistakes, options)
    if matrix and "mistakes" in options:
        raise InputError("--mistakes needs the rows, and a --matrix has only their counts.")
    model, showing = ModelOptions(files, take(options, SOURCE)), Showing(**take(options, SHOWING))
    cuts = [cut] if cut else []
    showing.check([*model.inputs(), *cuts], table=options.get("table"), mistakes=save_mistakes)
    options |= _lists(options) | {"threshold": thresholds([threshold] if threshold else [], cuts)}
    model = model if matrix else model.with_columns_of(options["threshold"])
    report = cutline.evaluate(
        read_matrix(*model) if matrix else model.predictions(), progress=True, **options
    )
    if save_mistakes is not None and report.mistakes is not None:
        report.mistakes.save(save_mistakes)
    showing.show(report, [model.command(report.positive, options)])
    return report.passed


def choose(
    files: Sequence[str], no_guarantee: bool = False, output: str | None = None, **options: Any
) -> bool:
    if no_guarantee:
        _check_guarantee_is_waivable(options)
        options["confidence"] = None
    model, showing = ModelOptions(files, take(options, SOURCE)), Showing(**take(options, SHOWING))
    showing.check(model.inputs(), table=options.get("table"), cut=output)
    options |= {cost: number_or_text(options[cost]) for cost in {"cost_fp", "cost_fn"} & {*options}}
    options |= {"by": one_or_many(options["by"])} if "by" in options else {}
    cut = cutline.choose(model.predictions(), progress=True, **options)
    if output is not None and cut:
        cut.save(output)
    showing.show(cut, [model.command(cut.positive, options)])
    if output is not None and not cut:
        remark("Note", f"There is no cut to save, so {output!r} was not written.")
    return bool(cut)


def compare(
    files: Sequence[str],
    threshold: Sequence[str] = (),
    cut: Sequence[str] = (),
    strict: bool = False,
    column_per_model: bool = False,
    save_mistakes: str | None = None,
    **options: Any,
) -> bool:
    _check_mistakes_are_listed(save_mistakes, options)
    if strict and "max_drop" not in options:
        raise InputError("--strict is for a gate. Add --max-drop, such as --max-drop 0.02.")
    typed, showing = ModelOptions(files, take(options, SOURCE)), Showing(**take(options, SHOWING))
    showing.check([*typed.inputs(), *cut], mistakes=save_mistakes)
    options |= _lists(options) | {"threshold": thresholds(threshold, cut)}
    lineup = Lineup.of(typed, column_per_model)
    rules = options["threshold"] if cut[1:] else [options["threshold"]]
    models = [*map(ModelOptions.with_columns_of, lineup.models(), cycle(rules))]
    predictions = [model.predictions() for model in models]
    with lineup.offering_both_readings():
        result = cutline.compare(*predictions, progress=True, **options)
    lineup.check_reading(result.baseline.labels)
    if save_mistakes is not None and result.mistakes is not None:
        result.mistakes.save(save_mistakes)
    showing.show(result, [model.command(result.baseline.positive, options) for model in models])
    return bool(result) if strict else result.gate is None or not result.gate.failed


def sample(
    files: Sequence[str],
    threshold: Sequence[str] = (),
    cut: Sequence[str] = (),
    output: str | None = None,
    **options: Any,
) -> bool:
    from cutline.analysis.results.labelling_file import check_labelling_file

    showing = Showing(**take(options, SHOWING))
    showing.check(inputs := [*ModelOptions(files, {}).inputs(), *cut])
    if output is not None:
        check_labelling_file(output, inputs)
    at = thresholds(threshold, cut)
    plan = cutline.sample(one_or_many(files), threshold=at, progress=True, **options)
    if output is not None:
        plan.save(output)
    showing.print(plan)
    if output is None:
        remark("Note", "To write the rows that are to be labelled, add -o to_label.csv.")
    else:
        verb, models = ("compare", plan.models) if plan.models[1:] else ("evaluate", None)
        given = as_typed({"score": models, "threshold": threshold, "cut": cut})
        command = shlex.join(["cutline", verb, output, *given])
        remark("Note", f"Fill in the label column from the top down, then run: {command}")
    return True


def demo(**options: Any) -> bool:
    """Evaluate at a threshold, move it, then choose it."""
    from cutline.cli.tour import trade_off

    showing, path = Showing(**options), cutline.demo_file()
    showing.check([path])
    digits = cutline.Predictions(path, name="Handwritten nines")
    command = f"cutline evaluate {shlex.quote(str(path))} --threshold {{}}"
    showing.show(cutline.evaluate(digits, threshold=0), [command])
    if not showing.json:
        emit("\n" + showing.text_of(trade_off(digits)))
    return True


def _lists(options: dict[str, Any]) -> dict[str, Any]:
    lists: dict[str, Any]
    lists = {name: one_or_many(options[name]) for name in ("by", "metric") if name in options}
    if "*" in (scanned := options.get("scan", ())) and len(set(scanned)) > 1:
        raise InputError("Give --scan alone for all the columns, or with a column each time.")
    return lists | {"scan": True} if "*" in scanned else lists


def _check_mistakes_are_listed(path: str | None, options: dict[str, Any]) -> None:
    if path is not None and "mistakes" not in options:
        raise InputError("--save-mistakes needs to know how many. Add --mistakes 100, for example.")


def _check_guarantee_is_waivable(options: dict[str, Any]) -> None:
    if "confidence" in options:
        raise InputError("Give --no-guarantee or --confidence, not both.")
    budget = number_or_text(options.get("budget", "1"))
    is_share = isinstance(budget, str) or 0 < budget < 1
    if "require" not in options and not is_share:
        raise InputError(
            "--no-guarantee is for --require, or for a share as --budget. Add one, or leave it out."
        )
