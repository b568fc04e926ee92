"""What labels stand for, given how a source spells them."""

from collections.abc import Collection, Iterable, Mapping

from cutline.inputs.classes import check_comparable, listed, match_labels, spelling, typed_label
from cutline.inputs.labels import in_order
from cutline.sources.batches import TRUTH, Field
from cutline.sources.requests import Request
from cutline.types import Label


def meanings(
    spelled: Mapping[Field, set[Label]], requests: Mapping[Field, Request], *, from_file: bool
) -> dict[Label, Label]:
    """What each label stands for. A file's text is numbers or booleans if all of it can be."""

    def read(labels: set[Label]) -> dict[Label, Label]:
        return (from_file and _all_typed(labels)) or {label: label for label in labels}

    meaning = read(set().union(*spelled.values()))
    truths = spelled.get(TRUTH, set())
    for field, predictions in spelled.items():
        if field != TRUTH and set(map(meaning.get, truths)).isdisjoint(
            map(meaning.get, predictions)
        ):
            title = requests[field].title
            check_comparable(read(truths).values(), read(predictions).values(), title)
    return meaning


def as_labels(names: Collection[Label], labels: Collection[Label]) -> list[Label]:
    """Names of classes, which are often text, as the labels that they stand for."""
    matches = match_labels(names, labels)
    numeric = bool(labels) and not any(isinstance(label, str) for label in labels)
    return [matches.get(name, typed_label(name) if numeric else name) for name in names]


def notes_on_lookalikes(classes: Iterable[Label]) -> tuple[str, ...]:
    groups: dict[Label, list[Label]] = {}
    for label in in_order(classes):
        groups.setdefault(spelling(label), []).append(label)
    alike = [label for group in groups.values() if len(group) > 1 for label in group]
    note = f"The labels {listed(alike)} differ only in case or format. They were kept apart."
    return (note,) if alike else ()


def _all_typed(labels: set[Label]) -> dict[Label, Label]:
    typed = {label: typed_label(label) for label in labels}
    if any(isinstance(label, str) for label in typed.values()):
        return {}
    if all(isinstance(label, bool) for label in typed.values()):
        return typed
    return {label: int(value) for label, value in typed.items()}
