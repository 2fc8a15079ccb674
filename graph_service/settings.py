"""The graph service's settings."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PlainSerializer, SecretStr

from graph_service.stores.naming import Naming
from service_runtime.settings import EncoderSettings, Positive, ServerSettings, Settings


class SeedSettings(Settings):
    resolver: str = "lexical"
    embedding: bool = False
    encoder: EncoderSettings = EncoderSettings()
    max_embedded_nodes: Positive = 200_000


class ColumnSettings(Settings):
    """The columns of a table whose header does not use the usual names."""

    src: str | None = None
    dst: str | None = None
    type: str | None = None
    id: str | None = None
    labels: str | None = None


def check_source(source: str) -> str:
    if "@" in source.partition("://")[2].partition("/")[0]:
        raise ValueError("a store's URL may hold no user or password: use store.username and store.password")
    return source


def shown_source(source: str) -> str:
    """Without a URL's query, which may hold a key."""
    return re.sub(r"\?.*", "?***", source) if "://" in source else source


class StoreSettings(Settings):
    """One graph: where it is, and how to read it."""

    source: Annotated[str, AfterValidator(check_source), PlainSerializer(shown_source, when_used="json")] = ""
    adapter: str = "auto"
    writable: bool = False
    username: str | None = None
    password: SecretStr | None = None
    database: str | None = None
    languages: tuple[Annotated[str, Field(pattern=r"^[A-Za-z]+(-[A-Za-z0-9]+)*$")], ...] = ("en",)
    scan_text: bool = True
    date_order: Literal["day_first", "month_first"] | None = None
    read_as: Literal["auto", "graph", "tables"] = "auto"
    columns: ColumnSettings = ColumnSettings()
    naming: Naming = Naming()
    glosses: dict[str, str] = {}  # noqa: RUF012
    seeds: SeedSettings = SeedSettings()


class GraphServerSettings(ServerSettings):
    listen: str = "127.0.0.1:50051"
    max_text_bytes: Positive = 8_192
    max_connection_age_seconds: Positive = 60
    max_ids: Positive = 100_000
    max_rows: Positive = 100_000
    max_query_seconds: Annotated[float, Field(gt=0, le=86_400)] = 30
    max_query_work: Positive = 10_000_000
    max_write_items: Positive = 10_000
    max_write_bytes: Positive = 4 << 20
