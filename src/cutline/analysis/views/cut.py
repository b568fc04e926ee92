"""How a `Cut` reads."""

from collections.abc import Iterator, Sequence

from cutline.analysis.goal import Goal
from cutline.analysis.results.cut import Cut
from cutline.analysis.views import pictures
from cutline.analysis.views import report as report_view
from cutline.analysis.views.wording import (
    SHOWN,
    amount,
    counted,
    describe_rows,
    finding,
    in_a_sentence,
    joined,
    level,
    matrix_of,
    metric_table,
    metric_title,
    number,
    percent,
    table,
    title_of,
    worst_of,
)
from cutline.render.charts import Chart, CostChart, Point
from cutline.render.document import Block, Document
from cutline.render.page import Slider
from cutline.summaries.outline import Outline
from cutline.summaries.ranking import Ranking
from cutline.summaries.search import counts_at
from cutline.summaries.thresholds import threshold_text

_AIMS = {
    "cost": "the least cost",
    "knee": "the knee of the PR curve",
    "break_even": "precision closest to recall",
    "most_recall": "the most recall",
    "fewest_false_alarms": "the fewest false alarms",
}


def document(cut: Cut) -> Document:
    report = cut.report
    if report is None:
        return _saved(cut)
    title, notes = describe_rows(report), report_view.notes(report)
    if cut.goal.budget is not None and report.total_weight != report.rows:
        notes.append("The budget counts rows by their weight.")
    if cut.thinned:
        notes.append(
            "Because of the units or unequal weights, the guarantee rests on a seeded random draw "
            "of independent rows. It is valid, but needs more data than plain rows would."
        )
    if cut.labels:
        return _per_label(cut, title, notes)
    if cut.threshold is None:
        return Document(title, _refusal(cut), [*_shortfall(cut)], notes, "bad")
    headline = f"Cut at {threshold_text(cut.threshold)} for {aim(cut.goal)}. It {finding(report)}."
    blocks: list[Block] = [
        *_assurances(cut),
        matrix_of(report),
        metric_table(cut.metrics, report.context),
    ]
    return Document(title, headline, blocks, notes, "good" if cut.certified else "plain")


def charts(cut: Cut) -> dict[str, Chart]:
    if cut.report is None:
        return {}
    if cut.labels:
        return report_view.charts(cut.report) if cut.threshold is not None else {}
    if cut.threshold is None:
        return pictures.curve_charts(cut.report, marked=False)
    found = report_view.charts(cut.report)
    found = {"thresholds": found["thresholds"]} | found
    if cut.goal.objective == "cost" and cut.searched is not None:
        found = {"cost": _cost_chart(cut, cut.searched)} | found
    return found


def sliders(cut: Cut, commands: Sequence[str]) -> list[Slider]:
    return (
        []
        if cut.report is None or cut.threshold is None
        else pictures.slider_of(cut.report, commands)
    )


def aim(goal: Goal) -> str:
    """The goal in words, as in "the most recall with precision >= 0.9"."""
    metric = goal.metric
    sought = (
        f"the best {in_a_sentence(metric.title)}"
        if metric
        else _AIMS.get(goal.objective, "its goal")
    )
    return f"{sought} with {limits}" if (limits := _limits(goal)) else sought


def _limits(goal: Goal) -> str:
    limits = list(goal.require)
    if isinstance(goal.budget, int):
        limits.append(f"at most {counted(goal.budget, 'row')} flagged")
    elif goal.budget is not None:
        limits.append(f"at most {100 * goal.budget:.10g}% of rows flagged")
    return joined(limits)


def _assurances(cut: Cut) -> Iterator[str]:
    goal = cut.goal
    if cut.certified:
        yield (
            f"Certified: with {level(goal.confidence)} confidence, this threshold gives "
            f"{joined(goal.require)} on new rows from the same population."
        )
    elif goal.require:
        yield (
            "Not certified: on new rows, a threshold that only just qualifies misses half the time."
        )
    if cut.cost is not None and cut.counts is not None:
        share = (cut.counts.tp + cut.counts.fp) / sum(cut.counts)
        expected = (
            f" Expect about {amount(cut.expected['cost'])} on as many new rows (cross-fitted)."
        )
        yield (
            f"It flags {percent(share)} of the rows, at a total cost of "
            f"{amount(cut.cost)}.{expected}"
        )
    elif cut.report is not None:
        for name, value in cut.expected.items():
            yield (
                f"{title_of(name, cut.report.context)} is {number(cut[name].value)} on the rows "
                "it was "
                f"tuned on. Expect about {number(value)} on new rows (cross-fitted)."
            )


