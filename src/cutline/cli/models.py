"""Which models the typed files and columns stand for."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from cutline.analysis.results.cut import Cut
from cutline.cli.arguments import one_or_many
from cutline.errors import InputError, as_typed
from cutline.sources.batch import OUTPUT_ROLES
from cutline.sources.files import find_files, is_pipe, open_table
from cutline.sources.predictions import Predictions
from cutline.types import FilePath, Label

_PER_MODEL = "--column-per-model"


class ModelOptions(NamedTuple):
    """The files and options that describe one model."""

    files: Sequence[str]
    source: Mapping[str, Any]

    def predictions(self) -> Predictions:
        roles = {
            role: one_or_many(self.source[role])
            for role in ("truth", *OUTPUT_ROLES)
            if role in self.source
        }
        return Predictions(one_or_many(self.files), **{**self.source, **roles})

    def with_columns_of(self, cut: object) -> "ModelOptions":
        """What nobody named is read from the columns that a cut was chosen on, if they are here."""
        if not isinstance(cut, Cut) or any(map(is_pipe, self.files)):
            return self
        source = dict(self.source)
        for roles in (("truth", "truth_file"), OUTPUT_ROLES):
            used = {role: cut.columns[role] for role in roles if role in cut.columns}
            names = [name for each in used.values() for name in _columns(each).values()]
            if names and source.keys().isdisjoint(roles) and _every_file_may_have(names, self):
                source |= {role: (*_columns(each),) for role, each in used.items()}
        return self._replace(source=source)

    def inputs(self) -> list[FilePath]:
        """Every file that it reads, with folders and patterns expanded."""
        typed = filter(None, [*self.files, self.source.get("truth_file")])
        return [path for text in typed for path in ([text] if text == "-" else find_files(text))]

    def command(self, positive: object, options: Mapping[str, Any]) -> str:
        """The command that evaluates this model, with {} for the threshold."""
        given = {**self.source, **{name: options.get(name) for name in ("beta", "confidence")}}
        given |= {} if positive == 1 else {"positive": positive}
        return f"{_spelled('evaluate', self.files, given)} --threshold {{}}"


@dataclass(frozen=True)
class Lineup:
    """The models of a comparison. A repeated column may be one class's, or one model's."""

    typed: ModelOptions
    count: int
    per_model: Sequence[str]
    """The roles that have one column for each model."""
    per_class: Sequence[str] = ()
    """The roles that could have, but are read by class, as in the other commands."""
    declared: bool = False

    @classmethod
    def of(cls, typed: ModelOptions, column_per_model: bool) -> "Lineup":
        files, source = typed
        lengths = {role: len(source.get(role, ())) for role in OUTPUT_ROLES}
        count = len(files) if len(files) > 1 else max(lengths.values())
        if count < 2:
            raise InputError(
                "There is only one model. Give two files, or --score twice for one file."
            )
        roles = [role for role in OUTPUT_ROLES if lengths[role] == count]
        if column_per_model and not roles:
            raise InputError(f"{_PER_MODEL} needs --score or --predicted once for each file.")
        if column_per_model or len(set(files)) == 1:
            return cls(typed, count, roles, declared=column_per_model)
        # CLASS=COLUMN leaves no doubt.
        roles = [role for role in roles if not any("=" in name for name in source[role])]
        roles_by_class = [role for role in roles if role != "top_score"]
        per_class = [role for role in roles_by_class if _every_file_may_have(source[role], typed)]
        return cls(typed, count, [role for role in roles if role not in per_class], per_class)

    def models(self) -> list[ModelOptions]:
        files, source = self.typed
        return [
            ModelOptions(
                [files[number % len(files)]],
                {**source, **{role: (source[role][number],) for role in self.per_model}},
            )
            for number in range(self.count)
        ]

    @contextmanager
    def offering_both_readings(self) -> Iterator[None]:
        """Where the columns cannot be read by class after all, ask what was meant."""
        try:
            yield
        except InputError as error:
            if not self.per_class:
                raise
            raise self._question(str(error), self.per_class) from None

    def check_reading(self, classes: Sequence[Label]) -> None:
        """Refuse to have taken classes' columns for models', or a model's for a class's."""
        known = {str(label).casefold() for label in classes}
        rest_is_unnamed = classes[0] == f"not {classes[-1]}"
        for role in () if self.declared else (*self.per_model, *self.per_class):
            named = {name.casefold() for name in self.typed.source[role]}
            if role in self.per_model and len(named & known) > 1:
                raise self._question(f"The columns of --{role} are named for classes.", [role])
            if role in self.per_class and named - known and not rest_is_unnamed:
                raise self._question(
                    f"Only some columns of --{role} are named for classes.", [role]
                )

    def _question(self, problem: str, roles: Sequence[str]) -> InputError:
        files = self.typed.files
        given = {role: self.typed.source[role] for role in roles}
        by_class = {role: tuple(f"CLASS={name}" for name in given[role]) for role in roles}
        verb = "compare" if len(files) > 1 else "evaluate"
        return InputError(
            f"{problem} If each column is one class's: {_spelled(verb, files, by_class)} ... "
            f"If each is one model's: {_spelled('compare', files, given)} {_PER_MODEL} ..."
        )


def _columns(used: str | Mapping[str, str]) -> dict[str, str]:
    """The columns of a role, each under what would be typed for it."""
    if isinstance(used, str):
        return {used: used}
    return {f"{label}={name}": name for label, name in used.items()}


def _every_file_may_have(names: Sequence[str], typed: ModelOptions) -> bool:
    """False if a name is repeated, or some file lacks one. A pipe cannot be looked into first."""
    wanted = {name.casefold() for name in names}
    reading = {option: typed.source.get(option) for option in ("sheet", "encoding")}
    tables = (
        open_table(find_files(file)[0], needed=[names], **reading)
        for file in typed.files
        if not is_pipe(file)
    )
    return len(wanted) == len(names) and all(
        wanted <= {column.casefold() for column in table.columns} for table in tables
    )


def _spelled(verb: str, files: Sequence[str], options: Mapping[str, Any]) -> str:
    return shlex.join(["cutline", verb, *files, *as_typed(options)])
