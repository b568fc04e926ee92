"""Crossed columns, bins and periods are the same from any source, and true of their rows."""

import re
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from cutline import InputError, Predictions
from cutline.sources.coding import census
from cutline.sources.dataset import open_dataset
from cutline.sources.request import Request

ROWS, SMALL_LIMIT = 9000, 400_000
MONTHS = [f"{year}-{month:02}" for year in (2020, 2021) for month in range(1, 13)]
BY = ["amount", "narrow:4", "age:5", "time", "time:hour", "country+amount:3", "store"]


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    seconds = pd.to_timedelta(np.sort(random.integers(0, 200 * 86_400, ROWS)), "s")
    amount = random.lognormal(3, 1, ROWS).round(2)
    # The first batches have few numbers, and all of them whole.
    amount[:4000] = random.integers(0, 3, 4000)
    return pd.DataFrame(
        {
            "y_true": random.integers(0, 2, ROWS),
            "score": random.random(ROWS),
            "amount": np.where(random.random(ROWS) < 0.02, np.nan, amount),
            "narrow": random.normal(size=ROWS).round(3).astype("f4"),
            "age": random.integers(18, 90, ROWS),
            "store": random.integers(0, 3000, ROWS) * 7,
            "time": (pd.Timestamp("2024-01-01", tz="UTC") + seconds).tz_convert("Europe/Oslo"),
            "country": random.choice(["BR", "SE"], ROWS),
        }
    )


def opened(*sources, count=None, id=None, **options):
    """The layout, and each row's slice under every name."""
    with open_dataset(
        [Predictions(x, count=count, id=id) for x in sources], Request(**options)
    ) as data:
        parts, layout = data.parts.collect(), data.layout
    named = {
        key: np.array(names)[np.concatenate([rows.groups[key] for rows in parts])].tolist()
        for key, names in layout.slices.items()
    }
    return layout, named


def with_column(cells):
    return {"y_true": np.arange(len(cells)) % 2, "score": np.arange(len(cells)), "x": cells}


def is_within(number, name):
    if name == "(missing)" or np.isnan(number):
        return name == "(missing)" and np.isnan(number)
    if found := re.fullmatch(r"(?:(\S+) to )?under (\S+)", name):
        return float(found[1] or "-inf") <= number < float(found[2])
    low, _, high = name.replace(" and over", " to inf").partition(" to ")
    return float(low) <= number <= float(high or low)


def saved(frame, path):
    if path.suffix == ".parquet":
        frame.to_parquet(path)
    elif path.suffix == ".jsonl":
        plain = frame.astype({"time": str, "narrow": str}).astype({"narrow": float})
        plain.to_json(path, orient="records", lines=True)
    else:
        frame.to_csv(path, index=False, **{"sep": ";", "decimal": ","} if "de" in path.stem else {})
    return path


@pytest.mark.parametrize("limit", [None, SMALL_LIMIT])
@pytest.mark.parametrize("source", ["polars", "arrow", "a.csv", "de.csv", "a.parquet", "a.jsonl"])
def test_every_source_gives_the_same_slices(frame, tmp_path, source, limit):
    convert = {"polars": pl.from_pandas, "arrow": pa.table}.get(source)
    given = convert(frame) if convert else saved(frame, tmp_path / source)
    (layout, rows), (wanted, wanted_rows) = (
        opened(given, by=BY, memory_limit=limit),
        opened(frame, by=BY),
    )
    assert (layout.slices, layout.notes, rows) == (wanted.slices, wanted.notes, wanted_rows)


def test_dask_order_and_joins_make_no_difference(frame, tmp_path):
    dask = pytest.importorskip("dask.dataframe")
    frame = frame.assign(id=range(ROWS))
    wanted, shuffled = opened(frame, by=BY), frame.sample(frac=1, random_state=0)
    assert opened(dask.from_pandas(frame, 11), by=BY)[1] == wanted[1]
    other = saved(shuffled, tmp_path / "a.csv")
    for limit in (None, SMALL_LIMIT):
        assert (
            opened(frame, other, id="id", by=BY, memory_limit=limit)[0].slices == wanted[0].slices
        )


