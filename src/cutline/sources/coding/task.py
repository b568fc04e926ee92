"""Settling the task and its classes, from the labels that all the rows turned out to have."""

import re
import shlex
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from typing import NamedTuple

from cutline.errors import InputError, option
from cutline.inputs.classes import (
    binary_sides,
    check_class_count,
    check_padding,
    find_label,
    known_positive,
    listed,
    match_labels,
    spelling,
    two_classes,
    unknown_positive,
)
from cutline.inputs.labels import in_order
from cutline.inputs.lists import as_list
from cutline.inputs.tags import advice_on_tags
from cutline.sources.batch import TRUTH, Field
from cutline.sources.coding.census import Census
from cutline.sources.coding.spellings import (
    as_labels,
    check_one_vocabulary,
    meanings,
    notes_on_lookalikes,
)
from cutline.sources.rows import Task
from cutline.types import Label

_LABELLED = ("truth", "predicted")
_ROUNDING = 1e-5
_MOST_TIED = 20


class ClassCodes(NamedTuple):
    task: Task
    classes: tuple[Label, ...]
    code_of: dict[Label, int]
    """The class of each label, as the source spells it."""
    columns_of: Mapping[Field, list[int] | int]
    """Where there is a column for each class: which to take, or the positive class's alone."""
    notes: tuple[str, ...] = ()
    off_list: Collection[Label] = ()
    """The answers that name no class, as the source spells them."""
    softmax: Collection[Field] = ()
    """The scores that are logits, with one for each class."""
    is_pair: bool = False
    """Whether there are just two classes, as opposed to one against many."""


