"""The lines of a text file, whatever its compression, encoding and line ends."""

import gzip
import io
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from uuid import uuid4

import webencodings

from cutline.errors import InputError
from cutline.sources.files.paths import display_name

LINE_LIMIT = 16_000_000
"""The most characters in a line. An unclosed quote must not swallow a huge file."""

_SMALL_FILE_BYTES = 1 << 20
_BLOCK_BYTES = 1 << 16
_GZIP_MAGIC = b"\x1f\x8b"
_USUAL_GZIP_RATIO = 3
_NAME_THE_ENCODING = (
    "Name its encoding, as in --encoding cp1252 (Western), cp1251 (Cyrillic) or gbk (Chinese), "
    "or save it as UTF-8."
)


@dataclass(frozen=True)
class TextFile:
    """`encoding` applies unless the file starts with a byte-order mark."""

    path: Path
    encoding: str

    def __post_init__(self) -> None:
        if webencodings.lookup(self.encoding) is None:
            raise InputError(
                f"Cannot read {self.name}: the encoding {self.encoding!r} is unknown. Use a name "
                "such as utf-8, utf-16, latin1, cp1252, cp1251, gbk or shift_jis."
            )

    @property
    def name(self) -> str:
        return display_name(self.path)

    @property
    def size(self) -> int:
        """Roughly how many bytes of text there are."""
        is_gzip = self._start() == _GZIP_MAGIC
        return self.path.stat().st_size * (_USUAL_GZIP_RATIO if is_gzip else 1)

    def is_small(self) -> bool:
        """Whether Python reads it in less time than DuckDB takes to start."""
        return self.size <= _SMALL_FILE_BYTES

    def is_plain(self) -> bool:
        """Whether the bytes on disk are UTF-8 text, the one kind that DuckDB is given."""
        start = self._start()
        _, encoding = webencodings.decode(start, self.encoding)
        return bool(encoding.name == "utf-8") and start != _GZIP_MAGIC

    def head(self) -> list[str]:
        """The first thousand lines, or fewer if they are very long."""
        lines: list[str] = []
        length = 0
        for line in islice(self.lines(), 1000):
            lines.append(line)
            if (length := length + len(line)) > 1_000_000 and len(lines) > 1:
                break
        return lines

    def estimate_lines(self, head: list[str]) -> int:
        return self.size * len(head) // sum(map(len, head))

    def last_lines(self, count: int) -> list[str]:
        """The last lines that have a letter or a digit in them, if they are near the end."""
        if self.is_plain():
            with self.path.open("rb") as stream:
                stream.seek(max(0, self.size - _BLOCK_BYTES))
                tail = stream.read().decode(errors="replace")
        else:
            tail = "".join(deque(self.blocks(), maxlen=2))
        return [line for line in tail.splitlines() if any(map(str.isalnum, line))][-count:]

    def plain_copy(self, scratch: Callable[[], Path], *, skip_lines: int = 0) -> "TextFile":
        """The text as plain UTF-8. Making it also checks a gzip file's checksum."""
        path = scratch() / f"{uuid4().hex}.txt"
        with path.open("w", encoding="utf-8", newline="") as copy:
            for block in self.blocks():
                *skipped, rest = block.split("\n", skip_lines)
                skip_lines -= len(skipped)
                copy.write(rest)
        return TextFile(path, "utf-8")

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(map(io.StringIO, self.blocks()))

    def blocks(self) -> Iterator[str]:
        """Runs of whole lines, with every line end turned into a line feed."""
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        line, unfinished = 1, ""
        try:
            with self._open() as stream:
                chunks = iter(partial(stream.read, _BLOCK_BYTES), b"")
                for decoded in webencodings.iter_decode(chunks, self.encoding, "strict")[0]:
                    text = newlines.decode(decoded)
                    self._check(text, line, len(unfinished))
                    whole, newline, rest = text.rpartition("\n")
                    if newline:
                        yield unfinished + whole + newline
                        line, unfinished = line + text.count("\n"), ""
                    unfinished += rest
        except UnicodeDecodeError as error:
            line += len((error.object[: error.start] + b".").splitlines()) - 1
            raise InputError(
                f"Line {line} of {self.name} is not {self.encoding} text. {_NAME_THE_ENCODING}"
            ) from None
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise InputError(
                f"The gzip file {self.name} is cut off or damaged. Copy or export it again."
            ) from None
        if unfinished:
            yield unfinished

    def _check(self, text: str, line: int, carried_over: int) -> None:
        if "\0" in text:
            line += text.count("\n", 0, text.index("\0"))
            raise InputError(
                f"Line {line} of {self.name} holds zero bytes, so the file is damaged or is not "
                "text. Export it again as CSV or Parquet; if it is UTF-16, use --encoding utf-16."
            )
        if carried_over + len(text.partition("\n")[0]) > LINE_LIMIT:
            raise InputError(
                f"Line {line} of {self.name} is longer than the limit of {LINE_LIMIT:,} "
                "characters. Leave out the long column, or save the file as Parquet."
            )

    def _start(self) -> bytes:
        with self.path.open("rb") as stream:
            return stream.read(len(_GZIP_MAGIC))

    def _open(self) -> io.BufferedIOBase:
        return gzip.open(self.path) if self._start() == _GZIP_MAGIC else self.path.open("rb")


@contextmanager
def plain_text(
    file: TextFile, scratch: Callable[[], Path], *, skip_lines: int = 0
) -> Iterator[TextFile]:
    """The file itself if DuckDB can read it as it is, or else a copy that lasts for the block."""
    if file.is_plain() and not skip_lines:
        yield file
        return
    copy = file.plain_copy(scratch, skip_lines=skip_lines)
    try:
        yield copy
    finally:
        copy.path.unlink(missing_ok=True)
