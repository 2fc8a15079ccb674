"""Services as separate processes, and their time and memory."""

import json
import os
import re
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from jev_graph import Client
from tests.support.processes import COMMAND, ROOT, Server, serve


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


def processor_seconds(*servers):
    """Linux only."""
    stats = (Path(f"/proc/{server.process.pid}/stat").read_text().split() for server in servers)
    return sum(int(stat[13]) + int(stat[14]) for stat in stats) / os.sysconf("SC_CLK_TCK")


def sample(items):
    """All of them, unless BENCH_EVERY asks for fewer."""
    return items[:: int(os.environ.get("BENCH_EVERY", "1"))]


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


def released(stack, scratch, commit, *flags, config=None):
    """Both services of an earlier commit, from its own source, on today's libraries. `flags` are for the graph's."""
    source = scratch / commit
    source.mkdir()
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
    paths = [str(source / folder) for folder in (".", "clients/python", "clients/app")]
    start = f"import sys; sys.path[:0] = {paths}; from jev_graph_app.cli import main; main()"
    old = {"command": (sys.executable, "-c", start), "env": {"JEV_GRAPH_CACHE": str(source / "cache")}}
    return started(stack, *flags, config=config, **old)


def started(stack, *flags, config=None, **how):
    graph = stack.enter_context(serve("graph", *flags, config=config, **how))
    explorer = stack.enter_context(serve("explorer", "--graph-service", graph.address, **how))
    explorer.wait_ready()
    return Services(graph, explorer, stack.enter_context(Client(explorer.address)))
