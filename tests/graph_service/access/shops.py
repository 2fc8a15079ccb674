"""A shop whose customers are its tenants, and their tokens."""

import difflib
import json
from contextlib import asynccontextmanager
from functools import partial
from random import Random

import grpc
from google.protobuf.json_format import MessageToDict, ParseDict

from graph_service.server import graph_server
from graph_service.settings import GraphServerSettings
from jev_graph.v1 import graph_pb2 as pb
from jev_graph.v1.graph_pb2_grpc import GraphServiceStub
from service_runtime.settings import AuthSettings
from tests.support.graph_server import pages

TENANCY = {"label": "customers", "shared": ["products"]}
# A graph's paths are inferred from its edges, which other tenants sway.
PATHS = {"orders": [["customer"]], "lines": [["order", "customer"]], "tickets": [["customer"], ["order", "customer"]]}
ONE, TWO, ALL, NEITHER, OWN = (f"{name}-0123456789abcdef" for name in ("one", "two", "all", "neither", "own"))
TOKENS = [
    {"name": token[:3], "token": token, "graphs": ["*"], "access": ["read", "write"], **more}
    for token, more in ((ONE, {"tenant": 1}), (TWO, {"tenant": 2}), (ALL, {"all_tenants": True}), (NEITHER, {}))
]
LABELS = "staff", "customers", "products", "orders", "lines", "tickets"


def shop(seed):
    """Customer 1's rows, and with a seed, others. Some of their tickets also point at a row of customer 1."""
    random, others = Random(seed), range(10, 10 + 6 * bool(seed))
    key, pick = "id INTEGER PRIMARY KEY", random.choice
    return {
        "staff": (f"{key}, name TEXT", [(1, f"Zed {seed}")]),
        "customers": (f"{key}, name TEXT, staff_id INTEGER REFERENCES staff", [(1, "Ada", 1), (2, f"Zed {seed}", 1)]),
        "products": (f"{key}, name TEXT, price INTEGER", [(1, "Kettle", 5), (2, "Lamp", 4), (3, "Mug", 1)]),
        "orders": (
            f"{key}, customer_id INTEGER NOT NULL REFERENCES customers, total INTEGER, note TEXT",
            [(1, 1, 10, "gift"), (2, 1, 20, "rush"), (9, 2, 7, "Zed"), *((n, 2, pick(others), "Zed") for n in others)],
        ),
        "lines": (
            f"{key}, order_id INTEGER NOT NULL REFERENCES orders, product_id INTEGER REFERENCES products, quantity INT",
            [(1, 1, 1, 1), (2, 1, 2, 2), (3, 2, 1, 2), *((n, pick(others), pick([1, 2, 3]), n) for n in others)],
        ),
        "tickets": (
            f"{key}, name TEXT, customer_id INTEGER REFERENCES customers, order_id INTEGER REFERENCES orders",
            [
                *((1, "By customer", 1, None), (2, "By order", None, 1), (3, "Both", 1, 2)),
                *((n, pick(["Zed", "Both"]), *[(1, 9), (2, 1), (None, None), (2, 9)][n % 4]) for n in others),
            ],
        ),
    }


@asynccontextmanager
async def serving(settings, tokens=TOKENS, **more):
    listen, auth = GraphServerSettings(listen="127.0.0.1:0", max_query_seconds=300), AuthSettings(tokens=tokens)
    async with (
        graph_server(listen, auth, {"shop": settings, **more}) as address,
        grpc.aio.insecure_channel(address) as channel,
    ):
        yield address, channel


def bearer(token):
    return [("authorization", f"Bearer {token}")]


def requests():
    ids = [f"{label}:{n}" for label in LABELS for n in (1, 2, 3, 9, 10, 11)]
    types = "staff", "customer", "order", "product"
    steps = [{"type": kind, "direction": f"DIRECTION_{way}"} for kind in types for way in ("OUTGOING", "INCOMING")]
    yield "GetNodes", {"ids": ids}
    yield from (("LookupSeeds", {"text": text, "survey_seeds": 4, "values": True}) for text in ("Zed", "Both Kettle"))
    yield "SummarizeRelations", {"sets": [{"ids": ids}, {"ids": ["products:1"]}]}
    yield "GetNeighbors", {"queries": [{"node_ids": ids, "step": step} for step in steps], "survey": True}
    yield from (("GetSchema", {"brief": brief}) for brief in (False, True))
    for label in LABELS:
        query = {"match": {"nodes": [{"name": "a", "labels": [label]}]}, "columns": [{"value": {"variable": "a"}}]}
        yield "Evaluate", {"query": query, "proofs": 2, "explain": True, "page_size": 2, "now": "2025-06-15"}
    yield "Evaluate", {"query": {"shortest_paths": {"start_ids": ["products:3"], "end_ids": ["customers:1"]}}}
    yield "Evaluate", {"sql": "SELECT total FROM orders"}


async def read_everything(channel):
    """The graph service's replies to customer 1, by method."""
    found = {}
    for method, fields in requests():
        request, call = ParseDict(fields, getattr(pb, f"{method}Request")()), getattr(GraphServiceStub(channel), method)
        send, said = partial(call, metadata=bearer(ONE)), found.setdefault(f"GraphService.{method}", [])
        try:
            replied = [await send(request)] if method == "LookupSeeds" else await pages(send, request)
            said += [{**MessageToDict(page), "revision": "", "nextPageToken": ""} for page in replied]
        except grpc.RpcError as error:
            said.append(error.details())
    return found


def assert_same(alone, crowded):
    lines = (json.dumps(each, indent=0, sort_keys=True).splitlines() for each in (alone, crowded))
    assert not (difference := "\n".join(difflib.unified_diff(*lines))), difference
