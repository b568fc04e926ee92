"""How good is this classifier?"""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

from cutline.analysis.deciding import Threshold, decide, note_sampling, positive_of
from cutline.analysis.measures import Settings, check_metric, is_area, main_metric, metric_name
from cutline.analysis.reporting import report_on
from cutline.analysis.requirements import Requirement, parse_requirements
from cutline.analysis.results.cut import Cut
from cutline.analysis.results.report import Check, Report
from cutline.analysis.scorecard import scorecard
from cutline.analysis.study import Decision, Study, Subject, open_study
from cutline.errors import InputError
from cutline.render.spreadsheet import write_csv
from cutline.summaries.curve import threshold_table
from cutline.types import FilePath
from cutline.uncertainty.paired import Status


def evaluate(
    predictions: Subject,
    /,
    *,
    threshold: Threshold = None,
    by: Any = None,
    metric: str | None = None,
    beta: float | None = None,
    require: str | Sequence[str] | None = None,
    confidence: float | None = 0.95,
    table: FilePath | None = None,
    memory_limit: int | str | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Report:
    """Measure a classifier: its confusion matrix, and every metric with an interval.

    Args:
        predictions: `Predictions`, or a `Curve` or `Confusion` added up from batches.
        threshold: Rows with a score of at least this are flagged. It may be a `Cut`, or one
            number per label. By default, predicted labels are used if there are any, scores
            within [0, 1] are cut at 0.5, and other scores are cut where F1 is best.
        by: Columns to slice by: a name, a list of names, an array, or a mapping of arrays.
        metric: What slices are ranked by, worst first. By default F1, or macro F1.
        beta: Also report the F-score that counts recall this many times as much as precision.
        require: Requirements such as "recall >= 0.9". `Report.passed` says whether the one-sided
            bound clears every one.
        confidence: The level of the intervals, or None for no intervals.
        table: A CSV file to write, with the counts and metrics at every distinct score.
        memory_limit: In bytes, or as text such as "2GB". Larger inputs are sorted on disk.
        scheduler: The address of a Dask scheduler whose workers can read the files.
        progress: Show a progress bar for a long run on a terminal.
    """
    required = parse_requirements(require)
    cut = threshold if isinstance(threshold, Cut) else None
    promised = cut.goal.requirements if cut and cut.certified and not cut.labels else ()
    metric = metric_name(metric)
    named = [metric, *(requirement.metric for requirement in (*required, *promised))]
    settings = Settings(confidence, beta, tuple(filter(None, named)))
    running = {"memory_limit": memory_limit, "scheduler": scheduler, "progress": progress}
    with open_study(predictions, by=by, positive=positive_of(threshold), **running) as study:
        note_sampling(study, threshold)
        decision, rule = decide(study, threshold)
        if rule == "best_f1" and not all(is_area(wanted.metric) for wanted in required):
            raise InputError(
                "A requirement cannot be checked at a threshold tuned on the same rows. "
                "Give the threshold with threshold= (--threshold or --cut)."
            )
        report = report_on(study, decision, rule, settings, metric or main_metric(study.layout))
        checks = _checks(study, decision, settings, report, required, promised)
        if table is not None:
            write_table(study, table)
    return dataclasses.replace(report, checks=checks)


def write_table(study: Study, path: FilePath) -> None:
    if study.layout.task != "binary" or study.layout.models[0].score_range is None:
        raise InputError(
            "A threshold table needs one column of scores. Name it with score= (--score), "
            "and with many classes name one with positive= (--positive)."
        )
    write_csv(path, study.ranking().pieces.map(threshold_table))


def _checks(
    study: Study,
    decision: Decision,
    settings: Settings,
    report: Report,
    required: Sequence[Requirement],
    promised: Sequence[Requirement],
) -> tuple[Check, ...]:
    if not required and not promised:
        return ()
    one_sided = dataclasses.replace(settings, one_sided=True)
    bounds = scorecard(study, decision, one_sided, None).metrics
    checks = []
    for requirement in dict.fromkeys([*required, *promised]):
        check_metric(requirement.metric, [*report.metrics], study.layout)
        value, low, high, _ = (float(column[0]) for column in bounds[requirement.metric])
        if settings.confidence is None:
            low = high = value
        worst, best = (low, high) if requirement.at_least else (high, low)
        met, possible = requirement.met_by(worst), requirement.met_by(best) or math.isnan(value)
        status: Status = "pass" if met else "inconclusive" if possible else "fail"
        checks.append(Check(str(requirement), value, worst, status, requirement in required))
    return tuple(checks)
