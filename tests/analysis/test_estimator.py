"""`CutClassifier`, in scikit-learn's own machinery."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.datasets import make_classification
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from cutline import InputError, Predictions, choose
from cutline.estimator import CutClassifier, NoCutError

X, Y = make_classification(4000, n_features=6, weights=[0.7], random_state=0)


class Watched(LogisticRegression):
    """Its first feature is the row's number, and it remembers those that it saw."""

    def fit(self, X, y, sample_weight=None):
        self.fitted_on_, self.weights_, self.scored_ = X[:, 0], sample_weight, []
        return super().fit(X[:, 1:], y, sample_weight)

    def predict_proba(self, X):
        self.scored_.append(X[:, 0])
        return super().predict_proba(X[:, 1:])


NUMBERED = np.column_stack([np.arange(len(X)), X])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("inner", [LogisticRegression(), LinearSVC()])
def test_it_passes_every_check_of_scikit_learn(inner):
    results = check_estimator(CutClassifier(inner), on_fail=None, on_skip=None)
    assert len(results) > 50
    assert [each["check_name"] for each in results if each["status"] == "failed"] == []


def test_the_cut_is_that_of_the_rows_that_the_model_never_saw():
    weight = 1 + np.arange(len(X)) % 3
    model = CutClassifier(Watched(), require="precision >= 0.75", held_out=0.4)
    inner = model.fit(NUMBERED, Y, sample_weight=weight).estimator_
    seen, held_out = inner.fitted_on_.astype(int), inner.scored_[0].astype(int)
    assert (sorted([*seen, *held_out]), len(held_out)) == ([*range(len(X))], 1600)
    assert (inner.weights_ == weight[seen]).all()
    score = inner.predict_proba(NUMBERED[held_out])[:, 1]
    rows = Predictions(truth=Y[held_out], score=score, weight=weight[held_out])
    assert model.cut_ == choose(rows, require="precision >= 0.75")
    assert model.cut_.certified


def test_no_group_is_split_and_the_certificate_counts_groups():
    groups = np.arange(len(X)) // 8
    model = CutClassifier(Watched()).fit(NUMBERED, Y, groups=groups)
    seen, held_out = model.estimator_.fitted_on_ // 8, model.estimator_.scored_[0] // 8
    assert not {*seen} & {*held_out}
    assert "125 units" in str(model.cut_)


def test_a_model_that_remembers_its_rows_is_not_certified_on_them():
    noise = np.random.default_rng(0).permutation(Y)
    with pytest.raises(NoCutError, match=r"cannot certify precision >= 0\.9") as caught:
        CutClassifier(KNeighborsClassifier(1), require="precision >= 0.9").fit(X, noise)
    assert pickle.loads(pickle.dumps(caught.value)).cut.shortfall.best_guess is None


@pytest.mark.parametrize("inner", [LogisticRegression(), LinearSVC()])
@pytest.mark.parametrize("positive", ["ham", "spam"])
def test_a_frozen_model_is_cut_on_all_the_rows_for_either_class(inner, positive):
    names = np.array(["ham", "spam"])[Y]
    frozen = FrozenEstimator(inner.fit(X[:1000], names[:1000]))
    model = CutClassifier(frozen, require="precision >= 0.85", positive=positive)
    said = pickle.loads(pickle.dumps(model.fit(X[1000:], names[1000:]))).predict(X[1000:])
    assert (model.cut_.rows, model.cut_.positive) == (3000, positive)
    assert model.cut_["precision"] == precision_score(names[1000:], said, pos_label=positive)
    assert ((model.decision_function(X[1000:]) > 0) == (said == "spam")).all()


def test_it_works_in_a_pipeline_and_a_search_and_around_them():
    inside = make_pipeline(StandardScaler(), CutClassifier(LogisticRegression()))
    grid = {"cutclassifier__require": ["recall >= 0.5", "recall >= 0.97"]}
    search = GridSearchCV(inside, grid, scoring="recall", cv=2).fit(X, Y)
    assert search.best_estimator_[-1].cut_.goal.require == ("recall >= 0.97",)
    around = CutClassifier(make_pipeline(StandardScaler(), LogisticRegression()), "mcc")
    assert around.fit(X, Y, sample_weight=1 + Y).score(X, Y) > 0.85


