"""The counts and metrics at every threshold, as a CSV file."""

from cutline.analysis.rows.data import Data
from cutline.errors import InputError
from cutline.render.output import check_output
from cutline.render.spreadsheet import write_csv
from cutline.summaries.curve import threshold_table
from cutline.types import FilePath


def write_table(data: Data, path: FilePath) -> None:
    if data.layout.task != "binary" or data.layout.models[0].score_range is None:
        raise InputError(
            "A threshold table needs one column of scores. Name it with score= (--score), "
            "and with many classes name one with positive= (--positive)."
        )
    check_output(path, "table", data.layout.files)
    write_csv(path, data.ranking().pieces.map(threshold_table))
