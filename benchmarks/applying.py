"""Applying a saved cut to one row, as a service does: `python -m benchmarks.applying`."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.generated import Generated, class_scores
from benchmarks.harness import duration, machine, print_table, race
from cutline import Cut, Predictions, choose

BOTH = ["precision >= 0.9", "recall >= 0.95"]
_HEAVY = {"scipy", "pandas", "polars", "duckdb", "matplotlib", "sklearn", "jinja2", "narwhals"}
_CALLS = 200


def cuts():
    """Each kind, with one row's scores and any further arguments."""
    two, (kind, chances) = Generated(5000), class_scores(5000, 10)
    rows, group, logits = two.model(), two.group, np.log(chances)
    sure, names = {"require": "accuracy >= 0.95", "review": True}, np.array([*"abcdefghij"])
    yield "One threshold", choose(rows), [0.7], {}
    yield "For each of 10 groups", choose(rows, per=names[group]), [0.7], {"per": ["c"]}
    yield "A review band", choose(rows, require=BOTH, review=True), [0.7], {}
    tags = Predictions(truth=kind[:, None] == np.arange(10), score=chances, multilabel=True)
    yield "For each of 10 labels", choose(tags), chances[:1], {}
    for name, scores in (("probabilities", chances), ("logits", logits)):
        cut = choose(Predictions(truth=kind, score=scores), **sure)
        yield f"Abstention, 10 {name}", cut, scores[:1], {}


def applying():
    def repeatedly(call):
        for _ in range(_CALLS):
            call()

    with tempfile.TemporaryDirectory() as folder:
        for name, cut, scores, more in cuts():
            cut.save(path := Path(folder, "cut.json"))
            loaded = Cut.load(path)
            calls = {"apply": partial(loaded.apply, scores, **more)}
            calls |= {"review": partial(loaded.review, scores)} if cut.goal.review else {}
            timed = race({key: partial(repeatedly, call) for key, call in calls.items()})
            each = [timing.seconds / _CALLS for timing in timed.values()]
            script = (
                f"import sys, cutline; cut = cutline.Cut.load({str(path)!r}); "
                f"cut.apply({np.asarray(scores).tolist()}, **{more}); print(*sys.modules)"
            )
            imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
            heavy = ", ".join(sorted(_HEAVY.intersection(imported))) or "none"
            yield [name, " and ".join(map(duration, each)), heavy]


if __name__ == "__main__":
    print(machine(["numpy"]), end="\n\n")
    print_table(["One row", "`apply` and `review`", "Heavy imports"], applying())
