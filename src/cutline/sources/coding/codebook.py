"""What the rows mean, once their census is taken, and coding any batch of them as `Rows`."""

import math
import re
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from cutline.errors import InputError, option
from cutline.inputs.arrays import widened
from cutline.inputs.checks import check_weight_scale
from cutline.inputs.classes import listed
from cutline.inputs.labels import Labels
from cutline.inputs.logits import log_odds, positive_chance
from cutline.inputs.values import texts_among
from cutline.kernels.blocks import contiguous
from cutline.sources.batch import COUNT, ID, POSITION, TRUTH, UNIT, WEIGHT, Batch, Field
from cutline.sources.coding.binning import Binning
from cutline.sources.coding.census import Census
from cutline.sources.coding.notes import on_outputs, on_rows
from cutline.sources.coding.task import ClassCodes, TaskFinder
from cutline.sources.rows import Layout, Model, Output, Rows
from cutline.sources.samples.strata import STRATUM, StratumSizes
from cutline.summaries.parts import Parts
from cutline.types import Array, Ints, Label

_ZERO_DECIMALS = re.compile(r"(-?[0-9]+)\.0+")


class Codebook:
    """Codes that hold for every batch. Rows that cannot be evaluated are refused here."""

    def __init__(self, census: Census, batches: Parts[Batch]) -> None:
        plan = census.plan
        strata = _strata(census)
        _check_not_empty(census)
        self._classes = classes = TaskFinder(census).class_codes()
        kept = _negatives_kept(census, classes)
        heaviest = float(census.ranges[WEIGHT][1]) if WEIGHT in census.ranges else 1.0
        check_weight_scale(heaviest, "weight")
        check_weight_scale(heaviest / (kept or 1), "weight, once the sampling is allowed for,")
        self._units, self._sliced = _UnitCodes(census.units), plan.slicings
        binning = Binning(census, batches)
        self._score_types: dict[int, np.dtype[Any]] = {}
        self.derived: list[int] = []
        """The models whose scores are worked out, from logits or from a top score."""
        models = [self._described(number, census) for number in range(len(plan.models))]
        self.layout = Layout(
            task=classes.task,
            classes=classes.classes,
            models=tuple(models),
            rows=census.rows,
            dropped=census.dropped,
            slicings={x: own for x, own in binning.slicings.items() if x not in plan.of_cuts},
            of_cuts={key: binning.slicings[key] for key in plan.of_cuts},
            scanned=binning.scanned,
            skipped=binning.skipped,
            negatives_kept=kept,
            units=len(self._units.names) or None,
            strata=strata,
            source=plan.source,
            notes=(
                *classes.notes,
                *([strata.note(has_units=bool(census.units))] if strata else []),
                *on_rows(census),
                *binning.notes,
                *on_outputs(census, classes, models),
            ),
            files=plan.files,
            has_gaps=bool(census.unknown),
            has_other=bool(classes.off_list) and classes.task == "multiclass",
        )

    def with_ranges(self, parts: Parts[Rows]) -> Layout:
        """The layout, with the range of the scores that were derived."""
        models = list(self.layout.models)
        for number in self.derived:
            lows, highs = zip(*parts.map(partial(_finite_ends, number)).collect(), strict=True)
            models[number] = models[number]._replace(score_range=(min(lows), max(highs)))
        return replace(self.layout, models=tuple(models)) if self.derived else self.layout

    def encode(self, batch: Batch) -> Rows:
        columns: dict[Field, Any] = batch
        truth, weight = self._coded(TRUTH, columns[TRUTH]), columns.get(WEIGHT)
        known = truth >= 0 if self.layout.has_gaps else None
        truth = truth > 0 if truth.ndim == 2 and truth.dtype != bool else truth
        if (kept := self.layout.negatives_kept) and kept != 1:
            factors = np.array([1 / kept, 1]).take(truth)
            weight = factors if weight is None else factors * weight
        stratum = None
        if (strata := self.layout.strata) is not None:
            stratum = strata.codes(columns[STRATUM])
            weight = strata.weights[stratum]
        return Rows(
            truth=truth,
            outputs=tuple(
                [self._output(n, columns, truth) for n in range(len(self.layout.models))]
            ),
            weight=weight,
            unit=self._units.of(columns[UNIT]).astype(np.int32) if UNIT in columns else None,
            groups={
                key: self.layout.grouping(key).codes([columns[field] for field in fields])
                for key, fields in self._sliced.items()
            },
            scanned={
                name: scale.codes(columns[Field("scan", 0, name)])
                for name, scale in self.layout.scanned.items()
            },
            amounts={key.name: column for key, column in columns.items() if key.role == "amount"},
            position=columns.get(POSITION),
            id=columns.get(ID),
            count=columns.get(COUNT),
            known=known,
            stratum=stratum,
        )

    def _described(self, number: int, census: Census) -> Model:
        plan, classes, field = census.plan, self._classes, Field("score", number)
        model = plan.models[number]._replace(unanswered=census.unanswered.get(number, 0))
        ends = census.ranges.get(field)
        if ends is None and plan.logits[number]:
            raise InputError(f"{option('logits')} needs scores. Name them with {option('score')}.")
        if field in classes.softmax:
            self.derived.append(number)
            model = model._replace(logits=plan.spec(field).column_classes, is_bfloat16=False)
        elif plan.logits[number]:
            model = model._replace(logits=())
        elif Field("top_score", number) in plan.copies and classes.is_pair:
            self.derived.append(number)
            model = model._replace(is_from_top_score=True)
        elif Field("top_score", number) in plan.copies and classes.task == "multiclass":
            model = model._replace(has_top_score=True)
            tops = census.ranges.get(Field("top_score", number), np.zeros(0))
            self._score_types[number] = tops.dtype
        if ends is None:
            return model
        # The worst score is infinite, which no integer is.
        is_widened = model.unanswered and ends.dtype.kind != "f"
        self._score_types[number] = np.dtype(float) if is_widened else ends.dtype
        return model._replace(score_range=(float(ends[0]), float(ends[1])))

    def _output(self, number: int, columns: dict[Field, Any], truth: Array) -> Output:
        score = predicted = top_score = None
        if (said := columns.get(field := Field("predicted", number))) is not None:
            predicted = self._coded(field, said)
            if self._classes.off_list and self.layout.task == "binary":
                predicted = np.where(said.among(self._classes.off_list), ~truth, predicted)
        if (field := Field("score", number)) in columns:
            score = widened(columns[field], self._score_types[number])
            score = self._coded(field, log_odds(score) if number in self.derived else score)
        elif number in self.derived:
            top = widened(columns[Field("top_score", number)], np.dtype(float))
            score = positive_chance(np.asarray(predicted), top)
        if self.layout.models[number].has_top_score:
            top_score = widened(columns[Field("top_score", number)], self._score_types[number])
        if (gaps := columns.get(Field("unanswered", number))) is not None and gaps.any():
            # Where the model gave nothing, it gets the output that is furthest from the truth.
            is_coded = self.layout.task == "multiclass"
            if score is not None:
                is_true = truth == np.arange(len(score))[:, None] if is_coded else truth
                worst = np.array([np.inf, -np.inf], score.dtype).take(is_true)
                score = np.where(gaps, worst, score)
            if predicted is not None:
                wrong = (truth == 0).astype(np.int8) if is_coded else ~truth
                predicted = np.where(gaps, wrong, predicted)
            if top_score is not None:
                top_score = np.where(gaps, 1, top_score)
        return Output(score, predicted, top_score, gaps)

    def _coded(self, field: Field, column: Any) -> Array:
        task, classes, code_of, columns_of = self._classes[:4]
        if not isinstance(column, Labels):
            if field not in columns_of:
                return np.asarray(column)
            is_in_order = columns_of[field] == [*range(len(column))]
            column = column if is_in_order else column[columns_of[field]]
            # Labels are worked on one by one. Classes are not, and their scores can be vast.
            return contiguous(column) if task == "multilabel" else np.asarray(column)
        if task == "multiclass":
            return column.recode(code_of)
        if task == "multilabel":
            return _tag_matrix(column, code_of, len(classes))
        if [code_of.get(value, 0) for value in column.values] == [0, 1]:
            return column.codes.astype(np.int8, copy=False).view(np.bool)
        return column.among(value for value in column.values if code_of.get(value))


