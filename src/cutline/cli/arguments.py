"""From what was typed to what the library takes."""

import dataclasses
import shlex
from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

from cutline.analysis.results.cut import Cut
from cutline.cli.options import Source
from cutline.errors import InputError
from cutline.sources.predictions import Predictions


class Model(NamedTuple):
    """The files and options that describe one model."""

    files: Sequence[str]
    source: Source

    def predictions(self) -> Predictions:
        options = dataclasses.asdict(self.source)
        for role in ("truth", "score", "predicted"):
            options[role] = _columns(options[role])
        return Predictions(self.files[0] if len(self.files) == 1 else self.files, **options)

    def command(self, positive: object) -> str:
        """The command that evaluates this model, with {} for the threshold."""
        options = dataclasses.asdict(self.source)
        if positive != 1:
            options["positive"] = positive
        words = ["cutline", "evaluate", *self.files]
        for name, given in options.items():
            flag = f"--{name.replace('_', '-')}"
            for value in given if isinstance(given, list) else [given]:
                if value is True and name == "drop_missing":
                    words.append(flag)
                elif value is not None and name != "drop_missing":
                    words += [flag, str(value)]
        return f"{shlex.join(words)} --threshold {{}}"


def models_to_compare(files: Sequence[str], source: Source) -> list[Model]:
    """Each file is a model. In a single file each column is, and columns may also go by file."""
    role = "score" if source.score else "predicted"
    columns = getattr(source, role) or []
    if len(files) == 1 and len(columns) < 2:
        raise InputError("There is only one model. Give two files, or --score twice for one file.")
    by_column = len(files) == 1 or (len(columns) == len(files) and not _by_class(columns))
    if not by_column:
        return [Model([file], source) for file in files]
    own: list[dict[str, Any]] = [{role: [column]} for column in columns]
    return [
        Model([file], dataclasses.replace(source, **column))
        for file, column in zip(cycle(files), own)
    ]


def thresholds(typed: Sequence[str], cuts: Sequence[Path]) -> list[Any]:
    if typed and cuts:
        raise InputError("Give --threshold or --cut, not both: a cut is a threshold.")
    numbers = [number_or_text(text) for text in typed]
    if words := [number for number in numbers if isinstance(number, str)]:
        raise InputError(f"--threshold is {words[0]!r}. Give a number, or a cut file with --cut.")
    return [*numbers, *map(Cut.load, cuts)]


def number_or_text(text: str | None) -> Any:
    """A number if that is what it spells. Whole numbers too large for a float stay exact."""
    if text is None:
        return None
    with suppress(ValueError):
        return int(text) if text.lstrip("-").isdigit() and len(text) > 15 else float(text)
    return text


def _by_class(columns: Sequence[str]) -> bool:
    return any("=" in column[1:] for column in columns)


def _columns(typed: Sequence[str] | None) -> Any:
    if not typed:
        return None
    if not _by_class(typed):
        return typed[0] if len(typed) == 1 else list(typed)
    pairs = [text.split("=", 1) if "=" in text[1:] else [text, text] for text in typed]
    if len(columns := dict(pairs)) < len(pairs):
        raise InputError(f"A class is given twice in: {', '.join(typed)}. Give each one column.")
    return columns
