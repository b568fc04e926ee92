"""How good is this classifier?"""

from collections.abc import Sequence
from typing import Any

from cutline.analysis.deciding import GivenRule, decide, for_cuts
from cutline.analysis.measures.job import Job
from cutline.analysis.measures.options import Options, metric_names
from cutline.analysis.measures.requirements import parse_requirements
from cutline.analysis.mistakes.picking import check_wanted, mistakes_of
from cutline.analysis.results.cut import Cut
from cutline.analysis.results.report import Report
from cutline.analysis.results.threshold_table import write_table
from cutline.analysis.rows.subjects import Subject, open_data
from cutline.analysis.sections.mistaken_rows import MistakesSection
from cutline.analysis.sections.registry import findings_of
from cutline.analysis.sections.section import Findings
from cutline.analysis.sections.slices import SlicesSection
from cutline.analysis.sections.weak_spots import WeakSpotsSection
from cutline.errors import InputError
from cutline.formulas.names import lookup
from cutline.sources.request import Request
from cutline.types import FilePath


def evaluate(
    predictions: Subject,
    /,
    *,
    threshold: GivenRule = None,
    by: Any = None,
    scan: Any = False,
    metric: str | Sequence[str] | None = None,
    beta: float | None = None,
    require: str | Sequence[str] | None = None,
    strict: bool = False,
    confidence: float | None = 0.95,
    table: FilePath | None = None,
    mistakes: int | None = None,
    show: Any = None,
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
            All that a `Cut` promised is checked again.
        by: Columns to slice by: a name, a list of names, an array, or a mapping of arrays.
            "amount:10" is deciles, "time:week" periods, and "country+channel" crosses two.
        scan: Search these columns, alone and in pairs, for the report's `weak_spots`. True takes
            all that have no role, other than ids, free text and copies of the truth or the score.
            So does a data frame or a mapping of arrays, of its own columns.
        metric: One or more to report. The first ranks the slices; by default F1, or macro F1.
        beta: Also report the F-score that counts recall this many times as much as precision.
        require: Requirements such as "recall >= 0.9". The report is true only if the one-sided
            bound clears every one, and no slice is shown to miss one.
        strict: Every slice must show the requirements too, and a cut's count among them.
        confidence: The level of the intervals, or None for no intervals.
        table: A CSV file to write, with the counts and metrics at every distinct score.
        mistakes: List this many wrong rows: the most confident of each kind, or where a `Cut` has
            costs or the rows have weights, the costliest.
        show: Columns to show beside them, verbatim: a name, a list of names or a mapping of arrays.
        memory_limit: In bytes, or as text such as "2GB". Larger inputs are sorted on disk.
        scheduler: The address of a Dask scheduler whose workers can read the files.
        progress: Show a progress bar for a long run on a terminal.
    """
    check_wanted(mistakes, show)
    required = parse_requirements(require)
    promises = threshold.promises() if isinstance(threshold, Cut) else []
    limits = [limit for promise in promises[:1] for limit in promise.goal.limits]
    if strict and not required and not limits:
        raise InputError(
            "strict (--strict) has no requirement to check. Add one with require= (--require), "
            "or leave it out."
        )
    if (
        strict
        and isinstance(threshold, Cut)
        and not (threshold.labels or threshold.goal.grouped_by)
    ):
        required = tuple(dict.fromkeys([*required, *limits]))
    if beta is None and any(limit.metric == "fbeta" for limit in limits):
        beta = promises[0].goal.beta
    options = Options.of(confidence, beta, metric_names(metric), required, strict).scanning(scan)
    request = Request(memory_limit, scheduler, progress, by, show=show)._replace(
        scan=scan if options.scan else None,
        amounts=promises[0].goal.cost_columns if promises else {},
        judged=[0] if required or any(each.goal.binds for each in promises) else [],
        identify=mistakes is not None,
    )
    with open_data([predictions], for_cuts(request, [threshold], to_recheck=True)) as data:
        job = Job(data, decide(data, threshold), options, promises)
        at_threshold = any(lookup(wanted.metric).needs == "answers" for wanted in required)
        if at_threshold and job.decision.origin == "best_f1":
            raise InputError(
                "A requirement cannot be checked at a threshold tuned on the same rows. "
                "Give the threshold with threshold= (--threshold or --cut)."
            )
        if table is not None:
            write_table(data, table)
        card, sections = findings_of(job)
        wrong = None
        if mistakes is not None:
            listed = mistakes_of(
                data, mistakes, job.decision, promises[0].goal if promises else None
            )
            wrong = MistakesSection(card, listed)
        # Weak spots take a line each, so they go ahead of what may run for screens.
        further = WeakSpotsSection.of(job, card), wrong, SlicesSection.of(job, card)
        return Report(Findings(card, (*sections, *filter(None, further))))
