"""Writes a first Ossie model from a graph's profile, with guesses for a person to edit."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from graph_service.definitions.compiling.grain import sure_hops
from graph_service.definitions.errors import wrong
from graph_service.definitions.formats.ossie import DRAFT, VENDOR
from graph_service.definitions.formulas import Owner
from graph_service.query.profile import UNLABELLED, Holders, Profile
from graph_service.stores.table_keys import LinkKeys, Reference, TableKeys
from service_runtime.language.text import identifier_words, is_unspaced
from service_runtime.language.units import unit_in_name

_QUANTITIES = frozenset("quantity qty units".split())
_PRICES = frozenset("price rate".split())
_AMOUNTS = _QUANTITIES | frozenset("amount total revenue sales profit cost fee fare tip tax spend gross budget".split())
_NO_MEASURES = frozenset("id key code number no year month zip lat latitude lon lng longitude".split())
# Dates that are seldom the one to report by.
_SIDE_DATES = frozenset(
    "updated modified deleted birth born dob end due required expires expiry shipped closed".split()
)
_YEARS = range(1_700, 2_100)
_HEADER = "# A draft: its metrics, units and main dates are guesses from names. Correct them, and add synonyms.\n"


def draft(name: str, profile: Profile, glosses: Mapping[str, str]) -> str:
    """As YAML. A table of edges is a dataset only if it has something to measure, since a dataset is a label."""
    tables = profile.keys.tables or {label: TableKeys({}) for label in profile.labels if label != UNLABELLED}
    drafts = [_Table(table, keys, profile) for table, keys in tables.items()]
    drafts = [each for each in drafts if each.measures or not isinstance(each.keys, LinkKeys)]
    if not drafts:
        raise wrong("the graph has no label to draft a model of")
    metrics: dict[str, str] = {}
    for each in drafts:
        for metric, sql in each.metrics():
            metrics[f"{_snake(each.name)}_{metric}" if metric in metrics else metric] = sql
    model = {
        "name": name,
        "datasets": [each.dataset(glosses) for each in drafts],
        "relationships": list(_relationships(drafts, profile)),
        "metrics": [{"name": metric, "expression": _expression(sql)} for metric, sql in metrics.items()],
    }
    document = {"version": DRAFT, "semantic_model": [_present(**model)]}
    return _HEADER + yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=120)


def _present(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _snake(name: str) -> str:
    return ("" if is_unspaced(name) else "_").join(identifier_words(name))[:60] or "rows"


def _quoted(name: str) -> str:
    from sqlglot import Dialect

    is_plain = re.fullmatch(r"[A-Za-z_]\w*", name) and name.upper() not in Dialect["duckdb"].tokenizer_class.KEYWORDS
    return name if is_plain else '"' + name.replace('"', '""') + '"'


def _expression(sql: str) -> dict[str, Any]:
    return {"dialects": [{"dialect": "ANSI_SQL", "expression": sql}]}


class _Table:
    def __init__(self, name: str, keys: TableKeys, profile: Profile) -> None:
        self.name, self.keys, self._owner = name, keys, Owner.of_table(name, profile)
        self.references = [keys.src, keys.dst] if isinstance(keys, LinkKeys) else list(keys.relations)
        properties = (self._owner.holders(profile) or Holders()).properties
        keyed = {*keys.key, *(column for reference in self.references for column in reference.columns)}
        held = {key: properties[key] for key in keys.columns or properties if key in properties and key not in keyed}
        self._dates = [key for key, values in held.items() if values.holders and values.kind == "date"]
        self.measures = [
            key
            for key, values in held.items()
            if values.kind == "number" and not values.lists and _NO_MEASURES.isdisjoint(identifier_words(key)[-1:])
            if not all(isinstance(value, int) and value in _YEARS for _, value in values.values)
        ]

    def dataset(self, glosses: Mapping[str, str]) -> dict[str, Any]:
        main = next((key for key in self._dates if _SIDE_DATES.isdisjoint(identifier_words(key))), None)
        fields = []
        for key in (*self._dates, *self.measures):
            unit = unit_in_name(key) if key in self.measures else ""
            fields.append(
                _present(
                    name=key[:128],
                    expression=_expression(_quoted(key)),
                    description=glosses.get(f"{self._owner.name}.{key}"),
                    dimension=key in self._dates and {"is_time": key == main},
                    custom_extensions=unit and [{"vendor_name": VENDOR, "data": json.dumps({"unit": unit})}],
                )
            )
        described = _present(primary_key=list(self.keys.key), description=glosses.get(self._owner.name), fields=fields)
        return {"name": self.name, "source": self.name} | described

    def metrics(self) -> Iterator[tuple[str, str]]:
        def column(key: str) -> str:
            return f"{_quoted(self.name)}.{_quoted(key)}"

        def named(words: frozenset[str]) -> list[str]:
            return [key for key in self.measures if words.intersection(identifier_words(key))]

        if len(quantities := named(_QUANTITIES)) == 1 and len(prices := named(_PRICES)) == 1 and prices != quantities:
            is_sold = self.references and "stock" not in identifier_words(quantities[0])
            yield "revenue" if is_sold else "stock_value", f"SUM({column(quantities[0])} * {column(prices[0])})"
        for key in self.measures:
            is_additive = key in named(_AMOUNTS) and key not in named(_PRICES)
            word, function = ("total", "SUM") if is_additive else ("average", "AVG")
            own = _snake(key) if _snake(key) != word else _snake(self.name)
            yield f"{word}_{own.removeprefix(word + '_')}", f"{function}({column(key)})"


def _relationships(tables: list[_Table], profile: Profile) -> Iterator[dict[str, Any]]:
    """A graph that is no database has no columns to state one by."""
    to_one = {(hop.start.name, hop.type) for hop in sure_hops(profile)}

    def is_to_one(table: _Table, reference: Reference) -> bool:
        return isinstance(table.keys, LinkKeys) or (table.name, table.keys.relations[reference]) in to_one

    for table in tables:
        for each in (each for each in table.references if each.columns and is_to_one(table, each)):
            ends = {"from": table.name, "to": each.label}
            columns = {"from_columns": list(each.columns), "to_columns": list(each.referred)}
            yield {"name": f"{_snake(table.name)}_{_snake(' '.join(each.columns))}"} | ends | columns