class TaskFinder:
    """The rules that lead from the forms of the columns and their labels to a `ClassCodes`."""

    def __init__(self, census: Census) -> None:
        plan = census.plan
        self.specs = specs = {field: plan.spec(field) for field in plan.copies}
        self.positive, self.declared, self.has_cut = plan.positive, plan.classes, plan.has_cut
        self.title = specs[TRUTH].title
        spelled = {f: set(census.labels[f]) for f in census.labels if f.role in _LABELLED}
        self.meaning = meanings(spelled, specs, from_text=plan.has_text_labels)
        self.seen = {field: {self.meaning[label] for label in spelled[field]} for field in spelled}
        self.labels: set[Label] = set(self.meaning.values())
        self.wide = {f: spec.column_classes for f, spec in specs.items() if spec.column_classes}
        self.multilabel = specs[TRUTH].form != "labels"
        ranges = {field: ends for field, ends in census.ranges.items() if field.role == "score"}
        unbounded = {
            f for f, (low, high) in ranges.items() if low < -_ROUNDING or high > 1 + _ROUNDING
        }
        self.softmax = {
            field
            for field in ranges
            if len(self.wide.get(field, ())) > 1
            and not self.multilabel
            and (field in unbounded if (asked := plan.logits[field.owner]) is None else asked)
        }
        self.probabilities = unbounded <= self.softmax
        self.off_list: set[Label] = set()
        self.single_scores = [specs[f] for f in specs if f.role == "score" and f not in self.wide]

    def class_codes(self) -> ClassCodes:
        single = [seen for key, seen in self.seen.items() if self.specs[key].form == "labels"]
        advice = [] if self.declared else advice_on_tags(set().union(*single))
        self._refuse_lists_as_text()
        try:
            codes = self._decide()
        except InputError as error:
            raise error.reworded(after=" ".join(advice)) from None
        off_list = [label for label, meant in self.meaning.items() if meant in self.off_list]
        return codes._replace(
            notes=(*codes.notes, *advice), off_list=off_list, softmax=self.softmax
        )

    def _decide(self) -> ClassCodes:
        self._check_forms(self.multilabel)
        if not self.multilabel and self.specs[TRUTH].ignore != ():
            named = [*(self.declared or ()), *chain(*self.wide.values()), str(self.positive)]
            remedy = f"list all the classes with {option('classes')}"
            check_padding(self.seen[TRUTH], self.title, remedy, named, partial=False)
        self._check_numbered()
        if self.multilabel:
            return self._many("multilabel")
        self._set_aside_off_list()
        # A score for each of many classes lists them as well as `classes` does.
        if self.declared is None and all(len(names) <= 2 for names in self.wide.values()):
            check_one_vocabulary(self.seen, self.specs)
        everything = self.labels.union(self._declared_classes(merging=True))
        tied_to = [names[0] for names in self.wide.values() if len(names) == 1]
        if self.positive is None and tied_to:
            self.positive = tied_to[0]
        if self._has_two_classes(everything):
            return self._binary(everything)
        if self.positive is None and not self.single_scores:
            return self._many("multiclass")
        return self._one_against_the_rest(everything)

    def _set_aside_off_list(self) -> None:
        """Answers that name no class are wrong, once the classes are known."""
        truths = self.seen[TRUTH]
        if not (strays := self.labels - truths):
            return
        if self.declared is None:
            if len(strays) > max(len(truths), 2) and not self.wide:
                raise InputError(
                    f"{len(strays):,} different answers are never true, such as "
                    f"{listed(in_order(strays), 3)}. List the classes, and the other answers will "
                    "count as wrong.",
                    classes=in_order(truths),
                )
            return
        classes = as_labels(self.declared, self.labels)
        self.off_list = strays.difference(classes)
        if len(classes) == 2:
            self.off_list = {x for x in self.off_list if not two_classes([*classes, x])}
        if self.off_list:
            check_one_vocabulary(self.seen, self.specs)
            if any(answers <= self.off_list for answers in self.seen.values()):
                raise _undeclared("Every answer is one of", in_order(self.off_list))
            self.labels -= self.off_list

    def _check_numbered(self) -> None:
        """Columns that nobody named are the classes 0, 1, 2 and so on only if the truth's are."""
        numbered = [field for field in self.wide if self.specs[field].is_numbered]
        truths = self.declared or self.wide.get(TRUTH) or self.seen[TRUTH] if numbered else ()
        for field in numbered:
            if set(map(spelling, truths)) != set(self.wide[field]):
                raise InputError(
                    f"{self.specs[field].title} has {len(self.wide[field]):,} columns, and the "
                    f"truth has {listed(in_order(truths))}. Say whose they are, in order, with "
                    f"{option('classes')}, or pass the one column that you mean."
                )

    def _refuse_lists_as_text(self) -> None:
        truths = () if self.declared or self.multilabel else self.seen[TRUTH]
        if truths and all(isinstance(x, str) and as_list(x) is not None for x in truths):
            raise InputError(
                f"{self.title} holds lists as text, such as {min(truths)!r}. For tokens or pixels, "
                f"use {option('flatten')}. If they are classes, list them with "
                f"{option('classes')}.",
                tag_separator=",",
            )

    def _has_two_classes(self, everything: set[Label]) -> bool:
        if (scored := self._scored_positive()) is not None:
            everything = everything.union(as_labels([scored], everything))
        elif self.wide and self.positive is None and not self.single_scores:
            # With a score for each, two classes need no positive one: the top score answers.
            # Only a probability or log-odds says as much alone: one of two other scores does not.
            names = everything.union(*self.wide.values())
            return self.probabilities and known_positive([*map(spelling, names)]) is not None
        return two_classes(everything) is not None

    def _binary(self, everything: set[Label]) -> ClassCodes:
        # A class that has a cut or a score column exists, whether or not a row has it.
        exists = self.has_cut or self._scored_positive() is not None
        sides = binary_sides(everything, self.positive, self._all_titles(), partial=exists)
        notes = tuple(
            f"The labels {listed(group)} were read as one class."
            for group in (sides.negatives, sides.positives)
            if len(group) > 1
        )
        return self._two_sided(sides.negative, sides.positive, sides.positives, notes)._replace(
            is_pair=True
        )

    def _one_against_the_rest(self, everything: set[Label]) -> ClassCodes:
        wanted = self.positive
        untied = [
            score
            for score in self.single_scores
            if wanted is None or score.name is None or spelling(score.name) != spelling(wanted)
        ]
        if wanted is not None and untied and untied[0].name:
            tie = _tying("score", {wanted: untied[0].name})
            raise self._third_class(
                everything, f"To set {wanted!r} against the rest, tie the score to it: {tie}."
            )
        if wanted is None or untied:
            raise self._third_class(
                everything,
                f"To set one class against the rest, name it with {option('positive')} and tie "
                "the score to it: use a column of that name, or "
                f"{_tying('score', {})}. For all the classes, give a score for each, or only "
                f"{option('predicted')}. The confidence in that label is {option('top_score')}.",
                **self._as_top_score(),
            )
        scored = bool(self.wide or self.single_scores)
        if not (scored or self.declared) and any(map(two_classes, self.seen.values())):
            raise self._third_class(
                everything,
                "To set the positive class against all the others, list them all with "
                f"{option('classes')}.",
            )
        positive = find_label(wanted, everything)
        if positive is None and (positive := self._scored_positive()) is None:
            raise unknown_positive(wanted, everything, self.title)
        notes = (
            f"The class {positive!r} is set against all the others.",
            *notes_on_lookalikes(everything),
        )
        return self._two_sided(f"not {positive}", positive, [positive], notes)

    def _as_top_score(self) -> dict[str, object]:
        """The likeliest reading of one score beside a predicted label, among many classes."""
        answer, name = (
            self.specs.get(Field("predicted")),
            self.single_scores and self.single_scores[0].name,
        )
        return {"score": None, "top_score": name} if answer and name else {}

    def _scored_positive(self) -> Label | None:
        """The positive class as the columns of a score for each class spell it, if they have it."""
        if self.positive is None or not self.wide:
            return None
        return find_label(self.positive, next(iter(self.wide.values())))

    def _two_sided(
        self, negative: Label, positive: Label, spellings: Collection[Label], notes: tuple[str, ...]
    ) -> ClassCodes:
        code_of = {label: int(meant in spellings) for label, meant in self.meaning.items()}
        columns_of = {field: self._columns(field, [positive])[0] for field in self.wide}
        return ClassCodes("binary", (negative, positive), code_of, columns_of, notes)

    def _many(self, task: Task) -> ClassCodes:
        classes = self._declared_classes(merging=False)
        if not classes:
            found = set(self.labels)
            for names in self.wide.values():
                found.update(as_labels(names, found))
            classes = in_order(found)
        if not classes:
            raise InputError(f"{self.title} has no tags at all. Check that it is the right column.")
        check_class_count(len(classes), self.title)
        code = {label: number for number, label in enumerate(classes)}
        code_of = {label: code.get(meant, len(code)) for label, meant in self.meaning.items()}
        # The truth last: where names differ, it is the outputs that need their classes named.
        fields = sorted(self.wide, key=lambda field: field == TRUTH)
        columns_of = {field: self._columns(field, classes) for field in fields}
        for field, columns in columns_of.items():
            if extra := set(range(len(self.wide[field]))).difference(columns):
                names = tuple(self.wide[field][column] for column in sorted(extra))
                raise _undeclared(f"{field.role} has a column for", names)
        return ClassCodes(task, tuple(classes), code_of, columns_of, notes_on_lookalikes(classes))

    def _declared_classes(self, *, merging: bool) -> list[Label]:
        """The classes that were listed, as the rows spell them. They must cover the rows."""
        if self.declared is None:
            return []
        classes = as_labels(self.declared, self.labels)
        strays = self.labels.difference(classes)
        if strays and not (merging and len(classes) == 2 and two_classes([*classes, *strays])):
            raise _undeclared(f"{self._all_titles()} holds", in_order(strays))
        return classes

    def _columns(self, field: Field, classes: Collection[Label]) -> list[int]:
        names = self.wide[field]
        matches = match_labels(classes, names)
        if lacking := [label for label in classes if label not in matches]:
            example = _likely_columns(lacking[:_MOST_TIED], names)
            is_whole = len(example) == len(lacking) == len(names) and not self.specs[field].shapes
            raise InputError(
                f"{field.role} has no column for {listed(lacking)}: it has {listed(names)}. "
                "Columns are matched to classes by name. Give one for each class, as in "
                f"{_tying(field.role, {} if is_whole else dict([*example.items()][:3]))}.",
                **{field.role: example} if is_whole else {},
            )
        column_of = {name: column for column, name in enumerate(names)}
        return [column_of[matches[label]] for label in classes]

    def _check_forms(self, multilabel: bool) -> None:
        for field, spec in self.specs.items():
            if field.role == "predicted" and (spec.form != "labels") != multilabel:
                raise InputError(
                    f"Of {self.title} and {spec.title}, one has a single label a row and the "
                    f"other several. Give both in one form; scores go in {option('score')}."
                )
        truth = self.specs[TRUTH]
        if truth.multilabel not in (None, multilabel):
            found = (
                "has rows without exactly one 1, or lists of tags"
                if multilabel
                else "has one label a row"
            )
            raise InputError(
                f"{self.title} {found}. Correct it, or leave {option('multilabel')} out."
            )
        if truth.form == "tags" and truth.ignore:
            raise InputError(
                f"{option('ignore')} is not for lists of tags. For tokens, add {option('flatten')}."
            )
        if multilabel and any(field.role == "top_score" for field in self.specs):
            raise InputError(f"{option('top_score')} needs one label a row. Give a score for each.")
        if multilabel and (self.single_scores or self.positive is not None):
            raise InputError(
                f"{self.title} has several labels a row. Give a score for each label and no "
                f"{option('positive')}, or pass one label's 0/1 column as the truth."
            )

    def _all_titles(self) -> str:
        extra = [f for f, seen in self.seen.items() if not seen <= self.seen.get(TRUTH, seen)]
        return f"{self.title} with {self.specs[extra[0]].title}" if extra else self.title

    def _third_class(self, labels: Collection[Label], remedy: str, **retry: object) -> InputError:
        return InputError(
            f"{self._all_titles()} has {len(labels):,} classes where two are needed: "
            f"{listed(in_order(labels))}. Correct any stray labels. {remedy}",
            **retry,
        )


