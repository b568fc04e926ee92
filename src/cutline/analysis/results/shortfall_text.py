"""Why there is no cut, and what would give one."""

from collections.abc import Iterator, Sequence

from cutline.analysis.measures import wording
from cutline.analysis.measures.wording import counted, joined, level
from cutline.analysis.results.choice import Choice, Shortfall
from cutline.analysis.results.goal_text import aim, limits_text, outcome


def refusal(cut: Choice, whose: str = "") -> str:
    goal = cut.goal
    if goal.objective == "knee":
        why = "the PR curve has no sharp knee. Choose by a metric, a requirement or costs"
    elif goal.certifies:
        why = f"these rows cannot certify {limits_text(cut)} at {level(goal.confidence)} confidence"
    else:
        why = f"none gives {limits_text(cut) or aim(cut)} on these rows"
    return f"No threshold{whose}: {why}."


def _fallbacks(cut: Choice, goals: Sequence[str], can: str) -> Iterator[str]:
    budget = cut.goal.budget
    within = f", with at most {counted(budget, 'row')} flagged" if isinstance(budget, int) else ""
    within = "" if cut.goal.review or cut.goal.grouped_by else within
    alone = []
    for weakened, *kept in (goal.split(" and ") for goal in goals):
        if kept:
            yield f"Keeping {joined(kept)}, these rows can {can} {weakened}{within}."
        else:
            alone.append(weakened)
    if alone:
        who = "One at a time, these rows" if cut.goal.limits[1:] else "These rows"
        yield f"{who} can {can} {', or '.join(alone)}{within}."


def advice(cut: Choice) -> Iterator[str]:
    if (lack := cut.shortfall) is None:
        return
    if lack.groups:
        places = [wording.place_text(*place) for place in lack.groups]
        whom = "them together" if lack.are_pooled else "the first" if places[1:] else "that group"
        yield f"The rows fall short {joined(places)}. What follows is for {whom}."
    if lack.obstacle:
        yield lack.obstacle
    elif cut.goal.certifies:
        yield from _to_certify(cut, lack)
    else:
        yield from _fallbacks(cut, lack.attainable, "give")
    if (guess := lack.best_guess) is not None and guess.rule and guess.report is not None:
        yield (
            f"Uncertified best guess: {guess.rule.describe().removeprefix('at ')}, which on these "
            f"rows {outcome(guess.report)}. To take it, use confidence=None (--no-guarantee)."
        )


def _to_certify(cut: Choice, lack: Shortfall) -> Iterator[str]:
    certifiable, more_rows, guess, *_ = lack
    yield from _fallbacks(cut, certifiable, "certify")
    if not certifiable:
        yield "These rows cannot certify a lower target either."
    if more_rows:
        units = cut.report is not None and cut.report.card.layout.units is not None
        more = f"{more_rows:,} more rows{' from new units' if units else ''}"
        yield f"Roughly {more} like these would certify it four times in five."
    elif guess is None:
        yield "No threshold meets it even on these rows, so more rows like them would not help."
    else:
        yield "They meet it too narrowly for any likely number of further rows to help."
