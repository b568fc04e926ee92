"""Numbers, names and tables as every result shows them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from cutline.analysis.measures.estimate import Estimate
from cutline.analysis.measures.scorecard import Scorecard
from cutline.render.charts import Dot
from cutline.render.document import Matrix, More, Table
from cutline.render.text import count_text, number
from cutline.sources.rows import Layout, Model
from cutline.types import Array

SHOWN = 10
"""How many slices or classes a table shows. A page and the JSON have them all."""
MOST_DOTS = 40


def percent(share: float) -> str:
    text = number(share)
    return text if math.isnan(share) else f"{float(text):.{len(text) - 4}%}"


def amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def counted(count: float, noun: str, plural: str = "") -> str:
    text = f"{count:,}" if isinstance(count, int) else count_text(count)
    return f"{text} {noun if count == 1 else plural or noun + 's'}"


def interval(estimate: Estimate, *, signed: bool = False) -> str:
    ends = (number(end, signed=signed) for end in (estimate.low, estimate.high))
    return "" if math.isnan(estimate.low) else " to ".join(ends)


def p_text(p_value: float, equals: str = "") -> str:
    return "" if math.isnan(p_value) else "< 0.001" if p_value < 0.001 else f"{equals}{p_value:.3f}"


def level(confidence: float | None) -> str:
    return f"{100 * (confidence or 0):.10g}%"


def interval_heading(card: Scorecard) -> str:
    confidence = card.options.confidence
    return "" if confidence is None else f"{level(confidence)} interval"


def joined(items: Iterable[str], most: int = 5) -> str:
    """ "a, b and c", or "a, b and 7 more"."""
    words = list(items)
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(name: str) -> str:
    """A name in a sentence: in quotes if its spaces would hide where it ends."""
    return repr(name) if " " in name else name


def place_text(column: str | None, name: str | None) -> str:
    return "overall" if column is None else f"for {quoted(column)} = {quoted(name or '')}"


def nouns_of(layout: Layout) -> tuple[str, str]:
    return ("label", "labels") if layout.task == "multilabel" else ("class", "classes")


def by_weight(card: Scorecard) -> str:
    return " by weight" if card.total_weight != card.rows else ""


def describe_rows(card: Scorecard) -> str:
    """A title, as in "preds.csv: 450 rows, 45 positive (10.0%)"."""
    layout, facts = card.layout, counted(card.rows, "row")
    if card.by is None and layout.units is not None:
        facts += f" in {counted(layout.units, 'unit')}"
    if layout.task == "binary":
        share = percent(card.prevalence) + by_weight(card)
        facts += f", {card.positive_rows:,} of the positive class {card.positive!r} ({share})"
    else:
        facts += f", {counted(len(layout.classes), *nouns_of(layout))}"
    return ": ".join(filter(None, [layout.source, facts]))


def finding(card: Scorecard) -> str:
    """What a binary decision does, as in "finds 80.0% of the positives, and ..."."""
    recall, precision = card.metrics["recall"].value, card.metrics["precision"].value
    if math.isnan(precision):
        return "flags no row"
    found = (
        "has no positive to find"
        if math.isnan(recall)
        else f"finds {percent(recall)} of the positives"
    )
    return f"{found}, and {percent(precision)} of the rows it flags are positive"


def for_scale(label: object, accuracy: float) -> str:
    return f"For scale, always answering {label!r} would be {percent(accuracy)} accurate."


def matrix_block(card: Scorecard, labels: Sequence[str], counts: Array) -> Matrix:
    cells = [[count_text(count) for count in row] for row in counts.tolist()]
    title = "Confusion matrix" + " after review" * card.decision.rule.has_review
    return Matrix(f"{title}, by weight" if by_weight(card) else title, labels, cells)


def metric_table(card: Scorecard) -> Table:
    rows, undefined = [], defaultdict(list)
    for name, found in card.metrics.items():
        if not (metric := card.metric(name)).same_as:
            meaning = metric.meaning if card.layout.task == "binary" else ""
            rows.append([metric.title, number(found.value), interval(found), meaning])
            if found.reason:
                undefined[found.reason].append(metric.title)
    why = " ".join(
        f"{joined(titles)}: undefined, as {reason}." for reason, titles in undefined.items()
    )
    header = ["Metric", "Value", interval_heading(card), ""]
    return table("", header, rows, "lrrl", caption=why, asides=1)


def table(
    title: str,
    header: Sequence[str],
    rows: Iterable[Sequence[str]],
    align: str,
    *,
    caption: str = "",
    asides: int = 0,
    failing: Sequence[int] = (),
    of: tuple[int, str] | None = None,
    which: str = "worst",
    shown: int = SHOWN,
) -> Table:
    """A table without the columns that have neither a heading nor a cell.

    A long one is `of` so many things, as in (60, "slices"). Only the first `shown` of its rows are
    read, unless a page asks for the rest, so give them as a generator.
    """
    rest = iter(rows)
    first = [*islice(rest, shown if of else None)]
    used = [index for index, column in enumerate(zip(header, *first, strict=True)) if any(column)]

    def kept(row: Sequence[str]) -> list[str]:
        return [row[index] for index in used]

    more = More(map(kept, rest), of[0], which, of[1]) if of and of[0] > len(first) else None
    asides = sum(index >= len(header) - asides for index in used)
    cells = [*map(kept, first)]
    return Table(title, kept(header), cells, "".join(kept(align)), caption, asides, failing, more)


def dots(estimates: Iterable[tuple[object, Estimate]]) -> list[Dot]:
    first = islice(estimates, MOST_DOTS)
    return [Dot(str(name), each.value, each.low, each.high) for name, each in first]


def dots_title(title: str, total: int) -> str:
    return f"{title}: the worst {MOST_DOTS} of {total:,}" if total > MOST_DOTS else title


def columns_used(models: Sequence[Model]) -> list[str]:
    """A sentence that names them, if they have names."""
    by_role: dict[str, list[str]] = defaultdict(list)
    for model in models:
        for role, used in model.columns.items():
            by_role[role].append(
                joined(map(repr, used.values())) if isinstance(used, dict) else repr(used)
            )
    each = [
        f"{role.replace('_', ' ')} {' against '.join(dict.fromkeys(used))}"
        for role, used in by_role.items()
    ]
    return [f"Columns: {'; '.join(each)}."] if each else []


def input_notes(layout: Layout) -> list[str]:
    notes = list(layout.notes)
    if layout.dropped:
        notes.append(f"Dropped {counted(layout.dropped, 'row')} with a missing value.")
    if layout.negatives_kept is not None:
        notes.append(
            f"Each negative row stands for {amount(1 / layout.negatives_kept)}, so counts and "
            "metrics are those of the population that was sampled."
        )
    return notes
