"""A cut's goal in words, and what its rule does."""

from cutline.analysis.measures import wording
from cutline.analysis.measures.wording import counted, finding, joined, level, percent
from cutline.analysis.results.choice import Choice
from cutline.analysis.results.report import Report
from cutline.formulas.names import in_a_sentence

_AIMS = {
    "cost": "the least cost",
    "knee": "the knee of the PR curve",
    "break_even": "precision closest to recall",
    "most_recall": "the most recall",
    "fewest_false_alarms": "the fewest false alarms",
    "fewest_reviews": "the fewest reviews",
    "fewest_errors": "the fewest errors",
}


def aim(cut: Choice) -> str:
    """The goal in words, as in "the most recall with precision >= 0.9"."""
    goal, metric = cut.goal, cut.goal.metric
    sought = (
        f"the best {in_a_sentence(metric.title)}"
        if metric
        else _AIMS.get(goal.objective, "its goal")
    )
    return f"{sought} with {limits}" if (limits := limits_text(cut)) else sought


def limits_text(cut: Choice) -> str:
    limits, budget = list(cut.goal.require), cut.goal.budget
    if limits and cut.goal.grouped_by:
        limits[-1] += " in each group"
    if budget is not None:
        most = counted(budget, "row") if isinstance(budget, int) else f"{level(budget)} of rows"
        limits.append(f"at most {most} {cut.goal.spent_on}{weight_text(cut)}")
    return joined(limits)


def weight_text(cut: Choice) -> str:
    if cut.report is not None:
        return wording.by_weight(cut.report.card)
    counts = next(iter(cut.labels.values()), cut).counts
    return " by weight" if counts is not None and sum(counts) != cut.rows else ""


def outcome(report: Report) -> str:
    card = report.card
    if not card.decision.rule.has_review:
        return finding(card)
    sent = f"sends {percent(card.metrics['reviewed'].value)} of the rows to review"
    if card.layout.task == "binary" and "accuracy" not in card.options.named:
        return f"{sent}, {finding(card)}"
    return f"{sent}, and is right on {percent(card.metrics['accuracy'].value)} of the rest"
