"""What is said of a property, by its table's declaration or by the settings. Either beats a guess."""

from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from graph_service.settings import PropertySettings
from graph_service.stores.table_keys import Keys


@dataclass(frozen=True)
class Stated:
    """`declared` is its column's type. If `strict`, the database lets no other value in."""

    declared: str = ""
    strict: bool = False
    read_as: str = ""
    unit: str = ""
    order: tuple[str, ...] = ()


def stated_of(owner: str, key: str, keys: Keys, settings: Mapping[str, PropertySettings]) -> Stated:
    """`owner` is a label or a relation type. Of the patterns that fit, the last one counts."""
    name, table = f"{owner}.{key}".casefold(), keys.by_owner.get(owner)
    fitting = [
        own for pattern, own in settings.items() if name == pattern.casefold() or fnmatchcase(name, pattern.casefold())
    ]
    own = fitting[-1] if fitting else PropertySettings.model_construct()
    declared, order = (table.columns.get(key, ""), table.orders.get(key, ())) if table else ("", ())
    return Stated(
        declared, bool(declared) and keys.dialect != "sqlite", own.read_as or "", own.unit, own.order or order
    )
