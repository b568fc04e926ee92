"""Signs, in the coded rows, that a column is not what it was taken for."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from cutline.errors import InputError, option
from cutline.sources.batch import Field
from cutline.sources.planning.roles import ROLES
from cutline.sources.predictions import Predictions
from cutline.sources.rows import Dataset, Rows
from cutline.sources.tables.base import InputTable

_FEW_ROWS, _MANY_ROWS = 20, 50
"""How many it takes for no score under 0.5, and for no mistake, to be more than luck."""
_GLANCE = 1000


def doubts(
    models: Sequence[Predictions],
    tables: Sequence[InputTable],
    dataset: Dataset,
    known_truth: object,
) -> Iterator[str]:
    """Raise where another reading is at hand, and otherwise give a note."""
    for number, given in enumerate(models):
        outputs = {Field("score", number), Field("predicted", number)}
        table = next(table for table in tables if not outputs.isdisjoint(table.specs))
        if not table.name and (dataset.layout.models[number].score_range or (0,))[0] < 0.5:
            continue  # Loose arrays have no other columns, so only high scores can be a sign.
        suspect = _Suspect(given, number, table, dataset, known_truth)
        suspect.counts()
        suspect.ranked_scores()
        yield from (*suspect.top_score(), *suspect.own_label())


class _Suspect:
    """One model, with a method for each sign."""

    def __init__(
        self,
        given: Predictions,
        number: int,
        table: InputTable,
        dataset: Dataset,
        known_truth: object,
    ) -> None:
        self.number, self.table, (self.layout, self.parts, _) = number, table, dataset
        self.model, self.score = self.layout.models[number], table.specs.get(Field("score", number))
        low, high = self.model.score_range or (0, 0)
        by_class = self.model.logits is not None or (self.score and self.score.column_classes)
        self.is_high = 0.5 <= low < high <= 1 and not by_class
        is_guess = given.truth is None and given.truth_file is None and not self.model.has_labels
        truth = self.model.columns.get("truth")
        is_guess &= self.layout.strata is None
        self.is_label = is_guess and truth != known_truth and str(truth).casefold() == "label"

    def counts(self) -> None:
        is_table = not self.score and self.layout.rows <= len(self.layout.classes) ** 2
        if is_table and not {"count", "weight"} & {*self.model.columns}:
            for name in self._spare("n", "count", "freq", "frequency"):
                raise InputError(
                    f"The column {name!r} seems to count rows. If not, rename it.", count=name
                )

    def ranked_scores(self) -> None:
        classes = self.score.column_classes if self.score and self.score.shapes else None
        for name in self._spare("labels", "classes") if classes else ():
            orders = [[*map(str, row)] for row in self.table.first_lists(name, in_text=True) or ()]
            is_full = all(len({*order}) == len(classes or ()) for order in orders)
            if is_full and orders[1:] != orders[:-1]:
                raise InputError(
                    f"The column {name!r} lists the classes in an order that differs from row to "
                    "row, so a place in the scores is no one class. Give each row's scores as "
                    "{class: score}."
                )

    def top_score(self) -> Iterator[str]:
        if not self.is_high or self.is_label:
            return
        has_labels, columns = self.model.has_labels, self.model.columns
        if self._follows("predicted") if has_labels else self.layout.rows < _FEW_ROWS:
            return
        spec = self.score
        if spec is None:
            raise InputError(
                "The top score is under 0.5 wherever the negative class is predicted, so it looks "
                f"like the positive class's score. Give it as {option('score')}."
            )
        problem = (
            f"{spec.title} is never under 0.5, so it may be the model's confidence in its own "
            f"label, {option('top_score')}. If it is the positive class's score, say so: "
            "score={CLASS: column} (--score CLASS=COLUMN)."
        )
        usual = (*ROLES["predicted"].usual_names, "label")
        for answer in [columns.get("predicted")] if has_labels else self._spare(*usual):
            retry = {"score": None, "predicted": answer, "top_score": spec.name}
            raise InputError(problem, **retry if answer and spec.name else {})
        yield problem

    def own_label(self) -> Iterator[str]:
        """Hugging Face and others call the model's answer label."""
        if not (self.is_label and self.score) or self.layout.task == "multilabel":
            return
        problem = "The column 'label' may be the model's own answer, not the truth"
        remedy = f"Name the truth with {option('truth')}, even if it is that column."
        if self.is_high and self.layout.rows >= _FEW_ROWS:
            retry = {"score": None, "predicted": "label", "top_score": self.score.name}
            raise self.table.ask(
                f"{problem}: no score is under 0.5.", remedy, truth="COLUMN", **retry
            )
        if self.layout.rows >= _MANY_ROWS and self._follows("truth"):
            problem += ": the scores give it without one mistake."
            if self._spare(*self.table.columns):
                raise self.table.ask(problem, remedy, truth="COLUMN")
            yield problem

    def _spare(self, *names: str) -> list[str]:
        """The columns of those names that fill no role."""
        used = {key for spec in self.table.specs.values() for key in spec.keys}
        return [column for column in self.table.fitting(names) if column not in used]

    def _follows(self, role: str) -> bool:
        """Whether one threshold, or else the top score, gives that role's label in every row."""
        below, above = -np.inf, np.inf
        for top, bottom in self.parts.map(partial(_gap, self.number, role)):
            below, above = max(below, top), min(above, bottom)
            if below > above:
                return False
        return above < np.inf and (role == "predicted" or -np.inf < below < above)


def _gap(model: int, role: str, rows: Rows) -> tuple[float, float]:
    """The highest score of a row with the negative label, and the lowest with the positive."""
    scores, labels = map(np.asarray, rows.outputs[model][:2])
    labels = rows.truth if role == "truth" else labels
    # A glance at a few rows nearly always shows that there is no gap.
    for step in (len(labels) // _GLANCE + 1, 1):
        said, score = labels[::step], scores[..., ::step].astype(float)
        if score.ndim == 2:
            found = (0.0, 1.0) if (score.argmax(axis=0) == said).all() else (1.0, 0.0)
        else:
            found = score[~said].max(initial=-np.inf), score[said].min(initial=np.inf)
        if found[0] > found[1]:
            break
    return found
