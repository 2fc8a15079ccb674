"""How long the command takes to start."""

import subprocess
import sys
from pathlib import Path

from tests.benchmarks.measuring import command, medians, questions, ratio, sample


def _running(*arguments):
    return lambda _: subprocess.run(arguments, check=True, capture_output=True)


def measure(metaqa, scratch):
    helping = _running(Path(sys.executable).with_name("jev-graph"), "--help")
    ratio(
        "--help / importing typer",
        *medians(len(sample(range(21))), helping, _running(sys.executable, "-c", "import typer")),
        "ms",
        3,
    )
    on_sample = ("explore", "Who founded Quillon Audio?", "--graph", "sample:makers", "--quiet")
    asking = _running(Path(sys.executable).with_name("jev-graph"), *on_sample)
    importing = _running(sys.executable, "-c", "import onnxruntime, grpc")
    ratio(
        "explore on a sample / importing onnxruntime and grpc",
        *medians(len(sample(range(9))), asking, importing),
        "ms",
        5,
    )
    explore = ("explore", questions(metaqa, 1)[0]["question"], "--graph", metaqa / "kb.txt", "--quiet")
    first, _ = command(*explore)
    indexes = {path: path.stat().st_mtime_ns for path in scratch.rglob("*.sqlite")}
    second, _ = command(*explore)
    assert indexes == {path: path.stat().st_mtime_ns for path in scratch.rglob("*.sqlite")} != {}
    ratio("a second explore on one file, whose index is untouched / the first", second, first, "s")
