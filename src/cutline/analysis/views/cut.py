"""How a `Cut` reads."""

from collections.abc import Iterator

from cutline.analysis.results.cut import Cut
from cutline.analysis.views import report as report_view
from cutline.analysis.views.wording import (
    SHOWN,
    amount,
    by_weight,
    counted,
    describe_rows,
    finding,
    in_a_sentence,
    joined,
    level,
    matrix_of,
    metric_table,
    metric_title,
    percent,
    table,
    title_of,
    worst_of,
)
from cutline.render.document import Block, Document
from cutline.render.text import number
from cutline.summaries.thresholds import threshold_text

_AIMS = {
    "cost": "the least cost",
    "knee": "the knee of the PR curve",
    "break_even": "precision closest to recall",
    "most_recall": "the most recall",
    "fewest_false_alarms": "the fewest false alarms",
}
_THINNED = (
    "Because of the units or unequal weights, only a seeded random draw of independent rows could "
    "be used."
)


def document(cut: Cut) -> Document:
    report = cut.report
    if report is None:
        return _saved(cut)
    title, notes = describe_rows(report), report_view.notes(report)
    if cut.certified and any(each.thinned for each in (cut, *cut.labels.values())):
        notes.append(
            f"{_THINNED} The guarantee is valid, but needs more data than plain rows would."
        )
    if cut.labels:
        return _per_label(cut, title, notes)
    if cut.threshold is None:
        return Document(title, _refusal(cut), [*_shortfall(cut)], notes, "bad")
    headline = f"Cut at {threshold_text(cut.threshold)} for {_aim(cut)}. It {finding(report)}."
    blocks: list[Block] = [
        *_assurances(cut),
        matrix_of(report),
        metric_table(cut.metrics, report.context),
    ]
    return Document(title, headline, blocks, notes, "good" if cut.certified else "plain")


def _aim(cut: Cut) -> str:
    """The goal in words, as in "the most recall with precision >= 0.9"."""
    goal, metric = cut.goal, cut.goal.metric
    sought = (
        f"the best {in_a_sentence(metric.title)}"
        if metric
        else _AIMS.get(goal.objective, "its goal")
    )
    return f"{sought} with {limits}" if (limits := _limits(cut)) else sought


def _limits(cut: Cut) -> str:
    limits, budget = list(cut.goal.require), cut.goal.budget
    if budget is not None:
        most = counted(budget, "row") if isinstance(budget, int) else f"{level(budget)} of rows"
        limits.append(f"at most {most} flagged{_by_weight(cut)}")
    return joined(limits)


def _by_weight(cut: Cut) -> str:
    if cut.report is not None:
        return by_weight(cut.report)
    counts = next(iter(cut.labels.values()), cut).counts
    return " by weight" if counts is not None and sum(counts) != cut.rows else ""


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
            f"It flags {percent(share)} of the rows{_by_weight(cut)}, at a total cost of "
            f"{amount(cut.cost)}.{expected}"
        )
    elif cut.report is not None:
        for name, value in cut.expected.items():
            yield (
                f"{title_of(name, cut.report.context)} is {number(cut[name].value)} on the rows "
                f"it was tuned on. Expect about {number(value)} on new rows (cross-fitted)."
            )


def _refusal(cut: Cut, whose: str = "") -> str:
    goal = cut.goal
    if goal.objective == "knee":
        why = "the PR curve has no sharp knee. Choose by a metric, a requirement or costs"
    elif goal.certifies:
        why = f"these rows cannot certify {_limits(cut)} at {level(goal.confidence)} confidence"
    else:
        why = f"none gives {_limits(cut) or _aim(cut)} on these rows"
    return f"No threshold{whose}: {why}."


def _shortfall(cut: Cut) -> Iterator[str]:
    if cut.shortfall is None or not cut.goal.certifies:
        return
    certifiable, more_rows, guess = cut.shortfall
    if cut.thinned:
        yield _THINNED
    if certifiable:
        yield f"These rows can certify {', or '.join(certifiable)}."
    else:
        yield "These rows cannot certify a lower target either."
    if more_rows:
        units = cut.report is not None and cut.report.context.layout.units is not None
        more = f"{more_rows:,} more rows{' from new units' if units else ''}"
        yield f"It would take roughly {more}, if the model does as well on those."
    elif guess is None:
        yield "No threshold meets it even on these rows, so more rows like them would not help."
    else:
        yield "They meet it too narrowly for any likely number of further rows to help."
    if guess is not None and guess.report is not None:
        yield (
            f"Uncertified best guess: {threshold_text(guess.threshold)}, which on these rows "
            f"{finding(guess.report)}. To take it, use confidence=None (--no-guarantee)."
        )


def _per_label(cut: Cut, title: str, notes: list[str]) -> Document:
    if lacking := [repr(label) for label, own in cut.labels.items() if own.threshold is None]:
        first = next(own for own in cut.labels.values() if own.threshold is None)
        whose = f" for the label{'s' if lacking[1:] else ''} {joined(lacking)}"
        advice = " ".join(_shortfall(first))
        if advice and lacking[1:]:
            advice = f"Take {lacking[0]}. {advice}"
        return Document(title, _refusal(first, whose), [advice] if advice else [], notes, "bad")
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
    return Document(title, f"Each label is cut for {_aim(cut)}.", blocks, notes)


def _saved(cut: Cut) -> Document:
    title = f"A saved cut, chosen on {counted(cut.rows, 'row')}"
    if cut.negatives_kept is not None:
        title += f" that kept {cut.negatives_kept:.3g} of the negatives"
    if cut.labels:
        return _per_label(cut, title, [])
    headline = (
        f"Flag {cut.positive!r} from a score of {threshold_text(cut.threshold)} up, for "
        f"{_aim(cut)}."
    )
    rows = [
        [metric_title(name, cut.goal.beta), str(estimate)] for name, estimate in cut.metrics.items()
    ]
    return Document(
        title, headline, [*_assurances(cut), table("", ["Metric", "Value"], rows, "ll")]
    )
