"""What to read from where, for all the models together, and what they agree on."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from cutline.errors import InputError, option
from cutline.inputs.arrays import is_bfloat16
from cutline.inputs.classes import listed, spelling
from cutline.inputs.labels import plain_label
from cutline.sources.batch import ID, OUTPUT_ROLES, UNIT, ColumnSpec, Field
from cutline.sources.planning.guessing import guessed_columns
from cutline.sources.planning.roles import ROLES, column_spec, is_name, possible_columns
from cutline.sources.planning.shapes import with_class_axis
from cutline.sources.planning.slice_terms import (
    select_for_cuts,
    select_scanned,
    select_slicings,
    tables_with,
)
from cutline.sources.predictions import (
    ROW_ROLES,
    Predictions,
    checked_table,
    column_options,
    is_path,
    select_roles,
)
from cutline.sources.request import Request
from cutline.sources.rows import Model
from cutline.sources.samples.labelling import DRAW, LABEL, is_labelling, select_design
from cutline.sources.storage.workspace import Workspace
from cutline.sources.tables.base import InputTable
from cutline.sources.tables.frames import FrameTable
from cutline.types import Label

UNDECLARED_ID = Field("id", 0, "undeclared")
"""A column that is only called id. It pairs no rows, but checks those paired by position."""


class Plan(NamedTuple):
    """All that is known before any row is read. It holds no data, so a worker can be sent it."""

    specs: dict[Field, ColumnSpec]
    """Every column that is read."""
    copies: dict[Field, list[Field]]
    """For each field of the paired rows, the columns that must agree on it. The first is used."""
    spared: set[Field]
    """The gaps that cost no row, since a judged model must not gain by leaving cells empty."""
    models: list[Model]
    """Each one's name and columns."""
    logits: list[bool | None]
    owners: dict[int, str]
    """What messages call each model and truth file."""
    tables: list[str]
    source: str
    files: tuple[Path, ...]
    has_text_labels: bool
    positive: Label | None
    has_cut: bool
    """Whether a saved cut vouches for the positive class, which the rows then need not have."""
    slicings: dict[str, tuple[Field, ...]]
    """The columns of each, of which there are several if they are crossed."""
    of_cuts: list[str]
    """Those of them that only a saved cut needs."""
    list_columns: list[str]
    """Those that were to be scanned, but hold lists."""
    classes: tuple[Label, ...] | None
    prevalence: float | None
    negatives_kept: float | None
    notes: tuple[str, ...] = ()

    def spec(self, paired: Field) -> ColumnSpec:
        return self.specs[self.copies[paired][0]]


def make_plan(
    models: Sequence[Predictions], request: Request, space: Workspace
) -> tuple[Plan, list[InputTable]]:
    """The plan, and one table for each source however many models use it."""
    given, judged = [*map(column_options, models)], request.judged
    _agreed("truths to ignore", [options.ignore or () for options in given])
    positive = _positive(given, plain_label(request.positive))
    own, tables = _open_tables(models, positive, space)
    flatten = _agreed("flatten option", [model.flatten for model in models])
    plain = ColumnSpec(flatten=flatten)
    slicings = select_slicings(request.by, tables, plain)
    unasked = [key for key in dict.fromkeys(request.of_cuts) if key not in slicings]
    slicings |= select_for_cuts(unasked, tables, plain)
    for name, value in request.amounts.items():
        options = plain._replace(drop_missing=any(model.drop_missing for model in models))
        for table in tables_with(value, tables):
            spec = column_spec("amount", value, table, options, name)
            table.select(Field("amount", table.owner, name), spec)
    _select_ids(models, own, tables)
    list_columns = select_scanned(request.scan, tables, plain)

    specs = {field: spec for table in tables for field, spec in table.specs.items()}
    copies: dict[Field, list[Field]] = {field.shared: [] for field in specs if field != ID}
    for field in sorted(specs, key=lambda field: field.owner in judged):
        copies.get(field.shared, []).append(field)
    if flatten and UNIT in copies:
        copies[UNIT] = [field for field in copies[UNIT] if specs[field].keys] or copies[UNIT][:1]
    spared = {
        field.gaps
        for fields in copies.values()
        for field in fields
        if field.owner in judged and (field.role in OUTPUT_ROLES or fields[0].owner not in judged)
    }
    names = _names(models, own, specs)
    owners = {field.owner: table.name for table in tables for field in table.specs}
    owners |= dict(enumerate(names))
    owners |= {table.owner: table.name for table in tables if table.is_files and len(tables) > 1}
    files = dict.fromkeys(table.name for table in own if table.is_files)
    plan = Plan(
        specs,
        copies,
        spared,
        [_described(n, name, tables) for n, name in enumerate(names)],
        [model.logits for model in models],
        owners,
        [owners.get(table.owner, table.name) for table in tables],
        (len(models) == 1 and models[0].name) or ", ".join(files),
        tuple(dict.fromkeys([path for table in tables for path in table.paths])),
        any(table.has_text_labels() for table in tables),
        positive,
        request.positive is not None,
        slicings,
        unasked,
        list_columns,
        _agreed("classes", [options.classes for options in given]),
        *_agreed("sampling", [(m.prevalence, m.negatives_kept) for m in models], (None, None)),
    )
    return plan, tables


