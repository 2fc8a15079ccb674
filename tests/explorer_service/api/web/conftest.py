import pytest

from jev_graph import Edge, Node
from tests.explorer_service.api.web.listener import AUTH, listening
from tests.support.graphs import write_graph
from tests.support.processes import ROOT, serve


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    # More than a connection's buffers hold.
    records = [Node(f"n{number}", properties={"n": ["x" * 500_000]}) for number in range(40)]
    records += [Edge("", "has", "Hub", node.id) for node in records]
    large = write_graph(tmp_path_factory.mktemp("web") / "large.json", records)
    graphs = {
        "large": {"source": str(large), "naming": {"text_properties": []}},
        "endless": {"adapter": "tests.support.endless_store:create"},
        "makers": {"source": "sample:makers"},
    }
    with serve("graph", config={"graphs": graphs}, env={"PYTHONPATH": str(ROOT)}) as server:
        yield server


@pytest.fixture(scope="module")
def explorer(graph):
    limits = {"max_explorations": 2, "reading_seconds": 2}
    with listening(graph, auth=AUTH, limits=limits, explorer_service={"max_requests": 4}) as server:
        yield server
