import gzip
import json
import pickle
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cutline.errors import InputError
from cutline.sources.files import Kind, open_table, text
from cutline.sources.storage.database import Database

either_engine = pytest.mark.usefixtures("_either_engine")


@pytest.fixture
def parquet(tmp_path):
    def parquet(**columns):
        pq.write_table(pa.table(columns), tmp_path / "x.parquet", row_group_size=4)
        return tmp_path / "x.parquet"

    return parquet


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        ([True, None, False], Kind.LABEL, [True, None, False]),
        ([3, None, 0, 3], Kind.LABEL, [3, None, 0, 3]),
        ([1.0, np.nan, 0.5], Kind.LABEL, [1.0, None, 0.5]),
        (pa.array([" a", "a", "", None]).dictionary_encode(), Kind.LABEL, ["a", "a", None, None]),
        ([None, None], Kind.LABEL, [None, None]),
        ([True, None, False], Kind.NUMBER, [1, None, 0]),
        (["0.1", "NA", None], Kind.NUMBER, [0.1, None, None]),
        ([Decimal("0.1")], Kind.NUMBER, [0.1]),
        ([2**62 + 1, None], Kind.ID, [str(2**62 + 1), None]),
        ([7.0, None], Kind.ID, ["7", None]),
        ([["a", "b"], [], None, ["b"]], Kind.LISTS, [["a", "b"], [], None, ["b"]]),
        ([[1], [2, 3], [], [4]], Kind.LISTS, [[1], [2, 3], [], [4]]),
        (pa.array([[], []], pa.list_(pa.string())), Kind.LISTS, [[], []]),
    ],
)
def test_parquet_types(values, kind, expected, parquet, read):
    assert read(parquet(x=values), x=kind, batch_rows=3) == [expected]


def test_parquet_keeps_narrow_types_and_survives_pickling(parquet):
    path = parquet(s=[{"a": 1, "b": [2]}], p=np.float32([0.1]), tags=[["a"]])
    table = pickle.loads(pickle.dumps(open_table(path, needed=[])))
    assert (table.columns, table.list_columns) == (["s", "p", "tags"], {"s", "tags"})
    wanted = [("p", Kind.NUMBER), ("p", Kind.LABEL)]
    [(scores, labels)] = table.batches(wanted, batch_rows=9, database=Database(), scratch=None)
    assert (scores.dtype, labels.codes.dtype) == (np.float32, np.int8)


@pytest.mark.parametrize("parts", [3, 20])
def test_parquet_shares_make_the_whole(parts, parquet, read):
    path = parquet(x=range(11))
    shares = [read(path, x=Kind.NUMBER, share=(part, parts))[0] for part in range(parts)]
    assert [x for share in shares for x in share] == list(range(11))


def test_parquet_faults(parquet, write, read):
    path = parquet(x=["1", "2", "3", "high"], tags=[[1]] * 4)
    with pytest.raises(InputError, match="'high' in row 4 of"):
        read(path, x=Kind.NUMBER, share=(1, 2))
    with pytest.raises(InputError, match="single value"):
        read(path, tags=Kind.LABEL)
    with pytest.raises(InputError, match=r"cut\.parquet is cut off"):
        read(write(path.read_bytes()[:-9], "cut.parquet"))
    pq.write_table(pa.table([[1], [2]], names=["x", "x"]), path)
    with pytest.raises(InputError, match="'x' is repeated"):
        read(path)


JSON_LINES = """\
{"label": true, "score": 1, "id": 7, "tags": ["a", "b"]}

{"score": 0.1234567890123456, "label": " no", "id": "007", "tags": []}
{"label": null, "score": "NA", "id": 123456789012345678901}
{"label": 2, "score": NaN, "id": null, "tags": ["b"]}
"""


