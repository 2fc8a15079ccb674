"""The constraint and the full-text indexes that jev-graph uses, and how they are made."""

from functools import partial

from graph_service.access.judging import is_surely_secret
from graph_service.settings import StoreSettings
from graph_service.stores.naming import Naming
from graph_service.stores.neo4j.database import Database, rows
from graph_service.stores.neo4j.encoding import EXTRA, KEY_LABEL, identifier
from jev_graph import FailedPreconditionError
from jev_graph._shared.neo4j import KEY_CONSTRAINT

# The analyzer that folds accents also drops words such as "it" and "will", so names have a second index.
INDEX, NAME_INDEX = "jev_graph_seeds", "jev_graph_names"
# Indexed even before any node has them, so that what is written later is found.
_USUAL_TEXT = ("id", "name", "aliases", "data", "text", "description", "summary", "content")
_WAIT_SECONDS = 3_600


async def is_keyed(database: Database) -> bool:
    """Whether nodes labelled Node are unique on `id`, which is then their id."""
    # A plan says so too, and needs no right to SHOW INDEXES.
    plan = await database.plan(f"MATCH (n:{KEY_LABEL}) USING INDEX n:{KEY_LABEL}(id) WHERE n.id = '' RETURN n")
    return "NodeUniqueIndexSeek" in plan


async def make_keyed(database: Database) -> None:
    await _create(database, KEY_CONSTRAINT)


async def _create(database: Database, statement: str) -> None:
    try:
        await database.write(partial(rows, query=statement))
    except FailedPreconditionError:
        # IF NOT EXISTS does not cover another process that is creating it at this moment.
        await database.write(partial(rows, query=statement))


async def prepare_for_writes(database: Database, naming: Naming) -> None:
    """An empty database gets the index too, where that costs nothing, so that what is written can be searched."""
    await make_keyed(database)
    if not await database.read("MATCH (n) RETURN 1 LIMIT 1"):
        await make_index(database, naming)


async def make_index(database: Database, naming: Naming) -> tuple[list[str], list[str]]:
    """Makes the index cover the database as it now is, and gives its labels and properties."""
    labels = {label for (label,) in await database.read("CALL db.labels()")}
    if await is_keyed(database) and not await database.read(f"MATCH (n) WHERE NOT n:{KEY_LABEL} RETURN 1 LIMIT 1"):
        labels = {KEY_LABEL}
    if not labels:
        raise FailedPreconditionError("NO_LABELS", "Neo4j indexes nodes by their labels, and this database has none")
    texts = naming.text_properties
    if texts is None:
        query = (
            "MATCH (n) UNWIND keys(n) AS key WITH n, key WHERE n[key] IS :: STRING | LIST<STRING> RETURN DISTINCT key"
        )
        texts = (*_USUAL_TEXT, *(key for (key,) in await database.read(query)))
    names = {"id", "name", "aliases", *naming.name_properties, *naming.alias_properties}
    keys = {*names, *(key for key in texts if not is_surely_secret(key))} - {EXTRA}
    await _cover(database, INDEX, labels, keys, "standard-folding")
    await _cover(database, NAME_INDEX, labels, names, "standard-no-stop-words")
    return sorted(labels), sorted(keys)


async def _cover(database: Database, index: str, labels: set[str], keys: set[str], analyzer: str) -> None:
    shown = "SHOW INDEXES YIELD name, labelsOrTypes, properties WHERE name = $name RETURN labelsOrTypes, properties"
    existing = [[set(part) for part in row] for row in await database.read(shown, name=index)]
    if existing != [[labels, keys]]:
        create = f"""CREATE FULLTEXT INDEX {index} IF NOT EXISTS FOR (n:{"|".join(map(identifier, sorted(labels)))})
                     ON EACH [{", ".join(f"n.{identifier(key)}" for key in sorted(keys))}]
                     OPTIONS {{indexConfig: {{`fulltext.analyzer`: '{analyzer}'}}}}"""
        if existing:
            await database.write(partial(rows, query=f"DROP INDEX {index} IF EXISTS"))
        await _create(database, create)
    await database.write(partial(rows, query="CALL db.awaitIndex($name, $seconds)", name=index, seconds=_WAIT_SECONDS))


async def renew_index(settings: StoreSettings) -> str:
    database = Database(settings)
    try:
        labels, keys = await make_index(database, settings.naming)
    finally:
        await database.close()
    return f"The index {INDEX} covers {len(labels)} labels and {len(keys)} properties."