def _finite_ends(model: int, rows: Rows) -> tuple[float, float]:
    score = rows.score(model)
    finite = np.isfinite(score)
    low, high = score.min(initial=np.inf, where=finite), score.max(initial=-np.inf, where=finite)
    return float(low), float(high)


def _tag_matrix(tag_sets: Any, code_of: dict[Label, int], classes: int) -> Array:
    sets = tag_sets.values
    # A tag that only dropped rows have goes to a spare class at the end.
    codes = np.array([code_of.get(tag, -1) for tag in chain.from_iterable(sets)], np.intp)
    table = np.zeros((classes + 1, len(sets)), np.bool)
    table[codes, np.arange(len(sets)).repeat(list(map(len, sets)))] = True
    return np.asarray(table[:-1].take(tag_sets.codes, axis=1))


class _UnitCodes:
    """A code for each unit. 1 and 1.0 are one; 007 and 7 are two."""

    def __init__(self, values: Collection[Label]) -> None:
        self.names, self._code_of = list(values), dict[Label, int]()
        """Each code's first value."""
        texts = texts_among(values)
        if len(texts) not in (0, len(values)) or ".0" in "".join(texts):
            self.names, code_of_text = [], dict[str, int]()
            for value in values:
                whole = "." in (text := str(value)) and _ZERO_DECIMALS.fullmatch(text)
                code = code_of_text.setdefault(whole[1] if whole else text, len(self.names))
                self._code_of[value] = code
                if code == len(self.names):
                    self.names.append(value)

    def of(self, labels: Labels) -> Ints:
        if labels.values == self.names:
            return labels.codes
        self._code_of = self._code_of or dict(zip(self.names, range(len(self.names)), strict=True))
        return labels.recode(self._code_of)