def _likely_columns(classes: Iterable[Label], names: Collection[Label]) -> dict[Label, Label]:
    """For each class, the one column that has it as a word, as p_a has a. Only to suggest."""
    found = {}
    for label in classes:
        before = r"\d" if isinstance(label, int) else r"[^\W_]"
        word = re.compile(rf"(?<!{before}){re.escape(str(label))}(?![^\W_])", re.IGNORECASE)
        if len(fits := [name for name in names if word.search(str(name))]) == 1:
            found[label] = fits[0]
    return found


def _tying(role: str, column_of: Mapping[Label, Label]) -> str:
    """How to tie columns to classes, in Python and on the command line."""
    if not column_of:
        return f"{role}={{CLASS: column}} (--{role} CLASS=COLUMN)"
    words = [f"--{role} {shlex.quote(f'{label}={name}')}" for label, name in column_of.items()]
    return f"{role}={column_of!r} ({' '.join(words)})"


def _undeclared(subject: str, labels: Collection[Label]) -> InputError:
    are_numbers = all(isinstance(label, int) for label in labels)
    return InputError(
        f"{subject} {listed(labels)}, which {option('classes')} does not list. "
        "List every class, or correct the labels."
        + " To name numbers, give classes={0: NAME, ...}."
        * are_numbers
    )