def _refusal(cut: Cut) -> str:
    goal = cut.goal
    if goal.objective == "knee":
        return (
            "No threshold: this PR curve has no sharp knee. Choose by a metric, a requirement or "
            "costs."
        )
    if goal.certifies:
        return (
            f"No threshold: these rows cannot certify {_limits(goal)} at {level(goal.confidence)} "
            "confidence."
        )
    return f"No threshold gives {_limits(goal) or aim(goal)} on these rows."


def _shortfall(cut: Cut) -> Iterator[str]:
    if cut.shortfall is None or not cut.goal.certifies:
        return
    certifiable, more_rows, guess = cut.shortfall
    if certifiable:
        yield f"They can certify {', or '.join(certifiable)}."
    else:
        yield "They cannot certify a lower target either."
    if more_rows:
        units = cut.report is not None and cut.report.context.layout.units is not None
        more = f"{more_rows:,} more rows{' from new units' if units else ''}"
        yield f"It would take roughly {more}, if the model does as well on those."
    elif guess is None:
        yield "No threshold meets it even on these rows, so more rows like them would not help."
    else:
        yield "These rows meet it too narrowly for any likely number of further rows to help."
    if guess is not None and guess.report is not None:
        yield (
            f"Uncertified best guess: {threshold_text(guess.threshold)}, which on these rows "
            f"{finding(guess.report)}. To take it, use confidence=None (--no-guarantee)."
        )


def _per_label(cut: Cut, title: str, notes: list[str]) -> Document:
    if lacking := [repr(label) for label, own in cut.labels.items() if own.threshold is None]:
        first = next(own for own in cut.labels.values() if own.threshold is None)
        headline = f"No threshold gives {aim(cut.goal)} for {joined(lacking)}."
        return Document(
            title,
            headline,
            [f"For {lacking[0]}:", _refusal(first), *_shortfall(first)],
            notes,
            "bad",
        )
    labels = list(cut.labels.items())
    if len(labels) > SHOWN:
        labels = sorted(labels, key=lambda pair: (bool(pair[1]["f1"].reason), pair[1]["f1"].value))
    rows = [
        [
            str(label),
            threshold_text(own.threshold),
            *(number(own[name].value) for name in ("precision", "recall", "f1")),
            "".join(map(amount if own.cost is not None else number, own.expected.values())),
        ]
        for label, own in labels[:SHOWN]
    ]
    metric = cut.goal.metric
    expect = f"Expected {in_a_sentence(metric.title) if metric else 'cost'}" if rows[0][-1] else ""
    header = ["Label", "Threshold", "Precision", "Recall", "F1", expect]
    blocks: list[Block] = [*_assurances(cut)]
    blocks.append(
        table("By label", header, rows, "lrrrrr", caption=worst_of(len(labels), "labels"))
    )
    if cut.report is not None:
        blocks.append(metric_table(cut.metrics, cut.report.context))
    if cut.certified:
        notes.append("Each label is certified on its own, so among many labels a few may miss.")
    return Document(title, f"Each label is cut for {aim(cut.goal)}.", blocks, notes)


def _saved(cut: Cut) -> Document:
    title = f"A saved cut, chosen on {counted(cut.rows, 'row')}"
    if cut.negatives_kept is not None:
        title += f" that kept {cut.negatives_kept:.3g} of the negatives"
    if cut.labels:
        return _per_label(cut, title, [])
    headline = (
        f"Flag {cut.positive!r} from a score of {threshold_text(cut.threshold)} up, for "
        f"{aim(cut.goal)}."
    )
    rows = [
        [metric_title(name, cut.goal.beta), str(estimate)] for name, estimate in cut.metrics.items()
    ]
    return Document(
        title, headline, [*_assurances(cut), table("", ["Metric", "Value"], rows, "ll")]
    )


def _cost_chart(cut: Cut, searched: Outline) -> CostChart:
    counts = counts_at(Ranking.of(searched.tally), cut.threshold)
    point = Point(cut.threshold, counts, threshold_text(cut.threshold))
    # Per-row costs are other counts than the slider's, so their curve must not follow it.
    name = "cost" if cut.goal.per_row_costs else ""
    return CostChart(pictures.bare_sweep(searched, name, cut=point), cut.goal.cost, "Total cost")
