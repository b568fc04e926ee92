"""A temporary folder that is made only if something needs it."""

import shutil
from pathlib import Path


class Scratch:
    def __init__(self) -> None:
        self._folder: Path | None = None

    def folder(self) -> Path:
        """A new, empty folder, which lasts until `close`."""
        import tempfile

        if self._folder is None:
            self._folder = Path(tempfile.mkdtemp(prefix="cutline-"))
        return Path(tempfile.mkdtemp(dir=self._folder))

    def close(self) -> None:
        if self._folder is not None:
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder = None