@either_engine
@pytest.mark.parametrize(
    "encode",
    [str.encode, lambda text: text.encode("utf-8-sig"), lambda text: gzip.compress(text.encode())],
)
def test_json_lines(encode, write, read):
    path = write(encode(JSON_LINES), "x.jsonl")
    assert open_table(path, needed=[]).list_columns == {"tags"}
    assert read(path, label=Kind.LABEL, score=Kind.NUMBER, id=Kind.ID, tags=Kind.LISTS) == [
        [True, "no", None, 2],
        [1, 0.1234567890123456, None, None],
        ["7", "007", "123456789012345678901", None],
        [["a", "b"], [], None, ["b"]],
    ]


@either_engine
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"label": 1, "sco', "Line 1202 .* cut off"),
        ("[1, 2]", "Line 1202 .* JSON object"),
        ('{"label": 1, "score": "high"}', "'high' in line 1202"),
        ('{"label": [1], "score": 1}', r"\[1\] in line 1202"),
        ('{"label": 1, "score": 1, "score": 2}', "repeated in line 1202"),
    ],
)
def test_json_lines_faults(line, message, write, read):
    with pytest.raises(InputError, match=message):
        read(write('{"label": 1, "score": 1}\n' * 1200 + "\n" + line))


@either_engine
@pytest.mark.parametrize("indent", [None, 2])
def test_json_array(indent, write, read, monkeypatch):
    monkeypatch.setattr(text, "LINE_LIMIT", 1000)
    rows = [{"x": "}, {]", "label": f"é{n % 3}", "score": n, "tags": [n]} for n in range(5000)]
    path = write(json.dumps(rows, indent=indent))
    kinds = {"label": Kind.LABEL, "score": Kind.NUMBER, "tags": Kind.LISTS}
    assert read(path, **kinds) == [[row[key] for row in rows] for key in kinds]


@either_engine
@pytest.mark.parametrize(
    ("end", "message"),
    [
        ("", "from object 1201 on.* cut off"),
        (",", "from object 1201 on.* cut off"),
        (', {"label": 1, "sc', "from object 1201 on.* cut off"),
        (", 3]", "from object 1201 on"),
        (']\n[{"label": 1, "score": 1}]', "from object 1201 on"),
        (', {"label": 1, "score": "high"}]', "'high' in object 1201 of"),
    ],
)
def test_json_array_faults(end, message, write, read):
    with pytest.raises(InputError, match=message):
        read(write("[" + ", ".join(['{"label": 1, "score": 1}'] * 1200) + end))


@either_engine
def test_large_ids_beside_a_null_stay_apart(parquet, write, read):
    ids = [2**60 + 1, None, 2**60 + 2]
    lines = "".join(json.dumps({"x": x}) + "\n" for x in ids)
    for path in (parquet(x=ids), parquet(x=pa.array(ids).dictionary_encode()), write(lines)):
        assert read(path, x=Kind.LABEL) == [ids]
        assert read(path, x=Kind.ID) == [[x and str(x) for x in ids]]


def test_reading_imports_no_more_than_it_needs(parquet, workbook, write):
    script = """
import sys
from pathlib import Path
from cutline.sources.files import Kind, open_table
from cutline.sources.storage.database import Database
for path in sys.argv[1:]:
    table = open_table(Path(path), needed=[["x"]])
    wanted = [("x", Kind.NUMBER), ("x", Kind.LABEL), ("x", Kind.ID)]
    assert list(table.batches(wanted, batch_rows=10**6, database=Database(), scratch=None))
    print(*sorted({"duckdb", "pandas", "polars", "pyarrow"} & set(sys.modules)), sep=",")
"""
    large = write("x\n" + "0.123456789012345\n" * 70_000, "large.csv")
    paths = [write("x\n1\n"), workbook(data=[["x"], [1]]), large, parquet(x=[1])]
    output = subprocess.check_output([sys.executable, "-c", script, *paths], text=True)
    assert output.splitlines() == ["", "", "duckdb", "duckdb"]
