"""DuckDB, with its unsafe defaults turned off."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_MEMORY_PER_THREAD = 64 << 20
_LEAST_MEMORY = 2 * _MEMORY_PER_THREAD


class ScanError(Exception):
    """DuckDB gave up. Its words are not for users: each format finds the cause itself."""


class Database:
    """One serves many files, since starting it takes longer than reading a small one."""

    def __init__(self, memory_limit: int = 0) -> None:
        self.memory_limit = memory_limit

    @contextmanager
    def connect(self) -> Iterator["DuckDBPyConnection"]:
        import duckdb

        try:
            with self._started.cursor() as connection:
                connection.execute("SET enable_progress_bar = false")
                yield connection
        # nanoarrow passes DuckDB's errors on as RuntimeError, and they may quote bad bytes.
        except (duckdb.Error, RuntimeError, UnicodeDecodeError) as error:
            if isinstance(error, duckdb.InterruptException) or str(error) == "Query interrupted":
                raise KeyboardInterrupt from None
            raise ScanError(str(error)) from error

    def release(self) -> None:
        """Give back the database's memory and threads, until it is next needed."""
        vars(self).pop("_started", None)

    @cached_property
    def _started(self) -> "DuckDBPyConnection":
        """It downloads nothing, writes nothing and keeps no file in memory."""
        import duckdb

        memory = max(self.memory_limit, _LEAST_MEMORY)
        config: dict[str, Any] = {
            "autoinstall_known_extensions": "false",
            "autoload_known_extensions": "false",
            "enable_external_file_cache": "false",
            "temp_directory": "",
            "memory_limit": f"{memory}B",
        }
        if (threads := memory // _MEMORY_PER_THREAD) < (os.cpu_count() or 1):
            config["threads"] = str(threads)
        return duckdb.connect(config=config)
