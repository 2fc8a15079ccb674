"""Turtle, N-Triples, N-Quads, TriG, RDF/XML and JSON-LD. Nothing remote is fetched, and named graphs are united."""

import hashlib
import re
import sqlite3
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from itertools import chain, groupby
from typing import Any
from urllib.parse import quote

from graph_service.ingest.formats.linked_data import json_ld, owl
from graph_service.ingest.formats.linked_data.owl import Triple
from graph_service.ingest.formats.source import Source, naming_errors
from graph_service.ingest.limits import too_long
from graph_service.stores.rdf_terms import RDF_TYPE, Statement, local_name, make_node, qualified_keys
from graph_service.stores.records import BadRecordError, Glosses, Record
from jev_graph import Edge, Node, Value
from service_runtime.settings.plugins import needs_extra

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


def _quads(source: Source, extension: str) -> Iterator[Any]:
    with needs_extra("rdf", "reading RDF"):
        import pyoxigraph as ox

    syntax = ox.RdfFormat.from_extension(extension)
    source.format = syntax.name if syntax else "RDF"
    base = f"file:///{quote(source.path.name, errors='replace')}"
    file, meter = source.metered("a statement")
    with file:
        file.read(len(BOM_UTF8) * file.peek().startswith(BOM_UTF8))
        is_json = extension == "jsonld"
        inputs: Any = json_ld.documents(source) if is_json else [file]
        try:
            # A strict parser of JSON-LD drops a node whose id has a space, and says nothing.
            for quad in chain.from_iterable(ox.parse(each, syntax, base_iri=base, lenient=is_json) for each in inputs):
                meter.taken = 0
                yield quad
        except SyntaxError as error:
            source.line = 0 if is_json else error.lineno or 0
            raise BadRecordError(f"not valid {source.format}: {error.msg}") from None
        except MemoryError:  # the parser's own limit
            raise too_long("a statement") from None
    source.line = 0


def name_together(sources: Sequence[Source]) -> None:
    """Several files must agree on which of two properties called "title" keeps that name."""
    if len(together := [source for source in sources if source.suffix in FORMATS]) < 2:
        return
    predicates: set[str] = set()
    for source in together:
        with naming_errors(source):
            quads = _quads(source, _extension(source))
            predicates.update(quad.predicate.value for quad in quads if hasattr(quad.object, "datatype"))
    for source in together:
        source.predicates = predicates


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

    for quad in _quads(source, extension):
        subject, predicate, target = node_id(quad.subject), quad.predicate.value, quad.object
        if extension == "jsonld" and predicate.startswith(json_ld.UNDEFINED):
            source.note("values under keys that no context defines, which were read by those keys", 1)
        if isinstance(target, ox.Literal):
            yield Triple(subject, predicate, target.value, target.datatype.value, target.language or "")
        else:
            yield Triple(subject, predicate, node_id(target))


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
    predicates = waiting.execute("SELECT DISTINCT predicate FROM statements WHERE datatype != ''")
    keys = qualified_keys({predicate for (predicate,) in predicates} | source.predicates)
    for predicate, key in keys.items():
        source.note(f"another property is called {local_name(predicate)!r}, so {predicate[:200]!r} is {key!r}")
    found = waiting.execute("SELECT * FROM statements UNION ALL SELECT iri, '', '', '', '' FROM ends ORDER BY 1")
    for subject, rows in groupby(found, lambda row: row[0]):
        source.place = f"node {subject[:200]}"
        statements = [Statement(*row[1:]) for row in rows if row[1]]
        node = make_node(subject, statements, source.settings.languages, keys)
        labels = [each for each in statements if each.datatype and local_name(each.predicate) in names]
        if node.properties.keys().isdisjoint(names):
            # A title under any prefix is still a name, unless it is FOAF's, such as "Dr".
            titles = (each.text for each in labels if keys.get(each.predicate) != "foaf:title")
            node.name = min(titles, default="")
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