def _described(number: int, name: str, tables: list[InputTable]) -> Model:
    used, is_narrow = dict[str, Any](), False
    for table in tables:
        for (role, owner, part), spec in table.specs.items():
            if part or (owner != number and (role in OUTPUT_ROLES or role in used)):
                continue
            if spec.name or (spec.keys and spec.keys[0] in table.columns):
                labels = map(str, spec.column_classes or ())
                used[role] = spec.name or dict(zip(labels, spec.keys, strict=True))
            is_narrow |= role == "score" and is_bfloat16(table.cells(spec.keys[0]))
    has_labels = any(Field("predicted", number) in table.specs for table in tables)
    columns = {role: used[role] for role in ROLES if role in used}
    return Model(name, None, has_labels, 0, columns, None, is_narrow)


def _open_tables(
    models: Sequence[Predictions], positive: Label | None, space: Workspace
) -> tuple[list[InputTable], list[InputTable]]:
    """Each model's own table, and all the tables, with the models' roles selected."""
    tables: dict[object, InputTable] = {}
    options = [column_options(model)._replace(positive=positive) for model in models]

    def table_of(source: Any, model: Predictions, owner: int, *roles: Sequence[str]) -> InputTable:
        key: object = owner if source is None else (id(source),)
        if is_path(source):
            paths = source if isinstance(source, list | tuple) else [source]
            key = (*(Path(path).absolute() for path in paths), model.sheet, model.encoding)
        if key not in tables:
            needed = [_header_names(model, one_of) for one_of in roles]
            tables[key] = open_source(source, owner, needed, space, model.sheet, model.encoding)
        return tables[key]

    own: list[InputTable] = []
    for number, model in enumerate(models):
        if (checked := checked_table(model)) is not None:
            own.append(tables.setdefault(number, checked.owned_by(number)))
        else:
            truth = [["truth"]] if model.truth_file is None else []
            own.append(table_of(model.source, model, number, *truth, OUTPUT_ROLES))
            select_roles(model, own[-1], number, options[number])
    for owner, (model, beside) in enumerate(zip(models, own, strict=True), len(models)):
        if model.truth_file is not None:
            table = table_of(model.truth_file, model, owner, ["truth"])
            _select_truth(model, table, owner, beside, options[owner - len(models)])
    # One workbook is enough, since the option goes to a truth file and to every model alike.
    sheet = next((model.sheet for model in models if model.sheet is not None), None)
    if sheet is not None and not any(table.has_sheets for table in tables.values()):
        raise InputError(
            f"{option('sheet')} is {sheet!r}, but {own[0].name or 'the data'} is not a workbook. "
            "Leave it out."
        )
    return own, list(tables.values())


def open_source(
    source: Any,
    owner: int,
    needed: Sequence[Sequence[str]],
    space: Workspace,
    sheet: str | None,
    encoding: str | None,
) -> InputTable:
    """A file's header is the row that has a name from each of the lists in `needed`."""
    if not is_path(source):
        return FrameTable(source, owner)
    from cutline.sources.files import open_table
    from cutline.sources.tables.files import FileTable

    needed = [[*names, DRAW] for names in needed]
    open_file = partial(open_table, needed=needed, sheet=sheet, encoding=encoding)
    return FileTable(source, owner, open_file, space)


