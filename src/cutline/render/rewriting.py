"""Changes to every text of a document, a chart or a slider at once."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass, replace
from pathlib import Path, PurePath
from typing import Any, TypeVar

T = TypeVar("T")
Rewrite = Callable[[str], str]

_BOTH_SPELLINGS = re.compile(r"\b\w+=\S* \((--[^)]+)\)")
_LONG_NAME = 24


def rewritten(value: T, rewrite: Rewrite) -> T:
    """A copy, through its lists, tuples and dataclasses."""

    def copy(part: Any) -> Any:
        if isinstance(part, str):
            return rewrite(part)
        if isinstance(part, list | tuple):
            return getattr(part, "_make", type(part))(map(copy, part))
        if is_dataclass(part) and not isinstance(part, type):
            return replace(part, **{x.name: copy(getattr(part, x.name)) for x in fields(part)})
        return part

    found: T = copy(value)
    return found


def for_any_reader(inputs: Sequence[Path]) -> Rewrite:
    """Without the author's folders, or the Python spelling of an option."""
    files, kept = set(inputs), 0
    while len({file.parts[-1 - kept :] for file in files}) < len(files):
        kept += 1
    folders = set()
    for file in files:
        # A name may be that of a folder above the file, or a pattern in its own folder.
        hidden = file.parts[: max(len(file.parts) - 1 - kept, 0)]
        for depth in range(2, len(hidden) + 1):
            folders.add(
                (f"{PurePath(*hidden[:depth])}{os.sep}", "".join(hidden[depth : depth + 1]))
            )
    longest_first = sorted(folders, key=lambda pair: -len(pair[0]))
    either = "|".join(f"{re.escape(folder)}(?={re.escape(then)})" for folder, then in longest_first)
    private = re.compile(rf"(?<![\w./\\-])(?:{either})")
    return lambda text: _BOTH_SPELLINGS.sub(r"\1", private.sub("", text))


def by_what_differs(names: Sequence[str]) -> Rewrite:
    """Long paths as the parts that differ: v1 and v2 for a/v1/eval.csv and a/v2/eval.csv."""
    paths = [PurePath(name).parts for name in names]
    if max(map(len, names)) <= _LONG_NAME or min(map(len, paths)) < 2:
        return str
    for end, rest in ((0, slice(1, None)), (-1, slice(-1))):
        while min(map(len, paths)) > 1 and len({parts[end] for parts in paths}) == 1:
            paths = [parts[rest] for parts in paths]
    brief = {name: str(PurePath(*parts)) for name, parts in zip(names, paths, strict=True)}
    if len(set(brief.values())) < len(names) or any(map(str.isdigit, brief.values())):
        return str
    either = re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))))
    return lambda text: either.sub(lambda name: brief[name[0]], text)
