import grpc
import pytest

from jev_graph import Client, JevGraphError, Node
from jev_graph._errors import from_rpc_error
from jev_graph._shared.wire import node_message
from jev_graph.v1.graph_pb2 import ListGraphsRequest
from jev_graph.v1.graph_pb2_grpc import GraphServiceStub
from jev_graph.v1.write_pb2 import WriteRequest
from jev_graph.v1.write_pb2_grpc import GraphWriteServiceStub
from tests.support.graphs import texts
from tests.support.processes import serve


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    live = {"source": str(tmp_path_factory.mktemp("live") / "g.db"), "writable": True}
    with serve("graph", config={"graphs": {"live": live, "files": {"source": "sample:makers"}}}) as running:
        yield running


def write(server, graph="live", **fields):
    with grpc.insecure_channel(server.address) as channel:
        try:
            return GraphWriteServiceStub(channel).Write(WriteRequest(graph=graph, **fields))
        except grpc.RpcError as error:
            raise from_rpc_error(error, "") from None


def test_what_is_written_can_be_explored_at_once(server):
    with (
        serve("explorer", "--graph-service", server.address, "--decider", "rules") as explorer,
        Client(explorer.address) as client,
    ):
        for relation, dst in (("colour", "green"), ("weight", "heavy")):
            write(server, upsert_edges=[{"type": relation, "src": "Teapot", "dst": dst}])
            assert texts(client.explore(f"{relation} of Teapot", graph="live", relations=[relation])) == [dst]
        assert write(server, delete_node_ids=["Teapot"]).edges_deleted == 2
        with pytest.raises(JevGraphError, match="names no node"):
            client.explore("Teapot", graph="live")
    with grpc.insecure_channel(server.address) as channel:
        graphs = GraphServiceStub(channel).ListGraphs(ListGraphsRequest()).graphs
    assert {graph.name: graph.writable for graph in graphs} == {"files": False, "live": True}


def node(value):
    return node_message(Node("n", properties={"p": value}))


def nested(depth):
    return [nested(depth - 1)] if depth else 1


@pytest.mark.parametrize(
    ("fields", "reason", "said"),
    [
        ({"graph": "files"}, "READ_ONLY", "read-only"),
        ({"upsert_edges": [{"type": "r", "src": "a", "dst": "b"}, {"src": "a"}]}, "BAD_RECORD", "upsert_edges[1]"),
        ({"delete_node_ids": ["n"] * 10_001}, "LIMIT_EXCEEDED", "max_write_items is 10,001"),
        ({"upsert_nodes": [node("x" * 1_000_000)] * 5}, "LIMIT_EXCEEDED", "max_write_bytes"),
        ({"upsert_nodes": [node("x" * (2**20 + 1))]}, "BAD_RECORD", "1,048,576 bytes"),
        ({"upsert_nodes": [node(nested(33))]}, "BAD_RECORD", "nests over"),
        ({"upsert_nodes": [node(float("inf"))]}, "BAD_RECORD", "finite"),
    ],
    ids=range(7),
)
def test_a_bad_batch_is_refused_whole(server, fields, reason, said):
    before = write(server).revision
    with pytest.raises(JevGraphError) as raised:
        write(server, **fields)
    assert (raised.value.reason, write(server).revision) == (reason, before)
    assert said in raised.value.message
