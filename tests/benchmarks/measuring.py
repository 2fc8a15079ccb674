"""Services as separate processes, and their time and memory."""

import json
import os
import re
import statistics
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from jev_graph import Client
from tests.support.processes import COMMAND, Server, serve


class Services(NamedTuple):
    graph: Server
    explorer: Server
    client: Client


@contextmanager
def services(graph, *flags, config=None):
    with (
        serve("graph", "--graph", graph, *flags) as graph_service,
        serve("explorer", "--graph-service", graph_service.address, config=config) as explorer,
        Client(explorer.address) as client,
    ):
        explorer.wait_ready()
        yield Services(graph_service, explorer, client)


def questions(metaqa, hops):
    return [json.loads(line) for line in (metaqa / f"dev-{hops}hop.jsonl").read_text().splitlines()]


def triples(metaqa):
    return [line.split("|") for line in (metaqa / "kb.txt").read_text().splitlines()]


def timed(work, *arguments, **named):
    """Milliseconds, and what the work gave."""
    began = time.perf_counter()
    outcome = work(*arguments, **named)
    return (time.perf_counter() - began) * 1000, outcome


def medians(count, *works):
    """Each work's median over the numbers below `count`. They take turns, so that noise falls on all alike."""
    times = [[timed(work, number)[0] for work in works] for number in range(count)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def command(*arguments):
    """Runs jev-graph, and gives its seconds and peak MiB."""
    began = time.perf_counter()
    with subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
    assert not status, arguments
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def resident(server, field="VmRSS"):
    """In MiB. Linux only."""
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]) / 1024


def say(text):
    print(f"  {text}", flush=True)


def ratio(what, value, base, unit, most=None):
    verdict = "" if most is None else f", {'within' if value <= most * base else 'OVER'} the target of {most}"
    say(f"{what}: {value:,.1f} / {base:,.1f} {unit} = {value / base:.2f}{verdict}")


def local_chat():
    """The address of an OpenAI-compatible server on this machine, if one is named."""
    if port := os.environ.get("BENCH_CHAT_PORT"):
        return f"http://127.0.0.1:{int(port)}/v1"
    say("  not run: set BENCH_CHAT_PORT")
    return None
