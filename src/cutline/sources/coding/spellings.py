"""What labels stand for, given how a source spells them."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from cutline.errors import InputError, option
from cutline.inputs.classes import (
    check_comparable,
    listed,
    match_labels,
    spelled_two_ways,
    spelling,
    two_classes,
    typed_label,
)
from cutline.inputs.labels import in_order
from cutline.sources.batch import TRUTH, Field
from cutline.sources.forms import Specs
from cutline.types import Label


def meanings(
    spelled: Mapping[Field, set[Label]], specs: Specs, *, from_text: bool
) -> dict[Label, Label]:
    """What each label stands for. A text file's labels are numbers or booleans if all can be."""

    def read(labels: set[Label]) -> dict[Label, Label]:
        return (from_text and _all_typed(labels)) or {label: label for label in labels}

    meaning = read(set().union(*spelled.values()))
    truths = spelled.get(TRUTH, set())
    for field, predictions in spelled.items():
        if field != TRUTH and set(map(meaning.get, truths)).isdisjoint(
            map(meaning.get, predictions)
        ):
            title = specs[field].title
            check_comparable(read(truths).values(), read(predictions).values(), title)
    return meaning


def as_labels(names: Collection[Label], labels: Collection[Label]) -> list[Label]:
    """Names of classes, which are often text, as the labels that they stand for."""
    matches = match_labels(names, labels)
    numeric = bool(labels) and not any(isinstance(label, str) for label in labels)
    return [matches.get(name, typed_label(name) if numeric else name) for name in names]


def check_one_vocabulary(seen: Mapping[Field, set[Label]], specs: Specs) -> None:
    """Refuse -1/1 against 0/1 and the like: two classes spelled two ways would pass for three."""
    truths = seen.get(TRUTH, set())
    for field, labels in seen.items():
        if labels == truths or len(two_classes(truths) or ()) != 2:
            continue
        another_pair = len(two_classes(labels) or ()) == 2 and two_classes(truths | labels) is None
        if another_pair or spelled_two_ways(truths, labels):
            raise InputError(
                f"{specs[TRUTH].title} holds {listed(in_order(truths))} but "
                f"{specs[field].title} holds {listed(in_order(labels))}. Spell the two classes "
                f"one way in both or, if there really are more, list them with {option('classes')}."
            )


def notes_on_lookalikes(
    labels: Collection[Label], what: str = "labels", key: Callable[[Any], Label] = spelling
) -> tuple[str, ...]:
    if len(set(map(key, labels))) == len(labels):
        return ()
    groups: dict[Label, list[Label]] = {}
    for label in in_order(labels):
        groups.setdefault(key(label), []).append(label)
    alike = [label for group in groups.values() if len(group) > 1 for label in group]
    return (f"The {what} {listed(alike)} differ only in case or format. They were kept apart.",)


def _all_typed(labels: set[Label]) -> dict[Label, Label]:
    typed = {label: typed_label(label) for label in labels}
    if any(isinstance(label, str) for label in typed.values()):
        return {}
    if all(isinstance(label, bool) for label in typed.values()):
        return typed
    return {label: int(value) for label, value in typed.items()}
