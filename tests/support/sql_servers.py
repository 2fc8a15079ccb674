"""Real PostgreSQL, MariaDB and MySQL servers on loopback, and empty databases of each kind that a test can fill."""

import getpass
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

import duckdb
import psycopg
import pymysql

from graph_service import StoreSettings
from graph_service.stores.registry import open_store
from tests.support.processes import ROOT, eventually, free_port, missing

PASSWORD = "hunter2-sesame"
_NAMES = (f"test{number}" for number in count())


def _found(name, *folders):
    return shutil.which(name) or shutil.which(name, path=os.pathsep.join(map(str, folders))) or missing(name)


class Sample:
    """A database that a test writes to through the driver, and that jev-graph reads at `source`."""

    def __init__(self, kind, source, connect):
        self.kind, self.source, self._connect = kind, str(source), connect

    def name(self, text):
        mark = "`" if self.kind == "mysql" else '"'
        return mark + text.replace(mark, mark * 2) + mark

    def run(self, *statements):
        """Gives the last one's rows."""
        with closing(self._connect()) as connection:
            cursor = connection.cursor()
            for statement in statements:
                cursor.execute(statement)
            return [tuple(row) for row in cursor.fetchall()] if cursor.description else []

    def fill(self, tables):
        """Each table's name, with its columns in SQL and its rows."""
        with closing(self._connect()) as connection:
            cursor = connection.cursor()
            for table, (columns, rows) in tables.items():
                cursor.execute(f"CREATE TABLE {self.name(table)} ({columns})")
                if rows:
                    mark, name = "?", self.name(table)
                    if self.kind in ("mysql", "postgresql"):
                        mark, name = "%s", name.replace("%", "%%")
                    values = ", ".join([f"({', '.join([mark] * len(rows[0]))})"] * len(rows))
                    cursor.execute(f"INSERT INTO {name} VALUES {values}", [cell for row in rows for cell in row])
        return self

    def client(self):
        """Runs a statement as another program would. DuckDB opens a file in only one way at a time."""
        if self.kind != "duckdb":
            return self.run
        return duckdb_sample(shutil.copy(self.source, f"{self.source}.copy")).run

    def open(self, **tables):
        return open_store(StoreSettings(source=self.source, tables=tables))


def sqlite_sample(path):
    return Sample("sqlite", path, lambda: sqlite3.connect(path, isolation_level=None))


def duckdb_sample(path):
    return Sample("duckdb", path, lambda: duckdb.connect(path))


class _Server:
    def __init__(self, folder, user):
        self.folder, self.port = folder, free_port()
        # Neither runs as root.
        self._as = {"user": user} if os.geteuid() == 0 else {}
        if self._as:
            shutil.chown(folder, user)

    def _run(self, *command):
        subprocess.run(command, check=True, capture_output=True, cwd=self.folder, **self._as)

    def _start(self, connect, error, *command):
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd=self.folder, **self._as)

        def answers():
            assert self._process.poll() is None, "the server ended"
            try:
                connect().close()
            except error:
                return False
            return True

        eventually(answers)


class Postgres(_Server):
    def __init__(self, folder):
        super().__init__(folder, "postgres")
        programs = (
            Path(_found("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))).resolve().parent
        )
        (folder / "password").write_text(PASSWORD)
        login = "--username=owner", "--auth=scram-sha-256", "--pwfile=password"
        # A collation that does not order by code point, as most real databases have.
        text = "--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en"
        self._run(programs / "initdb", "data", "--no-sync", *login, *text)
        settings = "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-c", "fsync=off"
        self._start(self._connect, psycopg.OperationalError, programs / "postgres", "-D", "data", *settings)

    def _url(self, name):
        return f"postgresql://owner:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def _connect(self, name="postgres"):
        return psycopg.connect(self._url(name), autocommit=True)

    def sample(self, options=""):
        with self._connect() as connection:
            connection.execute(f"CREATE DATABASE {(name := next(_NAMES))} {options}")
        return Sample("postgresql", self._url(name), lambda: self._connect(name))

    def stop(self):
        self._process.send_signal(3)  # at once, with its children
        self._process.wait()


class Mariadb(_Server):
    def __init__(self, folder):
        super().__init__(folder, "mysql")
        data = "--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=8M"
        self._run(_found("mariadb-install-db"), *data, "--skip-test-db")
        grant = f"GRANT ALL ON *.* TO owner@'127.0.0.1' IDENTIFIED BY '{PASSWORD}' WITH GRANT OPTION;"
        (folder / "init.sql").write_text(f"{grant}\n")
        settings = "--bind-address=127.0.0.1", f"--port={self.port}", f"--socket={folder}/socket", "--skip-name-resolve"
        quick = "--innodb-flush-log-at-trx-commit=0", "--character-set-server=utf8mb4"
        command = _found("mariadbd", "/usr/sbin"), *data, *settings, *quick, f"--init-file={folder}/init.sql"
        self._start(self._connect, pymysql.OperationalError, *command)

    def _connect(self, name=None):
        login = {"user": "owner", "password": PASSWORD, "database": name}
        return pymysql.connect(host="127.0.0.1", port=self.port, autocommit=True, **login)

    def sample(self, options=""):
        with self._connect() as connection:
            connection.cursor().execute(f"CREATE DATABASE {(name := next(_NAMES))} {options}")
        return Sample("mysql", f"mysql://owner:{PASSWORD}@127.0.0.1:{self.port}/{name}", lambda: self._connect(name))

    def stop(self):
        self._process.kill()
        self._process.wait()


class Mysql(Mariadb):
    """Unlike MariaDB here, it makes itself a certificate and so takes TLS."""

    def __init__(self, folder):
        self.folder, self.port, self._as = folder, free_port(), {}
        if not (server := ROOT / ".tools/mysql/bin/mysqld").exists():
            missing("MySQL, which .ci/run fetches,")
        # Its own user might not reach the folder that it was fetched to.
        data = "--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}", "--performance-schema=OFF"
        data += "--innodb-redo-log-capacity=8M", "--innodb-doublewrite=OFF", "--innodb-flush-method=nosync"
        self._run(server, *data, "--initialize-insecure")
        user = "owner@'127.0.0.1'"
        (folder / "init.sql").write_text(
            f"CREATE USER {user} IDENTIFIED BY '{PASSWORD}';\nGRANT ALL ON *.* TO {user} WITH GRANT OPTION;\n"
        )
        settings = "--bind-address=127.0.0.1", f"--port={self.port}", f"--socket={folder}/socket", "--skip-name-resolve"
        quick = "--innodb-flush-log-at-trx-commit=0", "--skip-log-bin", "--mysqlx=OFF"
        self._start(
            self._connect, pymysql.OperationalError, server, *data, *settings, *quick, f"--init-file={folder}/init.sql"
        )


@contextmanager
def running(kind):
    # Not under pytest's folder, which the server's own user could not enter.
    with tempfile.TemporaryDirectory(prefix="jev-sql-") as folder:
        server = kind(Path(folder))
        try:
            yield server
        finally:
            server.stop()