def _header_names(model: Predictions, roles: Sequence[str]) -> list[str]:
    """Names of which a file's header must have one."""
    given = next((value for role in roles if (value := getattr(model, role)) is not None), None)
    if isinstance(given, Mapping):
        given = list(given.values())
    entries = filter(is_name, given if isinstance(given, list | tuple) else [given])
    names = [name for entry in entries for name in possible_columns(entry)]
    return names or [name for role in roles for name in ROLES[role].usual_names]


def _select_truth(
    model: Predictions, table: InputTable, owner: int, beside: InputTable, options: ColumnSpec
) -> None:
    """Ask a truth file for the truth, and for whatever else it has that describes the rows."""
    named = LABEL if model.truth is None and is_labelling(table) else model.truth
    named = guessed_columns(["truth"], table, ())["truth"] if named is None else named
    select_design(table, owner, model.stratum)
    truth = column_spec("truth", named, table, options)
    for field, spec in beside.specs.items() if model.flatten else ():
        beside.specs[field] = with_class_axis(spec, truth) if field.role == "score" else spec
    table.select(Field("truth", owner), truth)
    # Its namesake beside the predictions is a second truth, unless it is an output.
    taken = {spec.name for spec in beside.specs.values()}
    if truth.name and (copy := beside.find(truth.name)) and copy not in taken:
        beside.select(Field("truth", beside.owner), column_spec("truth", copy, beside, options))
    for role in ROW_ROLES:
        if is_name(name := getattr(model, role)) and (table.find(name) or not beside.find(name)):
            table.select(Field(role, owner), column_spec(role, name, table, options))


def _select_ids(
    models: Sequence[Predictions], own: list[InputTable], tables: list[InputTable]
) -> None:
    given = [(table, m.id) for m, table in zip(models, own, strict=True) if m.id is not None]
    if given:
        name = next((ids for _, ids in given if is_name(ids)), None)
        for table in tables:
            # A truth file goes by its own model's id, and any other table by the first one named.
            truth_of = models[table.owner - len(models)] if table.owner >= len(models) else None
            usual = truth_of.id if truth_of else name if table.name else None
            if (ids := next((ids for user, ids in given if user is table), usual)) is None:
                raise InputError(
                    f"Only some of the models have ids. Give each of them {option('id')}."
                )
            table.specs[ID] = column_spec("id", ids, table, ColumnSpec())
    elif any(model.source is not models[0].source for model in models) and len(tables) > 1:
        # Tables sorted by label have identical truths whatever their order, but not identical ids.
        have_ids = all((key := t.find("id")) and t.first_lists(key) is None for t in tables)
        for table in tables if have_ids else ():
            spec = column_spec("id", "id", table, ColumnSpec())._replace(form="optional_ids")
            table.select(UNDECLARED_ID._replace(owner=table.owner), spec)


def _positive(given: Sequence[ColumnSpec], of_cut: Label | None) -> Label | None:
    named = [options.positive for options in given if options.positive is not None]
    if not named:
        return of_cut
    meant = _agreed("positive class", list(map(spelling, named)))
    if of_cut is not None and spelling(of_cut) != meant:
        raise InputError(
            f"The cut was chosen for the positive class {of_cut!r}, but {option('positive')} "
            f"is {named[0]!r}. Leave it out, or use another cut."
        )
    return named[0]


def _agreed(what: str, values: Sequence[Any], unset: object = None) -> Any:
    if len(values) == 1:
        return values[0]
    given = list(dict.fromkeys([value for value in values if value != unset]))
    if len(given) > 1:
        raise InputError(
            f"The models disagree on the {what}: {listed(given)}. They describe the same rows, "
            "so declare it once, or alike for all."
        )
    return given[0] if given else unset


def _names(
    models: Sequence[Predictions], own: list[InputTable], specs: Mapping[Field, ColumnSpec]
) -> list[str]:
    """Each model's own name, or else the first thing that tells all the models apart."""
    numbers = range(len(models))
    files = [table.name if table.is_files else None for table in own]
    columns = [(specs.get(Field("score", n)) or specs[Field("predicted", n)]).name for n in numbers]
    both = [a and b and f"{a}: {b}" for a, b in zip(files, columns, strict=True)]
    places = ["baseline", "candidate", *(f"candidate {n}" for n in numbers[2:])]
    for defaults in (files, columns, both, places):
        names = [model.name or name for model, name in zip(models, defaults, strict=False)]
        if all(names) and len(set(names)) == len(names):
            return list(map(str, names))
    raise InputError(f"The models need different names, but have {listed(names)}. Rename one.")
