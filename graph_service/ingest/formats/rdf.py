"""Turtle, N-Triples, N-Quads, TriG, RDF/XML and JSON-LD. Nothing remote is fetched, and named graphs are united."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from itertools import groupby
from urllib.parse import quote

from graph_service.ingest.formats.source import Source
from graph_service.stores.rdf_terms import RDF_TYPE, Statement, local_name, make_node
from graph_service.stores.records import BadRecordError, Record
from jev_graph import Edge
from service_runtime.plugins import needs_extra

FORMATS = {".ttl": "ttl", ".nt": "nt", ".nq": "nq", ".trig": "trig", ".rdf": "rdf", ".owl": "rdf", ".jsonld": "jsonld"}


def read(source: Source, extension: str = "") -> Iterator[Record]:
    with needs_extra("rdf", "reading RDF"):
        import pyoxigraph as ox

    with source.path.open("rb") as raw:
        scope = hashlib.file_digest(raw, "sha256").hexdigest()[:12]
    blanks: dict[str, str] = {}
    relation = lru_cache(10_000)(local_name)

    def node_id(term: object) -> str:
        if isinstance(term, ox.NamedNode):
            return term.value
        if isinstance(term, ox.BlankNode):
            # The parser names them at random, and loading twice must change nothing.
            return blanks.setdefault(term.value, f"_:{scope}.{len(blanks)}")
        raise BadRecordError("a triple about a triple (RDF-star) is not supported")

    syntax = ox.RdfFormat.from_extension(extension or FORMATS[source.suffix])
    # A node's literals may be anywhere in the file, so they wait in a temporary database.
    with source.binary() as file, closing(sqlite3.connect("")) as waiting:
        waiting.execute("CREATE TABLE statements (subject, predicate, text, datatype, language)")
        file.seek(3 if file.read(3) == b"\xef\xbb\xbf" else 0)
        try:
            for quad in ox.parse(file, syntax, base_iri=f"file:///{quote(source.path.name, errors='replace')}"):
                subject, predicate, target = node_id(quad.subject), quad.predicate.value, quad.object
                if isinstance(target, ox.Literal):
                    row = subject, predicate, target.value, target.datatype.value, target.language or ""
                elif predicate != RDF_TYPE:
                    yield Edge("", relation(predicate), subject, node_id(target))
                    continue
                elif isinstance(target, ox.NamedNode):
                    row = subject, predicate, target.value, "", ""
                else:
                    continue
                waiting.execute("INSERT INTO statements VALUES (?, ?, ?, ?, ?)", row)
        except SyntaxError as error:
            source.line = error.lineno or 0
            raise BadRecordError(f"not valid {syntax.name if syntax else 'RDF'}: {error.msg}") from None
        for subject, rows in groupby(waiting.execute("SELECT * FROM statements ORDER BY subject"), lambda row: row[0]):
            source.place = f"node {subject[:200]}"
            yield make_node(subject, (Statement(*row[1:]) for row in rows), source.settings.languages)
