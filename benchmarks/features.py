"""Every feature by the number of rows, and beside its peer: `python -m benchmarks.features`.

cutline's times include checking the input and every interval. Where a row has ten scores, there
are a tenth as many rows. A peer that is not installed is left out.
"""

import argparse
import tempfile
import warnings
from collections.abc import Callable
from contextlib import chdir, suppress
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from benchmarks import feature_peers as peers
from benchmarks.generated import MILLION, SHAPES, Generated
from benchmarks.harness import duration, machine, print_table, race, speedup
from cutline import Confusion, Curve, Predictions, choose, compare, evaluate, sample
from cutline.estimator import CutClassifier

BOTH = ["precision >= 0.9", "recall >= 0.95"]


class Feature(NamedTuple):
    job: Callable[[Generated], Any]
    peer_name: str = ""
    peer: Callable[[Generated], Any] | None = None
    """If it returns a value, the job must return the same."""


def evaluated(**options):
    return lambda x: evaluate(x.model(x.frame), threshold=0.5, **options)


def measured(metric, **roles):
    def job(x):
        model = x.model(**{role: getattr(x, column) for role, column in roles.items()})
        return evaluate(model, metric=metric)[metric].value

    return job


def sliced(by, **options):
    def job(x):
        slices = evaluated(by=by, **options)(x).slices[by]
        return min(own["f1"].value for own in slices.values())

    return Feature(job, "pandas and scikit-learn", partial(peers.slices, by))


def chosen(**options):
    return lambda x: choose(x.model(x.frame), **options)


def compared(**options):
    return lambda x: compare(x.model(x.frame), x.model(x.frame, score=x.rival), **options)


@cache
def cut_for(groups):
    few = Generated(20_000, groups=groups)
    return choose(few.model(), per=few.group)


