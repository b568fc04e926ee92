"""From what was typed to what the library takes."""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

from cutline.analysis.results.cut import Cut
from cutline.errors import InputError
from cutline.sources.batches import OUTPUT_ROLES
from cutline.sources.files import find_files
from cutline.sources.predictions import Predictions

_EXACT_DIGITS = 15


class Model(NamedTuple):
    """The files and options that describe one model."""

    files: Sequence[str]
    source: Mapping[str, Any]

    def predictions(self) -> Predictions:
        roles = {
            role: _one_or_many(self.source[role])
            for role in ("truth", *OUTPUT_ROLES)
            if role in self.source
        }
        return Predictions(_one_or_many(self.files), **{**self.source, **roles})

    def inputs(self) -> list[Path]:
        """Every file that it reads, with folders and patterns expanded."""
        typed = [*self.files, self.source.get("truth_file", "-")]
        return [path for text in typed if text != "-" for path in find_files(text)]

    def command(self, positive: object, options: Mapping[str, Any]) -> str:
        """The command that evaluates this model, with {} for the threshold."""
        given = {**self.source, "beta": options["beta"], "confidence": options["confidence"]}
        given |= {} if positive == 1 else {"positive": positive}
        words = ["cutline", "evaluate", *self.files]
        for name, values in given.items():
            flag = f"--{name.replace('_', '-')}"
            if name == "drop_missing":
                words.append(flag)
            elif values is not None and (name, values) != ("confidence", 0.95):
                for value in values if isinstance(values, tuple) else [values]:
                    words += [flag, str(value)]
        return f"{shlex.join(words)} --threshold {{}}"


def models_to_compare(files: Sequence[str], source: Mapping[str, Any]) -> list[Model]:
    """Each file is a model, and may have its own column. In one file, each column is a model."""
    count = (
        len(files) if len(files) > 1 else max(len(source.get(role, ())) for role in OUTPUT_ROLES)
    )
    if count < 2:
        raise InputError("There is only one model. Give two files, or --score twice for one file.")
    roles = [role for role in OUTPUT_ROLES if len(source.get(role, ())) == count]
    if len(files) > 1 and any("=" in column for role in roles for column in source[role]):
        roles = []
    return [
        Model([file], {**source, **{role: (source[role][index],) for role in roles}})
        for index, file in zip(range(count), cycle(files))
    ]


def thresholds(typed: Sequence[str], cuts: Sequence[Path], most: int) -> Any:
    """None, one threshold or cut, or a list of them."""
    if typed and cuts:
        raise InputError("Give --threshold or --cut, not both: a cut is a threshold.")
    if len(typed or cuts) > most:
        raise InputError("There are more thresholds than models. Give one for each.")
    numbers = [number_or_text(text) for text in typed]
    if words := [number for number in numbers if isinstance(number, str)]:
        raise InputError(f"--threshold is {words[0]!r}. Give a number, or a cut file with --cut.")
    return _one_or_many([*numbers, *map(Cut.load, cuts)] or [None])


def number_or_text(text: str | None) -> Any:
    """A number if that is what it spells. Whole numbers too large for a float stay exact."""
    if text is None:
        return None
    with suppress(ValueError):
        return (
            int(text) if text.lstrip("-").isdigit() and len(text) > _EXACT_DIGITS else float(text)
        )
    return text


def _one_or_many(values: Sequence[Any]) -> Any:
    return values[0] if len(values) == 1 else list(values)
