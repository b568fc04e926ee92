"""Whole reports beside one bare metric: `python -m benchmarks.analyses [JOB ...]`.

cutline's times include checking the input, every interval and `to_dict()`. The peer computes
average precision alone. The jobs on class scores need torcheval, and are left out without it.
"""

import sys
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
from sklearn.metrics import average_precision_score

from benchmarks.generated import MILLION, class_scores, scored
from benchmarks.harness import BESIDE, Job, beside, machine, peak_bytes, print_table, race
from cutline import Predictions, choose, compare, evaluate


class Contest(NamedTuple):
    ours: Job
    peer: Job
    input_bytes: int
    peer_name: str = "scikit-learn's `average_precision_score`"


def many_classes(rows, classes):
    import torch
    from torcheval.metrics.functional import multiclass_auprc

    truth, score = class_scores(rows, classes)
    tensors = torch.from_numpy(score), torch.from_numpy(truth)
    return Contest(
        lambda: _area(evaluate(Predictions(truth=truth, score=score, classes=range(classes)))),
        lambda: multiclass_auprc(*tensors, num_classes=classes).item(),
        score.nbytes,
        "torcheval's `multiclass_auprc`",
    )


def many_labels(verb, rows=50_000, labels=100):
    truth, score = (each.reshape(rows, labels) for each in scored(rows * labels, prevalence=0.05))
    truth, score = truth.astype(np.int8), score.astype(np.float32)
    return Contest(
        lambda: _area(verb(Predictions(truth=truth, score=score))),
        lambda: average_precision_score(truth, score),
        score.nbytes,
    )


def two_classes(verb, units=None, rows=MILLION):
    truth, score = scored(rows)
    unit = units and np.random.default_rng(1).integers(0, units, rows)
    return Contest(
        lambda: _area(verb(Predictions(truth=truth, score=score, unit=unit))),
        lambda: average_precision_score(truth, score),
        score.nbytes,
    )


def comparison(rows, models, calls):
    """Beside that many `calls` of the peer."""
    truth, score = scored(rows)
    noise = np.random.default_rng(1).normal(size=(models - 1, rows))
    scores = [score, *(score / (score + (1 - score) * np.exp(noise / 2)))]

    def ours():
        found = compare(*(Predictions(truth=truth, score=each) for each in scores))
        found.to_dict()
        return found.baseline["average_precision"].value

    def theirs():
        first, *_ = (average_precision_score(truth, each) for each in scores[:calls])
        return first

    contest = Contest(ours, theirs, models * score.nbytes)
    return contest._replace(peer_name=f"{calls} such calls") if calls > 1 else contest


def _area(result):
    result.to_dict()
    return next(each.value for name, each in result.metrics.items() if name in _AREAS)


_AREAS = ("average_precision", "macro_average_precision")
JOBS = {
    "1000-classes": ("`evaluate`, 50,000 x 1,000", many_classes, 50_000, 1000),
    "100-classes": ("`evaluate`, 100,000 x 100", many_classes, 100_000, 100),
    "10-classes": ("`evaluate`, 1M x 10", many_classes, MILLION, 10),
    "evaluate-labels": ("`evaluate`, 50,000 x 100 labels", many_labels, evaluate),
    "choose-labels": ("`choose`, 50,000 x 100 labels", many_labels, choose),
    "evaluate": ("`evaluate`, 1M rows", two_classes, evaluate),
    "choose": ("`choose`, 1M rows", two_classes, choose),
    "units": ("`evaluate`, 1M rows in 200,000 units", two_classes, evaluate, 200_000),
    "compare": ("`compare`, 1M rows", comparison, MILLION, 2, 1),
    "20-models": ("`compare`, 20 models of 100,000 rows", comparison, 100_000, 20, 20),
}
"""The work, and what makes its contest."""


def results(names):
    for work, make, *arguments in map(JOBS.__getitem__, names):
        if make is many_classes and not find_spec("torcheval"):
            continue
        contest = make(*arguments)
        us, them = race({"cutline": contest.ours, "peer": contest.peer}, budget=1).values()
        np.testing.assert_allclose(us.value, them.value, rtol=1e-5)
        memory = peak_bytes(contest.ours) / contest.input_bytes
        yield [*beside(work, us, contest.peer_name, them), f"{memory:.1f}x"]


if __name__ == "__main__":
    print(machine(["numpy", "scikit-learn", "torch", "torcheval"]), end="\n\n")
    print_table([*BESIDE, "Memory / scores"], results(sys.argv[1:] or JOBS))
