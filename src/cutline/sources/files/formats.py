"""Which reader a file needs. Its content, not its extension, tells its format."""

import re
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import AnyStr, TypeAlias, TypeVar

from cutline.errors import InputError
from cutline.sources.files.delimited import Delimited
from cutline.sources.files.json_array import JsonArray
from cutline.sources.files.jsonl import WRITE_RECORDS, JsonLines
from cutline.sources.files.paths import display_name
from cutline.sources.files.reader import Reader, ReadOptions, empty_file
from cutline.sources.files.text import TextFile

_Opener = TypeVar("_Opener", bound=Callable[..., Reader])
_Refusal: TypeAlias = str
"""What the file is, and how to convert it."""

_START_BYTES = 512


def _convert(what: str, how: str) -> _Refusal:
    return f"it is {what}. Convert it to Parquet or CSV, as with {how}."


# These are imported on first use, which spares a text file their libraries.
def _parquet(path: Path, options: ReadOptions) -> Reader:
    from cutline.sources.files.parquet import Parquet

    _refuse_table_formats(path)
    return Parquet(path, options)


def _numpy(path: Path, options: ReadOptions) -> Reader:
    from cutline.sources.files.npy import NumpyFile

    return NumpyFile(path, options)


def _workbook(path: Path, options: ReadOptions) -> Reader:
    from cutline.sources.files.workbook import Workbook

    return Workbook(path, options)


_BY_FIRST_BYTES: dict[bytes, Callable[[Path, ReadOptions], Reader] | _Refusal] = {
    rb"PAR1": _parquet,
    rb"\x93NUMPY|PK\x03\x04.{26}[^\0]*\.npy": _numpy,
    rb"PK\x03\x04.{26}[^\0]*data\.pkl": "it is a PyTorch file. Save the tensors with numpy.savez.",
    rb'.{3}\0{5}\{"': "it is a safetensors file. Save the tensors with numpy.savez.",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": _workbook,
    rb"\x28\xb5\x2f\xfd|\xfd7zXZ|BZh\d1AY&SY|\x04\x22\x4d\x18|7z\xbc\xaf": (
        "its compression is not gzip. Unpack it first."
    ),
    rb".{257}ustar(  )?\0": "it is a tar archive. Unpack it first.",
    rb"\x80[\x02-\x05]": _convert("a pickle, which can run code", "pandas.read_pickle"),
    rb"ARROW1\0|FEA1\0": _convert("a Feather or Arrow file", "pandas.read_feather"),
    rb"\xff\xff\xff\xff": _convert("an Arrow stream", "polars.read_ipc_stream"),
    rb"ORC.*\0": _convert("an ORC file", "pandas.read_orc"),
    rb"Obj\x01": _convert("an Avro file", "polars.read_avro"),
    rb"\x89HDF": _convert("an HDF5 file", "pandas.read_hdf or h5py"),
    rb"MATLAB \d\.\d MAT": _convert("a MATLAB file", "scipy.io.loadmat"),
    rb"SQLite format 3\0": _convert("an SQLite database", "pandas.read_sql"),
    rb".{8}DUCK.\0": _convert("a DuckDB database", "COPY name TO 'rows.parquet'"),
    rb"\$FL[23]@": _convert("an SPSS file", "pandas.read_spss"),
    rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01": _convert("a Stata file", "pandas.read_stata"),
    rb"\0{12}\xc2\xea\x81\x60": _convert("a SAS file", "pandas.read_sas"),
}
_BY_FIRST_TEXT: dict[str, Callable[[TextFile, ReadOptions], Reader] | _Refusal] = {
    r'\s*\[\s*\{\s*["}]': JsonArray,
    r'\s*((#|//|```).*\n\s*)?(\[\s*)?\{\s*["}]': JsonLines,
    r"\s*\[(\s*\[)*\s*([-.\de]+|\".*?\")\s*,": f"its JSON list holds no objects. {WRITE_RECORDS}",
    r"\s*\[\s*\]\s*\Z": "its JSON list is empty. Check the step that wrote it.",
    r"(?i)\s*(%.*\n\s*)*@relation\s": _convert("an ARFF file", "scipy.io.arff.loadarff"),
    r"(?i)\s*<(\?xml|!doctype|html|table)": _convert("HTML or XML", "pandas.read_html or read_xml"),
    r"[-+.\d]+( \d+:[-+.\de]+){2,} *\n": _convert("LIBSVM data", "sklearn's load_svmlight_file"),
    r"version \S+git-lfs": "it is a Git LFS pointer. Fetch the file with git lfs pull.",
    r"(.*\n){1,2}[ +|:]*--+[ +|:]+--[-+|: ]*\n": (
        "it is a table drawn for the screen, as in Markdown. Export the rows as CSV."
    ),
}
_TABLE_FORMATS = {
    "_delta_log": ("a Delta", "polars.read_delta"),
    "metadata/*.metadata.json": ("an Iceberg", "polars.scan_iceberg"),
    ".hoodie": ("a Hudi", "Spark"),
    "snapshot/LATEST": ("a Paimon", "Spark"),
}
"""By what their folder holds. They keep the files of deleted rows beside those of current ones."""


def open_reader(path: Path, options: ReadOptions) -> Reader:
    """Read the head of the file with the first reader whose pattern matches its start."""
    name = display_name(path)
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot read {name}: it is not a file. Give a pipe by its own path.")
    with path.open("rb") as stream:
        start = stream.read(_START_BYTES)
    if binary := _match(_BY_FIRST_BYTES, start, name, re.DOTALL):
        return binary(path, options)
    file = TextFile(path, options.encoding or "utf-8")
    _, text = next(file.chunks(), (1, ""))
    if not text:
        raise empty_file(name)
    return (_match(_BY_FIRST_TEXT, text, name) or Delimited)(file, options)


def _refuse_table_formats(path: Path) -> None:
    for folder, mark in product(path.resolve().parents, _TABLE_FORMATS):
        if any(folder.glob(mark)):
            kind, reader = _TABLE_FORMATS[mark]
            raise InputError(
                f"Cannot read {display_name(folder)}: it is {kind} table, whose files also hold "
                f"deleted rows. Read it with {reader}, and save it elsewhere as plain Parquet."
            )


def _match(
    formats: dict[AnyStr, _Opener | _Refusal], start: AnyStr, name: str, flags: int = 0
) -> _Opener | None:
    found = next((formats[key] for key in formats if re.match(key, start, flags)), None)
    if isinstance(found, _Refusal):
        raise InputError(f"Cannot read {name}: {found}")
    return found
