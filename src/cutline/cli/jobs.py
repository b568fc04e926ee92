"""What each command does. Each returns whether its requirements were met."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cutline
from cutline.cli import streams
from cutline.cli.arguments import Model, models_to_compare, number_or_text, thresholds
from cutline.cli.options import SHOWING, SOURCE, take
from cutline.cli.showing import Showing


def evaluate(
    files: Sequence[str], threshold: Sequence[str], cut: Sequence[Path], **options: Any
) -> bool:
    model, showing = Model(files, take(options, SOURCE)), Showing(**take(options, SHOWING))
    showing.check([*model.inputs(), *cut], options["table"])
    options |= {"threshold": thresholds(threshold, cut, 1), "by": list(options["by"]) or None}
    report = cutline.evaluate(model.predictions(), progress=True, **options)
    showing.show(report, [model.command(report.positive, options)])
    return report.passed


def choose(files: Sequence[str], no_guarantee: bool, output: Path | None, **options: Any) -> bool:
    model, showing = Model(files, take(options, SOURCE)), Showing(**take(options, SHOWING))
    showing.check(model.inputs(), options["table"], output)
    options |= {cost: number_or_text(options[cost]) for cost in ("cost_fp", "cost_fn")}
    options |= {"confidence": None} if no_guarantee else {}
    cut = cutline.choose(model.predictions(), progress=True, **options)
    if output is not None and cut.threshold is not None:
        cut.save(output)
    showing.show(cut, [model.command(cut.positive, options)])
    if output is not None and cut.threshold is None:
        streams.remark("Note", f"There is no cut to save, so {str(output)!r} was not written.")
    return cut.threshold is not None


def compare(
    files: Sequence[str],
    threshold: Sequence[str],
    cut: Sequence[Path],
    strict: bool,
    **options: Any,
) -> bool:
    if strict and options["max_drop"] is None:
        raise cutline.InputError("--strict is for a gate. Add --max-drop, such as --max-drop 0.02.")
    models = models_to_compare(files, take(options, SOURCE))
    showing = Showing(**take(options, SHOWING))
    showing.check([*cut, *(path for model in models for path in model.inputs())])
    options |= {
        "threshold": thresholds(threshold, cut, len(models)),
        "by": list(options["by"]) or None,
    }
    result = cutline.compare(*(model.predictions() for model in models), progress=True, **options)
    showing.show(result, [model.command(result.baseline.positive, options) for model in models])
    gate = result.gate
    return gate is None or not (gate.failed or (strict and gate.undecided))


def demo(**options: Any) -> bool:
    """Evaluate at a threshold, move it, then choose it."""
    from cutline.cli.tour import trade_off

    showing, path = Showing(**options), cutline.demo_file()
    showing.check([path])
    digits = cutline.Predictions(path, name="Handwritten nines")
    command = f"cutline evaluate {shlex.quote(str(path))} --threshold {{}}"
    showing.show(cutline.evaluate(digits, threshold=0), [command])
    if not showing.json:
        streams.emit("\n" + showing.text_of(trade_off(digits)))
    return True
