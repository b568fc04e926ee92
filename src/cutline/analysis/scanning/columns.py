"""Which columns are worth a search. Ids are not, nor those that only repeat what is judged."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from cutline.analysis.measures.wording import joined
from cutline.analysis.rows.data import Data
from cutline.analysis.rules.rule import Decision
from cutline.analysis.scanning.conditions import Conditions
from cutline.analysis.scanning.leaks import leaks_among
from cutline.errors import InputError, option
from cutline.sources.slicings import Scale

_ID = re.compile(r"(^|[ _.-])(?i:id|uuid|key)$|[a-z]I[dD]$")
_OUTPUT = re.compile(
    r"\b(prob(a|s|ability)?|logits?|pred(icted|iction)?)\b"
    r"|\b(new|old|model|baseline|candidate|y) score|^score( new| old| ?v?\d+)?$"
)
"""In lower case, with spaces between the words. A bare "score" is not enough: see credit_score."""
_MOST_VALUES, _MOST_NAMED_BY_ID = 1000, 50
_LEAK = "a copy of the truth, the model's output or its errors"


def columns_to_search(
    data: Data, decisions: Sequence[Decision], *, named: bool
) -> tuple[list[Conditions], dict[str, str]]:
    """And the others, each with the reason. Those that were `named` are searched or refused."""
    scales, skipped = data.layout.scanned, dict(data.layout.skipped)
    if data.layout.task == "multilabel":
        raise InputError(
            f"{option('scan')} needs one label a row: where there are several, a slice that only "
            "has more of them would look weak. Scan one label at a time, with its own columns as "
            f"{option('truth')} and {option('score')}."
        )
    for name, scale in scales.items():
        if len(scale.names) > _MOST_VALUES:
            skipped[name] = f"more than {_MOST_VALUES:,} values"
        elif not named and _is_id(name, scale):
            skipped[name] = "an id"
    if not named:
        others = {name: scale for name, scale in scales.items() if name not in skipped}
        outputs = (name for name in others if _OUTPUT.search(re.sub("[_.-]", " ", name.lower())))
        skipped |= dict.fromkeys(outputs, "named as a model's output")
        skipped |= dict.fromkeys(leaks_among(others, data, decisions), _LEAK)
    columns = [Conditions.of(name, scale) for name, scale in scales.items() if name not in skipped]
    if not columns or (named and skipped):
        problem = f"cannot search {with_reasons(skipped)}" if skipped else "has no column to search"
        raise InputError(
            f"{option('scan')} {problem}. It needs columns of categories, numbers or times, beside "
            "the truth and the model's output."
        )
    return columns, skipped


def with_reasons(skipped: Mapping[str, str]) -> str:
    by_reason = defaultdict(list)
    for name, reason in skipped.items():
        by_reason[reason].append(repr(name))
    return "; ".join(f"{joined(names, most=20)} ({why})" for why, names in by_reason.items())


def _is_id(name: str, scale: Scale) -> bool:
    return bool(_ID.search(name)) and (scale.is_ordered or len(scale.names) > _MOST_NAMED_BY_ID)
