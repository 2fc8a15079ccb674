"""Turtle, N-Triples, N-Quads, TriG, RDF/XML and JSON-LD. Nothing remote is fetched, and named graphs are united."""

import hashlib
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from itertools import chain, groupby
from typing import Any
from urllib.parse import quote

from graph_service.ingest.formats import json_ld, owl
from graph_service.ingest.formats.owl import Triple
from graph_service.ingest.formats.source import Source
from graph_service.stores.rdf_terms import RDF_TYPE, Statement, local_name, make_node
from graph_service.stores.records import BadRecordError, Glosses, Record
from jev_graph import Edge, Node, Value
from service_runtime.plugins import needs_extra

FORMATS = {".ttl": "ttl", ".nt": "nt", ".nq": "nq", ".trig": "trig", ".rdf": "rdf", ".owl": "rdf", ".jsonld": "jsonld"}
_HEAD_BYTES = 4_096
_TURTLE = re.compile(rb"(?im)^\s*(@prefix|@base|prefix \S*:\s*<)")
_OTHER_OWL = re.compile(rb"(?m)<Ontology\s|^(Prefix|Ontology)[(:]")
_HUMPS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_WORDS = re.compile(r"[^\W\d]+(?:[ -][^\W\d]+)*")


def _extension(source: Source) -> str:
    """An ontology's file is named .owl in any syntax."""
    if source.suffix != ".owl":
        return FORMATS[source.suffix]
    with source.binary() as file:
        head = file.read(_HEAD_BYTES).removeprefix(b"\xef\xbb\xbf")
    if _OTHER_OWL.search(head) and b":RDF" not in head:
        raise BadRecordError("this OWL syntax is not RDF: save the ontology as RDF/XML or Turtle")
    return "ttl" if _TURTLE.search(head) else "rdf"


def _triples(source: Source, extension: str) -> Iterator[Triple]:
    with needs_extra("rdf", "reading RDF"):
        import pyoxigraph as ox

    with source.path.open("rb") as raw:
        scope = hashlib.file_digest(raw, "sha256").hexdigest()[:12]
    blanks: dict[str, str] = {}

    def node_id(term: object) -> str:
        if isinstance(term, ox.NamedNode):
            return term.value
        if isinstance(term, ox.BlankNode):
            # The parser names them at random, and loading twice must change nothing.
            return blanks.setdefault(term.value, f"_:{scope}.{len(blanks)}")
        raise BadRecordError("a triple about a triple (RDF-star) is not supported")

    syntax = ox.RdfFormat.from_extension(extension)
    source.format = syntax.name if syntax else "RDF"
    base = f"file:///{quote(source.path.name, errors='replace')}"
    with source.binary() as file:
        file.seek(3 if file.read(3) == b"\xef\xbb\xbf" else 0)
        is_json = extension == "jsonld"
        inputs: Any = json_ld.documents(source) if is_json else [file]
        try:
            # A strict parser of JSON-LD drops a node whose id has a space, and says nothing.
            for quad in chain.from_iterable(ox.parse(each, syntax, base_iri=base, lenient=is_json) for each in inputs):
                subject, predicate, target = node_id(quad.subject), quad.predicate.value, quad.object
                if is_json and predicate.startswith(json_ld.UNDEFINED):
                    source.note("values under keys that no context defines, which were read by those keys", 1)
                if isinstance(target, ox.Literal):
                    yield Triple(subject, predicate, target.value, target.datatype.value, target.language or "")
                else:
                    yield Triple(subject, predicate, node_id(target))
        except SyntaxError as error:
            source.line = 0 if is_json else error.lineno or 0
            raise BadRecordError(f"not valid {source.format}: {error.msg}") from None
    source.line = 0


def read(source: Source, extension: str = "") -> Iterator[Record]:
    relation = lru_cache(10_000)(local_name)
    coded: set[str] = set()
    # A node's literals may be anywhere in the file, so they wait in a temporary database.
    with closing(sqlite3.connect("")) as waiting:
        waiting.execute("CREATE TABLE statements (subject, predicate, text, datatype, language)")
        waiting.execute("CREATE TABLE ends (iri PRIMARY KEY) WITHOUT ROWID")
        expressions = owl.Expressions(waiting)

        def take(triple: Triple, properties: dict[str, Value]) -> Iterator[Edge]:
            subject, predicate, target = triple[:3]
            if triple.datatype or (predicate == RDF_TYPE and not target.startswith("_:")):
                waiting.execute("INSERT INTO statements VALUES (?, ?, ?, ?, ?)", triple)
                return
            for end in (subject, target):
                if _HUMPS.search(end, max(end.rfind("/"), end.rfind("#"), 0)):
                    waiting.execute("INSERT OR IGNORE INTO ends VALUES (?)", [end])
            if not _WORDS.fullmatch(name := relation(predicate)):
                coded.add(predicate)
            yield Edge("", name, subject, target, properties)

        for triple in _triples(source, extension or _extension(source)):
            if owl.is_part(triple):
                expressions.add(triple)
            else:
                yield from take(triple, {})
        for fact in expressions.facts():
            yield from take(*fact)
        if expressions.flattened:
            source.note("OWL class expressions that were read as edges", expressions.flattened)
        if expressions.kept:
            source.note("OWL class expressions that no edge can say, and stay blank nodes", expressions.kept)
        yield from _nodes(source, waiting, coded)


def _nodes(source: Source, waiting: sqlite3.Connection, coded: set[str]) -> Iterator[Record]:
    """A relation named by a code, such as P31, gets its label as a gloss."""
    names = source.settings.naming.name_properties
    found = waiting.execute("SELECT * FROM statements UNION ALL SELECT iri, '', '', '', '' FROM ends ORDER BY 1")
    for subject, rows in groupby(found, lambda row: row[0]):
        source.place = f"node {subject[:200]}"
        statements = [Statement(*row[1:]) for row in rows if row[1]]
        node = make_node(subject, statements, source.settings.languages)
        labels = [each for each in statements if each.datatype and local_name(each.predicate) in names]
        _add_iri_alias(node, labels, source.settings.languages)
        if statements or node.aliases:
            yield node
        if subject in coded and (texts := [label.text for label in labels if label.text.strip()]):
            yield Glosses({local_name(subject): ", ".join(texts)})


def _add_iri_alias(node: Node, labels: Sequence[Statement], languages: Sequence[str]) -> None:
    """A node with no label in the user's languages is found by the words of its IRI: GreenBean is Green Bean."""
    wanted = {"", *(language.lower().partition("-")[0] for language in languages)}
    if node.id.startswith("_:") or any(label.language.lower().partition("-")[0] in wanted for label in labels):
        return
    name = local_name(node.id).replace("_", " ")
    if _WORDS.fullmatch(name):
        node.aliases = tuple(alias for alias in dict.fromkeys([name, _HUMPS.sub(" ", name)]) if labels or alias != name)