def drawn(x, **options):
    size = min(peers.LABELS, x.rows // 2)
    return len(sample(score=x.score, size=size, threshold=0.8, seed=0, **options).index)


def stratified(x):
    stratum = (x.score * 8).astype(int)
    population = np.bincount(stratum) * np.arange(20, 2, -2)[: stratum.max() + 1]
    roles = {"stratum": stratum, "stratum_rows": population[stratum]}
    return evaluate(x.model(weight=None, **roles))


def flattened(x):
    truth = np.where(x.many % 5, x.truth, -100).reshape(-1, 20)
    return evaluate(
        Predictions(truth=truth, score=x.score.reshape(-1, 20), flatten=True, ignore=-100)
    )


def with_many_classes(x):
    return evaluate(x.model(truth=x.many, predicted=np.where(x.truth, x.many[::-1], x.many)))


def with_top_score(x):
    truth, score = x.many % 10, np.maximum(x.score, 1 - x.score)
    said = np.where(x.truth == (x.score > 0.5), truth, x.unit % 10)
    return evaluate(x.model(truth=truth, predicted=said, top_score=score))


def of_labels(x):
    return x.model(truth=x.truth.reshape(-1, 10), score=x.score.reshape(-1, 10), every=10)


def in_batches(x):
    batches = zip(x.truth.reshape(-1, 100), x.score.reshape(-1, 100), strict=True)
    return sum(Curve(truth=truth, score=score) for truth, score in batches).roc_auc


def counted_f1(x):
    tp, fp, fn, _ = Confusion(truth=x.truth, predicted=x.score >= 0.5).counts
    return 2 * tp / (2 * tp + fp + fn)


AREA, CURVE = "`average_precision_score`", "`precision_recall_curve`"
DECOMPOSED = "model-diagnostics", peers.miscalibration
# fmt: off
FEATURES = {
    "`Confusion`": Feature(counted_f1, "`f1_score`", peers.f1),
    "`Curve`, from batches of 100 rows": Feature(in_batches),
    "`Curve.miscalibration`": Feature(
        lambda x: Curve(truth=x.truth, score=x.score).miscalibration, *DECOMPOSED),
    "`evaluate`, labels": Feature(
        lambda x: evaluate(x.model(predicted=x.score >= 0.5))["f1"].value, "`f1_score`", peers.f1),
    "`evaluate`, scores": Feature(measured("average_precision"), AREA, peers.average_precision),
    "`evaluate`, weights": Feature(
        measured("average_precision", weight="weight"), AREA,
        lambda x: peers.average_precision(x, sample_weight=x.weight)),
    "`evaluate`, units of 5 rows": Feature(
        measured("average_precision", unit="unit"), AREA, peers.average_precision),
    "`evaluate`, counts": Feature(lambda x: evaluate(x.model(count=x.group + 1))),
    "`evaluate`, a stratified sample": Feature(stratified),
    "`evaluate`, `recall@fpr=0.01`": Feature(
        measured("recall@fpr=0.01"), "`roc_curve`", peers.recall_at_fpr),
    "`evaluate`, `roc_auc@fpr=0.1`": Feature(
        measured("roc_auc@fpr=0.1"), "`roc_auc_score`", peers.partial_area),
    "`evaluate`, `miscalibration`": Feature(measured("miscalibration"), *DECOMPOSED),
    "`evaluate`, up to 10,000 classes": Feature(with_many_classes),
    "`evaluate`, 10 class scores": Feature(lambda x: evaluate(x.of_classes())),
    "`evaluate`, 10 logits": Feature(lambda x: evaluate(x.of_classes(lambda p: np.log(p + 1e-9)))),
    "`evaluate`, 10 labels": Feature(lambda x: evaluate(of_labels(x))),
    "`evaluate`, `top_score`": Feature(with_top_score),
    "`evaluate`, `flatten` and `ignore`": Feature(flattened),
    "`evaluate`, by 10 bins": sliced("amount:10"),
    "`evaluate`, by week": sliced("time:week"),
    "`evaluate`, by a crossing": sliced("country+amount:4"),
    "`evaluate`, by country, gaps in ROC AUC": sliced("country", metric="roc_auc"),
    "`evaluate`, by up to 10,000 slices": Feature(lambda x: evaluate(x.model(), by=x.many)),
    "`evaluate`, `scan` of 10 columns": Feature(evaluated(scan=True)),
    "`evaluate`, `mistakes`": Feature(evaluated(mistakes=20, show="amount")),
    "`evaluate`, by week, and `table()`": Feature(lambda x: evaluated(by="time:week")(x).table()),
    "`evaluate`, and its page": Feature(lambda x: evaluate(x.model()).to_html("page.html")),
    "`choose`, best F1": Feature(lambda x: choose(x.model())["f1"].value, CURVE, peers.best_f1),
    "`choose`, cost for each row": Feature(lambda x: chosen(cost_fp=1, cost_fn=x.weight)(x)),
    "`choose`, certified precision": Feature(chosen(require=BOTH[0]), "MAPIE", peers.certified),
    "`choose`, `by`": Feature(
        chosen(require=BOTH[1], by="country"), "MAPIE", peers.certified_by_group),
    "`choose`, `per`": Feature(
        chosen(require=BOTH[1], per="country"), "MAPIE", peers.certified_by_group),
    "`choose`, `per`, one budget": Feature(chosen(budget="5%", per="country")),
    "`choose`, a review band": Feature(
        chosen(require=BOTH, review=True), "MAPIE", peers.review_band),
    "`choose`, a review budget": Feature(chosen(budget="5%", review=True)),
    "`choose`, abstention on 10 class scores": Feature(
        lambda x: choose(x.of_classes(), require="accuracy >= 0.95", review=True),
        "MAPIE", peers.abstention),
    "`choose`, 10 labels": Feature(lambda x: choose(of_labels(x))),
    "`CutClassifier.fit`": Feature(
        lambda x: CutClassifier(peers.FROZEN, "f1").fit(x.score[:, None], x.truth),
        "`TunedThresholdClassifierCV`", peers.tuned_classifier),
    "`Cut.apply`, `per`": Feature(lambda x: cut_for(x.groups).apply(x.score, per=x.group)),
    "`compare`": Feature(compared()),
    "`compare`, by week": Feature(compared(by="time:week")),
    "`compare`, `scan` and `mistakes`": Feature(compared(scan=True, mistakes=20)),
    "`sample`": Feature(drawn, "Polars", peers.stratified_draw),
    "`sample`, with a guide": Feature(lambda x: drawn(x, guide=x.rival)),
}
# fmt: on


def row(name, sizes, is_plain):
    """The sizes take turns too, so that a slow spell of the machine does not look like growth."""
    job, peer_name, peer = FEATURES[name]
    jobs, found = {rows.rows: partial(job, rows) for rows in sizes}, None
    for rows in sizes:
        if peer and is_plain and rows.rows == MILLION:
            with suppress(ModuleNotFoundError):
                found = race({"peer": partial(peer, rows)} | jobs)
    found, beside = found or race(jobs), ["", ""]
    if theirs := found.pop("peer", None):
        ours = found[MILLION]
        if theirs.value is not None:
            np.testing.assert_allclose(ours.value, theirs.value, atol=1e-3)
        beside = [
            f"{peer_name}, {duration(theirs.seconds)}",
            speedup(theirs.seconds / ours.seconds),
        ]
    times = [each.seconds for each in found.values()]
    return [name, *map(duration, times), f"{times[-1] / times[-2]:.1f}x", *beside]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("words", nargs="*", help="run only the features named with all of these")
    parser.add_argument("--rows", type=float, nargs="+", default=[100, 1e4, 1e6, 1e7])
    parser.add_argument("--shape", choices=SHAPES, default="plain")
    options = parser.parse_args()
    if len(options.rows) < 2:
        parser.error("--rows takes at least two sizes")
    sizes = [Generated(int(rows), **SHAPES[options.shape]) for rows in options.rows]
    names = [name for name in FEATURES if all(word in name for word in options.words)]
    packages = ["numpy", "scikit-learn", "pandas", "polars", "mapie", "model-diagnostics"]
    print(machine(packages), end="\n\n")
    header = [
        f"Rows, {options.shape}",
        *(f"{each.rows:,}" for each in sizes),
        "Last step",
    ]
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        found = (row(name, sizes, options.shape == "plain") for name in names)
        print_table([*header, "Peer, on 1M", "Speed-up"], found)


if __name__ == "__main__":
    main()
