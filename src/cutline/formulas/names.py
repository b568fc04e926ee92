"""From a name to its metric: a record of the registry, or one made from those."""

import math
import re
from dataclasses import replace
from functools import cache, lru_cache, partial

from cutline.errors import InputError
from cutline.formulas import classes, counts, means
from cutline.formulas.counts import Share
from cutline.formulas.operating_points import AtTarget, PartialArea
from cutline.formulas.registry import METRICS, ONE_CLASS, Metric

AVERAGES = {"macro": "Macro", "weighted": "Weighted", "micro": "Micro", "samples": "Per-row"}
"""The prefixes that make an average of a metric, with their titles."""

ELSEWHERE = {
    "cost": "A cut that was chosen with costs has its `cost`, and evaluate rechecks it. ",
    "net_benefit": "It is a plot: plot('net_benefit') (--kind net_benefit). ",
}
"""Where to find what people take for a metric."""

_TOP_K = re.compile(r"top_([1-9]\d{0,5})_accuracy")
_AT_TARGET = re.compile(r"(\w+)@(\w+)=(\d*\.?\d+(?:e-?\d+)?)(%?)")
_CONSTRAINTS = ("precision", "recall", "fpr", "specificity", "flagged")
_AT_TARGETS = (
    "recall@precision=0.9",
    "precision@recall=0.8",
    "precision@flagged=20%",
    "roc_auc@fpr=0.1",
)
"""These stand for all such names, in lists of the metrics."""


@lru_cache(maxsize=1024)
def lookup(name: str, task: str | None = None, beta: float | None = None) -> Metric:
    """The metric of a name or alias, in a given task or in any. `beta` is for "fbeta"."""
    if (metric := find(name, task, beta)) is None:
        whose = f"A {task} task has" if task and find(name) else "There is"
        raise InputError(
            f"{whose} no metric {name!r}. {ELSEWHERE.get(name, '')}"
            f"Use one of: {', '.join(names(task))}."
        )
    return metric


def find(name: str, task: str | None = None, beta: float | None = None) -> Metric | None:
    if at := _AT_TARGET.fullmatch(name):
        return _at_target(at, beta) if task in (None, "binary") else None
    kind, _, rest = name.partition("_")
    if kind in AVERAGES and task != "binary":
        base = find(rest, "binary", beta)
        return _average(kind, base, task) if base is not None and base.averaged else None
    if name == "fbeta" and beta is not None and (metric := find(name, task)):
        meaning = f"F-score with recall counted {beta:g}x"
        return replace(metric, title=f"F{beta:g}", formula=counts.fbeta(beta), meaning=meaning)
    if (top := _TOP_K.fullmatch(name)) and top[1] != "5" and (five := find("top_5_accuracy", task)):
        k, title = int(top[1]), f"Top-{top[1]} accuracy"
        formula = partial(means.in_top, k)
        return replace(five, name=name, title=title, formula=formula, fewest_classes=k + 1)
    named = (metric for metric in METRICS if name == metric.name or name in metric.aliases)
    return next((metric for metric in named if task is None or task in metric.tasks), None)


@cache
def names(task: str | None = None) -> tuple[str, ...]:
    """Every metric of a task, in the order of a report. With no task, averages are left out."""
    found = [metric.name for metric in METRICS if task is None or task in metric.tasks]
    for family in ("counts", "ranking") if task else ():
        bases = [metric.name for metric in METRICS if metric.averaged and metric.family == family]
        found += [f"{kind}_{base}" for kind in AVERAGES for base in bases]
    return tuple(name for name in dict.fromkeys([*found, *_AT_TARGETS]) if find(name, task))


def plain_name(typed: object) -> str:
    """A name as people type it, such as "ROC AUC" or "macro-F1", in the registry's spelling."""
    joined = re.sub(r"(?<!\de)-|(?<=[a-z]) +(?=[a-z])", "_", str(typed).lower())
    return joined.replace(" ", "")


def base_name(name: str) -> str:
    """The metric that an average is of, as "f1" for "macro_f1". Any other name stays."""
    kind, _, rest = name.partition("_")
    return rest if kind in AVERAGES else name


def in_a_sentence(title: str) -> str:
    is_a_name = "'s " in title or title.startswith(("Jaccard", "Brier"))
    keeps_capital = is_a_name or not title[1].islower()
    return title if keeps_capital else title[0].lower() + title[1:]


def _at_target(name: re.Match[str], beta: float | None) -> Metric | None:
    base, held = find(name[1], "binary", beta), find(name[2], "binary")
    if base is None or held is None or held.name not in _CONSTRAINTS or held.name == base.name:
        return None
    target: float = float(name[3]) / (100 if name[4] else 1)
    if is_count := held.name == "flagged" and name[3].isdigit() and not name[4] and target < 1e18:
        target = int(name[3])
    is_flagged, is_area = held.name == "flagged", base.family == "ranking"
    # flagged=1.0 could be one row or all of them.
    is_share = 0 <= target <= 1 and not (is_flagged and target == 1 and not name[4])
    if not (is_count or is_share) or (not target and (is_flagged or is_area)):
        count = "a whole number of rows, or " if is_flagged else ""
        least = "above 0" if is_flagged or is_area else "from 0"
        raise InputError(f"The target in {name[0]!r} must be {count}a share {least} up to 100%.")
    typed, share = name[3] + name[4], held.formula
    where = (
        f"{typed} flagged"
        if held.name == "flagged"
        else f"{held.name.replace('fpr', 'FPR')} {typed}"
    )
    why = "too many rows tie for the top score" if is_flagged else ONE_CLASS
    metric = replace(
        base,
        name=f"{base.name}@{held.name}={typed}",
        title=f"{base.title} at {where}",
        meaning="at a threshold found for that",
        undefined_when=f"{why}, or {base.undefined_when} there",
        needs="scores",
        reported=False,
        averaged=False,
    )
    if (base.name, held.name) == ("roc_auc", "fpr"):
        area = PartialArea(target)
        metric = replace(metric, meaning="partial; 0.5 by chance", undefined_when=ONE_CLASS)
        return replace(metric, family="partial area", formula=area, range=(area(0), 1))
    assert isinstance(share, Share)
    if not held.higher_is_better:
        share, target = share.complement, target if is_count else 1 - target
    formula = AtTarget(base.formula, 1 if base.higher_is_better else -1, share, target)
    return replace(metric, family="at target", formula=formula) if base.family == "counts" else None


def _average(kind: str, base: Metric, task: str | None) -> Metric | None:
    metric = replace(
        base,
        name=f"{kind}_{base.name}",
        title=f"{AVERAGES[kind]} {in_a_sentence(base.title)}",
        undefined_when="nothing to average",
        averaged=False,
    )
    if not isinstance(share := base.formula, Share):
        why = "no class has both positives and negatives"
        metric = replace(metric, family="class ranking", undefined_when=why)
        return None if kind == "samples" else metric
    if kind == "samples":
        metric = replace(metric, family="means", formula=partial(means.across_labels, share))
        return None if task == "multiclass" else metric
    if task == "multiclass" and _is_accuracy(kind, share):
        return replace(metric, formula=counts.accuracy, same_as="accuracy")
    pooled = classes.Micro(share) if kind == "micro" else classes.Average(share, kind == "weighted")
    return replace(metric, family="class counts", formula=pooled)


def _is_accuracy(kind: str, share: Share) -> bool:
    """With one answer a row, each error is one false positive and one false negative."""
    if kind == "micro":
        return math.isclose(share.hits.tp, sum(share.misses))
    return kind == "weighted" and share == counts.recall