@pytest.mark.parametrize("seed", range(40))
def test_bins_are_the_most_even_that_keep_ties_together(seed):
    random = np.random.default_rng(seed)
    rows, bins = random.integers(2, 300), random.integers(2, 30)
    numbers = (random.normal(size=rows) * 10.0 ** random.integers(-2, 9)).round(seed % 6)
    numbers[random.random(rows) < seed % 3 / 3] = [0, np.nan, np.inf, -np.inf, 0.1][seed % 5]
    count = random.integers(1, 5, rows)
    layout, named = opened(with_column(numbers) | {"n": count}, by=f"x:{bins}", count="n")
    [names], [own] = layout.slices.values(), named.values()
    for number, name in zip(numbers, own, strict=True):
        assert [each for each in names if is_within(number, each)] == [name]
    known = ~np.isnan(numbers)
    ends = np.unique(numbers[known].repeat(count[known]), return_counts=True)[1].cumsum()
    ends, targets = np.r_[0, ends], np.arange(bins + 1) * ends[-1] / bins
    wanted = np.diff(np.unique(ends[np.abs(ends - targets[:, None]).argmin(axis=1)]))
    sizes = [count[np.array(own) == name].sum() for name in names if name != "(missing)"]
    is_sliver = wanted < ends[-1] / bins / 4
    assert {*np.cumsum(sizes)} <= {*wanted.cumsum()}
    assert len(sizes) >= len(wanted) - is_sliver.sum()


@pytest.mark.parametrize(
    ("cells", "by", "names"),
    [
        ([1.5, 2.25, 9.75, 12.5, 13.1, 80.3], "x:3", ["under 3", "3 to under 13", "13 and over"]),
        ([0] * 19 + [*range(1, 22)], "x:4", ["0", "1 to 11", "12 to 21"]),
        ([0] * 20 + [1] + [2] * 20, "x:4", ["0", "1", "2"]),
        ([0, 0, 0, 0, 5, 9, None], "x:3", ["0", "5 to 9", "(missing)"]),
        (np.array([0.6, 0.69, 0.7, 0.8], "f4"), "x:2", ["under 0.7", "0.7 and over"]),
        (np.array([0.1, 0.7], "f4"), "x", ["0.1", "0.7"]),
        (pd.cut([1, 50, 7], [0, 5, 10, np.inf]), "x", ["(0.0, 5.0]", "(5.0, 10.0]", "(10.0, inf]"]),
        (["1.0", "2.0", "1"], "x", ["1", "2"]),
        (np.arange(30.0), "x", [str(n) for n in range(30)]),
        (np.arange(30) + 0.5, "x:each", [f"{n}.5" for n in range(30)]),
        (
            ["2024-01-07 23:59", "2024-01-08", "NA"],
            "x:week",
            ["2024-01-01", "2024-01-08", "(missing)"],
        ),
        (["1969-12-31T23:30:00.5-08:00"] * 2, "x:hour", ["1969-12-31 23:00"]),
        (["2024/12/31", "2025-01-01T00:10Z"], "x:year", ["2024", "2025"]),
        (pd.date_range("2020-01-01", periods=24, freq="MS"), "x", MONTHS),
    ],
)
def test_names(cells, by, names):
    assert opened(with_column(cells), by=by)[0].slices == {by: names}


@pytest.mark.parametrize(
    ("period", "name"),
    [
        ("hour", lambda time: f"{time:%F %H}:00"),
        ("day", lambda time: f"{time:%F}"),
        ("week", lambda time: f"{time.date() - timedelta(time.weekday())}"),
        ("month", lambda time: f"{time:%Y-%m}"),
    ],
)
def test_periods_go_by_the_local_clock(frame, period, name):
    _, named = opened(frame, by={"when": f"time:{period}"})
    assert named["when"] == list(map(name, frame.time))


