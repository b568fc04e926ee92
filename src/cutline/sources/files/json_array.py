"""A JSON list of objects, read an object at a time however its lines are broken."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from cutline.errors import InputError
from cutline.sources.files.jsonl import WRITE_RECORDS, JsonLines, json_decoder
from cutline.sources.files.reader import only
from cutline.sources.files.text import LINE_LIMIT, TextFile
from cutline.sources.storage.database import ScanError

_HEAD_OBJECTS = 1000
_BEFORE_FIRST, _BEFORE_NEXT = re.compile(r"\s*\[\s*(?=\{)"), re.compile(r"\s*,\s*(?=\{)")


class JsonArray(JsonLines):
    layout = "array"

    def locate(self, row: int) -> str:
        return f"object {row + 1}"

    def _numbered(self, rows: Sequence[int]) -> Iterator[tuple[int, dict[str, Any]]]:
        return only(rows, enumerate(self._objects(), 1))

    def _head(self) -> tuple[list[dict[str, Any]], int]:
        rows = list(islice(self._objects(), _HEAD_OBJECTS))
        return rows, max(len(rows), self.file.size * len(rows) // len(json.dumps(rows)))

    def _check_end(self, plain: TextFile) -> None:
        if not plain.tail().rstrip().endswith("]"):
            raise ScanError("The list is not closed.")

    def _objects(self) -> Iterator[dict[str, Any]]:
        decode = json_decoder(lambda: f"{self.locate(done)} of {self.file.name}").raw_decode
        done, rest = 0, ""
        for _, chunk in self.file.chunks():
            text, end = rest + chunk, 0
            # An object that fails may only be unfinished, so it is tried again with more text.
            with suppress(json.JSONDecodeError, RecursionError):
                while gap := (_BEFORE_NEXT if done else _BEFORE_FIRST).match(text, end):
                    row, end = decode(text, gap.end())
                    yield row
                    done += 1
            if len(rest := text[end:]) > LINE_LIMIT:
                break
        if rest.strip() != "]":
            raise InputError(
                f"{self.file.name} is not one JSON list of objects from {self.locate(done)} on. "
                f"{WRITE_RECORDS} If the file is cut off, export it again."
            )
