"""Exit statuses and files when streams, signals or cutline itself go wrong."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import cutline
from cutline.signals import unwinding_on_signals
from tests.examples import scored_rows

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="Needs a shell, signals and /dev/full."),
    pytest.mark.usefixtures("run"),
]

SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"]
# A background job, or one under nohup, starts with some of these ignored.
HEEDING_SIGNALS = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
"""


def shell(words):
    line = f'"$0" -m cutline {words}'
    return subprocess.run(["sh", "-c", line, sys.executable], capture_output=True, text=True)


def start(*words, code="from cutline.cli import main; main()"):
    Path("temporary").mkdir()
    return subprocess.Popen(
        [sys.executable, "-c", HEEDING_SIGNALS + code, *words],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(Path("temporary").absolute())},
    )


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [
        (ZeroDivisionError, 3, ["Traceback", "fault in cutline"]),
        (EOFError, 3, ["Traceback"]),
        (MemoryError, 2, ["--memory-limit"]),
        (KeyboardInterrupt, 130, []),
    ],
)
def test_a_mishap_is_never_a_failed_check(run, monkeypatch, error, status, words):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(cutline, "evaluate", fail)
    found = run("cutline evaluate old.csv")
    assert found.status == status
    assert all(word in found.err for word in words)


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("evaluate gaps.csv --drop-missing >&- 2>&-", 0),
        ("evaluate gaps.csv --drop-missing 2>/dev/full", 0),
        ("evaluate gaps.csv 2>/dev/full", 2),
        ("evaluate --frobnicate 2>/dev/full", 2),
        ("evaluate old.csv >/dev/full", 2),
        ("evaluate - <&-", 2),
    ],
)
def test_closed_and_full_streams(words, status):
    Path("gaps.csv").write_text("label,score\n1,0.9\n0,NA\n0,0.1\n")
    assert shell(words).returncode == status


@pytest.mark.parametrize("option", ["--cut", "--table", "--html"])
def test_a_loop_of_links_is_bad_input(run, option):
    Path("loop").symlink_to("loop")
    assert run(f"cutline evaluate old.csv {option} loop").status == 2


def test_standard_input_s_file_is_an_input():
    assert "already an input" in shell("evaluate - --table old.csv < old.csv").stderr


def test_a_log_is_appended_to():
    Path("log").write_text("earlier, kept\n")
    assert shell("choose old.csv -o /dev/stdout >> log").returncode == 0
    log = Path("log").read_text()
    assert log.startswith('earlier, kept\n{\n  "format": "cutline.cut"')
    assert "}\nold.csv" in log


@pytest.mark.parametrize("name", SIGNALS)
def test_a_signal_leaves_no_copy_of_the_rows(name):
    with start("evaluate", "-") as process:
        while not any(path.is_file() for path in Path("temporary").glob("*/**/*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.Signals[name])
        process.stdin.close()
        assert (process.wait(), process.stderr.read()) == (128 + signal.Signals[name], b"")
    assert not list(Path("temporary").iterdir())


@pytest.mark.parametrize("name", SIGNALS)
def test_a_signal_while_the_table_is_written(name):
    truth, score = scored_rows(20_000)
    pd.DataFrame({"label": truth, "score": score}).to_csv("many.csv")
    os.mkfifo("pipe")
    with start("choose", "many.csv", "--table", "pipe") as process, Path("pipe").open("rb") as pipe:
        pipe.read(1)
        process.send_signal(signal.Signals[name])
        pipe.read()
        assert (process.wait(), process.stderr.read()) == (128 + signal.Signals[name], b"")
    assert not list(Path("temporary").iterdir())


@pytest.mark.parametrize("name", SIGNALS)
def test_in_python_the_signal_takes_its_course_after_the_clean_up(name):
    code = f"""
from cutline.render.output import atomic
with atomic("temporary/outer"), atomic("temporary/inner"):
    try:
        signal.raise_signal(signal.{name})
    except KeyboardInterrupt:
        raise RuntimeError("Query interrupted")
"""
    with start(code=code) as process:
        process.communicate()
    assert process.returncode == -signal.Signals[name]
    assert not list(Path("temporary").iterdir())


def test_a_program_s_own_handler_and_its_threads_are_left_alone():
    def handler_inside():
        with unwinding_on_signals():
            return signal.getsignal(signal.SIGTERM)

    before = signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        assert handler_inside() == signal.SIG_IGN
    finally:
        signal.signal(signal.SIGTERM, before)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(handler_inside).result() == before
    handler_inside()
    assert signal.getsignal(signal.SIGTERM) == before


def test_a_small_job_leaves_out_what_is_slow_to_import():
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "cutline", "evaluate", "old.csv"],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "scipy" in imported
    assert not imported & {"duckdb", "matplotlib", "scipy.special._basic", "unittest", "zoneinfo"}


def test_the_rest_of_scipy_special_is_there_when_it_is_asked_for():
    code = """
from cutline.cli.startup import load_libraries
load_libraries()
import scipy.special._basic
from scipy.special import comb, ndtr, logsumexp
from scipy.stats import norm
assert ndtr(0) == norm.cdf(0) == 0.5 and logsumexp([0.0]) == 0 and comb(4, 2) == 6
"""
    subprocess.run([sys.executable, "-c", code], check=True)
