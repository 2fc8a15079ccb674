import pytest

from tests.support.sql_servers import duckdb_sample, sqlite_sample


@pytest.fixture(
    scope="session",
    params=[
        "sqlite",
        *(pytest.param(kind, marks=pytest.mark.slow) for kind in ("duckdb", "postgres", "mariadb", "mysql")),
    ],
)
def new_database(request, tmp_path_factory):
    """Makes an empty database, of each kind in turn."""
    if request.param in ("postgres", "mariadb", "mysql"):
        return request.getfixturevalue(request.param).sample
    make = sqlite_sample if request.param == "sqlite" else duckdb_sample
    return lambda: make(tmp_path_factory.mktemp("sql") / "odd ?#% name.data")


@pytest.fixture
async def opened():
    """Opens a sample as a store, and closes it afterwards."""
    stores = []

    def open_sample(sample, **tables):
        stores.append(sample.open(**tables))
        return stores[-1]

    yield open_sample
    for store in stores:
        await store.close()
