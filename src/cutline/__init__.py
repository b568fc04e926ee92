"""How good is your classifier, and where should its threshold be?

`evaluate`, `choose` and `compare` take `Predictions`, and `sample` says which rows to label for
them. `cutline.metrics` stands in for `sklearn.metrics`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cutline.analysis.choose import choose
    from cutline.analysis.compare import compare
    from cutline.analysis.evaluate import evaluate
    from cutline.analysis.measures.estimate import Difference, Estimate
    from cutline.analysis.results.comparison import Comparison
    from cutline.analysis.results.cut import Cut
    from cutline.analysis.results.labelling_plan import LabellingPlan
    from cutline.analysis.results.report import Report
    from cutline.analysis.sample import sample
    from cutline.demo import demo_file
    from cutline.errors import InputError
    from cutline.formulas.counts import Counts, f1_from
    from cutline.sources.predictions import Predictions
    from cutline.summaries.confusion import Confusion
    from cutline.summaries.curve import Curve

__version__ = "0.1.0"

__all__ = [
    "Comparison",
    "Confusion",
    "Counts",
    "Curve",
    "Cut",
    "Difference",
    "Estimate",
    "InputError",
    "LabellingPlan",
    "Predictions",
    "Report",
    "choose",
    "compare",
    "demo_file",
    "evaluate",
    "f1_from",
    "sample",
]

# Each name is imported on first use, so that `import cutline.metrics` pays for none of them.
_MODULES = {
    "Comparison": "analysis.results.comparison",
    "Confusion": "summaries.confusion",
    "Counts": "formulas.counts",
    "Curve": "summaries.curve",
    "Cut": "analysis.results.cut",
    "Difference": "analysis.measures.estimate",
    "Estimate": "analysis.measures.estimate",
    "InputError": "errors",
    "LabellingPlan": "analysis.results.labelling_plan",
    "Predictions": "sources.predictions",
    "Report": "analysis.results.report",
    "choose": "analysis.choose",
    "compare": "analysis.compare",
    "demo_file": "demo",
    "evaluate": "analysis.evaluate",
    "f1_from": "formulas.counts",
    "sample": "analysis.sample",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "metrics":
            return import_module("cutline.metrics")
        if name not in _MODULES:
            raise AttributeError(f"module 'cutline' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"cutline.{_MODULES[name]}"), name)
        return value


def __dir__() -> list[str]:
    return [*__all__, "metrics"]
