"""A real Trino on loopback, with the catalogs tpch and memory."""

import subprocess
from contextlib import ExitStack, closing, contextmanager
from uuid import uuid4

import httpx
import sqlglot
from sqlglot import exp
from trino.dbapi import connect
from trino.exceptions import Error

from tests.support.processes import ROOT, eventually, free_port, missing, program
from tests.support.sql_servers import Sample

_HOME = ROOT / ".tools/trino/opt/trino-server"
_CATALOGS = "tpch", "memory"
_START_SECONDS = 300
# Room from the start, since each statement makes classes and a growing JVM collects its whole heap again and again.
_MEMORY = "-Xms1500m", "-Xmx1500m", "-XX:MetaspaceSize=400m"
# A server that lives for minutes spends more on the optimising compiler than it gains.
SHORT_LIVED = "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:ReservedCodeCacheSize=256m"


@contextmanager
def _node(folder, port, options, settings):
    (folder / "etc/catalog").mkdir(parents=True)
    (folder / "plugin").mkdir()
    for name in _CATALOGS:
        (folder / "plugin" / name).symlink_to(_HOME / "plugin" / name)
        (folder / f"etc/catalog/{name}.properties").write_text(f"connector.name={name}\n")
    place = {"node.environment": "test", "node.bind-ip": "127.0.0.1", "node.internal-address": "127.0.0.1"}
    lines = (f"{key}={value}\n" for key, value in (place | {"http-server.http.port": port} | settings).items())
    (folder / "etc/config.properties").write_text("".join(lines))
    command = [program("java"), "-cp", f"{_HOME}/lib/*", *_MEMORY, "-Djdk.attach.allowAttachSelf=true", *options]
    command += ["-Dconfig=etc/config.properties", "io.trino.server.TrinoServer"]
    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process:

        def started():
            assert process.poll() is None, (folder / "log").read_text()[-5_000:]
            return "SERVER STARTED" in (folder / "log").read_text()

        try:
            eventually(started, _START_SECONDS)
            yield process
        finally:
            process.kill()


class Trino:
    def __init__(self, port, coordinator):
        self.port, self.coordinator, self.worker = port, coordinator, None

    def url(self, place):
        return f"trino://reader@127.0.0.1:{self.port}/{place}"

    def connect(self, place="tpch/tiny", timezone="UTC"):
        catalog, schema = place.split("/")
        return connect("127.0.0.1", self.port, "owner", catalog=catalog, schema=schema, timezone=timezone)

    def run(self, sql, place="tpch/tiny"):
        with closing(self.connect(place)) as connection:
            return connection.cursor().execute(sql).fetchall()

    def queries(self):
        """Those of jev-graph that the coordinator remembers."""
        listed = httpx.get(f"http://127.0.0.1:{self.port}/v1/query", headers={"X-Trino-User": "owner"}).json()
        return [each for each in listed if each["session"].get("source") == "jev-graph"]

    def sample(self):
        self.run(f"CREATE SCHEMA {(place := f'memory/s{uuid4().hex}').replace('/', '.')}")
        # A statement that is shown must not rest on the zone of the session that runs it.
        return _TrinoSample("trino", self.url(place), lambda: self.connect(place, "Asia/Tokyo"))

    def _can_work(self):
        try:
            return self.run("SELECT max(regionkey) FROM region")
        except Error:
            return False


@contextmanager
def running(folder, options=SHORT_LIVED, with_worker=False):
    """With a worker, the coordinator reads no rows itself."""
    if not _HOME.exists():
        missing("Trino (.ci/fetch trino)")
    port = free_port()
    both = {"discovery.uri": f"http://127.0.0.1:{port}"}
    own = {"coordinator": "true", "node-scheduler.include-coordinator": str(not with_worker).lower()}
    with ExitStack() as nodes:
        server = Trino(port, nodes.enter_context(_node(folder / "coordinator", port, options, both | own)))
        if with_worker:
            working = _node(folder / "worker", free_port(), options, both | {"coordinator": "false"})
            server.worker = nodes.enter_context(working)
        eventually(server._can_work, _START_SECONDS)
        yield server


class _TrinoSample(Sample):
    """Trino has no keys, so those of `fill` become configuration."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.keys, self.spellings = {}, {}

    def fill(self, tables):
        for table, (columns, rows) in tables.items():
            schema = sqlglot.parse_one(f"CREATE TABLE t ({columns})", "postgres").this
            declared = list(schema.find_all(exp.ColumnDef))
            casts = (f"CAST(c{n} AS {c.kind.sql('trino')}) AS {self.name(c.name)}" for n, c in enumerate(declared))
            values = ", ".join(f"ROW({', '.join(map(_literal, row))})" for row in rows)
            given = f"(VALUES {values}) AS t ({', '.join(f'c{n}' for n in range(len(declared)))})"
            self.run(f"CREATE TABLE {self.name(table)} AS SELECT {', '.join(casts)} FROM {given}")
            self.keys[table] = _keys(schema, declared)
            self.spellings |= {name.lower(): name for name in (table, *(each.name for each in declared))}
        return self

    def open(self, mapping=None, **tables):
        merged = {table: keys | (mapping or {}).get(table, {}) for table, keys in self.keys.items()}
        for table, keys in self.keys.items():
            merged[table]["foreign_keys"] = keys["foreign_keys"] | merged[table]["foreign_keys"]
        return super().open(mapping=merged, **tables)


def _literal(value):
    return "NULL" if value is None else exp.Literal.string(str(value)).sql("trino")


def _keys(schema, declared):
    def names(part):
        return [each.name for each in part.expressions]

    key = [each.name for each in declared if each.find(exp.PrimaryKeyColumnConstraint)]
    key += [name for each in schema.find_all(exp.PrimaryKey) for name in names(each)]
    referring = {",".join(names(each)): each.args["reference"].this for each in schema.find_all(exp.ForeignKey)}
    foreign = {columns: f"{to.this.name}.{','.join(names(to))}" for columns, to in referring.items()}
    return {"key": key or None, "foreign_keys": foreign}
