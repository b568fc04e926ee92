"""What people use in place of each feature. Each gives less than cutline, and no intervals."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import TunedThresholdClassifierCV

STRATA, LABELS = 16, 1008
_GROUPINGS = {
    "country": lambda rows: rows.country,
    "amount:10": lambda rows: pd.qcut(rows.amount, 10),
    "time:week": lambda rows: rows.time.dt.to_period("W"),
    "country+amount:4": lambda rows: [rows.country, pd.qcut(rows.amount, 4)],
}


class _Given(ClassifierMixin, BaseEstimator):
    """Its one feature is its probability, so that only the tuning takes time."""

    def fit(self, features, truth):
        self.classes_ = np.arange(2)
        return self

    def predict_proba(self, features):
        return np.column_stack([1 - features[:, 0], features[:, 0]])


FROZEN = FrozenEstimator(_Given().fit(None, None))


def f1(x):
    return metrics.f1_score(x.truth, x.score >= 0.5)


def average_precision(x, **options):
    return metrics.average_precision_score(x.truth, x.score, **options)


def best_f1(x):
    precision, recall, _ = metrics.precision_recall_curve(x.truth, x.score)
    return np.nanmax(2 * precision * recall / (precision + recall))


def recall_at_fpr(x):
    fpr, recall, _ = metrics.roc_curve(x.truth, x.score)
    return recall[fpr <= 0.01].max()


def partial_area(x):
    return metrics.roc_auc_score(x.truth, x.score, max_fpr=0.1)


def miscalibration(x):
    from model_diagnostics.scoring import SquaredError, decompose

    return decompose(x.truth, x.score, scoring_function=SquaredError())["miscalibration"][0]


def slices(by, x):
    """The lowest F1 of any slice, found with its precision, its recall and both areas."""

    def measured(own):
        said = own.score >= 0.5
        shares = metrics.precision_recall_fscore_support(own.truth, said, average="binary")
        areas = metrics.roc_auc_score, metrics.average_precision_score
        return shares[2], *(area(own.truth, own.score) for area in areas)

    rows = x.frame.assign(truth=x.truth, score=x.score)
    return min(measured(own) for _, own in rows.groupby(_GROUPINGS[by](rows), observed=True))[0]


def stratified_draw(x):
    """Equal numbers from 16 quantiles."""
    frame = pl.DataFrame({"score": x.score}).with_row_index()
    strata = frame.group_by(pl.col("score").bin_quantiles(STRATA, labels=False))
    return len(strata.agg(pl.col("index").sample(LABELS // STRATA, seed=0))["index"].explode())


def tuned_classifier(x):
    """It tries 100 thresholds."""
    tuner = TunedThresholdClassifierCV(FROZEN, scoring="f1", cv="prefit", refit=False)
    tuner.fit(x.score[:, None], x.truth)


def _controlled(truth, score, name, target, confidence):
    """It tries 100 thresholds."""
    from mapie.risk_control import BinaryClassificationController

    both = lambda p: np.column_stack([1 - p, p])  # noqa: E731
    BinaryClassificationController(both, name, target, confidence).calibrate(score, truth)


def certified(x):
    _controlled(x.truth, x.score, "precision", 0.9, 0.95)


def certified_by_group(x):
    for own in map(partial(np.equal, x.group), np.unique(x.group)):
        _controlled(x.truth[own], x.score[own], "recall", 0.95, 0.995)


def review_band(x):
    for name, target in ("precision", 0.9), ("recall", 0.95):
        _controlled(x.truth, x.score, name, target, 0.975)


def abstention(x):
    from mapie.risk_control import BinaryRisk, MultiClassificationLTTController

    accuracy = BinaryRisk(np.equal, lambda _, said: said == said, higher_is_better=True)
    controller = MultiClassificationLTTController(lambda p: p, [accuracy], [0.95], 0.95, accuracy)
    controller.calibrate(*x.classes[::-1])
