"""The graph service's settings."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PlainSerializer, SecretStr, model_validator

from graph_service.access.signs import Kind
from graph_service.stores.naming import Naming
from service_runtime.language.spelling import unknown
from service_runtime.language.units import UNITS
from service_runtime.settings import EncoderSettings, Positive, ServerSettings, Settings

_Seconds = Annotated[float, Field(gt=0, le=86_400)]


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


def _check_unit(unit: str) -> str:
    if unit and unit not in UNITS:
        raise ValueError(unknown("unit", unit, UNITS))
    return unit


class PropertySettings(Settings):
    """What overrules the guesses about one property. `order` lists its values, least first."""

    read_as: (
        Literal["text", "number", "decimal_comma", "duration", "hours_minutes"]
        | Literal["epoch_seconds", "epoch_milliseconds", "epoch_microseconds", "serial_date"]
        | None
    ) = None
    unit: Annotated[str, AfterValidator(_check_unit)] = ""
    order: tuple[str, ...] = ()


class TableSettings(Settings):
    """What overrules the mapping of one table. A key of `foreign_keys` or `relations` is columns, joined by commas."""

    key: tuple[str, ...] | None = None
    name: tuple[str, ...] | None = None
    as_edges: bool | None = None
    # The type of those edges, if not the table's name.
    relation: str | None = None
    # "table", "table.column" or "table.one,other"; None for no key.
    foreign_keys: dict[str, str | None] = {}  # noqa: RUF012
    relations: dict[str, Annotated[str, Field(min_length=1)]] = {}  # noqa: RUF012


class TablesSettings(Settings):
    """How a SQL database or tabular files are read. Patterns are a shell's, and ignore case."""

    schemas: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    hide: tuple[str, ...] = ()
    reveal: tuple[str, ...] = ()
    treat_as: dict[str, Kind] = {}  # noqa: RUF012
    infer_keys: bool = True
    mapping: dict[str, TableSettings] = {}  # noqa: RUF012
    statement_seconds: _Seconds = 30
    max_indexed_rows: Positive = 100_000
    refresh_seconds: _Seconds = 300


class TenancySettings(Settings):
    """The nodes of `label` are the tenants. A path is relation types, each after "<-" if it is followed backward."""

    label: Annotated[str, Field(min_length=1)]
    shared: tuple[str, ...] = ()
    paths: dict[str, tuple[Annotated[tuple[str, ...], Field(min_length=1, max_length=8)], ...]] = {}  # noqa: RUF012

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.label in (*self.shared, *self.paths) or not self.paths.keys().isdisjoint(self.shared):
            raise ValueError("a label is only one of the tenants' label, shared, and in paths")
        return self


def check_source(source: str) -> str:
    """A SQL database's URL may hold a password, as every other tool's does."""
    scheme, _, rest = source.partition("://")
    if scheme.partition("+")[0] in ("neo4j", "bolt", "http", "https", "sparql") and "@" in rest.partition("/")[0]:
        raise ValueError("a store's URL may hold no user or password: use store.username and store.password")
    return source


def shown_source(source: str) -> str:
    """Without a URL's password, or its query, which may hold a key."""
    # As a path, a URL has lost one of its slashes.
    if not re.match(r"[\w+]{2,}:/", source):
        return source
    # After a first colon comes a password up to the last @, or a port, or else a password whose @ was forgotten.
    masked = re.sub(r"(?s)(://?[^:/\[]*):(?:.*(?=@)|(?!\d+(?:[/?]|$)).*)", r"\1:***", source, count=1)
    return re.sub(r"(?s)\?.*", "?***", masked)


class StoreSettings(Settings):
    """One graph: where it is, and how to read it."""

    source: Annotated[
        str, AfterValidator(check_source), PlainSerializer(shown_source, when_used="json"), Field(repr=False)
    ] = ""
    adapter: str = "auto"
    writable: bool = False
    username: str | None = None
    password: SecretStr | None = None
    database: str | None = None
    languages: tuple[Annotated[str, Field(pattern=r"^[A-Za-z]+(-[A-Za-z0-9]+)*$")], ...] = ("en",)
    scan_text: bool = True
    contact: Annotated[str, Field(pattern=r"^[ -~]*$", max_length=200)] = ""
    watch_seconds: Annotated[float, Field(ge=0, le=86_400)] = 2
    date_order: Literal["day_first", "month_first"] | None = None
    # By a pattern for LABEL.KEY.
    properties: dict[str, PropertySettings] = {}  # noqa: RUF012
    read_as: Literal["auto", "graph", "tables"] = "auto"
    columns: ColumnSettings = ColumnSettings()
    edge_text: tuple[str, ...] = ("description", "fact", "sentence", "statement", "text", "summary", "keywords")
    keep_bookkeeping: bool = False
    tables: TablesSettings = TablesSettings()
    tenancy: TenancySettings | None = None
    naming: Naming = Naming()
    definitions: tuple[Annotated[str, Field(min_length=1)], ...] = ()
    glosses: dict[str, str] = {}  # noqa: RUF012
    seeds: SeedSettings = SeedSettings()


class GraphServerSettings(ServerSettings):
    listen: str = "127.0.0.1:50051"
    max_text_bytes: Positive = 8_192
    max_connection_age_seconds: Positive = 60
    max_ids: Positive = 100_000
    max_rows: Positive = 100_000
    max_query_seconds: _Seconds = 30
    max_query_work: Positive = 10_000_000
    max_write_items: Positive = 10_000
    max_write_bytes: Positive = 4 << 20
