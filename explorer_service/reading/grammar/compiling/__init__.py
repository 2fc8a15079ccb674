"""Makes a form a query."""

from datetime import datetime

from explorer_service.reading.catalog import Catalog
from explorer_service.reading.grammar.compiling.tables import Compiler
from explorer_service.reading.grammar.forms import Form
from jev_graph.v1.query_pb2 import Query


def compile_form(form: Form, catalog: Catalog, now: datetime) -> Query:
    """Periods are written out as dates, so the query means the same on any day. May raise UnsayableError."""
    return Query(**Compiler(catalog, now).query(form))
