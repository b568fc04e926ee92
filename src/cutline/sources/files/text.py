"""The lines of a text file, whatever its compression, encoding and line ends."""

import codecs
import gzip
import io
import zlib
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from uuid import uuid4

import numpy as np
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


class TextFile:
    """`encoding` is one of Python's names. It applies unless the file has a byte-order mark."""

    def __init__(self, path: Path, encoding: str) -> None:
        self.path, self.encoding, self.name = path, encoding, display_name(path)
        with path.open("rb") as stream:
            self._is_gzip = stream.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC
        self.size = path.stat().st_size * (_USUAL_GZIP_RATIO if self._is_gzip else 1)
        try:
            "a".encode(encoding)  # Unlike a look-up, this refuses codecs such as base64.
        except (LookupError, ValueError):
            raise InputError(
                f"Cannot read {self.name}: the encoding {encoding!r} is unknown. Use one of "
                "Python's names, such as utf-16-le, latin-1, cp1252, cp1251, gbk or cp932."
            ) from None

    def is_small(self) -> bool:
        """Whether Python reads it in less time than DuckDB takes to start."""
        return self.size <= _SMALL_FILE_BYTES

    def is_plain(self) -> bool:
        """Whether the bytes on disk are UTF-8 text, the one kind that DuckDB is given."""
        with self._decoded() as (_, encoding):
            return encoding.name in ("utf-8", "utf-8-sig") and not self._is_gzip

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

    def tail(self) -> str:
        """The last tens of thousands of characters."""
        if not self.is_plain():
            return "".join(deque(self.blocks(), maxlen=2))
        with self.path.open("rb") as stream:
            stream.seek(max(0, self.size - _BLOCK_BYTES))
            return stream.read().decode(errors="replace")

    def refuse_zero_bytes(self) -> None:
        """A crash can leave a block of zeros in place of rows, and DuckDB reads it as text."""
        if self.is_plain():  # Any other file is checked as it is copied.
            with self.path.open("rb", buffering=0) as stream:
                if any(b"\0" in chunk for chunk in iter(partial(stream.read, _BLOCK_BYTES), b"")):
                    deque(self.chunks(), maxlen=0)

    @contextmanager
    def as_plain(self, scratch: Callable[[], Path], skip_lines: int = 0) -> Iterator["TextFile"]:
        """The file itself if DuckDB can read it as it is, or else a copy for the block's time."""
        if self.is_plain() and not skip_lines:
            yield self
            return
        path = scratch() / f"{uuid4().hex}.txt"
        try:
            with path.open("w", encoding="utf-8", newline="") as copy:
                for _, chunk in self.chunks():
                    *skipped, rest = chunk.split("\n", skip_lines)
                    skip_lines -= len(skipped)
                    copy.write(rest)
            yield TextFile(path, "utf-8")
        finally:
            path.unlink(missing_ok=True)

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(map(io.StringIO, self.blocks()))

    def lines_at(self, places: Sequence[int]) -> tuple[list[str], int]:
        """Those at some rising places, from 0, and the count of all.

        A line longer than `LINE_LIMIT` is counted more than once.
        """
        found: list[str] = []
        count = 0
        for block in self._utf8_blocks():
            ends = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            first, count = count, count + ends + (not block.endswith(b"\n"))
            if own := places[len(found) : bisect_left(places, count)]:
                lines = block.split(b"\n")
                found += [lines[at - first].decode("utf-8-sig", "replace") + "\n" for at in own]
        return found, count

    def _utf8_blocks(self) -> Iterator[bytes]:
        """As `blocks`, but several times sooner for a plain file, which is not decoded again."""
        if not self.is_plain():
            yield from map(str.encode, self.blocks())
            return
        with self.path.open("rb") as stream:
            # The limit is for a file whose lines end in carriage returns alone.
            while block := stream.read(4 * _BLOCK_BYTES) + stream.readline(LINE_LIMIT):
                has_returns = b"\r" in block
                yield block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if has_returns else block

    def blocks(self) -> Iterator[str]:
        """Runs of whole lines."""
        unfinished = ""
        for line, chunk in self.chunks():
            if len(unfinished) + len(chunk.partition("\n")[0]) > LINE_LIMIT:
                raise InputError(
                    f"Line {line} of {self.name} is longer than the limit of {LINE_LIMIT:,} "
                    "characters. Leave out the long column, or save the file as Parquet."
                )
            whole, newline, rest = chunk.rpartition("\n")
            if newline:
                yield unfinished + whole + newline
                unfinished = ""
            unfinished += rest
        if unfinished:
            yield unfinished

    def chunks(self) -> Iterator[tuple[int, str]]:
        """Pieces of the text, each after the line it starts in. Every line end is a line feed."""
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        line = 1
        try:
            with self._decoded() as (chunks, _):
                for chunk in map(newlines.decode, chunks):
                    if "\0" in chunk:
                        raise self._zero_bytes(line + chunk.count("\n", 0, chunk.index("\0")))
                    yield line, chunk
                    line += chunk.count("\n")
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += len((error.object[: error.start] + b".").splitlines()) - 1
            raise InputError(
                f"Line {line} of {self.name} is not {self.encoding} text. {_NAME_THE_ENCODING}"
            ) from None
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise InputError(
                f"The gzip file {self.name} is cut off or damaged. Copy or export it again."
            ) from None

    def _zero_bytes(self, line: int) -> InputError:
        return InputError(
            f"Line {line} of {self.name} holds zero bytes, so the file is damaged or is not "
            "text. Export it again as CSV or Parquet; for UTF-16, use --encoding utf-16-le."
        )

    @contextmanager
    def _decoded(self) -> Iterator[tuple[Iterator[str], webencodings.Encoding]]:
        codec = codecs.lookup(self.encoding)
        with gzip.open(self.path) if self._is_gzip else self.path.open("rb") as stream:
            chunks = iter(partial(stream.read, _BLOCK_BYTES), b"")
            yield webencodings.iter_decode(
                chunks, webencodings.Encoding(codec.name, codec), "strict"
            )
