"""The parts of the client that the services and the app build on."""

from jev_graph._cancelling import cancellably
from jev_graph._console import path_text
from jev_graph._errors import DOMAIN, from_rpc_error
from jev_graph._exports import SUFFIXES
from jev_graph._exports.brief import brief, compact, fitted, short, statement_brief, table_brief
from jev_graph._exports.page import event_json, live_page
from jev_graph._findings import answers_say_all
from jev_graph._model import Match, value_text
from jev_graph._recording import read_recording
from jev_graph._request import build_request
from jev_graph._retrieval import ARGUMENTS, ask, with_arguments
from jev_graph._steering import Reply, read_doubt
from jev_graph._subscription import QUEUE_SIZE
from jev_graph._table import Cell, Table, cell_text
from jev_graph.query._nouns import plural, singular
from jev_graph.query._reading import query_message
from jev_graph.query._verbs import is_past

__all__ = [
    "ARGUMENTS",
    "DOMAIN",
    "QUEUE_SIZE",
    "SUFFIXES",
    "Cell",
    "Match",
    "Reply",
    "answers_say_all",
    "ask",
    "brief",
    "build_request",
    "cancellably",
    "cell_text",
    "compact",
    "event_json",
    "fitted",
    "from_rpc_error",
    "is_past",
    "live_page",
    "path_text",
    "plural",
    "query_message",
    "read_doubt",
    "read_recording",
    "short",
    "singular",
    "statement_brief",
    "table_brief",
    "table_of",
    "value_text",
    "with_arguments",
]

table_of = Table._from_pages
