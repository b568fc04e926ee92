"""What is to be measured and checked, and how surely."""

from collections.abc import Sequence
from numbers import Real
from typing import Literal, NamedTuple, Self

from cutline.analysis.measures.requirements import Requirement
from cutline.analysis.rows.chances import could_be_probabilities, in_range
from cutline.analysis.rows.data import Data
from cutline.errors import InputError
from cutline.formulas.names import base_name, lookup, plain_name
from cutline.formulas.names import names as names_of
from cutline.formulas.registry import Metric
from cutline.sources.planning.roles import is_table
from cutline.sources.rows import Model


class Options(NamedTuple):
    confidence: float | None
    beta: float | None = None
    named: tuple[str, ...] = ()
    """Metrics that are reported even if they usually are not. The first one ranks slices."""
    required: tuple[Requirement, ...] = ()
    strict: bool = False
    judges_probabilities: bool = True
    """Without being asked to, where the scores could be probabilities."""
    scan: Literal["named", "all that suit"] | None = None
    """Which columns are searched for weak spots."""

    @classmethod
    def of(
        cls,
        confidence: float | None,
        beta: float | None,
        named: Sequence[str] = (),
        required: Sequence[Requirement] = (),
        strict: bool = False,
    ) -> Self:
        """Checked, and with plain floats."""
        if confidence is not None and not (isinstance(confidence, Real) and 0.5 < confidence < 1):
            raise InputError(
                f"confidence (--confidence) is {confidence!r}. "
                "Give a share between 0.5 and 1, such as 0.95."
            )
        names = [*named, *(requirement.metric for requirement in required)]
        needs_beta = beta is not None or any("fbeta" in name for name in names)
        if needs_beta and not (isinstance(beta, Real) and 1e-6 <= beta <= 1e6):
            raise InputError(
                "F-beta needs a beta from 1e-6 to 1e6, such as 2 to count recall twice as much."
            )
        confidence, beta = (None if each is None else float(each) for each in (confidence, beta))
        return cls(confidence, beta, tuple(named), tuple(required), strict)

    def scanning(self, scan: object) -> Self:
        if scan is None or scan is False:
            return self
        if self.confidence is None:
            raise InputError("A scan needs a confidence level, such as 0.95.")
        return self._replace(scan="all that suit" if scan is True or is_table(scan) else "named")

    @property
    def risk(self) -> float | None:
        return None if self.confidence is None else 1 - self.confidence

    @property
    def tail(self) -> float | None:
        """The risk on each side of an interval."""
        return None if self.risk is None else self.risk / 2

    def main_metric(self, task: str) -> str:
        return self.named[0] if self.named else "f1" if task == "binary" else "macro_f1"

    def metrics(self, data: Data, model: int) -> list[Metric]:
        """All that a report on the model holds. One that was named but cannot be had is refused."""
        layout, task, output = data.layout, data.layout.task, data.layout.models[model]
        named = [*self.named, *(requirement.metric for requirement in self.required)]
        for metric in (lookup(name, task, self.beta) for name in named):
            if len(layout.classes) < metric.fewest_classes:
                raise InputError(
                    f"{metric.title} is 1 for any model of {len(layout.classes)} classes. "
                    "Name another metric."
                )
            if lack := _lack(metric, output):
                raise InputError(f"{metric.title} needs {lack}, or name another metric.")
        wanted = {*map(base_name, named), *([] if self.beta is None else ["fbeta"])}
        names = dict.fromkeys([*names_of(task), *named])
        usual = {"answers", "scores"}
        if self.judges_probabilities and could_be_probabilities(data, model):
            usual.add("probabilities")
        return [
            metric
            for metric in (lookup(name, task, self.beta) for name in names)
            if (metric.reported and metric.needs in usual) or base_name(metric.name) in wanted
            if not _lack(metric, output)
        ]


def metric_names(typed: str | Sequence[str] | None) -> list[str]:
    """The registry's names for one metric or several, as a user gives them."""
    each = [] if typed is None else typed if isinstance(typed, list | tuple) else [typed]
    return [*dict.fromkeys(lookup(plain_name(name)).name for name in each)]


def _lack(metric: Metric, model: Model) -> str:
    if metric.needs == "answers":
        return ""
    if model.score_range is None:
        return f"scores, and {model.name} has only labels. Name them with score= (--score)"
    if metric.needs == "probabilities" and not in_range(model):
        return (
            f"probabilities, and some scores of {model.name} lie outside [0, 1]. Convert them, or "
            "declare log-odds with logits=True (--logits)"
        )
    return ""
