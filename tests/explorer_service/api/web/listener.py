"""An explorer with its HTTP listener, and the ui command, as real processes."""

import json
import subprocess
from contextlib import contextmanager

from google.protobuf.json_format import ParseDict

from jev_graph import Event, Result
from tests.support.processes import COMMAND, serve

TOKEN, MAKERS_TOKEN = "token-for-every-graph-0123", "token-for-makers-0123456"
AUTH = {"tokens": [{"token": TOKEN, "graphs": ["*"]}, {"token": MAKERS_TOKEN, "graphs": ["makers"]}]}
QUESTION = {"question": "Who founded Quillon Audio?", "graph": "makers", "decider": "rules"}
# Its second round never ends.
ENDLESS = {"question": "Alpha", "graph": "endless", "budget": {"timeout_seconds": 300}}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@contextmanager
def listening(graph, **config):
    arguments = "--graph-service", graph.address, "--http-listen", "127.0.0.1:0"
    with serve("explorer", *arguments, config={"decider": "probe", **config}) as server:
        server.http = next(line["http"] for line in server.logs() if line["event"] == "listening")
        yield server


@contextmanager
def ui(*arguments):
    command = [*COMMAND, "ui", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            assert url, process.stderr.read()
            yield process, url
        finally:
            process.terminate()


def messages(response):
    """Each server-sent event's name and data."""
    assert response.headers["content-type"].startswith("text/event-stream")
    lines = response.iter_lines()
    for name, data, blank in zip(lines, lines, lines, strict=True):
        assert (name[:7], data[:6], blank) == ("event: ", "data: ", "")
        yield name[7:], json.loads(data[6:])


def result_of(received):
    return Result.from_events(ParseDict(data, Event()) for _, data in received)


def in_flight(explorer):
    return explorer.metric("jev_graph_runs_in_flight")
