"""What a `Cut` shows of its groups, where it was chosen `by` or `per` them."""

from collections.abc import Iterator, Mapping

from cutline.analysis.measures import wording
from cutline.analysis.measures.wording import amount, counted, joined, quoted, table
from cutline.analysis.results.choice import Choice
from cutline.analysis.results.report import Report
from cutline.analysis.rules.group_thresholds import GroupThresholds
from cutline.formulas.names import in_a_sentence, lookup
from cutline.render.charts import Chart, Dot, DotChart, Guide
from cutline.render.document import Block, Table
from cutline.render.text import number
from cutline.summaries.thresholds import threshold_text


def whose_promise(cut: Choice) -> str:
    """What follows a requirement, as in " in every group of 'country',"."""
    if not cut.goal.grouped_by or not cut.goal.require:
        return ""
    columns = joined(map(repr, cut.goal.grouped_by))
    if (rule := _per_group(cut)) and rule.pooled:
        pool = ", and in the pool" if rule.covers_pool else ""
        return f" in every group of {columns} that has its own threshold{pool},"
    return f" in every group of {columns},"


def group_blocks(cut: Choice) -> Iterator[Block]:
    if rule := _per_group(cut):
        yield _gain(cut)
        yield _pool(cut, rule)
        if cut.report is None:
            rows = ([str(name), threshold_text(value)] for name, value in rule.threshold.items())
            many = len(rule.threshold), "groups"
            yield table("", [rule.column, "Threshold"], rows, "lr", of=many, which="first")
    for column, slices in cut.report.slices.items() if cut.report is not None else ():
        yield _table(cut, column, slices)


def group_notes(cut: Choice) -> list[str]:
    rule = _per_group(cut)
    if not (rule and cut.goal.require and rule.pooled) or rule.covers_pool:
        return []
    names = joined(map(quoted, rule.pooled))
    return [f"Nothing is promised for {names}, with too few rows even when pooled."]


def group_charts(cut: Choice, usual: Mapping[str, Chart]) -> dict[str, Chart]:
    """Each group's threshold, and the report's chart of each column with the target drawn in."""
    found: dict[str, Chart] = {}
    if rule := _per_group(cut):
        each = sorted(rule.threshold.items(), key=lambda pair: -pair[1])
        dots = [Dot(str(name), value) for name, value in each[:: len(each) // 40 + 1]]
        single = cut.single and Guide(cut.single.threshold, "One threshold for all")
        some = f", {len(dots)} of {len(each):,}" if len(dots) < len(each) else ""
        found["groups"] = DotChart(dots, "Threshold", f"Threshold by {rule.column}{some}", single)
    wanted = next(iter(cut.goal.requirements), None)
    for kind, chart in usual.items():
        if kind.startswith("slices:") and isinstance(chart, DotChart):
            found[kind] = chart._replace(limit=wanted and Guide(wanted.target, "Required"))
    return found


def _per_group(cut: Choice) -> GroupThresholds | None:
    return cut.rule if isinstance(cut.rule, GroupThresholds) else None


def _table(cut: Choice, column: str, slices: Mapping[str, Report]) -> Table:
    assert cut.report is not None
    card, rule = cut.report.card, _per_group(cut)
    shown = [*dict.fromkeys([*card.options.named, "precision", "recall"])]
    shown = [name for name in shown if name in card.metrics]
    thresholds, pooled = (rule.threshold, set(rule.pooled)) if rule else ({}, set())
    rows = (
        [
            name,
            f"{own.rows:,}",
            threshold_text(thresholds[name]) if thresholds else "",
            *(number(own.metrics[metric].value) for metric in shown),
            "pooled" * (name in pooled),
        ]
        for name, own in slices.items()
    )
    header = [column, "Rows", "Threshold" * bool(thresholds)]
    header += [*(card.metric(name).title for name in shown), ""]
    align, many = f"l{'r' * (len(header) - 2)}l", (len(slices), "groups")
    return table(f"By {quoted(column)}", header, rows, align, of=many, which="first")


def _gain(cut: Choice) -> str:
    ((name, expected),) = cut.expected.items()
    metric = None if name == "cost" else lookup(name, "binary", cut.goal.beta)
    text = amount if metric is None else number
    said = f"{in_a_sentence(metric.title) if metric else 'a cost'} of {text(expected)}"
    if cut.single is None:
        return f"Expect {said} on new rows. No single threshold keeps the same promises."
    threshold, other = cut.single
    is_better = (expected > other) == bool(metric and metric.higher_is_better)
    # A cost varies at least as much as the number of errors behind it.
    errors = max(cut.counts.fp + cut.counts.fn, 1) if cut.counts else 1
    noise = cut.metrics[name].standard_error if name in cut.metrics else expected / errors**0.5
    verdict = "a gain within the noise" if abs(expected - other) < noise else "a gain"
    verdict = verdict if is_better and text(expected) != text(other) else "no gain"
    lead = "Cross-fitting expects" if cut.goal.is_tuned or cut.goal.budget is not None else "Expect"
    return (
        f"{lead} {verdict} over one threshold for all: {said} on new rows, against "
        f"{text(other)} at {threshold_text(threshold)}."
    )


def _pool(cut: Choice, rule: GroupThresholds) -> str:
    threshold = threshold_text(rule.values[-1])
    if not rule.pooled:
        return f"A group never seen is cut at {threshold}, and nothing is promised for it."
    why = f"too small{' to certify' if cut.goal.require else ''}, or all of one class"
    names = joined(map(quoted, rule.pooled), wording.SHOWN)
    return (
        f"Pooled as {why}: {names} ({counted(len(rule.pooled), 'group')}). The pool is cut at "
        f"{threshold}, as is any group never seen."
    )
