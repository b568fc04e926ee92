"""How a `Comparison` reads."""

from collections.abc import Iterator, Sequence

from cutline.analysis.measures import wording
from cutline.analysis.measures.estimate import Difference
from cutline.analysis.measures.scorecard import Scorecard
from cutline.analysis.measures.wording import interval, interval_heading, joined, table
from cutline.analysis.results.contrast import Candidate, Cause, Gate, Standing
from cutline.analysis.results.report import Report
from cutline.analysis.sections.sweep import CurveSection
from cutline.analysis.slices.slice_views import GATE_TONES
from cutline.formulas.names import in_a_sentence
from cutline.render.document import Block, Document, Table
from cutline.render.text import number

_ORIGINS = {"default": " by default", "best_f1": " (its best F1 here, which flatters it)"}
_IN_DETAIL = 2
"""With more candidates, only those that fail a gate get tables of their own."""


def comparison_document(
    baseline: Report,
    candidates: Sequence[Candidate],
    ranking: Sequence[Standing],
    gate: Gate | None,
) -> Document:
    card, reports = baseline.card, [baseline, *(candidate.report for candidate in candidates)]
    several = len(candidates) > 1
    verdict = _best_of(card, ranking) if several else verdict_on(card, candidates[0])
    blocks: list[Block] = [] if gate is None else [verdict]
    if several:
        blocks.append(_ranking(card, candidates, ranking))
    cuts = _cuts([report.card for report in reports])
    if cuts and (len(candidates) <= _IN_DETAIL or card.main_metric.needs == "answers"):
        blocks.append(f"{cuts}.")
    failing = [each for each in candidates if each.gate is not None and each.gate.failed]
    others = sorted(
        (each for each in candidates if each not in failing), key=lambda x: bool(x.gate)
    )
    for candidate in [*failing, *others] if len(candidates) <= _IN_DETAIL else failing[:_IN_DETAIL]:
        tables = [_differences(card, candidate)]
        tables += [_slices(card, candidate, column, several) for column in candidate.slices]
        tables.sort(key=lambda each: not each.failing)
        blocks += [tables[0], " ".join(_changes(card, candidate)), *tables[1:]]
    scans = [each.scan for each in candidates if each.scan]
    blocks += [block for scan in scans for block in scan.blocks()]
    blocks += wording.columns_used(card.layout.models)
    notes = [*wording.input_notes(card.layout), *(note for scan in scans for note in scan.notes())]
    for report in reports:
        curve = report.findings.get(CurveSection)
        notes += report.card.decision.notes
        notes += curve.cautions(f" of {report.card.name}") if curve else []
    if len(candidates) > 1:
        notes.append(
            f"Intervals and p-values allow for {len(candidates)} comparisons (Bonferroni)."
        )
    headline = verdict if gate is None else _gate_headline(card, gate, several)
    tone = GATE_TONES[None if gate is None else gate.status]
    return Document(wording.describe_rows(card), headline, blocks, [*dict.fromkeys(notes)], tone)


def verdict_on(baseline: Scorecard, candidate: Candidate) -> str:
    metric = baseline.main_metric
    found, title = candidate.overall.differences[metric.name], in_a_sentence(metric.title)
    span = interval(found, signed=True)
    doubt = (
        f" ({interval_heading(baseline)} {span}, p {wording.p_text(found.p_value, '= ')})"
        if span
        else ""
    )
    evidence = (
        f"{title} goes from {number(found.baseline)} to {number(found.candidate)}, a change of "
        f"{number(found.value, signed=True)}{doubt}"
        if not found.reason
        else f"the change in {title} is unknown, as {found.reason}"
    )
    way = _sure_way(baseline, candidate, metric.name)
    verdict = f"{candidate.name} is {way} than {baseline.name}: {evidence}."
    if not way:
        verdict = (
            f"Can't tell from these rows whether {candidate.name} or {baseline.name} is better: "
            f"{evidence}."
        )
    # A model can always review less by erring more.
    others = [name for name in baseline.options.named if name in candidate.overall.differences]
    worse = [name for name in others if _sure_way(baseline, candidate, name) == "worse"]
    if way == "worse" or not worse:
        return verdict
    titles = joined(in_a_sentence(baseline.metric(name).title) for name in worse)
    return f"{verdict} But {candidate.name} is worse on {titles}."


def _sure_way(baseline: Scorecard, candidate: Candidate, name: str) -> str:
    """Either "better" or "worse", where the metric's interval shows it."""
    found = candidate.overall.differences[name]
    if not (found.low > 0 or found.high < 0):
        return ""
    return "better" if (found.value > 0) == baseline.metric(name).higher_is_better else "worse"


def _best_of(card: Scorecard, ranking: Sequence[Standing]) -> str:
    (name, estimate, defined), title = ranking[0], in_a_sentence(card.main_metric.title)
    if not defined:
        return f"No model can be ranked, as {title} is undefined: {estimate.reason}."
    lead = f"{name} has the best {title} of the {len(ranking)}, {number(estimate.value)}"
    rivals = ranking[1:]
    if tied := [each.name for each in rivals if each.tied_with_best]:
        lead += f", but these rows cannot tell it from {joined(tied)}"
    if undefined := [each.name for each in rivals if each.estimate.reason]:
        return f"{lead}. It is undefined for {joined(undefined)}, as {rivals[-1].estimate.reason}."
    return f"{lead}." if tied else f"{lead}, and these rows show that it beats every other."


