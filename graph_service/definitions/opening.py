"""Opens a store so that it has the keys, relationships and labels that the models state."""

import asyncio
from collections.abc import Iterator
from typing import Any, cast

from graph_service.access.guarded import withheld_by
from graph_service.access.judging import fits, is_named
from graph_service.definitions.compiling.datasets import Datasets, Withheld
from graph_service.definitions.errors import defining
from graph_service.definitions.formats.files import Files
from graph_service.settings import StoreSettings, TableSettings
from graph_service.stores import GraphStore, table_keys
from graph_service.stores.registry import open_store
from graph_service.stores.table_keys import Keys, LinkKeys, Reference
from service_runtime.language.spelling import quote


def structure(files: Files) -> object:
    """All that decides how a store is opened."""
    return [
        (
            [(dataset.name, dataset.source, dataset.primary_key) for dataset in model.datasets],
            [(each.from_, each.from_columns, each.to, each.to_columns) for each in model.relationships],
        )
        for _, model in files.models
    ]


def withheld_in(store: GraphStore, settings: StoreSettings) -> Withheld:
    """A graph that is no database knows its secrets once it has been profiled, through the `store` that guards it."""
    secrets = (name for name, kind in withheld_by(store).items() if kind != "government id")
    hidden = {(table, column.casefold()) for table, column in (*secrets, *_hidden_columns(store))}

    def withheld(table: str, column: str) -> bool:
        if column:
            return (table, column.casefold()) in hidden or is_named([table], column, settings.tables.hide)
        is_included = any(fits(table, pattern) for pattern in settings.tables.include or ("*",))
        return not is_included or any(fits(table, pattern) for pattern in settings.tables.exclude)

    return withheld


def _hidden_columns(store: GraphStore) -> Iterator[tuple[str, str]]:
    if table_keys(store).tables:
        mapping = cast(Any, store).mapping
        for entity in (*mapping.nodes.values(), *(way.link for way in mapping.ways if way.link)):
            yield from ((entity.label, name) for name in entity.table.columns if name not in entity.shown)


async def open_defined(settings: StoreSettings, files: Files) -> GraphStore:
    """Only the open store can say what its tables are called, so it is opened again if it lacks something."""
    store = await asyncio.to_thread(open_store, settings)
    if not (files.models and table_keys(store).tables):
        return store
    try:
        mapping = _mapping(files, table_keys(store), settings, withheld_in(store, settings))
    except BaseException:
        await store.close()
        raise
    if mapping == settings.tables.mapping:
        return store
    await store.close()
    tables = settings.tables.model_copy(update={"mapping": mapping})
    with defining("the keys of the definitions"):
        return await asyncio.to_thread(open_store, settings.model_copy(update={"tables": tables}))


def _mapping(files: Files, keys: Keys, settings: StoreSettings, withheld: Withheld) -> dict[str, TableSettings]:
    """What `store.tables.mapping` says stands. Notes are dropped here, since binding makes them again."""
    mapping = dict(settings.tables.mapping)

    def state(table: str, **stated: Any) -> None:
        # Keys decide which rows are whose, and that is not for a model to say.
        if settings.tenancy and not (stated := {name: stated[name] for name in stated.keys() & {"as_edges"}}):
            return
        own = mapping.get(table) or TableSettings()
        configured = {name: value for name, value in own if value is not None}
        configured["foreign_keys"] = stated.get("foreign_keys", {}) | own.foreign_keys
        mapping[table] = TableSettings(**stated | configured)

    for file, model in files.models:
        datasets = Datasets(file, model, keys.tables, withheld, [])
        referred: set[tuple[str, frozenset[str]]] = set()
        for each in model.relationships:
            with defining(f"{file}: the relationship {quote(each.name)}", []):
                child, parent = datasets.table(each.from_), datasets.table(each.to)
                own = datasets.columns(child, each.from_columns, keys.tables[child].columns)
                to = datasets.columns(parent, each.to_columns, keys.tables[parent].columns)
                referred.add((parent, frozenset(to)))
                table = keys.tables[child]
                held = (table.src, table.dst) if isinstance(table, LinkKeys) else table.relations
                if not any(is_same(reference, Reference(own, parent, to)) for reference in held):
                    state(child, foreign_keys={",".join(own): f"{parent}.{','.join(to)}"})
        for dataset in (each for each in model.datasets if each.name in datasets.tables):
            table = keys.tables[name := datasets.tables[dataset.name]]
            if isinstance(table, LinkKeys) or name in mapping:
                state(name, as_edges=False)
            with defining(f"{file}: the key of {quote(dataset.name)}", []):
                key = datasets.columns(name, dataset.primary_key, table.columns)
                # Ids are made of a key, so one that serves is not replaced.
                if key and set(key) != set(table.key) and (not table.key or (name, frozenset(key)) in referred):
                    state(name, key=key, as_edges=False)
    return mapping


def is_same(one: Reference, other: Reference) -> bool:
    """Whatever the order of their columns."""
    pairs = [set(zip(each.columns, each.referred, strict=True)) for each in (one, other)]
    return one.label == other.label and pairs[0] == pairs[1]
