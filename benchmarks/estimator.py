"""`CutClassifier` on a frozen model, beside its peer: `python -m benchmarks.estimator`."""

from sklearn.datasets import make_classification
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TunedThresholdClassifierCV

from benchmarks.harness import duration, machine, print_table, race, speedup
from cutline.estimator import CutClassifier


def contest(rows):
    features, truth = make_classification(rows, weights=[0.9], random_state=0)
    frozen = FrozenEstimator(LogisticRegression().fit(features[:1000], truth[:1000]))
    ours = CutClassifier(frozen, "f1")
    theirs = TunedThresholdClassifierCV(frozen, scoring="f1", cv="prefit", refit=False)
    jobs = {"ours": lambda: ours.fit(features, truth), "peer": lambda: theirs.fit(features, truth)}
    own, peer = (timing.seconds for timing in race(jobs, budget=2).values())
    # The peer tries 100 thresholds, and cutline all of them.
    assert ours.cut_["f1"] >= theirs.best_score_ - 1e-12
    return [f"{rows:,}", duration(own), duration(peer), speedup(peer / own)]


if __name__ == "__main__":
    print(machine(["numpy", "scikit-learn"]), end="\n\n")
    header = ["Rows", "`CutClassifier`", "`TunedThresholdClassifierCV`", "Faster by"]
    print_table(header, map(contest, (1000, 100_000)))