def _check_not_empty(census: Census) -> None:
    if not census.rows and census.ignored:
        raise InputError(f"No rows are left. Check that {option('ignore')} names only the padding.")
    if not census.rows:
        raise InputError(
            f"No rows are left: all {census.dropped:,} have a missing value. "
            "Check that the right columns are named."
        )
    if never := [label for label, lines in census.unknown.items() if lines == census.lines]:
        raise InputError(f"No row's truth gives {listed(never)}. Leave out those labels' columns.")
    unknown, weightless = census.unknown, census.weightless
    if never := [x for x in unknown if unknown[x] + weightless.get(x, 0) == census.lines]:
        raise InputError(
            f"Only rows that weigh 0 give {listed(never)}. Leave out those labels' columns."
        )
    for number, count in census.unanswered.items():
        if count == census.rows:
            raise InputError(
                f"The output of {census.plan.models[number].name} is missing in all {count:,} "
                "rows. Check the step that wrote it, and that the right column is named."
            )
    if WEIGHT in census.ranges and not census.ranges[WEIGHT].any():
        title = census.plan.spec(WEIGHT).title
        raise InputError(f"{title} is 0 in every row. Give some rows a weight above 0.")


def _strata(census: Census) -> StratumSizes | None:
    if not census.strata:
        return None
    plan = census.plan
    rivals = {
        "weight": WEIGHT in plan.copies,
        "count": COUNT in plan.copies,
        "prevalence": plan.prevalence,
        "negatives_kept": plan.negatives_kept,
        "flatten": plan.spec(TRUTH).flatten,
    }
    for name in filter(rivals.get, rivals):
        raise InputError(
            "Each row of a stratified sample is one row that was drawn, and its weight follows "
            f"from its stratum. Leave out {option(name)}."
        )
    return StratumSizes.of(census.strata)


def _negatives_kept(census: Census, classes: ClassCodes) -> float | None:
    prevalence, kept = census.plan.prevalence, census.plan.negatives_kept
    if (prevalence or kept) and classes.task != "binary":
        raise InputError(
            f"{option('negatives_kept')} and {option('prevalence')} need two classes. "
            f"With more, say how the rows were sampled with {option('weight')}."
        )
    if prevalence is None:
        return kept and float(kept)
    weights = census.labels.get(WEIGHT, census.labels[TRUTH])
    negatives, positives = _sum_of(0, weights, classes), _sum_of(1, weights, classes)
    if not positives or not negatives:
        raise InputError(
            f"{option('prevalence')} needs rows of both classes, but there are no "
            f"{'negatives' if positives else 'positives'}. Add some, or leave it out."
        )
    return negatives / positives * prevalence / (1 - prevalence)


def _sum_of(code: int, totals: dict[Label, int], classes: ClassCodes) -> float:
    return math.fsum([total for label, total in totals.items() if classes.code_of[label] == code])
