import pytest

from tests.support.sql_servers import Mariadb, Mysql, Postgres, running


@pytest.fixture(scope="session")
def postgres():
    with running(Postgres) as server:
        yield server


@pytest.fixture(scope="session")
def mariadb():
    with running(Mariadb) as server:
        yield server


@pytest.fixture(scope="session")
def mysql():
    with running(Mysql) as server:
        yield server