def _ranking(
    card: Scorecard, candidates: Sequence[Candidate], ranking: Sequence[Standing]
) -> Table:
    metric, by_name, rows = card.main_metric, {each.name: each for each in candidates}, []
    for place, (name, estimate, tied) in enumerate(ranking):
        cells = [name, number(estimate.value), interval(estimate), "tied" if place else "best"]
        cells[-1] *= tied
        if (own := by_name.get(name)) is None:
            rows.append([*cells, "baseline", "", ""])
        else:
            rows.append(
                [*cells, *_cells(own[metric.name])[2:], "" if own.gate is None else own.gate.status]
            )
    header = ["Model", "Value", interval_heading(card), "", "Change", interval_heading(card)]
    header.append("Gate" if any(row[-1] for row in rows) else "")
    caption = (
        '"Tied" cannot be told from the best, allowing for its having been picked on these rows.'
    ) * any(each.tied_with_best for each in ranking[1:])
    failing = [index for index, row in enumerate(rows) if row[-1] == "fail"]
    return table(
        f"{metric.title}, best first", header, rows, "lrrlrrl", caption=caption, failing=failing
    )


def _cuts(cards: Sequence[Scorecard]) -> str:
    wheres = {
        card.name: where + _ORIGINS.get(card.decision.origin, "")
        for card in cards
        if (where := card.decision.rule.describe())
    }
    if len(wheres) == len(cards) and len({*wheres.values()}) == 1:
        return f"Each model is cut {wheres[cards[0].name]}"
    return joined(f"{name} is cut {where}" for name, where in wheres.items())


def _cells(found: Difference) -> list[str]:
    values = [number(found.baseline), number(found.candidate), number(found.value, signed=True)]
    return [*(text.replace("undefined", "-") for text in values), interval(found, signed=True)]


def _differences(card: Scorecard, candidate: Candidate) -> Table:
    shown = {
        name: found
        for name, found in candidate.overall.differences.items()
        if name in card.options.named or not card.metric(name).same_as
    }
    rows = [
        [card.metric(x).title, *_cells(each), wording.p_text(each.p_value)]
        for x, each in shown.items()
    ]
    header = ["Metric", "Baseline", "Candidate", "Change", interval_heading(card), "p"]
    objections = () if candidate.gate is None else candidate.gate.objections
    failed = {each.metric for each in objections if each.place == (None, None) and each.fails}
    failing = [index for index, name in enumerate(shown) if name in failed]
    return table(f"{candidate.name} against {card.name}", header, rows, "lrrrrr", failing=failing)


def _changes(card: Scorecard, candidate: Candidate) -> Iterator[str]:
    fixed, curves = wording.counted(candidate.overall.fixed, "row"), candidate.curves
    yield f"{candidate.name} fixes {fixed} and breaks {candidate.overall.broken:,}."
    if curves is None:
        return
    leader = card.name if curves.leader == "baseline" else candidate.name
    if curves.leader is None:
        yield "The bands around their PR curves overlap everywhere."
    elif not curves.crossings:
        yield f"Wherever the PR curves differ by more than noise, {leader} is ahead."
    else:
        recalls = [number(recall) for recall in curves.crossings]
        where = f"{len(recalls)} times, from recall {recalls[0]} to {recalls[-1]}"
        where = where if len(recalls) > 3 else f"at recall {joined(recalls)}"
        yield f"The PR curves cross {where}; {leader} is ahead before that."


def _slices(card: Scorecard, candidate: Candidate, column: str, several: bool) -> Table:
    metric, (view, contrasts), gate = card.main_metric, candidate.columns[column], candidate.gate

    def cells(group: int) -> list[str]:
        part = contrasts.at(group)
        old, new, *change = _cells(part.differences[metric.name])
        return [old, new * has_room, *change, part.status or "", *view.gap_cells(group)]

    has_room = gate is None or card.layout.task != "binary"
    header = ["Baseline", "Candidate" * has_room, "Change", interval_heading(card)]
    header += ["" if gate is None else "Gate", *view.gap_header()]
    title = f"{metric.title} by {wording.quoted(column)}{f' for {candidate.name}' * several}"
    fails = gate is not None and any(by == column for by, _ in gate.failed)
    return view.table(title, "failures and then " * fails + "worst change first", header, cells, 2)


def _gate_headline(card: Scorecard, gate: Gate, several: bool) -> str:
    def drop(name: str) -> str:
        metric = card.metric(name)
        worsened = "dropped" if metric.higher_is_better else "rose"
        return f"{in_a_sentence(metric.title)} {worsened} by more than {gate.max_drop:g}"

    if gate.identical:
        return "The gate passes: every row has the same scores and answers as before."
    if gate:
        where = ", overall and in every slice" if card.layout.slices else ""
        drops = " or that ".join(map(drop, gate.metrics))
        return f"The gate passes: these rows rule out that {drops}{where}."
    places: dict[tuple[str, str, Cause], list[str]] = {}
    for each in [each for each in gate.objections if each.fails] or gate.objections:
        key = each.candidate, each.metric, each.cause
        places.setdefault(key, []).append(wording.place_text(*each.place))
    causes = []
    for (candidate, name, cause), found in places.items():
        metric, whose = card.metric(name), f"with {candidate}, " if several else ""
        defining = card.metric("roc_auc") if metric.family == "ranking" else metric
        words = {"title": in_a_sentence(metric.title), "why": defining.undefined_when}
        causes.append(whose + cause.wording.format(drop=drop(name), places=joined(found), **words))
    outcome = "fails" if gate.failed else "is inconclusive"
    return f"The gate {outcome}: {'; '.join(dict.fromkeys(causes))}."
