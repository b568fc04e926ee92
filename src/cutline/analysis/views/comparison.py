"""How a `Comparison` reads."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from cutline.analysis.measures import higher_is_better, is_area
from cutline.analysis.results.base import Context
from cutline.analysis.results.comparison import Candidate, Comparison, Contrast, Gate, Place
from cutline.analysis.results.estimate import Difference
from cutline.analysis.results.report import Report
from cutline.analysis.views.report import cautions
from cutline.analysis.views.wording import (
    SHOWN,
    counted,
    describe_rows,
    in_a_sentence,
    input_notes,
    interval,
    interval_heading,
    joined,
    quoted,
    table,
    title_of,
    worst_of,
)
from cutline.formulas.registry import METRICS
from cutline.render.document import Block, Document, Table, Tone
from cutline.render.text import number
from cutline.summaries.thresholds import threshold_text

GATE_TONES: dict[str, Tone] = {"pass": "good", "fail": "bad", "inconclusive": "unsure"}
_RULES = {
    "given": "",
    "default": " by default",
    "best_f1": " (its best F1 here, which flatters it)",
}


def document(comparison: Comparison) -> Document:
    context, gate = comparison.context, comparison.gate
    blocks: list[Block] = [comparison.verdict] if gate else []
    if cuts := joined(_cuts(comparison)):
        blocks.append(f"{cuts}.")
    for candidate in comparison.candidates:
        blocks += [_differences(context, candidate), " ".join(_changes(context, candidate))]
        blocks += [_slices(context, *column) for column in candidate.slices.items()]
    notes = input_notes(context)
    notes += dict.fromkeys(
        note for r in reports_of(comparison) for note in cautions(r, f" of {r.context.name}")
    )
    if (count := len(comparison.candidates)) > 1:
        notes.append(f"Intervals and p-values allow for {count} comparisons (Bonferroni).")
    title = describe_rows(comparison.baseline)
    if gate is None:
        return Document(title, comparison.verdict, blocks, notes)
    return Document(title, _gate_headline(comparison, gate), blocks, notes, GATE_TONES[gate.status])


def verdict(comparison: Comparison, candidate: Candidate) -> str:
    context, metric = comparison.context, comparison.context.metric or ""
    found, title = candidate.overall.differences[metric], in_a_sentence(title_of(metric, context))
    span = interval(found, signed=True)
    doubt = f" ({interval_heading(context)} {span}, p {_p_text(found, '= ')})" if span else ""
    evidence = (
        f"{title} goes from {number(found.baseline)} to {number(found.candidate)}, a change of "
        f"{number(found.value, signed=True)}{doubt}"
        if not found.reason
        else f"the change in {title} is unknown, as {found.reason}"
    )
    if not (found.low > 0 or found.high < 0):
        return (
            f"Can't tell from these rows whether {candidate.name} or {context.name} is better: "
            f"{evidence}."
        )
    better = (found.value > 0) == higher_is_better(metric)
    return f"{candidate.name} is {'better' if better else 'worse'} than {context.name}: {evidence}."


def reports_of(comparison: Comparison) -> list[Report]:
    return [comparison.baseline, *(candidate.report for candidate in comparison.candidates)]


def _cuts(comparison: Comparison) -> Iterator[str]:
    for report in reports_of(comparison):
        if report.threshold is not None:
            at = (
                "label by label"
                if report.counts is None
                else f"at {threshold_text(report.threshold)}"
            )
            yield f"{report.context.name} is cut {at}{_RULES[report.threshold_rule]}"


def _p_text(found: Difference, equals: str = "") -> str:
    if found.reason:
        return ""
    return "< 0.001" if found.p_value < 0.001 else f"{equals}{found.p_value:.3f}"


def _cells(found: Difference) -> list[str]:
    values = [number(found.baseline), number(found.candidate), number(found.value, signed=True)]
    return [*(text.replace("undefined", "-") for text in values), interval(found, signed=True)]


def _differences(context: Context, candidate: Candidate) -> Table:
    rows = [
        [title_of(name, context), *_cells(found), _p_text(found)]
        for name, found in candidate.overall.differences.items()
        if context.layout.task != "multiclass" or not name.startswith("micro") or is_area(name)
    ]
    header = ["Metric", "Baseline", "Candidate", "Change", interval_heading(context), "p"]
    failed = title_of(context.metric or "", context) if candidate.overall.status == "fail" else ""
    failing = [index for index, row in enumerate(rows) if row[0] == failed]
    title = f"{candidate.name} against {context.name}"
    return table(title, header, rows, "lrrrrr", failing=failing)


def _changes(context: Context, candidate: Candidate) -> Iterator[str]:
    overall, curves = candidate.overall, candidate.curves
    yield f"{candidate.name} fixes {counted(overall.fixed, 'row')} and breaks {overall.broken:,}."
    if curves is None:
        return
    leader = context.name if curves.leader == "baseline" else candidate.name
    if curves.leader is None:
        yield "At every recall, the two can reach the same precision."
    elif not curves.crossings:
        yield f"The PR curve of {leader} lies outside the other."
    else:
        recalls = [number(recall) for recall in curves.crossings]
        where = f"{len(recalls)} times, from recall {recalls[0]} to {recalls[-1]}"
        where = where if len(recalls) > 3 else f"at recall {joined(recalls)}"
        yield f"The PR curves cross {where}; {leader} is ahead before that."


def _slices(context: Context, column: str, slices: Mapping[str, Contrast]) -> Table:
    metric = context.metric or ""
    rows = [
        [name, f"{part.rows:,}", *_cells(part.differences[metric]), part.status or ""]
        for name, part in islice(slices.items(), SHOWN)
    ]
    header = [column, "Rows", "Baseline", "Candidate", "Change", interval_heading(context)]
    header.append("Gate" if rows[0][-1] else "")
    title = f"{title_of(metric, context)} by {quoted(column)}, worst change first"
    failing = [index for index, row in enumerate(rows) if row[-1] == "fail"]
    caption = worst_of(len(slices), "slices")
    return table(title, header, rows, "lrrrrrl", caption=caption, failing=failing)


def _gate_headline(comparison: Comparison, gate: Gate) -> str:
    context = comparison.context
    title = in_a_sentence(title_of(gate.metric, context))
    worsened = "dropped" if higher_is_better(gate.metric) else "rose"
    drop = f"{title} {worsened} by more than {gate.max_drop:g}"
    if gate.failed:
        return f"The gate fails: {drop} {_named(gate.failed)}."
    if not gate.undecided:
        where = ", overall and in every slice" if context.layout.slices else ""
        return f"The gate passes: these rows rule out that {drop}{where}."

    undefined = dict.fromkeys(p for p in gate.undecided if _is_undefined(comparison, p, gate))
    causes = []
    if few := [place for place in gate.undecided if place not in undefined]:
        causes.append(f"there are too few rows to tell whether {drop} {_named(few)}")
    if undefined:
        metric = METRICS.get(gate.metric)
        why = metric.undefined_when if metric else "a class is lacking or never answered"
        causes.append(f"{title} is undefined {_named(undefined)}, where {why}")
    return f"The gate is inconclusive: {'; '.join(causes)}."


def _is_undefined(comparison: Comparison, place: Place, gate: Gate) -> bool:
    column, name = place
    parts = (
        candidate.overall if column is None else candidate.slices[column][name or ""]
        for candidate in comparison.candidates
    )
    return any(part.differences[gate.metric].reason for part in parts)


def _named(places: Iterable[Place]) -> str:
    return joined(
        "overall" if by is None else f"for {quoted(by)} = {quoted(name or '')}"
        for by, name in places
    )