def test_times_in_a_workbook(tmp_path):
    pytest.importorskip("openpyxl")
    times = [datetime(2024, 1, 31, 23, 59), datetime(2024, 2, 1), None]
    pd.DataFrame(with_column(times)).to_excel(tmp_path / "a.xlsx", index=False)
    assert opened(tmp_path / "a.xlsx", by="x:month")[1]["x:month"] == [
        "2024-01",
        "2024-02",
        "(missing)",
    ]


def test_what_is_binned_unasked_is_said(frame):
    layout, named = opened(frame, by=["amount", "time", "store"])
    assert named["store"] == list(map(str, frame.store))
    assert [re.search(r"(\w+) are (cut|grouped by week)", x)[1] for x in layout.notes] == [
        "amount",
        "time",
    ]
    dates = [f"{day:02}/01/2024" for day in range(1, 30)]
    assert "could be in either order" in opened(with_column(dates), by="x")[0].notes[0]


def test_small_partitions_do_not_pile_up_a_name_for_each_number(frame, monkeypatch):
    dask = pytest.importorskip("dask.dataframe")
    monkeypatch.setattr(census, "MAX_SLICES", 1500)
    by = ["narrow", "time"]
    assert opened(dask.from_pandas(frame, 20), by=by)[1] == opened(frame, by=by)[1]


def test_real_columns_come_before_crossings_and_bins():
    columns = {"a": ["x + y", "x"], "b": ["z", "y + z"], "a+b": [1, 2], "c:2": [5, 6], "c": [7, 8]}
    layout, _ = opened(
        with_column([0, 1]) | columns, by=["a+b", "c:2", "a+b+c:2", "A + b", "a+b:2"]
    )
    assert list(layout.slices.values()) == [
        ["1", "2"],
        ["5", "6"],
        ["1 + 5", "2 + 6"],
        ["'x' + 'y + z'", "'x + y' + 'z'"],
        ["1", "2"],
    ]


@pytest.mark.parametrize(
    ("cells", "by", "message"),
    [
        (["2024-01-01", "01/02/2024"], "x:week", "'01/02/2024' in row 1.*either order"),
        (["2024-02-30", "2024-01-01"], "x:day", "'2024-02-30' in row 0.*not an ISO date"),
        ([1_700_000_000, 1], "x:day", "could count seconds"),
        (pd.date_range("2024", periods=2), "x:4", "Name a period"),
        (["a", "b"], "x:4", "not a number"),
        ([1, 2], "x:fortnight", "a number of bins from 2 to 1,000"),
        ([1, 2], "x:1", "a number of bins"),
        ([1, 2], "x+nowhere:3", "no column 'x\\+nowhere:3' or 'nowhere'"),
        ([*map(str, np.arange(5000) / 8), "unknown"], "x", "but also 'unknown'.*'x:each'"),
    ],
)
def test_refusals(cells, by, message):
    with pytest.raises(InputError, match=message):
        opened(with_column(cells), by=by)


@pytest.mark.parametrize("source", [None, "a.csv", "a.parquet"])
def test_columns_to_scan_are_binned_or_skipped(frame, tmp_path, source):
    frame = frame.assign(
        row=range(ROWS), text=[f"t{n}" for n in range(ROWS)], same=1, tags=[[1]] * ROWS
    )
    given = saved(frame, tmp_path / source) if source else frame
    layout, _ = opened(given, scan=True, memory_limit=SMALL_LIMIT if source else None)
    sizes = {name: len(scale.names) for name, scale in layout.scanned.items()}
    assert sizes == {"amount": 11, "narrow": 10, "age": 10, "store": 10, "time": 7, "country": 2}
    assert sorted(layout.skipped) == ["row", "same", "tags", "text"]


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
@pytest.mark.parametrize("zone", ["Europe/Oslo", None])
@pytest.mark.parametrize("rows", [30, ROWS])
def test_parquet_times_keep_their_zone_in_any_unit(frame, tmp_path, unit, zone, rows):
    frame = frame[:rows].assign(time=frame["time"].dt.tz_convert(zone).dt.as_unit(unit))
    from_file, _ = opened(saved(frame, tmp_path / "a.parquet"), by="time:hour")
    assert from_file.slices == opened(frame, by="time:hour")[0].slices
