"""Real Neo4j and oxigraph servers on loopback."""

import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import neo4j

from tests.support.processes import ROOT, eventually, free_port, missing, program

NEO4J_PASSWORD = "correct-horse-7"
_JARS = ROOT / ".tools/neo4j"


def _listens(process, port):
    assert process.poll() is None, "the server ended"
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Neo4j:
    def __init__(self, home, *java_flags):
        if not (_JARS / "ready").exists():
            missing("Neo4j, which .ci/run fetches,")
        self._home, self._port, self._flags = Path(home), free_port(), java_flags
        self.url = f"neo4j://127.0.0.1:{self._port}"
        self.env = {"NEO4J_PASSWORD": NEO4J_PASSWORD}
        self.settings = {"source": self.url, "password": NEO4J_PASSWORD}
        settings = {
            "server.bolt.enabled": "true",
            "server.bolt.listen_address": f"127.0.0.1:{self._port}",
            "server.bolt.advertised_address": f"127.0.0.1:{self._port}",
            "server.http.enabled": "false",
            "server.memory.pagecache.size": "512m",
            "dbms.usage_report.enabled": "false",
            "dbms.security.auth_enabled": "true",
            "db.tx_log.preallocate": "false",
        }
        (self._home / "neo4j.conf").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        self.start()
        with neo4j.GraphDatabase.driver(self.url, auth=("neo4j", "neo4j")) as driver:
            change = "ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO $new"
            driver.execute_query(change, new=NEO4J_PASSWORD, database_="system")

    def start(self):
        log_file = self._home / "logs/neo4j.log"
        log_file.unlink(missing_ok=True)
        main = ("org.neo4j.server.CommunityEntryPoint", f"--home-dir={self._home}", f"--config-dir={self._home}")
        with (self._home / "output").open("w") as log:
            command = [program("java"), "-Xmx2g", *self._flags, "-cp", f"{_JARS}/*", *main]
            self._process = subprocess.Popen(command, stdout=log, stderr=log)
        try:
            eventually(lambda: _listens(self._process, self._port) and "Started." in log_file.read_text(), 90)
        except BaseException:
            self.stop()
            raise

    def stop(self):
        self._process.kill()
        self._process.wait()

    def run(self, query, **parameters):
        with (
            neo4j.GraphDatabase.driver(self.url, auth=("neo4j", NEO4J_PASSWORD)) as driver,
            driver.session() as session,
        ):
            return session.run(query, parameters).values()

    def clear(self):
        self.run("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS")
        for kind, condition in (("CONSTRAINT", "true"), ("INDEX", "type <> 'LOOKUP'")):
            for (name,) in self.run(f"SHOW {kind} YIELD name, type WHERE {condition} RETURN name"):
                self.run(f"DROP {kind} `{name}`")


@contextmanager
def oxigraph(file, folder):
    """Serves an RDF file, and gives the URL to query."""
    command, port = Path(sys.executable).with_name("oxigraph"), free_port()
    subprocess.run([command, "load", "--location", folder, "--file", file], check=True, capture_output=True)
    serve = [command, "serve-read-only", "--location", folder, "--bind", f"127.0.0.1:{port}"]
    with subprocess.Popen(serve, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: _listens(process, port))
            yield f"http://127.0.0.1:{port}/query"
        finally:
            process.kill()
