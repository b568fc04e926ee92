"""Looking a few rows up again: their line, and their cells as they are stored."""

import csv
import datetime as dt
import gzip
import json

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from cutline import InputError, Predictions
from cutline.render.spreadsheet import write_rows
from cutline.sources.dataset import open_dataset
from cutline.sources.files import text
from cutline.sources.request import Request

TEXTS = ["007", "NA", "1.50", 'say "hi", then', "=1+1", "e\u0301 猫 ", "two\nlines", None]
FRAME = pd.DataFrame({"label": [0, 1] * 4, "score": np.arange(8) / 8, "text": TEXTS})


def look_up(*models, show=None, **options):
    """Every row that is evaluated, by its score."""
    with open_dataset(models, Request(identify=True, show=show, **options)) as dataset:
        parts = dataset.parts.collect()
        order = np.argsort(np.concatenate([rows.outputs[0].score for rows in parts]))
        positions = np.concatenate([rows.position for rows in parts])[order].tolist()
        if parts[0].id is None:
            return dataset.excerpts(positions, None)
        return dataset.excerpts(positions, np.concatenate([x.id for x in parts])[order].tolist())


def texts(found):
    return [each.cells["text"] for each in found]


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize(
    ("name", "write", "lines"),
    [
        ("a.csv", lambda x: FRAME.to_csv(x, index=False), [2, 3, 4, 5, 6, 7, 8, 10]),
        ("a.csv.gz", lambda x: FRAME.to_csv(x, index=False), [2, 3, 4, 5, 6, 7, 8, 10]),
        ("a.csv", lambda x: FRAME.drop(6).to_csv(x, sep=";"), [2, 3, 4, 5, 6, 7, 8]),
        ("a.jsonl", lambda x: FRAME.to_json(x, orient="records", lines=True), range(1, 9)),
        ("a.json", lambda x: FRAME.to_json(x, orient="records", indent=2), range(1, 9)),
        ("a.parquet", lambda x: FRAME.to_parquet(x, row_group_size=3), range(1, 9)),
    ],
)
def test_every_format_gives_its_cells_verbatim(name, write, lines, is_large, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_SMALL_FILE_BYTES", 0 if is_large else 1 << 40)
    write(path := tmp_path / name)
    found = look_up(Predictions(path), show="text")
    assert texts(found) == (TEXTS if len(lines) == 8 else [*TEXTS[:6], None])
    assert [(x.row, x.line) for x in found] == [*enumerate(lines)]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("gaps", [[], [""], [" , ,", ""]])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_line_is_the_one_that_an_editor_shows(encoding, gaps, end, tmp_path):
    lines = ["Exported today", "", "label,score,text", "0,0.1,Å", "1,,dropped", *gaps, "1,0.2,b"]
    (path := tmp_path / "a.csv").write_text(end.join(lines), encoding, newline="")
    found = look_up(Predictions(path, drop_missing=True), show=["TEXT"])
    assert [(x.row, x.line, x.cells) for x in found] == [
        (0, 4, {"TEXT": "Å"}),
        (2, len(lines), {"TEXT": "b"}),
    ]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("limit", range(20, 32))
def test_lines_are_found_wherever_a_block_ends(limit, end, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK_BYTES", 4)
    monkeypatch.setattr(text, "LINE_LIMIT", limit)
    lines = ["label,score,text", *(f"{n % 2},0.{n:02},é{n}" for n in range(30))]
    (path := tmp_path / "a.csv").write_text(end.join(lines), "utf-8", newline="")
    found = look_up(Predictions(path), show="text")
    assert [(x.line, x.cells["text"]) for x in found] == [(n + 2, f"é{n}") for n in range(30)]


def test_a_workbook_and_an_archive(tmp_path):
    book = openpyxl.Workbook()
    day = dt.date(2024, 5, 1)
    for row in (
        ["Title"],
        ["label", "score", "text"],
        [0, 0.1, 12],
        [],
        [1, 0.2, day],
        [1, 0.3, " a"],
    ):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    found = look_up(Predictions(tmp_path / "a.xlsx"), show="text")
    assert (json.dumps(texts(found)), [x.line for x in found]) == (
        '[12, "2024-05-01", " a"]',
        [3, 5, 6],
    )
    np.savez(tmp_path / "a.npz", label=[0, 1], score=[0.2, 0.1], text=["a ", "b"], v=np.eye(2))
    found = look_up(Predictions(tmp_path / "a.npz"), show=["text", "v"])
    assert [x.cells for x in found] == [{"text": "b", "v": [0, 1]}, {"text": "a ", "v": [1, 0]}]


def test_typed_cells_are_the_same_from_any_container(tmp_path):
    time = dt.datetime(2024, 5, 1, 9, 30)
    cells = {"n": 2**60 + 1, "f": 0.1, "on": True, "tags": ["a"], "box": {"x": 1}, "time": time}
    frame = pl.DataFrame(
        {"label": [0, 1], "score": [0.1, 0.2], **{k: [v, None] for k, v in cells.items()}}
    )
    frame.write_parquet(tmp_path / "a.parquet")
    as_pandas = frame.to_pandas(use_pyarrow_extension_array=True).set_axis([1, 0])
    for source in frame, pa.table(frame), as_pandas, tmp_path / "a.parquet":
        found = [each.cells for each in look_up(Predictions(source), show=[*cells])]
        assert found == [cells | {"time": str(time)}, dict.fromkeys(cells)]


def test_several_files_and_their_folders(tmp_path):
    for day, rows in ("day=1", FRAME[:3]), ("day=2", FRAME[:0]), ("day=3", FRAME[3:6]):
        (tmp_path / day).mkdir()
        (tmp_path / day / "a.csv.gz").write_bytes(gzip.compress(rows.to_csv(index=False).encode()))
    found = look_up(Predictions(tmp_path), show=["day", "text"])
    assert texts(found) == TEXTS[:6]
    assert [(x.row, x.line, x.cells["day"]) for x in found[2:4]] == [(2, 4, "1"), (3, 2, "3")]
    assert "day=3" in found[3].file


@pytest.mark.parametrize("limit", [None, "50kB"])
def test_a_column_of_the_truth_file_follows_its_id(limit, tmp_path):
    ids = np.random.default_rng(0).permutation(2000)
    pd.DataFrame({"id": ids, "score": ids / 2000}).to_csv(tmp_path / "a.csv", index=False)
    truth = {"id": ids[::-1], "label": ids[::-1] % 2, "text": [f"t{x}" for x in ids[::-1]]}
    pd.DataFrame(truth).to_parquet(tmp_path / "b.parquet")
    model = Predictions(tmp_path / "a.csv", id="id", truth_file=tmp_path / "b.parquet")
    found = look_up(model, show="text", memory_limit=limit)
    assert texts(found) == [f"t{x}" for x in range(2000)]
    assert [x.line for x in found] == (ids.argsort() + 2).tolist()


def test_an_item_is_traced_to_its_row(tmp_path):
    rows = {"label": [[0, 1], [], [-100, 1, 0]], "score": [[0.1, 0.2], [], [0.0, 0.3, 0.4]]}
    frame = pd.DataFrame(rows | {"text": [*"abc"]})
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    for source in frame, tmp_path / "a.jsonl":
        found = look_up(Predictions(source, flatten=True, ignore=-100), show="text")
        assert [(x.row, x.item) for x in found] == [(0, 0), (0, 1), (2, 1), (2, 2)]
        assert texts(found) == [*"aacc"]


@pytest.mark.usefixtures("client")
def test_on_a_cluster(client, tmp_path):
    dd = pytest.importorskip("dask.dataframe")
    frame = dd.from_pandas(FRAME, npartitions=3).shuffle("score")
    assert texts(look_up(Predictions(frame), show="text")) == TEXTS
    for number, rows in enumerate([FRAME[:5], FRAME[5:]]):
        rows.to_csv(tmp_path / f"{number}.csv", index=False)
    found = look_up(Predictions(tmp_path), show="text", scheduler=client.scheduler.address)
    assert (texts(found), [x.line for x in found]) == (TEXTS, [2, 3, 4, 5, 6, 2, 3, 5])


@pytest.mark.parametrize(
    ("source", "show", "message"),
    [
        (FRAME, "txt", "There is no column 'txt'.*--show"),
        (FRAME, {"text": TEXTS[1:]}, r"The lengths differ.*show\['text'\] has 7"),
        (FRAME, {"text": FRAME.text[::-1]}, "same index in different orders"),
        (FRAME, {"text": 1.5}, "is not a column"),
        (None, TEXTS[:7], r"show=\{'text': texts\}"),
    ],
)
def test_a_column_that_is_not_of_these_rows_is_refused(source, show, message):
    with pytest.raises(InputError, match=message):
        look_up(Predictions(source, truth=FRAME.label, score=FRAME.score), show=show)


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    live = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", "\r=1", " =1", "-1+cmd|' /c'!A0", "\uff1d1"]
    plain = ["-1.5e-3", "+44", "a;=1", 'a",=1\n=2', "猫"]
    write_rows(tmp_path / "a.csv", ["=name", "n"], ([cell, -1] for cell in live + plain))
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=name", "n"]
    assert rows == [[cell, "-1"] for cell in [*(f"'{cell}" for cell in live), *plain]]
