"""A scikit-learn classifier that chooses and certifies its own cut."""

from collections.abc import Mapping, Sequence, Sized
from numbers import Real
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GroupShuffleSplit, StratifiedShuffleSplit
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, _safe_indexing, assert_all_finite, get_tags, indexable
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from cutline.analysis.choose import choose
from cutline.analysis.results.cut import Cut
from cutline.errors import InputError
from cutline.inputs.arrays import is_frame
from cutline.inputs.classes import listed
from cutline.sources.predictions import Predictions
from cutline.types import Array, Bools, Floats, Ints, Label

_GOAL = "metric beta require cost_fp cost_fn budget by per review confidence"
"""The options that go to `choose`."""


class NoCutError(InputError):
    """No cut meets the goal. `cut.shortfall` says what would."""

    cut: Cut


class CutClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Fits a classifier, and chooses its cut on rows that it never saw.

    The classifier is not fitted again on all the rows, since the certificate would then be for
    another model.

    Args:
        estimator: A classifier or pipeline with `predict_proba` or `decision_function`. Wrapped in
            `FrozenEstimator` it is not fitted, and all the rows choose the cut.
        metric, beta, require, budget, review, confidence: As for `choose`. More than two classes
            need `review`.
        by, per: As for `choose`, naming columns of `X`.
        cost_fp, cost_fn: A number, or the name of a column of `X`.
        positive: The class to detect. By default the second of `classes_`, as in scikit-learn.
        prevalence, negatives_kept: As for `Predictions`.
        held_out: The share of the rows, or of the groups, that chooses the cut.
        random_state: Seeds the split.

    Attributes:
        cut_: The `Cut`, with its evidence.
        estimator_: The fitted classifier.
    """

    __metadata_request__fit: ClassVar[dict[str, None]] = {"sample_weight": None, "groups": None}

    def __init__(
        self,
        estimator: Any,
        metric: str | None = None,
        *,
        beta: float | None = None,
        require: str | Sequence[str] | None = None,
        cost_fp: float | str | None = None,
        cost_fn: float | str | None = None,
        budget: float | str | None = None,
        by: str | Sequence[str] | None = None,
        per: str | None = None,
        review: bool = False,
        confidence: float | None = 0.95,
        positive: Label | None = None,
        prevalence: float | None = None,
        negatives_kept: float | None = None,
        held_out: float = 0.25,
        random_state: Any = 0,
    ) -> None:
        self.estimator, self.metric, self.beta, self.require = estimator, metric, beta, require
        self.cost_fp, self.cost_fn, self.budget = cost_fp, cost_fn, budget
        self.by, self.per, self.review = by, per, review
        self.confidence, self.positive = confidence, positive
        self.prevalence, self.negatives_kept = prevalence, negatives_kept
        self.held_out, self.random_state = held_out, random_state

    def fit(self, X: Any, y: Any, **params: Any) -> Self:
        """Raises `NoCutError` if no cut meets the goal.

        Args:
            params: `sample_weight` weighs the rows for the classifier and for the cut. `groups`
                names each row's unit: none is split, and the certificate allows for them. Any
                others go to the classifier's `fit`.
        """
        X, truth, weight, unit = indexable(
            X, self._checked(y), params.pop("sample_weight", None), params.pop("groups", None)
        )
        rows, model = [X, truth, weight, unit], self.estimator
        if not isinstance(model, FrozenEstimator):
            train, held_out = self._split(truth, unit)
            params |= {} if weight is None else {_weight_parameter(model): weight}
            params = {name: _at(train, value, len(truth)) for name, value in params.items()}
            model = clone(model).fit(_safe_indexing(X, train), truth[train], **params)
            rows = [None if each is None else _safe_indexing(each, held_out) for each in rows]
        if not (cut := self._choose(model, *rows)):
            error = NoCutError(f"{cut}\nGive more rows, hold out more of them, or ask for less.")
            error.cut = cut
            raise error
        self.estimator_, self.classes_, self.cut_ = model, model.classes_, cut
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(model, name):
                setattr(self, name, getattr(model, name))
        return self

    def predict(self, X: Any) -> Array:
        """Each row's class under the cut. With `review`, some of them need a person."""
        check_is_fitted(self)
        column = self.cut_.goal.per
        per = None if column is None else _frame(X)[column.removesuffix(":each")]
        answers = self.cut_.apply(self._scores(self.estimator_, X), per)
        if len(self.classes_) > 2:
            return answers.astype(self.classes_.dtype)
        return np.asarray(self.classes_.take(answers == self._side(self.classes_)))

    def needs_review(self, X: Any) -> Bools:
        """Which rows go to a person."""
        check_is_fitted(self)
        return self.cut_.review(self._scores(self.estimator_, X))

    @available_if(lambda self: self.per is None and not self.review)  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Floats:
        """Each score's distance from the threshold: above 0 where `classes_[1]` is predicted."""
        check_is_fitted(self)
        scores = self._scores(self.estimator_, X)
        margin = np.asarray(scores - self.cut_.threshold, np.float64)
        margin[margin == 0] = np.finfo(margin.dtype).tiny  # A score at the threshold is flagged.
        return margin if self._side(self.classes_) else -margin

    @property
    def predict_proba(self) -> NoReturn:
        raise AttributeError(
            "CutClassifier has no predict_proba, since scikit-learn takes the likeliest class to "
            "be the predicted one. Call estimator_.predict_proba."
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        tags.input_tags.pairwise = False
        tags.classifier_tags.multi_class = bool(self.review)
        return tags

    def _checked(self, y: Any) -> Array:
        truth: Array = column_or_1d(y, warn=True)
        assert_all_finite(truth, input_name="y")
        check_classification_targets(truth)
        return truth

    def _split(self, truth: Array, unit: Any) -> tuple[Ints, Ints]:
        """The rows that fit the classifier, and those that choose the cut."""
        if not (isinstance(self.held_out, Real) and 0 < self.held_out < 1):
            raise InputError(f"held_out is {self.held_out!r}. Give a share, such as 0.25.")
        kind = StratifiedShuffleSplit if unit is None else GroupShuffleSplit
        splitter = kind(1, test_size=self.held_out, random_state=self.random_state)
        train, held_out = next(splitter.split(truth, truth, unit))
        return np.sort(train), np.sort(held_out)

    def _choose(self, model: Any, X: Any, truth: Array, weight: Any, unit: Any) -> Cut:
        classes = model.classes_
        if len(classes) != 2 and (not self.review or self.positive is not None):
            # scikit-learn's checks look for the first sentence.
            raise InputError(
                "Only binary classification is supported. The classifier knows "
                f"{listed(classes.tolist())}: make y true for one class and false for the rest. "
                "To answer only where it is sure, give review=True and no positive."
            )
        if strangers := np.setdiff1d(truth, classes).tolist():
            raise InputError(
                f"y has {listed(strangers)}, but the classifier knows only "
                f"{listed(classes.tolist())}. Spell the classes as they were when it was fitted."
            )
        if weight is not None and len(np.unique(truth[np.asarray(weight) > 0])) < 2:
            raise InputError(
                "Among the rows that choose the cut, a class has no sample_weight above 0. "
                "Give weight to rows of both classes."
            )
        goal = {name: getattr(self, name) for name in _GOAL.split()}
        costs = (self.cost_fp, self.cost_fn)
        names_columns = self.by or self.per or any(isinstance(cost, str) for cost in costs)
        predictions = Predictions(
            _frame(X) if names_columns else None,
            truth=truth,
            score=self._scores(model, X),
            logits=not hasattr(model, "predict_proba") or None,
            positive=classes[self._side(classes)] if len(classes) == 2 else None,
            classes=None if len(classes) == 2 else classes,
            weight=weight,
            unit=unit,
            prevalence=self.prevalence,
            negatives_kept=self.negatives_kept,
        )
        return choose(predictions, **goal)

    def _side(self, classes: Array) -> int:
        """The place of the positive class."""
        labels = classes.tolist()
        if (label := labels[1] if self.positive is None else self.positive) not in labels:
            raise InputError(f"positive is {label!r}. Name one of {listed(labels)}.")
        return int(labels.index(label))

    def _scores(self, model: Any, X: Any) -> Array:
        """The positive class's or, with more than two classes, each one's."""
        has_chances = hasattr(model, "predict_proba")
        scores = np.asarray(model.predict_proba(X) if has_chances else model.decision_function(X))
        if len(model.classes_) > 2:
            return scores
        side = self._side(model.classes_)
        return scores[:, side] if has_chances else scores if side else -scores


def _weight_parameter(model: Any) -> str:
    if isinstance(model, Pipeline) and not get_config()["enable_metadata_routing"]:
        name, last = model.steps[-1]
        return f"{name}__{_weight_parameter(last)}"
    return "sample_weight"


def _at(rows: Ints, value: Any, count: int) -> Any:
    """A parameter of `fit`, at those rows if it has a value for each."""
    is_column = isinstance(value, Sized) and not isinstance(value, str | Mapping)
    return _safe_indexing(value, rows) if is_column and len(value) == count else value


def _frame(X: Any) -> Any:
    if not is_frame(X):
        raise InputError("by, per and costs name columns of X. Pass X as a data frame.")
    return X
