"""How RDF becomes nodes and edges, the same from a file and from an endpoint."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from jev_graph import Node, Value

RDF_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_XSD = "http://www.w3.org/2001/XMLSchema#"
_INTEGER_TYPE = re.compile(r"(?i).*(integer|int|long|short|byte)")
_INTEGER = re.compile(r"[-+]?[0-9]{1,19}")
_REAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
# In this order, the first vocabulary that has a name keeps it.
_PREFIXES = {
    "w3.org/2000/01/rdf-schema#": "rdfs",
    "w3.org/2004/02/skos/core#": "skos",
    "purl.org/dc/terms/": "dc",
    "schema.org/": "schema",
    "dbpedia.org/ontology/": "dbo",
    "dbpedia.org/property/": "dbp",
    "w3.org/2006/vcard/ns#": "vcard",
}
# It comes last, since its title is "Dr", where others' is a name.
_FOAF = "xmlns.com/foaf/0.1/"
_SAME_EVERYWHERE = ("name", "label")
_WORD = r"[^\W\d_]{2,}"


class Statement(NamedTuple):
    """A literal about a node. An rdf:type has its class's IRI as `text`."""

    predicate: str
    text: str
    datatype: str = ""
    language: str = ""


def local_name(iri: str) -> str:
    """The last part of an IRI, which names a relation type, label or property."""
    last = re.split("[/#]" if "/" in iri or "#" in iri else ":", iri.rstrip("/#"))[-1]
    return unquote(last).replace("\0", "").strip() or iri


def qualified_keys(predicates: Iterable[str]) -> dict[str, str]:
    """Where vocabularies use one name, as dc:title and foaf:title do, the key of each predicate but the first."""
    by_name: dict[str, dict[str, list[str]]] = {}
    for predicate in sorted(predicates):
        if (name := local_name(predicate)) not in _SAME_EVERYWHERE:
            by_name.setdefault(name, {}).setdefault(_vocabulary(predicate), []).append(predicate)
    keys, known = dict[str, str](), [*_PREFIXES]
    for name, vocabularies in by_name.items():
        _, *others = sorted(
            vocabularies, key=lambda each: known.index(each) if each in known else len(known) + (each == _FOAF)
        )
        prefixes = [_PREFIXES.get(each) or _prefix(each) for each in others]
        for place, (vocabulary, prefix) in enumerate(zip(others, prefixes, strict=True)):
            number = str(place + 1) if prefixes.count(prefix) > 1 else ""
            keys |= dict.fromkeys(vocabularies[vocabulary], f"{prefix}{number}:{name}")
    return keys


def _vocabulary(predicate: str) -> str:
    namespace = re.sub(r"^https?://(www\.)?|[^/#:]*$", "", predicate.rstrip("/#"))
    return namespace.replace("purl.org/dc/elements/1.1/", "purl.org/dc/terms/")


def _prefix(vocabulary: str) -> str:
    """The last word of its path, or else its host's first."""
    host, _, path = vocabulary.partition("/")
    return str(next(iter(re.findall(_WORD, path)[-1:] + re.findall(_WORD, host)), "ns"))


def _value(statement: Statement) -> Value:
    """A number or a boolean where the datatype says so and the value fits. Anything else stays text."""
    text, kind = statement.text.strip(), statement.datatype.removeprefix(_XSD)
    if kind == statement.datatype:
        return statement.text
    if _INTEGER_TYPE.fullmatch(kind) and _INTEGER.fullmatch(text) and -(2**63) <= int(text) < 2**63:
        return int(text)
    if kind in ("double", "float", "decimal") and _REAL.fullmatch(text) and math.isfinite(float(text)):
        return float(text)
    return _BOOLEANS.get(text, statement.text) if kind == "boolean" else statement.text


def make_node(
    node_id: str, statements: Iterable[Statement], languages: Sequence[str], keys: Mapping[str, str] | None = None
) -> Node:
    """Several values of one property make a list, with the preferred language first. `keys` are `qualified_keys`."""
    preferred = [language.lower() for language in (*languages, "")]

    def order(statement: Statement) -> tuple[int, str, str]:
        tag = statement.language.lower()
        ranks = (rank for rank, wanted in enumerate(preferred) if wanted in (tag, tag.partition("-")[0]))
        return next(ranks, len(preferred)), tag, statement.text

    labels = set()
    values: dict[str, dict[str, Value]] = {}
    for statement in sorted(statements, key=order):
        if statement.predicate == RDF_TYPE:
            labels.add(local_name(statement.text))
        else:
            value = _value(statement)
            key = (keys or {}).get(statement.predicate) or local_name(statement.predicate)
            values.setdefault(key, {})[repr(value)] = value
    lists = {key: list(found.values()) for key, found in sorted(values.items())}
    return Node(node_id, tuple(sorted(labels)), properties={k: v if len(v) > 1 else v[0] for k, v in lists.items()})
