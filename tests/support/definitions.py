"""Ossie models written in a line or two, and a small trading database to define."""

import json
import random
import sqlite3
from contextlib import asynccontextmanager, closing

import grpc
import yaml

from graph_service import StoreSettings
from graph_service.server import graph_server
from graph_service.settings import GraphServerSettings
from jev_graph import Table
from jev_graph._errors import from_rpc_error
from jev_graph._shared.client import query_message
from jev_graph.v1 import graph_pb2 as pb
from jev_graph.v1.graph_pb2_grpc import GraphServiceStub
from service_runtime.settings import AuthSettings

# For each table: its rows, its parents by column, and the values that its other columns are drawn from.
TRADE = {
    "regions": (3, {}, {"zone": ["north", "south"]}),
    "customers": (7, {"region_id": "regions"}, {"segment": ["shop", "cafe", None], "credit": [100, 250, 400]}),
    "visits": (12, {"customer_id": "customers"}, {"channel": ["web", "phone"]}),
    "orders": (16, {"customer_id": "customers"}, {"status": ["S", "C", "O"], "freight": [5, 5, 12.5, None]}),
    "products": (6, {}, {"colour": ["red", "blue", "green"], "cost": [1, 2.5, 4]}),
    "tags": (10, {"product_id": "products"}, {"word": ["new", "sale", "eco"]}),
    "lines": (40, {"order_id": "orders", "product_id": "products"}, {"qty": [1, 2, 2, 7], "price": [3, 8, 9.5]}),
}


def trade_database(path, seed=0):
    """Some rows have no parent, and many have equal amounts, which a DISTINCT would merge."""
    chance = random.Random(seed)
    with closing(sqlite3.connect(path)) as db, db:
        for table, (count, parents, values) in TRADE.items():
            keys = [f"{column} INTEGER REFERENCES {parent}" for column, parent in parents.items()]
            db.execute(f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, name TEXT, {', '.join([*keys, *values])})")
            for number in range(1, count + 1):
                row = [number, f"{table[:-1]} {chr(64 + number % 26 + 1)}{number}"]
                row += [chance.randint(1, TRADE[to][0]) if chance.random() > 0.1 else None for to in parents.values()]
                row += map(chance.choice, values.values())
                db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
    return path


def rows_in(path, sql):
    with closing(sqlite3.connect(path)) as db:
        return [list(row) for row in db.execute(sql)]


def ours(**data):
    return {"custom_extensions": [{"vendor_name": "JEV_GRAPH", "data": json.dumps(data)}]}


def part(name, sql=None, dialect="ANSI_SQL", **more):
    return {"name": name, "expression": {"dialects": [{"dialect": dialect, "expression": sql or name}]}, **more}


def dataset(name, *fields, **more):
    return {"name": name, "source": name, "fields": list(fields), **more}


def relationship(child, column, parent, name=None, key="id"):
    ends = {"from": child, "to": parent, "from_columns": [column], "to_columns": [key]}
    return {"name": name or f"{child}_{parent}", **ends}


def write_model(path, *datasets, version="0.2.0.dev0", **more):
    path.write_text(
        yaml.safe_dump({"version": version, "semantic_model": [{"name": "m", "datasets": [*datasets], **more}]})
    )
    return path


class Served:
    def __init__(self, stub):
        self.stub = stub

    async def _call(self, method, request):
        try:
            return await method(request)
        except grpc.RpcError as error:
            raise from_rpc_error(error, "") from None

    async def reply(self, query, **fields):
        asked = {"sql": query} if isinstance(query, str) else {"query": query_message(query)}
        return await self._call(self.stub.Evaluate, pb.EvaluateRequest(**asked, **fields))

    async def rows(self, query, **fields):
        return Table._from_pages([await self.reply(query, **fields)]).to_dict()["rows"]

    async def schema(self, **fields):
        return await self._call(self.stub.GetSchema, pb.GetSchemaRequest(**fields))

    async def lookup(self, text, **fields):
        return await self._call(self.stub.LookupSeeds, pb.LookupSeedsRequest(text=text, values=True, **fields))


@asynccontextmanager
async def defined(source, *files, **settings):
    graphs = {"g": StoreSettings(source=str(source), definitions=tuple(map(str, files)), **settings)}
    async with (
        graph_server(GraphServerSettings(listen="127.0.0.1:0"), AuthSettings(), graphs) as address,
        grpc.aio.insecure_channel(address) as channel,
    ):
        yield Served(GraphServiceStub(channel))