def test_groups_and_weights_can_be_routed_to_it():
    groups = np.arange(len(X)) // 8
    with sklearn.config_context(enable_metadata_routing=True):
        model = CutClassifier(LogisticRegression()).set_fit_request(groups=True)
        found = cross_validate(
            model, X, Y, cv=GroupKFold(2), params={"groups": groups}, return_estimator=True
        )
    assert "63 units" in str(found["estimator"][0].cut_)


def test_a_cost_can_be_a_column():
    frame = pd.DataFrame(X).add_prefix("x").assign(amount=np.abs(X[:, 0]) * 50)
    frozen = FrozenEstimator(LogisticRegression().fit(frame, Y))
    model = CutClassifier(frozen, cost_fp=1, cost_fn="amount").fit(frame, Y)
    said = model.predict(frame)
    assert model.cut_.cost == pytest.approx((said > Y).sum() + frame.amount[said < Y].sum())


@pytest.mark.parametrize("option", ["by", "per"])
def test_groups_come_from_a_column(option):
    frame = pd.DataFrame(X).add_prefix("x").assign(site=(X[:, 1] > 0) * 1)
    frozen = FrozenEstimator(LogisticRegression().fit(frame, Y))
    model = CutClassifier(frozen, require="recall >= 0.9", **{option: "site"}).fit(frame, Y)
    rows = Predictions(frame, truth=Y, score=frozen.predict_proba(frame)[:, 1])
    assert model.cut_ == choose(rows, require="recall >= 0.9", **{option: "site"})
    assert model.predict(frame).sum() == model.cut_.counts.tp + model.cut_.counts.fp


def test_a_review_band_names_the_rows_for_a_person():
    frozen = FrozenEstimator(LogisticRegression().fit(X, Y))
    model = CutClassifier(frozen, require=["precision >= 0.85", "recall >= 0.98"], review=True)
    reviewed = model.fit(X, Y).needs_review(X)
    assert 0 < reviewed.mean() == pytest.approx(model.cut_["reviewed"])
    assert not model.predict(X)[reviewed].any()


@pytest.mark.parametrize("inner", [LogisticRegression(), LinearSVC()])
def test_many_classes_are_answered_only_where_it_is_sure(inner):
    features, codes = make_classification(3000, n_informative=6, n_classes=3, random_state=0)
    names = np.array(["c", "a", "b"])[codes]
    model = CutClassifier(inner, require="accuracy >= 0.68", review=True).fit(features, names)
    said, answered = model.predict(features), ~model.needs_review(features)
    assert (said == model.estimator_.predict(features)).all()
    assert (said == names).mean() < 0.68 <= (said == names)[answered].mean()


@pytest.mark.parametrize(
    ("options", "truth", "message"),
    [
        ({"held_out": 1}, Y, "Give a share"),
        ({"positive": "yes"}, Y, "Name one of 0, 1"),
        ({"cost_fp": 1, "cost_fn": "amount"}, Y, "as a data frame"),
        ({"estimator": FrozenEstimator(LogisticRegression().fit(X, Y))}, Y + 1, "y has 2"),
    ],
)
def test_what_cannot_be_honoured_is_refused(options, truth, message):
    with pytest.raises(InputError, match=message):
        CutClassifier(**{"estimator": LogisticRegression()} | options).fit(X, truth)


def test_a_column_of_many_numbers_may_give_a_group_for_each():
    rng = np.random.default_rng(0)
    features = pd.DataFrame({"x": rng.normal(size=2000), "dose": np.arange(2000) % 25 + 0.5})
    truth = features.x + rng.normal(size=2000) > 0
    model = CutClassifier(LogisticRegression(), per="dose:each").fit(features, truth)
    scores = model.estimator_.predict_proba(features)[:, 1]
    assert (model.predict(features) == model.cut_.apply(scores, per=features.dose)).all()
