"""A temporary folder that is made only if something needs it."""

import itertools
import shutil
import tempfile
from pathlib import Path


class Scratch:
    """Everything in it lasts until `close`. Only this user can read or write there."""

    def __init__(self) -> None:
        self._root: Path | None = None
        self._numbers = itertools.count()

    @staticmethod
    def parent() -> str:
        return tempfile.gettempdir()

    def path(self) -> Path:
        """A path that is not yet in use."""
        if self._root is None:
            self._root = Path(tempfile.mkdtemp(prefix="cutline-"))
        return self._root / str(next(self._numbers))

    def folder(self) -> Path:
        """A new, empty folder."""
        folder = self.path()
        folder.mkdir()
        return folder

    def close(self) -> None:
        if self._root is not None:
            shutil.rmtree(self._root, ignore_errors=True)
            self._root = None
