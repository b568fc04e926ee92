import signal
import threading
import time

import pytest

from cutline.sources.files import Kind, engine
from cutline.sources.files.reader import Field


def test_ctrl_c_stops_a_long_scan(write):
    path = engine.path_literal(write("0.123456\n" * 100_000))
    source = f"""read_csv([{", ".join([path] * 5000)}], columns = {{c0: 'VARCHAR'}},
        auto_detect = false, header = false)"""
    batches = engine.scan(source, [engine.select_number("c0", Field("score", 0, Kind.NUMBER))], 0)
    next(batches)
    start = time.monotonic()
    threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        sum(1 for _ in batches)
    batches.close()
    assert time.monotonic() - start < 5
