"""What the configuration says of a database's keys and columns."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from graph_service.access.judging import fits
from graph_service.settings import TableSettings, TablesSettings
from graph_service.stores.sql.schema.tables import ForeignKey, Table
from jev_graph import InvalidArgumentError
from service_runtime.language.spelling import quote, unknown


def misconfigured(key: str, problem: str) -> InvalidArgumentError:
    return InvalidArgumentError("INVALID_CONFIG", f"store.tables.{key}: {problem}")


def columns_of(table: Table, names: str | Iterable[str], key: str) -> tuple[str, ...]:
    """`names` may be one text, with commas between them."""
    if isinstance(names, str):
        names = [names] if names in table.columns else map(str.strip, names.split(","))
    for name in (columns := tuple(names)):
        if name not in table.columns:
            raise misconfigured(key, unknown("column", name, table.columns))
    return columns


def with_configured_keys(tables: Mapping[str, Table], settings: TablesSettings) -> dict[str, Table]:
    changed = dict(tables)
    for label, own in settings.mapping.items():
        if label not in tables:
            raise misconfigured("mapping", unknown("table", label, tables))
        if own.key is not None:
            key = columns_of(tables[label], own.key, f"mapping.{label}.key")
            changed[label] = replace(tables[label], key=key, key_origin="configured")
    for label, own in settings.mapping.items():
        changed[label] = _with_foreign_keys(changed[label], own, changed)
    return changed


def _with_foreign_keys(table: Table, own: TableSettings, tables: Mapping[str, Table]) -> Table:
    setting = f"mapping.{table.label}.foreign_keys"
    for names, target in own.foreign_keys.items():
        columns = columns_of(table, names, setting)
        keys = [key for key in table.foreign_keys if key.columns != columns]
        if target is not None:
            label = max((name for name in tables if f"{target}.".startswith(f"{name}.")), key=len, default=None)
            if label is None:
                raise misconfigured(setting, unknown("table", target, tables))
            named = target[len(label) + 1 :]
            referred = columns_of(tables[label], named, setting) if named else tables[label].key
            if len(referred) != len(columns):
                raise misconfigured(setting, f"name the {len(columns)} columns of {quote(label)}, as {label}.COLUMN")
            keys.append(ForeignKey(columns, label, referred, "configured"))
        table = replace(table, foreign_keys=tuple(keys), unlinked=table.unlinked | {*columns})
    return table


def hidden_columns(tables: Mapping[str, Table], settings: TablesSettings) -> set[tuple[str, str]]:
    """By label and name. A column that refers to a hidden one holds its values, and is hidden too."""
    every = {(label, column): f"{label}.{column}" for label, table in tables.items() for column in table.columns}

    def fitting(pattern: str, setting: str) -> set[tuple[str, str]]:
        found = {
            (label, column)
            for (label, column), name in every.items()
            if fits(name, pattern) or fits(f"{tables[label].name}.{column}", pattern)
        }
        if not found:
            raise misconfigured(setting, unknown("table.column", pattern, every.values()))
        return found

    # A typo in either would show what it was meant to keep in.
    for pattern in settings.treat_as:
        fitting(pattern, "treat_as")
    hidden = {column for pattern in settings.hide for column in fitting(pattern, "hide")}
    links = [
        ((table.label, own), (key.table, referred))
        for table in tables.values()
        for key in table.foreign_keys
        for own, referred in zip(key.columns, key.referred, strict=True)
    ]
    while more := {own for own, referred in links if referred in hidden} - hidden:
        hidden |= more
    return hidden
