"""How a `Cut` reads."""

from collections.abc import Iterator
from dataclasses import replace

from cutline.analysis.measures import wording
from cutline.analysis.measures.goal import PER_ROW
from cutline.analysis.measures.wording import SHOWN, amount, counted, joined, level, percent, table
from cutline.analysis.results.choice import Choice
from cutline.analysis.results.cut_groups import group_blocks, group_notes, whose_promise
from cutline.analysis.results.goal_text import aim, outcome, weight_text
from cutline.analysis.results.report import Report
from cutline.analysis.results.shortfall_text import advice, refusal
from cutline.analysis.sections.review import ReviewSection, review_note
from cutline.analysis.sections.two_classes import MatrixSection
from cutline.formulas.counts import flagged
from cutline.formulas.names import in_a_sentence, lookup
from cutline.render.document import Block, Document, Tone
from cutline.render.text import number
from cutline.summaries.thresholds import threshold_text

_THINNED = (
    "Its guarantee rests on a random draw of the rows, which may not hold if their weights came "
    "from sampling by score. Choose it again."
)


def cut_document(cut: Choice) -> Document:
    if (report := cut.report) is None:
        return _saved(cut)
    document = _chosen(cut, report)
    return replace(
        document, blocks=[*document.blocks, *wording.columns_used(report.card.layout.models)]
    )


def _chosen(cut: Choice, report: Report) -> Document:
    title = wording.describe_rows(report.card)
    notes = wording.input_notes(report.card.layout) if cut.goal.review and not cut else report.notes
    if cut.labels:
        return _per_label(cut, title, notes)
    if cut.rule is None:
        return Document(title, refusal(cut), [*advice(cut)], notes, "bad")
    headline = f"Cut {cut.rule.describe()} for {aim(cut)}. It {outcome(report)}."
    blocks: list[Block] = [*_assurances(cut), *group_blocks(cut)]
    if (review := report.findings.get(ReviewSection)) is None:
        blocks += MatrixSection(report.card).blocks()[:2]
    else:
        own = {name: report.card.estimates[name] for name in cut.metrics}
        blocks += [*review.blocks(), wording.metric_table(replace(report.card, estimates=own))]
    tone: Tone = "good" if cut.certified else "plain"
    return Document(title, headline, blocks, [*notes, *group_notes(cut)], tone)


def _threshold(cut: Choice) -> str:
    assert isinstance(cut.threshold, int | float)
    return threshold_text(cut.threshold)


def _assurances(cut: Choice) -> Iterator[str]:
    goal = cut.goal
    if cut.certified:
        which = "any one label's threshold" if cut.labels else "this threshold"
        which = which if goal.is_one_threshold else "this rule"
        # A file of version 1 does not say whether a budget beside requirements was certified too.
        is_unknown = cut.scale is None and goal.require
        limits = list(goal.require if is_unknown else map(str, goal.limits))
        if goal.require:
            limits[len(goal.require) - 1] += whose_promise(cut)
        yield (
            f"Certified: with {level(goal.confidence)} confidence, {which} gives "
            f"{joined(limits)} on new rows from the same population."
        )
        if cut.metrics and not cut.labels:
            yield (
                "The certificate is one-sided: it only rules out falling short. The intervals "
                "below are two-sided, so one may reach past its target."
            )
    elif goal.limits:
        yield (
            "Not certified: on new rows, a threshold that only just qualifies misses half the time."
        )
    if cut.cost is not None:
        yield from _costs(cut, cut.cost)
    elif cut.report is not None and goal.per is None:
        for name, value in cut.expected.items():
            yield (
                f"{cut.report.card.metric(name).title} is {number(cut.metrics[name].value)} "
                f"on the rows it was tuned on. Expect about {number(value)} on new rows "
                "(cross-fitted)."
            )


