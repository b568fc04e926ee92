"""Filling the roles that nobody named, from the columns' names."""

from collections.abc import Iterable, Sequence

from cutline.errors import InputError, option
from cutline.sources.planning.roles import ROLES, is_name
from cutline.sources.tables.base import InputTable

_NOUNS = {"truth": "the truth", "predicted": "the predicted label", "score": "the score"}


def guessed_columns(
    roles: Sequence[str], table: InputTable, taken: Sequence[object]
) -> dict[str, str]:
    """The one column with a usual name for each role. All that is in doubt is asked at once."""
    fits, asked, hints = {role: _usual_columns(role, table, taken) for role in roles}, {}, []
    has_output = fits.get("score") or fits.get("predicted")
    for role, found in fits.items():
        if len(found) > 1:
            asked[role] = f"{_NOUNS[role]}, {' or '.join(map(repr, found))}"
        elif role == "score" and not has_output:
            asked[role] = "the model's output"
            hints.append(f"Give scores with {option(role)} or labels with {option('predicted')}.")
        elif not found and (role == "truth" or "score" not in fits):
            asked[role] = _NOUNS[role]
            hints.append(f"Give {_NOUNS[role]} with {option(role)}.")
    if not asked:
        return {role: found[0] for role, found in fits.items() if found}
    if not table.name:
        raise InputError(f"Predictions needs {' and '.join(asked.values())}. {' '.join(hints)}")
    if "truth" in asked and (answer := table.find("label")) in fits["truth"]:
        fits["truth"].remove(answer)
        if fits.get("predicted") == [] and fits.get("score") == ["score"]:
            fits = {"truth": fits["truth"], "predicted": [answer], "top_score": ["score"]}
        hints.append(
            f"Hugging Face's {answer!r} is the model's answer, {option('predicted')}, and its "
            f"score is then the confidence in that, {option('top_score')}."
        )
    if table.is_files and len(roles) > 1 and not any(fits.values()):
        hints.append("If the file is a confusion matrix, use cutline evaluate --matrix.")
    retry = {role: [*found, "COLUMN"][0] for role, found in fits.items() if found or role in asked}
    question = f"Which column of {table.name} is {', and which is '.join(asked.values())}?"
    raise table.ask(question, " ".join(hints), **retry)


def _usual_columns(role: str, table: InputTable, taken: Iterable[object]) -> list[str]:
    """Those with a usual name for the role, that no other role names."""
    named = {table.find(value) for value in taken if is_name(value)}
    fits = [column for column in table.fitting(ROLES[role].usual_names) if column not in named]
    # A folder called score=0.91 or target=churn names a run. Only label=1 may be the truth.
    stored = [column for column in fits if column not in table.folder_columns]
    return stored or (fits if role == "truth" else [])
