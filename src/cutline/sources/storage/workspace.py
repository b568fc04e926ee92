"""What one job may use: so much memory, a temporary folder and a progress bar."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from cutline.errors import InputError, option
from cutline.signals import unwinding_on_signals
from cutline.sources.storage.database import Database
from cutline.sources.storage.progress import ProgressBar


class Workspace(ExitStack):
    """Its files last until it is closed, and only this user can read them."""

    def __init__(self, limit: int, *, progress: bool = False, remote: bool = False) -> None:
        super().__init__()
        self.limit, self.remote = limit, remote
        # DuckDB overshoots its share, and the batches around it need room too.
        self.database = Database(limit * 3 // 5)
        self.callback(self.database.release)
        self.source = "the data"
        self.progress = ProgressBar(progress, self)
        self._root: Path | None = None
        self._paths = 0

    def path(self) -> Path:
        """A path that is not yet in use."""
        if self._root is None:
            # Only now, since setting the handlers would slow a small job that writes nothing.
            self.enter_context(unwinding_on_signals())
            with self.writing():
                folder = tempfile.TemporaryDirectory(prefix="cutline-", ignore_cleanup_errors=True)
            self._root = Path(self.enter_context(folder))
        self._paths += 1
        return self._root / str(self._paths)

    def folder(self) -> Path:
        folder = self.path()
        with self.writing():
            folder.mkdir()
        return folder

    @contextmanager
    def writing(self, failure: type[Exception] = OSError) -> Iterator[None]:
        """Explain a failure to write temporary files."""
        try:
            yield
        except (OSError, failure) as error:
            cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
            raise InputError(
                f"Cannot write temporary files for {self.source} in {tempfile.gettempdir()}: "
                f"{cause}. Free some space there, name another folder in the environment variable "
                f"TMPDIR, or raise {option('memory_limit')}."
            ) from error
