import numpy as np
import openpyxl
import pytest

from cutline.inputs.labels import Labels
from cutline.sources.files import Kind, open_table, text
from cutline.sources.storage.database import Database


def as_list(column):
    if isinstance(column, Labels):
        assert len(set(column.values)) == len(column.values)
        return [None if code < 0 else column.values[code] for code in column.codes]
    if column.dtype.kind == "S":
        column = column.astype("T")
    cells = (cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in column.tolist())
    return [None if value != value else value for value in cells]


@pytest.fixture(params=["python", "duckdb"])
def _either_engine(request, monkeypatch):
    """Small and large files take different routes, which must agree."""
    monkeypatch.setattr(text, "_SMALL_FILE_BYTES", 0 if request.param == "duckdb" else 1 << 40)


@pytest.fixture
def write(tmp_path):
    def write(content, name="preds.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(tmp_path):
    """Whole columns as lists, with None for what is missing. Keywords name columns and kinds."""

    def read(path, *, sheet=None, encoding=None, share=(0, 1), batch_rows=1 << 20, **kinds):
        kinds = kinds or {"label": Kind.LABEL, "score": Kind.NUMBER}
        table = open_table(path, needed=[[name] for name in kinds], sheet=sheet, encoding=encoding)
        spelled = {name.lower(): name for name in table.columns}
        columns = [[] for _ in kinds]
        for batch in table.batches(
            [(spelled[name], kind) for name, kind in kinds.items()],
            batch_rows=batch_rows,
            database=Database(200 << 20),
            scratch=lambda: tmp_path,
            share=share,
        ):
            for whole, part in zip(columns, map(as_list, batch), strict=True):
                assert 0 < len(part) <= batch_rows
                whole.extend(part)
        return columns

    return read


@pytest.fixture
def workbook(tmp_path):
    def workbook(merge=(), **sheets):
        book = openpyxl.Workbook()
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
            for cells in merge:
                sheet.merge_cells(cells)
        book.save(tmp_path / "x.xlsx")
        return tmp_path / "x.xlsx"

    return workbook
