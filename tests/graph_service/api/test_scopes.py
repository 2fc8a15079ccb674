"""What lies outside a caller's scope changes no reply to that caller."""

import json
from functools import partial
from itertools import product

import grpc
import pytest
from google.protobuf.json_format import MessageToDict, ParseDict
from hypothesis import example, given, settings
from hypothesis import strategies as st

from jev_graph import Edge, JevGraphError, Node
from jev_graph.v1 import graph_pb2 as pb
from jev_graph.v1.model_pb2 import Scope
from jev_graph_app import Session
from tests.support.graph_server import pages, serving
from tests.support.graphs import stable, store

OWNED = {"type": "OWNS", "direction": "DIRECTION_INCOMING"}
SCOPES = [
    {"labels": ["Note", "Place", "Boat"], "steps": [OWNED], "node_id": "me"},
    {"labels": ["User"], "node_id": "me"},
    {"labels": ["Topic"], "steps": [{"type": "TAGS", "direction": "DIRECTION_INCOMING"}, OWNED], "node_id": "me"},
]
OURS = [
    Node("me", ("User",), "Mara"),
    Node("n1", ("Note",), "Harbour Plan", properties={"colour": "green", "pages": 3}),
    Node("n2", ("Note",), "Lantern List", properties={"pages": 12}),
    Node("p1", ("Place",), "Westhaven"),
    *(Edge("", "OWNS", "me", own) for own in ("n1", "n2", "p1")),
    Edge("", "ABOUT", "n1", "p1", {"since": 2019}),
    Edge("", "CITES", "n1", "n2"),
]
THEIRS = ["x0", "x1", "x2", "x3"]
IDS = ["me", "n1", "n2", "p1", *THEIRS]
TYPES = ["ABOUT", "CITES", "TAGS", "SECRET", "LANTERN", "OWNS"]
TEXTS = ["Harbour Plan", "what is the lantern about", "Westhavan", "green secret", "Zebra", "x0", "plan of Mara"]

nodes = st.builds(
    Node,
    st.sampled_from(THEIRS),
    st.sampled_from([(), ("Note",), ("Place",), ("Boat",), ("User",), ("Zebra",), ("Note", "Secret")]),
    st.sampled_from(["Harbour Plan", "Westhavan", "Zebra Lantern", "Secret"]),
    properties=st.dictionaries(st.sampled_from(["pages", "colour", "pin"]), st.sampled_from([7, "green", "secret"])),
)
ends = st.tuples(st.sampled_from(IDS), st.sampled_from(THEIRS)).flatmap(st.permutations)
links = st.builds(lambda kind, pair: Edge("", kind, *pair, {"pin": 1}), st.sampled_from(TYPES), ends).filter(
    lambda edge: (edge.type, edge.src) != ("OWNS", "me")
)
outside = st.tuples(st.lists(nodes, max_size=4), st.lists(links, max_size=12)).map(lambda both: [*both[0], *both[1]])
# More namesakes, and more edges of one type, than any of the store's own limits take.
CROWD = [
    *(Node(f"a{n}", ("Note",), "Harbour Plan", properties={"text": "lantern"}) for n in range(450)),
    *(Edge("", kind, f"a{n}", "p1") for n in range(450) for kind in ("ABOUT", "CITES")),
]


def requests():
    steps = [{"type": kind, "direction": f"DIRECTION_{way}"} for kind in TYPES for way in ("OUTGOING", "INCOMING")]
    yield "GetNodes", {"ids": IDS}
    for text in TEXTS:
        yield "LookupSeeds", {"text": text, "survey_seeds": 4, "values": True}
    for samples in (0, 3):
        yield "SummarizeRelations", {"sets": [{"ids": IDS}, *({"ids": [each]} for each in IDS)], "samples": samples}
    for more in ({"survey": True}, {"page_size": 1}):
        yield "GetNeighbors", {"queries": [{"node_ids": IDS, "step": step, "limit": 2} for step in steps], **more}
    yield from (("GetSchema", {"brief": brief}) for brief in (False, True))
    for label in ("Note", "Boat", "Zebra", "Zebr"):
        for value in ({"variable": "a"}, {"property": {"of": "a", "key": "pin"}}):
            query = {"match": {"nodes": [{"name": "a", "labels": [label]}]}, "columns": [{"value": value}]}
            yield "Evaluate", {"query": query, "proofs": 2}
    for kind, backward in product(TYPES, (False, True)):
        match = {
            "nodes": [{"name": "a", "ids": IDS}, {"name": "b"}],
            "steps": [{"start": "a", "end": "b", "types": [kind], "backward": backward}],
        }
        yield "Evaluate", {"query": {"match": match, "columns": [{"value": {"variable": "b"}}]}, "proofs": 2}


async def replies(records):
    found = []
    async with serving(default=store(*records)) as stub:
        for method, fields in requests():
            request = ParseDict({**fields, "filter": {"scopes": SCOPES}}, getattr(pb, f"{method}Request")())
            call = getattr(stub, method)
            try:
                replied = [await call(request)] if method == "LookupSeeds" else await pages(call, request)
                found += [(method, {**MessageToDict(page), "revision": ""}) for page in replied]
            except grpc.RpcError as error:
                found.append((method, error.details()))
    return found


@pytest.fixture(scope="module")
async def alone():
    return await replies(OURS)


@settings(max_examples=15)
@given(outside)
@example(CROWD)
async def test_no_read_of_the_graph_service_changes(alone, others):
    assert await replies([*others, *OURS]) == alone
    assert all("n1" in json.dumps([r for m, r in alone if m == method]) for method in ("Evaluate", "GetNeighbors"))


def explorations(records):
    with Session(store(*records)) as session:
        ask = partial(session.explore, scopes=[ParseDict(scope, Scope()) for scope in SCOPES])
        for question, options in (
            ("What does the Harbour Plan cite?", {}),
            ("How many notes are there?", {}),
            ("What does the Harbour Plan cite?", {"decider": "rules", "exclude_relations": ["SECRET"]}),
            ("Zebra", {}),
        ):
            try:
                yield stable(ask(question, **options).to_dict())
            except JevGraphError as error:
                yield error.message


@pytest.fixture(scope="module")
def explored_alone():
    return [*explorations(OURS)]


@pytest.mark.slow
@settings(max_examples=8)
@given(outside)
@example(CROWD)
def test_no_exploration_changes(explored_alone, others):
    assert [*explorations([*others, *OURS])] == explored_alone
    assert explored_alone[0]["answers"][0]["text"] == "Lantern List"
