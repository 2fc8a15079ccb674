"""The jev-graph command, as real processes or inside this one."""

import io
import json
import logging
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest.mock import patch

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from jev_graph_app.cli import main

COMMAND = [sys.executable, "-m", "jev_graph_app"]
ROOT = Path(__file__).parents[2]
_HTTP = httpx.Client(limits=httpx.Limits(max_keepalive_connections=0), timeout=30)


def run(*arguments, env=None, cwd=None, input=None):
    environment = {**os.environ, **(env or {})}
    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, encoding="utf-8", env=environment, cwd=cwd, input=input, timeout=120
    )
    assert "Traceback" not in done.stderr
    return done


def invoke(*arguments, env=None, cwd=None):
    """`run` without the second that a new process takes.

    Use `run` for signals, servers, variables that are read at start-up, and to show that something is never printed:
    what native code and other libraries' loggers write is not seen here.
    """
    command = ["jev-graph", *map(str, arguments)]
    stdin, stdout, stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(3))
    logger = logging.getLogger("jev_graph")
    with (
        patch.multiple(sys, argv=command, path=[*sys.path], stdin=stdin, stdout=stdout, stderr=stderr),
        patch.multiple(logger, handlers=[*logger.handlers], propagate=logger.propagate, level=logger.level),
        patch.dict(os.environ, env or {}),
        chdir(cwd or "."),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    status = ended.value.code or 0
    if isinstance(status, str):
        print(status, file=stderr)
        status = 1
    done = subprocess.CompletedProcess(command, status, *(each.buffer.getvalue().decode() for each in (stdout, stderr)))
    assert "Traceback" not in done.stderr
    return done


def missing(what):
    """A missing part may skip on a developer's machine, but never in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def program(name):
    return shutil.which(name) or shutil.which(name, path=ROOT / ".tools/conda/bin") or missing(name)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return outcome


class Server:
    def __init__(self, process, log):
        self.process = process
        self._log = log
        self.address, self.admin = eventually(self._addresses)

    def get(self, path):
        return _HTTP.get(f"http://{self.admin}{path}")

    def metric(self, name, **labels):
        """The sum of the samples with these labels."""
        samples = (
            sample for family in text_string_to_metric_families(self.get("/metrics").text) for sample in family.samples
        )
        return sum(
            sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items()
        )

    def wait_ready(self, ready=True):
        eventually(lambda: self.get("/readyz").is_success == ready)

    def logs(self):
        return [json.loads(line) for line in self._log.read_text().split("\n")[:-1] if line.startswith("{")]

    def output(self):
        return self._log.read_text()

    def _addresses(self):
        assert self.process.poll() is None, self.output()
        return next(((line["address"], line["admin"]) for line in self.logs() if line["event"] == "listening"), None)


@contextmanager
def serve(service, *arguments, config=None, env=None, listen="127.0.0.1:0", command=COMMAND):
    with tempfile.TemporaryDirectory() as folder:
        log, settings = Path(folder, "log"), Path(folder, "config.yaml")
        settings.write_text(json.dumps(config or {}))
        command = [*command, "--config", settings, "serve", service, "--listen", listen]
        command += ["--admin-listen", "127.0.0.1:0", *map(str, arguments)]
        with (
            log.open("w") as errors,
            subprocess.Popen(command, stderr=errors, env={**os.environ, **(env or {})}) as process,
        ):
            try:
                yield Server(process, log)
            finally:
                process.kill()
