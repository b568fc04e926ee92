"""Columns out of files as people save them, a batch at a time."""

from cutline.sources.files.paths import find_files, spool_stdin
from cutline.sources.files.reader import Column, Kind
from cutline.sources.files.table import FileTable, open_table

__all__ = ["Column", "FileTable", "Kind", "find_files", "open_table", "spool_stdin"]