def _costs(cut: Choice, total: float) -> Iterator[str]:
    each = list(cut.labels.values()) or [cut]
    said = f"The labels' thresholds have a total cost of {amount(total)}"
    if cut.goal.review:
        said = f"The errors that it makes on these rows cost {amount(total)}"
    elif not cut.labels and cut.counts is not None:
        share = f"{percent(flagged(cut.counts))} of the rows{weight_text(cut)}"
        said = f"It flags {share}, at a total cost of {amount(total)}"
    if (idle := cut.cost_of_flagging_nothing) is not None:
        said += f", against {amount(idle)} for flagging nothing"
    expected = amount(sum(own.expected.get("cost", 0) for own in each))
    if cut.goal.is_one_threshold:
        said += f". Expect about {expected} on as many new rows (cross-fitted)"
    yield f"{said}."
    yield (
        f"Costs assumed: {_price(cut.goal.cost_fp)} for a false positive, and "
        f"{_price(cut.goal.cost_fn)} for a false negative."
    )


def _price(cost: float | str | None) -> str:
    if isinstance(cost, str):
        return "the row's own amount" if cost == PER_ROW else f"the row's {cost!r}"
    return f"{cost:,.12g}"


def _per_label(cut: Choice, title: str, notes: list[str]) -> Document:
    if lacking := [repr(label) for label, own in cut.labels.items() if own.threshold is None]:
        first = next(own for own in cut.labels.values() if own.threshold is None)
        whose = f" for the label{'s' if lacking[1:] else ''} {joined(lacking)}"
        said = " ".join(advice(first))
        if said and lacking[1:]:
            said = f"Take {lacking[0]}. {said}"
        return Document(title, refusal(first, whose), [said] if said else [], notes, "bad")
    labels = list(cut.labels.items())
    if len(labels) > SHOWN:
        labels = sorted(
            labels, key=lambda pair: (bool((f1 := pair[1].metrics["f1"]).reason), f1.value)
        )
    rows = [
        [
            str(label),
            _threshold(own),
            *(number(own.metrics[name].value) for name in ("precision", "recall", "f1")),
            "".join(map(amount if own.cost is not None else number, own.expected.values())),
        ]
        for label, own in labels
    ]
    metric = cut.goal.metric
    expect = f"Expected {in_a_sentence(metric.title) if metric else 'cost'}"
    header = ["Label", "Threshold", "Precision", "Recall", "F1"]
    header.append(expect if any(row[-1] for row in rows) else "")
    blocks: list[Block] = [*_assurances(cut)]
    blocks.append(table("By label", header, rows, "lrrrrr", of=(len(labels), "labels")))
    if cut.report is not None:
        blocks.append(wording.metric_table(cut.report.card))
    if cut.certified:
        notes.append("Each label is certified on its own, so among many labels a few may miss.")
    return Document(title, f"Each label is cut for {aim(cut)}.", blocks, notes)


def _saved(cut: Choice) -> Document:
    title = f"A saved cut, chosen on {counted(cut.rows, 'row')}"
    if cut.negatives_kept is not None:
        title += f" that kept {cut.negatives_kept:.3g} of the negatives"
    notes = [_THINNED] if any(own.thinned for own in (cut, *cut.labels.values())) else []
    if cut.labels:
        return _per_label(cut, title, notes)
    if cut.rule is not None and not cut.goal.is_one_threshold:
        whom = "" if cut.positive is None else f" for the class {cut.positive!r}"
        notes += [review_note(is_binary=bool(whom))] * cut.goal.review
        headline = f"Cut{whom} {cut.rule.describe()}, for {aim(cut)}."
    else:
        headline = f"Flag {cut.positive!r} from a score of {_threshold(cut)} up, for {aim(cut)}."
    rows = [[lookup(x, None, cut.goal.beta).title, str(each)] for x, each in cut.metrics.items()]
    blocks: list[Block] = [*_assurances(cut), *group_blocks(cut)]
    blocks.append(table("", ["Metric", "Value"], rows, "ll"))
    return Document(title, headline, blocks, [*notes, *group_notes(cut)])
